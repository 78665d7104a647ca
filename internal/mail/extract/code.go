package extract

import (
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/htmltext"
	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// codes weighs every occurrence of a possible code. The features below are all there are.
func (m *mail) codes(none evidence) []Candidate {
	sightings := m.sightings()
	hasSureShape := slices.ContainsFunc(sightings, func(s sighting) bool {
		return s.wording.presents() && !s.couldBeWord() && !s.roles(s.ownSentence()).Has(vocab.Promo)
	})
	namesCoupon := slices.ContainsFunc(sightings, func(s sighting) bool {
		return s.wording == otherCode || s.wording.presents() && s.roles(s.before(s.span, 0)).Has(vocab.Promo)
	})
	all := make([]Candidate, len(sightings))
	for i := range sightings {
		s, e := &sightings[i], none
		if all[i].Value = s.value; s.isRuledOut(m) {
			continue // it may be listed, but is never the answer
		}
		s.sentence, s.near = s.roles(s.leadIn)|s.roles(s.after(s.span, 0)), s.neighbourhood(m)
		s.weighWording(&e, m)
		s.weighSignIn(&e, m)
		s.weighDiscussion(&e, m)
		s.weighGrammar(&e, m)
		s.weighOffer(&e, m, namesCoupon)
		s.weighTrade(&e, m, namesCoupon)
		s.weighShape(&e, m, hasSureShape)
		s.weighPlace(&e, m)
		all[i] = e.candidate(s.value)
	}
	return all
}

// isRuledOut reports whether s is plainly something else than the code to type now.
func (s *sighting) isRuledOut(m *mail) bool {
	return s.wording == otherNumber || s.inList || s.isReplaced || s.isBelowCode || s.isSpent(m) || s.isField()
}

// weighWording asks what the words of its sentence call s.
func (s *sighting) weighWording(e *evidence, m *mail) {
	e.pro("code: named, or to be typed", s.wording == namedBefore || s.wording == namedAfter || s.wording == toBeTyped)
	e.pro("code: follows an action", s.wording == afterAction)
	e.pro("code: set apart near the word", s.wording == setApart)
	e.pro("code: named as another kind, but guarded", s.wording == otherCode && !s.sentence.Has(vocab.Promo) &&
		(m.says.Has(vocab.Secret) || m.about.Has(signIn) && m.says.Has(guard|vocab.Expiry)))
	e.con("code: named as an unknown kind", s.wording == namedBefore && s.hasUnknownQualifier(m))
	if s.hasWeakNoun() && (s.noun.Has(vocab.Number) || s.isEnglish || m.about.Has(vocab.Label)) {
		hasPurpose := m.says.Has(signIn|vocab.Once|vocab.Secret|vocab.Enter) || m.isShortLived() ||
			m.asksForAction() && followsColon(s.left) || m.says.Has(vocab.Disown) && s.standsOut(m)
		e.con("code: a mere number or password, and no signing in", !hasPurpose)
	}
	e.pro("code: replaces a quoted one", s.replacesQuoted)
}

// weighSignIn asks what shows that this is a sign-in mail. It counts only for a candidate that
// is presented or stands out, or else every number in such a mail would gain by it.
func (s *sighting) weighSignIn(e *evidence, m *mail) {
	isDisplayed := s.level == htmltext.Display && isNumber(s.value) && len(s.value) <= longestPlain &&
		m.about.Has(signIn) && !m.isNotice
	e.pro("code: the only one, in a mail that promises one",
		s.isSole && (m.promisesCode() && (m.length <= shortMail || m.about.Has(vocab.Code) || s.standsOut(m)) || isDisplayed) &&
			!s.near.Has(vocab.Promo) && s.document != m.subject)
	e.pro("code: the only one, pointed at, in a mail that hints at one",
		s.isSole && s.wording == unmentioned && (!m.promisesCode() || s.document == m.subject) &&
			(m.hintsAtCode() && s.isPointedAt(m) || s.isAlone && s.document == m.subject && m.says.Has(vocab.Code)))
	if !s.wording.presents() && !s.standsOut(m) {
		return
	}
	warnings := s.nearby(2, 4)
	e.pro("code: one-time, or for signing in", s.noun.Has(vocab.Once) || s.wording.presents() && s.sentence.Has(action|vocab.Proceed))
	e.pro("code: to be kept secret, or expires", warnings.Has(vocab.Secret) || warnings.Has(vocab.Ignore) && warnings.Has(vocab.Disown) ||
		s.near.Has(vocab.Expiry) && !s.near.Has(vocab.Promo) && (s.near|m.about).Has(anyCode|action|vocab.Enter))
}

// weighDiscussion asks whether the mail only talks of codes, as discussions and notices do.
func (s *sighting) weighDiscussion(e *evidence, m *mail) {
	isPromised := m.about.Has(vocab.Code | signIn)
	e.con("code: in a discussion", m.isDiscussion && !m.namesCode && !s.replacesQuoted && !s.isHandedOver())
	if m.length > shortMail && !isPromised && (m.isCommercial || !s.isHandedOver()) {
		hasPurpose := m.namesCode || s.sentence.Has(signIn)
		isBuried := m.length > longMail && s.start > s.opening && !s.noun.Has(vocab.Once)
		e.con("code: the mail is not short, and promises none", !hasPurpose || isBuried)
	}
	if s.wording == namedBefore {
		hasPurpose := s.sentence.Has(vocab.Proceed) || !m.hasOtherTopic()
		e.con("code: the mail has another topic", !hasPurpose && !s.standsOut(m) && !s.isPlainlyNamed())
	}
	if s.wording == toBeTyped && !s.isAlone && !isPromised {
		e.con("code: to be typed, but not as a code", !s.isTypedAsCode(m))
	}
}

// weighGrammar asks whether an English sentence hands s over, or only mentions it.
func (s *sighting) weighGrammar(e *evidence, m *mail) {
	if !s.isEnglish || followsColon(s.left) {
		return
	}
	isBare := s.isAlone || strings.HasSuffix(s.left, " - ") // a label and a value, and no sentence
	isPromised := m.promisesCode() && s.roleBefore(s.span).Has(vocab.Is)
	e.con("code: not addressed to the reader", !m.says.Has(action|guard|vocab.Expiry|vocab.Once) &&
		s.wording != toBeTyped && !isBare && !isPromised && !s.addressesReader())
	hasPurpose := s.sentence.Has(action|vocab.Proceed|vocab.Enter) || s.near.Has(vocab.Once|vocab.Expiry|vocab.Secret)
	e.con("code: its sentence runs on", s.wording == namedBefore && !endsClause(s.right) && !s.isEmphasised() && !hasPurpose)
}

// weighOffer asks whether s is a coupon. If the mail names another value as its coupon, words about
// offers belong to that one.
func (s *sighting) weighOffer(e *evidence, m *mail, namesCoupon bool) {
	isDiscounted := m.about.Has(vocab.Promo) && strings.Contains(m.subject.Text, "%")                      // a mere word could be a brand's
	looksLikeCoupon := s.shape == numberedWord && (isDiscounted || s.near.Has(vocab.Promo) && s.noun == 0) // as SAVE20 does
	isToBeRedeemed := m.about.Has(vocab.Promo) && s.sentence.Has(vocab.Enter) && !m.namesCode && !m.isGuarded()
	isInOffer := s.sentence.Has(vocab.Promo) || strings.Contains(s.slice(s.ownSentence()), "%")
	isBesideOffer := s.near.Has(vocab.Promo) && !m.about.Has(signIn) && !namesCoupon
	e.con("code: an offer is near", (looksLikeCoupon || isToBeRedeemed) && !m.about.Has(signIn|vocab.Code) ||
		(isInOffer || isBesideOffer) && !s.isForSignIn())
}

// weighTrade asks whether s belongs to an order or a booking.
func (s *sighting) weighTrade(e *evidence, m *mail, namesCoupon bool) {
	if m.isGuarded() || m.about.Has(signIn) {
		return
	}
	isMerelyShown := s.isAlone && !s.near.Has(action) && !s.sentence.Has(vocab.Enter) && (s.wording == setApart || !followsColon(s.slice(s.leadIn)))
	e.con("code: a long key, bought or merely shown", len(s.value) > longestTyped && !m.about.Has(vocab.Code|vocab.Password) &&
		(s.near.Has(vocab.Trade) || m.about.Has(commerce) || isMerelyShown))
	if m.namesCode || s.isForSignIn() {
		return
	}
	confirmsTrade := s.sentence.Has(vocab.Confirm) && m.says.Has(vocab.Trade) && !s.sentence.Has(vocab.Account)
	e.con("code: trade is near", confirmsTrade ||
		s.near.Has(vocab.Trade) && !namesCoupon && (m.isCommercial || s.wording != toBeTyped || !s.standsOut(m)))
	isToBeSpent := s.sentence.Has(vocab.Enter) && !m.says.Has(signIn) && (s.noun == 0 && m.about.Has(commerce) || m.about.Has(vocab.OtherCode))
	earlier := span{0, s.leadIn.start}
	followsDetails := s.words(earlier) > longestGreeting || strings.Contains(s.slice(earlier), ":")
	goesWithSubject := followsDetails || s.near.Has(commerce|vocab.Label|vocab.Confirm|vocab.Proceed)
	e.con("code: the subject is commercial, and so is the body", m.about.Has(commerce) && goesWithSubject || isToBeSpent)
}

// weighShape asks how much s looks like a code. A random value can look like a year or a name, so
// where the words present it, all that counts is whether it could be one of them.
func (s *sighting) weighShape(e *evidence, m *mail, hasSureShape bool) {
	if !s.wording.presents() {
		return
	}
	isCalledCode := (s.noun | m.says).Has(vocab.Code) || s.roles(s.after(s.span, 0)).Has(signIn) || s.wording == toBeTyped && m.asksForAction()
	isPointedAt := s.isEmphasised() || s.isAlone && s.roles(s.leadIn).Has(vocab.Enter) || m.about.Has(signIn) && followsColon(s.slice(s.leadIn))
	e.con("code: has letters, and is not called a code", !isNumber(s.value) && !isCalledCode && (s.shape == word || !isPointedAt))
	e.con("code: could be a word, beside one that could not", hasSureShape && s.couldBeWord())
	if s.shape == word {
		isIntroduced := followsColon(s.slice(s.leadIn)) || (s.roleBefore(s.span) | s.roleAfter(s.span)).Has(vocab.Is|vocab.Code|vocab.Enter)
		e.con("code: a capitalised word that nothing points at", isUpper(firstRune(s.value)) && !isIntroduced)
		e.con("code: a word, and its sentence gives no purpose", !s.standsOut(m) && !s.sentence.Has(action|vocab.Once|vocab.Expiry) && !s.near.Has(vocab.Secret) &&
			(!endsClause(s.right) || !s.sentence.Has(vocab.Code) || !m.about.Has(vocab.Code|signIn)))
	}
}

// weighPlace asks how s stands on the page.
func (s *sighting) weighPlace(e *evidence, m *mail) {
	e.pro("code: stands out", s.standsOut(m))
	e.pro("code: six digits, alone in a short mail", s.shape == sixDigits && s.isAlone && s.wording == unmentioned &&
		m.length <= shortMail && !m.says.Has(commerce) && !s.followsSignOff() && (s.isSole || m.about.Has(signIn) && m.isGuarded()))
	e.con("code: in data, or in the text of a link", s.isInData() || s.isInLinkText())
	e.con("code: among other numbers, or in a signature", s.wording != namedBefore &&
		(s.inRow || s.hasPeer || strings.HasSuffix(s.left, ") ") || s.wording != toBeTyped && s.isInSignature()))
	e.pro("code: the language has no list, and it looks like a code", m.isUnlisted && s.wording == unmentioned && s.document != m.subject &&
		!m.says.Has(commerce) && !s.isInSignature() && !s.followsSignOff() && s.looksLikeCode())
}
