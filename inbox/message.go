package inbox

import (
	"net/mail"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/extract"
	"github.com/latchkey/latchkey/internal/mail/htmltext"
)

// A Message is one mail, decoded. Most callers need only [Message.Code] or [Message.Link].
type Message struct {
	// From is the whole field as a reader sees it, such as "Acme <hello@acme.example>".
	From, Subject string
	// To holds the bare addresses in the To fields.
	To []string
	// Date is when the sender says the mail was written, and Received when the server took it.
	// Each is zero when unknown, as Received is after [Parse].
	Date, Received time.Time
	// Header holds every field, unfolded but not decoded.
	Header mail.Header
	// Codes lists at most 5 candidates for the code, likeliest first. A receipt's order number
	// is one too.
	Codes []string
	// Links lists at most 10 links, likeliest action first. Those that do harm when opened, such
	// as "unsubscribe", come last, and are left out when there is no other.
	Links []Link
	// Text is the whole plain text, made from the HTML when the mail has no other. HTML is as
	// sent, and is not safe to show. Neither includes attachments.
	Text, HTML string
	// Mark is for asking for the mail after this one, in [Query.After].
	Mark Mark

	parsed *answers // so that Code and Link need not work twice
}

// A Link is a URL as a browser would open it, and the text that stands for it in the mail, if any.
type Link struct{ URL, Text string }

// answers are a message's code and link, and the fields that they were worked out from.
type answers struct {
	code, link          string
	to                  []string
	subject, text, html string
}

// Code returns the one-time code as one would type it: "481 207" and "G-481207" give "481207",
// and a code with letters keeps its case and hyphens. It reports false when the mail holds none,
// whatever other numbers [Message.Codes] lists. A part of an address in To is never the code.
//
// The answer comes from Subject, Text and HTML, so it holds for a Message that was built, edited
// or decoded from JSON too. When all three are empty, as in a test's stub, it is the first of Codes.
func (m *Message) Code() (string, bool) {
	code := m.answers().code
	return code, code != ""
}

// Link returns the link that the mail asks its reader to open: to verify, sign in, reset, unlock
// or accept an invitation. It reports false when there is none, and never returns an unsubscribe,
// decline or "this wasn't me" link. The link is not fetched.
//
// As with [Message.Code], the answer comes from Subject, Text and HTML, or else from Links.
func (m *Message) Link() (string, bool) {
	link := m.answers().link
	return link, link != ""
}

func (m *Message) answers() answers {
	var a answers
	switch {
	case m.Subject == "" && m.Text == "" && m.HTML == "":
		if len(m.Codes) > 0 {
			a.code = m.Codes[0]
		}
		if len(m.Links) > 0 {
			a.link = m.Links[0].URL
		}
	case m.parsed != nil && slices.Equal(m.To, m.parsed.to) &&
		m.Subject == m.parsed.subject && m.Text == m.parsed.text && m.HTML == m.parsed.html:
		a = *m.parsed
	default:
		found := extract.Find(extract.Message{To: m.To, Subject: m.Subject, Text: m.Text, Page: htmltext.Render(m.HTML)})
		a.code, a.link = found.Code, found.Link
	}
	return a
}
