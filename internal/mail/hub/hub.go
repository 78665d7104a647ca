// Package hub lets any number of callers wait for mail from one source. It knows no protocol.
//
// One goroutine owns the source. Callers leave their demands with the [Hub], and it serves them all
// together, in rounds:
//
//  1. It asks the source what is new, if a caller needs that, mail was announced or a look is due.
//  2. It fetches a batch of the headers that some caller's window needs, newest first and each once.
//  3. It fetches a batch of the texts of the mails whose headers have passed a caller's filter.
//  4. It wakes the callers who can go on.
//
// A round that fails is repeated after a back-off. What has been learnt outlives the failure, and a
// caller is never given a mail while a newer one that may match is unread. Whatever is slow or unsafe,
// such as parsing or a user's own filter, is left to the caller's goroutine.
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
	wake    chan struct{} // holds a token while a change of demand has not been seen

	// mu guards the rest, and every Waiter and index. The hub's goroutine holds it at all times, except
	// while it sleeps or calls the source.
	mu         sync.Mutex
	main, spam *index // nil until the first look
	cache      cache

	waiters  set[*Waiter] // all of them; the next four are subsets
	joining  set[*Waiter] // not yet attached to an index
	watching set[*Waiter] // attached to the main one, and told of new mail
	needy    set[*Waiter] // unable to go on until the hub has done something
	overdue  set[*Waiter] // past their deadline
	errands  set[*errand]

	reach       reach // around the windows of the waiters, and perhaps of some that have left
	reachLately reach // around all the windows since the indexes were pruned
	prunedAt    time.Time

	looks   looks
	backoff backoff
	fault   error // why the last round failed; nil after one that did not
}

type set[T comparable] map[T]struct{}

func (s set[T]) add(member T) { s[member] = struct{}{} }

// New returns a Hub that looks for mail at the given interval or, if that is 0, at the source's own
// pace. Prepare must be quick: it should leave the parsing to whoever needs the result.
func New(src source.Source, interval time.Duration, prepare func(*Mail, source.Body) Content) *Hub {
	h := &Hub{
		source: src, interval: max(interval, 0), prepare: prepare,
		stopped: make(chan struct{}), wake: make(chan struct{}, 1),
		waiters: set[*Waiter]{}, joining: set[*Waiter]{}, watching: set[*Waiter]{}, needy: set[*Waiter]{}, overdue: set[*Waiter]{},
		errands: set[*errand]{},
		reach:   nothing(), reachLately: nothing(),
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

func (h *Hub) callers() int { return len(h.waiters) + len(h.errands) }

// welcome is called with the lock held, just before a caller adds its demand. The first caller after
// a rest starts afresh: what went wrong before may have been mended.
func (h *Hub) welcome() {
	if h.callers() == 0 {
		h.fault = nil
		h.backoff.reset()
	}
	h.start.Do(func() { go h.run() })
	signal(h.wake)
}

// unlocked runs f without the lock.
func (h *Hub) unlocked(f func()) {
	h.mu.Unlock()
	defer h.mu.Lock()
	f()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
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
