package hub

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/mime"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// A Mail is what is known of a message without its text. It never changes.
type Mail struct {
	Folder         string
	Epoch          uint32
	Cursor         source.Cursor
	Received, Date time.Time
	From, Subject  string   // decoded
	Recipients     []string // the bare addresses in all the recipient fields
	Folded         struct{ From, To, Subject Text }

	entry *entry
}

// describe reads the header of an item. It returns nil if there is none.
func describe(item source.Item) *Mail {
	raw := item.Header
	if raw == nil {
		return nil
	}
	if len(raw) > source.MaxHeader {
		raw = raw[:bytes.LastIndexAny(raw[:source.MaxHeader], ",\n")+1] // not inside an address
	}
	header := mime.ReadHeader(raw)
	m := &Mail{Cursor: item.Cursor, From: mime.DecodeField(header.Get("From")), Subject: mime.DecodeField(header.Get("Subject"))}
	if date := header.Get("Date"); date != "" { // failing to read one is slow
		m.Date = mime.Date(date)
	}

	var to []string
	for _, field := range source.RecipientFields() {
		for _, value := range header[field] {
			decoded := mime.DecodeField(value)
			to = append(to, decoded)
			for _, address := range mime.Addresses(value) {
				m.Recipients = append(m.Recipients, address)
				if !strings.Contains(decoded, address) {
					to = append(to, address)
				}
			}
		}
	}
	m.Folded.From, m.Folded.Subject = NewText(m.From), NewText(m.Subject)
	m.Folded.To = NewText(strings.Join(to, "\x00")) // so that no match spans two fields
	return m
}

// A Window is the mail at or after a position that was received at or after a time. The zero Window
// holds all mail.
type Window struct {
	After source.Position
	Since time.Time
}

// Holds reports whether m is in the window.
func (w Window) Holds(m *Mail) bool { return w.holds(m.Cursor, m.Received) }

func (w Window) holds(cursor source.Cursor, received time.Time) bool {
	return cursor >= w.After.Next && !received.Before(w.Since)
}

// mayHold allows for an entry whose date will come only with its header.
func (w Window) mayHold(e *entry) bool { return w.holds(e.Cursor, cmp.Or(e.Received, w.Since)) }

// A Filter picks mail by its header.
type Filter struct {
	Window Window
	Accept func(*Mail) bool // runs under the hub's lock, and must be quick

	// Every mail that Accept passes holds all of these. They let the hub find it without asking
	// about the others.
	To, From, Subject []Phrase
}

// beyond is higher than the cursor of any mail.
const beyond source.Cursor = math.MaxUint64

// A reach is a cheap outline of many windows: it holds whatever any of them does.
type reach struct {
	timed, untimed Window // around those with a time limit, and those without
}

// nothing returns the reach that holds no mail.
func nothing() reach {
	none := Window{After: source.Position{Next: beyond}}
	return reach{timed: none, untimed: none}
}

func (r *reach) widen(w Window) {
	if w.Since.IsZero() {
		r.untimed.After.Next = min(r.untimed.After.Next, w.After.Next)
		return
	}
	r.timed.After.Next = min(r.timed.After.Next, w.After.Next)
	if r.timed.Since.IsZero() || w.Since.Before(r.timed.Since) {
		r.timed.Since = w.Since
	}
}

func (r reach) mayHold(e *entry) bool { return r.untimed.mayHold(e) || r.timed.mayHold(e) }
