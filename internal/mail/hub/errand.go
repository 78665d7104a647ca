package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// surveyDepth is how many mails a survey reads beyond a window.
const surveyDepth = 200

// An errand is a single question. All those of one kind are answered together.
type errand struct {
	kind      errandKind
	window    Window // of a survey
	firstLook uint64 // that is recent enough to answer it
	done      chan error

	// The answer.
	end   source.Position
	count int
}

type errandKind int

const (
	findEnd errandKind = iota
	countMail
	surveyMain
	surveySpam
)

// End returns the position of the next mail to arrive. It rides out a cut connection, but does not
// wait for a source that is down or busy.
func (h *Hub) End(ctx context.Context) (source.Position, error) {
	e := &errand{kind: findEnd}
	err := h.send(ctx, e)
	return e.end, err
}

// Count returns how many mails the folder holds. It fails as [Hub.End] does.
func (h *Hub) Count(ctx context.Context) (int, error) {
	e := &errand{kind: countMail}
	err := h.send(ctx, e)
	return e.count, err
}

// Survey reads the headers of the latest mail outside a window, for [Hub.Find].
func (h *Hub) Survey(ctx context.Context, window Window) error {
	return h.send(ctx, &errand{kind: surveyMain, window: window})
}

// SurveySpam reads the headers of the latest mail in the spam folder, if there is one, for [Hub.FindSpam].
func (h *Hub) SurveySpam(ctx context.Context) error { return h.send(ctx, &errand{kind: surveySpam}) }

// Find returns the newest n mails that f passes, of those whose header has been read. They may have
// been deleted since; see [Hub.Examine].
func (h *Hub) Find(f Filter, n int) []*Mail { return h.find(&h.main, f, n) }

// FindSpam is [Hub.Find] for the spam folder.
func (h *Hub) FindSpam(f Filter, n int) []*Mail { return h.find(&h.spam, f, n) }

func (h *Hub) find(at **index, f Filter, n int) (found []*Mail) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if x := *at; x != nil {
		for e := range x.between(x.rarest(f), f.Window.After.Next, beyond) {
			if f.Window.Holds(e.mail) && f.Accept(e.mail) {
				if found = append(found, e.mail); len(found) == n {
					break
				}
			}
		}
	}
	return found
}

// send waits for the answer to an errand. If ctx ends first, it returns the failure that was holding
// it up, or else the error of ctx.
func (h *Hub) send(ctx context.Context, e *errand) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	e.done = make(chan error, 1)
	h.mu.Lock()
	h.welcome()
	h.errands.add(e)
	if e.kind == findEnd || e.kind == countMail {
		e.firstLook = h.looks.begun + 1
		h.looks.ask(source.Thorough)
	}
	h.mu.Unlock()

	select {
	case err := <-e.done:
		return err
	case <-h.life.Done():
		return ErrClosed
	case <-ctx.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.errands, e)
	signal(h.wake)
	return cmp.Or(h.fault, ctx.Err())
}

// finish answers an errand, unless it has been answered or withdrawn.
func (h *Hub) finish(e *errand, err error) {
	if _, open := h.errands[e]; open {
		delete(h.errands, e)
		e.done <- err
	}
}

func (h *Hub) due(kind errandKind) (errands []*errand) {
	for e := range h.errands {
		if e.kind == kind && e.firstLook <= h.looks.done {
			errands = append(errands, e)
		}
	}
	return errands
}

// report answers the questions about the state of the folder.
func (h *Hub) report() (err error) {
	var count int
	counting := h.due(countMail)
	if len(counting) > 0 {
		if h.unlocked(func() { count, err = h.source.Count(h.life) }); err != nil {
			return err
		}
	}
	for _, e := range append(counting, h.due(findEnd)...) {
		if _, open := h.errands[e]; open { // or its caller has left, and may be reading it
			e.end, e.count = source.Position{Epoch: h.main.epoch, Next: h.main.end}, count
			h.finish(e, nil)
		}
	}
	return nil
}

// survey carries out the surveys. They are a courtesy, so they get one try, and a failure is theirs alone.
func (h *Hub) survey() (worked bool, _ error) {
	if errands := h.due(surveyMain); len(errands) > 0 {
		windows := nothing()
		for _, e := range errands {
			windows.widen(e.window)
		}
		worked = true
		h.finishAll(errands, h.readOutside(h.main, windows))
	}
	if errands := h.due(surveySpam); len(errands) > 0 {
		worked = true
		h.finishAll(errands, h.readSpam())
	}
	return worked, nil
}

func (h *Hub) finishAll(errands []*errand, err error) {
	for _, e := range errands {
		h.finish(e, err)
	}
	if err != nil && len(h.watching) > 0 {
		h.looks.ask(source.Fresh)
	}
}

func (h *Hub) readSpam() (err error) {
	var folder source.Folder
	if h.unlocked(func() { folder, err = h.source.Spam(h.life) }); folder == nil {
		h.spam = nil
		return err
	}
	if _, err := h.lookAt(&h.spam, folder, source.Look{Depth: source.Thorough, Eager: true}); err != nil {
		return err
	}
	return h.readOutside(h.spam, nothing())
}

// readOutside reads the headers of the newest mails that are not in r.
func (h *Hub) readOutside(x *index, r reach) error {
	entries := x.outside(r, surveyDepth)
	for x.floor > source.Start && (len(entries) < surveyDepth || entries[surveyDepth-1].Cursor < x.floor) {
		if err := h.listOlder(x, time.Time{}); err != nil {
			return err
		}
		entries = x.outside(r, surveyDepth)
	}
	for _, e := range entries {
		e.wanted = time.Now()
	}
	for {
		if entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.mail != nil || e.Gone }); len(entries) == 0 {
			return nil
		}
		if err := h.fetchBatch(job{source.Header, entries}); err != nil {
			return err
		}
	}
}
