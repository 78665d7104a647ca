package imap_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

// onceEach returns a hook that rewrites the first response to each different command that matches.
func onceEach(pattern, with string) func(command, response string) string {
	rewrite, seen := imaptest.Replacing(pattern, with), map[string]bool{}
	return func(command, response string) string {
		key := regexp.MustCompile(`^[A-Z ]*[\d:*,]*`).FindString(command) + fmt.Sprint(strings.Count(command, "BODY"), strings.Count(command, "HEADER"))
		if changed := rewrite(command, response); changed != response && !seen[key] {
			seen[key] = true
			return changed
		}
		return response
	}
}

// around returns a hook that sends a line before every tagged response.
func around(line string) func(_, _ string) string { return imaptest.Replacing(`^T\d+ `, line+"\r\n$0") }

// dialects returns proxies that each make a sound server stray as some real one does, or could.
func dialects() map[string]*imaptest.Proxy {
	rewriting := func(pattern, with string) *imaptest.Proxy {
		return &imaptest.Proxy{Rewrite: imaptest.Replacing(pattern, with)}
	}
	return map[string]*imaptest.Proxy{
		"no UIDNEXT":             rewriting(`^\* OK \[UIDNEXT.*\r\n`, ""),
		"no UIDVALIDITY":         rewriting(`^\* OK \[UIDVALIDITY.*\r\n`, ""),
		"a 64-bit UIDVALIDITY":   rewriting(`UIDVALIDITY \d+`, "UIDVALIDITY 1766744081000"),
		"no capabilities in OK":  rewriting(`OK \[CAPABILITY [^]]*\]`, "OK"),
		"an odd code on login":   rewriting(`^(T1 OK) .*`, `$1 [Error="no" Proxy=a.example:1993:SSL] AUTHENTICATE completed.`),
		"no origin":              rewriting(`BODY\[\]<0>`, "BODY[]"),
		"no blank before a size": rewriting(`^([^\r]*[>\]]) (\{\d+\})`, "$1$2"),
		"loose blanks":           rewriting(`(?s)^\* (\d+) FETCH \((.*)\)\r\n$`, "*  $1  fetch ( $2 ) \r\n"),
		"brackets in keywords":   rewriting(`FLAGS \(`, "FLAGS (OIB-Seen-[Gmail]/Trash "),
		"unknown items":          rewriting(`^(\* \d+ FETCH \()`, "${1}X-GM-LABELS (\"a\" {1}\r\nb) X-ODD 1 "),
		"the year 1":             rewriting(`^(\* 1 FETCH .*INTERNALDATE) "[^"]*"`, `$1 "01-Jan-0001 00:00:00 +0000"`),
		"a named zone":           rewriting(`(INTERNALDATE "[^"]*)"`, `$1 (UTC)"`),
		"UID after the body":     rewriting(`(?s)^(\* \d+ FETCH \()(UID \d+) (.*)\)\r\n$`, "$1$3 $2)\r\n"),
		"FLAGS before all":       rewriting(`^(\* \d+ FETCH \()`, "${1}FLAGS (\\Recent))\r\n$0"),
		"empty header fields":    rewriting(`(?s)^(\* \d+ FETCH \(.*?UID \d+) [^\r]*HEADER\.FIELDS.*`, "$1 BODY[HEADER.FIELDS (To)] {2}\r\n\r\n)\r\n"),
		"unknown responses":      {Rewrite: around("* XFOO {3}\r\nabc (\r\n\r\n* ID (\"version\" NIL)\r\n+ unasked\r\nX9 OK stray")},
		"an odd folder":          {Rewrite: around(`* LIST (\Odd] ) "/" R&D`)},
		"NIL bodies, at times":   {Rewrite: onceEach(`(?s) \{\d+\}\r\n.*\)\r\n$`, " NIL)\r\n")},
		"lost bodies, at times":  {Rewrite: onceEach(`(?s)^\* \d+ FETCH [^\r]*BODY.*`, "")},
		"quotes are taken amiss": {Answer: imaptest.Answering(`HEADER.FIELDS ("`, imaptest.HangUp)},
		"no IDLE":                {Rewrite: imaptest.Replacing(` IDLE\b`, ""), Answer: imaptest.Answering("IDLE", imaptest.HangUp)},
		"IDLE ends at once":      {Answer: imaptest.Answering("IDLE", "TAG OK Done\r\n")},
		"no SEARCH":              {Answer: imaptest.Answering("SEARCH", "TAG BAD Unknown command\r\n")},
		"no LIST":                {Answer: imaptest.Answering("LIST", "TAG NO Not now\r\n")},
	}
}

