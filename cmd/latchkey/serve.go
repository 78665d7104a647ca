package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/cli/settings"
)

// serverFlags set up the fake mail server.
type serverFlags struct {
	SMTP         string         `name:"smtp" help:"Where the fake server takes mail: a port on loopback, or HOST:PORT (default: a free port)." placeholder:"ADDR"`
	IMAP         string         `name:"imap" help:"Where the fake server's mail is read, in the same form." placeholder:"ADDR"`
	SMTPSecurity inbox.Security `name:"smtp-security" help:"For a mailer that insists on encryption: starttls or tls. It must trust the file in IMAP_CA_FILE." placeholder:"MODE"`
}

// start starts the server, and returns the variables with which to send it mail and to read that.
func (f serverFlags) start(opts ...inboxtest.Option) (*inboxtest.Server, []settings.Variable, error) {
	opts = append(opts, inboxtest.ListenSMTP(f.SMTP), inboxtest.ListenIMAP(f.IMAP))
	switch f.SMTPSecurity {
	case inbox.StartTLS:
		opts = append(opts, inboxtest.SMTPStartTLS())
	case inbox.TLS:
		opts = append(opts, inboxtest.SMTPImplicitTLS())
	}
	server, err := inboxtest.Start(opts...)
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nGive --smtp and --imap each a free port or HOST:PORT, or leave them out", err)
	}
	mailbox, err := server.Environ()
	if err != nil {
		_ = server.Close()
		return nil, nil, &exitError{statusServer, err}
	}

	host, port, _ := net.SplitHostPort(server.SMTPAddr())
	variables := []settings.Variable{
		{Name: "SMTP_ADDR", Value: server.SMTPAddr()},
		{Name: "SMTP_HOST", Value: host},
		{Name: "SMTP_PORT", Value: port},
	}
	for _, pair := range mailbox {
		name, value, _ := strings.Cut(pair, "=")
		variables = append(variables, settings.Variable{Name: name, Value: value})
	}
	return server, variables, nil
}

type mailServeCommand struct {
	Server serverFlags `embed:""`
}

func (*mailServeCommand) Help() string {
	return `It takes mail for any address over SMTP, and keeps the newest 10,000, up to 32 MiB in all, in memory. Its settings go to standard output, in a form that a shell and --env-file read, and a line for each mail to standard error. Standard output is closed once the server is ready.

Example:

	eval "$(latchkey mail serve --smtp 2525 & echo "server=$!")"
	latchkey mail wait --link
	kill "$server"`
}

func (c *mailServeCommand) Run(ctx context.Context, s *session) error {
	if _, err := s.secrets(); err != nil { // to mask them, from any goroutine
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	server, variables, err := c.Server.start(inboxtest.OnMail(func(msg *inbox.Message, recipients []string) {
		s.say(plainLine(fmt.Sprintf("mail to %s from %s: %s", strings.Join(recipients, ", "), msg.From, msg.Subject)))
	}))
	if err != nil {
		return err
	}
	defer server.Close()

	var lines []string
	for _, v := range variables {
		lines = append(lines, v.Line())
	}
	// One write, so that a file which is no longer empty is complete.
	if err := printLine(strings.Join(lines, "\n")); err != nil {
		return err
	}
	// A shell or --env-file at the other end of a pipe reads until then.
	if err := os.Stdout.Close(); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
