package hub

import (
	"fmt"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A state says what stands between a [Waiter] and its answer.
type state int

const (
	// The hub can supply these needs, each with one kind of call.
	needsLook     state = iota // at the folder, begun after the waiter did, or after its deadline
	needsCount                 // of the folder's mail
	needsHeader                // of a mail that may be the newest match
	needsPresence              // proof that its candidate has not been deleted
	needsText                  // of its candidate
	needsOlder                 // a listing of the mail below what has been listed
	needsSpam                  // a look at the spam folder
	needsRetry                 // a part of a suspect, which is a mail that has failed on its own

	waiting // it has seen all the mail there is, and the rest is up to the sender
	served  // its caller has been given a mail, and has not yet asked for another
	ended   // it has had its last answer

	needs = waiting // how many of the states are needs
)

// A goal is what a Waiter is for.
type goal int

const (
	watch      goal = iota // [Hub.Watch]
	examine                // [Hub.Examine]
	findEnd                // [Hub.End]
	countMail              // [Hub.Count]
	surveyMain             // [Hub.Survey]
	surveySpam             // [Hub.SurveySpam]
)

// surveyDepth is how many mails a survey reads beyond a window.
const surveyDepth = 200

// advance brings the state up to date, and answers the caller if it can.
func (w *Waiter) advance() {
	if w.state == served || w.state == ended {
		return
	}
	w.awaited = nil
	h := w.hub
	switch w.goal {
	case watch:
		w.state = w.assessWatch()
	case examine:
		w.state = w.assessExamination()
	case findEnd, countMail:
		w.state = w.assessReport(h.main)
	case surveyMain:
		w.state = w.assessSurvey(h.main)
	case surveySpam:
		if w.state = needsSpam; h.spamSought > w.joined {
			w.state = w.assessSurvey(h.spam)
		}
	}
}

// assessWatch goes through the conditions in [Waiter]'s doc. Like the other assess methods, it returns the
// new state, and has answered the caller if that is served or ended.
func (w *Waiter) assessWatch() state {
	h, x := w.hub, w.hub.main
	if x == nil {
		return needsLook
	}
	looked := w.hasLooked() && !h.stale
	if w.index != x { // it is new, or the folder has been replaced
		after := w.filter.Window.After
		renumbered := after.Next != 0 && after.Epoch != x.epoch
		if !looked && (renumbered || !w.sharesLook) {
			return needsLook
		}
		if renumbered {
			return w.end(fmt.Errorf("%w: the server has renumbered “%s” since, or the mark is from another server. Take a new mark", ErrInvalidMark, x.name))
		}
		w.index, w.arrivals, w.queue = x, x.end, nil
		w.offer(x.read)
	}

	// What the mail lacks is worked out even if a look must come first, so that an error can name it.
	var next state
	switch top := w.top(); {
	case w.unread != nil && w.unread.Cursor > top:
		next = w.await(w.unread, needsHeader)
	case top < x.floor && !x.covers(w.filter.Window):
		next = needsOlder
	default:
		next = w.firstLacks()
	}

	switch {
	case !looked && (!w.sharesLook || h.stale || len(w.queue) > 0):
		return needsLook
	case next == served:
		return w.serve()
	case w.lacksLastLook():
		return needsLook
	case next == waiting && w.hurried:
		return w.end(nil)
	}
	return next
}

func (w *Waiter) assessExamination() state {
	if w.top() == 0 {
		return w.end(nil)
	}
	if w.index != w.hub.main && w.index != w.hub.spam { // the folder has been replaced
		return w.end(w.hub.source.Silence())
	}
	if next := w.firstLacks(); next != served {
		return next
	}
	return w.serve()
}

func (w *Waiter) assessReport(x *index) state {
	switch {
	case w.lacksLastLook():
		return needsLook
	case w.goal == countMail && x.countedAt <= w.joined:
		return needsCount
	}
	return w.finish(answer{end: source.Position{Epoch: x.epoch, Next: x.end}, count: x.count})
}

func (w *Waiter) assessSurvey(x *index) state {
	if w.index = x; x == nil {
		return w.end(nil)
	}
	lowest := x.keepOutside(w.outside, surveyDepth)
	if lowest < x.floor {
		return needsOlder
	}
	w.filter.Window.After.Next = lowest
	if e := w.newestUnread(); e != nil {
		return w.await(e, needsHeader)
	}
	return w.end(nil)
}

// firstLacks says what the first candidate lacks, or returns served if the caller can have it.
func (w *Waiter) firstLacks() state {
	if len(w.queue) == 0 {
		return waiting
	}
	e := w.queue[len(w.queue)-1]
	if need := w.lacks(e); need != served {
		return w.await(e, need)
	}
	return served
}

// lacks returns what must be fetched of a candidate, or served if nothing.
func (w *Waiter) lacks(e *entry) state {
	switch {
	case w.withText && e.content == nil:
		return needsText
	case e.seenAt <= w.joined:
		return needsPresence
	}
	return served
}

// await returns the state of a Waiter that is held up by a part of one mail.
func (w *Waiter) await(e *entry, need state) state {
	if w.awaited, w.awaitedPart = e, need; e.suspect {
		return needsRetry
	}
	return need
}

// top returns the cursor of the first candidate that has not been deleted, or 0.
func (w *Waiter) top() source.Cursor {
	for n := len(w.queue); n > 0; n-- {
		if w.queue = w.queue[:n]; !w.queue[n-1].Gone {
			return w.queue[n-1].Cursor
		}
	}
	w.queue = nil
	return 0
}

func (w *Waiter) hasLooked() bool { return w.hub.main != nil && w.hub.main.lookedAt > w.joined }

// lacksLastLook reports whether the Waiter's answer has to rest on a thorough look that is yet to come.
func (w *Waiter) lacksLastLook() bool {
	return w.hurried && (w.hub.main == nil || w.hub.main.verifiedAt <= w.expired)
}

// offer queues the candidates among mails whose headers are new to the Waiter.
func (w *Waiter) offer(read byRecipient) {
	mails, had := read[w.filter.Recipient.folded], len(w.queue)
	from, _ := search(mails, w.filter.Window.After.Next)
	for _, e := range mails[from:] {
		if w.accepts(e.mail) {
			w.queue = append(w.queue, e)
		}
	}
	if len(w.queue) > had {
		slices.SortFunc(w.queue, byCursor)
		w.hub.pace.fruitful = true
	}
	w.unread = w.newestUnread()
}

// accepts allows for a server whose clock is behind: mail that came during the wait is new, however
// the server dates it, if its sender dates it so. Old mail moved into the folder is not.
func (w *Waiter) accepts(m *Mail) bool {
	window := w.filter.Window
	return (window.Holds(m) || m.Cursor >= w.arrivals && window.holds(m.Cursor, m.Date)) && w.filter.Accept(m)
}

// mayAccept reports whether it takes a mail's header to tell that the Waiter does not want it.
func (w *Waiter) mayAccept(e *entry) bool {
	window := w.filter.Window
	return e.Cursor >= window.After.Next && (e.Cursor >= w.arrivals || window.mayHold(e))
}

func (w *Waiter) newestUnread() *entry {
	for _, e := range slices.Backward(w.index.unread) {
		if w.mayAccept(e) {
			return e
		}
	}
	return nil
}

// serve gives the caller the first candidate.
func (w *Waiter) serve() state {
	e := w.queue[len(w.queue)-1]
	w.queue, w.hub.deliveredAt = w.queue[:len(w.queue)-1], time.Now()
	w.taken++
	w.answers <- answer{mail: e.mail, content: e.content}
	return served
}

func (w *Waiter) end(err error) state { return w.finish(answer{err: err}) }

// finish gives the caller its last answer.
func (w *Waiter) finish(last answer) state {
	if w.state != ended {
		w.state = ended
		w.answers <- last
		delete(w.hub.waiters, w)
	}
	return ended
}

// stuck returns an error if the Waiter is held up by a mail that has failed to come.
func (w *Waiter) stuck() error {
	if w.awaited == nil || w.awaited.err == nil {
		return nil
	}
	return fmt.Errorf("A mail that may be the newest match could not be read. %w", w.awaited.err) //nolint:staticcheck // whole sentences, for people
}
