// Package hub lets any number of callers wait for mail from one source. It knows no protocol.
//
// Each caller is a [Waiter], whose state says what it lacks. One goroutine owns the source, and repeats
// three steps:
//
//  1. Plan: choose one call of the source, which serves all the waiters that lack the same thing.
//  2. Make that call.
//  3. Record its result in the index, and work out the state of every waiter again.
//
// A failed call is repeated after a back-off, and what has been learnt outlives the failure. Whatever is
// slow or unsafe, such as parsing or a user's own filter, is left to the caller's goroutine.
package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// The errors that package inbox exports under the same names.
var (
	ErrClosed      = errors.New("the inbox is closed")
	ErrInvalidMark = errors.New("the mark is not valid for this mailbox")
)

// closeTimeout bounds Close when a user's function ignores its context.
const closeTimeout = time.Second

// A Content is a downloaded mail, in whatever form the callers share it.
type Content interface {
	// Size returns about how many bytes it holds on to.
	Size() int
}

// A Hub serves the callers of one source. It is safe for concurrent use.
type Hub struct {
	source   source.Source
	interval time.Duration // between looks; 0 to follow the source's advice
	prepare  func(*Mail, source.Body) Content

	life    context.Context
	end     context.CancelFunc
	start   sync.Once
	stopped chan struct{}
	wake    chan struct{} // holds a token if a waiter has changed since the last plan

	// mu guards the rest, and every Waiter and index. It is never held during a call that may block.
	mu         sync.Mutex
	waiters    map[*Waiter]bool // those that have not ended
	main, spam *index           // nil until the first look
	cache      cache
	backoff    backoff
	pace       pace

	calls       tick      // how many have been planned
	turn        state     // the need that is served next, if any waiter has it
	stale       bool      // a call has failed since the last look, so mail may have come unseen
	listening   bool      // the last call asked the source to announce mail
	spamSought  tick      // when the spam folder was last looked for
	prunedAt    time.Time // the indexes
	deliveredAt time.Time // when a waiter was last given a mail
}

// A tick is the number of a call of the source, or the number of the last one that had begun when
// something else happened. So a call with a higher tick began after that event.
type tick int

// New returns a Hub that looks for mail at the given interval or, if that is 0, at the source's own
// pace. Prepare must be quick: it should leave the parsing to whoever needs the result.
func New(src source.Source, interval time.Duration, prepare func(*Mail, source.Body) Content) *Hub {
	h := &Hub{
		source: src, interval: interval, prepare: prepare,
		stopped: make(chan struct{}), wake: make(chan struct{}, 1), waiters: map[*Waiter]bool{},
	}
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

// Close releases the source. Calls under way, and later ones, fail with [ErrClosed].
func (h *Hub) Close() {
	h.end()
	h.start.Do(func() { close(h.stopped) })
	select {
	case <-h.stopped:
	case <-time.After(closeTimeout):
	}
}

// RoundTrip returns how long the source takes to answer, or 0 if it never has.
func (h *Hub) RoundTrip() time.Duration { return h.source.Link().RoundTrip }

// link returns the source's advice, unless the user has fixed the pace.
func (h *Hub) link() source.Link {
	link := h.source.Link()
	if h.interval > 0 {
		link.Interval, link.Frugal = h.interval, false
	}
	return link
}

// A call is one use of the source, or a pause.
type call struct {
	need    state     // what it supplies; waiting for the call that asks the source to announce mail
	waiters []*Waiter // whom it is for; none if it is for everyone

	// do runs without the lock. It returns the function that records its result, which runs with the lock.
	// A pause returns neither that nor an error.
	do func() (record func(), err error)
}

// run is the hub's goroutine.
func (h *Hub) run() {
	defer close(h.stopped)
	defer h.source.Release()
	for h.life.Err() == nil {
		c, began := h.plan(), time.Now()
		if record, err := c.do(); h.life.Err() == nil && (record != nil || err != nil) {
			h.conclude(c, began, record, err)
		}
	}
}

// conclude takes in the outcome of a call. What came before a failure is recorded too.
func (h *Hub) conclude(c call, began time.Time, record func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if record != nil {
		record()
	}
	h.advanceAll()
	h.cache.trim() // not sooner: the waiters have only now been given their mail
	if err != nil {
		h.fail(c, began, err)
	} else if h.backoff.workedAt.IsZero() {
		h.backoff.workedAt = time.Now()
	}
	h.listening = c.need == waiting && err == nil
	h.advanceAll()
}

func (h *Hub) advanceAll() {
	for w := range h.waiters {
		w.advance()
	}
}

// replan cuts the hub's pause short.
func (h *Hub) replan() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// received reports whether c had a token, and takes it.
func received(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
