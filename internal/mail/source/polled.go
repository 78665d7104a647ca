package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/dialguard"
)

const (
	overlap   = 16 // this many known entries in a row show that nothing else is new
	firstPage = 64 // entries

	// A mailbox is asked every so many round trips, within these bounds.
	roundTripsPerLook = 10
	quickestPace      = 50 * time.Millisecond
	slowestPace       = 5 * time.Second

	callTimeout = time.Minute

	parallelOpens = 8
	batchTime     = 250 * time.Millisecond // other callers wait for a batch
	batchBytes    = 8 << 20
)

// A Mailbox is the least that a Source can be made of, by [NewPolled]: a list of mail that can
// be read from its top, and a way to open one. Its methods may be called concurrently. Its errors
// are of type [*Error], but for those that Open describes.
type Mailbox interface {
	// List yields the mail that is there now, the last to arrive first. Its caller stops when it has
	// seen enough, which on most looks is after a few entries.
	List(ctx context.Context) iter.Seq2[Entry, error]

	// Open returns a raw mail. The error matches [io/fs.ErrNotExist] if the mail has been deleted.
	Open(ctx context.Context, id string) (io.ReadCloser, error)
}

// An Entry is one mail in a [Mailbox].
type Entry struct {
	ID       string // never that of another mail, past or future
	Received time.Time
}

// A Polled is the [Source] that is made of a [Mailbox].
//
// A mail's cursor is the time at which it was received, in microseconds, raised where needed to keep
// the order of the list. So a mark means the same to every process, and deleting mail never makes
// other mail look newer. A mail that turns up late is placed after all that this process has seen.
type Polled struct {
	Unlinked
	mailbox   Mailbox
	stopwatch Stopwatch

	known     map[string]place // by ID: every mail listed from floor up
	end       Cursor           // 0 before the first look
	floor     Cursor
	floorTime time.Time // the mail below floor was received before this; zero if there is none
}

type place struct {
	cursor   Cursor
	received time.Time
}

// NewPolled returns a Source whose folder has the given name. The mailbox may have two more methods:
// Count(context.Context) (int, error), if it can count its mail without listing it, and Close() error,
// which gives back its connections until the next call.
func NewPolled(name string, mailbox Mailbox) *Polled {
	return &Polled{Unlinked: Unlinked{name}, mailbox: mailbox, known: make(map[string]place)}
}

// list passes the entries to visit, newest first, and reports whether visit asked for them all.
func (p *Polled) list(ctx context.Context, visit func(Entry) (more bool)) (complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start := time.Now()
	answered := sync.OnceFunc(func() { p.stopwatch.Record(time.Since(start)) })
	seen := make(map[string]bool) // pages overlap when mail arrives between them
	for entry, err := range p.mailbox.List(ctx) {
		if err != nil {
			return false, p.explain(err)
		}
		answered()
		if entry.ID == "" || entry.Received.Unix() <= 0 {
			return false, Unreadable(Permanent, p.Name, "it listed a mail without an ID or a time", "Every Entry needs both.")
		}
		if !seen[entry.ID] && !visit(entry) {
			return false, nil
		}
		seen[entry.ID] = true
	}
	answered()
	return true, nil
}

// Look implements [Folder].
func (p *Polled) Look(ctx context.Context, _ Look) (listing Listing, err error) {
	if p.end == 0 {
		listing, err = p.page(ctx, 0, time.Time{})
		if listing.Restart = err == nil; listing.Restart {
			p.end = Start
		}
	} else {
		listing, err = p.arrivals(ctx)
	}
	if n := len(listing.Items); n > 0 {
		p.end = listing.Items[n-1].Cursor + 1
	}
	listing.Folder, listing.End = p.Name, Position{Next: p.end}
	return listing, err
}

// arrivals lists the mail that has turned up since the last look.
func (p *Polled) arrivals(ctx context.Context) (Listing, error) {
	// Deleting mail brings old mail that was never listed to the top. So an unknown mail with an old
	// time is new only if a known one follows it.
	var fresh, maybeOld []Entry
	knownInARow := 0
	_, err := p.list(ctx, func(entry Entry) bool {
		knownInARow++
		switch _, known := p.known[entry.ID]; {
		case known:
			if len(maybeOld) > 0 {
				knownInARow = 1
			}
			fresh, maybeOld = append(fresh, maybeOld...), nil
		case entry.Received.Before(p.floorTime):
			maybeOld = append(maybeOld, entry)
		default:
			fresh, maybeOld, knownInARow = append(append(fresh, maybeOld...), entry), nil, 0
		}
		return knownInARow < overlap
	})
	if err != nil {
		return Listing{}, err
	}
	return Listing{From: p.end, Items: p.number(fresh, p.end, math.MaxUint64)}, nil
}

