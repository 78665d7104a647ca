package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// links weighs every mention of a link, given the mail's code, if it has one. The links that do
// harm when opened are never the answer, and come apart. The features below are all there are.
func (m *mail) links(topic evidence, code string) (safe, harmful []Candidate) {
	links := m.collectLinks(code)
	// A way to unsubscribe, in a mail that guards no secret, marks bulk mail.
	isBulk := code == "" && !m.says.Has(guard|vocab.Password) && !m.linkExpires && !m.asksForAction() &&
		slices.ContainsFunc(links, (*link).isHarmful)
	m.weighTopic(&topic)
	for _, l := range links {
		ofLink := topic
		l.weighURL(&ofLink)
		l.weighFit(&ofLink, m, isBulk)
		if code == "" {
			l.weighPurpose(&ofLink, m)
		} else {
			l.weighBesideCode(&ofLink, code)
		}
		list := &safe
		if l.isHarmful() {
			list = &harmful
		}
		for _, seen := range l.mentions {
			e := ofLink
			seen.weighLabel(&e, l)
			seen.weighIntroduction(&e, m, l)
			seen.weighPlace(&e, m, l)
			if seen.isRuledOut(m, l, code) {
				e = evidence{score: min(0, e.score)} // it may be listed, but is never the answer
			}
			c := e.candidate(l.url)
			c.text = cmp.Or(seen.label, l.firstLabel)
			*list = append(*list, c)
		}
	}
	return safe, harmful
}

// isRuledOut reports whether m is plainly something else than the mail's action.
func (m *mention) isRuledOut(in *mail, l *link, code string) bool {
	said := l.says() | m.says | m.roles(m.introduction())
	isAnotherPage := code != "" && said.Has(vocab.Account|vocab.Aside) && !said.Has(action|vocab.Proceed|vocab.Code) &&
		!strings.Contains(l.url, code)
	// A link with no token can still be a test's stub, or an invitation for whoever is signed in.
	needsNoToken := l.path.Has(vocab.Invite) || (l.says()&l.labels).Has(approval) && !strings.Contains(l.url, "forgot")
	return !l.hasToken() && !needsNoToken || l.isContent || l.isReplaced || isAnotherPage ||
		m.warning == inWarning || m.warning == afterWarning && in.isNotice
}

// weighTopic asks whether this is the kind of mail that has an action link at all.
func (m *mail) weighTopic(e *evidence) {
	e.pro("link: the subject asks for an action", m.asksForAction() && !m.isDiscussion)
	e.pro("link: it expires, or the mail may be ignored", m.linkExpires || m.mayBeIgnored())
	e.con("link: the mail is not short, and asks nothing",
		m.length > shortMail && !m.asksForAction() && !m.linkExpires && !m.says.Has(vocab.Disown))
	e.con("link: the mail is a discussion", m.isDiscussion && !m.says.Has(guard) && !m.linkExpires)
}

// weighURL asks what the URL says.
func (l *link) weighURL(e *evidence) {
	words := l.says()
	e.pro("link: has a secret of its own", l.hasOwnSecret)
	e.pro("link: has a credential", l.hasOwnSecret && l.hasCredential)
	e.pro("link: the URL names an action, and has a secret", l.hasOwnSecret && words.Has(action|vocab.Password|vocab.Proceed))
	e.con("link: the URL names another page", l.namesAnotherPage())
}

// weighFit asks how l fits the mail that it is in, and the mail's other links.
func (l *link) weighFit(e *evidence, m *mail, isBulk bool) {
	own := l.says() | l.labels
	isInOpening := slices.ContainsFunc(l.mentions, func(seen *mention) bool { return seen.start <= seen.opening })
	e.pro("link: the only one that could be", l.isSole && l.hasPurpose(m))
	e.con("link: in commercial mail, and verifies nothing", m.isCommercial && !own.Has(vocab.Verify|vocab.Invite) && (!l.urlShowsAction() || !l.hasCredential))
	e.con("link: the URL names an order or an offer", l.path.Has(commerce) && (m.isCommercial || !l.says().Has(signIn)))
	e.con("link: in a notice", m.isNotice && !l.said.Has(vocab.Otherwise) && (!l.verifiesAccount() || m.says.Has(vocab.Password)))
	e.con("link: in bulk mail", isBulk && !l.verifiesAccount() && !l.urlShowsAction() && !l.isPersonal(m))
	e.con("link: far into a long mail", m.length > longMail && !isInOpening && (!m.asksForAction() || !own.Has(approval)))
	e.pro("link: replaces a quoted one", l.replacesQuoted && (l.urlShowsAction() || l.hasOwnSecret && m.asksForAction() && l.said.Has(vocab.Click)))
}

