package imap_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

func parallelCallers(t *testing.T, b *imaptest.Backend) {
	const callers = 100
	p := new(imaptest.Proxy)
	in := p.Inbox(b)
	letters := imaptest.Filler(20, 0)
	results := make(map[string]<-chan imaptest.Result)
	for range callers {
		address := inbox.UniqueAddress("qa@x.example")
		results[address] = imaptest.Await(t.Context(), in, inbox.Query{Recipient: address, Wait: 5 * time.Minute})
		letters = append(letters, imaptest.Letter{To: address, Subject: address})
	}
	b.Deliver(letters...)

	for address, done := range results {
		require.Equal(t, address, (<-done).Subject(t))
	}
	assert.Equal(t, 1, p.Connections())
	assert.NotEmpty(t, p.Headers())
	for uid, times := range p.Headers() {
		assert.Equal(t, 1, times, "the header of %s", uid)
	}
	assert.LessOrEqual(t, p.Bodies(), len(letters), "no mail is downloaded twice")
}

func underNewerMail(t *testing.T, b *imaptest.Backend) {
	b.Deliver(imaptest.Letter{Subject: "Buried"})
	b.Fill(600, 0)
	p := new(imaptest.Proxy)
	in := p.Inbox(b)

	assert.Equal(t, "Filler", imaptest.Latest(t, in, inbox.Query{}).Subject)
	assert.Equal(t, "Buried", imaptest.Latest(t, in, inbox.Query{Subject: "buried"}).Subject)
	assert.LessOrEqual(t, p.Bodies(), 6, "two, and a few that come with their headers on a slow link")
}

func costFollowsWindow(t *testing.T, b *imaptest.Backend) {
	cost := func() int {
		b.Fill(400, time.Hour)
		b.Deliver(imaptest.Letter{Subject: "Fresh"})
		p := new(imaptest.Proxy)
		assert.Equal(t, "Fresh", imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Subject)
		assert.LessOrEqual(t, len(p.Headers()), 2)
		return p.Received()
	}
	small := cost()
	b.Fill(400, time.Hour)
	assert.InEpsilon(t, small, cost(), 0.1)
}

func underAnImport(t *testing.T, b *imaptest.Backend) {
	b.Deliver(imaptest.Letter{Subject: "Ancient", Age: 1000 * time.Hour}, imaptest.Letter{Subject: "Fresh"})
	b.Fill(400, 1000*time.Hour)
	assert.Equal(t, "Fresh", imaptest.Latest(t, b.Inbox(), inbox.Query{}).Subject)
}

func attachmentsStay(t *testing.T, b *imaptest.Backend) {
	const size = 300 << 10
	both := imaptest.MultipartOf("alternative", imaptest.Latin1Part, imaptest.HTMLPart)
	logFile := "Content-Type: text/plain\r\nContent-Disposition: attachment\r\n\r\n" + imaptest.Padding(size)
	forward := "Content-Type: message/rfc822\r\n\r\nSubject: Inner\r\n"
	for name, entity := range map[string]string{
		"text first":     imaptest.MultipartOf("mixed", both, imaptest.Attachment(size)),
		"text last":      imaptest.MultipartOf("mixed", imaptest.Attachment(size), logFile, both),
		"small forward":  imaptest.MultipartOf("mixed", forward+both, imaptest.Attachment(size)),
		"large forward":  imaptest.MultipartOf("mixed", "\r\nSee below.", forward+imaptest.MultipartOf("related", both, imaptest.Attachment(size))),
		"just a forward": forward + imaptest.MultipartOf("related", imaptest.Attachment(size), both),
	} {
		l := imaptest.LetterOf(name, entity)
		mark := imaptest.MarkOf(t, b.Inbox())
		b.Deliver(l)
		whole, err := inbox.Parse(strings.NewReader(l.Raw()))
		require.NoError(t, err)

		p := new(imaptest.Proxy)
		msg := imaptest.Latest(t, p.Inbox(b), inbox.Query{After: mark})
		assert.Equal(t, whole.Text, msg.Text, name)
		assert.Equal(t, whole.HTML, msg.HTML, name)
		assert.Equal(t, whole.Header, msg.Header, name)
		assert.Less(t, p.Received(), size/3, name) // on a slow link, its start comes with its header
	}
}
