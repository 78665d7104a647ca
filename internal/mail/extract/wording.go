package extract

import (
	"slices"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/mail/vocab"
	"github.com/latchkey/latchkey/internal/text"
)

// A wording is how the words around a possible code speak of it.
type wording uint8

const (
	unmentioned wording = iota
	otherCode           // "Your promo code is 1234"
	otherNumber         // "Order 1234"

	// The rest present it as the code.
	namedBefore // "Your code is 1234", "The code to sign in to Acme: 1234"
	namedAfter  // "1234 is your code"
	toBeTyped   // "Enter 1234"
	afterAction // "Sign in with 1234", "To verify your address: 1234"
	setApart    // on a line of its own, a few sentences from the word "code"
)

// presents reports whether the words offer the value as the code, whatever it looks like.
func (w wording) presents() bool { return w >= namedBefore }

func (w wording) namesOther() bool { return w == otherCode || w == otherNumber }

const (
	commas = ",，、،"
	// anyCode is the nouns that can name a code.
	anyCode = vocab.Code | vocab.Number | vocab.Password
)

// readWording returns the wording, and the roles of the noun that names s, if there is one.
func (s *sighting) readWording(m *mail) (wording, vocab.Role) {
	before, after := s.leadIn, s.after(s.span, 0)
	earlier, noun := s.readLeadIn(before)
	if earlier == namedBefore || earlier.namesOther() {
		return earlier, noun
	}
	if later, noun := s.readSequel(after); later != unmentioned {
		return later, noun
	}
	switch {
	case s.isToBeTyped(before, after):
		return toBeTyped, 0
	case s.followsAction(m, before):
		return afterAction, 0
	case s.isAlone:
		near := s.roles(s.before(s.span, 3)) | s.roles(s.after(s.span, 1))
		if s.shape == word && isUpper(firstRune(s.value)) && !s.roles(before).Has(vocab.Enter) {
			break // a name
		}
		if near.Has(vocab.Code) || near.Has(vocab.Enter) && !near.Has(vocab.Click) && s.shape != word {
			return setApart, 0
		}
	}
	return earlier, 0
}

// findLeadIn returns the text that introduces s: its sentence so far or, when that says no more
// than "Here it is:", the sentence before too.
func (s *sighting) findLeadIn() span {
	const empty = vocab.English | vocab.Is | vocab.Click
	own, previous := s.before(s.span, 0), s.before(s.span, 1)
	refersBack := endsClause(s.right) && s.shape != word && s.roleBefore(s.span).Has(vocab.Is) && s.count(empty, own) == s.words(own)
	if hasText(s.slice(own)) && !refersBack {
		return own
	}
	if endsClause(s.right) || followsColon(s.slice(previous)) && s.shape != word {
		return previous
	}
	return own
}

// readLeadIn finds the nearest word before s that names it.
func (s *sighting) readLeadIn(leadIn span) (wording, vocab.Role) {
	const mostWords = 20
	hits := s.hitsIn(leadIn)
	hits = hits[max(0, len(hits)-mostWords):]
	for i, hit := range slices.Backward(hits) {
		gap := span{min(hit.End, s.start), s.start}
		switch {
		case hit.Role.Has(vocab.Code):
			if s.isTiedBy(gap) {
				return namedBefore, hit.Role
			}
			return unmentioned, 0
		case hit.Role.Has(vocab.Preposition) && strings.TrimSpace(s.slice(gap)) == "":
			return otherNumber, 0
		case hit.Role.Has(vocab.OtherCode):
			if s.isNamedByOtherCode(gap) {
				return otherCode, 0
			}
		case hit.Role.Has(vocab.Number | vocab.Password): // which is what several languages call a code
			isPointedAt := isNumber(s.value) || s.isAlone || s.isEmphasised() || followsColon(s.slice(gap)) ||
				s.roleBefore(s.span).Has(vocab.Is) || s.roles(leadIn).Has(vocab.Enter)
			if isPointedAt && s.isTiedBy(gap) && !hasDigit(s.slice(gap)) && !s.roles(span{leadIn.start, hit.Start}).Has(vocab.Code) {
				return namedBefore, hit.Role
			}
		case hit.Role.Has(vocab.Label | vocab.Account | commerce):
			if s.isLabelledBy(hit.Role, gap) && !s.isNamedEarlier(hit.Role, gap, hits[:i]) {
				return otherNumber, 0
			}
		}
	}
	return unmentioned, 0
}

