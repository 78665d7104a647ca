// Package runmail hands out the mail of a run: none from before it began, no code or link twice, and
// each masked before its receiver has it.
package runmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/scrub"
)

const (
	// DefaultWait is that of an [inbox.Query] which sets none.
	DefaultWait = 30 * time.Second

	maxListed = 20 // mails for each address

	fileClockLag = 20 * time.Millisecond // a file's time comes from a clock that ticks this seldom
)

// A Moment is where the mail stood at some time. The time serves when there is no mark, or when that
// is for another mailbox.
type Moment struct {
	Mark inbox.Mark
	Time time.Time
}

// Now returns the present moment, without a mark if mailbox is nil or gives none before ctx ends.
func Now(ctx context.Context, mailbox *inbox.Inbox) Moment {
	var now Moment
	if mailbox != nil {
		now.Mark, _ = mailbox.Mark(ctx) // the time serves
	}
	now.Time = time.Now()
	return now
}

// A Reader reads a mailbox on behalf of all who share a folder.
type Reader struct {
	Mailbox *inbox.Inbox
	Folder  runfolder.Folder

	// From hides earlier mail from a query that has no Since and no After. The default is the start of
	// the run, or outside a run the query's ten minutes.
	From Moment
}

// A Request describes the mail to wait for.
type Request struct {
	Query inbox.Query
	Part  Part // a mail without it is passed over
	Again bool // take the newest match, whatever has been handed out
}

// Next is [Reader.Find], and then hands the mail's part out. It returns the mail and its [Giveaways],
// which it has told the run to mask. It claims nothing once ctx has ended.
func (r Reader) Next(ctx context.Context, req Request) (*inbox.Message, []string, error) {
	for s := r.newSearch(req); ; {
		msg, err := s.find(ctx)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		giveaways := Giveaways(msg)
		if err := r.Folder.Mask(giveaways...); err != nil {
			return nil, nil, err
		}
		if req.Again && req.Part == Whole { // only a look: the code and the link can still be asked for
			return msg, giveaways, nil
		}
		first, err := req.Part.claim(r.Folder, msg)
		if err != nil {
			return nil, nil, fmt.Errorf("noting that the %s was handed out: %w", req.Part, err)
		}
		if first || req.Again {
			return msg, giveaways, nil
		}
	}
}

// Find waits for the newest match whose part nobody has been given, and claims nothing. A match that
// was handed out before the call outdates the earlier ones, as a code that is sent again does. One that
// another caller takes meanwhile does not, so callers that wait side by side get a mail each.
//
// It fails as [inbox.Inbox.Latest] does, with a [*NoMailError] if none comes.
func (r Reader) Find(ctx context.Context, req Request) (*inbox.Message, error) {
	return r.newSearch(req).find(ctx)
}

// None waits as long as the request says, and returns nil only if it is sure that no match came. One
// that did, also to the spam folder, gives an error that matches [ErrMailCame]. It claims nothing.
func (r Reader) None(ctx context.Context, req Request) error {
	msg, err := r.Find(ctx, req)
	if err == nil {
		return cameError(scrub.New(Giveaways(msg)).String(msg.Subject), msg.From, msg.To)
	}
	none, ok := errors.AsType[*NoMailError](err)
	if !ok || ctx.Err() != nil {
		return err
	}
	for _, miss := range none.NearMisses {
		// A mark says nothing about the spam folder, so only the clock can tell whether that mail is new.
		isNewSpam := miss.Reason == inbox.MissSpam && !miss.Received.Before(r.from().Time.Truncate(time.Second))
		if isNewSpam || miss.Reason == inbox.MissUnreadable {
			return fmt.Errorf("%w, in %s", cameError(miss.Subject, miss.From, miss.To), miss.Folder)
		}
	}
	if len(none.Unchecked) > 0 {
		return fmt.Errorf("%w: no mail was seen, but the search did not check %s", inbox.ErrUnreachable, strings.Join(none.Unchecked, " or "))
	}
	return nil
}

// ErrMailCame means that there is a mail where none was expected.
var ErrMailCame = errors.New("a mail came")

// cameError does not quote the texts, since a masker might not know a secret once it is escaped.
func cameError(subject, from string, to []string) error {
	return fmt.Errorf("%w: “%s” from %s to %s", ErrMailCame, subject, from, strings.Join(to, ", "))
}

// List returns the last mails that came to each address, oldest first. It waits for none.
func (r Reader) List(ctx context.Context, addresses []string) ([]*inbox.Message, error) {
	var mails []*inbox.Message
	listed := map[string]bool{}
	for _, address := range addresses {
		q := inbox.Query{Recipient: address, Wait: inbox.NoWait, Match: func(msg *inbox.Message) bool { return !listed[idOf(msg)] }}
		for range maxListed {
			msg, err := r.latest(ctx, q)
			if errors.Is(err, inbox.ErrNoMessage) {
				break
			} else if err != nil {
				return nil, err
			}
			mails, listed[idOf(msg)] = append(mails, msg), true
		}
	}
	slices.Reverse(mails)
	slices.SortStableFunc(mails, func(a, b *inbox.Message) int { return a.Received.Compare(b.Received) })
	return mails, nil
}

