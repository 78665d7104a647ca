package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/dir"
	"github.com/latchkey/latchkey/internal/mail/hub"
)

// NoWait is the [Query.Wait] that looks once and does not wait for mail. Any negative duration does the same.
const NoWait time.Duration = -1

const (
	defaultSince = 10 * time.Minute
	defaultWait  = 30 * time.Second
)

// A Query describes a mail. Every field that is set must match; the zero Query matches any mail of
// the last ten minutes.
//
// To, From, Subject and Body match text that contains them. They compare decoded text, and ignore
// letter case and line wrapping.
type Query struct {
	To      string // in any To, Cc, Bcc, Delivered-To, X-Original-To or X-Receiver header
	From    string // in the sender's name or address
	Subject string
	Body    string // in [Message.Text]

	// Recipient is a whole address in the same headers as To, in any letter case:
	// a@x.example does not match ba@x.example.
	Recipient string

	// Match is asked about each mail that passes the other fields, newest first. After a wait in
	// vain it is also asked about a few old or spam mails, to report near misses. It runs on the
	// caller's goroutine with a Message of its own, so it holds up no other caller.
	// It is the one field that JSON leaves out.
	Match func(*Message) bool `json:"-"`

	// Since is how long before the call the server may have received the mail, to the second. The
	// default is ten minutes, or no limit when After is set. It compares the server's clock with
	// this machine's; After needs neither.
	Since time.Duration

	// Wait is how long to wait for a match. The default is 30 seconds; see also [NoWait].
	Wait time.Duration

	// After admits only the mail that arrived after the mark.
	After Mark
}

// describe words the mail that q asks for, such as `to "qa@x.example", with "code" in the subject`.
func (q Query) describe() string {
	var parts []string
	for _, field := range []struct{ format, value string }{
		{"to %q", q.Recipient},
		{"with %q in a recipient", q.To},
		{"with %q in the sender", q.From},
		{"with %q in the subject", q.Subject},
		{"with %q in the text", q.Body},
	} {
		if field.value != "" {
			parts = append(parts, fmt.Sprintf(field.format, field.value))
		}
	}
	if q.Match != nil {
		parts = append(parts, "accepted by Match")
	}
	if q.After != (Mark{}) {
		parts = append(parts, "after the mark")
	}
	if since := q.since(); since > 0 {
		parts = append(parts, "received in the last "+brief(since))
	}
	return strings.Join(parts, ", ")
}

func (q Query) since() time.Duration {
	if q.After != (Mark{}) {
		return q.Since
	}
	return cmp.Or(q.Since, defaultSince)
}

// brief writes a duration as people do: 10m, not 10m0s.
func brief(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// A filter is a Query prepared for one call.
type filter struct {
	to, from, subject, body hub.Phrase
	recipient               string
	match                   func(*Message) bool
	window                  hub.Window

	// In a folder of files, the window is only a bound on the mail that came after the mark.
	dirMark dir.Mark
	side    func(*hub.Mail) dir.Side // nil elsewhere, and without a mark
}

// newFilter prepares q for a call that began at start. A zero Since sets no limit here.
func (b *mailbox) newFilter(q Query, start time.Time) (filter, error) {
	f := filter{
		to:        hub.NewPhrase(trim(q.To)),
		from:      hub.NewPhrase(trim(q.From)),
		subject:   hub.NewPhrase(q.Subject),
		body:      hub.NewPhrase(q.Body),
		recipient: bareAddress(q.Recipient),
		match:     q.Match,
		window:    hub.Window{After: q.After.position},
	}
	switch {
	case q.Since < 0:
		return f, errors.New("inbox: Query.Since is negative; give how far to look back, such as 10*time.Minute")
	case q.Recipient != "" && (strings.Count(f.recipient, "@") != 1 || strings.Trim(f.recipient, "@") != f.recipient):
		return f, errors.New("inbox: Query.Recipient must be one whole address; use Query.To for a part of one")
	case q.After != (Mark{}) && q.After.mailbox != b.id:
		return f, fmt.Errorf("%w: it was taken for another mailbox or folder. Take it from this Inbox", ErrInvalidMark)
	}
	if b.dir != nil && q.After != (Mark{}) {
		f.dirMark, _ = dir.ParseMark(q.After.position.Next, q.After.notes) // UnmarshalText has checked the notes
		f.side = func(m *hub.Mail) dir.Side { return b.dir.Side(f.dirMark, m.Cursor) }
	}
	if q.Since > 0 {
		f.window.Since = start.Add(-q.Since).Truncate(time.Second) // as servers do
	}
	return f, nil
}

func (f filter) hasRecipient() bool { return f.recipient != "" || f.to != (hub.Phrase{}) }
func (f filter) readsBody() bool    { return f.match != nil || f.body != (hub.Phrase{}) }

func (f filter) readsHeader() bool {
	return f.hasRecipient() || f.from != (hub.Phrase{}) || f.subject != (hub.Phrase{})
}

func (f filter) passesRecipient(m *hub.Mail) bool {
	return m.Folded.To.Contains(f.to) &&
		(f.recipient == "" || slices.ContainsFunc(m.Recipients, func(a string) bool { return strings.EqualFold(a, f.recipient) }))
}

func (f filter) passesHeader(m *hub.Mail) bool {
	return f.passesRecipient(m) && m.Folded.Subject.Contains(f.subject) && m.Folded.From.Contains(f.from)
}

func (f filter) passesBody(c *content) bool {
	return (f.body == hub.Phrase{} || c.text.Contains(f.body)) && (f.match == nil || f.match(c.copy()))
}

// filters is several filters that must all pass.
type filters []filter

func (fs filters) passHeader(m *hub.Mail) bool {
	return !slices.ContainsFunc(fs, func(f filter) bool { return !f.passesHeader(m) })
}

func (fs filters) passMarks(m *hub.Mail) bool { return !fs.anySide(m, dir.Before) }

func (fs filters) anySide(m *hub.Mail, side dir.Side) bool {
	return slices.ContainsFunc(fs, func(f filter) bool { return f.side != nil && f.side(m) == side })
}

func (fs filters) passBody(c *content) bool {
	return !slices.ContainsFunc(fs, func(f filter) bool { return !f.passesBody(c) })
}

func (fs filters) readBody() bool { return slices.ContainsFunc(fs, filter.readsBody) }

// window returns the part that the filters' windows share.
func (fs filters) window() hub.Window {
	var w hub.Window
	for _, f := range fs {
		if f.window.After.Next > w.After.Next {
			w.After = f.window.After
		}
		if f.window.Since.After(w.Since) {
			w.Since = f.window.Since
		}
	}
	return w
}

// in returns the hub's filter for the mail in a window whose header passes fs.
func (fs filters) in(window hub.Window) hub.Filter {
	all := hub.Filter{Window: window, Accept: func(m *hub.Mail) bool { return fs.passHeader(m) && fs.passMarks(m) }}
	for _, f := range fs {
		all.Recipient = cmp.Or(all.Recipient, hub.NewPhrase(f.recipient))
	}
	return all
}
