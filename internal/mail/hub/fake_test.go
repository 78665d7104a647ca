package hub_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	page     = 20 // how many mails the fake lists at a time
	interval = 10 * time.Second
	patience = 30 * time.Second
)

var (
	errDown  = &source.Error{Fault: source.Passing, Text: "down"}
	errCut   = &source.Error{Fault: source.Passing, Text: "cut", CostsLogin: true}
	errLogin = &source.Error{Fault: source.Permanent, Text: "refused", Causes: []error{source.ErrLogin}}
)

// A request is one call of a fake.
type request struct {
	name  string // look, older, presence, header, text, count, spam, listen or release
	depth source.Depth
	mails []source.Cursor
}

// A fake is a source in memory. A mail's cursor is its number, from 1, and that is its subject too.
type fake struct {
	hub    *hub.Hub
	link   source.Link
	news   chan struct{}
	spam   *fake
	before func(request) error // may delay a call, or make it fail; see intercept

	brittle bool // a look brings texts along, and is cut after the first of several mails

	mu       sync.Mutex
	mails    []source.Item
	end      source.Position
	listed   source.Position // the end at the last look
	requests []request
}

type text string

func (t text) Size() int { return len(t) }

func newFake() *fake {
	news := make(chan struct{}, 1)
	return &fake{news: news, link: source.Link{Interval: interval, News: news}, end: source.Position{Epoch: 1, Next: source.Start}}
}

// bubble runs test with a hub over an empty fake, on a fake clock.
func bubble(t *testing.T, test func(*testing.T, *fake)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		f.hub = hub.New(f, 0, func(_ *hub.Mail, body source.Body) hub.Content { return text(body.Raw) })
		defer time.Sleep(time.Hour) // lets a delayed call end
		defer f.hub.Close()
		test(t, f)
	})
}

// file adds a mail without announcing it, and returns its cursor.
func (f *fake) file(to string, age time.Duration) source.Cursor {
	f.mu.Lock()
	defer f.mu.Unlock()
	cursor := f.end.Next
	raw := fmt.Appendf(nil, "To: %s\r\nSubject: %d\r\n\r\n", to, cursor)
	f.mails, f.end.Next = append(f.mails, source.Item{Cursor: cursor, Received: time.Now().Add(-age), Header: raw}), cursor+1
	return cursor
}

// deliver adds a mail and announces it.
func (f *fake) deliver(to string) source.Cursor {
	cursor := f.file(to, 0)
	select {
	case f.news <- struct{}{}:
	default:
	}
	return cursor
}

func (f *fake) fill(n int, age time.Duration) {
	for range n {
		f.file("other@x.example", age)
	}
}

func (f *fake) delete(cursor source.Cursor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mails = slices.DeleteFunc(f.mails, func(m source.Item) bool { return m.Cursor == cursor })
}

// replace empties the folder, and numbers its mail afresh.
func (f *fake) replace() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mails, f.end = nil, source.Position{Epoch: f.end.Epoch + 1, Next: source.Start}
}

func (f *fake) intercept(before func(request) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.before = before
}

// failing makes the calls with a name fail; a nil err mends them.
func (f *fake) failing(name string, err error) {
	f.intercept(func(r request) error {
		if r.name == name {
			return err
		}
		return nil
	})
}

// asked returns the calls so far whose name starts with a prefix.
func (f *fake) asked(prefix string) []request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.requests), func(r request) bool { return !strings.HasPrefix(r.name, prefix) })
}

// fetched returns the mails of which a part has been asked for, with repeats.
func (f *fake) fetched(part string) (mails []source.Cursor) {
	for _, r := range f.asked(part) {
		mails = append(mails, r.mails...)
	}
	return mails
}

func (f *fake) begin(r request) error {
	f.mu.Lock()
	f.requests = append(f.requests, r)
	before := f.before
	f.mu.Unlock()
	if before == nil {
		return nil
	}
	return before(r)
}

// list returns the newest page of the mail from one cursor up and below another.
func (f *fake) list(from, below source.Cursor) source.Listing {
	listing := source.Listing{From: from}
	for _, m := range f.mails {
		if from <= m.Cursor && m.Cursor < below {
			listing.Items = append(listing.Items, source.Item{Cursor: m.Cursor, Received: m.Received})
		}
	}
	if n := len(listing.Items); n > page {
		listing.From, listing.Items = listing.Items[n-page].Cursor, listing.Items[n-page:]
	}
	return listing
}

