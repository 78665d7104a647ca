package runfolder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/credential"
)

// defaultWait is that of an [inbox.Query].
const defaultWait = 30 * time.Second

// A Moment is where the mail stood at some time. The time serves when there is no mark, or when that
// is for another mailbox.
type Moment struct {
	Mark inbox.Mark
	Time time.Time
}

// Now returns the present moment, without a mark if mailbox is nil or gives none before ctx ends.
func Now(ctx context.Context, mailbox *inbox.Inbox) Moment {
	now := Moment{Time: time.Now()}
	if mailbox != nil {
		now.Mark, _ = mailbox.Mark(ctx) // the time serves
	}
	return now
}

// A Part is what a caller wants of a mail. Each part of a mail is handed out once.
type Part string

// The parts of a mail.
const (
	Whole Part = "mail"
	Code  Part = "code"
	Link  Part = "link"
)

// Of returns the code or the link of msg, and whether it has one. Every mail has a [Whole], which is "".
func (p Part) Of(msg *inbox.Message) (string, bool) {
	switch p {
	case Code:
		return msg.Code()
	case Link:
		return msg.Link()
	}
	return "", true
}

// A Request describes the mail to wait for.
type Request struct {
	Query inbox.Query
	Part  Part // a mail without it is passed over
	Again bool // the part may have been handed out before

	// From hides earlier mail, unless the query has a Since or an After. The default is the start of
	// the run, or outside a run the query's ten minutes.
	From Moment
}

// NextMail waits for the newest mail that fits r and whose part nobody has been given, and claims that
// part. It returns the mail and its [Giveaways], which it has told the run to mask. It fails as
// [inbox.Inbox.Latest] does, and claims nothing once ctx has ended.
func (f Folder) NextMail(ctx context.Context, mailbox *inbox.Inbox, r Request) (*inbox.Message, []string, error) {
	deadline := time.Now().Add(cmp.Or(r.Query.Wait, defaultWait))
	for {
		msg, err := f.FindMail(ctx, mailbox, r)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, nil, err
		}
		giveaways := Giveaways(msg)
		if err := f.Mask(giveaways...); err != nil {
			return nil, nil, err
		}
		first, err := f.claim(msg, r.Part)
		if err != nil {
			return nil, nil, fmt.Errorf("noting that the %s was handed out: %w", r.Part, err)
		}
		if first || r.Again {
			return msg, giveaways, nil
		}
		// Another process was quicker.
		r.Query.Wait = cmp.Or(time.Until(deadline).Round(time.Millisecond), inbox.NoWait)
	}
}

// FindMail is [Folder.NextMail] for a caller that hands nothing out: it claims and masks nothing.
func (f Folder) FindMail(ctx context.Context, mailbox *inbox.Inbox, r Request) (*inbox.Message, error) {
	q, handedOut := r.Query, false
	if r.Part == Code || r.Part == Link || !r.Again {
		q.Match = func(msg *inbox.Message) bool {
			if _, has := r.Part.Of(msg); !has || r.Query.Match != nil && !r.Query.Match(msg) {
				return false
			}
			taken := !r.Again && f.isClaimed(msg, r.Part)
			handedOut = handedOut || taken
			return !taken
		}
	}
	msg, err := latestFrom(ctx, mailbox, q, cmp.Or(r.From, f.about.Began))
	if none, ok := errors.AsType[*inbox.NoMessageError](err); ok {
		none.Query.Match = r.Query.Match
		return nil, &NoMailError{NoMessageError: none, Part: r.Part, HandedOut: handedOut}
	}
	return msg, err
}

func latestFrom(ctx context.Context, mailbox *inbox.Inbox, q inbox.Query, from Moment) (*inbox.Message, error) {
	if q.Since != 0 || q.After != (inbox.Mark{}) || from.Time.IsZero() {
		return mailbox.Latest(ctx, q)
	}
	if from.Mark != (inbox.Mark{}) {
		marked := q
		marked.After = from.Mark
		if msg, err := mailbox.Latest(ctx, marked); !errors.Is(err, inbox.ErrInvalidMark) {
			return msg, err
		}
	}
	q.Since = max(time.Since(from.Time), 0).Truncate(time.Millisecond) + 2*time.Millisecond
	return mailbox.Latest(ctx, q)
}

// A NoMailError is an [*inbox.NoMessageError] that also says why a mail which matched was passed over.
type NoMailError struct {
	*inbox.NoMessageError
	Part      Part
	HandedOut bool // a mail matched, but its part had been handed out
}

// Unwrap returns the inbox's error.
func (e *NoMailError) Unwrap() error { return e.NoMessageError }

func (e *NoMailError) Error() string {
	switch {
	case e.HandedOut:
		return fmt.Sprintf("%v\nA %s that matches was already handed out, and none is given twice.", e.NoMessageError, e.Part)
	case e.Part == Code || e.Part == Link:
		return fmt.Sprintf("%v\nA mail that holds no %s is passed over.", e.NoMessageError, e.Part)
	}
	return e.NoMessageError.Error()
}

// Giveaways returns the texts that give away the code and the links of msg, to be masked.
func Giveaways(msg *inbox.Message) []string {
	var texts []string
	tokensOf := credential.OfOtherLink
	if code, ok := msg.Code(); ok {
		texts = append(credential.Regrouped(code), credential.Spellings(code, msg.Subject+"\n"+msg.Text)...)
		tokensOf = credential.OfSiblingLink
	}
	if link, ok := msg.Link(); ok {
		texts = append(texts, credential.OfActionLink(link)...)
		tokensOf = credential.OfSiblingLink
	}
	for _, link := range msg.Links {
		texts = append(texts, tokensOf(link.URL)...)
	}
	return texts
}
