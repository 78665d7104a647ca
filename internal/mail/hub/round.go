package hub

import (
	"fmt"
	"math"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// releaseAfter is how long the source keeps its connection while nobody uses it. Providers allow
	// only a few at a time.
	releaseAfter = 10 * time.Second
	// followUp is the time that callers get to judge their mail and leave, before the hub does more for them.
	followUp   = 10 * time.Millisecond
	pruneEvery = time.Minute

	// leastGap lies between the looks that callers ask of a frugal source, while there are several callers.
	leastGap = 100 * time.Millisecond
	// spareLooks is how many announcements in a row a frugal source may make in vain, with no mail for
	// anyone, before they are followed up only once in each interval.
	spareLooks = 3
)

// looks numbers the looks that go to the source afresh, and keeps their pace.
type looks struct {
	begun, done uint64
	thorough    uint64 // the last that was

	wanted   source.Depth // of the next one; 0 if none is
	owed     bool         // some caller has yet to get its first
	fruitful bool         // some waiter has been offered a mail since the last one began
	last     time.Time    // when the last one began
	paced    time.Time    // the next is due an interval after this, which each announcement in vain puts off
}

func (l *looks) ask(depth source.Depth) { l.wanted = max(l.wanted, depth) }

// run is the hub's goroutine.
func (h *Hub) run() {
	defer close(h.stopped)
	defer h.source.Release()
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.life.Err() == nil {
		received(h.wake)
		if h.callers() == 0 {
			h.rest()
		} else if !h.holdBack() {
			if err := h.round(); err != nil && h.life.Err() == nil {
				h.fail(err)
			}
		}
	}
}

// rest waits for a caller, and sends nothing meanwhile.
func (h *Hub) rest() {
	if h.sleep(releaseAfter, nil) {
		return
	}
	h.unlocked(h.source.Release)
	h.prune()
	if !h.sleep(retention, nil) {
		h.prune()
		h.sleep(math.MaxInt64, nil)
	}
}

// sleep waits for at most d, and reports whether it was cut short: by a caller, by news or by Close.
func (h *Hub) sleep(d time.Duration, news <-chan struct{}) (woken bool) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	announced := false
	h.unlocked(func() {
		select {
		case <-timer.C:
			return
		case <-news:
			announced = true
		case <-h.wake:
		case <-h.life.Done():
		}
		woken = true
	})
	if announced {
		h.looks.ask(source.Announced)
	}
	return woken
}

func (h *Hub) prune() {
	for _, x := range []*index{h.main, h.spam} {
		if x != nil {
			x.prune(h.reachLately)
		}
	}
	h.narrowReach()
	h.reachLately, h.prunedAt = h.reach, time.Now()
}

// narrowReach leaves out the windows of the waiters that have left.
func (h *Hub) narrowReach() {
	h.reach = nothing()
	for w := range h.watching {
		w.widen(&h.reach)
	}
}

// round serves the callers once, and then waits until there is reason for another.
func (h *Hub) round() error {
	if err := h.look(); err != nil {
		return err
	}
	h.admit()
	if err := h.report(); err != nil {
		return err
	}
	worked, err := h.fetch()
	woken := h.wakeCallers()
	if err != nil {
		return err
	}

	// The callers just woken may be about to leave, and then nothing else is wanted.
	if woken == 0 || woken < h.callers() {
		for _, step := range []func() (bool, error){h.deepen, h.survey, h.retrySuspect} {
			did, err := step()
			if woken += h.wakeCallers(); err != nil {
				return err
			}
			worked = worked || did
		}
	}
	h.fault = nil
	h.backoff.noteSuccess()
	if time.Since(h.prunedAt) >= pruneEvery {
		h.prune()
	}

	switch {
	case woken > 0:
		h.sleep(followUp, nil)
	case !worked && len(h.wake) == 0 && h.callers() > 0:
		return h.listen()
	}
	return nil
}

// pace returns the interval between looks, and whether the source's wish for few of them applies.
func (h *Hub) pace() (interval time.Duration, frugal bool) {
	if h.interval > 0 {
		return h.interval, false
	}
	link := h.source.Link()
	return link.Interval, link.Frugal
}

// nextLook returns when the next look may begin. It is in the far future if there is no need for one.
func (h *Hub) nextLook() time.Time {
	l := &h.looks
	interval, frugal := h.pace()
	switch {
	case l.wanted >= source.Fresh && frugal && h.callers() > 1:
		return l.last.Add(min(leastGap, interval))
	case l.wanted == source.Announced && frugal:
		return l.paced.Add((1 - spareLooks) * interval)
	case l.wanted != 0:
		return time.Time{}
	case len(h.watching) > 0:
		return l.paced.Add(interval)
	}
	return time.Now().Add(retention)
}