func (r Reader) from() Moment {
	from := r.From
	if from.Time.IsZero() {
		var mark string
		from.Time, mark = r.Folder.Began()
		_ = from.Mark.UnmarshalText([]byte(mark)) // the time serves
	}
	return from
}

// latest is [inbox.Inbox.Latest] for the mail from r.From on.
func (r Reader) latest(ctx context.Context, q inbox.Query) (*inbox.Message, error) {
	from := r.from()
	if q.Since != 0 || q.After != (inbox.Mark{}) || from.Time.IsZero() {
		return r.Mailbox.Latest(ctx, q)
	}
	if from.Mark != (inbox.Mark{}) {
		marked := q
		marked.After = from.Mark
		if msg, err := r.Mailbox.Latest(ctx, marked); !errors.Is(err, inbox.ErrInvalidMark) {
			return msg, err
		}
	}
	// Since counts in whole seconds, and Mailpit and a folder tell a mail's time more exactly.
	match := q.Match
	q.Match = func(msg *inbox.Message) bool {
		isOlder := msg.Received.Nanosecond() != 0 && msg.Received.Before(from.Time.Add(-fileClockLag))
		return !isOlder && (match == nil || match(msg))
	}
	// Rounded up, so that it reaches back to the moment from a call that starts a little later.
	q.Since = max(time.Since(from.Time), 0).Truncate(time.Millisecond) + 2*time.Millisecond
	return r.Mailbox.Latest(ctx, q)
}

// A search is one call of Next or Find, which may ask the mailbox several times.
type search struct {
	Reader
	req       Request
	began     time.Time
	query     inbox.Query     // what is left to ask
	handedOut bool            // a match was passed over for that reason
	outdating map[string]bool // the matches that the query has moved past; a folder's mark may not hide them
}

func (r Reader) newSearch(req Request) *search {
	s := &search{Reader: r, req: req, began: time.Now(), query: req.Query, outdating: map[string]bool{}}
	if req.Part != Whole || !req.Again {
		s.query.Match = s.match
	}
	return s
}

// match passes over a mail without the part, and one that was handed out since the search began.
func (s *search) match(msg *inbox.Message) bool {
	if _, has := s.req.Part.Of(msg); !has || s.req.Query.Match != nil && !s.req.Query.Match(msg) {
		return false
	}
	at, claimed := s.req.Part.claimedAt(s.Folder, msg)
	if !claimed || s.req.Again {
		return true
	}
	s.handedOut = true
	return at.Before(s.began) && !s.outdating[idOf(msg)]
}

func (s *search) find(ctx context.Context) (*inbox.Message, error) {
	wait := cmp.Or(s.req.Query.Wait, DefaultWait)
	for {
		s.query.Wait = cmp.Or(wait-time.Since(s.began), inbox.NoWait)
		msg, err := s.latest(ctx, s.query)
		if none, ok := errors.AsType[*inbox.NoMessageError](err); ok {
			none.Query.Match, none.Waited = s.req.Query.Match, max(wait, 0)
			hideCodes(none.NearMisses)
			return nil, &NoMailError{NoMessageError: none, Part: s.req.Part, HandedOut: s.handedOut}
		} else if err != nil {
			return nil, err
		}
		switch at, claimed := s.req.Part.claimedAt(s.Folder, msg); {
		case !claimed || s.req.Again:
			return msg, nil
		case at.Before(s.began):
			s.query.After, s.outdating[idOf(msg)] = msg.Mark, true
		}
	}
}

// A NoMailError is an [*inbox.NoMessageError] that also says why a mail which matched was passed over.
// The codes in the subjects of its near misses are masked.
type NoMailError struct {
	*inbox.NoMessageError
	Part      Part
	HandedOut bool // a mail matched, but its part had been handed out
}

// Unwrap returns the inbox's error.
func (e *NoMailError) Unwrap() error { return e.NoMessageError }

func (e *NoMailError) Error() string {
	switch {
	case e.HandedOut && len(e.NearMisses) == 0: // the inbox would say that nothing came close
		return fmt.Sprintf("No new mail came in %v. The newest %s that matches was already handed out, and none is given twice.", e.Waited, e.Part)
	case e.HandedOut:
		return fmt.Sprintf("%v\nThe newest %s that matches was already handed out, and none is given twice.", e.NoMessageError, e.Part)
	case e.Part != Whole:
		return fmt.Sprintf("%v\nA mail that holds no %s is passed over.", e.NoMessageError, e.Part)
	}
	return e.NoMessageError.Error()
}
