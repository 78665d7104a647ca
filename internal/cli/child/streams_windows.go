package child

import (
	"os"
	"os/exec"

	"golang.org/x/term"
)

// standIn returns the two ends of a pipe. If dst is a console, it asks the command to keep its colours
// by the variables that most programs heed.
func standIn(dst *os.File, cmd *exec.Cmd, _ <-chan struct{}) (r, w *os.File, err error) {
	if dst == os.Stdout && term.IsTerminal(int(dst.Fd())) && os.Getenv("NO_COLOR") == "" {
		cmd.Env = append([]string{"FORCE_COLOR=1", "CLICOLOR_FORCE=1"}, cmd.Environ()...) // the later ones count
	}
	return os.Pipe()
}
