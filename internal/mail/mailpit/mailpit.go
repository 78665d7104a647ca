// Package mailpit reads the mail that a Mailpit holds, through its HTTP API.
//
// Mailpit stamps a mail with the time before it stores it, and lists by that stamp. When many are
// sent at once, a mail may therefore appear far below the top. A [Mailbox] finds it by comparing
// Mailpit's total with the mail that it knows, and lists it as the last to arrive.
//
// Every request starts at the top of the list. Paging by offset would skip a mail whenever one above
// it was deleted between two pages.
package mailpit

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"iter"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// How many mails a request asks for.
const (
	firstLimit = 100 // at the first look
	usualLimit = 8   // at any other, to begin with
	growth     = 4   // the factor by which a limit grows when it was too low
)

// A Config says how to reach a Mailpit.
type Config struct {
	Dial func(ctx context.Context, network, address string) (net.Conn, error) // also after a redirect
	TLS  *tls.Config                                                          // nil for the default
}

// A Mailbox is a [source.Mailbox] on one Mailpit.
type Mailbox struct {
	api *client

	mu    sync.Mutex // held during a request for the list
	known view
}

// New returns the Mailbox at a URL as a user gave it. It makes no request. An error is the rest of a
// sentence that starts with the URL's name, and never quotes the URL.
func New(rawURL string, cfg Config) (*Mailbox, error) {
	root, user, err := parseURL(rawURL)
	if err != nil {
		return nil, err
	}
	return &Mailbox{api: newClient(root, user, cfg)}, nil
}

// URL returns that of Mailpit's web root, without the credentials.
func (m *Mailbox) URL() string { return m.api.root.String() }

// Name says to people which Mailpit this is.
func (m *Mailbox) Name() string { return m.api.name() }

// List implements [source.Mailbox]. It makes one small request, unless much has changed or the caller
// reads further than any before it.
func (m *Mailbox) List(ctx context.Context) iter.Seq2[source.Entry, error] {
	return func(yield func(source.Entry, error) bool) {
		v, err := m.update(ctx, 0)
		listed := map[string]bool{}
		for rest := v.entries; err == nil; {
			for _, entry := range rest {
				if !yield(entry, nil) {
					return
				}
				listed[entry.ID] = true
			}
			if v.whole {
				return
			}
			v, err = m.update(ctx, growth*max(len(v.entries), firstLimit))
			rest = v.below(listed)
		}
		yield(source.Entry{}, err)
	}
}

// update brings the view up to date. If depth is not zero, it asks for at least that many mails.
func (m *Mailbox) update(ctx context.Context, depth int) (view, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	limit := max(depth, usualLimit)
	if !m.known.started {
		limit = max(depth, firstLimit)
	}
	for ; ; limit *= growth {
		p, err := m.api.list(ctx, limit)
		if err != nil {
			return view{}, err
		}
		if v, ok := m.known.with(p); ok {
			m.known = v
			return v, nil
		}
	}
}

// Count returns how many mails Mailpit holds.
func (m *Mailbox) Count(ctx context.Context) (int, error) {
	p, err := m.api.list(ctx, 1)
	return p.total, err
}

// Open implements [source.Mailbox].
func (m *Mailbox) Open(ctx context.Context, id string) (io.ReadCloser, error) {
	mail, err := m.api.raw(ctx, id)
	if !errors.Is(err, fs.ErrNotExist) {
		return mail, err
	}
	// A Mailpit that is shutting down also answers 404, as do some proxies while it is away. Only one
	// that can list its mail is believed.
	if _, err := m.Count(ctx); err != nil {
		return nil, err
	}
	return m.api.raw(ctx, id)
}

// Close gives back the idle connections. The next call opens another.
func (m *Mailbox) Close() error {
	m.api.http.CloseIdleConnections()
	return nil
}

// A view is what is known of Mailpit's list: all of it from the top down to some depth. It is never
// changed, only replaced.
type view struct {
	started bool
	entries []source.Entry       // in the order of their appearance, the last first
	stamps  map[string]time.Time // of entries, by ID
	floor   time.Time            // the stamp at which the view ends, unless it is whole
	whole   bool
	hidden  int  // how many mails lie below the floor
	unsure  bool // hidden has been counted only once, perhaps while a mail was being stored
}

// with returns the view as a page shows it to be. It reports false if the page is too short to tell.
func (v view) with(p page) (view, bool) {
	if !v.started {
		first := newView(p.entries, p)
		first.unsure = !p.whole
		return first, true
	}
	fresh, old, overlaps := v.unknownIn(p)
	if !p.whole && (v.whole || !p.last().Before(v.floor)) {
		// The page ends within the view. It will do if what it adds explains Mailpit's total.
		if v.unsure || !overlaps || len(old) > 0 || p.total != len(fresh)+len(v.entries)+v.hidden {
			return view{}, false
		}
		if len(fresh) > 0 {
			v.entries = slices.Concat(fresh, v.entries)
			v.stamps = stamps(v.entries)
		}
		return v, true
	}

	present := stamps(p.entries)
	kept := slices.DeleteFunc(slices.Clone(v.entries), func(e source.Entry) bool { return present[e.ID].IsZero() })
	next := newView(slices.Concat(fresh, kept, old), p)
	next.unsure = !next.whole && next.hidden != v.hidden-len(old)
	return next, true
}

// newView returns the view that reaches as deep as a page, whose mails are given in the order to keep.
func newView(entries []source.Entry, p page) view {
	v := view{started: true, entries: entries, stamps: stamps(entries), whole: p.whole}
	if !p.whole {
		v.floor, v.hidden = p.last(), p.total-len(entries)
	}
	return v
}

// unknownIn returns the mails of a page that the view lacks: those that have arrived since, and those
// that lie below it. It also reports whether the two have any mail in common.
func (v view) unknownIn(p page) (fresh, old []source.Entry, overlaps bool) {
	for _, entry := range p.entries {
		switch _, known := v.stamps[entry.ID]; {
		case known:
			// Among equal stamps the later mail comes first, so what stands above a known mail is not old.
			fresh, old, overlaps = append(fresh, old...), nil, true
		case v.whole || entry.Received.After(v.floor):
			fresh = append(fresh, entry)
		default:
			old = append(old, entry)
		}
	}
	return fresh, old, overlaps
}

// below returns the entries that follow those which a caller has been given.
func (v view) below(listed map[string]bool) []source.Entry {
	for i, entry := range slices.Backward(v.entries) {
		if listed[entry.ID] {
			return v.entries[i+1:]
		}
	}
	return v.entries
}

// last returns the stamp at the bottom of a page that is not whole.
func (p page) last() time.Time { return p.entries[len(p.entries)-1].Received }

func stamps(entries []source.Entry) map[string]time.Time {
	byID := make(map[string]time.Time, len(entries))
	for _, entry := range entries {
		byID[entry.ID] = entry.Received
	}
	return byID
}