// look brings the main index up to date, if it is time to.
func (h *Hub) look() error {
	l, start := &h.looks, time.Now()
	if len(h.watching) > 0 && received(h.source.Link().News) {
		l.ask(source.Announced)
	}
	if start.Before(h.nextLook()) {
		return nil
	}
	depth, announced := l.wanted, l.wanted == source.Announced
	interval, frugal := h.pace()
	due := l.paced.Add(interval)
	if l.owed || !start.Before(due) {
		depth = max(depth, source.Fresh)
	}
	if l.wanted, l.owed, l.fruitful = 0, false, false; depth >= source.Fresh {
		l.begun++
	}

	asked, err := h.lookAt(&h.main, h.source, source.Look{Depth: depth, Eager: len(h.watching)+len(h.joining) > 0})
	if err != nil {
		l.ask(max(depth, source.Fresh))
		return err
	}
	if l.done = l.begun; depth == source.Thorough {
		l.thorough = l.begun
	}
	if asked {
		l.last, l.paced = start, start
		if inVain := announced && !l.fruitful; inVain && frugal && start.Before(due) {
			l.paced = due
		}
	}
	return nil
}

// lookAt takes a look at a folder, and reports whether the source had to be asked.
func (h *Hub) lookAt(at **index, folder source.Folder, look source.Look) (asked bool, err error) {
	var listing source.Listing
	var mails []*Mail
	h.unlocked(func() {
		listing, err = folder.Look(h.life, look)
		mails = describeAll(listing.Items)
	})
	if listing.From == 0 {
		return false, err
	}
	if listing.Restart {
		*at = newIndex(folder, listing)
		for w := range h.watching {
			if w.index != h.main {
				w.detach()
				w.index = nil
				h.joining.add(w)
			}
		}
	}
	x := *at
	if listing.From > x.end { // there is a gap below it
		x.floor, x.since = listing.From, time.Time{}
	}
	h.absorb(x, listing.Items, mails)
	x.floor, x.end = min(x.floor, listing.From), listing.End.Next
	return true, err
}

// admit attaches the waiters that are joining.
func (h *Hub) admit() {
	if h.main == nil {
		return
	}
	for w := range h.joining {
		after, looked := w.filter.Window.After, h.looks.done >= w.firstLook
		switch {
		case !looked && h.looks.wanted >= source.Fresh: // it may as well wait for that
		case after.Next == 0 || after.Epoch == h.main.epoch:
			w.attach(h.main)
		case looked:
			w.fail(fmt.Errorf("%w: the server has renumbered “%s” since, or the mark is from another server. Take a new mark", ErrInvalidMark, h.main.name))
		default:
			h.looks.ask(source.Fresh)
		}
	}
}

// wakeCallers wakes the needy waiters that can go on, and returns how many there were.
func (h *Hub) wakeCallers() (woken int) {
	for w := range h.needy {
		switch p, _ := w.prospect(); p {
		case pending:
			if w.index != nil && !w.hasLooked() {
				h.looks.ask(source.Fresh) // it has a candidate, which may not be the newest
			}
			continue
		case mailReady, noMore:
			signal(w.ready)
			woken++
		}
		delete(h.needy, w)
	}
	h.cache.trim() // not sooner: the waiters have only now taken hold of their contents
	return woken
}

// deepen lists more of the folder, if some window reaches below what has been listed.
func (h *Hub) deepen() (worked bool, err error) {
	covered := func() bool { return h.main.covers(h.reach.timed) && h.main.covers(h.reach.untimed) }
	if h.main == nil || covered() || len(withoutSuspects(h.main.unreadIn(h.reach))) > 0 {
		return false, nil
	}
	if h.narrowReach(); covered() {
		return false, nil
	}
	since := h.reach.timed.Since
	if !h.main.covers(h.reach.untimed) {
		since = time.Time{}
	}
	return true, h.listOlder(h.main, since)
}

func (h *Hub) listOlder(x *index, since time.Time) (err error) {
	var listing source.Listing
	below := x.floor
	h.unlocked(func() { listing, err = x.folder.Older(h.life, below, since) })
	if err != nil {
		return err
	}
	h.absorb(x, listing.Items, describeAll(listing.Items))
	if x.floor = min(x.floor, listing.From); !listing.Since.IsZero() {
		x.since = listing.Since
	}
	return nil
}

// listen waits for an announcement, a caller, the next look or the next try of a mail that has failed.
func (h *Hub) listen() (err error) {
	var news <-chan struct{}
	if len(h.watching) > 0 && h.looks.wanted < source.Fresh {
		if h.unlocked(func() { err = h.source.Listen(h.life) }); err != nil {
			return err
		}
		news = h.source.Link().News
	}
	until := h.nextLook()
	if j, retry := h.firstSuspect(); j.entries != nil && retry.Before(until) {
		until = retry
	}
	h.sleep(time.Until(until), news)
	return nil
}