// readsDialect takes an Inbox through all that it does, which must never cost it the connection.
func readsDialect(t *testing.T, b *imaptest.Backend, p *imaptest.Proxy) {
	b.Deliver(imaptest.Filler(2, 1000*time.Hour)...)
	b.Deliver(imaptest.Letter{Subject: "Sign in", Text: "before"}, imaptest.Letter{Subject: "Other"})
	in := p.Inbox(b)
	assert.Contains(t, imaptest.Latest(t, in, inbox.Query{Subject: "sign"}).Text, "before")

	mark := imaptest.MarkOf(t, in)
	imaptest.Missed(t, in, inbox.Query{After: mark, Subject: "sign"})
	done := imaptest.Await(t.Context(), in, inbox.Query{After: mark, Subject: "sign"})
	imaptest.MarkOf(t, in)
	b.Deliver(imaptest.Letter{Subject: "Sign in", Text: "after"})
	r := <-done
	require.NoError(t, r.Err)
	assert.Contains(t, r.Msg.Text, "after")
	assert.Equal(t, 1, p.Connections())
}

func TestIdleThatFailsIsGivenUp(t *testing.T) {
	for name, answer := range map[string]func(string) string{
		"it cuts":              imaptest.Answering("IDLE", imaptest.HangUp),
		"it cuts once begun":   imaptest.Answering("IDLE", "+ idling\r\n"+imaptest.HangUp),
		"it is never answered": imaptest.Delaying("IDLE", time.Minute),
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			p, start := &imaptest.Proxy{Answer: answer}, time.Now()
			done := imaptest.Await(t.Context(), p.Inbox(b), inbox.Query{})
			time.Sleep(5 * time.Second)
			b.Deliver(imaptest.Letter{Subject: "Polled"})
			assert.Equal(t, "Polled", (<-done).Subject(t))
			assert.Less(t, time.Since(start), 6*time.Second, name)
			assert.LessOrEqual(t, p.Connections(), 3, name)
		})
	}
}

func TestMailWithoutATimeGoesByItsDate(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		dated := func(age time.Duration) string { return "Date: " + time.Now().Add(-age).Format(time.RFC1123Z) + "\r\n" }
		b.Deliver(imaptest.Letter{Subject: "Recent", Header: dated(time.Minute)}, imaptest.Letter{Subject: "Old", Header: dated(time.Hour)})
		p := &imaptest.Proxy{Rewrite: imaptest.Replacing(`INTERNALDATE "[^"]*"`, `INTERNALDATE "01-Jan-0001 00:00:00 +0000"`)}
		assert.Equal(t, "Recent", imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Subject)
	})
}

func TestSearchOnlyAddsToWhatIsFound(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{Subject: "Under an import"})
		b.Deliver(imaptest.Filler(400, 1000*time.Hour)...)
		b.Deliver(imaptest.Letter{Subject: "Fresh"})
		imaptest.Latest(t, b.Inbox(), inbox.Query{Subject: "import"})

		p := &imaptest.Proxy{Answer: imaptest.Answering("SEARCH", "TAG BAD Unknown command\r\n")}
		in := p.Inbox(b)
		assert.Equal(t, "Fresh", imaptest.Latest(t, in, inbox.Query{}).Subject)
		imaptest.Missed(t, in, inbox.Query{Subject: "absent"})
		assert.Len(t, p.Sent("SEARCH"), 1)
	})
}

