package imap_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

func TestRenumberingDuringAWait(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Old"})
		var renumbered atomic.Bool
		p := &imaptest.Proxy{Rewrite: func(command, response string) string {
			if renumbered.Load() {
				return imaptest.Replacing(`UIDVALIDITY \d+`, "UIDVALIDITY 4000000000")(command, response)
			}
			return response
		}}
		in := p.Inbox(b)
		marked := imaptest.Await(t.Context(), in, inbox.Query{After: imaptest.MarkOf(t, in)})
		unmarked := imaptest.Await(t.Context(), in, inbox.Query{Subject: "new"})
		synctest.Wait()

		renumbered.Store(true)
		b.Server.CutConnections()
		assert.ErrorIs(t, (<-marked).Err, inbox.ErrInvalidMark)
		require.NoError(t, b.Server.Deliver(inboxtest.Mail{Subject: "New"}))
		assert.Equal(t, "New", (<-unmarked).Subject(t))
	})
}

func TestRestartedServerWithAFixedValidityIsReadAfresh(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "One"}, imaptest.Letter{Subject: "Two"})
		p := &imaptest.Proxy{Rewrite: imaptest.Replacing(`UIDVALIDITY \d+`, "UIDVALIDITY 1234")}
		in := p.Inbox(b)
		imaptest.Latest(t, in, inbox.Query{})

		old := b.Server
		restarted := inboxtest.New(t, inboxtest.InMemory())
		restarted.SetPassword(old.Password())
		*b = *imaptest.OnInboxtest(t, restarted)
		require.NoError(t, old.Close())
		b.Deliver(imaptest.Letter{Subject: "Afresh"})
		assert.Equal(t, "Afresh", imaptest.Latest(t, in, inbox.Query{}).Subject)
	})
}

func TestMailThatCannotBeReadHoldsUpOnlyOlderMatches(t *testing.T) {
	for _, item := range []string{`BODY\[`, `BODY\[\]`} {
		for name, fault := range map[string]string{
			"garbled":  "* 20 FETCH (UID 20 X-ODD 1)\r\n",
			"fatal":    "* BYE Corrupted mail\r\n" + imaptest.HangUp,
			"withheld": "",
		} {
			t.Run(item+" "+name, func(t *testing.T) {
				imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
					letters := imaptest.Filler(40, 0)
					letters[0], letters[19] = imaptest.Letter{Subject: "Code", Text: "outdated"}, imaptest.Letter{Subject: "Code", Text: "current"}
					letters[21].Subject = "Newer"
					b.Deliver(letters...)
					var mended atomic.Bool
					damage := imaptest.Replacing(`(?s)^\* 20 FETCH [^\r]*`+item+".*", fault)
					p := &imaptest.Proxy{Rewrite: func(command, response string) string {
						if mended.Load() {
							return response
						}
						return damage(command, response)
					}}
					in := p.Inbox(b)
					_, err := in.Latest(t.Context(), inbox.Query{Subject: "code", Wait: inbox.NoWait})
					assert.ErrorIs(t, err, inbox.ErrUnreachable)
					assert.ErrorContains(t, err, "may be the newest match could not be read")

					done := imaptest.Await(t.Context(), in, inbox.Query{Subject: "code"})
					time.Sleep(5 * time.Second)
					start := time.Now()
					assert.Equal(t, "Newer", imaptest.Latest(t, in, inbox.Query{Subject: "newer"}).Subject)
					assert.Zero(t, time.Since(start))
					mended.Store(true)
					r := <-done
					require.NoError(t, r.Err)
					assert.Contains(t, r.Msg.Text, "current")
				})
			})
		}
	}
}

func TestResendGetsPastAMailThatCannotBeRead(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Damaged"})
		p := &imaptest.Proxy{Rewrite: imaptest.Replacing(`(?s)^\* 1 FETCH [^\r]*BODY\[\].*`, imaptest.HangUp)}
		done := imaptest.Await(t.Context(), p.Inbox(b), inbox.Query{})
		time.Sleep(15 * time.Second)
		start := time.Now()
		b.Deliver(imaptest.Letter{Subject: "Resent"})
		assert.Equal(t, "Resent", (<-done).Subject(t))
		assert.Zero(t, time.Since(start))
	})
}

func TestFourCutDownloadsDoNotYieldTheOlderCode(t *testing.T) {
	for _, wait := range []time.Duration{inbox.NoWait, 5 * time.Second, 30 * time.Second} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			text := imaptest.Padding(30 << 10)
			b.Deliver(imaptest.Letter{Subject: "Outdated", Text: text}, imaptest.Letter{Subject: "Current", Text: text})
			link := &imaptest.Link{CutAfter: func(n int) int {
				if n <= 4 {
					return 20 << 10
				}
				return 0
			}}
			assert.Equal(t, "Current", imaptest.Latest(t, link.Inbox(b), inbox.Query{Wait: wait}).Subject)
		})
	}
}

func TestEmptyListingIsNotAnEmptyFolder(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{})
		p := &imaptest.Proxy{Answer: imaptest.Answering("FETCH", "TAG OK Done\r\n")}
		_, err := p.Inbox(b).Mark(t.Context())
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
	})
}

func TestMailThatIsWithheldIsNotNoMail(t *testing.T) {
	for _, item := range []string{"BODY.PEEK", "BODY.PEEK[]"} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			b.Deliver(imaptest.Letter{}, imaptest.Letter{})
			p := &imaptest.Proxy{Answer: imaptest.Answering(item, "TAG NO Access denied\r\n")}
			_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{})
			assert.ErrorIs(t, err, inbox.ErrUnreachable)
			assert.ErrorContains(t, err, "Access denied")
		})
	}
}

