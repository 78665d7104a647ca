package agent

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
)

// maxCodes is how many codes of one mail are hidden.
const maxCodes = 3

const mailPlaceholders = "An email's codes and links come as placeholders. Type one such as {{mail.CODE_1}} " +
	"into the field as it is. Open one such as {{mail.LINK_1}} by giving it as the whole address; " +
	"link_origins says where it leads, whatever the email calls it."

// startMail makes the mail tool. The inbox's own tool does the work, and the run learns from each
// mail before it masks what the tool says of it.
func (r *run) startMail(ctx context.Context) error {
	began, err := r.inbox.Mark(ctx)
	if err != nil {
		return err
	}
	learn, show := r.learnMail, r.showMail
	if r.clearMail {
		learn, show = r.learnClearMail, r.showClearMail
	}
	r.mailTool = r.inbox.Tool(masker(show), inbox.Within(inbox.Query{After: began, Recipient: r.recipient}), inbox.BeforeShow(learn))
	return nil
}

type masker func(string) string

func (m masker) String(text string) string { return m(text) }

func (r *run) learnClearMail(msg *inbox.Message) {
	if code, ok := msg.Code(); ok {
		r.noteTold(code)
	}
}

// showClearMail leaves the mail's own tokens, which the model must copy, and hides 2FA keys and secrets.
func (r *run) showClearMail(text string) string {
	note := r.enrolKeys(text)
	return joinNotes(r.mask(text), note)
}

// learnMail hides the credentials of a mail from now on.
func (r *run) learnMail(msg *inbox.Message) {
	code, hasCode := msg.Code()
	for _, password := range credential.TemporaryPasswords(msg.Subject+"\n"+msg.Text, msg.HTML, code) {
		r.gainText(temporaryName, []string{password}, r.sites.names())
	}
	if list := credential.FindRecoveryCodes(msg.Text); len(list) > 1 { // a single one is the mail's code
		r.gainText(recoveryName, list, r.currentSite())
	}
	r.learnCodes(*msg)

	action, hasAction := msg.Link()
	if hasAction {
		r.hide(credential.OfActionLink(action)...)
		r.mailed.add(placeholder.Link, action)
	}
	tokensOf := credential.OfOtherLink
	if hasCode || hasAction {
		tokensOf = credential.OfSiblingLink
	}
	for _, other := range msg.Links {
		link := other.URL
		r.hide(tokensOf(link)...)
		// One that is shown masked can be opened only by a placeholder.
		if r.enrol(link); r.mask(link) != link {
			r.mailed.add(placeholder.Link, link)
		}
	}
	r.enrol(msg.Text)
}

var webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^\s"'<>()]+`) })

// hideLanding masks the tokens in the address to which an emailed link has led, if that is at another origin.
// A mailer's click tracker hides the real link, which the mail therefore could not give away. A tracker may
// show a page of its own first, so the landing is awaited unless the link was to one of the run's sites.
func (r *run) hideLanding(page string) {
	const reach = 4 << 10 // a result names the page's address at its start
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opened == "" {
		return
	}
	from, _ := origin.Of(r.opened)
	for _, address := range webAddress().FindAllString(page[:min(len(page), reach)], -1) {
		to, _ := origin.Of(address)
		if to != from {
			r.hideLocked(credential.OfOtherLink(strings.TrimSuffix(address, "."))...)
		}
		if to != from || r.sites.has(from) {
			r.opened = ""
		}
	}
}

// learnCodes hides the mail's code. It then asks again without it: a further answer that looks like
// the first may be the true code, or a second one.
func (r *run) learnCodes(msg inbox.Message) {
	first, _ := msg.Code()
	for range maxCodes {
		code, ok := msg.Code()
		// What the mail shows only as a password or a recovery code, or a piece of one, is no code.
		if !ok || code != first && !credential.IsRival(code, first) || r.isInGain(code) {
			return
		}
		spellings := credential.OfCode(code, msg.Subject+"\n"+msg.Text)
		r.hideCode(code, spellings)
		r.mailed.add(placeholder.Code, code)
		hide := scrub.New(spellings, scrub.LiteralOnly()).String
		msg.Subject, msg.Text, msg.HTML = hide(msg.Subject), hide(msg.Text), hide(msg.HTML)
	}
}

// showMail is [Run.Show] for a piece of a mail. A code or a link by itself becomes its placeholder.
func (r *run) showMail(text string) string {
	if p, ok := r.mailed.placeholderOf(text); ok {
		return p.String()
	}
	return r.show(text)
}

// mailed holds the codes and links that came by mail. Each gets its number when it is first shown,
// so the model can use only those that it has been told of.
type mailed struct {
	mu      sync.Mutex
	byValue map[string]placeholder.Placeholder // with no Name until shown
	byName  map[string]string
	count   map[placeholder.Kind]int
	order   []placeholder.Placeholder
	origins map[string]bool // of the links
}

func newMailed() *mailed {
	return &mailed{
		byValue: map[string]placeholder.Placeholder{}, byName: map[string]string{},
		count: map[placeholder.Kind]int{}, origins: map[string]bool{},
	}
}

func (m *mailed) add(kind placeholder.Kind, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.byValue[value]; !known {
		m.byValue[value], m.origins[origin.Describe(value)] = placeholder.Placeholder{Kind: kind}, true
	}
}

func (m *mailed) placeholderOf(value string) (placeholder.Placeholder, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, known := m.byValue[value]
	if known && p.Name == "" {
		m.count[p.Kind]++
		p = placeholder.Numbered(p.Kind, m.count[p.Kind])
		m.byValue[value], m.byName[p.Name], m.order = p, value, append(m.order, p)
	}
	return p, known
}

func (m *mailed) value(p placeholder.Placeholder) (string, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.byName[p.Name]
	return value, ok && p.Kind != placeholder.Secret
}

// shown returns the placeholders that were given out, oldest first.
func (m *mailed) shown() []placeholder.Placeholder {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.order)
}

// hasLinkTo reports whether one of the links leads to site.
func (m *mailed) hasLinkTo(site string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.origins[site]
}
