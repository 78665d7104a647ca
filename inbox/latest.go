package inbox

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/mail"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// A call may outlast its Wait, for one last look and the diagnosis. On a far link those take longer, so
// the grace is counted in round trips, within bounds.
const (
	graceRoundTrips = 20
	shortestGrace   = 4 * time.Second
	longestGrace    = 24 * time.Second
)

// Latest returns the newest mail that matches q, and waits for one if there is none yet. Newest means
// the last to arrive in the folder. The Message is the caller's own.
//
// When q.Wait is over it takes a last look, and then returns a [*NoMessageError] with the near
// misses. The two may overrun the wait by up to four seconds, or by 20 round trips where the server is
// more than 200 ms away. If ctx ends first, Latest returns at once and the error matches ctx.Err().
//
// A cut connection, or a server that is down or busy, is tried again for as long as the wait lasts.
// So is a mail that may match and cannot be read: an older one is never returned in its place. If
// the failure lasts, the error is [ErrUnreachable] or [ErrBusy], not [ErrNoMessage]. Wrong settings,
// such as a refused password, end the call at once.
func (in *Inbox) Latest(ctx context.Context, q Query) (*Message, error) {
	s, err := in.mailbox().newSearch(q, nil)
	if err != nil {
		return nil, err
	}
	return s.run(ctx)
}

// A search is one call of Latest.
type search struct {
	*mailbox
	query   Query
	start   time.Time
	wait    time.Duration
	filters filters // the query's, and then the scope's
	scope   filters // what the caller may know of at all

	scopeSet time.Time      // when the scope was set, which is after its marks were taken
	onMiss   func(*Message) // if set, it is given each near miss's mail, and one that cannot be read is left out

	rejected   *hub.Mail // the newest mail that failed only on its text
	unreadable *hub.Mail // the newest that is past the limits of Parse
}

func (b *mailbox) newSearch(q Query, scope []Query) (*search, error) {
	s := &search{mailbox: b, query: q, start: time.Now(), wait: min(max(cmp.Or(q.Wait, defaultWait), 0), math.MaxInt64/2)}
	q.Since = q.since()
	for _, q := range append([]Query{q}, scope...) {
		f, err := b.newFilter(q, s.start)
		if err != nil {
			return nil, err
		}
		s.filters = append(s.filters, f)
	}
	s.scope = s.filters[1:]
	return s, nil
}

func (s *search) run(ctx context.Context) (*Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, s.orStopped(ctx, err)
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(s.wait+shortestGrace, func() {
		time.AfterFunc(min(graceRoundTrips*s.hub.RoundTrip(), longestGrace)-shortestGrace, cancel)
	}).Stop()

	if s.dir != nil {
		s.placeMarks(limited)
	}
	msg, err := s.await(limited)
	if msg == nil && err == nil {
		err = s.diagnose(limited)
	}
	if err != nil {
		return nil, s.orStopped(ctx, err)
	}
	return msg, nil
}

// await returns the match, or neither a match nor an error if the last look has found none.
func (s *search) await(ctx context.Context) (*Message, error) {
	waiter := s.hub.Watch(s.filters.in(s.filters.window()), s.wait)
	defer waiter.Close()
	for {
		m, c, err := next(ctx, waiter)
		switch {
		case err != nil && errors.Is(err, ctx.Err()):
			return nil, s.outOfTime(waiter)
		case m == nil:
			return nil, err
		case c.message == nil:
			s.unreadable = newer(s.unreadable, m)
		case !s.filters.passBody(c):
			s.rejected = newer(s.rejected, m)
		case !s.filters.readBody() && newer(s.unreadable, m) != m:
			// The newest match is the unreadable one, and this is outdated.
		case s.dir != nil:
			if err = s.checkOrder(ctx, m, c.message); err != nil && errors.Is(err, ctx.Err()) {
				err = s.dir.Silence()
			}
			return c.copy(), err
		default:
			return c.copy(), nil
		}
	}
}

// outOfTime returns the error for a wait that was cut short. It is "no mail" only if the source was
// read and has not failed since.
func (s *search) outOfTime(waiter *hub.Waiter) error {
	if err := waiter.Obstacle(time.Since(s.start) >= s.wait+shortestGrace); err != nil {
		return err
	}
	return s.noMessage(nil, uncheckedLatest, uncheckedOlder, uncheckedSpam)
}

func newer(a, b *hub.Mail) *hub.Mail {
	if a == nil || b.Epoch != a.Epoch || b.Cursor > a.Cursor {
		return b
	}
	return a
}

// next returns a waiter's next mail, with its content parsed if it has one.
func next(ctx context.Context, waiter *hub.Waiter) (*hub.Mail, *content, error) {
	m, shared, err := waiter.Next(ctx)
	c, hasContent := shared.(*content)
	if !hasContent {
		return m, nil, err
	}
	select {
	case <-c.parse():
		return m, c, nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// A content is a downloaded mail, parsed once for all the callers that want it.
type content struct {
	size int
	// parse starts the parsing, on a goroutine that no caller need wait for, and returns a channel
	// that is closed once the other fields are set.
	parse   func() <-chan struct{}
	message *Message // nil when it does not parse; never handed out
	text    hub.Text
}

func (b *mailbox) newContent(m *hub.Mail, body source.Body) hub.Content {
	const overhead = 2 << 10 // of a parsed message, however short
	c := &content{size: len(body.Raw) + overhead}
	c.parse = sync.OnceValue(func() <-chan struct{} {
		done := make(chan struct{})
		go func() {
			defer close(done)
			msg, err := parseRaw(body.Raw, body.Cut)
			if err != nil {
				return
			}
			if msg.Received = m.Received; m.Folder == b.folder {
				msg.Mark = Mark{mailbox: b.id, position: source.Position{Epoch: m.Epoch, Next: m.Cursor + 1}}
			}
			if b.dir != nil {
				msg.Mark.notes = b.dir.NotesAfter(m.Cursor)
			}
			c.message, c.text = msg, hub.NewText(msg.Text)
		}()
		return done
	})
	return c
}

// Size implements [hub.Content].
func (c *content) Size() int { return c.size }

// copy returns a Message that its receiver may change.
func (c *content) copy() *Message {
	m := *c.message
	m.To, m.Codes, m.Links = slices.Clone(m.To), slices.Clone(m.Codes), slices.Clone(m.Links)
	m.Header = make(mail.Header, len(m.Header))
	for name, values := range c.message.Header {
		m.Header[name] = slices.Clone(values)
	}
	return &m
}
