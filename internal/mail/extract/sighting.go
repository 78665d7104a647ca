package extract

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/mail/htmltext"
	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// A sighting is one occurrence of a possible code.
type sighting struct {
	*document
	span
	value       string
	left, right string // the rest of its line
	shape       shape
	level       htmltext.Level

	leadIn   span // the text that introduces it
	wording  wording
	noun     vocab.Role // of the word that names it
	sentence vocab.Role // of all the words in its lead-in and the rest of its sentence
	near     vocab.Role // and in the two sentences on either side

	isEnglish      bool // so its grammar is known, and can be held to
	isAlone        bool // on its line
	inRow          bool // beside other numbers, as in a phone number
	inList         bool // one of several in succession, as backup codes are
	hasPeer        bool // another number stands alone in the same way, as figures in a report do
	replacesQuoted bool // a quoted mail below it has a code of the same form
	isReplaced     bool // it is that quoted code
	isBelowCode    bool // it has a line to itself and nothing points at it, below a code that is given in so many words
	isSole         bool // it is the only value that is not plainly something else
}

// manySightings bounds the memory that a long table of figures takes. Past so many, a value counts
// only if words present it as the code.
const manySightings = 10_000

// sightings returns the possible codes, document by document in reading order.
func (m *mail) sightings() []sighting {
	var all []sighting
	for _, d := range m.documents() {
		d.eachProse(d.whole(), func(prose span) {
			d.eachToken(prose, func(t token, inRow bool) {
				s := sighting{document: d, span: t.span, inRow: inRow}
				if s.examine(t.text, m) && (len(all) < manySightings || s.wording.presents()) {
					all = append(all, s)
				}
			})
		})
	}
	names := findNames(m.to, all)
	all = slices.DeleteFunc(all, func(s sighting) bool { return names[strings.ToLower(s.value)] })
	for rest := all; len(rest) > 0; {
		n := sort.Search(len(rest), func(i int) bool { return rest[i].document != rest[0].document })
		markLists(rest[:n])
		markQuoted(rest[:n])
		markBelowCode(rest[:n])
		rest = rest[n:]
	}
	markSoleCode(all)
	return all
}

// examine fills s in, and reports whether the token could be a code at all.
func (s *sighting) examine(token string, m *mail) bool {
	if len(token) < shortestCode {
		return false
	}
	isPlainWord := isLetter(rune(token[0])) && !strings.ContainsFunc(token[1:], func(r rune) bool { return !isLower(r) })
	if isPlainWord && !s.mayBeValue() {
		return false
	}
	s.value, s.shape = classify(token)
	if s.shape == notCode || s.shape == word && !m.says.Has(vocab.Code) && !m.about.Has(signIn) || s.isKnownWord() {
		return false
	}
	s.left, s.right = s.line(s.span)
	s.level = s.emphasis(s.span)
	s.isAlone = !hasText(s.left) && !hasText(s.right) && !s.endsWrappedSentence()
	if s.isHostOrPort() || s.isPartOfDate() || s.isQuantity() || s.shape == capitals && s.isShouted() {
		return false
	}
	s.isEnglish = s.isAmidEnglish(m)
	if s.shape == word && s.isEnglish && m.length <= shortMail && !couldBeEnglish(s.value) {
		s.shape = capitals
	}
	if s.isInflected() || s.couldBeWord() && m.length > longMail && !m.about.Has(vocab.Code|signIn) {
		return false
	}
	s.leadIn = s.findLeadIn()
	s.wording, s.noun = s.readWording(m)
	if isPlainWord && s.couldBeWord() {
		return s.isCalledCode()
	}
	return !s.couldBeWord() || s.wording.presents() || s.wording == otherCode && s.shape == capitals
}

// isAmidEnglish reports whether the sentences around s are English. The mail as a whole may have
// an English footer, or too few words to tell. A long sentence with no English word is not.
func (s *sighting) isAmidEnglish(m *mail) bool {
	const oneIn, fewWords = 7, 4
	own := s.ownSentence()
	if s.count(vocab.English, own) == 0 && (s.words(own) > oneIn || strings.ContainsFunc(s.slice(own), isForeignLetter)) {
		return false
	}
	around := span{s.before(s.span, 1).start, max(own.end, min(s.after(s.span, 1).end, s.footer))}
	english, words := s.count(vocab.English, around), s.words(around)
	return english*oneIn >= words || m.isEnglish && (english > 0 || words <= fewWords)
}

