package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// mostAhead is the most candidates that are downloaded ahead of a caller. It starts with one, which is
// the match unless it filters on the text, and doubles that each time it has turned them all down.
const mostAhead = 128

// A Waiter is one caller's interest in mail. Its methods are for one goroutine.
//
// A Waiter from [Hub.Watch] is joining until the hub has attached it to the index, and watching from
// then on. At its deadline it becomes overdue, and is owed one last look. Whenever its caller cannot
// go on for want of a header or a text, it is also needy. The Hub has a set for each of these.
type Waiter struct {
	hub      *Hub
	filter   Filter
	withText bool // its caller needs more than to know that a mail is still there
	deadline time.Time
	timer    *time.Timer
	ready    chan struct{}

	// Looks are numbered. Mail is given only after firstLook, which begins after the call did, so that
	// no mail that was there at the time is overlooked.
	firstLook, lastLook uint64

	index    *index        // nil while it is joining
	gram     gram          // under which it is filed there
	arrivals source.Cursor // the mail from here up came during the wait

	queue   []candidate   // newest first
	scanned source.Cursor // the index has been searched for candidates from here up
	ahead   int
	taken   int
	err     error // set when the hub has given up on it
}

// A candidate is a mail whose header has passed. Holding its content keeps that from the cache's whim.
type candidate struct {
	*entry
	content Content
}

// Watch starts to collect the mail that f passes, until wait is over and one more look has been taken.
// The Waiter must be closed.
func (h *Hub) Watch(f Filter, wait time.Duration) *Waiter {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := &Waiter{
		hub: h, filter: f, withText: true, deadline: time.Now().Add(wait), ready: make(chan struct{}, 1),
		firstLook: h.looks.begun + 1, ahead: 1,
	}
	// Where looks have a price and others are waiting, the next one is soon enough, unless there turns
	// out to be a candidate already.
	if len(h.watching) == 0 || h.interval > 0 || !h.source.Link().Frugal {
		h.looks.ask(source.Fresh)
	}
	h.looks.owed = true
	h.welcome()
	h.waiters.add(w)
	h.joining.add(w)
	if wait <= 0 {
		w.becomeOverdue()
		return w
	}
	w.timer = time.AfterFunc(wait, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if _, open := h.waiters[w]; open {
			w.becomeOverdue()
		}
	})
	return w
}

func (w *Waiter) becomeOverdue() {
	h := w.hub
	w.lastLook = h.looks.begun + 1
	h.looks.ask(source.Thorough)
	h.overdue.add(w)
	h.needy.add(w)
	signal(h.wake)
}

// Examine returns a Waiter that gives those of the mails that are still there, in order, and with
// their text if that is asked for. They must be from one folder. The Waiter must be closed.
func (h *Hub) Examine(mails []*Mail, withText bool) *Waiter {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := &Waiter{hub: h, withText: withText, ready: make(chan struct{}, 1), firstLook: h.looks.done, ahead: len(mails)}
	for _, m := range mails {
		if x := m.entry.index; x == h.main || x == h.spam { // or its folder has been replaced
			w.queue, w.index = append(w.queue, candidate{entry: m.entry}), x
		}
	}
	h.waiters.add(w)
	h.overdue.add(w)
	return w
}

// examines reports whether w is from Examine.
func (w *Waiter) examines() bool { return w.filter.Accept == nil }

// Close ends the Waiter's demand on the source.
func (w *Waiter) Close() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	w.leave()
	signal(w.hub.wake)
}

func (w *Waiter) leave() {
	h := w.hub
	w.detach()
	for _, s := range []set[*Waiter]{h.waiters, h.joining, h.needy, h.overdue} {
		delete(s, w)
	}
}

// fail ends the wait with an error, which Next returns once it has nothing else to give.
func (w *Waiter) fail(err error) {
	w.err = err
	w.leave()
	signal(w.ready)
}

func (w *Waiter) attach(x *index) {
	h := w.hub
	w.index, w.arrivals, w.queue, w.scanned = x, x.end, nil, beyond
	w.gram = x.rarest(w.filter)
	p := x.posting(w.gram)
	if p.waiters == nil {
		p.waiters = set[*Waiter]{}
	}
	p.waiters.add(w)
	delete(h.joining, w)
	h.watching.add(w)
	h.needy.add(w)
	w.widen(&h.reach)
	w.widen(&h.reachLately)
}

func (w *Waiter) detach() {
	h := w.hub
	if _, attached := h.watching[w]; !attached {
		return
	}
	delete(w.index.postings[w.gram].waiters, w)
	w.index.dropIfEmpty(w.gram)
	if delete(h.watching, w); len(h.watching) == 0 {
		h.reach = nothing()
	}
}

func (w *Waiter) widen(r *reach) {
	r.widen(w.filter.Window)
	r.widen(Window{After: source.Position{Next: w.arrivals}})
}

// accepts allows for a server whose clock is behind: mail that came during the wait is new, however
// the server dates it, if its sender dates it so. Old mail moved into the folder is not.
func (w *Waiter) accepts(m *Mail) bool {
	window := w.filter.Window
	return (window.Holds(m) || m.Cursor >= w.arrivals && window.holds(m.Cursor, m.Date)) && w.filter.Accept(m)
}

