package agent

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

// A Run is one agent's task: the secrets that it may type, the mail that it may read, and what it
// has learnt on the way. Get one from [Start]. It is safe for concurrent use, holds nothing that
// needs closing, and prints no secret.
type Run struct {
	state func() *run // in a closure, which no printer opens
}

type run struct {
	settings
	store    *secret.Store // the run's own copy
	mailTool *inbox.Tool   // nil without an inbox
	mailed   mailed
	enrolled enrolled
}

type settings struct {
	inbox     *inbox.Inbox
	recipient string
	clearMail bool
	strict    bool
	keepKey   func(name string, key *totp.Key)
}

// An Option configures a [Run].
type Option struct{ apply func(*settings) error }

// WithInbox gives the model the tool read_latest_email, which sees only the mail that arrives after
// [Start]. The Inbox stays the caller's to close, and many runs may share it.
func WithInbox(in *inbox.Inbox) Option {
	return Option{func(s *settings) error {
		if in == nil {
			return errors.New("WithInbox was given a nil Inbox")
		}
		s.inbox = in
		return nil
	}}
}

// WithRecipient confines the run to the mail for one address, and tells the model that the address
// is its own. An empty address makes [Start] fail: it nearly always comes from a variable that was
// not set, and would open the whole mailbox.
func WithRecipient(address string) Option {
	return Option{func(s *settings) error {
		address := human.Trim(address)
		if address == "" {
			return errors.New("the recipient is empty: check the variable that it comes from")
		}
		if strings.Contains(address, "<") {
			address += ">" // Trim took it for a quote
		}
		parsed, err := mail.ParseAddress(address)
		if err != nil {
			return errors.New("the recipient must be one whole address, such as qa@example.com")
		}
		s.recipient = parsed.Address
		return nil
	}}
}

// WithClearMail shows the model emailed codes and links as they are, and not as placeholders. It is
// for a harness that cannot pass the browser's actions through [Run.Type] and [Run.Open].
func WithClearMail() Option {
	return Option{func(s *settings) error { s.clearMail = true; return nil }}
}

// WithStrictSchemas gives the tools the schemas that the strict modes of model APIs ask for: every
// argument is required and may be null, no other is allowed, and ranges are given in words.
func WithStrictSchemas() Option {
	return Option{func(s *settings) error { s.strict = true; return nil }}
}

// WithKeyKeeper has keep called once for each 2FA key that a page shows, before the model hears of
// it. Without it, the key ends with the run, and so does the way into the account.
//
// A site may show several keys before it accepts one, as a rule the last. Calls come one at a time,
// and keep must not use the Run.
func WithKeyKeeper(keep func(name string, key *totp.Key)) Option {
	return Option{func(s *settings) error { s.keepKey = keep; return nil }}
}

// Start begins a run with the secrets that store holds at this moment; a nil store holds none. With
// an inbox, it asks the server where the mail ends, and fails as [inbox.Inbox.Mark] does.
//
// Runs that share a store do not see each other's keys and mail. They do share its scrubber, so the
// host's own logs are also rid of the codes, links and keys that a run learns.
func Start(ctx context.Context, store *secret.Store, opts ...Option) (*Run, error) {
	if store == nil {
		store = secret.NewStore()
	}
	r := &run{store: store.Clone()}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(&r.settings); err != nil {
			return nil, fmt.Errorf("agent: %w", err)
		}
	}
	r.maskAsPagesShow()
	switch {
	case r.inbox != nil:
		if err := r.startMail(ctx); err != nil {
			return nil, store.Scrubber().Error(err)
		}
	case r.recipient != "":
		return nil, errors.New("agent: WithRecipient needs WithInbox")
	}
	return &Run{state: func() *run { return r }}, nil
}

// Instructions returns a text for the system prompt. It names the placeholders and says how to use
// them, and holds no secret.
func (r *Run) Instructions() string {
	s := r.state()
	var text strings.Builder
	text.WriteString("Credentials are hidden from you. To enter one, type its placeholder exactly as written, " +
		"braces included; the real value is put in as it is typed. Where a page or a result shows ••••, " +
		"a value is hidden: that is expected, so do not try to read it or to type the dots.\n")
	for _, info := range s.store.List() {
		text.WriteString(describe(info))
	}
	if s.recipient != "" {
		fmt.Fprintf(&text, "Your email address is %s.\n", s.ownAddress())
	}
	switch {
	case s.mailTool == nil:
	case s.clearMail:
		text.WriteString("When a site says that it has sent an email, call read_latest_email.\n")
	default:
		text.WriteString("When a site says that it has sent an email, call read_latest_email. " + mailPlaceholders + "\n")
	}
	text.WriteString("When a page sets up an authenticator app, its key is stored for you, and a note names the " +
		"placeholder that types its code. If the page shows only a QR code, ask it to show the key as text.\n" +
		"If a code has one box for each character, type its placeholder into the first box, key by key.\n" +
		"If you are told \"Blocked by …\", stop and report that: do not retry, and do not try to solve a CAPTCHA.")
	return text.String()
}

// describe returns a secret's line in the instructions.
func describe(info secret.Info) string {
	line := "- " + secretPlaceholder(info.Name)
	if info.Kind == secret.KindTOTP {
		line += ": the current code of an authenticator app (2FA)"
	}
	if info.Origins != nil {
		line += " (only at " + strings.Join(info.Origins, " or ") + ")"
	}
	return line + "\n"
}

// ownAddress returns the recipient, or its placeholder if it is one of the secrets.
func (r *run) ownAddress() string {
	for _, info := range r.store.List() {
		if value, ok := r.store.Get(info.Name); ok && strings.EqualFold(value.Reveal(), r.recipient) {
			return secretPlaceholder(info.Name)
		}
	}
	return r.store.Scrubber().String(r.recipient)
}
