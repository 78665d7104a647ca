package imap_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

func TestUnusableStructureFallsBackToABoundedFetch(t *testing.T) {
	t.Parallel()
	textLast := imaptest.LetterOf("Sign in", imaptest.MultipartOf("mixed", imaptest.Attachment(2<<20), imaptest.Latin1Part))
	for name, p := range map[string]*imaptest.Proxy{
		"malformed":   {Rewrite: imaptest.Replacing(`BODYSTRUCTURE \(`, `BODYSTRUCTURE (7 `)},
		"refused":     {Answer: imaptest.Answering("BODYSTRUCTURE", "TAG NO Cannot parse\r\n")},
		"fatal":       {Answer: imaptest.Answering("BODYSTRUCTURE", imaptest.HangUp)},
		"no boundary": {Rewrite: imaptest.Replacing(`\("boundary" "=mixed"\)`, `NIL`)},
		"no parts":    {Answer: imaptest.Answering("BODY.PEEK[2]", "TAG OK Done\r\n")},
	} {
		t.Run(name, func(t *testing.T) {
			imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
				b.Deliver(textLast)
				assert.Contains(t, imaptest.Latest(t, p.Inbox(b), inbox.Query{Wait: inbox.NoWait}).Text, "Voilà, your code is 482913.")
				assert.Less(t, p.Received(), 3<<19)
			})
		})
	}
}

func TestTwentyMegabytesStayOnTheServer(t *testing.T) {
	t.Parallel()
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		require.NoError(t, b.Server.DeliverRaw(strings.NewReader(imaptest.LetterOf("Sign in", imaptest.MultipartOf("mixed", imaptest.Latin1Part, imaptest.Attachment(20<<20))).Raw())))
		p := new(imaptest.Proxy)
		code, _ := imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Code()
		assert.Equal(t, "482913", code)
		assert.Less(t, p.Received(), 5000)
	})
}

func TestLargeMailWithoutTextIsStillFound(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		b.Deliver(imaptest.LetterOf("Scan", imaptest.Attachment(300<<10)))
		assert.Equal(t, "Scan", imaptest.Latest(t, b.Inbox(), inbox.Query{}).Subject)
	})
}

func TestWrongSizeNeverYieldsHalfACode(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		l := imaptest.Letter{Subject: "Long"}
		const lead = "\r\nYour code is 4829"
		l.Text = strings.Repeat(" ", 1<<20-len(l.Raw())+len("\r\n")-len(lead)) + lead + "13"
		b.Deliver(l)

		code, _ := imaptest.Latest(t, b.Inbox(), inbox.Query{}).Code()
		assert.Equal(t, "482913", code)

		p := &imaptest.Proxy{Rewrite: imaptest.Replacing(`RFC822.SIZE \d+`, "RFC822.SIZE 100")}
		assert.Empty(t, imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Codes)
	})
}

func TestForwardedMailKeepsItsText(t *testing.T) {
	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		inner := imaptest.MultipartOf("related", imaptest.Attachment(300<<10), imaptest.HTMLPart)
		b.Deliver(imaptest.LetterOf("Fwd", imaptest.MultipartOf("mixed", "Content-Type: message/rfc822\r\n\r\nSubject: Sign in\r\n"+inner)))
		p := new(imaptest.Proxy)
		assert.Regexp(t, `(?s)Sign in.*482913`, imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Text)
		assert.Less(t, p.Received(), 10_000)
	})
}
