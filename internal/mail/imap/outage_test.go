package imap_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

const grace = 4 * time.Second

// An outage is a dialer that fails while it is down.
type outage struct{ down atomic.Bool }

var errRefused = errors.New("connection refused")

func (o *outage) inbox(b *imaptest.Backend) *inbox.Inbox {
	return b.Inbox(inbox.WithDialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
		if o.down.Load() {
			return nil, &net.OpError{Op: "dial", Net: network, Err: errRefused}
		}
		return b.Dial(ctx, network, addr)
	}))
}

func TestServerThatCannotBeReadIsNotNoMail(t *testing.T) {
	for name, upFor := range map[string]time.Duration{"never up": 0, "goes down": 5 * time.Second} {
		t.Run(name, func(t *testing.T) {
			imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
				var o outage
				o.down.Store(upFor == 0)
				time.AfterFunc(upFor, func() {
					o.down.Store(true)
					b.Server.CutConnections()
				})
				start := time.Now()
				_, err := o.inbox(b).Latest(t.Context(), inbox.Query{})
				assert.ErrorIs(t, err, inbox.ErrUnreachable)
				assert.ErrorIs(t, err, errRefused)
				assert.NotErrorIs(t, err, inbox.ErrNoMessage)
				assert.Regexp(t, `^Could not reach inboxtest.invalid:993 \(connection refused\)`, err.Error())
				assert.Equal(t, upFor == 0, strings.Contains(err.Error(), "Check the host"))
				assert.InDelta(t, 30, time.Since(start).Seconds(), 1)
			})
		})
	}
}

func TestEndedContextKeepsTheReasonForTheDelay(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		var o outage
		o.down.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := o.inbox(b).Latest(ctx, inbox.Query{})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
	})
}

func TestFrozenServerHoldsNoCallerForLong(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Server.Stall()
		start := time.Now()
		_, err := b.Inbox().Latest(t.Context(), inbox.Query{Wait: time.Second})
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
		assert.NotErrorIs(t, err, context.DeadlineExceeded, "the caller's context has not ended")
		assert.Equal(t, time.Second+grace, time.Since(start))

		start = time.Now()
		_, err = b.Inbox().Check(t.Context())
		assert.ErrorContains(t, err, "no answer in time")
		assert.Equal(t, 12*time.Second, time.Since(start))

		start = time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = b.Inbox().Check(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestServerThatFreezesMidWaitIsReported(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		time.AfterFunc(time.Second, func() { b.Server.Stall() })
		_, err := b.Inbox().Latest(t.Context(), inbox.Query{})
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
	})
}

func TestFrozenDownloadIsNotNoMail(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{})
		p := &imaptest.Proxy{Answer: imaptest.Delaying("BODY.PEEK[]", time.Minute)}
		_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{Wait: inbox.NoWait})
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
	})
}

func TestSilentlyDeadConnectionIsReplaced(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		var dead atomic.Bool
		p := new(imaptest.Proxy)
		p.Answer = func(string) string {
			if dead.Load() && p.Connections() == 1 {
				time.Sleep(time.Minute)
			}
			return ""
		}
		in := p.Inbox(b)
		imaptest.MarkOf(t, in)
		dead.Store(true)
		b.Deliver(imaptest.Letter{Subject: "Found"})
		assert.Equal(t, "Found", imaptest.Latest(t, in, inbox.Query{Wait: 10 * time.Second}).Subject)
		assert.Equal(t, 2, p.Connections())
	})
}

func TestVerySlowServerIsStillRead(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Slowly"})
		p := &imaptest.Proxy{Answer: imaptest.Delaying("", 6*time.Second)}
		assert.Equal(t, "Slowly", imaptest.Latest(t, p.Inbox(b), inbox.Query{Wait: 90 * time.Second}).Subject)
	})
}

func TestConnectionCutWhileNobodyWaitsGoesUnnoticed(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		in := b.Inbox()
		for range 10 {
			imaptest.MarkOf(t, in)
			b.Server.CutConnections()
		}
		assert.Equal(t, 10, b.Server.Logins())
	})
}

func TestParallelCallersDoNotRepeatAWrongPassword(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Server.RefuseLogins(true)
		in := b.Inbox()
		var calls []<-chan imaptest.Result
		for range 50 {
			calls = append(calls, imaptest.Await(t.Context(), in, inbox.Query{}))
			time.Sleep(10 * time.Millisecond)
		}
		for _, done := range calls {
			assert.ErrorIs(t, (<-done).Err, inbox.ErrLogin)
		}
		assert.Equal(t, 2, b.Server.Logins())

		b.Server.RefuseLogins(false)
		imaptest.MarkOf(t, in)
	})
}

