// Package polled makes a whole [source.Source] of a [source.Mailbox], which can only list and open mail.
//
// A mail's cursor is the time at which it was received, in microseconds, raised where needed to keep
// the order of the list. So a mark means the same to every process, and deleting mail never makes
// other mail look newer. A mail that turns up late is placed after all that this process has seen.
package polled

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/dialguard"
	"github.com/latchkey/latchkey/internal/mail/mime"
	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	firstPage = 64      // entries
	mostKnown = 200_000 // entries; past this, the older half is forgotten

	// A mailbox is asked every so many round trips, within these bounds.
	roundTripsPerLook = 10
	quickestPace      = 50 * time.Millisecond
	slowestPace       = 5 * time.Second

	callTimeout = time.Minute

	parallelOpens = 8
	batchTime     = 250 * time.Millisecond // other callers wait for a batch
	batchBytes    = 8 << 20
	maxMail       = 64 << 20
)

// A Source is a [source.Source].
type Source struct {
	name      string
	mailbox   source.Mailbox
	stopwatch source.Stopwatch

	known     map[string]place // by ID: every mail listed from floor up
	end       source.Cursor    // 0 before the first look
	floor     source.Cursor
	floorTime time.Time // the mail below floor was received before this; zero if there is none
}

type place struct {
	cursor   source.Cursor
	received time.Time
}

// New returns a Source whose folder has the given name. The mailbox may have two more methods:
// Count(context.Context) (int, error), if it can count its mail without listing it, and Close() error,
// which gives back its connections until the next call.
func New(name string, mailbox source.Mailbox) *Source {
	return &Source{name: name, mailbox: mailbox, known: make(map[string]place)}
}

// list passes the entries to visit, newest first, and reports whether visit asked for them all.
func (s *Source) list(ctx context.Context, visit func(source.Entry) (more bool)) (complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start := time.Now()
	answered := sync.OnceFunc(func() { s.stopwatch.Record(time.Since(start)) })
	seen := make(map[string]bool) // pages overlap when mail arrives between them
	for entry, err := range s.mailbox.List(ctx) {
		if err != nil {
			return false, s.explain(err)
		}
		answered()
		if entry.ID == "" || entry.Received.Unix() <= 0 {
			return false, source.Unreadable(source.Permanent, s.name, "it listed a mail without an ID or a time", "Every Entry needs both.")
		}
		if !seen[entry.ID] && !visit(entry) {
			return false, nil
		}
		seen[entry.ID] = true
	}
	answered()
	return true, nil
}

// Look implements [source.Folder].
func (s *Source) Look(ctx context.Context, _ source.Look) (listing source.Listing, err error) {
	if s.end == 0 {
		listing, err = s.page(ctx, 0, time.Time{})
		if listing.Restart = err == nil; listing.Restart {
			s.end = source.Start
		}
	} else {
		listing, err = s.arrivals(ctx)
	}
	if n := len(listing.Items); n > 0 {
		s.end = listing.Items[n-1].Cursor + 1
	}
	listing.Folder, listing.End = s.name, source.Position{Next: s.end}
	return listing, err
}

// arrivals lists the mail that has turned up since the last look.
func (s *Source) arrivals(ctx context.Context) (source.Listing, error) {
	// Deleting mail brings old mail that was never listed to the top. So an unknown mail with an old
	// time is new only if a known one follows it.
	var fresh, doubtful []source.Entry
	familiar := 0
	_, err := s.list(ctx, func(entry source.Entry) bool {
		familiar++
		switch _, known := s.known[entry.ID]; {
		case known:
			if len(doubtful) > 0 {
				familiar = 1
			}
			fresh, doubtful = append(fresh, doubtful...), nil
		case entry.Received.Before(s.floorTime):
			doubtful = append(doubtful, entry)
		default:
			fresh, doubtful, familiar = append(append(fresh, doubtful...), entry), nil, 0
		}
		return familiar < source.Overlap
	})
	if err != nil {
		return source.Listing{}, err
	}
	s.forgetOldest()
	return source.Listing{From: s.end, Items: s.number(fresh, s.end, math.MaxUint64)}, nil
}

// Older implements [source.Folder].
func (s *Source) Older(ctx context.Context, below source.Cursor, since time.Time) (source.Listing, error) {
	if below <= s.floor && !since.IsZero() && !since.Before(s.floorTime) {
		return source.Listing{From: s.floor, Since: since}, nil
	}
	return s.page(ctx, below, since)
}

// page lists the known mail below a cursor again, and then some that has never been listed. Each page
// is as long as all before it, since the list can only be read from its top.
func (s *Source) page(ctx context.Context, below source.Cursor, since time.Time) (source.Listing, error) {
	var again []source.Item
	var older []source.Entry
	complete, err := s.list(ctx, func(entry source.Entry) bool {
		if at, known := s.known[entry.ID]; known {
			if at.cursor < below {
				again = append(again, source.Item{Cursor: at.cursor, ID: entry.ID, Received: at.received})
			}
			return true
		}
		if s.end != 0 && !entry.Received.Before(s.floorTime) {
			return true // it is new, and the next look will list it
		}
		if n := len(older); n > 0 && entry.Received.Before(older[n-1].Received) { // mails of one time stay together
			if n >= max(firstPage, len(s.known)) || older[n-1].Received.Before(since) {
				return false
			}
		}
		older = append(older, entry)
		return true
	})
	if err != nil {
		return source.Listing{}, err
	}
	ceiling := s.floor
	if s.end == 0 {
		ceiling = math.MaxUint64
	}
	items := s.number(older, source.Start, ceiling)
	if s.floor, s.floorTime = source.Start, (time.Time{}); !complete {
		s.floor, s.floorTime = items[0].Cursor, items[0].Received
	}
	slices.Reverse(again)
	return source.Listing{From: s.floor, Items: append(items, again...)}, nil
}

