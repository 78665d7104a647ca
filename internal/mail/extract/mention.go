package extract

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// A mention is one occurrence of a link.
type mention struct {
	*document
	span
	url         string
	label       string // what the reader clicks; empty for a URL that is written out
	written     bool   // the reader sees the URL
	button      bool
	inMenu      bool // beside other links, with no words between
	previousEnd int  // where the previous link to somewhere else ends

	says        vocab.Role // the roles of the words in its label
	warning     warning
	isRequested bool // the mail has asked to click a link, and this is the next one
}

// mentions returns the anchors and the written URLs of d, in reading order.
func (d *document) mentions() []mention {
	var all []mention
	for _, a := range d.Anchors {
		m := mention{document: d, span: span{a.Start, a.End}, label: d.Text[a.Start:a.End], button: a.Button}
		if m.written = strings.Contains(m.label, "://"); m.written {
			m.label = ""
		} else if !hasText(m.label) {
			m.label = a.Alt
		}
		var ok bool
		if m.url, ok = CleanURL(a.Href, d.Base); ok {
			all = append(all, m)
		}
	}
	anchors := slices.Clip(all)
	for _, url := range d.urls {
		if link, ok := CleanURL(d.slice(url), ""); ok && !isWithin(url, anchors) {
			all = append(all, d.writtenMention(url, link))
		}
	}
	slices.SortStableFunc(all, func(a, b mention) int { return a.start - b.start })
	for i := 1; i < len(all); i++ {
		all[i].follow(&all[i-1])
	}
	return all
}

// follow notes how m stands to the mention before it.
func (m *mention) follow(previous *mention) {
	m.previousEnd = previous.previousEnd
	if m.url == previous.url || previous.start == previous.end {
		return
	}
	m.previousEnd = min(previous.end, m.start)
	if gap := m.Text[m.previousEnd:m.start]; m.start < m.end && !hasText(gap) && !strings.Contains(gap, "\n") {
		m.inMenu, previous.inMenu = true, true
	}
}

func isWithin(s span, anchors []mention) bool {
	i := sort.Search(len(anchors), func(i int) bool { return anchors[i].end > s.start })
	return i < len(anchors) && anchors[i].start <= s.start
}

// writtenMention finds the label that plain text gives a URL: "Label ( url )", "[Label](url)",
// "Label <url>", "Label: url", or a short line above it.
func (d *document) writtenMention(url span, link string) mention {
	const longestLabel = 5 // words
	m := mention{document: d, span: url, url: link, written: true}
	lead := d.before(url, 0)
	if !hasText(d.slice(lead)) {
		lead = d.before(url, 1)
	}
	d.eachProse(lead, func(prose span) { lead = prose }) // what follows the last URL
	left := d.slice(lead)
	label := strings.TrimRight(left, " \n([<]:：")
	gap := left[len(label):]
	breaks := strings.Count(gap, "\n")
	if strings.Trim(gap, " ") == "" || breaks > 1 || breaks == 1 && !isText(lastRune(label)) {
		return m
	}
	skip := strings.LastIndexAny(label, "[|)>") + 1
	lead = span{lead.start + skip, lead.start + len(label)}
	if label = strings.TrimSpace(d.slice(lead)); !strings.Contains(label, "://") && hasText(label) &&
		d.words(lead) <= longestLabel && !d.roles(lead).Has(vocab.Ignore) {
		m.start, m.label = lead.end-len(strings.TrimLeft(d.slice(lead), " \n")), label
	}
	return m
}

func (m *mention) isProminent() bool {
	return m.button || m.standsAlone(m.span) && (m.start < m.end || m.label != "")
}

// read works out what the words of m, and those before it, say.
func (m *mention) read(in *mail, hasCode bool) {
	const longestLabel = 200
	m.label = strings.Join(strings.Fields(strings.ToValidUTF8(m.label[:min(len(m.label), longestLabel)], "")), " ")
	m.says, m.warning, m.isRequested = in.readLabel(m.label), m.readWarning(in, hasCode), m.answersRequest()
}

// isVisible reports whether m is more than a logo or an icon.
func (m *mention) isVisible() bool { return m.start < m.end || m.button }