// isTiedBy reports whether the text between a noun and s makes s the thing that the noun names.
func (s *sighting) isTiedBy(gap span) bool {
	const farthestWord = 6 // words from its noun, for a value that could be one
	between, words := s.slice(gap), s.words(gap)
	switch {
	case s.isAlone, followsColon(between) && !strings.HasSuffix(between, "::"):
		return true
	case s.shape == word && words > farthestWord:
		return false
	case s.roleBefore(s.span).Has(vocab.Is), strings.HasSuffix(between, " = "), !s.isEnglish && strings.HasSuffix(between, " — "), s.isEmphasised() && (hasDigit(s.value) || words <= 1):
		return true
	case words == 0 && !s.isEnglish && !hasDigit(s.value) && !endsClause(s.right) && !s.isAmongOtherScript() && !s.roles(s.leadIn).Has(vocab.Enter):
		return false // "a wrong CSRF token", in a language that puts the noun first
	case words == 0:
		return !strings.ContainsAny(between, ".;?。") && (s.shape != word || s.isAmongOtherScript() || s.isObjectOfEnter())
	case s.isEnglish, s.couldBeName(), s.shape == word && !s.isAmongOtherScript():
		return false
	}
	// Other languages have a verb here that is not listed, and their qualifiers follow the noun.
	words -= s.count(action|vocab.Proceed|vocab.Once|vocab.Account|vocab.Neutral, gap)
	hasRival := hasDigit(between) && !s.roles(gap).Has(vocab.Account|vocab.Trade) // and not "for order 1234"
	return words <= 1 && !strings.ContainsAny(between, commas+".;(!?。") ||
		endsClause(s.right) && !strings.ContainsAny(between, commas+"(") && !hasRival &&
			(s.shape == sixDigits || s.roles(s.leadIn).Has(action|vocab.Once))
}

func (s *sighting) isNamedByOtherCode(gap span) bool {
	farthest := 6 // words
	if s.isAlone || followsColon(s.slice(gap)) {
		farthest *= 2
	}
	return s.words(gap) <= farthest && !strings.ContainsAny(s.slice(gap), commas)
}

// isLabelledBy reports whether a word such as "order" is close enough to s to name it.
func (s *sighting) isLabelledBy(label vocab.Role, gap span) bool {
	farthest := 2 // words
	switch {
	case label.Has(vocab.Expiry): // "valid for 3600"
		farthest = 0
	case !label.Has(vocab.Label | commerce): // "account 1234"
		farthest = 1
	}
	between, words := s.slice(gap), s.words(gap)
	isAbbreviated := words == 0 && label.Has(vocab.Label) && len(lastWord(s.Text[:gap.start])) <= len("cust") // as in "Ref."
	sentenceEnded := strings.ContainsAny(between, "!?。") || s.isAlone && strings.Contains(between, ".") && !isAbbreviated
	return words <= farthest && !sentenceEnded &&
		!strings.ContainsAny(between, commas) && !hasDigit(between) && !s.roles(gap).Has(vocab.Enter)
}

// isNamedEarlier reports whether a label only says what s is for, because earlier words have begun
// to name it: "the code for your order is 1234", but not "the code for order 1234".
func (s *sighting) isNamedEarlier(label vocab.Role, gap span, earlier []vocab.Hit) bool {
	isTied := s.isAlone || followsColon(s.slice(gap)) || s.roleBefore(s.span).Has(vocab.Is) || !s.isEnglish && s.words(gap) > 0
	if !isTied {
		return false
	}
	names := vocab.Code | vocab.OtherCode
	if !label.Has(vocab.Label | commerce) {
		names |= vocab.Number | vocab.Enter | action // "to verify your account: 1234"
	}
	return slices.ContainsFunc(earlier, func(hit vocab.Hit) bool {
		return hit.Role.Has(names) && !strings.ContainsAny(s.Text[hit.End:max(hit.End, gap.start)], "(（:：")
	})
}

// readSequel finds a noun after s that names it, as in "1234 is your code".
func (s *sighting) readSequel(after span) (wording, vocab.Role) {
	const farthest = 8 // words
	noun, ok := s.first(anyCode|vocab.OtherCode, after)
	if !ok {
		return unmentioned, 0
	}
	if code, ok := s.first(vocab.Code, after); ok && !noun.Role.Has(vocab.OtherCode) {
		noun = code
	}
	gap := span{s.end, noun.Start}
	between, words := s.slice(gap), s.words(gap)
	isOutside := strings.ContainsAny(between, ")]") && !strings.ContainsAny(between, "([")
	namesNext := strings.ContainsRune(":：", firstRune(s.Text[noun.End:])) // as in "Acme code: 1234"
	if words > farthest || isOutside || namesNext || strings.Contains(between, ":") || !hasDigit(s.value) && isDigit(firstRune(strings.TrimLeft(between, "】] "))) {
		return unmentioned, 0
	}
	switch {
	case !s.isSubjectOf(gap),
		!noun.Role.Has(vocab.Code|vocab.OtherCode) && words == 0, // "250000 passwords"
		s.shape == word && !s.roles(gap).Has(vocab.English|vocab.Neutral):
		return unmentioned, 0
	case noun.Role.Has(vocab.OtherCode):
		return otherCode, 0
	}
	return namedAfter, noun.Role
}