func TestIDIsSentOnlyWhereAdvertised(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		plain := new(imaptest.Proxy)
		imaptest.MarkOf(t, plain.Inbox(b))
		assert.Empty(t, plain.Sent(`ID (`))

		// The server behind the proxy refuses ID, which must do no harm.
		offering := &imaptest.Proxy{Rewrite: imaptest.Replacing(` IDLE `, " IDLE ID ")}
		imaptest.MarkOf(t, offering.Inbox(b))
		commands := offering.Sent("")
		assert.Equal(t, slices.Index(commands, "EXAMINE INBOX")-1, slices.Index(commands, `ID ("name" "latchkey")`))
	})
}

func TestSpamFolderIsFoundByAttributeOrName(t *testing.T) {
	for name, rewrite := range map[string]func(_, _ string) string{
		"Courrier/Indésirables": imaptest.Replacing(`^\* LIST \(\) ("/" "?Courrier)`, `* LIST (\Junk) $1`),
		"[Gmail]/Spam":          imaptest.Replacing(`^\* LIST .* "?Spam"?\r\n`, ""),
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			require.NoError(t, b.Server.Deliver(inboxtest.Mail{Folder: name}))
			misses := imaptest.Missed(t, (&imaptest.Proxy{Rewrite: rewrite}).Inbox(b), inbox.Query{})
			require.Len(t, misses, 1)
			assert.Equal(t, name, misses[0].Folder)
		})
	}
}

func TestMissingFolderIsConfirmedByTheList(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		for i := range 60 {
			require.NoError(t, b.Server.Deliver(inboxtest.Mail{Folder: fmt.Sprint("Run ", i)}))
		}
		b.Config.Folder = "Codes"
		_, err := b.Inbox().Check(t.Context())
		assert.ErrorIs(t, err, inbox.ErrFolderNotFound)
		assert.Regexp(t, `the mailbox has “INBOX”, “Run 0”, .* and 12 more$`, err.Error())

		_, err = (&imaptest.Proxy{Answer: imaptest.Answering("LIST", "TAG NO Not now\r\n")}).Inbox(b).Check(t.Context())
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
	})
}

func TestOversizedHeaderIsCutBetweenAddresses(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.Letter{To: strings.Repeat("qa@x.example.org,", 20_000) + "last@x.example"})
		in := b.Inbox()
		imaptest.Latest(t, in, inbox.Query{Recipient: "qa@x.example.org"})
		imaptest.Missed(t, in, inbox.Query{Recipient: "last@x.example"})
	})
}

func TestDialErrors(t *testing.T) {
	for _, tc := range []struct {
		cause error
		dials int
	}{
		{&net.DNSError{Err: "no such host", Name: "mail.example", IsNotFound: true}, 1},
		{&net.OpError{Op: "dial", Err: context.DeadlineExceeded}, 1},
		{&net.OpError{Op: "dial", Err: errors.New("network is down")}, 5},
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			dials := 0
			_, err := b.Inbox(inbox.WithDialer(func(context.Context, string, string) (net.Conn, error) {
				dials++
				return nil, tc.cause
			})).Check(t.Context())
			assert.ErrorIs(t, err, inbox.ErrUnreachable)
			assert.NotErrorIs(t, err, context.DeadlineExceeded, "the caller's context has not ended")
			assert.Equal(t, tc.dials, dials, tc.cause)
		})
	}
}

func TestServerThatTalksWithoutAnsweringIsGivenUp(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Config.Security = inbox.Plaintext
		start := time.Now()
		_, err := b.Inbox(inbox.WithDialer(func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			go io.Copy(io.Discard, far) //nolint:errcheck // it ends with the connection
			go func() {
				for err := error(nil); err == nil; time.Sleep(time.Second) {
					_, err = io.WriteString(far, "* OK [CAPABILITY IMAP4rev1] Still here\r\n")
				}
			}()
			return near, nil
		})).Check(t.Context())
		assert.ErrorContains(t, err, "no answer in time")
		assert.Equal(t, 5*time.Minute, time.Since(start))
	})
}
