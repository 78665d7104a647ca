package hub

import (
	"cmp"
	"errors"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// mostTries is how many failures in a row a caller who cannot wait sits through, and hurriedDelay
	// is the longest pause between them.
	mostTries    = 5
	hurriedDelay = 200 * time.Millisecond

	// A source has recovered once it has worked for this long, or has given this many new headers (a
	// text counts as all of them). Less would let a lasting failure start its count over and over.
	recoveryTime = 6 * time.Second
	realProgress = 8

	// refusalDelay gathers the callers that come just after a refused login into one new attempt, so
	// that parallel tests with a wrong password do not lock the account.
	refusalDelay = time.Second
)

// backoff is what the hub knows of its recent failures.
type backoff struct {
	failures    int // in a row
	costly      int // of those, how many make the next try dear
	failedAt    time.Time
	retryAt     time.Time
	lastErr     error
	workedAt    time.Time // when a round first worked after the last failure
	gains       int       // since the last failure; see realProgress
	hasSuspects bool      // some mail has failed on its own

	quietUntil time.Time // not even a hurried caller gets a try before this
	quietFor   error     // what a busy server said as it asked for that
}

func (b *backoff) reset() {
	*b = backoff{hasSuspects: b.hasSuspects, quietUntil: b.quietUntil, quietFor: b.quietFor}
}

func (b *backoff) noteSuccess() { b.workedAt = cmp.Or(b.workedAt, time.Now()) }

func (b *backoff) noteGains(n int) {
	if b.gains += n; b.gains >= realProgress {
		b.reset()
	}
}

// next returns when to try again.
func (b *backoff) next(hurried bool) time.Time {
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

// fail decides who hears of a failed round, and when to try again.
func (h *Hub) fail(err error) {
	b, now := &h.backoff, time.Now()
	suspect, ofSuspect := errors.AsType[suspectError](err)
	if !ofSuspect && !b.workedAt.IsZero() && now.Sub(b.workedAt) >= recoveryTime {
		b.reset()
	}
	e := source.Details(err)
	b.failures++
	n := b.failures
	if isCostly(e) {
		b.costly++
		n = b.costly
	}
	b.failedAt, b.retryAt, b.lastErr, b.workedAt, b.gains = now, now.Add(h.delay(n, e)), err, time.Time{}, 0
	if ofSuspect {
		err = suspect.error
	}
	h.fault = err
	if !ofSuspect || e.CostsLogin {
		h.looks.ask(source.Fresh)
	}

	switch {
	case e.RetryAfter > 0:
		b.quietUntil, b.quietFor = now.Add(e.RetryAfter), err
	case e.Fault == source.Permanent:
		if errors.Is(err, source.ErrLogin) {
			b.quietUntil, b.quietFor = now.Add(refusalDelay), nil
		}
		h.giveUp(h.waiters, err)
	case e.Fault == source.Missing: // those who have seen the folder wait for it to be made again
		h.giveUp(h.joining, err)
		h.giveUp(h.overdue, err)
	case !isWorthHurrying(err) || b.failures >= mostTries:
		h.giveUpHurried()
	}
}

// isWorthHurrying reports whether a caller who cannot wait should get another try. A server that says
// it is busy may mean only one mail of a batch, which the next tries will single out.
func isWorthHurrying(err error) bool {
	e := source.Details(err)
	_, ofBatch := errors.AsType[batchError](err)
	return e.Fault == source.Passing || e.Fault == source.Busy && ofBatch && !e.CostsLogin
}

// giveUp passes err to some waiters, and to everyone with an errand.
func (h *Hub) giveUp(waiters set[*Waiter], err error) {
	for w := range waiters {
		w.fail(cmp.Or(w.stuck(), err))
	}
	for e := range h.errands {
		h.finish(e, err)
	}
}

// giveUpHurried passes the last failure to the callers who cannot wait. The failure of a suspect is
// news only to those that it holds up.
func (h *Hub) giveUpHurried() {
	if _, ofSuspect := errors.AsType[suspectError](h.backoff.lastErr); !ofSuspect {
		h.giveUp(h.overdue, h.backoff.lastErr)
		return
	}
	for w := range h.overdue {
		if err := w.stuck(); err != nil {
			w.fail(err)
		}
	}
}

// holdBack waits out a back-off. It reports false if a round may begin now.
func (h *Hub) holdBack() bool {
	b, now := &h.backoff, time.Now()
	if b.costly >= mostTries && b.workedAt.IsZero() && now.Sub(b.failedAt) < recoveryTime {
		h.giveUpHurried() // or each of many callers would spend a login on its last look
	}
	until := b.next(len(h.overdue)+len(h.errands) > 0)
	if _, ofSuspect := errors.AsType[suspectError](b.lastErr); ofSuspect {
		until = now // only the suspects wait
	}
	if now.Before(b.quietUntil) {
		until = b.quietUntil
		if b.quietFor != nil {
			doomed := set[*Waiter]{}
			for w := range h.waiters {
				if w.deadline.Before(until) {
					doomed.add(w)
				}
			}
			h.fault = b.quietFor
			h.giveUp(doomed, b.quietFor)
		}
	}
	if h.callers() > 0 && now.Before(until) {
		h.sleep(until.Sub(now), nil)
	}
	return h.callers() == 0 || now.Before(until)
}