func TestConnectionLimitIsWaitedOut(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Server.LimitConnections(1)
		first, second := b.Inbox(), b.Inbox()
		imaptest.Await(t.Context(), first, inbox.Query{Wait: time.Hour})
		synctest.Wait()

		_, err := second.Latest(t.Context(), inbox.Query{})
		assert.ErrorIs(t, err, inbox.ErrBusy)
		assert.Equal(t, 1+5, b.Server.Logins())

		time.AfterFunc(10*time.Second, func() { first.Close() })
		_, err = second.Latest(t.Context(), inbox.Query{})
		assert.ErrorIs(t, err, inbox.ErrNoMessage)
	})
}

func TestNamedBackoffIsKept(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Later"})
		p := &imaptest.Proxy{Answer: imaptest.AtFirst(1, imaptest.Answering("EXAMINE", "TAG BAD Request is throttled. Suggested Backoff Time: 20000 milliseconds\r\n"))}
		in, start := p.Inbox(b), time.Now()
		for range 3 {
			_, err := in.Check(t.Context())
			assert.ErrorIs(t, err, inbox.ErrBusy)
		}
		assert.Equal(t, "Later", imaptest.Latest(t, in, inbox.Query{}).Subject)
		assert.Equal(t, 20*time.Second, time.Since(start))
		require.Len(t, p.Sent("EXAMINE"), 2)
	})
}

func TestLinkThatCarriesLittleAtATimeStillDelivers(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		var lines atomic.Int32
		p := &imaptest.Proxy{Rewrite: func(_, response string) string {
			if strings.Contains(response, " FETCH (") && lines.Add(1)%30 == 0 {
				return response[:len(response)/2] + imaptest.HangUp
			}
			return response
		}}
		in := p.Inbox(b)
		mark := imaptest.MarkOf(t, in)
		b.Deliver(imaptest.Letter{Subject: "Wanted"})
		b.Deliver(imaptest.Filler(200, 0)...)
		assert.Equal(t, "Wanted", imaptest.Latest(t, in, inbox.Query{After: mark, Subject: "wanted", Wait: time.Second}).Subject)
	})
}

func TestLastingFailureCostsFewLogins(t *testing.T) {
	for _, tc := range []struct {
		command, answer string
		want            error
		logins          int
	}{
		{"LOGIN", imaptest.HangUp, inbox.ErrUnreachable, 5},
		{"LOGIN", "TAG NO [SERVERBUG] Oops\r\n", inbox.ErrUnreachable, 5},
		{"EXAMINE", "TAG NO Unsafe Login\r\n", inbox.ErrUnreachable, 5},
		{"EXAMINE", "TAG BAD User is authenticated but not connected.\r\n", inbox.ErrBusy, 5},
		{"FETCH", imaptest.HangUp, inbox.ErrUnreachable, 5},
		{"FETCH", "TAG NO Oops\r\n", inbox.ErrUnreachable, 1},
		{"BODY.PEEK", imaptest.HangUp, inbox.ErrUnreachable, 5},
		{"BODY.PEEK[]", imaptest.HangUp, inbox.ErrUnreachable, 5},
		{"LOGIN", "TAG NO [OVERQUOTA] Account exceeded command or bandwidth limits.\r\n", inbox.ErrBusy, 1},
		{"BODY.PEEK[]", "* BYE Account exceeded command or bandwidth limits.\r\n" + imaptest.HangUp, inbox.ErrBusy, 1},
	} {
		for _, roundTrip := range []time.Duration{0, 50 * time.Millisecond} {
			imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
				b.Deliver(imaptest.Letter{}, imaptest.Letter{})
				p := &imaptest.Proxy{Answer: imaptest.Answering(tc.command, tc.answer), Link: &imaptest.Link{RoundTrip: roundTrip}}
				_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{})
				assert.ErrorIs(t, err, tc.want, "%v at %v", tc, roundTrip)
				assert.Len(t, p.Sent("LOGIN"), tc.logins, "%v at %v", tc, roundTrip)
			})
		}
	}
}

func TestServerThatKeepsHangingUpCostsFewLogins(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		done := imaptest.Await(t.Context(), b.Inbox(), inbox.Query{})
		for range 20 {
			time.Sleep(1490 * time.Millisecond)
			b.Server.CutConnections()
		}
		assert.ErrorIs(t, (<-done).Err, inbox.ErrNoMessage)
		assert.LessOrEqual(t, b.Server.Logins(), 5)
	})
}
