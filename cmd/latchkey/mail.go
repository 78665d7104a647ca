package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

type mailCommand struct {
	Wait    mailWaitCommand    `cmd:"" help:"Wait for a mail, and print it, its code or its link."`
	None    mailNoneCommand    `cmd:"" help:"Make sure that no such mail comes."`
	List    mailListCommand    `cmd:"" help:"Print the mail that came to addresses, masked."`
	Address mailAddressCommand `cmd:"" help:"Print a new address that reaches the mailbox."`
	Mark    mailMarkCommand    `cmd:"" help:"Print the present moment in the mailbox, for wait --after."`
	Check   mailCheckCommand   `cmd:"" help:"Test the mailbox's settings."`
	Parse   mailParseCommand   `cmd:"" help:"Print a saved mail, its code or its link."`
	Serve   mailServeCommand   `cmd:"" help:"Run a fake mail server until interrupted."`
}

func (*mailCommand) Help() string {
	return `The mailbox is set by IMAP_HOST, IMAP_USERNAME and IMAP_PASSWORD, by INBOX_MAILPIT_URL, or by INBOX_DIR. It is only ever read.

Example:

	latchkey mail wait --to qa+run7@example.com --code`
}

// withInbox calls use on the mailbox that the environment names, and shows what is going on meanwhile.
func withInbox[T any](s *session, activity string, use func(runmail.Reader) (T, error)) (result T, err error) {
	if _, err := s.secrets(); err != nil { // to mask the secrets
		return result, err
	}
	mailbox, err := inbox.FromEnv()
	if errors.Is(err, inbox.ErrNotConfigured) {
		return result, fmt.Errorf("%w\nFor a fake mailbox, use \"latchkey run --inbox\" or \"latchkey mail serve\"", err)
	} else if err != nil {
		return result, err
	}
	defer mailbox.Close()
	stop := showProgress(func(elapsed time.Duration) string { return fmt.Sprint(activity, ": ", elapsed) })
	defer stop()
	result, err = use(runmail.Reader{Mailbox: mailbox, Folder: s.folder})
	if errors.Is(err, inbox.ErrUnreachable) && os.Getenv("INBOX_DIR") != "" {
		err = &exitError{statusUsage, err} // a folder has no server that could fail
	}
	return result, err
}

type mailListCommand struct {
	To []string `required:"" help:"A whole address. May be repeated." placeholder:"ADDRESS" sep:"none"`
}

func (*mailListCommand) Help() string {
	return `It is for the report of a failed test: secrets, codes and the tokens of links are masked. It prints the last 20 mails to each address since the run began, or in the last ten minutes, oldest first.

Example:

	latchkey mail list --to qa+run7@example.com`
}

func (c *mailListCommand) Run(ctx context.Context, s *session) error {
	for _, address := range c.To {
		if err := checkAddress(address); err != nil {
			return err
		}
	}
	mails, err := withInbox(s, "Reading", func(r runmail.Reader) ([]*inbox.Message, error) { return r.List(ctx, c.To) })
	if err != nil || len(mails) == 0 {
		return err
	}
	var texts []string
	for _, msg := range mails {
		texts = append(texts, readable(msg))
		s.mask(runmail.Giveaways(msg)...)
	}
	text := strings.Join(texts, "\n\n----\n\n")
	s.mask(credential.Values(text)...)
	if err := s.folder.Follow(s.learn).CatchUp(); err != nil {
		return err
	}
	return printLine(s.forPeople(text))
}

type mailAddressCommand struct {
	Base string `arg:"" optional:"" help:"An address whose server takes plus addressing, or @DOMAIN for a catch-all domain (default: the fake mailbox's, or LATCHKEY_RECIPIENT, or IMAP_USERNAME)."`
}

func (*mailAddressCommand) Help() string {
	return `Tests that each use an address of their own never see one another's mail.

Example, which prints an address such as qa+k3v9q2m7xw@example.com:

	latchkey mail address qa@example.com`
}

func (c *mailAddressCommand) Run() (err error) {
	if c.Base == "" {
		if c.Base, err = settings.BaseAddress(); err != nil {
			return fmt.Errorf("%w, or give BASE", err)
		}
	}
	if !settings.IsBaseAddress(c.Base) {
		return errors.New("BASE must be an address such as qa@example.com, or a domain such as @example.com")
	}
	return printLine(inbox.UniqueAddress(c.Base))
}

type mailMarkCommand struct{}

func (*mailMarkCommand) Help() string {
	return `Take the mark before the click that sends the mail. It involves no clock and holds no secret.

Example:

	mark=$(latchkey mail mark)
	latchkey mail wait --after "$mark" --link`
}

func (*mailMarkCommand) Run(ctx context.Context, s *session) error {
	mark, err := withInbox(s, "Connecting", func(r runmail.Reader) (inbox.Mark, error) { return r.Mailbox.Mark(ctx) })
	if err != nil {
		return err
	}
	return printLine(mark.String())
}

type mailCheckCommand struct{}

func (*mailCheckCommand) Help() string {
	return `It connects, logs in and opens the folder. The exit status is 2 for wrong settings, and 3 for a server that fails.

Example:

	latchkey mail check --env-file .env`
}

func (*mailCheckCommand) Run(ctx context.Context, s *session) error {
	status, err := withInbox(s, "Connecting", func(r runmail.Reader) (inbox.Status, error) { return r.Mailbox.Check(ctx) })
	if err != nil {
		return err
	}
	return printLine(plainLine(status.String()))
}

type mailParseCommand struct {
	File  string    `arg:"" help:"A raw message, such as an .eml file; - is standard input."`
	Print partFlags `embed:""`
}

func (*mailParseCommand) Help() string {
	return `With --code or --link, it exits with 1 when the mail holds none.

Example:

	latchkey mail parse welcome.eml --link`
}

func (c *mailParseCommand) Run(s *session) error {
	if _, err := s.secrets(); err != nil { // to mask the secrets
		return err
	}
	msg, err := readFile(c.File, inbox.Parse)
	if err != nil {
		return err
	}
	if err := s.folder.Mask(runmail.Giveaways(msg)...); err != nil {
		return err
	}
	return c.Print.print(s, msg)
}
