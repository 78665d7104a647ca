package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// A link is a URL, with what all its mentions say.
type link struct {
	target
	url            string
	mentions       []*mention
	firstLabel     string
	labels         vocab.Role // the roles of the words in all its labels
	said           vocab.Role // the roles of the sentences that lead up to it
	hasOwnSecret   bool       // it has a secret of its own, not one of those that every link has
	isReplaced     bool       // it is quoted, below a link of the same kind that is not
	replacesQuoted bool       // it is that other link
	isSole         bool       // no other link could be the action
}

// collectLinks returns the mail's links in reading order, each with its mentions.
func (m *mail) collectLinks(code string) []*link {
	var links []*link
	index := map[string]*link{}
	for _, d := range m.bodies {
		mentions := d.mentions()
		for i := range mentions {
			seen := &mentions[i]
			l := index[seen.url]
			if l == nil {
				l = &link{url: seen.url, target: newTarget(seen.url, m.scanner)}
				index[seen.url], links = l, append(links, l)
			}
			seen.read(m, code != "")
			l.add(seen)
		}
	}
	m.forgetWords(links, code)
	markOwnSecrets(links)
	markReplaced(links)
	markSole(links)
	return links
}

// forgetWords takes away the tokens that are likelier names or words: one that the mail also has
// in its text, as in "by lee1990 (https://kite.example/lee1990)", and one that could be English
// where nothing says what the link is for.
func (m *mail) forgetWords(links []*link, code string) {
	if len(links) == 0 {
		return
	}
	written := map[string]bool{}
	for _, d := range m.documents() {
		d.eachProse(d.whole(), func(prose span) {
			for word := range strings.FieldsFuncSeq(d.slice(prose), func(r rune) bool { return !isAlnum(r) && !strings.ContainsRune("-_/=", r) }) {
				owner, _, _ := strings.Cut(word, "/") // as in "lee1990/wren"
				written[owner] = owner != code
			}
		})
	}
	for _, l := range links {
		if l.says().Has(action) || l.hasCredential {
			continue
		}
		l.secrets = slices.DeleteFunc(l.secrets, func(secret string) bool { return written[secret] })
		first := l.mentions[0]
		isExplained := first.label == "" && first.isProminent() ||
			(l.labels | first.roles(first.introduction())).Has(action|vocab.Password|vocab.Proceed|vocab.Click)
		if written[l.slot] || !isExplained && l.slot != "" && classifyWord(l.slot) == word && couldBeEnglish(l.slot) {
			l.slot = ""
		}
	}
}

func (l *link) add(seen *mention) {
	back := 2 // sentences
	if seen.isRequested {
		back = farthestRequest
	}
	l.mentions = append(l.mentions, seen)
	l.firstLabel = cmp.Or(l.firstLabel, seen.label)
	l.labels |= seen.says
	l.said |= seen.roles(span{seen.leadIn(back).start, seen.after(seen.span, 0).end})
}

// markOwnSecrets marks the links whose secret is theirs alone. A click tracker gives every link a
// random path, and a recipient's id is repeated in several links.
func markOwnSecrets(links []*link) {
	const several = 3
	routes, secrets := map[string]int{}, map[string]int{}
	for _, l := range links {
		if l.hasSecret() {
			routes[l.route]++
		}
		for _, secret := range l.secrets {
			secrets[secret]++
		}
	}
	for _, l := range links {
		isRare := slices.ContainsFunc(l.secrets, func(secret string) bool { return secrets[secret] < several })
		l.hasOwnSecret = l.hasSecret() && (l.says().Has(approval) || isRare && !l.isTracker && (routes[l.route] < several || l.hasCredential))
	}
}

// markReplaced marks the links that a reply quotes below a fresh one, and the fresh one.
func markReplaced(links []*link) {
	latest := map[string]*link{}
	for _, l := range links {
		first := l.mentions[0]
		switch isQuoted, fresh := first.start >= first.history && first.history < len(first.Text), latest[l.route]; {
		case isQuoted && fresh != nil:
			l.isReplaced, fresh.replacesQuoted = true, true
		case !isQuoted && l.hasToken():
			latest[l.route] = l
		}
	}
}