// offer queues a mail whose header has just come, unless the search of the index will still reach it.
func (w *Waiter) offer(e *entry) {
	if e.Cursor < w.scanned || !w.accepts(e.mail) {
		return
	}
	i, _ := slices.BinarySearchFunc(w.queue, e, func(c candidate, e *entry) int { return byCursor(e, c.entry) })
	w.queue = slices.Insert(w.queue, i, candidate{entry: e})
	w.hub.needy.add(w)
	w.hub.looks.fruitful = true
}

// upNext returns the candidates to have ready, after topping the queue up from the index.
func (w *Waiter) upNext() []candidate {
	for len(w.queue) > 0 && w.queue[0].Gone {
		w.queue = w.queue[1:]
	}
	if len(w.queue) < w.ahead && w.scanned > 0 {
		below := w.scanned
		w.scanned = 0
		for e := range w.index.between(w.gram, w.filter.Window.After.Next, below) {
			if w.accepts(e.mail) {
				w.queue = append(w.queue, candidate{entry: e})
			}
			if len(w.queue) == w.ahead {
				w.scanned = e.Cursor
				break
			}
		}
	}
	next := w.queue[:min(len(w.queue), w.ahead)]
	for i := range next {
		next[i].content = cmp.Or(next[i].content, next[i].entry.content)
	}
	return next
}

// lacks returns what must be fetched of a candidate before the caller can have it, if anything.
func (w *Waiter) lacks(c candidate) (source.Part, bool) {
	if w.withText && c.content == nil {
		return source.Text, !c.Gone
	}
	return source.Presence, !c.Gone && c.seenLook < w.firstLook
}

func (w *Waiter) hasLooked() bool { return w.index != nil && w.hub.looks.done >= w.firstLook }

// unreadAbove returns the newest mail above a cursor that may match, and whose header has not come.
func (w *Waiter) unreadAbove(cursor source.Cursor) *entry {
	if w.examines() {
		return nil
	}
	for _, e := range slices.Backward(w.index.unread) {
		if e.Cursor <= cursor || e.Cursor < w.filter.Window.After.Next {
			break
		}
		if e.Cursor >= w.arrivals || w.filter.Window.mayHold(e) {
			return e
		}
	}
	return nil
}

// A prospect is what a Waiter's caller can be told now.
type prospect int

const (
	nothingYet prospect = iota // it is up to the sender
	pending                    // it is up to the hub
	mailReady                  // the first in the queue
	noMore                     // the last look has been taken, and has nothing left to give
)

// prospect also returns the entry that a pending Waiter is held up by, if it is by one.
func (w *Waiter) prospect() (prospect, *entry) {
	if w.index == nil && w.examines() {
		return noMore, nil
	}
	if w.index == nil {
		return pending, nil
	}
	next := w.upNext()
	overdue := w.lastLook != 0 || w.examines()
	if len(next) == 0 && !overdue {
		return nothingYet, nil
	}
	var top source.Cursor
	if len(next) > 0 {
		top = next[0].Cursor
	}
	if e := w.unreadAbove(top); e != nil {
		return pending, e
	}
	if !w.hasLooked() || !w.examines() && top < w.index.floor && !w.index.covers(w.filter.Window) {
		return pending, nil
	}
	if len(next) == 0 {
		if w.hub.looks.thorough < w.lastLook {
			return pending, nil
		}
		return noMore, nil
	}
	if _, lacking := w.lacks(next[0]); lacking {
		return pending, next[0].entry
	}
	return mailReady, nil
}

// Next waits for the newest mail that it has not returned yet. It returns a nil Mail when the last
// look has found no more.
func (w *Waiter) Next(ctx context.Context) (*Mail, Content, error) {
	for ctx.Err() == nil {
		if w.hub.life.Err() != nil {
			return nil, nil, ErrClosed
		}
		if c, over, err := w.take(); c.entry != nil {
			return c.mail, c.content, nil
		} else if over {
			return nil, nil, err
		}
		select {
		case <-w.ready:
		case <-ctx.Done():
		case <-w.hub.life.Done():
		}
	}
	return nil, nil, ctx.Err()
}

func (w *Waiter) take() (c candidate, over bool, err error) {
	h := w.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	switch p, _ := w.prospect(); {
	case p == mailReady && (w.err == nil || w.examines()):
		c, w.queue[0], w.queue = w.queue[0], candidate{}, w.queue[1:]
		if w.taken++; w.taken > w.ahead {
			w.ahead = max(w.ahead, min(2*w.ahead, mostAhead))
		}
		return c, false, nil
	case w.err != nil || p == noMore:
		return candidate{}, true, w.err
	case p == pending:
		h.needy.add(w)
	}
	signal(h.wake)
	return candidate{}, false, nil
}

// Obstacle says why a Waiter's caller has run out of time: a mail cannot be read, or the source is
// failing. If the source has had ample time, it also counts that it still owes the first look or the
// first candidate. Obstacle is nil if the source has merely been slow to finish.
func (w *Waiter) Obstacle(hadAmpleTime bool) error {
	h := w.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := cmp.Or(w.stuck(), h.fault); err != nil {
		return err
	}
	p, _ := w.prospect()
	awaitsFirstCandidate := p == pending && len(w.queue) > 0 && w.taken == 0
	if hadAmpleTime && (!w.hasLooked() || awaitsFirstCandidate) {
		return h.source.Silence()
	}
	return nil
}

// stuck returns an error if the Waiter is held up by a mail that has failed to come.
func (w *Waiter) stuck() error {
	if _, e := w.prospect(); e != nil && e.err != nil {
		return fmt.Errorf("A mail that may be the newest match could not be read. %w", e.err) //nolint:staticcheck // whole sentences, for people
	}
	return nil
}
