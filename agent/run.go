package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/secret"
)

// A Run is one agent's task: the secrets that it may type, the mail that it may read, and what it
// has learnt on the way. Get one from [Start]. It is safe for concurrent use, holds nothing that
// needs closing, and prints no secret.
type Run struct {
	state func() *run // in a closure, which no printer opens
}

type run struct {
	settings
	store    *secret.Store    // the host's secrets, and those that the run gains
	totpTool *secret.TOTPTool // for the host's keys alone; nil without one
	mailTool *inbox.Tool      // nil without an inbox
	mailed   *mailed

	mu       sync.Mutex
	hidden   map[string]bool   // every value that the run has learnt to mask
	inBoxes  map[string]bool   // the rows of characters, in lower case, that give a code away
	groups   map[string]bool   // of the recovery codes that a page has split over elements
	listed   string            // the recovery codes in a row, with nothing between them
	told     []string          // the codes that the model was given in clear
	gained   map[string]*gain  // by name
	shownAs  map[string]string // the name of the gain, for each value that is shown as its placeholder
	lastSite string            // the origin at which a credential was last typed
	opened   string            // an emailed link whose landing has not been seen yet
}

// Start begins a run with the secrets that store holds at this moment; a nil store holds none. With
// an inbox, it asks the server where the mail ends, and fails as [inbox.Inbox.Mark] does.
//
// Runs that share a store know nothing of what the others learn. The store's scrubber, which is for
// the host's own logs, masks at least the latest 1,000 values that they have learnt between them.
func Start(ctx context.Context, store *secret.Store, opts ...Option) (*Run, error) {
	if store == nil {
		store = secret.NewStore()
	}
	r := &run{
		store: store.Child(), mailed: newMailed(),
		hidden: map[string]bool{}, inBoxes: map[string]bool{}, groups: map[string]bool{},
		gained: map[string]*gain{}, shownAs: map[string]string{},
	}
	r.totpTool, _ = r.store.Clone().TOTPTool()
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(&r.settings); err != nil {
			return nil, fmt.Errorf("agent: %w", err)
		}
	}
	for _, info := range r.store.List() {
		_ = r.sites.add(info.Origins) // the store has checked them
		if value, ok := r.store.Get(info.Name); ok {
			store.Scrubber().Add(asPagesShow(value.Reveal()))
		}
	}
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

// asPagesShow returns a secret as a page's text or a snapshot has it: with one space for any run of
// blanks, and without soft hyphens and zero-width spaces.
func asPagesShow(value string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("\u00ad", "", "\u200b", "").Replace(value)), " ")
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
	fmt.Fprintf(&text, "- %s: a strong password, made for you, for a sign-up or a reset. It is the same each time "+
		"you type it; for a further one, put the next number in the name, as in %s_2\n",
		placeholder.OfSecret(s.freeName(newPasswordName)), newPasswordName)
	if s.recipient != "" {
		fmt.Fprintf(&text, "Your email address is %s.\n", s.ownAddress())
	}
	if names := s.sites.names(); names != nil {
		fmt.Fprintf(&text, "Placeholders can be typed only at %s. If any other site asks for a credential, stop and report that.\n",
			s.mask(strings.Join(names, " or ")))
	}
	switch {
	case s.mailTool == nil:
	case s.clearMail:
		text.WriteString("When a site says that it has sent an email, call read_latest_email.\n")
	default:
		text.WriteString("When a site says that it has sent an email, call read_latest_email. " + mailPlaceholders + "\n")
	}
	text.WriteString("When a page sets up an authenticator app or shows recovery codes, they are stored for you, and a note " +
		"names their placeholders. If a QR code brings no such note, ask the page to show the key as text.\n" +
		"If a code has one box for each character, type its placeholder into the first box, key by key.\n" +
		"If you are told \"Blocked by …\", stop and report that: do not retry, and do not try to solve a CAPTCHA.")
	return text.String()
}

// describe returns a secret's line in the instructions.
func describe(info secret.Info) string {
	line := "- " + placeholder.OfSecret(info.Name).String()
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
			return placeholder.OfSecret(info.Name).String()
		}
	}
	return r.mask(r.recipient)
}
