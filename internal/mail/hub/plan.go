package hub

import (
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// releaseAfter is how long the source keeps its connection while nobody uses it. Providers allow
	// only a few at a time.
	releaseAfter = 10 * time.Second
	// judgingTime is what callers get to judge their mail and ask for more, before the source is told to
	// listen, which costs a round trip.
	judgingTime = 10 * time.Millisecond
)

// plan returns the next call. The needs take turns, so that one caller's long search holds up no other.
func (h *Hub) plan() call {
	h.mu.Lock()
	defer h.mu.Unlock()
	received(h.wake)
	h.calls++
	h.prune()
	if until := h.holdBack(); len(h.waiters) == 0 {
		return call{do: h.rest}
	} else if time.Now().Before(until) {
		return h.pause(until, nil)
	}

	var byState [ended][]*Waiter
	for w := range h.waiters {
		byState[w.state] = append(byState[w.state], w)
	}
	lookAt, depth := h.nextLook(byState[needsLook])
	suspect, retryAt := h.nextRetry(byState[needsRetry])
	now := time.Now()
	for range needs {
		need := h.turn
		h.turn = (h.turn + 1) % needs
		switch waiters := h.ofOneFolder(byState[need]); {
		case need == needsLook:
			if !now.Before(lookAt) {
				return h.look(depth)
			}
		case need == needsRetry:
			if !now.Before(retryAt) {
				return h.retry(suspect, byState[need])
			}
		case len(waiters) > 0:
			return call{need, waiters, h.supply(need, waiters)}
		}
	}

	until := slices.MinFunc([]time.Time{lookAt, retryAt}, time.Time.Compare)
	if len(byState[needsLook]) > 0 {
		return h.pause(until, nil)
	}
	h.backoff.fault = nil // the hub has caught up with its work
	switch judged := h.deliveredAt.Add(judgingTime); {
	case !h.isWatched():
		return h.pause(until, nil)
	case h.listening:
		return h.pause(until, h.link().News)
	case len(byState[served]) > 0 && now.Before(judged):
		return h.pause(judged, nil)
	}
	return call{need: waiting, do: func() (func(), error) { return func() {}, h.source.Listen(h.life) }}
}

// isWatched reports whether some waiter wants to hear of new mail.
func (h *Hub) isWatched() bool {
	for w := range h.waiters {
		if w.goal == watch && w.index != nil && w.state != served {
			return true
		}
	}
	return false
}

// ofOneFolder leaves out the waiters in the spam folder, unless there are no others.
func (h *Hub) ofOneFolder(waiters []*Waiter) []*Waiter {
	inSpam := func(w *Waiter) bool { return w.index != h.main }
	if others := slices.DeleteFunc(slices.Clone(waiters), inSpam); len(others) > 0 {
		return others
	}
	return waiters
}

// supply returns the work that meets a need of some waiters in one folder.
func (h *Hub) supply(need state, waiters []*Waiter) func() (func(), error) {
	x, at := waiters[0].index, h.calls
	switch need {
	case needsCount:
		return func() (func(), error) {
			count, err := h.source.Count(h.life)
			if err != nil {
				return nil, err
			}
			return func() { h.main.count, h.main.countedAt = count, at }, nil
		}
	case needsOlder:
		since := waiters[0].filter.Window.Since
		for _, w := range waiters {
			if w.filter.Window.Since.Before(since) {
				since = w.filter.Window.Since
			}
		}
		return h.listOlder(x, since)
	case needsSpam:
		return func() (func(), error) { return h.lookAtSpam(at) }
	case needsHeader:
		return h.fetch(need, x.unreadFor(waiters))
	}
	return h.fetch(need, candidatesFor(need, waiters))
}

func (h *Hub) listOlder(x *index, since time.Time) func() (func(), error) {
	below := x.floor
	return func() (func(), error) {
		listing, err := x.folder.Older(h.life, below, since)
		if err != nil {
			return nil, err
		}
		return func() {
			h.absorb(x, describeAll(listing.Items))
			if x.floor = min(x.floor, listing.From); !listing.Since.IsZero() {
				x.since = listing.Since
			}
		}, nil
	}
}

// rest waits for a caller, and sends nothing meanwhile.
func (h *Hub) rest() (func(), error) {
	if h.sleep(time.After(releaseAfter), nil) {
		return nil, nil
	}
	h.source.Release()
	if !h.sleep(time.After(retention), nil) {
		h.mu.Lock()
		h.prune()
		h.mu.Unlock()
		h.sleep(nil, nil)
	}
	return nil, nil
}

// pause returns the call that waits until a time, or until something happens.
func (h *Hub) pause(until time.Time, news <-chan struct{}) call {
	return call{do: func() (func(), error) {
		h.sleep(time.After(time.Until(until)), news)
		return nil, nil
	}}
}

// sleep waits for a timeout, and reports whether it was cut short: by a waiter, by news or by Close.
func (h *Hub) sleep(timeout <-chan time.Time, news <-chan struct{}) (woken bool) {
	select {
	case <-timeout:
		return false
	case <-news:
		h.pace.announced = true
	case <-h.wake:
	case <-h.life.Done():
	}
	return true
}

// prune forgets the mail that nobody has wanted for a while.
func (h *Hub) prune() {
	if time.Since(h.prunedAt) < time.Minute {
		return
	}
	h.prunedAt = time.Now()
	var windows []Window
	for w := range h.waiters {
		if w.goal == watch {
			windows = append(windows, w.filter.Window, Window{After: source.Position{Next: w.arrivals}})
		}
	}
	h.main.prune(windows)
	h.spam.prune(nil)
	h.advanceAll()
}
