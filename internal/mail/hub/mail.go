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

// A described is an item with its header read. That is slow, so it is done before the lock is taken.
type described struct {
	source.Item
	mail *Mail // nil if the item has no header
}

func describeAll(items []source.Item) (all []described) {
	for _, item := range items {
		all = append(all, described{item, describe(item)})
	}
	return all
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

	// Recipient, if set, is a whole address that every mail that Accept passes is for. It spares the hub
	// asking about the others.
	Recipient Phrase
}

// beyond is higher than the cursor of any mail.
const beyond source.Cursor = math.MaxUint64
