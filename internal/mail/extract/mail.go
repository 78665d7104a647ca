package extract

import (
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/htmltext"
	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// Groups of roles that several features share.
const (
	signIn   = vocab.Verify | vocab.Login
	approval = vocab.Verify | vocab.Invite | vocab.Confirm // every action but signing in, which any footer offers
	action   = approval | vocab.Login
	commerce = vocab.Trade | vocab.Promo
	guard    = vocab.Secret | vocab.Ignore | vocab.Disown // what a mail with a secret in it warns of
)

// Sign-in mail is short, or else comes to the point before a long footer. These count words.
const (
	longestGreeting = 3
	shortMail       = 80
	longMail        = 250
	openingWords    = 150
)

// A mail is the documents of one message, and what they are about.
type mail struct {
	to      []string
	subject *document
	bodies  []*document // the HTML first, since that is what a reader sees
	scanner *vocab.Scanner

	about  vocab.Role // the roles in the subject
	says   vocab.Role // the roles anywhere above the footer
	length int        // of its longest body, in words

	namesCode    bool // it speaks of a one-time code in so many words
	linkExpires  bool // it says that a link works for a short time only
	isOptional   bool // it tells someone who did not ask for it to ignore it, as no notice does
	isCommercial bool // it is a receipt, a shipping note or an advertisement
	isNotice     bool // it reports a change or a sign-in
	isDiscussion bool // it is a reply, or quotes one
	isEnglish    bool
	isUnlisted   bool // its language has no word list
}

func newMail(message Message) *mail {
	const accidental = vocab.Is | vocab.State | vocab.Preposition | vocab.Unit | vocab.Label | vocab.Aside
	m := &mail{to: message.To, scanner: vocab.Default().NewScanner()}
	m.subject = newDocument(htmltext.Page{Text: message.Subject}, false, m.scanner)
	if page := message.Page; page.Text != "" || len(page.Anchors) > 0 {
		m.bodies = append(m.bodies, newDocument(page, false, m.scanner))
	}
	if text := message.Text; text != message.Page.Text && hasText(text) {
		m.bodies = append(m.bodies, newDocument(htmltext.Page{Text: text}, true, m.scanner))
	}
	for _, d := range m.bodies {
		m.length = max(m.length, d.length)
	}
	m.about = withImplied(m.subject.roles(m.subject.whole()))
	for _, d := range m.documents() {
		for _, sentence := range d.sentences {
			if sentence.start < d.footer {
				m.read(d.hitsIn(sentence))
			}
		}
	}
	if m.length <= shortMail { // "It expires in an hour" can only mean the link
		m.linkExpires = m.linkExpires || saysLinkExpires(m.says)
	}
	m.isNotice = m.about.Has(vocab.Notice) && !m.linkExpires && !m.isOptional
	m.isCommercial = m.about.Has(commerce) && !m.about.Has(signIn) ||
		!m.about.Has(signIn|vocab.Code) && !m.says.Has(guard) &&
			m.anyBody(func(d *document) bool { return d.count(commerce, span{0, d.footer}) >= 2 })
	m.isDiscussion = isReply(m.subject.Text) ||
		!m.about.Has(vocab.Verify|vocab.Invite) && m.anyBody(func(d *document) bool { return d.history < len(d.Text) })
	m.isEnglish = m.isMostly(vocab.English, 16)
	m.isUnlisted = m.length <= longMail && !m.isDiscussion && !m.isMostly(^accidental, 8) &&
		!m.isMostly(vocab.English, 40)
	return m
}

// isMostly reports whether at least one word in so many has one of the roles, which is more than
// loans and accidents would explain.
func (m *mail) isMostly(roles vocab.Role, oneIn int) bool {
	inSubject := m.subject.count(roles, m.subject.whole())
	return m.anyBody(func(d *document) bool {
		n := inSubject + d.count(roles, span{0, d.footer})
		return n > 0 && n*oneIn >= m.subject.length+d.length
	})
}

// withImplied adds what the words of a subject or a label mean together: to confirm an address is
// to verify it.
func withImplied(roles vocab.Role) vocab.Role {
	if roles.Has(vocab.Confirm) && roles.Has(vocab.Account) && !roles.Has(commerce) {
		roles |= vocab.Verify
	}
	return roles
}

// read notes what one sentence says.
func (m *mail) read(hits []vocab.Hit) {
	var roles vocab.Role
	for _, hit := range hits {
		roles |= hit.Role
		m.namesCode = m.namesCode || hit.Role.Has(vocab.Code) && hit.Role.Has(vocab.Once)
	}
	m.says |= roles
	m.isOptional = m.isOptional || roles.Has(vocab.Disown) && roles.Has(vocab.Ignore) && !roles.Has(vocab.Otherwise)
	m.linkExpires = m.linkExpires || saysLinkExpires(roles)
}

func saysLinkExpires(roles vocab.Role) bool {
	return roles.Has(vocab.Click) && roles.Has(vocab.Expiry) && !roles.Has(vocab.Code|commerce)
}

// promisesCode reports whether the mail is short, and its subject says that it holds a code.
func (m *mail) promisesCode() bool {
	const shortSubject = 8 // words
	return m.length <= longMail && m.subject.length <= shortSubject && !m.isNotice && !m.isCommercial && !m.isDiscussion &&
		(m.about.Has(vocab.Code) || m.about.Has(signIn) && (m.namesCode || m.says.Has(vocab.Code) && !m.says.Has(vocab.Click)))
}

// hintsAtCode reports whether the mail is short, has no link to click, and speaks as mails with a
// code do: of signing in, of a secret, or of something that is valid for minutes.
func (m *mail) hintsAtCode() bool {
	if m.length > shortMail || m.isNotice || m.isCommercial || m.isDiscussion || m.says.Has(vocab.Promo) {
		return false
	}
	hasButton := m.anyBody(func(d *document) bool {
		return slices.ContainsFunc(d.Anchors, func(a htmltext.Anchor) bool { return a.Button })
	})
	return m.namesCode || !hasButton && !m.says.Has(vocab.Click) && (m.says.Has(signIn|vocab.Secret|vocab.Once) || m.isShortLived())
}

// hasOtherTopic reports whether nothing but a noun such as "code" hints at signing in, though the
// subject is more than a greeting or a name.
func (m *mail) hasOtherTopic() bool {
	const hints = action | guard | vocab.Once | vocab.Enter | vocab.Account | vocab.Expiry | vocab.Otherwise
	return !m.says.Has(hints) && !m.about.Has(vocab.Code) && m.subject.length > 1
}

// isTimed reports whether the mail has words such as "expires in 5 minutes". One such word alone
// can be about anything.
func (m *mail) isTimed() bool {
	return m.anyBody(func(d *document) bool { return d.count(vocab.Expiry, d.whole()) >= 2 })
}

// isShortLived reports whether something that is no offer or booking is valid for a short time.
func (m *mail) isShortLived() bool { return !m.says.Has(commerce) && m.isTimed() }

// asksForAction reports whether the subject asks for an action.
func (m *mail) asksForAction() bool {
	return m.about.Has(action|vocab.Password) && !m.isNotice && !m.isCommercial
}

// mayBeIgnored reports whether the mail tells someone who did not ask for it to do nothing, or its
// reader to tell nobody.
func (m *mail) mayBeIgnored() bool {
	return m.length <= longMail && (m.says.Has(vocab.Secret) || m.says.Has(vocab.Ignore) && m.says.Has(vocab.Disown|action)) &&
		(!m.isDiscussion || m.about.Has(action))
}

// isGuarded reports whether the mail treats something in it as a short-lived secret. An offer
// expires too, and a bill falls due.
func (m *mail) isGuarded() bool {
	return m.says.Has(guard) || m.length <= shortMail && m.says.Has(vocab.Otherwise) ||
		m.says.Has(vocab.Expiry) && !m.says.Has(vocab.Promo) && (!m.about.Has(vocab.Trade) || m.isTimed())
}

// isReply reports whether a subject starts as those of replies do, perhaps after a list's name, or
// is that of a project's numbered thread: "[kite/api] Slow start (#12)".
func isReply(subject string) bool {
	if strings.HasPrefix(subject, "[") {
		_, subject, _ = strings.Cut(subject, "]")
		if _, number, _ := strings.Cut(subject, "#"); isDigit(firstRune(number)) && strings.HasSuffix(number, ")") {
			return true
		}
	}
	prefix, _, _ := strings.Cut(strings.TrimSpace(subject), ":")
	return slices.ContainsFunc([]string{"re", "aw", "sv", "antw", "odp", "res"}, func(reply string) bool {
		return strings.EqualFold(prefix, reply)
	})
}

func (m *mail) documents() []*document { return append(slices.Clip(m.bodies), m.subject) }

func (m *mail) anyBody(f func(*document) bool) bool { return slices.ContainsFunc(m.bodies, f) }