// isSubjectOf reports whether the text from s up to a noun says that s is that thing. In "ACME
// login code" and "the 2026 tax code" it does not.
func (s *sighting) isSubjectOf(gap span) bool {
	between := s.slice(gap)
	next, hasComma := firstRune(strings.TrimLeft(between, " ")), strings.ContainsAny(between, commas)
	opensClause := s.words(s.before(s.span, 0)) == 0 || s.roleBefore(s.span).Has(vocab.Enter)
	hasVerb := s.roleAfter(s.span).Has(vocab.Is) || strings.HasPrefix(between, " as ") ||
		opensClause && (strings.ContainsRune("-–—", next) || next == '(' && isNumber(s.value))
	switch {
	case s.isEnglish:
		return hasVerb && !hasComma && (opensClause || isNumber(s.value))
	case hasVerb || hasComma:
		return hasVerb && (opensClause || s.shape != word)
	case s.couldBeName() && !s.isEmphasised() && s.words(gap) > 0:
		return false
	case isNumber(s.value), text.Unspaced(firstRune(s.Text[gap.end:])):
		return !s.followsName()
	}
	return hasDigit(s.value) && s.words(gap) > s.count(^vocab.Neutral, gap) // an unknown word may be the verb
}

// isToBeTyped reports whether the mail says to enter s, with the verb before or after it.
func (s *sighting) isToBeTyped(before, after span) bool {
	isPointedAt := (s.isAlone || followsColon(s.slice(before)) && (endsClause(s.right) || hasDigit(s.value))) &&
		!strings.Contains(s.slice(before), "://")
	if hit, ok := s.last(vocab.Enter, before); ok {
		gap := span{hit.End, s.start}
		switch words := s.words(gap); {
		case isPointedAt,
			words == 0 && (s.shape != word || s.isEmphasised() || s.isEnteredToAct(hit, after)),
			words == 1 && !s.couldBeWord() && !s.couldBeName() && !s.roles(gap).Has(vocab.English) && !s.followsName(),
			words <= 2 && !s.isEnglish && isNumber(s.value) && endsClause(s.right) && !s.followsName(): // past "on the site"
			return true
		}
	}
	hit, ok := s.first(vocab.Enter, after)
	return ok && !s.isEnglish && s.words(span{s.end, hit.Start}) <= 1 && !strings.ContainsAny(s.Text[s.end:hit.Start], commas) &&
		(!s.couldBeWord() && !s.couldBeName() || text.Unspaced(firstRune(s.Text[hit.Start:])))
}

// isTypedAsCode reports whether what is to be typed is a code, in a mail whose subject does not say so.
func (s *sighting) isTypedAsCode(m *mail) bool {
	isCommand := isNumber(s.value) && s.words(s.leadIn) <= 1 && !strings.HasPrefix(s.right, " as ") // "Type 1234 into the page."
	isHintedAt := m.says.Has(vocab.Code) || isNumber(s.value) && m.says.Has(action|guard|vocab.Once|vocab.Proceed)
	return isCommand || s.near.Has(vocab.Code|action|vocab.Expiry) || s.sentence.Has(vocab.Proceed) || m.length <= shortMail && isHintedAt
}

// followsAction reports whether s ends a phrase such as "Sign in with", or follows a colon in a
// mail whose subject promises a code.
func (s *sighting) followsAction(m *mail, before span) bool {
	if !endsClause(s.right) || s.shape == word || m.isCommercial && !s.roles(before).Has(vocab.Verify) {
		return false
	}
	const longestName = 5 // words, as in "People ahead of you: 1234"
	verbs := signIn
	if m.about.Has(signIn) {
		verbs |= vocab.Confirm
	}
	hit, ok := s.last(verbs, before)
	isPromised := m.promisesCode() || m.about.Has(signIn) && s.words(before) > longestName && m.hintsAtCode()
	if s.couldBeName() { // "Sign in as patlee77", "Login: patlee77"
		return (s.standsOut(m) || s.roleBefore(s.span).Has(vocab.Is)) && followsColon(s.slice(before)) && (ok || isPromised)
	}
	// Names in capitals, with no "with" between them and the verb, are its objects: "Verify RSA SHA256".
	isJoining := func(r rune) bool { return unicode.IsLetter(r) && !unicode.IsUpper(r) }
	isObject := ok && (s.shape == numberedWord || s.shape == capitals) && !strings.ContainsFunc(s.slice(span{hit.End, s.start}), isJoining)
	return ok && s.words(span{hit.End, s.start}) <= 1 && !s.isAlone && !isObject ||
		followsColon(s.slice(before)) && (ok || isPromised)
}

