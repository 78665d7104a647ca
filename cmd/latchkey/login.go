package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/login"
)

type loginCommand struct {
	Get      loginGetCommand      `cmd:"" help:"Print a login that has passed its check, signing in first if need be."`
	Save     loginSaveCommand     `cmd:"" help:"Replace a login with the storage state on standard input."`
	List     loginListCommand     `cmd:"" help:"List the saved logins."`
	Forget   loginForgetCommand   `cmd:"" help:"Delete a saved login."`
	Converse loginConverseCommand `cmd:"" hidden:""`
}

func (*loginCommand) Help() string {
	return `A login is Playwright's storage state. It is kept encrypted, in LATCHKEY_LOGINS under LATCHKEY_VAULT_KEY, or else in a folder for this project under a key for this user.

Example:

	latchkey login get admin --check 'node check.js' -- node signin.js > state.json`
}

type loginGetCommand struct {
	Name    string   `arg:"" help:"The login's name."`
	Check   string   `required:"" help:"A shell command that reads the state on standard input, and exits with 0 if it is still signed in." placeholder:"SHELL-COMMAND"`
	Command []string `arg:"" passthrough:"partial" help:"The command that signs in and prints the state, after --."`
}

func (*loginGetCommand) Help() string {
	return `Of all the processes that ask at once, one signs in and the others wait. A sign-in that fails, or whose state fails the check, gives them all the status 1.

Example:

	latchkey login get admin --check 'node check.js' -- node signin.js > state.json`
}

// Validate is called by the parser.
func (c *loginGetCommand) Validate() error {
	c.Command = afterDashes(c.Command)
	if len(c.Command) == 0 {
		return errors.New("give the command that signs in after --")
	}
	return nil
}

func (c *loginGetCommand) Run(ctx context.Context, s *session) error {
	store, err := s.secrets()
	if err != nil {
		return err
	}
	if err := settings.ExportSecrets(store); err != nil {
		return err
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil { // it is not repeated, as it may be TOKEN=value
		return errors.New("the command that signs in was not found; no shell runs it, so give each word as an argument, or use sh -c")
	}
	ctx, stop := s.whileWanted(ctx)
	defer stop()
	state, err := getLogin(ctx, c.Name, login.Steps{
		SignIn: func(ctx context.Context) (*login.State, error) { return c.signIn(ctx, s) },
		Check:  func(ctx context.Context, state *login.State) (bool, error) { return c.check(ctx, s, state) },
	})
	if err != nil {
		return err
	}
	return printLine(string(state.Reveal()))
}

func getLogin(ctx context.Context, name string, steps login.Steps) (*login.State, error) {
	cache, err := settings.OpenLogins(ctx)
	if err != nil {
		return nil, err
	}
	state, err := cache.Get(ctx, name, steps)
	if errors.Is(err, login.ErrSignIn) {
		return nil, &exitError{statusBadNews, err}
	}
	return state, err
}

func (c *loginGetCommand) signIn(ctx context.Context, s *session) (*login.State, error) {
	var printed bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	cmd.Stdin, cmd.Stdout = os.Stdin, &printed
	if err := runStep(cmd, s); err != nil {
		return nil, fmt.Errorf("the command ended with %w", err)
	}
	state, err := parseState(&printed)
	if err != nil {
		return nil, fmt.Errorf("the command must print the state and nothing else: %w", err)
	}
	return state, nil
}

func (c *loginGetCommand) check(ctx context.Context, s *session, state *login.State) (bool, error) {
	s.mask(credential.Values(string(state.Reveal()))...)
	cmd := exec.CommandContext(ctx, "sh", "-c", c.Check)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/C", c.Check)
	}
	cmd.Stdin = bytes.NewReader(append(state.Reveal(), '\n'))
	err := runStep(cmd, s)
	// From 126 up, a shell reports a command that it could not run, or that a signal ended.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && 0 < exit.ExitCode() && exit.ExitCode() < 126 && ctx.Err() == nil {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("--check gave no answer: %w", err)
	}
	return true, nil
}

// runStep runs cmd. What it prints, unless that is taken already, goes masked to standard error.
func runStep(cmd *exec.Cmd, s *session) error {
	messages := credential.NewWriter(os.Stderr, s.scrubber(), nil)
	defer messages.Close()
	if cmd.Stderr = messages; cmd.Stdout == nil {
		cmd.Stdout = messages
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it closes its browser
	cmd.WaitDelay = 2 * time.Second
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) { // it may leave a server running
		return err
	}
	return nil
}

func parseState(r io.Reader) (*login.State, error) {
	text, err := io.ReadAll(io.LimitReader(settings.Decoded(r), 64<<20)) // ParseState has a lower limit, and names it
	if err != nil {
		return nil, err
	}
	return login.ParseState(text)
}

type loginSaveCommand struct {
	Name string `arg:"" help:"The login's name."`
}

func (*loginSaveCommand) Help() string {
	return `This is for a site that renews its tokens while a test runs. Save only a state that is still signed in as the same user.

Example:

	latchkey login save admin < state.json`
}

func (c *loginSaveCommand) Run(ctx context.Context, s *session) error {
	state, err := parseState(os.Stdin)
	if err != nil {
		return err
	}
	if err := s.folder.Mask(credential.Values(string(state.Reveal()))...); err != nil {
		return err
	}
	cache, err := settings.OpenLogins(ctx)
	if err != nil {
		return err
	}
	return cache.Save(ctx, c.Name, state)
}

type loginListCommand struct{}

func (*loginListCommand) Help() string {
	return `It prints each name, and when the login was saved.

Example:

	latchkey login list`
}

func (*loginListCommand) Run(ctx context.Context, s *session) error {
	cache, err := settings.OpenLogins(ctx)
	if err != nil {
		return err
	}
	logins, err := cache.List()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, info := range logins {
		fmt.Fprintf(table, "%s\t%s\n", s.forPeople(info.Name), info.Saved.Local().Format(time.DateTime))
	}
	return table.Flush()
}

type loginForgetCommand struct {
	Name string `arg:"" help:"The login's name."`
}

func (*loginForgetCommand) Help() string {
	return `The next "login get" signs in again. The site is not told.

Example:

	latchkey login forget admin`
}

func (c *loginForgetCommand) Run(ctx context.Context) error {
	cache, err := settings.OpenLogins(ctx)
	if err != nil {
		return err
	}
	return cache.Forget(ctx, c.Name)
}
