//go:build unix

package child

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func caught() []os.Signal {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the command must inherit that
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// prepare sets cmd up so that a signal reaches it once, and returns the function that passes one on.
//
// With no terminal, as in CI, the command gets a process group of its own and the signal goes to all
// of it, since a shell or npx in between may not pass it on. With a terminal, it stays in this
// process's group, so that it can read the keyboard and be suspended, unless it takes a group by itself
// as timeout does.
func prepare(cmd *exec.Cmd) (forward func(os.Signal)) {
	_, hasTerminal := foregroundGroup()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !hasTerminal}
	return func(sig os.Signal) {
		number, _ := sig.(syscall.Signal)
		group, _ := unix.Getpgid(cmd.Process.Pid)
		// Sending fails only when the command has just ended.
		switch {
		case number == syscall.SIGPIPE: // about this process's own output
		case group == cmd.Process.Pid: // also on a terminal, which sends nothing to such a group
			_ = syscall.Kill(-group, number)
		case !cameFromKeyboard(number):
			_ = cmd.Process.Signal(sig)
		}
	}
}

// cameFromKeyboard reports whether the terminal sent the signal, and so sent it to the command too.
// Many programs take a second Ctrl-C as an order to quit without tidying up.
func cameFromKeyboard(sig syscall.Signal) bool {
	foreground, _ := foregroundGroup()
	own, _ := unix.Getpgid(0)
	return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && foreground == own &&
		slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, isTerminal)
}

// foregroundGroup returns the process group that has the keyboard, or false if there is no terminal.
func foregroundGroup() (int, bool) {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return 0, false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return group, err == nil
}
