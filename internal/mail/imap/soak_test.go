package imap_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

func TestMatchIsFoundUnderTenThousandNewerMails(t *testing.T) {
	t.Parallel()
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		require.NoError(t, b.Server.Deliver(inboxtest.Mail{Subject: "Buried"}))
		for range 10_000 {
			require.NoError(t, b.Server.DeliverRaw(strings.NewReader("Subject: Filler\r\n\r\n")))
		}
		assert.Equal(t, "Buried", imaptest.Latest(t, b.Inbox(), inbox.Query{Subject: "buried", Wait: inbox.NoWait}).Subject)
	})
}

func TestLongAbsenceCostsOnlyTheWindow(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		p := new(imaptest.Proxy)
		in := p.Inbox(b)
		imaptest.Missed(t, in, inbox.Query{})
		for range 2500 {
			require.NoError(t, b.Server.DeliverRaw(strings.NewReader("Subject: Filler\r\n\r\n")))
		}
		time.Sleep(time.Hour)
		b.Deliver(imaptest.Letter{Subject: "Wanted"}, imaptest.Letter{Subject: "Newer"})

		assert.Equal(t, "Wanted", imaptest.Latest(t, in, inbox.Query{Subject: "wanted"}).Subject)
		assert.Less(t, p.Received(), 50_000)
	})
}

func TestSoakWithRandomCuts(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			const waiters = 200
			// Cuts fall inside responses too, but on no mail so often that it would count as unreadable.
			var mu sync.Mutex
			cuts := rand.New(rand.NewPCG(seed, 1))
			p := new(imaptest.Proxy)
			p.Rewrite = func(_, response string) string {
				mu.Lock()
				defer mu.Unlock()
				if cuts.IntN(40) == 0 {
					response = response[:cuts.IntN(len(response))] + imaptest.HangUp
				}
				return response
			}
			in := p.Inbox(b)

			random := rand.New(rand.NewPCG(seed, 2))
			results := make([]<-chan imaptest.Result, waiters)
			address := func(i int) string { return fmt.Sprintf("user%d@x.example", i) }
			for _, step := range random.Perm(2 * waiters) {
				if i := step / 2; step%2 == 0 {
					results[i] = imaptest.Await(t.Context(), in, inbox.Query{Recipient: address(i), Wait: 5 * time.Minute})
				} else {
					require.NoError(t, b.Server.Deliver(inboxtest.Mail{To: address(i), Text: fmt.Sprintf("Your code is %d", 700000+i)}))
				}
				if random.IntN(30) == 0 {
					b.Server.CutConnections()
				}
				time.Sleep(time.Duration(random.IntN(3)) * 10 * time.Millisecond)
			}

			for i, done := range results {
				r := <-done
				require.NoError(t, r.Err, "seed %d", seed)
				code, _ := r.Msg.Code()
				assert.Equal(t, fmt.Sprint(700000+i), code, "seed %d", seed)
			}
			synctest.Wait()
			assert.Greater(t, p.Connections(), 10)
		})
	}
}

func TestSoakOfResendsToOneAddress(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			cuts, random := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
			link := &imaptest.Link{
				RoundTrip: time.Duration(seed%2) * 50 * time.Millisecond,
				CutAfter:  func(int) int { return 1 + cuts.IntN(100<<10) },
			}
			in, code, answered := link.Inbox(b), 100000, 0
			const calls = 60
			for range calls {
				for range 1 + random.IntN(3) {
					code++
					b.Deliver(imaptest.LetterOf(fmt.Sprint(code), imaptest.Attachment(random.IntN(36<<10))))
				}
				wait := []time.Duration{inbox.NoWait, 5 * time.Second, 30 * time.Second}[random.IntN(3)]
				msg, err := in.Latest(t.Context(), inbox.Query{Recipient: "qa@x.example", Wait: wait})
				if err != nil {
					require.ErrorIs(t, err, inbox.ErrUnreachable, "seed %d", seed)
					continue
				}
				answered++
				require.Equal(t, fmt.Sprint(code), msg.Subject, "seed %d", seed)
			}
			assert.Greater(t, answered, calls*9/10, "seed %d", seed)
			assert.Greater(t, b.Server.Logins(), calls/4, "seed %d", seed)
		})
	}
}

// The clock here is fake, so this shows that nobody is overlooked. BenchmarkInboxCrowd measures the cost.
func TestCrowdOfFruitlessWaitersEndsOnTime(t *testing.T) {
	t.Parallel()
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		const n = 1000
		for i := range n {
			require.NoError(t, b.Server.DeliverRaw(strings.NewReader(fmt.Sprintf("To: other%d@x.example\r\nSubject: Hello\r\n\r\n", i))))
		}
		in, start := b.Inbox(inbox.WithPollInterval(time.Hour)), time.Now()
		var calls []<-chan imaptest.Result
		for i := range n {
			calls = append(calls, imaptest.Await(t.Context(), in, inbox.Query{Recipient: fmt.Sprintf("user%d@x.example", i), Subject: "hello"}))
		}
		for _, done := range calls {
			var none *inbox.NoMessageError
			require.ErrorAs(t, (<-done).Err, &none)
			require.Empty(t, none.Unchecked)
			require.Len(t, none.NearMisses, 1)
		}
		assert.InDelta(t, 30, time.Since(start).Seconds(), 0.1)
	})
}

func TestOneCallersSearchOfTextsDelaysAnotherLittle(t *testing.T) {
	t.Parallel()
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		for range 500 {
			b.Deliver(imaptest.Letter{Subject: "Bulky", Header: "Content-Type: image/png\r\n", Text: imaptest.Padding(50_000)})
		}
		in := (&imaptest.Link{RoundTrip: 20 * time.Millisecond, BytesPerSecond: 1_000_000}).Inbox(b)
		searching := imaptest.Await(t.Context(), in, inbox.Query{Subject: "bulky", Body: "needle"})
		for i := range 8 {
			time.Sleep(1700 * time.Millisecond)
			address, start := fmt.Sprintf("user%d@x.example", i), time.Now()
			b.Deliver(imaptest.Letter{To: address})
			imaptest.Latest(t, in, inbox.Query{Recipient: address, Wait: inbox.NoWait})
			assert.Less(t, time.Since(start), 1500*time.Millisecond)
		}
		assert.ErrorIs(t, (<-searching).Err, inbox.ErrNoMessage)
	})
}