// markSole marks the only link that could be the action, if there is just one.
func markSole(links []*link) {
	var sole *link
	for _, l := range links {
		isOffered := slices.ContainsFunc(l.mentions, func(m *mention) bool {
			return (m.isVisible() || m.says.Has(approval)) && m.warning != inWarning
		})
		if !l.hasToken() || !isOffered || l.isHarmful() || l.isContent || l.isReplaced || l.labels.Has(vocab.Aside) ||
			l.namesAnotherPage() && !l.hasOwnSecret {
			continue
		}
		if sole != nil {
			return
		}
		sole = l
	}
	if sole != nil {
		sole.isSole = true
	}
}

func (l *link) isButton() bool {
	return slices.ContainsFunc(l.mentions, func(m *mention) bool { return m.button })
}

func (l *link) isHarmful() bool {
	return (l.says() | l.labels).Has(vocab.Refuse) || l.labels.Has(vocab.Disown) ||
		slices.ContainsFunc(l.mentions, func(m *mention) bool { return strings.EqualFold(m.label, "no") })
}

// verifiesAccount reports whether l does so in so many words, or with a credential.
func (l *link) verifiesAccount() bool {
	return l.labels.Has(vocab.Verify) && l.labels.Has(vocab.Account) || l.says().Has(vocab.Verify) && l.hasCredential
}

// leadsIntoAccount reports whether a short mail that sells nothing offers l as the way to go on, or
// to the reader's account, though no word near it may name an action.
func (l *link) leadsIntoAccount(m *mail) bool {
	const hints = vocab.Proceed | vocab.Account | vocab.Click
	near := l.said | l.labels
	if !l.hasOwnSecret || m.length > shortMail || m.isDiscussion || m.says.Has(commerce|vocab.Notice) || (l.says() | l.labels).Has(vocab.Aside) {
		return false
	}
	isOffered := near.Has(vocab.Click) || slices.ContainsFunc(l.mentions, (*mention).isProminent)
	hasTwoHints := ((near|m.about)&hints).Count() >= 2 && (m.about.Has(hints) || near.Has(vocab.Proceed))
	return isOffered && (m.says.Has(signIn) || hasTwoHints && near.Has(vocab.Proceed|vocab.Account))
}

// hasPurpose reports whether anything in the mail says what l would be for.
func (l *link) hasPurpose(m *mail) bool {
	near := l.said | l.labels
	return (near | l.says()).Has(action|vocab.Password) ||
		m.asksForAction() && (l.hasSecret() || l.isButton() || near.Has(vocab.Proceed) || m.says.Has(vocab.Click)) ||
		l.hasCredential && (near.Has(vocab.Account) || m.about.Has(vocab.Click)) ||
		near.Has(vocab.Code) && near.Has(vocab.Click) ||
		l.leadsIntoAccount(m) || l.givesAccess(m)
}

// givesAccess reports whether l is all that a short mail is for, and carries a credential that lets
// the reader into a page of their own, such as that of a subscription.
func (l *link) givesAccess(m *mail) bool {
	const shortestKey = 20
	return l.hasOwnSecret && l.hasCredential && slices.ContainsFunc(l.secrets, func(s string) bool { return len(s) >= shortestKey }) &&
		m.length <= shortMail && !m.isCommercial && !m.isNotice && !m.isDiscussion && !l.said.Has(commerce) &&
		(m.about.Has(vocab.Proceed) || l.said.Has(vocab.Click) && strings.Contains(l.mentions[0].ownWords(), "your") || l.query.Has(vocab.Proceed))
}

// isPersonal reports whether l asks something of this one reader, though the mail has a
// newsletter's footer: it is an invitation, a confirmation, or the action of a short mail.
func (l *link) isPersonal(m *mail) bool {
	if m.isCommercial || m.says.Has(vocab.Trade) && m.says.Has(vocab.Invite) {
		return false
	}
	first := l.mentions[0]
	return l.labels.Has(vocab.Invite) && m.about.Has(vocab.Proceed) ||
		(l.labels & first.roles(first.introduction())).Has(vocab.Confirm) ||
		m.length <= shortMail && (l.labels|l.said).Has(approval) && (!m.says.Has(commerce) || l.hasOwnSecret && l.labels.Has(vocab.Verify))
}

// urlShowsAction reports whether the URL alone shows an action link, whatever else the mail is about.
func (l *link) urlShowsAction() bool {
	return l.hasOwnSecret && !l.isContent && (l.says().Has(vocab.Verify|vocab.Invite) || l.says().Has(vocab.Confirm) && !l.says().Has(commerce))
}
