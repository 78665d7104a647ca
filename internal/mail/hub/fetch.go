package hub

import (
	"cmp"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	maxBatch = 500
	// fewHeaders is a batch so small that it is not worth asking whether its waiters are still there.
	fewHeaders = 32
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

// A suspectError is the failure of a mail that had failed alone before.
type suspectError struct{ error }

func (e suspectError) Unwrap() error { return e.error }

// A batchError is the failure of a request for mails that were no suspects. One of them may be the cause.
type batchError struct{ error }

func (e batchError) Unwrap() error { return e.error }

// withoutSuspects removes the suspects from entries, in place.
func withoutSuspects(entries []*entry) []*entry {
	return slices.DeleteFunc(entries, func(e *entry) bool { return e.suspect })
}

// A job is one part of some mails of one folder, the most urgent first.
type job struct {
	part    source.Part
	entries []*entry
}

func (h *Hub) headerJob() job {
	if h.main == nil {
		return job{}
	}
	unread := h.main.unreadIn(h.reach)
	if len(unread) > fewHeaders {
		h.narrowReach()
		unread = h.main.unreadIn(h.reach)
	}
	return job{source.Header, unread}
}

// candidateJobs returns what the needy waiters lack. Every waiter's first candidate goes ahead of
// anyone's second, so that one caller's long search does not hold up the others.
func (h *Hub) candidateJobs() []job {
	type kind struct {
		index *index
		part  source.Part
	}
	ranks := make(map[kind]map[*entry]int)
	for w := range h.needy {
		if !w.hasLooked() {
			continue
		}
		if w.index != h.main && w.index != h.spam {
			w.fail(h.source.Silence()) // it examines mail of a folder that has been replaced since
			continue
		}
		for rank, c := range w.upNext() {
			if part, lacking := w.lacks(c); lacking {
				k := kind{w.index, part}
				if ranks[k] == nil {
					ranks[k] = make(map[*entry]int)
				}
				if best, listed := ranks[k][c.entry]; !listed || rank < best {
					ranks[k][c.entry] = rank
				}
			}
		}
	}

	var jobs []job
	for _, k := range []kind{{h.main, source.Presence}, {h.main, source.Text}, {h.spam, source.Presence}, {h.spam, source.Text}} {
		j, rank := job{part: k.part}, ranks[k]
		for e := range rank {
			j.entries = append(j.entries, e)
		}
		slices.SortFunc(j.entries, func(a, b *entry) int { return cmp.Or(rank[a]-rank[b], byCursor(b, a)) })
		jobs = append(jobs, j)
	}
	return jobs
}

// fetch gets one batch of headers and one of each thing that waiters lack, but for the suspects.
func (h *Hub) fetch() (worked bool, err error) {
	do := func(j job) {
		if j.entries = withoutSuspects(j.entries); err != nil || len(j.entries) == 0 {
			return
		}
		x := j.entries[0].index
		if worked, err = true, h.fetchBatch(j); err != nil && x == h.spam {
			// The spam folder is only a courtesy, and gets no second try.
			for w := range h.overdue {
				if w.index == x {
					w.fail(err)
				}
			}
			err = nil
		}
	}
	do(h.headerJob())
	for _, j := range h.candidateJobs() {
		do(j)
	}
	if err != nil {
		err = batchError{err}
	}
	return worked, err
}

// firstSuspect returns the job for the wanted suspect that is to be tried next, and when.
func (h *Hub) firstSuspect() (first job, at time.Time) {
	if !h.backoff.hasSuspects {
		return job{}, time.Time{}
	}
	holdingUp := set[*entry]{}
	for w := range h.overdue {
		if _, e := w.prospect(); e != nil {
			holdingUp.add(e)
		}
	}
	for _, j := range append(h.candidateJobs(), h.headerJob()) {
		for _, e := range j.entries {
			_, hurried := holdingUp[e]
			when := h.backoff.next(hurried)
			if !hurried && when.Before(e.retryAt) {
				when = e.retryAt
			}
			if e.suspect && (first.entries == nil || when.Before(at) || when.Equal(at) && e.tries < first.entries[0].tries) {
				first, at = job{j.part, []*entry{e}}, when
			}
		}
	}
	return first, at
}

func (h *Hub) retrySuspect() (worked bool, err error) {
	j, at := h.firstSuspect()
	if j.entries == nil || time.Now().Before(at) {
		return false, nil
	}
	if err := h.fetchBatch(j); err != nil {
		return true, suspectError{err}
	}
	return true, nil
}

// fetchBatch gets the leading entries of a job that may share a request. Those that have failed least go first.
func (h *Hub) fetchBatch(j job) (err error) {
	slices.SortStableFunc(j.entries, func(a, b *entry) int { return a.tries - b.tries })
	var items []source.Item
	limit := maxBatch
	for _, e := range j.entries {
		if limit = min(limit, cmp.Or(e.batch, limit)); len(items) >= limit {
			break
		}
		items = append(items, e.Item)
	}

	x := j.entries[0].index
	var mails []*Mail
	h.unlocked(func() {
		items, err = x.folder.Fetch(h.life, j.part, items)
		mails = describeAll(items)
	})
	var missed []*entry
	for i, e := range h.absorb(x, items, mails) {
		if items[i].Failed {
			missed = append(missed, e)
		} else {
			e.trouble, e.seenLook = trouble{}, h.looks.begun
		}
	}
	for _, e := range missed {
		e.tries++
		e.err, e.batch, e.suspect = err, max(1, min(len(items)/8, len(missed)/2)), len(items) == 1
		e.retryAt = time.Now().Add(h.delay(e.tries, source.Details(err)))
		h.backoff.hasSuspects = h.backoff.hasSuspects || e.suspect
	}
	return err
}

func describeAll(items []source.Item) []*Mail {
	mails := make([]*Mail, len(items))
	for i, item := range items {
		mails[i] = describe(item)
	}
	return mails
}

// absorb records what a source has said of some mails, and returns their entries. Mails has the
// description of each item that came with its header.
func (h *Hub) absorb(x *index, items []source.Item, mails []*Mail) []*entry {
	entries, gains := x.add(items)
	for i, e := range entries {
		item, m := items[i], mails[i]
		if e.Gone = e.Gone || item.Gone; e.Gone || item.Failed {
			continue
		}
		if m != nil && e.mail == nil {
			// A server that has lost a mail's time should not make it look old.
			e.Received, e.Size = cmp.Or(e.Received, item.Received, e.arrived, m.Date), item.Size
			m.Folder, m.Epoch, m.Received, m.entry = x.name, x.epoch, e.Received, e
			e.mail, e.trouble, e.seenLook = m, trouble{}, h.looks.begun
			x.file(e)
			gains++
		}
		if item.Body != nil && e.mail != nil && e.content == nil {
			h.cache.add(e, h.prepare(e.mail, *item.Body))
			gains += realProgress
		}
	}
	if len(items) > 0 {
		x.unread = slices.DeleteFunc(x.unread, func(e *entry) bool { return e.mail != nil || e.Gone })
	}
	h.backoff.noteGains(gains)
	return entries
}
