package bench_test

import (
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/testkit/servers"
)

// An inboxAccount is a new mailbox on a Dovecot.
type inboxAccount struct {
	b      *testing.B
	server *servers.Dovecot
	user   string
	sender *imapclient.Client
}

func newInboxAccount(b *testing.B, server *servers.Dovecot) *inboxAccount {
	b.Helper()
	a := &inboxAccount{b: b, server: server, user: strings.ToLower(rand.Text())}
	a.sender = a.client(nil)
	return a
}

func (a *inboxAccount) client(handler *imapclient.UnilateralDataHandler) *imapclient.Client {
	c, err := imapclient.DialTLS(fmt.Sprintf("%s:%d", servers.Host, a.server.TLSPort),
		&imapclient.Options{TLSConfig: a.server.TLSConfig, UnilateralDataHandler: handler})
	require.NoError(a.b, err)
	a.b.Cleanup(func() { c.Close() })
	require.NoError(a.b, c.Login(a.user, servers.DovecotPassword).Wait())
	return c
}

func (a *inboxAccount) inbox() *inbox.Inbox {
	cfg := inbox.Config{Host: servers.Host, Port: a.server.TLSPort, Username: a.user, Auth: inbox.Password(servers.DovecotPassword)}
	in, err := inbox.New(cfg, inbox.AllowInternalTargets(), inbox.WithTLSConfig(a.server.TLSConfig))
	require.NoError(a.b, err)
	a.b.Cleanup(func() { in.Close() })
	return in
}

func (a *inboxAccount) deliver(age time.Duration, raw string) {
	command := a.sender.Append("INBOX", int64(len(raw)), &imap.AppendOptions{Time: time.Now().Add(-age)})
	_, err := io.WriteString(command, raw)
	require.NoError(a.b, err)
	require.NoError(a.b, command.Close())
	_, err = command.Wait()
	require.NoError(a.b, err)
}

// fill adds n mails for somebody else. It doubles what it has by COPY, since APPEND is slow.
func (a *inboxAccount) fill(n uint32, age time.Duration) {
	a.deliver(age, inboxMail("other@x.example"))
	folder, err := a.sender.Select("INBOX", nil).Wait()
	require.NoError(a.b, err)
	for first, have := folder.NumMessages, uint32(1); have < n; have *= 2 {
		_, err := a.sender.Copy(imap.SeqSet{{Start: first, Stop: first + min(have, n-have) - 1}}, "INBOX").Wait()
		require.NoError(a.b, err)
	}
}

func inboxMail(to string) string {
	return "From: app@shop.example\r\nTo: " + to + "\r\nSubject: Sign in\r\n\r\nYour code is 482913.\r\n"
}

// An inboxReader prepares to wait for one mail, and returns the function that waits.
type inboxReader func(*inboxAccount) (wait func(to string) error)

func inboxLatchkeyReader(a *inboxAccount) func(string) error {
	in := a.inbox()
	return func(to string) error {
		_, err := in.Latest(a.b.Context(), inbox.Query{Recipient: to})
		return err
	}
}

// inboxPlainReader is the usual reader on go-imap: it searches, pauses and searches again. It keeps
// its connection open, which many do not.
func inboxPlainReader(pause func(c *imapclient.Client, announced <-chan struct{}) error) inboxReader {
	return func(a *inboxAccount) func(string) error {
		announced := make(chan struct{}, 16)
		c := a.client(&imapclient.UnilateralDataHandler{Mailbox: func(*imapclient.UnilateralDataMailbox) { announced <- struct{}{} }})
		return func(to string) error {
			for {
				if _, err := c.Select("INBOX", &imap.SelectOptions{ReadOnly: true}).Wait(); err != nil {
					return err
				}
				found, err := c.UIDSearch(&imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "To", Value: to}}}, nil).Wait()
				if err != nil {
					return err
				}
				if len(found.AllUIDs()) > 0 {
					return c.Fetch(found.All, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{{Peek: true}}}).Close()
				}
				if err := pause(c, announced); err != nil {
					return err
				}
			}
		}
	}
}

func inboxSleep(*imapclient.Client, <-chan struct{}) error {
	time.Sleep(5 * time.Second)
	return nil
}

func inboxIdle(c *imapclient.Client, announced <-chan struct{}) error {
	idle, err := c.Idle()
	if err != nil {
		return err
	}
	<-announced
	return idle.Close()
}

