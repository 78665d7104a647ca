package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A Waiter is one caller's question to the hub. Its methods are for one goroutine.
//
// Whenever the hub's lock is free, a Waiter's [state] is true of the index as it is then: it is worked
// out afresh after each call of the source, and when the caller asks for more or its deadline passes.
// Only two states last until something else happens: served until Next is called, and ended for good.
//
// A Waiter from [Hub.Watch] is served a mail only when all of these hold:
//
//   - A look that began after the Waiter did has succeeded, and no call has failed since the last look.
//   - Every newer mail in its window has been listed, has had its header read, and was turned down.
//   - The mail has been seen in the folder since the first of those looks.
//
// It ends without an error only after a thorough look that began after its deadline.
type Waiter struct {
	hub      *Hub
	goal     goal
	filter   Filter
	withText bool   // its caller needs more than to know that a mail is still there
	outside  Window // of a survey, what it reads beyond
	deadline time.Time
	timer    *time.Timer
	answers  chan answer // has room for a mail, and for the last answer

	// Where looks have a price and others are watching, the next one is soon enough. That ends when a
	// candidate turns up, which may not be the newest.
	sharesLook bool

	state           state
	hurried         bool // its deadline has passed, or it never had one
	joined, expired tick // when it began, and when it became hurried

	index       *index        // that the rest refers to; nil at first
	arrivals    source.Cursor // the mail from here up came during the wait
	queue       []*entry      // the candidates, whose headers have passed; the first is at the end
	taken       int           // how many have been served
	unread      *entry        // the newest mail in its window that lacks a header
	awaited     *entry        // the mail that holds it up, if one does,
	awaitedPart state         // and what of it
}

// An answer is a mail, or what a Waiter ends with.
type answer struct {
	mail    *Mail
	content Content
	end     source.Position
	count   int
	err     error
}

// join adds a Waiter. The lock must be held.
func (h *Hub) join(w *Waiter) *Waiter {
	if len(h.waiters) == 0 {
		h.backoff.reset() // what went wrong for earlier callers may have been mended
	}
	w.hub, w.answers, w.arrivals = h, make(chan answer, 2), beyond
	h.waiters[w] = true
	h.start.Do(func() { go h.run() })
	w.advance()
	h.replan()
	return w
}

// update changes a Waiter from outside the hub's goroutine.
func (w *Waiter) update(change func()) {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	change()
	w.advance()
	w.hub.replan()
}

// Watch starts to collect the mail that f passes, until wait is over and one more look has been taken.
// The Waiter must be closed.
func (h *Hub) Watch(f Filter, wait time.Duration) *Waiter {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := &Waiter{goal: watch, filter: f, withText: true, deadline: time.Now().Add(wait), hurried: wait <= 0, joined: h.calls, expired: h.calls}
	w.sharesLook = !w.hurried && h.link().Frugal && h.isWatched()
	h.join(w)
	if !w.hurried {
		w.timer = time.AfterFunc(wait, func() {
			w.update(func() { w.hurried, w.expired = true, h.calls })
		})
	}
	return w
}

// Examine returns a Waiter that gives those of the mails that are still there, in order, and with
// their text if that is asked for. They must be from one folder. The Waiter must be closed.
func (h *Hub) Examine(mails []*Mail, withText bool) *Waiter {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := &Waiter{goal: examine, withText: withText, hurried: true}
	for _, m := range slices.Backward(mails) {
		if x := m.entry.index; x == h.main || x == h.spam { // or its folder has been replaced
			w.queue, w.index, w.joined = append(w.queue, m.entry), x, x.lookedAt-1 // the last look is recent enough
		}
	}
	return h.join(w)
}

// Next waits for the newest mail that it has not returned yet. It returns a nil Mail when the last
// look has found no more, and must not be called after that.
func (w *Waiter) Next(ctx context.Context) (*Mail, Content, error) {
	w.update(func() {
		if w.state == served && len(w.answers) == 0 {
			w.state = waiting
		}
	})
	a := w.receive(ctx)
	return a.mail, a.content, a.err
}

func (w *Waiter) receive(ctx context.Context) (a answer) {
	select {
	case a = <-w.answers:
	case <-ctx.Done():
	case <-w.hub.life.Done():
	}
	switch {
	case ctx.Err() != nil:
		return answer{err: ctx.Err()}
	case w.hub.life.Err() != nil:
		return answer{err: ErrClosed}
	}
	return a
}

// Close ends the Waiter's demand on the source.
func (w *Waiter) Close() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.update(func() { w.end(nil) })
}

// Obstacle says why a Waiter's caller has run out of time: a mail cannot be read, or the source is
// failing. If the source has had ample time, it also counts that it still owes the first look or the
// first candidate. Obstacle is nil if the source has merely been slow to finish.
func (w *Waiter) Obstacle(hadAmpleTime bool) error {
	h := w.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := cmp.Or(w.stuck(), h.backoff.fault); err != nil {
		return err
	}
	if hadAmpleTime && (!w.hasLooked() || len(w.queue) > 0 && w.taken == 0) {
		return h.source.Silence()
	}
	return nil
}

// End returns the position of the next mail to arrive. It rides out a cut connection, but does not
// wait for a source that is down or busy.
func (h *Hub) End(ctx context.Context) (source.Position, error) {
	a := h.ask(ctx, &Waiter{goal: findEnd})
	return a.end, a.err
}

// Count returns how many mails the folder holds. It fails as [Hub.End] does.
func (h *Hub) Count(ctx context.Context) (int, error) {
	a := h.ask(ctx, &Waiter{goal: countMail})
	return a.count, a.err
}

// Survey reads the headers of the latest mail outside a window, for [Hub.Find].
func (h *Hub) Survey(ctx context.Context, window Window) error {
	return h.ask(ctx, &Waiter{goal: surveyMain, outside: window}).err
}

// SurveySpam reads the headers of the latest mail in the spam folder, if there is one, for [Hub.FindSpam].
func (h *Hub) SurveySpam(ctx context.Context) error {
	return h.ask(ctx, &Waiter{goal: surveySpam, outside: Window{After: source.Position{Next: beyond}}}).err
}

// ask waits for the one answer to a question. If ctx ends first, the error is the failure that was
// holding it up, or else that of ctx.
func (h *Hub) ask(ctx context.Context, w *Waiter) answer {
	if err := ctx.Err(); err != nil {
		return answer{err: err}
	}
	h.mu.Lock()
	w.hurried, w.joined, w.expired = true, h.calls, h.calls
	h.join(w)
	h.mu.Unlock()
	defer w.Close()

	a := w.receive(ctx)
	if a.err != nil && ctx.Err() != nil {
		a.err = cmp.Or(w.Obstacle(false), a.err)
	}
	return a
}

// Find returns the newest n mails that f passes, of those whose header has been read. They may have
// been deleted since; see [Hub.Examine].
func (h *Hub) Find(f Filter, n int) []*Mail {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.main.find(f, n)
}

// FindSpam is [Hub.Find] for the spam folder.
func (h *Hub) FindSpam(f Filter, n int) []*Mail {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.spam.find(f, n)
}
