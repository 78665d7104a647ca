package imap_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

func TestAnnouncedMailIsReturnedAtOnce(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		done := imaptest.Await(t.Context(), b.Inbox(), inbox.Query{Wait: math.MaxInt64, Since: math.MaxInt64})
		time.Sleep(1234 * time.Millisecond)
		delivered := time.Now()
		b.Deliver(imaptest.Letter{Subject: "Now"})
		assert.Equal(t, "Now", (<-done).Subject(t))
		assert.Zero(t, time.Since(delivered))
	})
}

func TestPaceSuitsTheServer(t *testing.T) {
	throttled := imaptest.Replacing(`^(T\d+ OK .*)\r\n`, "$1 [THROTTLED]\r\n")
	const far = 20 * time.Millisecond
	for name, tc := range map[string]struct {
		roundTrip, fixed time.Duration
		rewrite          func(_, _ string) string
		least, most      int // lines sent in a minute, DONE among them
	}{
		"near":              {roundTrip: 4 * time.Millisecond, least: 1500, most: 1900},
		"far":               {roundTrip: far, least: 15, most: 30},
		"far and throttled": {roundTrip: far, rewrite: throttled, least: 5, most: 12},
		"far without IDLE":  {roundTrip: far, rewrite: imaptest.Replacing(` IDLE `, " "), least: 25, most: 35},
		"fixed":             {roundTrip: far, fixed: 2 * time.Second, least: 85, most: 95},
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			p := &imaptest.Proxy{Rewrite: tc.rewrite, Link: &imaptest.Link{RoundTrip: tc.roundTrip}}
			imaptest.Await(t.Context(), p.Inbox(b, inbox.WithPollInterval(tc.fixed)), inbox.Query{Wait: time.Hour})
			time.Sleep(time.Minute)
			assert.GreaterOrEqual(t, len(p.Sent("")), tc.least, name)
			assert.LessOrEqual(t, len(p.Sent("")), tc.most, name)
		})
	}
}

func TestNewCallersAndOthersMailDoNotQuickenThePace(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		p := &imaptest.Proxy{Link: &imaptest.Link{RoundTrip: 20 * time.Millisecond}}
		in := p.Inbox(b)
		var last <-chan imaptest.Result
		commands := func() int { return len(slices.DeleteFunc(p.Sent(""), func(c string) bool { return c == "" })) } // DONE is none
		var before int
		for i := range 61 {
			last = imaptest.Await(t.Context(), in, inbox.Query{Recipient: fmt.Sprintf("user%d@x.example", i), Wait: time.Hour})
			b.Deliver(imaptest.Filler(1, 0)...)
			if time.Sleep(time.Second); i == 0 {
				before = commands()
			}
		}
		assert.LessOrEqual(t, commands()-before, 30)

		start := time.Now()
		b.Deliver(imaptest.Letter{To: "user60@x.example", Subject: "Found"})
		assert.Equal(t, "Found", (<-last).Subject(t))
		assert.Less(t, time.Since(start), 11*time.Second)
	})
}

func TestRoundTripsOnAFarLink(t *testing.T) {
	const roundTrip = 100 * time.Millisecond
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Filler(400, 1000*time.Hour)...)
		b.Deliver(imaptest.Letter{Subject: "There"})
		in, start := (&imaptest.Link{RoundTrip: roundTrip}).Inbox(b), time.Now()
		imaptest.Latest(t, in, inbox.Query{})
		assert.Equal(t, 7*roundTrip, time.Since(start), "from a cold start, with TCP and TLS")

		// Deliveries fall all over the pace's cycle, on its looks too.
		var total time.Duration
		const mails = 60
		for i := range mails {
			address := fmt.Sprintf("user%d@x.example", i)
			done := imaptest.Await(t.Context(), in, inbox.Query{Recipient: address})
			time.Sleep(9*time.Second + time.Duration(i)*30*time.Millisecond)
			start = time.Now()
			b.Deliver(imaptest.Letter{To: address})
			require.NoError(t, (<-done).Err)
			assert.LessOrEqual(t, time.Since(start), 3*roundTrip)
			total += time.Since(start)
		}
		assert.InDelta(t, 1.5, float64(total)/mails/float64(roundTrip), 0.1)
	})
}

func TestRoundTripsOnAFarLinkToABusyFolder(t *testing.T) {
	const roundTrip = 100 * time.Millisecond
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{To: "ann@x.example"})
		b.Deliver(imaptest.Filler(400, 0)...)
		b.Deliver(imaptest.Letter{To: "ann@x.example"})
		in, start := (&imaptest.Link{RoundTrip: roundTrip}).Inbox(b), time.Now()
		imaptest.Latest(t, in, inbox.Query{Recipient: "ann@x.example"})
		assert.LessOrEqual(t, time.Since(start), 9*roundTrip, "from a cold start")

		imaptest.Await(t.Context(), in, inbox.Query{Recipient: "nobody@x.example", Wait: time.Hour})
		for i := range 20 {
			address := fmt.Sprintf("user%d@x.example", i)
			time.Sleep(time.Second)
			done := imaptest.Await(t.Context(), in, inbox.Query{Recipient: address})
			time.Sleep(time.Second)
			start = time.Now()
			b.Deliver(imaptest.Letter{To: address})
			require.NoError(t, (<-done).Err)
			assert.LessOrEqual(t, time.Since(start), 3*roundTrip, "beside another caller")
		}
	})
}

