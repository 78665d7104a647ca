package inbox

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/extract"
	"github.com/latchkey/latchkey/internal/mail/htmltext"
	"github.com/latchkey/latchkey/internal/mail/mime"
)

// maxRawSize is the most that Parse reads.
const maxRawSize = 64 << 20

// ErrTooLarge is the cause when [Parse] refuses a message that is past one of its limits.
var ErrTooLarge = mime.ErrTooLarge

// Parse reads a raw message from anywhere: a saved .eml file, an SMTP hook, a mail service's API.
//
// It reads past malformed header lines and damaged parts, and drops the end of a damaged text
// rather than report half a code or link. It fails when r does, when the input has no header, and
// with [ErrTooLarge] past 64 MiB, 8 MiB of text, 1 MiB of header, 1,000 parts or 32 levels of
// nesting. No error quotes the message.
func Parse(r io.Reader) (*Message, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxRawSize+1))
	if err != nil {
		return nil, fmt.Errorf("inbox: reading the message: %w", err)
	}
	if len(raw) > maxRawSize {
		return nil, fmt.Errorf("inbox: %w: more than %d MiB", ErrTooLarge, maxRawSize>>20)
	}
	m, err := parseRaw(mime.AsSent(raw), false)
	if err == nil && len(m.Header) == 0 {
		return nil, errors.New(`inbox: not a mail message: it has no header line such as "Subject: …"; pass the raw source, as in an .eml file`)
	}
	return m, err
}

// parseRaw is [Parse] for a message in memory. Set cut when raw is only the start of the message:
// a single-part message does not show that itself, and could end in half a code.
func parseRaw(raw []byte, cut bool) (*Message, error) {
	header, sections, err := mime.Read(raw, cut)
	if err != nil {
		return nil, fmt.Errorf("inbox: %w", err)
	}
	m := &Message{
		From:    mime.DecodeField(header.Get("From")),
		Subject: mime.DecodeField(header.Get("Subject")),
		To:      mime.Addresses(strings.Join(header["To"], ",")),
		Date:    mime.Date(header.Get("Date")),
		Header:  header,
		HTML:    mime.Join(sections).HTML,
	}
	var page htmltext.Page
	if m.HTML != "" {
		page = htmltext.Render(m.HTML)
	}
	m.Text = plainText(sections, m.HTML, page)

	found := extract.Find(extract.Message{To: m.To, Subject: m.Subject, Text: m.Text, Page: page})
	m.Codes = found.Codes
	for _, link := range found.Links {
		m.Links = append(m.Links, Link(link))
	}
	m.parsed = &answers{code: found.Code, link: found.Link, to: slices.Clone(m.To), subject: m.Subject, text: m.Text, html: m.HTML}
	return m, nil
}

// plainText joins the sections' texts, rendering those that came as HTML alone. The page is the
// rendering of all the message's HTML, which is usually one section's.
func plainText(sections []mime.Section, html string, page htmltext.Page) string {
	texts := make([]mime.Section, len(sections))
	for i, s := range sections {
		switch {
		case s.Text != "":
			texts[i].Text = s.Text
		case s.HTML == html:
			texts[i].Text = page.Text
		default:
			texts[i].Text = htmltext.Render(s.HTML).Text
		}
	}
	return mime.Join(texts).Text
}