// BenchmarkInboxDelay measures the time from a mail's delivery to its return. Each of 25 readers has
// a mailbox of its own, and their mails are spread evenly over five seconds of waiting.
func BenchmarkInboxDelay(b *testing.B) {
	const readers, period = 25, 5 * time.Second
	server := servers.StartDovecot(b)
	for _, peer := range []struct {
		name   string
		reader inboxReader
	}{
		{"latchkey", inboxLatchkeyReader},
		{"idle-only", inboxPlainReader(inboxIdle)},
		{"poll-5s", inboxPlainReader(inboxSleep)},
	} {
		b.Run(peer.name, func(b *testing.B) {
			random := mathrand.New(mathrand.NewPCG(1, 1))
			var total, worst time.Duration
			for b.Loop() {
				accounts, waits := make([]*inboxAccount, readers), make([]func(string) error, readers)
				for i := range readers {
					accounts[i] = newInboxAccount(b, server)
					waits[i] = peer.reader(accounts[i])
				}
				var waiting sync.WaitGroup
				delivered, returned := make([]time.Time, readers), make([]time.Time, readers)
				for i, wait := range waits {
					waiting.Go(func() {
						assert.NoError(b, wait("qa@x.example"))
						returned[i] = time.Now()
					})
				}
				start := time.Now()
				for i, account := range accounts {
					time.Sleep(time.Until(start.Add(time.Duration((float64(i) + random.Float64()) * float64(period/readers)))))
					delivered[i] = time.Now()
					account.deliver(0, inboxMail("qa@x.example"))
				}
				waiting.Wait()
				for i := range readers {
					delay := returned[i].Sub(delivered[i])
					total, worst = total+delay, max(worst, delay)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total.Seconds()*1000/float64(readers*b.N), "mean-ms")
			b.ReportMetric(worst.Seconds()*1000, "worst-ms")
		})
	}
}

// BenchmarkInboxFirstLook measures a new Inbox's first call, with the login, as the folder varies.
func BenchmarkInboxFirstLook(b *testing.B) {
	const to = "qa@x.example"
	server := servers.StartDovecot(b)
	for _, folder := range []struct {
		name string
		fill func(*inboxAccount)
	}{
		{"alone", func(a *inboxAccount) { a.deliver(0, inboxMail(to)) }},
		{"over-10000-old", func(a *inboxAccount) {
			a.fill(10_000, time.Hour)
			a.deliver(0, inboxMail(to))
		}},
		{"under-10000-newer", func(a *inboxAccount) {
			a.deliver(0, inboxMail(to))
			a.fill(10_000, 0)
		}},
		{"beside-20MB", func(a *inboxAccount) {
			a.deliver(0, "To: "+to+"\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nYour code is 482913.\r\n--b\r\n"+
				"Content-Type: application/pdf\r\n\r\n"+strings.Repeat(strings.Repeat("QUJD", 19)+"\r\n", 20<<20/78)+"--b--\r\n")
		}},
	} {
		b.Run(folder.name, func(b *testing.B) {
			account := newInboxAccount(b, server)
			folder.fill(account)
			for b.Loop() {
				in := account.inbox()
				msg, err := in.Latest(b.Context(), inbox.Query{Recipient: to})
				require.NoError(b, err)
				require.Equal(b, []string{"482913"}, msg.Codes)
				in.Close()
			}
		})
	}
}

// BenchmarkInboxCrowd measures 1,000 concurrent calls on a new Inbox over 1,000 mails, for each kind of
// filter. Either each finds its own mail, or none finds any and all look for near misses.
func BenchmarkInboxCrowd(b *testing.B) {
	const callers = 1000
	account := newInboxAccount(b, servers.StartDovecot(b))
	address := func(i int) string { return fmt.Sprintf("qa+%04d@x.example", i) }
	for i := range callers {
		account.deliver(0, inboxMail(address(i)))
	}
	for _, crowd := range []struct {
		name  string
		query func(i int) inbox.Query
		found bool
	}{
		{"Recipient", func(i int) inbox.Query { return inbox.Query{Recipient: address(i)} }, true},
		{"To", func(i int) inbox.Query { return inbox.Query{To: fmt.Sprintf("+%04d@", i), Subject: "sign in"} }, true},
		{"in-vain", func(i int) inbox.Query { return inbox.Query{Recipient: address(callers + i), Subject: "sign in"} }, false},
	} {
		b.Run(crowd.name, func(b *testing.B) {
			for b.Loop() {
				in := account.inbox()
				var waiting sync.WaitGroup
				for i := range callers {
					waiting.Go(func() {
						q := crowd.query(i)
						q.Since, q.Wait = time.Hour, inbox.NoWait
						msg, err := in.Latest(b.Context(), q)
						if none := new(inbox.NoMessageError); !crowd.found && assert.ErrorAs(b, err, &none) {
							assert.Empty(b, none.Unchecked)
						} else if assert.NoError(b, err) {
							assert.Equal(b, []string{address(i)}, msg.To)
						}
					})
				}
				waiting.Wait()
				in.Close()
			}
		})
	}
}