func TestSlowLinkGetsAWholeAnswer(t *testing.T) {
	for _, roundTrip := range []time.Duration{300 * time.Millisecond, 350 * time.Millisecond, time.Second} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			b.Deliver(imaptest.Filler(400, 1000*time.Hour)...)
			b.Deliver(imaptest.Filler(20, 0)...)
			b.Deliver(imaptest.Letter{Subject: "Hello"}, imaptest.Letter{Subject: "Sign in", Folder: b.Spam})
			link := &imaptest.Link{RoundTrip: roundTrip}
			imaptest.Latest(t, link.Inbox(b), inbox.Query{Subject: "hello", Wait: inbox.NoWait})

			for _, wait := range []time.Duration{inbox.NoWait, 30 * time.Second} {
				_, err := link.Inbox(b).Latest(t.Context(), inbox.Query{Recipient: "qa@x.example", Subject: "sign in", Wait: wait})
				assert.ErrorContains(t, err, "A match is in the spam folder", roundTrip)
				assert.NotContains(t, err.Error(), "did not finish", roundTrip)
			}
		})
	}
}

func TestUnfinishedDiagnosisSaysWhatItDidNotCheck(t *testing.T) {
	for _, answer := range []func(string) string{
		imaptest.Delaying("EXAMINE \"Spam", time.Minute), imaptest.Answering("EXAMINE \"Spam", "TAG NO Not now\r\n"),
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			_, err := (&imaptest.Proxy{Answer: answer}).Inbox(b).Latest(t.Context(), inbox.Query{Wait: inbox.NoWait})
			assert.ErrorIs(t, err, inbox.ErrNoMessage)
			assert.ErrorContains(t, err, "did not check the spam folder.")
			assert.NotContains(t, err.Error(), "Nothing came close")
		})
	}
}

func TestUnusedInboxGivesItsConnectionBack(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Server.LimitConnections(1)
		first, second := b.Inbox(), b.Inbox()
		mark := imaptest.MarkOf(t, first)
		time.Sleep(9 * time.Second)
		_, err := second.Check(t.Context())
		assert.ErrorIs(t, err, inbox.ErrBusy)
		time.Sleep(2 * time.Second)
		imaptest.MarkOf(t, second)

		time.Sleep(11 * time.Second)
		require.NoError(t, b.Server.Deliver(inboxtest.Mail{Subject: "Meanwhile"}))
		assert.Equal(t, "Meanwhile", imaptest.Latest(t, first, inbox.Query{After: mark, Wait: inbox.NoWait}).Subject)
	})
}

func TestNothingIsSentWhileNobodyWaits(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		p := new(imaptest.Proxy)
		in := p.Inbox(b)
		time.Sleep(time.Minute)
		assert.Zero(t, p.Connections())

		ctx, cancel := context.WithTimeout(t.Context(), 1050*time.Millisecond)
		defer cancel()
		_, err := in.Latest(ctx, inbox.Query{})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		synctest.Wait()

		before := p.Sent("")
		time.Sleep(24 * time.Hour)
		assert.Equal(t, before, p.Sent(""))
	})
}

func TestOneCancellationFailsNoOtherCaller(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		in := b.Inbox()
		resume := b.Server.Stall()
		ctx, cancel := context.WithCancel(t.Context())
		quitter := imaptest.Await(ctx, in, inbox.Query{})
		synctest.Wait()
		stayer := imaptest.Await(t.Context(), in, inbox.Query{})

		cancel()
		assert.ErrorIs(t, (<-quitter).Err, context.Canceled)
		resume()
		b.Deliver(imaptest.Letter{Subject: "Still wanted"})
		assert.Equal(t, "Still wanted", (<-stayer).Subject(t))

		_, err := in.Latest(ctx, inbox.Query{})
		assert.ErrorIs(t, err, context.Canceled, "even with a match at hand")
		_, err = in.Mark(ctx)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestCloseEndsEveryCallAtOnce(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			in := b.Inbox()
			done := imaptest.Await(t.Context(), in, inbox.Query{})
			synctest.Wait()
			if frozen {
				b.Server.Stall()
			}
			time.Sleep(time.Second)

			start := time.Now()
			require.NoError(t, in.Close())
			assert.ErrorIs(t, (<-done).Err, inbox.ErrClosed)
			_, err := in.Check(t.Context())
			assert.ErrorIs(t, err, inbox.ErrClosed)
			require.NoError(t, in.Close())
			assert.Zero(t, time.Since(start))
		})
	}
}

func TestCloseDoesNotWaitForAStuckTokenFunction(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Config.Auth = inbox.OAuth2(func(context.Context) (string, error) {
			<-t.Context().Done()
			return "", nil
		})
		in := b.Inbox()
		done := imaptest.Await(t.Context(), in, inbox.Query{})
		synctest.Wait()
		start := time.Now()
		require.NoError(t, in.Close())
		assert.Equal(t, time.Second, time.Since(start))
		assert.ErrorIs(t, (<-done).Err, inbox.ErrClosed)
	})
}

func TestCloseEndsADiagnosis(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		in := (&imaptest.Proxy{Answer: imaptest.Delaying("LIST", time.Minute)}).Inbox(b)
		done := imaptest.Await(t.Context(), in, inbox.Query{Wait: inbox.NoWait})
		time.Sleep(time.Second)
		require.NoError(t, in.Close())
		assert.ErrorIs(t, (<-done).Err, inbox.ErrClosed)
	})
}
