package agent

import (
	"errors"
	"net/mail"
	"strings"

	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/totp"
)

type settings struct {
	sites     sites
	inbox     *inbox.Inbox
	recipient string
	clearMail bool
	strict    bool
	detector  *captcha.Detector
	keep      func([]Kept)
	keepKey   func(name string, key *totp.Key)
	journal   func(value string)
}

// An Option configures a [Run].
type Option struct{ apply func(*settings) error }

// WithSites names the sites on which the run may type what has no origin of its own: emailed codes,
// new passwords, the codes of new keys, and secrets that are not bound. An origin is written as for
// secret.OnlyAt, and "*" allows every site.
//
// The origins of the store's bound secrets are sites too. A run that has no site types no credential.
func WithSites(origins ...string) Option {
	return Option{func(s *settings) error {
		if len(origins) == 0 {
			return errors.New("WithSites was given no origin")
		}
		return s.sites.add(origins)
	}}
}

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

// WithDetector has [Run.Wall] use d, which may know walls of your own. Nil means the built-in ones.
func WithDetector(d *captcha.Detector) Option {
	return Option{func(s *settings) error { s.detector = d; return nil }}
}

// WithKeeper has keep called with the credentials that the run gains and a later sign-in needs.
// Without it they end with the run, and so does the way into the account.
//
// A 2FA key and a new password come when they are first typed, so a key that a site showed and then
// dropped never does. Recovery codes and a temporary password come before the model hears of them.
// Calls come one at a time, and keep must not use the Run.
func WithKeeper(keep func([]Kept)) Option {
	return Option{func(s *settings) error { s.keep = keep; return nil }}
}

// WithKeyKeeper has keep called once for each 2FA key that a page shows, before the model hears of
// it. A site may show several keys before it accepts one: to store only that one, use [WithKeeper].
// Calls come one at a time, and keep must not use the Run.
func WithKeyKeeper(keep func(name string, key *totp.Key)) Option {
	return Option{func(s *settings) error { s.keepKey = keep; return nil }}
}

// WithJournal has record called once with each value that the run learns to mask, so that another
// masker, such as a CI system's, can be told. Calls come one at a time, and record must not use the Run.
func WithJournal(record func(value string)) Option {
	return Option{func(s *settings) error { s.journal = record; return nil }}
}
