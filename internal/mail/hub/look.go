package hub

import (
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// leastGap lies between the looks that callers ask of a frugal source, while there are several callers.
	leastGap = 100 * time.Millisecond
	// spareLooks is how many announcements in a row a frugal source may make in vain, with no mail for
	// anyone, before they are followed up only once in each interval.
	spareLooks = 3
)

// A pace is what decides when to look at the main folder.
type pace struct {
	announced bool      // the source has news; only the hub's goroutine uses this, so it needs no lock
	fruitful  bool      // some waiter has got a candidate since the last look began
	last      time.Time // when that was
	regular   time.Time // a look is due an interval after this, which each announcement in vain puts off
}

// never stands for the time of something that is not planned.
func never() time.Time { return time.Now().Add(24 * time.Hour) }

// nextLook returns when the next look may begin, and how deep it has to go. Asking are the waiters that need one.
func (h *Hub) nextLook(asking []*Waiter) (time.Time, source.Depth) {
	p, link, watched := &h.pace, h.link(), h.isWatched()
	p.announced = p.announced || watched && received(link.News)
	if len(asking) > 0 {
		depth := source.Fresh
		if slices.ContainsFunc(asking, (*Waiter).lacksLastLook) {
			depth = source.Thorough
		}
		if link.Frugal && len(h.waiters) > 1 {
			return p.last.Add(min(leastGap, link.Interval)), depth
		}
		return time.Time{}, depth
	}

	due := p.regular.Add(link.Interval)
	switch {
	case !watched:
		return never(), 0
	case !p.announced || !time.Now().Before(due):
		return due, source.Fresh
	case link.Frugal:
		return due.Add(-spareLooks * link.Interval), source.Announced
	}
	return time.Time{}, source.Announced
}

// look returns the call that lists what is new in the main folder.
func (h *Hub) look(depth source.Depth) call {
	p, link, at, start := &h.pace, h.link(), h.calls, time.Now()
	look := source.Look{Depth: depth}
	for w := range h.waiters {
		if look.Eager = look.Eager || w.goal == watch; w.goal == watch && !w.hasLooked() {
			look.Depth = max(look.Depth, source.Fresh) // this is the look that it has waited to share
		}
	}
	p.announced, p.fruitful = false, false
	return call{need: needsLook, do: func() (func(), error) {
		listing, err := h.source.Look(h.life, look)
		mails := describeAll(listing.Items)
		return func() {
			h.main = h.extend(h.main, h.source, listing, mails)
			if h.stale = err != nil; err == nil {
				h.main.noteLook(at, look.Depth, mails)
			}
			if listing.From == 0 { // the source did not have to ask its server
				return
			}
			if inVain := depth == source.Announced && !p.fruitful; inVain && link.Frugal {
				p.last, p.regular = start, p.regular.Add(link.Interval)
			} else {
				p.last, p.regular = start, start
			}
		}, err
	}}
}

// lookAtSpam finds the spam folder, and lists what is new in it.
func (h *Hub) lookAtSpam(at tick) (record func(), err error) {
	folder, err := h.source.Spam(h.life)
	if err != nil {
		return nil, err
	}
	if folder == nil {
		return func() { h.spam, h.spamSought = nil, at }, nil
	}
	listing, err := folder.Look(h.life, source.Look{Depth: source.Thorough, Eager: true})
	mails := describeAll(listing.Items)
	return func() {
		if h.spam = h.extend(h.spam, folder, listing, mails); err == nil {
			h.spam.noteLook(at, source.Thorough, mails)
			h.spamSought = at
		}
	}, err
}

// extend adds the result of a look to an index, and returns it, or the one that replaces it.
func (h *Hub) extend(x *index, folder source.Folder, listing source.Listing, mails []described) *index {
	if listing.From == 0 {
		return x
	}
	if listing.Restart || x == nil {
		x = &index{folder: folder, name: listing.Folder, epoch: listing.End.Epoch, read: byRecipient{}}
	}
	if listing.From > x.end { // there is a gap below it
		x.floor, x.since = listing.From, time.Time{}
	}
	h.absorb(x, mails)
	x.floor, x.end = min(x.floor, listing.From), listing.End.Next
	return x
}