// readLabel returns the roles of the words in a link's label. After an action, a capitalised word
// that the subject shares is a name, as in "Join the Fraud team".
func (m *mail) readLabel(label string) vocab.Role {
	var roles vocab.Role
	subject := m.subject.Text[:min(reach, len(m.subject.Text))]
	for _, hit := range m.scanner.Scan(nil, label, 0, len(label)) {
		isName := roles.Has(action|vocab.Proceed) && hit.Role.Has(vocab.Refuse|vocab.Aside|commerce) &&
			unicode.IsUpper(firstRune(label[hit.Start:])) && strings.Contains(subject, label[hit.Start:hit.End])
		if !isName {
			roles |= hit.Role
		}
	}
	isOffer := m.says.Has(vocab.Promo) && (m.isCommercial || !m.about.Has(vocab.Proceed|vocab.Invite))
	if roles.Has(vocab.Proceed) && !roles.Has(vocab.Trade) && m.says.Has(vocab.Invite) && !isOffer {
		roles |= vocab.Invite // "Join"
	}
	return withImplied(roles)
}

// leadIn returns the text from the start of the sentence that is back sentences before m, but not
// from before another link.
func (m *mention) leadIn(back int) span {
	s := m.before(m.span, back)
	s.start = min(max(s.start, m.previousEnd), s.end)
	return s
}

// introduction returns the words that say what m is for: the start of its sentence or, when that
// is empty, the sentence before.
func (m *mention) introduction() span {
	if own := m.leadIn(0); m.words(own) > 0 {
		return own
	}
	return m.leadIn(1)
}

// ownWords returns the introduction and the label of m.
func (m *mention) ownWords() string { return m.slice(m.introduction()) + m.label }

// spellsOutAction reports whether the label of m, or the roles that introduce a written URL, have words
// such as "verify your email" or "accept the invitation".
func (m *mention) spellsOutAction(intro vocab.Role) bool {
	said := m.says
	if m.written {
		said |= intro
	}
	return m.warning == noWarning && !said.Has(vocab.Aside|vocab.Notice) &&
		(said.Has(vocab.Verify) && said.Has(vocab.Account) || said.Has(vocab.Invite) && said.Has(vocab.Confirm))
}

// farthestRequest is how many sentences a link may come after the words that ask to click it.
const farthestRequest = 4

// answersRequest reports whether one of the last few sentences says to click a link in order to act,
// and no link has come since.
func (m *mention) answersRequest() bool {
	scope := m.leadIn(farthestRequest)
	for _, hit := range m.hitsIn(scope) {
		if hit.Role.Has(vocab.Click) {
			sentence := m.sentenceOf(hit)
			said := m.roles(span{max(sentence.start, scope.start), sentence.end})
			if said.Has(action|vocab.Password) && !said.Has(vocab.Disown|vocab.Refuse|commerce) {
				return true
			}
		}
	}
	return false
}

// A warning is how a link stands to words such as "if this was not you".
type warning uint8

const (
	noWarning    warning = iota
	afterWarning         // it comes next, perhaps by chance
	inWarning            // it is offered to someone who did not ask for the mail, or wants no more
)

func (m *mention) readWarning(in *mail, hasCode bool) warning {
	own, intro, scope := m.leadIn(0), m.introduction(), m.warningScope(in, hasCode)
	mayBeFallback := m.written && !m.roles(scope).Has(vocab.Refuse)
	isWarned := false
	for _, hit := range m.hitsIn(scope) {
		isEarlier := hit.Start < own.start
		switch {
		case hit.Role.Has(vocab.Otherwise), hit.Role.Has(vocab.Ignore) && isEarlier:
			isWarned = false
		case hit.Role.Has(vocab.Disown), hit.Role.Has(vocab.Refuse) && hit.Start >= intro.start:
			// An earlier sentence that says to ignore the mail needs no link.
			isWarned = !isEarlier || !m.roles(m.sentenceOf(hit)).Has(vocab.Ignore)
		case hit.Role.Has(vocab.Enter) && mayBeFallback && m.roles(m.sentenceOf(hit)).Has(vocab.Disown):
			isWarned = false // "If the button does not work, paste this"
		}
	}
	switch said := m.slice(intro); {
	case !isWarned:
		return noWarning
	case m.words(own) > 0 || followsColon(said) || strings.ContainsAny(said, "?？؟") || m.roles(intro).Has(vocab.Click):
		return inWarning
	}
	return afterWarning
}

// warningScope returns the text in which a warning bears on m: its introduction, and the sentence
// before if that asks a question or the mail is itself a warning.
func (m *mention) warningScope(in *mail, hasCode bool) span {
	intro, wider := m.introduction(), m.leadIn(1)
	if wider == intro {
		wider = m.leadIn(2)
	}
	switch {
	case hasCode && !m.isProminent() && !m.roles(intro).Has(vocab.Click): // what follows the warning is advice
		return m.before(m.span, 5)
	case in.isNotice || strings.ContainsAny(m.slice(wider), "?？؟") && !m.roles(intro).Has(in.about&approval):
		return wider
	}
	return intro
}
