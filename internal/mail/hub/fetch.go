package hub

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	maxBatch = 500
	// mostAhead is the most candidates that are downloaded for a caller at once. It starts with one, which
	// is the match unless it filters on the text, and then gets as many as it has turned down.
	mostAhead = 128
)

// A trouble is the record of failures to fetch one mail. A mail that the server cannot give fails every
// request that names it, so a batch that fails is split until the culprit is alone. From then on it is
// a suspect, which is tried on its own and holds up only the callers that it may be meant for.
type trouble struct {
	tries   int
	batch   int // the most mails that it may be fetched with; 0 for no limit
	suspect bool
	retryAt time.Time // of a suspect
	err     error     // the last
}

// unreadFor returns the mails whose headers the waiters lack, newest first.
func (x *index) unreadFor(waiters []*Waiter) (entries []*entry) {
	for _, e := range slices.Backward(x.unread) {
		if !e.suspect && slices.ContainsFunc(waiters, func(w *Waiter) bool { return w.mayAccept(e) }) {
			entries = append(entries, e)
		}
	}
	return entries
}

// candidatesFor returns the waiters' next candidates that have a need. Every waiter's first goes ahead of
// anyone's second, so that one caller's long search does not hold up the others.
func candidatesFor(need state, waiters []*Waiter) []*entry {
	ranks := make(map[*entry]int) // from 1
	for _, w := range waiters {
		ahead := min(max(w.taken, 1), mostAhead, len(w.queue))
		if w.goal == examine {
			ahead = len(w.queue)
		}
		for rank := 1; rank <= ahead; rank++ {
			if e := w.queue[len(w.queue)-rank]; !e.Gone && !e.suspect && w.lacks(e) == need {
				ranks[e] = min(rank, cmp.Or(ranks[e], rank))
			}
		}
	}
	return slices.SortedFunc(maps.Keys(ranks), func(a, b *entry) int { return cmp.Or(ranks[a]-ranks[b], byCursor(b, a)) })
}

// nextRetry returns the waiter whose suspect is to be tried next, and when.
func (h *Hub) nextRetry(waiters []*Waiter) (first *Waiter, at time.Time) {
	at = never()
	for _, w := range waiters {
		when := h.backoff.nextTry(w.hurried)
		if !w.hurried && when.Before(w.awaited.retryAt) {
			when = w.awaited.retryAt
		}
		if when.Before(at) || when.Equal(at) && w.awaited.tries < first.awaited.tries {
			first, at = w, when
		}
	}
	return first, at
}

// retry returns the call that tries the suspect of one waiter again, for all the waiters that it holds up.
func (h *Hub) retry(first *Waiter, waiters []*Waiter) call {
	waiters = slices.DeleteFunc(waiters, func(w *Waiter) bool { return w.awaited != first.awaited })
	return call{needsRetry, waiters, h.fetch(first.awaitedPart, []*entry{first.awaited})}
}

// fetch returns the work that gets a part of the leading entries, of as many as may share a request.
// Those that have failed least go first.
func (h *Hub) fetch(need state, entries []*entry) func() (func(), error) {
	part := map[state]source.Part{needsHeader: source.Header, needsPresence: source.Presence, needsText: source.Text}[need]
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.tries - b.tries })
	var items []source.Item
	limit := maxBatch
	for _, e := range entries {
		if limit = min(limit, cmp.Or(e.batch, limit)); len(items) >= limit {
			break
		}
		items = append(items, e.Item)
	}

	x := entries[0].index
	return func() (func(), error) {
		fetched, err := x.folder.Fetch(h.life, part, items)
		mails := describeAll(fetched)
		return func() {
			var missed []*entry
			for i, e := range h.absorb(x, mails) {
				if mails[i].Failed {
					missed = append(missed, e)
				} else {
					e.trouble, e.seenAt = trouble{}, x.lookedAt
				}
			}
			for _, e := range missed {
				e.tries++
				e.err, e.batch, e.suspect = err, max(1, min(len(mails)/8, len(missed)/2)), len(mails) == 1
				e.retryAt = time.Now().Add(h.delay(e.tries, source.Details(err)))
			}
		}, err
	}
}

// absorb records what a source has said of some mails, offers those with a new header to the waiters,
// and returns the entry of each.
func (h *Hub) absorb(x *index, mails []described) (entries []*entry) {
	if len(mails) == 0 {
		return nil
	}
	var read []*entry
	had, texts := len(x.entries), 0
	for _, m := range mails {
		e := x.add(m.Item)
		entries = append(entries, e)
		if e.Gone = e.Gone || m.Gone; e.Gone || m.Failed {
			continue
		}
		if m.mail != nil && e.mail == nil {
			// A server that has lost a mail's time should not make it look old.
			e.Received, e.Size = cmp.Or(e.Received, m.Received, e.arrived, m.mail.Date), m.Size
			m.mail.Folder, m.mail.Epoch, m.mail.Received, m.mail.entry = x.name, x.epoch, e.Received, e
			e.mail, e.trouble, read = m.mail, trouble{}, append(read, e)
		}
		if m.Body != nil && e.mail != nil && e.content == nil {
			h.cache.add(e, h.prepare(e.mail, *m.Body))
			texts++
		}
	}
	h.backoff.noteProgress(len(x.entries) - had + len(read) + texts*enoughProgress)

	x.unread = slices.DeleteFunc(x.unread, func(e *entry) bool { return e.mail != nil || e.Gone })
	news := byRecipient{}
	news.add(read)
	x.read.add(read)
	for w := range h.waiters {
		if w.goal == watch && w.index == x {
			w.offer(news)
		}
	}
	return entries
}