// weighPurpose asks whether anything makes l an action, in a mail that has no code.
func (l *link) weighPurpose(e *evidence, m *mail) {
	e.pro("link: label and URL agree", (l.says()&l.labels).Has(approval) && !l.labels.Has(vocab.Aside))
	e.pro("link: an invitation to accept", l.path.Has(vocab.Invite) && m.says.Has(vocab.Invite) && (l.said|l.labels).Has(vocab.Confirm) &&
		!m.isNotice && !m.isDiscussion)
	opensAccount := l.hasCredential && ((m.says | l.says()).Has(vocab.Account|action) || m.about.Has(vocab.Click))
	if opensAccount || l.givesAccess(m) || m.asksForAction() || m.mayBeIgnored() || m.linkExpires {
		return
	}
	words := l.says() | l.labels | l.said
	e.con("link: nothing names an action", !m.isUnlisted && !words.Has(action|vocab.Password) && !l.leadsIntoAccount(m))
	e.con("link: only signs in, unasked", words&action == vocab.Login && !l.said.Has(vocab.Click))
}

// weighBesideCode asks whether l is another way to do what the code does. Otherwise the code is the
// mail's only action.
func (l *link) weighBesideCode(e *evidence, code string) {
	hasCode, isToBeClicked := strings.Contains(l.url, code), (l.labels | l.said).Has(vocab.Click)
	e.pro("link: offered beside the code", (l.hasOwnSecret || l.isSole) && (hasCode || isToBeClicked || l.labels.Has(signIn)))
	e.con("link: not offered beside the code", !hasCode && !isToBeClicked &&
		!(l.says()|l.labels).Has(action))
}

// weighLabel asks what the words that the reader clicks say.
func (m *mention) weighLabel(e *evidence, l *link) {
	label := m.says
	e.pro("link: labelled verify, confirm or invitation", label.Has(approval))
	e.pro("link: labelled continue or account", !label.Has(action) && label.Has(vocab.Proceed|vocab.Password|vocab.Account))
	e.con("link: labelled as another page", label.Has(vocab.Aside) && !label.Has(vocab.Invite) && (!l.urlShowsAction() || !m.isProminent()))
	e.con("link: labelled as trade", label.Has(vocab.Promo) && !label.Has(vocab.Account|vocab.Confirm) ||
		label.Has(vocab.Trade) && !label.Has(signIn|vocab.Invite))
}

// weighIntroduction asks what the words that lead up to m say.
func (m *mention) weighIntroduction(e *evidence, in *mail, l *link) {
	intro := m.roles(m.introduction())
	around := intro
	if !m.isProminent() {
		around |= m.roles(m.after(m.span, 0))
	}
	said := around | m.says
	e.pro("link: verifies or accepts in so many words", !in.isCommercial && !in.isDiscussion && m.spellsOutAction(intro))
	e.pro("link: the first after a request to click", m.isRequested)
	e.con("link: introduced as another page", around.Has(vocab.Aside) && !said.Has(action|vocab.Enter) && !l.urlShowsAction() && !l.givesAccess(in))
	e.con("link: introduced by trade", around.Has(commerce) && !said.Has(vocab.Verify|vocab.Invite))
	e.con("link: follows a warning", m.warning == afterWarning && !m.isRequested)
}

// weighPlace asks how m stands on the page.
func (m *mention) weighPlace(e *evidence, in *mail, l *link) {
	e.pro("link: a button", m.button)
	e.con("link: a logo, or in a menu", !m.says.Has(approval) && (!m.isVisible() && !m.says.Has(vocab.Login) || m.inMenu && !m.button))
	if in.isUnlisted && l.hasSecret() {
		// Terse English, as machines write it, can pass for an unlisted language.
		leadIn := m.leadIn(2)
		e.pro("link: the language has no list", m.words(leadIn) > 2 && (m.isProminent() || m.written && !isASCII(m.slice(leadIn))))
	}
}