// Older implements [Folder].
func (p *Polled) Older(ctx context.Context, below Cursor, since time.Time) (Listing, error) {
	if below <= p.floor && !since.IsZero() && !since.Before(p.floorTime) {
		return Listing{From: p.floor, Since: since}, nil
	}
	return p.page(ctx, below, since)
}

// page lists the known mail below a cursor again, and then some that has never been listed. Each page
// is as long as all before it, since the list can only be read from its top.
func (p *Polled) page(ctx context.Context, below Cursor, since time.Time) (Listing, error) {
	var again []Item
	var older []Entry
	complete, err := p.list(ctx, func(entry Entry) bool {
		if at, known := p.known[entry.ID]; known {
			if at.cursor < below {
				again = append(again, Item{Cursor: at.cursor, ID: entry.ID, Received: at.received})
			}
			return true
		}
		if p.end != 0 && !entry.Received.Before(p.floorTime) {
			return true // it is new, and the next look will list it
		}
		if n := len(older); n > 0 && entry.Received.Before(older[n-1].Received) { // mails of one time stay together
			if n >= max(firstPage, len(p.known)) || older[n-1].Received.Before(since) {
				return false
			}
		}
		older = append(older, entry)
		return true
	})
	if err != nil {
		return Listing{}, err
	}
	ceiling := p.floor
	if p.end == 0 {
		ceiling = math.MaxUint64
	}
	items := p.number(older, Start, ceiling)
	if p.floor, p.floorTime = Start, (time.Time{}); !complete {
		p.floor, p.floorTime = items[0].Cursor, items[0].Received
	}
	slices.Reverse(again)
	return Listing{From: p.floor, Items: append(items, again...)}, nil
}

// number gives cursors from lowest up and below ceiling to entries, which are newest first. It
// returns them oldest first.
func (p *Polled) number(entries []Entry, lowest, ceiling Cursor) []Item {
	var items []Item
	for _, entry := range slices.Backward(entries) {
		cursor := max(Cursor(entry.Received.UnixMicro()), lowest)
		items, lowest = append(items, Item{Cursor: cursor, ID: entry.ID, Received: entry.Received}), cursor+1
	}
	for i := range slices.Backward(items) {
		items[i].Cursor = min(items[i].Cursor, ceiling-1)
		ceiling = items[i].Cursor
		p.known[items[i].ID] = place{items[i].Cursor, items[i].Received}
	}
	return items
}

// Fetch implements [Folder].
func (p *Polled) Fetch(ctx context.Context, part Part, mails []Item) (fetched []Item, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start, size := time.Now(), 0
	for group := range slices.Chunk(slices.Clone(mails), parallelOpens) {
		errs := make([]error, len(group))
		var opening sync.WaitGroup
		for i := range group {
			opening.Go(func() {
				errs[i] = group[i].Fill(part, func(limit int64) ([]byte, error) { return p.read(ctx, group[i].ID, limit) })
			})
		}
		opening.Wait()
		for i, m := range group {
			if m.Failed {
				err = p.explain(errs[i])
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

func (p *Polled) read(ctx context.Context, id string, limit int64) ([]byte, error) {
	r, err := p.mailbox.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, limit))
}

// explain sorts an error of a user's own mailbox by the sentinel that it wraps.
func (p *Polled) explain(err error) error {
	if explained, ok := errors.AsType[*Error](err); ok {
		return explained
	}
	for sentinel, fault := range map[error]Fault{
		ErrLogin: Permanent, dialguard.ErrRefused: Permanent,
		ErrFolderNotFound: Missing, ErrBusy: Busy,
	} {
		if errors.Is(err, sentinel) {
			return &Error{Fault: fault, Text: fmt.Sprintf("%s: %v", p.Name, err), Causes: []error{err}}
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return p.Silence() // the context is not the caller's, so the error must not match
	}
	return Unreadable(Passing, p.Name, Quote(err.Error()), "Try again.", err)
}

// Count implements [Source].
func (p *Polled) Count(ctx context.Context) (n int, err error) {
	if counter, ok := p.mailbox.(interface {
		Count(context.Context) (int, error)
	}); ok {
		if n, err = counter.Count(ctx); err != nil {
			return 0, p.explain(err)
		}
		return n, nil
	}
	_, err = p.list(ctx, func(Entry) bool { n++; return true })
	return n, err
}

// Release implements [Source].
func (p *Polled) Release() {
	if closer, ok := p.mailbox.(io.Closer); ok {
		closer.Close()
	}
}

// Link implements [Source].
func (p *Polled) Link() Link {
	roundTrip := p.stopwatch.RoundTrip()
	return Link{RoundTrip: roundTrip, Interval: min(max(roundTripsPerLook*roundTrip, quickestPace), slowestPace), Frugal: true}
}
