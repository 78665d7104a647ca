// Package source is the seam between those who wait for mail and the places where mail is kept.
//
// A [Source] answers questions about one folder. It keeps no callers, repeats no failed call and
// sets no timers: package hub does all that, in the same way for every source.
package source

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/mime"
)

// A Cursor is a mail's place in its folder. Mail that arrives later has a higher one; nothing else
// may be read into the number.
type Cursor uint64

// Start is at or below the cursor of every mail.
const Start Cursor = 1

// A Position lies just before the mail at Next. Positions compare only within one Epoch, which
// changes when the source numbers its mail afresh.
type Position struct {
	Epoch uint32
	Next  Cursor
}

// A Source is the folder that an Inbox reads, with the link to it. Only Link and Silence are safe
// for concurrent use. Its errors are of type [*Error]. Every call gets the same context, which ends
// when the Inbox is closed.
type Source interface {
	Folder

	// Count returns how many mails the folder held at the last look, or holds now.
	Count(ctx context.Context) (int, error)

	// Spam returns the folder for spam, or nil if there is none.
	Spam(ctx context.Context) (Folder, error)

	// Listen asks to be told of new mail, through [Link.News], until the next call that needs the
	// server. A source that cannot be told does nothing.
	Listen(ctx context.Context) error

	// Release gives back the connection. The next call opens another.
	Release()

	// Link describes the link as it is now.
	Link() Link

	// Silence returns the error for a caller whose time ran out while the source owed an answer.
	Silence() error
}

// A Folder is a list of mail in order of arrival.
type Folder interface {
	// Look lists the mail that has arrived since the last look. The first look, and one after a long
	// gap, lists only the newest. What it returns with an error is good as far as it goes.
	Look(ctx context.Context, look Look) (Listing, error)

	// Older lists some more of the mail below a cursor, which is the lowest that the caller has.
	// Unless since is zero, it may instead report that no more was received since then.
	Older(ctx context.Context, below Cursor, since time.Time) (Listing, error)

	// Fetch gets one part of the first few mails: of as many as is quick, and of one at least. It
	// returns an Item for each that it tried, and an error if any of those has Failed.
	Fetch(ctx context.Context, part Part, mails []Item) ([]Item, error)
}

// A Look is a request to list what is new.
type Look struct {
	Depth Depth
	Eager bool // callers are waiting, so headers and short texts are welcome if they come cheaply
}

// A Depth says how far a look may rely on what the source has been told.
type Depth int

// The depths, from the cheapest.
const (
	Announced Depth = iota + 1 // list what has been announced
	Fresh                      // ask whether there is more
	Thorough                   // also make sure that the folder has not been replaced
)

// A Listing is a stretch of a folder.
type Listing struct {
	Items []Item // oldest first
	From  Cursor // where the stretch begins; 0 if the source was not asked, or did not answer

	// Look sets these.
	Folder  string   // the name, for people
	End     Position // just after the newest mail
	Restart bool     // earlier listings are void: this is the first, or the folder was replaced

	// Older sets this, when all the mail received since then has been listed.
	Since time.Time
}

// A Part is what to fetch of a mail.
type Part int

// The parts.
const (
	Presence Part = iota // only whether the mail is still there
	Header               // at least the [HeaderFields]; a short mail may come with its Body
	Text                 // the Body
)

// RecipientFields returns the names of the header fields that say whom a mail is for.
func RecipientFields() []string {
	return []string{"To", "Cc", "Bcc", "Delivered-To", "X-Original-To", "X-Receiver"}
}

// HeaderFields returns the names of all the fields that are read before a mail's text.
func HeaderFields() []string { return append(RecipientFields(), "From", "Subject", "Date") }

// The most that is read of one mail's header, and of a whole mail.
const (
	MaxHeader = 256 << 10
	MaxMail   = 64 << 20
)

// An Item is what a source knows of one mail. Fetch is given back what it has said so far.
type Item struct {
	Cursor   Cursor
	ID       string    // for the source's own use
	Size     int64     // likewise
	Received time.Time // zero if unknown
	Header   []byte    // raw; nil if it has not been fetched
	Body     *Body     // nil if it has not been fetched

	Gone   bool // it has been deleted
	Failed bool // the part could not be fetched this time
}

// Fill fetches a part of the mail with read, which returns the raw mail or at least limit bytes of it,
// or an error that matches [fs.ErrNotExist] if it has been deleted.
func (m *Item) Fill(part Part, read func(limit int64) ([]byte, error)) error {
	limit := [...]int{Presence: 0, Header: MaxHeader, Text: MaxMail}[part]
	raw, err := read(int64(limit) + 1)
	if m.Gone = errors.Is(err, fs.ErrNotExist); m.Gone {
		return nil
	}
	if m.Failed = err != nil; m.Failed || part == Presence {
		return err
	}
	body := &Body{Cut: len(raw) > limit, Raw: mime.AsSent(raw[:min(len(raw), limit+1)])}
	if part == Header {
		m.Header = append([]byte{}, body.Raw...)
	}
	if part == Text || !body.Cut {
		m.Body = body
	}
	return nil
}

// A Body is a mail in MIME form, though perhaps without its attachments.
type Body struct {
	Raw []byte
	Cut bool // Raw stops short of the mail's end
}

// A Link tells the hub how to treat a source.
type Link struct {
	RoundTrip time.Duration // 0 until the source has answered
	Interval  time.Duration // between looks, while anyone waits

	// Frugal means that each look has a price, so callers should share looks where they can.
	Frugal bool

	// News yields when a look is worthwhile: mail was announced, or the connection has ended. It is
	// the same channel every time, and nil for a source that can only be asked.
	News <-chan struct{}
}

// Unlinked is the part of a [Source] that has no spam folder, is told of nothing and holds no connection.
type Unlinked struct{ Name string }

// Spam implements [Source].
func (Unlinked) Spam(context.Context) (Folder, error) { return nil, nil }

// Listen implements [Source].
func (Unlinked) Listen(context.Context) error { return nil }

// Release implements [Source].
func (Unlinked) Release() {}

// Silence implements [Source].
func (u Unlinked) Silence() error {
	return Unreadable(Silent, u.Name, "no answer in time", "Try again, or wait longer.")
}

// A Stopwatch estimates a link's round trip. It is safe for concurrent use.
type Stopwatch struct {
	mu   sync.Mutex
	laps []time.Duration
}

// Record notes how long an answer took.
func (s *Stopwatch) Record(took time.Duration) {
	const remembered = 8
	s.mu.Lock()
	defer s.mu.Unlock()
	s.laps = append(s.laps[max(0, len(s.laps)+1-remembered):], max(took, 1))
}

// RoundTrip returns the quickest of the recent answers, since a slow one may be due to the work
// that it took. It is 0 before the first.
func (s *Stopwatch) RoundTrip() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.laps) == 0 {
		return 0
	}
	return slices.Min(s.laps)
}
