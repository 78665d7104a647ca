package imap_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

// A model does random things to a mailbox, and knows what an Inbox must then say.
type model struct {
	t      *testing.T
	b      *imaptest.Backend
	in     *inbox.Inbox
	random *rand.Rand
	flaky  bool // connections are cut, so a call may fail, though it may not be wrong

	mails     []modelMail // those in the folder, in order
	delivered int
	mark      inbox.Mark
	marked    int // how many had been delivered by then
}

type modelMail struct {
	number   int // also its subject
	to, text string
	received time.Time
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (m *model) deliver(to string, age time.Duration) {
	m.delivered++
	mail := modelMail{m.delivered, to, pick(m.random, "red", "green"), time.Now().Add(-age).Truncate(time.Second)}
	m.b.Deliver(imaptest.Letter{To: to, Subject: strconv.Itoa(mail.number), Text: mail.text, Age: age})
	m.mails = append(m.mails, mail)
}

func (m *model) someone() string {
	return pick(m.random, "ann@x.example", "bob@x.example", "cy@x.example")
}

func (m *model) step() {
	switch n := m.random.IntN(100); {
	case n < 25:
		m.deliver(m.someone(), pick(m.random, 0, 0, 0, time.Hour))
	case n < 26 && m.delivered < 300:
		for range pick(m.random, 10, 10, 70, 350) {
			m.deliver("other@x.example", 0)
		}
	case n < 38 && len(m.mails) > 0:
		i := len(m.mails) - 1 - m.random.IntN(min(len(m.mails), 5))
		m.b.Expunge(uint32(i + 1))
		m.mails = slices.Delete(m.mails, i, i+1)
	case n < 55:
		time.Sleep(pick(m.random, 30*time.Millisecond, time.Second, 4*time.Second, 11*time.Second, 17*time.Minute))
	case n < 59:
		if mark, err := m.in.Mark(m.t.Context()); !m.excuses(err) {
			require.NoError(m.t, err)
			m.mark, m.marked = mark, m.delivered
		}
	case n < 65: // a bystander, who keeps the hub at work
		imaptest.Await(m.t.Context(), m.in, inbox.Query{To: pick(m.random, "nobody", "ann"), Body: "blue", Wait: 5 * time.Second})
	case n < 70:
		done := imaptest.Await(m.t.Context(), m.in, inbox.Query{Recipient: fmt.Sprintf("new%d@x.example", m.delivered)})
		time.Sleep(time.Duration(m.random.IntN(3000)) * time.Millisecond)
		m.deliver(fmt.Sprintf("new%d@x.example", m.delivered), 0)
		if r := <-done; !m.excuses(r.Err) {
			require.Equal(m.t, strconv.Itoa(m.delivered), r.Subject(m.t))
		}
	default:
		m.ask()
	}
}

func (m *model) ask() {
	q := inbox.Query{
		Recipient: m.someone(), Body: pick(m.random, "", "red"), After: pick(m.random, inbox.Mark{}, m.mark),
		Since: pick(m.random, time.Minute, 10*time.Minute, 1000*time.Hour), Wait: pick(m.random, inbox.NoWait, time.Second),
	}
	want, since := "", time.Now().Add(-q.Since).Truncate(time.Second)
	for _, mail := range m.mails {
		inWindow := !mail.received.Before(since) && (q.After == inbox.Mark{} || mail.number > m.marked)
		if inWindow && mail.to == q.Recipient && (q.Body == "" || q.Body == mail.text) {
			want = strconv.Itoa(mail.number)
		}
	}
	msg, err := m.in.Latest(m.t.Context(), q)
	switch {
	case m.excuses(err):
	case want == "":
		var none *inbox.NoMessageError
		require.ErrorAs(m.t, err, &none, "%+v", q)
		require.Empty(m.t, none.Unchecked)
	default:
		require.NoError(m.t, err)
		require.Equal(m.t, want, msg.Subject, "%+v", q)
	}
}

// excuses reports whether err owns up to a cut connection.
func (m *model) excuses(err error) bool {
	none, _ := errors.AsType[*inbox.NoMessageError](err)
	return m.flaky && (errors.Is(err, inbox.ErrUnreachable) || none != nil && len(none.Unchecked) > 0)
}

func TestRandomUseAgreesWithAModel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
				p := &imaptest.Proxy{Link: &imaptest.Link{RoundTrip: time.Duration(seed%2) * 80 * time.Millisecond}}
				cuts, flaky := rand.New(rand.NewPCG(seed, 1)), seed%4 >= 2
				if flaky {
					p.Link.CutAfter = func(int) int { return 1 + cuts.IntN(10<<10) }
				}
				p.Rewrite = []func(_, _ string) string{
					nil, imaptest.Replacing(`^\* OK \[UIDNEXT.*\r\n`, ""), imaptest.Replacing(` IDLE\b`, ""),
				}[seed%3]
				m := &model{t: t, b: b, in: p.Inbox(b), random: rand.New(rand.NewPCG(seed, 0)), flaky: flaky}
				for range 100 {
					m.step()
				}
			})
		})
	}
}