// nearby returns the roles in the sentences around s.
func (s *sighting) nearby(back, ahead int) vocab.Role {
	return s.roles(span{s.before(s.span, back).start, s.after(s.span, ahead).end})
}

// neighbourhood returns the roles in the two sentences on either side of s. Where the subject or
// the words say what s is for, a later paragraph that sells is an advertisement beside it, unless
// it refers back to s, as "Enter it at checkout" does.
func (s *sighting) neighbourhood(m *mail) vocab.Role {
	near, later := s.nearby(2, 2), s.after(s.span, 2)
	hasPurpose := !m.about.Has(commerce) && (m.about.Has(vocab.Code|signIn) || s.noun.Has(vocab.Once))
	paragraph := strings.Index(s.slice(later), "\n\n")
	if !hasPurpose || paragraph < 0 || len(s.value) > longestTyped {
		return near
	}
	later.start += paragraph
	for _, hit := range s.hitsIn(later) {
		if hit.Role.Has(commerce) && hit.Start < s.footer && s.roles(s.sentenceOf(hit)).Has(vocab.Enter|vocab.Expiry) {
			return near
		}
	}
	return near&^commerce | s.roles(span{s.before(s.span, 2).start, later.start})
}

// isForSignIn reports whether the sentence of s says that it is used once, or to sign in.
func (s *sighting) isForSignIn() bool { return withImplied(s.sentence).Has(vocab.Once | signIn) }

// addressesReader reports whether English words around s say "you" or "your".
func (s *sighting) addressesReader() bool {
	around := s.slice(span{s.before(s.span, 1).start, s.after(s.span, 1).end})
	return strings.Contains(around, "you") || strings.Contains(around, "You") || strings.Contains(around, "YOU")
}

// isPlainlyNamed reports whether s follows its noun with no more than an "is" between, or is said to
// be the reader's. Other words say what else the code is for, as in "The code of the gate is".
func (s *sighting) isPlainlyNamed() bool {
	noun, _ := s.last(anyCode, s.leadIn)
	gap := span{noun.End, s.start}
	return s.words(gap) <= s.count(vocab.Is|vocab.Neutral|vocab.State, gap) || s.addressesReader()
}

// hasUnknownQualifier reports whether a word that the vocabulary does not know says what kind of
// code s is, as in "the tariff code is" and "Code guichet:". A word there that has a capital, or
// follows "your", is likelier the sender's name.
func (s *sighting) hasUnknownQualifier(m *mail) bool {
	noun, ok := s.last(anyCode, s.leadIn)
	if !ok || noun.Role.Has(vocab.Once) {
		return false
	}
	// Most languages' lists are too short to have every word for "your" and "is".
	name := strings.ToLower(s.Text[noun.Start:noun.End])
	if !s.isEnglish && name != "number" && (name != "code" || m.says.Has(action|guard|vocab.Expiry|vocab.Enter)) {
		return false
	}
	isUnknown := func(word string, roles vocab.Role) bool {
		return roles == 0 && len(word) > 2 && strings.TrimFunc(word, isLower) == ""
	}
	lead := strings.TrimSuffix(s.Text[max(0, noun.Start-reach):noun.Start], " ")
	before := lastWord(lead)
	if !noun.Role.Has(vocab.Code | vocab.Password) { // numbers are of many more kinds than codes are
		if s.words(s.before(span{noun.Start, noun.End}, 0)) == 1 {
			before = strings.ToLower(before)
		}
	} else if strings.EqualFold(lastWord(strings.TrimSuffix(lead, " "+before)), "your") {
		return false
	}
	gap := span{noun.End, max(noun.End, s.start)}
	after, isLabel := strings.CutSuffix(strings.TrimSpace(s.slice(gap)), ":")
	return isUnknown(before, s.roleBefore(span{noun.Start, noun.End})) ||
		isLabel && s.Text[noun.End] == ' ' && isUnknown(strings.TrimSpace(after), s.roles(gap))
}