func (f *fake) Look(_ context.Context, look source.Look) (source.Listing, error) {
	if err := f.begin(request{name: "look", depth: look.Depth}); err != nil {
		return source.Listing{}, err
	}
	f.mu.Lock()
	restart, from := f.listed.Epoch != f.end.Epoch, f.listed.Next
	if restart {
		from = source.Start
	}
	listing := f.list(from, f.end.Next)
	listing.Restart, listing.End, f.listed = restart, f.end, f.end
	var err error
	if f.brittle && len(listing.Items) > 0 {
		if len(listing.Items) > 1 {
			err = errCut
		}
		first := f.mails[len(f.mails)-len(listing.Items)]
		first.Body, f.listed.Next = &source.Body{Raw: first.Header}, first.Cursor+1
		listing.Items, listing.End = []source.Item{first}, f.listed
	}
	f.mu.Unlock()
	time.Sleep(f.link.RoundTrip) // the answer is on its way
	return listing, err
}

func (f *fake) Older(_ context.Context, below source.Cursor, since time.Time) (source.Listing, error) {
	if err := f.begin(request{name: "older"}); err != nil {
		return source.Listing{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !since.IsZero() && !slices.ContainsFunc(f.mails, func(m source.Item) bool { return m.Cursor < below && !m.Received.Before(since) }) {
		return source.Listing{From: below, Since: since}, nil
	}
	return f.list(source.Start, below), nil
}

func (f *fake) Fetch(_ context.Context, part source.Part, mails []source.Item) (fetched []source.Item, _ error) {
	r := request{name: [...]string{source.Presence: "presence", source.Header: "header", source.Text: "text"}[part]}
	for _, m := range mails {
		r.mails = append(r.mails, m.Cursor)
	}
	err := f.begin(r)
	defer time.Sleep(f.link.RoundTrip)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range mails {
		i, found := slices.BinarySearchFunc(f.mails, m.Cursor, func(m source.Item, c source.Cursor) int { return int(m.Cursor) - int(c) })
		switch {
		case err != nil:
			m.Failed = true
		case !found:
			m.Gone = true
		case part == source.Header:
			m.Header = f.mails[i].Header
		case part == source.Text:
			m.Body = &source.Body{Raw: f.mails[i].Header}
		}
		fetched = append(fetched, m)
	}
	return fetched, err
}

func (f *fake) Count(context.Context) (int, error) {
	err := f.begin(request{name: "count"})
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.mails), err
}

func (f *fake) Spam(context.Context) (source.Folder, error) {
	if err := f.begin(request{name: "spam"}); err != nil || f.spam == nil {
		return nil, err
	}
	return f.spam, nil
}

func (f *fake) Listen(context.Context) error { return f.begin(request{name: "listen"}) }
func (f *fake) Release()                     { _ = f.begin(request{name: "release"}) }
func (f *fake) Link() source.Link            { return f.link }
func (f *fake) Silence() error               { return &source.Error{Fault: source.Silent, Text: "silent"} }

// to returns the filter for the last ten minutes' mail to an address.
func to(address string) hub.Filter {
	return hub.Filter{
		Window:    hub.Window{Since: time.Now().Add(-10 * time.Minute)},
		Recipient: hub.NewPhrase(address),
		Accept:    func(m *hub.Mail) bool { return slices.Contains(m.Recipients, address) },
	}
}

// An outcome is how a wait ended.
type outcome struct {
	cursor source.Cursor // 0 if no mail was found
	err    error
	took   time.Duration
}

// first waits for the first mail that a waiter gives.
func (f *fake) first(ctx context.Context, filter hub.Filter, wait time.Duration) outcome {
	start, w := time.Now(), f.hub.Watch(filter, wait)
	defer w.Close()
	m, _, err := w.Next(ctx)
	if m == nil {
		return outcome{err: err, took: time.Since(start)}
	}
	return outcome{cursor: m.Cursor, took: time.Since(start)}
}

// await is first in the background. It returns when the hub has done what it can without time passing.
func (f *fake) await(ctx context.Context, filter hub.Filter, wait time.Duration) <-chan outcome {
	done := make(chan outcome, 1)
	go func() { done <- f.first(ctx, filter, wait) }()
	synctest.Wait()
	return done
}

// all returns every mail that a waiter gives, and closes it.
func all(t *testing.T, w *hub.Waiter) (mails []source.Cursor) {
	t.Helper()
	defer w.Close()
	for {
		m, _, err := w.Next(t.Context())
		assert.NoError(t, err)
		if m == nil {
			return mails
		}
		mails = append(mails, m.Cursor)
	}
}