func (s *sighting) ownSentence() span { return span{s.before(s.span, 0).start, s.after(s.span, 0).end} }

func isForeignLetter(r rune) bool { return isText(r) && !isAlnum(r) }

// hasWeakNoun reports whether s is called a number, a key or a password, and not a code.
func (s *sighting) hasWeakNoun() bool { return s.noun != 0 && !s.noun.Has(vocab.Code) }

// looksLikeCode reports whether the looks and the place of s are enough, with no word to go by.
func (s *sighting) looksLikeCode() bool {
	const shortestSentence = 3 // words
	if s.shape != sixDigits && s.length < shortestSentence {
		return false
	}
	isInHalves := strings.IndexByte(s.value, '-')*2+1 == len(s.value) // as NQPV-LPSP is
	isSetOff := s.isAlone || followsColon(s.left) && !hasText(s.right)
	return s.shape == sixDigits && (isSetOff || strings.Count(s.Text, s.value) == 1) || s.shape == digits && s.isAlone ||
		isSetOff && !s.couldBeName() && (s.shape == scrambled && hasDigit(s.value) || s.isAlone && isInHalves)
}

// couldBeName reports whether s could be a user's name, as anything short with small letters can
// unless it is hexadecimal. Only words that are tied to it closely make such a value a code.
func (s *sighting) couldBeName() bool {
	const longestName = 24
	return len(s.value) <= longestName && strings.ContainsFunc(s.value, isLower) && strings.Trim(s.value, "0123456789abcdef") != ""
}

