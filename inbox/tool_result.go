package inbox

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/mail/extract"
	"github.com/latchkey/latchkey/internal/origin"
)

// The limits keep one mail from filling a model's context.
const (
	maxToolText       = 4096
	maxToolField      = 1024
	maxToolRecipients = 20
)

type foundResult struct {
	Found           bool              `json:"found"`
	AlreadyReturned bool              `json:"already_returned,omitempty"`
	Note            string            `json:"note,omitempty"`
	From            string            `json:"from"`
	To              []string          `json:"to"`
	Subject         string            `json:"subject"`
	Date            string            `json:"date"`
	Code            string            `json:"code,omitempty"`
	Link            string            `json:"link,omitempty"`
	Codes           []string          `json:"codes"`
	Links           []string          `json:"links"`
	LinkOrigins     map[string]string `json:"link_origins,omitempty"` // of the links that are shown without theirs
	Text            string            `json:"text"`
	Truncated       bool              `json:"truncated"`
}

type notFoundResult struct {
	Found   bool   `json:"found"`
	Message string `json:"message"`
}

func (t *tool) found(msg *Message) foundResult {
	// Invalid bytes would grow in JSON, past the limits.
	hide := func(s string) string { return strings.ToValidUTF8(t.hide(s), "\uFFFD") }
	subject, text := hide(msg.Subject), hide(t.hideLinks(msg.Text))
	date := msg.Date
	if date.IsZero() {
		date = msg.Received
	}
	r := foundResult{
		Found:       true,
		From:        cutText(hide(msg.From), maxToolField),
		To:          []string{},
		Subject:     cutText(subject, maxToolField),
		Date:        hide(date.Format(time.RFC3339)),
		Codes:       []string{},
		Links:       []string{},
		LinkOrigins: map[string]string{},
		Text:        cutText(text, maxToolText),
		Truncated:   len(text) > maxToolText,
	}
	for _, to := range msg.To[:min(len(msg.To), maxToolRecipients)] {
		r.To = append(r.To, cutText(hide(to), maxToolField))
	}
	// The numbers of a mail that holds no code, such as a receipt, are not offered as codes.
	if code, ok := msg.Code(); ok {
		original, masked := msg.Subject+"\n"+msg.Text, subject+"\n"+text
		r.Code = t.showCode(code, original, masked)
		for _, candidate := range msg.Codes {
			if shown := t.showCode(candidate, original, masked); shown != "" {
				r.Codes = append(r.Codes, shown)
			}
		}
	}
	if link, ok := msg.Link(); ok {
		r.Link = t.showLink(link, r.LinkOrigins)
	}
	for _, link := range msg.Links {
		r.Links = append(r.Links, t.showLink(link.URL, r.LinkOrigins))
	}
	if r.AlreadyReturned = t.memory.addMail(msg.Mark); r.AlreadyReturned {
		r.Note = "This same email was already returned by an earlier call, so its code or link may be used up. " +
			"If you asked for a new one, it has not arrived yet: call again with newer set to true."
	}
	return r
}

// showCode masks a code. It returns "" for one that masking took out of the mail's text but leaves
// alone by itself: that is a piece of a secret.
func (t *tool) showCode(code, original, masked string) string {
	shown := t.hide(code)
	if shown == code && strings.Contains(original, code) && !strings.Contains(masked, code) {
		return ""
	}
	return shown
}

// showLink masks a link, and remembers it for [Tool.Resolve]. If the masker hides where the link
// leads, that goes into origins: the link's label may lie about it.
func (t *tool) showLink(url string, origins map[string]string) string {
	shown := t.hide(url)
	if isStandIn(shown, url) {
		origins[shown] = t.hide(origin.Describe(url))
	}
	t.memory.addLink(shown, url)
	return shown
}

// isStandIn reports whether the masker has put one word, such as a placeholder, in place of a whole link.
func isStandIn(shown, link string) bool {
	return shown != link && !strings.Contains(shown, "://") && !strings.ContainsAny(shown, " \n")
}

// hideLinks asks the masker about each link in text by itself, and writes the origin beside a stand-in.
func (t *tool) hideLinks(text string) string {
	var out strings.Builder
	copied := 0
	for _, at := range extract.FindURLs(text) {
		link, _ := extract.CleanURL(text[at.Start:at.End], "")
		if shown := t.hide(link); isStandIn(shown, link) {
			out.WriteString(text[copied:at.Start] + shown + " (at " + origin.Describe(link) + ")")
			copied = at.End
		}
	}
	return out.String() + text[copied:]
}

// withLinksOfText returns a copy of msg whose Links also has those that stand in its text.
func withLinksOfText(msg *Message) *Message {
	whole := *msg
	whole.Links = slices.Clone(msg.Links)
	for _, at := range extract.FindURLs(msg.Text) {
		if link, ok := extract.CleanURL(msg.Text[at.Start:at.End], ""); ok {
			whole.Links = append(whole.Links, Link{URL: link})
		}
	}
	return &whole
}

func (t *tool) notFound(err *NoMessageError) notFoundResult {
	message := err.describe(t.hide)
	if err.Query.After != (Mark{}) {
		message += " Only email newer than the last one returned was considered."
	}
	if len(t.scope) > 0 {
		message += " Only this run's mail can be read."
	}
	return notFoundResult{Message: t.hide(message +
		" If the email should have come by now, report this as the failure; do not guess a code or a link.")}
}

// cutText returns at most limit bytes of s, and no part of a character.
func cutText(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}