// number gives cursors from lowest up and below ceiling to entries, which are newest first. It
// returns them oldest first.
func (s *Source) number(entries []source.Entry, lowest, ceiling source.Cursor) []source.Item {
	var items []source.Item
	for _, entry := range slices.Backward(entries) {
		cursor := max(source.Cursor(entry.Received.UnixMicro()), lowest)
		items, lowest = append(items, source.Item{Cursor: cursor, ID: entry.ID, Received: entry.Received}), cursor+1
	}
	for i := range slices.Backward(items) {
		items[i].Cursor = min(items[i].Cursor, ceiling-1)
		ceiling = items[i].Cursor
		s.known[items[i].ID] = place{items[i].Cursor, items[i].Received}
	}
	return items
}

func (s *Source) forgetOldest() {
	if len(s.known) <= mostKnown {
		return
	}
	places := slices.SortedFunc(maps.Values(s.known), func(a, b place) int { return a.received.Compare(b.received) })
	middle := places[len(places)/2]
	maps.DeleteFunc(s.known, func(_ string, p place) bool { return p.received.Before(middle.received) })
	s.floor, s.floorTime = middle.cursor, middle.received
}

// Fetch implements [source.Folder].
func (s *Source) Fetch(ctx context.Context, part source.Part, mails []source.Item) (fetched []source.Item, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start, size := time.Now(), 0
	for wave := range slices.Chunk(slices.Clone(mails), parallelOpens) {
		errs := make([]error, len(wave))
		var opening sync.WaitGroup
		for i := range wave {
			opening.Go(func() { errs[i] = s.read(ctx, part, &wave[i]) })
		}
		opening.Wait()
		for i, m := range wave {
			if m.Failed = errs[i] != nil; m.Failed {
				err = s.explain(errs[i])
			} else if m.Body != nil {
				size += len(m.Body.Raw)
			}
			fetched, size = append(fetched, m), size+len(m.Header)
		}
		if err != nil || size > batchBytes || time.Since(start) > batchTime {
			break
		}
	}
	return fetched, err
}

func (s *Source) read(ctx context.Context, part source.Part, mail *source.Item) error {
	limit := map[source.Part]int64{source.Presence: 0, source.Header: source.MaxHeader, source.Text: maxMail}[part]
	var raw []byte
	r, err := s.mailbox.Open(ctx, mail.ID)
	if err == nil {
		defer r.Close()
		raw, err = io.ReadAll(io.LimitReader(r, limit+1))
	}
	if mail.Gone = errors.Is(err, fs.ErrNotExist); mail.Gone {
		return nil
	}
	if err != nil || part == source.Presence {
		return err
	}
	body := &source.Body{Cut: int64(len(raw)) > limit, Raw: mime.AsSent(raw)}
	if part == source.Header {
		mail.Header = append([]byte{}, body.Raw...)
	}
	if part == source.Text || !body.Cut {
		mail.Body = body
	}
	return nil
}

// explain sorts an error of a user's own mailbox by the sentinel that it wraps.
func (s *Source) explain(err error) error {
	if explained, ok := errors.AsType[*source.Error](err); ok {
		return explained
	}
	for sentinel, fault := range map[error]source.Fault{
		source.ErrLogin: source.Permanent, dialguard.ErrRefused: source.Permanent,
		source.ErrFolderNotFound: source.Missing, source.ErrBusy: source.Busy,
	} {
		if errors.Is(err, sentinel) {
			return &source.Error{Fault: fault, Text: fmt.Sprintf("%s: %v", s.name, err), Causes: []error{err}}
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return s.Silence() // the context is not the caller's, so the error must not match
	}
	return source.Unreadable(source.Passing, s.name, source.Quote(err.Error()), "Try again.", err)
}

// Count implements [source.Source].
func (s *Source) Count(ctx context.Context) (n int, err error) {
	if counter, ok := s.mailbox.(interface {
		Count(context.Context) (int, error)
	}); ok {
		if n, err = counter.Count(ctx); err != nil {
			return 0, s.explain(err)
		}
		return n, nil
	}
	_, err = s.list(ctx, func(source.Entry) bool { n++; return true })
	return n, err
}

// Spam implements [source.Source]. There is no such folder.
func (*Source) Spam(context.Context) (source.Folder, error) { return nil, nil }

// Listen implements [source.Source], and does nothing.
func (*Source) Listen(context.Context) error { return nil }

// Release implements [source.Source].
func (s *Source) Release() {
	if closer, ok := s.mailbox.(io.Closer); ok {
		closer.Close()
	}
}

// Link implements [source.Source].
func (s *Source) Link() source.Link {
	roundTrip := s.stopwatch.RoundTrip()
	return source.Link{RoundTrip: roundTrip, Interval: min(max(roundTripsPerLook*roundTrip, quickestPace), slowestPace), Frugal: true}
}

// Silence implements [source.Source].
func (s *Source) Silence() error {
	return source.Unreadable(source.Silent, s.name, "no answer in time", "Try again, or wait longer.")
}
