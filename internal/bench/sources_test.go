package bench_test

import (
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/testkit/servers"
)

// reportDelay measures the time from the end of a delivery to the mail's return, for mails that come
// at random moments of a wait.
func reportDelay(b *testing.B, in *inbox.Inbox, deliver func(raw []byte)) {
	b.Helper()
	const mails, recipient = 25, "qa@x.example"
	random := mathrand.New(mathrand.NewPCG(1, 1))
	var total, worst time.Duration
	for b.Loop() {
		for range mails {
			mark, err := in.Mark(b.Context())
			require.NoError(b, err)
			returned := make(chan error)
			go func() {
				_, err := in.Latest(b.Context(), inbox.Query{Recipient: recipient, After: mark})
				returned <- err
			}()
			time.Sleep(time.Duration(random.Int64N(int64(100 * time.Millisecond))))
			deliver([]byte(inboxMail(recipient)))
			delivered := time.Now()
			require.NoError(b, <-returned)
			delay := time.Since(delivered)
			total, worst = total+delay, max(worst, delay)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(mails*b.N), "mean-ms")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}

// BenchmarkMailpitDelay measures the delay from a Mailpit on loopback that holds its default of 500 mails.
func BenchmarkMailpitDelay(b *testing.B) {
	server := servers.StartMailpit(b, servers.MailpitOptions{})
	for range 500 {
		require.NoError(b, server.Send([]byte(inboxMail("other@x.example")), "other@x.example"))
	}
	in, err := inbox.Mailpit(server.URL, inbox.AllowInternalTargets())
	require.NoError(b, err)
	defer in.Close()
	reportDelay(b, in, func(raw []byte) { require.NoError(b, server.Send(raw, "qa@x.example")) })
}

// BenchmarkDir measures an Inbox's first look at a folder of old files, a later look, and the delay of a
// new file of plain text, which includes the time for which such a file must be left alone.
func BenchmarkDir(b *testing.B) {
	for _, files := range []int{1000, 10_000} {
		folder, yesterday := b.TempDir(), time.Now().Add(-24*time.Hour)
		write := func(raw []byte) (path string) {
			files++
			path = filepath.Join(folder, strconv.Itoa(files)+".eml")
			require.NoError(b, os.WriteFile(path, raw, 0o600))
			return path
		}
		name := fmt.Sprint(files, "-files/")
		for i := range files {
			require.NoError(b, os.Chtimes(write([]byte(inboxMail("other@x.example"))), time.Time{}, yesterday.Add(time.Duration(i)*time.Millisecond)))
		}
		marked := func(b *testing.B) *inbox.Inbox {
			b.Helper()
			in, err := inbox.Dir(folder)
			require.NoError(b, err)
			_, err = in.Mark(b.Context())
			require.NoError(b, err)
			return in
		}

		b.Run(name+"first-look", func(b *testing.B) {
			for b.Loop() {
				marked(b).Close()
			}
		})
		b.Run(name+"look", func(b *testing.B) {
			in := marked(b)
			defer in.Close()
			for b.Loop() {
				_, err := in.Mark(b.Context())
				require.NoError(b, err)
			}
		})
		b.Run(name+"delay", func(b *testing.B) {
			in := marked(b)
			defer in.Close()
			reportDelay(b, in, func(raw []byte) { write(raw) })
		})
	}
}