func TestThrottledDownloadDoesNotYieldTheOlderCode(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Outdated"}, imaptest.Letter{Subject: "Current"})
		p := &imaptest.Proxy{Answer: imaptest.AtFirst(6, imaptest.Answering("FLAGS", "TAG NO [LIMIT] Slow down\r\n"))}
		assert.Equal(t, "Current", imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Subject)
	})
}

func TestLargeMailSurvivesCutsAndAnUnreadableStructure(t *testing.T) {
	for _, cuts := range []int32{1, 3} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			b.Deliver(imaptest.LetterOf("Large", imaptest.MultipartOf("mixed", imaptest.Latin1Part, imaptest.Attachment(300<<10))))
			p := &imaptest.Proxy{Answer: imaptest.AtFirst(cuts, imaptest.Answering("BODYSTRUCTURE", imaptest.HangUp))}
			assert.Contains(t, imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Text, "482913")
			assert.Equal(t, cuts > 1, p.Received() > 300<<10, "one cut is no reason to fetch the attachment")
		})
	}
}

func TestResendThatIsAnnouncedDuringAListingIsNotOverlooked(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Cleared away"})
		var resend atomic.Bool
		p := &imaptest.Proxy{Rewrite: func(command, response string) string {
			if strings.Contains(command, ":*") && strings.HasPrefix(response, "T") && resend.CompareAndSwap(true, false) {
				assert.NoError(t, b.Server.Deliver(inboxtest.Mail{Subject: "Current"}))
				return "* 2 EXISTS\r\n" + response
			}
			return response
		}}
		in := p.Inbox(b)
		imaptest.Latest(t, in, inbox.Query{})
		time.Sleep(time.Minute)

		b.Expunge(1)
		b.Deliver(imaptest.Letter{Subject: "Outdated"})
		resend.Store(true)
		imaptest.Latest(t, in, inbox.Query{})
		assert.Equal(t, "Current", imaptest.Latest(t, in, inbox.Query{}).Subject)
	})
}

func TestCountThatFallsWithoutAnExpungeHidesNoMail(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Outdated"}, imaptest.Letter{Subject: "Cleared away"})
		in := (&imaptest.Proxy{Rewrite: imaptest.Replacing(`^\* 2 EXPUNGE`, "* 1 EXISTS")}).Inbox(b)
		imaptest.Latest(t, in, inbox.Query{})
		b.Expunge(2)
		b.Deliver(imaptest.Letter{Subject: "Current"})
		assert.Equal(t, "Current", imaptest.Latest(t, in, inbox.Query{}).Subject)
	})
}

func TestMailOfAReplacedFolderIsNoNearMiss(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Config.Folder = "Codes"
		require.NoError(t, b.Other().Create("Codes", nil).Wait())
		b.Deliver(imaptest.Letter{Subject: "Sign in", Text: "rejected", Folder: "Codes"})
		done := imaptest.Await(t.Context(), b.Inbox(), inbox.Query{Subject: "sign in", Body: "code"})
		time.Sleep(time.Second)

		require.NoError(t, b.Other().Delete("Codes").Wait())
		require.NoError(t, b.Other().Create("Codes", nil).Wait())
		b.Deliver(imaptest.Letter{Subject: "Welcome", Folder: "Codes"})
		assert.ErrorContains(t, (<-done).Err, "Nothing came close")
	})
}

func TestMailThatIsAlwaysUnavailableHoldsUpNoOtherRecipient(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{To: "ann@x.example", Subject: "Sound"}, imaptest.Letter{To: "bob@x.example"})
		p := &imaptest.Proxy{Answer: func(command string) string {
			if strings.Contains(command, "BODY.PEEK[]") && strings.Contains(strings.Fields(command)[2], "2") {
				return "TAG NO [UNAVAILABLE] Cannot read the message\r\n"
			}
			return ""
		}}
		in := p.Inbox(b)
		stuck := imaptest.Await(t.Context(), in, inbox.Query{To: "bob"})
		for range 25 {
			start := time.Now()
			assert.Equal(t, "Sound", imaptest.Latest(t, in, inbox.Query{To: "ann", Wait: inbox.NoWait}).Subject)
			assert.Less(t, time.Since(start), time.Second)
			imaptest.MarkOf(t, in)
			time.Sleep(time.Second)
		}
		assert.ErrorIs(t, (<-stuck).Err, inbox.ErrBusy)
	})
}

func TestNoticeOfFlagsIsNotTakenForAListing(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		var once sync.Once
		p := &imaptest.Proxy{Rewrite: func(command, response string) string {
			if strings.Contains(command, ":*") && strings.HasPrefix(response, "T") {
				once.Do(func() {
					b.Deliver(imaptest.Letter{Subject: "Wanted"}, imaptest.Letter{Subject: "Flagged"})
					response = "* 3 EXISTS\r\n* 3 FETCH (UID 3 FLAGS (\\Seen))\r\n" + response
				})
			}
			return strings.Replace(response, "* 2 EXISTS", "* 3 EXISTS", 1)
		}}
		in := p.Inbox(b)
		imaptest.MarkOf(t, in)
		b.Deliver(imaptest.Letter{Subject: "First"})
		imaptest.MarkOf(t, in)
		assert.Equal(t, "Wanted", imaptest.Latest(t, in, inbox.Query{Subject: "wanted"}).Subject)
	})
}