// isQuantity reports whether a sign or a unit makes s an amount, or a number of another kind.
func (s *sighting) isQuantity() bool {
	if !s.isAlone && (strings.ContainsRune(`+/\`, lastRune(s.left)) || firstRune(s.right) == '#' ||
		lastRune(s.left) == '#' && !s.roleBefore(s.span).Has(vocab.Code|vocab.Is)) {
		return true
	}
	if strings.ContainsRune("*•", lastRune(s.left)) && hasText(s.left) && !strings.Contains(s.right, "*") {
		return true // the end of a masked card or phone number
	}
	rest := strings.TrimLeftFunc(s.right, isBlank)
	sign, unit := lastRune(strings.TrimRightFunc(s.left, isBlank)), firstRune(rest)
	if unicode.Is(unicode.Sc, sign) || unicode.Is(unicode.Sc, unit) || strings.ContainsRune("©№〒☎", sign) || unit == '%' {
		return true
	}
	return rest != "" && isNumber(s.value) && s.roleAt(s.end+len(s.right)-len(rest)).Has(vocab.Unit)
}

// isInLinkText reports whether s is among other words of a link, as in the title of a ticket.
func (s *sighting) isInLinkText() bool {
	a, ok := s.anchorAt(s.start)
	return ok && s.level == htmltext.Plain &&
		(hasText(s.Text[max(a.Start, s.start-len(s.left)):s.start]) || hasText(s.right[:max(0, min(len(s.right), a.End-s.end))]))
}

// isPartOfName reports whether s goes with a capitalised word, as in "RFC 6238" or "80331 München".
func (s *sighting) isPartOfName() bool {
	next, isSpaced := strings.CutPrefix(s.right, " ")
	return s.followsName() ||
		s.level == htmltext.Plain && isSpaced && unicode.IsUpper(firstRune(next)) && !s.roleAfter(s.span).Has(notAName)
}

// notAName is the words that may have a capital, and yet are no name.
const notAName = vocab.Code | vocab.Enter | action

func (s *sighting) followsName() bool {
	previous := lastWord(strings.TrimSuffix(s.left, " "))
	return s.level == htmltext.Plain && strings.ContainsFunc(previous, unicode.IsUpper) && !s.roleBefore(s.span).Has(notAName) &&
		s.words(s.before(s.span, 0)) > 1 // any word has a capital at the start of a sentence
}

// isInData reports whether s is in a line of a program, a log or JSON.
func (s *sighting) isInData() bool {
	return strings.Contains(s.left, "{") || strings.Contains(s.right, "}") || strings.Contains(s.left, `":`) ||
		strings.HasPrefix(s.right, `":`) || strings.HasPrefix(s.right, "()") ||
		strings.HasSuffix(s.right, ";")
}

// isInSignature reports whether s is in the block of short lines that ends a mail, or near it.
func (s *sighting) isInSignature() bool {
	const longestSignature, longestLine = 200, 6 // bytes, words
	lineStart := s.start - len(s.left)
	if s.isAlone && s.level != htmltext.Plain || len(s.Text)-s.end > longestSignature || lineStart < 2 || s.Text[lineStart-2] == '\n' {
		return false
	}
	above, _ := s.line(span{lineStart - 1, lineStart})
	return hasText(above) && !followsColon(above) && s.words(span{lineStart - 1 - len(above), lineStart}) <= longestLine &&
		s.words(span{lineStart, s.start}) <= longestLine/2 && !s.roles(span{lineStart, s.start}).Has(action|vocab.Enter)
}

// followsSignOff reports whether the line before s could be the name that ends a letter.
func (s *sighting) followsSignOff() bool {
	const longestName = 2 // words
	return s.isAlone && s.leadIn.start > 0 && s.level == htmltext.Plain && s.words(s.leadIn) <= longestName &&
		isLetterOrMark(lastRune(strings.TrimSpace(s.slice(s.leadIn))))
}

// isEmphasised reports whether s is bold or large, or set apart as plain text does it: *1234*, 【1234】.
func (s *sighting) isEmphasised() bool {
	left := strings.TrimRight(s.left, " ")
	isIndex := strings.HasSuffix(left, "[") && isAlnum(lastRune(left[:len(left)-1]))
	return s.level != htmltext.Plain || !isIndex && strings.ContainsRune("*`\"“„«「【[>", lastRune(left)) &&
		strings.ContainsRune("*`\"”“»」】]<", firstRune(strings.TrimLeft(s.right, " ")))
}

// standsOut reports whether s is emphasised, or alone on a line of the body.
func (s *sighting) standsOut(m *mail) bool {
	return s.isAlone && s.document != m.subject || s.isEmphasised()
}

// isHandedOver reports whether the mail opens by giving s to its reader, as in "Your code is 1234."
// Whatever follows may be no more than a footer or a quotation.
func (s *sighting) isHandedOver() bool {
	return s.start <= s.opening && s.noun.Has(vocab.Code) && !s.couldBeWord() && endsClause(s.right) &&
		!s.isInQuotes() && (!s.isEnglish || followsColon(s.left) || s.addressesReader())
}

// isInQuotes reports whether s is in a phrase that somebody is quoted as saying.
func (s *sighting) isInQuotes() bool {
	return strings.ContainsRune(`"”“»`, firstRune(strings.TrimPrefix(s.right, "."))) && !s.isEmphasised()
}

// isPointedAt reports whether s stands where a code would, though no known word names it: apart
// from the text, at the start of the mail, after an "is" or a colon, or in a sentence on signing in.
func (s *sighting) isPointedAt(m *mail) bool {
	const longestName = 2 // words
	switch {
	case len(s.value) > longestPlain, s.followsSignOff():
		return false
	case s.standsOut(m):
		return true
	case !isNumber(s.value):
		return false
	case followsColon(s.slice(s.leadIn)): // unless other words name it, as in "Your badge: 1234"
		return s.opensMail(s.leadIn) && s.words(s.leadIn) <= longestName || s.roles(s.leadIn).Has(signIn|vocab.Once|vocab.Secret) ||
			!s.isEnglish && s.words(s.leadIn) > longestName
	}
	isCount := s.roleAfter(s.span).Has(anyCode) // "250000 passwords"
	return !s.isEnglish && s.roleBefore(s.span).Has(vocab.Is) || s.opensMail(s.span) && !hasText(s.left) ||
		s.shape == sixDigits && s.sentence.Has(anyCode|vocab.Once|signIn) && !isCount && !strings.HasPrefix(s.right, ":") ||
		s.shape == digits && !s.isEnglish && s.sentence.Has(signIn) && m.about.Has(signIn)
}

// endsClause reports whether right, the rest of a line, goes on with no further word.
func endsClause(right string) bool { return !isText(firstRune(strings.TrimLeftFunc(right, isBlank))) }
