//go:build unix

package child

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// standIn returns the two ends of what the command writes to in place of dst. That is a pipe or, so that
// the command keeps its colours, a terminal of the same size as dst until exited is closed.
func standIn(dst *os.File, cmd *exec.Cmd, exited <-chan struct{}) (r, w *os.File, err error) {
	if !isTerminal(dst) {
		return os.Pipe()
	}
	if r, w, err = pty.Open(); err != nil {
		return os.Pipe()
	}
	// If these fail, the line ends or the width are a little off.
	_, _ = term.MakeRaw(int(w.Fd()))
	_ = pty.InheritSize(dst, r)
	// A pager would wait for keys from this terminal, which has no keyboard.
	cmd.Env = append(cmd.Environ(), "PAGER=cat", "GIT_PAGER=cat")

	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for {
			select {
			case <-resized:
				_ = pty.InheritSize(dst, r)
			case <-exited:
				return
			}
		}
	}()
	return r, w, nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
