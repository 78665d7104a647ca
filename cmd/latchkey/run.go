package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/cli/child"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

type runCommand struct {
	Inbox   bool        `help:"Start a fake mail server. The command sends to SMTP_HOST and SMTP_PORT, and \"latchkey mail\" reads from it."`
	Server  serverFlags `embed:""`
	Clean   []string    `help:"Mask the secrets in this file, folder or pattern once the command has ended, however it ends. May be repeated." placeholder:"PATH" sep:"none"`
	Secrets secretFlags `embed:""`
	Files   fileFlags   `embed:""`
	Command []string    `arg:"" passthrough:"partial" help:"The command and its arguments, after --."`
}

func (*runCommand) Help() string {
	return `The command gets this one's input, signals and variables, and the secrets of --vault as variables too. The exit status is the command's, but never 0 if cleaning failed.

Example:

	latchkey run --inbox --clean test-results --clean playwright-report -- npx playwright test`
}

// Validate is called by the parser.
func (c *runCommand) Validate() error {
	c.Command = afterDashes(c.Command)
	switch {
	case len(c.Command) == 0:
		return errors.New("give the command to run after --")
	case !c.Inbox && c.Server != serverFlags{}:
		return errors.New("--smtp, --imap and --smtp-security need --inbox")
	case len(c.Clean) == 0 && c.Files != fileFlags{}:
		return errors.New("--keep-cookies, --drop-frames and --allow-unread need --clean")
	}
	if _, err := exec.LookPath(c.Command[0]); errors.Is(err, exec.ErrNotFound) && strings.ContainsAny(c.Command[0], "= ") {
		// It is not repeated, as it may be TOKEN=value.
		return errors.New("the command is not run by a shell: set variables before \"latchkey\", and give each word as an argument, or use sh -c")
	}
	for _, pattern := range c.Clean {
		if err := checkPattern(pattern); err != nil {
			return fmt.Errorf("--clean %s: %w", pattern, err)
		}
	}
	return nil
}

func (c *runCommand) Run(ctx context.Context, s *session) error {
	if _, err := c.Secrets.load(s); err != nil {
		return err
	}
	if !s.knowsAny() && !c.Secrets.NoSecrets && !s.folder.InRun() {
		s.say("no secrets are set, so only what is handed out or recognised is masked: " + howToSetSecrets)
	}
	paths, _ := expand(c.Clean)
	if err := cmp.Or(refuseCheckouts(paths), settings.ExportSecrets(s.store)); err != nil {
		return err
	}
	cmd := exec.Command(c.Command[0], c.Command[1:]...)
	began, closeInbox, err := c.openInbox(ctx, s, cmd)
	if err != nil {
		return err
	}
	defer closeInbox()
	run, err := s.begin(c.Clean, began.Time, began.Mark.String())
	if err != nil {
		return err
	}
	s.folder, cmd.Env = run.Folder, append(cmd.Environ(), runfolder.Variable+"="+run.Path())

	// No signal ends this process from here on: the files would be uploaded with their secrets.
	signals := child.CatchSignals()
	defer signals.Release()
	status, err := child.Run(cmd, func(dst io.Writer) io.WriteCloser { return s.maskedStream(dst, true) }, signals)
	if cleanErr := errors.Join(run.End(), c.clean(ctx, s)); cleanErr != nil {
		status, err = cmp.Or(status, statusBadNews), errors.Join(err, fmt.Errorf("cleaning failed, so do not upload the files: %w", cleanErr))
	}
	if status == 0 {
		return err
	}
	return &exitError{status, err}
}

// openInbox starts the fake server for cmd, or else notes where the mail of the environment's mailbox stands.
func (c *runCommand) openInbox(ctx context.Context, s *session, cmd *exec.Cmd) (began runmail.Moment, closeInbox func(), err error) {
	if !c.Inbox {
		return mailboxNow(ctx), func() {}, nil
	}
	server, variables, err := c.Server.start()
	if err != nil {
		return began, nil, err
	}
	s.mask(server.Password())
	cmd.Env = cmd.Environ()
	for _, v := range variables {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	return runmail.Now(ctx, nil), func() { _ = server.Close() }, nil
}

// mailboxNow notes where the mail of the environment's mailbox stands, if that answers in time. What is
// wrong with it is for "latchkey mail" to say.
func mailboxNow(ctx context.Context) runmail.Moment {
	const (
		firstTry = 50 * time.Millisecond  // shows a server that is not up, which Mark would go on trying
		nearby   = 200 * time.Millisecond // is always granted, since a container's clock may be off
		margin   = 20 * time.Millisecond
	)
	mailbox, err := inbox.FromEnv()
	if err != nil {
		return runmail.Now(ctx, nil)
	}
	defer mailbox.Close()

	// A server tells a mail's age to the second. So once the next has begun, the clock serves as well as a mark.
	untilNextSecond := time.Second - time.Duration(time.Now().Nanosecond())
	ctx, cancel := context.WithTimeout(ctx, max(untilNextSecond+margin, nearby))
	defer cancel()
	first, cancelFirst := context.WithTimeout(ctx, firstTry)
	defer cancelFirst()
	if mark, err := mailbox.Mark(first); err == nil || errors.Is(err, inbox.ErrUnreachable) {
		return runmail.Moment{Mark: mark, Time: time.Now()}
	}
	return runmail.Now(ctx, mailbox)
}

// clean knows the earlier runs too, as the gate after it will.
func (c *runCommand) clean(ctx context.Context, s *session) error {
	paths, missing := expand(c.Clean)
	for _, pattern := range missing {
		s.say("--clean " + pattern + " does not exist, so there is nothing to clean")
	}
	if len(paths) == 0 {
		return nil
	}
	_, recallErr := s.recall(paths)
	_, err := c.Files.clean(ctx, s, paths, s.folder)
	return errors.Join(recallErr, err)
}
