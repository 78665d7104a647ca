package hub

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// mostTries is how many failures in a row a hurried waiter sits through, and hurriedDelay is the
	// longest pause between them.
	mostTries    = 5
	hurriedDelay = 200 * time.Millisecond

	// A source has recovered once it has worked for this long, or has listed or read this many mails; one
	// text is enough too. With less, a lasting failure would start its count over and over.
	recoveryTime   = 6 * time.Second
	enoughProgress = 8

	// refusalDelay gathers the callers that come just after a refused login into one new attempt, so
	// that parallel tests with a wrong password do not lock the account.
	refusalDelay = time.Second
)

// backoff is what the hub knows of its recent failures.
type backoff struct {
	failures int // in a row
	costly   int // of those, how many cost a login or annoyed a busy server
	failedAt time.Time
	retryAt  time.Time
	fault    error // the last failure, until the hub has caught up with its work; nil if it was a suspect's

	workedAt time.Time // when a call first worked after the last failure
	progress int       // since the last failure; see enoughProgress

	quietUntil time.Time // not even a hurried waiter gets a try before this
	quietFor   error     // what a busy server said as it asked for that
}

func (b *backoff) reset() { *b = backoff{quietUntil: b.quietUntil, quietFor: b.quietFor} }

func (b *backoff) noteProgress(mails int) {
	if b.progress += mails; b.progress >= enoughProgress {
		b.reset()
	}
}

// nextTry returns when to try again.
func (b *backoff) nextTry(hurried bool) time.Time {
	if soon := b.failedAt.Add(hurriedDelay); hurried && soon.Before(b.retryAt) {
		return soon
	}
	return b.retryAt
}

func isCostly(e source.Error) bool { return e.CostsLogin || e.Fault == source.Busy }

// delay returns the pause after the nth failure in a row. The first is most often a stale connection.
// Where each try costs a login, a wait of 30 s has room for five: at 0, 0, 3 and 12 s, and its last look.
func (h *Hub) delay(n int, e source.Error) time.Duration {
	if isCostly(e) {
		delays := [...]time.Duration{0, 3 * time.Second, 9 * time.Second, 20 * time.Second}
		if e.Fault == source.Busy {
			delays[0] = time.Second
		}
		return delays[min(n, len(delays))-1]
	}
	if n == 1 {
		return 0
	}
	longest := min(max(h.source.Link().Interval, 2*time.Second), 5*time.Second)
	return min(100*time.Millisecond<<min(n-2, 8), longest)
}

// fail decides who hears of a failed call, and when to try again.
func (h *Hub) fail(c call, began time.Time, err error) {
	b, e, now := &h.backoff, source.Details(err), time.Now()
	if e.RetryAfter > 0 {
		b.quietUntil, b.quietFor = now.Add(e.RetryAfter), err
	}
	ofSuspect := c.need == needsRetry // so it says nothing of the source as a whole
	if !ofSuspect || e.CostsLogin {
		h.stale, h.turn = true, needsLook
	}

	if len(c.waiters) > 0 && !slices.ContainsFunc(c.waiters, (*Waiter).isEssential) {
		for _, w := range c.waiters {
			w.end(err)
		}
		return
	}

	if !ofSuspect && !b.workedAt.IsZero() && began.Sub(b.workedAt) >= recoveryTime {
		b.reset()
	}
	b.failures++
	n := b.failures
	if isCostly(e) {
		b.costly++
		n = b.costly
	}
	b.failedAt, b.retryAt, b.fault, b.workedAt, b.progress = now, now.Add(h.delay(n, e)), err, time.Time{}, 0
	if ofSuspect {
		b.fault = nil
	}

	// A server that says it is busy may mean only one mail of a batch, which the next tries will single out.
	ofBatch := c.need == needsHeader || c.need == needsPresence || c.need == needsText
	mayPassSoon := e.Fault == source.Passing || e.Fault == source.Busy && ofBatch && !e.CostsLogin
	switch {
	case e.RetryAfter > 0: // see holdBack
	case e.Fault == source.Permanent:
		if errors.Is(err, source.ErrLogin) {
			b.quietUntil, b.quietFor = now.Add(refusalDelay), nil
		}
		h.giveUp(err, func(*Waiter) bool { return true })
	case e.Fault == source.Missing: // those who have seen the folder wait for it to be made again
		h.giveUp(err, func(w *Waiter) bool { return w.hurried || w.index == nil })
	case !mayPassSoon || b.failures >= mostTries:
		h.giveUpHurried()
	}
}

// isEssential reports false for surveys and for work in the spam folder. Those only explain a wait in
// vain, so they get one try, and their failure is nobody else's.
func (w *Waiter) isEssential() bool {
	return w.goal != surveyMain && w.goal != surveySpam && (w.index == nil || w.index != w.hub.spam)
}

// giveUp ends some waiters with err. It spares those whose callers have a mail, and may need nothing more.
func (h *Hub) giveUp(err error, on func(*Waiter) bool) {
	for w := range h.waiters {
		if w.state != served && on(w) {
			w.end(cmp.Or(w.stuck(), err))
		}
	}
}

// giveUpHurried passes the last failure to the waiters who cannot wait. That of a suspect is news only
// to those that it holds up.
func (h *Hub) giveUpHurried() {
	fault := h.backoff.fault
	h.giveUp(fault, func(w *Waiter) bool { return w.hurried && (fault != nil || w.stuck() != nil) })
}

// holdBack returns when the source may be called again, and gives up on the waiters who cannot wait for that.
func (h *Hub) holdBack() (until time.Time) {
	b := &h.backoff
	if b.costly >= mostTries && b.workedAt.IsZero() && time.Since(b.failedAt) < recoveryTime {
		h.giveUpHurried() // or each of many callers would spend a login on its last look
	}
	switch {
	case time.Now().Before(b.quietUntil):
		if b.quietFor != nil {
			b.fault = b.quietFor
			h.giveUp(b.fault, func(w *Waiter) bool { return w.deadline.Before(b.quietUntil) })
		}
		return b.quietUntil
	case b.fault == nil: // a suspect has a schedule of its own
		return time.Time{}
	}
	for w := range h.waiters {
		if w.hurried {
			return b.nextTry(true)
		}
	}
	return b.nextTry(false)
}
