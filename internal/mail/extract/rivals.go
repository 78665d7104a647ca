package extract

import (
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/mail/htmltext"
	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// These functions compare a mail's sightings with each other.

// markLists marks values that come in a list, as backup codes do, and numbers that stand alone in
// the same way as another.
func markLists(all []sighting) {
	var lastAlone *sighting
	for i := range all {
		s := &all[i]
		if i >= 2 && s.follows(&all[i-1]) && all[i-1].follows(&all[i-2]) {
			s.inList, all[i-1].inList, all[i-2].inList = true, true, true
		}
		if i >= 1 && s.isAlone && all[i-1].isAlone && s.follows(&all[i-1]) && s.start-all[i-1].end == len("\n") {
			s.inList, all[i-1].inList = true, true
		}
		if !s.isAlone || !isNumber(s.value) {
			continue
		}
		if lastAlone != nil && lastAlone.value != s.value && lastAlone.level == s.level {
			s.hasPeer, lastAlone.hasPeer = true, true
		}
		lastAlone = s
	}
}

func (s *sighting) follows(previous *sighting) bool {
	return len(s.value) == len(previous.value) && s.value != previous.value &&
		!strings.ContainsFunc(s.Text[previous.end:s.start], unicode.IsLetter)
}

// markQuoted finds a new code above a quoted old one, which is often the better worded of the two.
func markQuoted(all []sighting) {
	var old *sighting
	for i := range all {
		if s := &all[i]; old == nil && s.start >= s.history && s.wording.presents() && s.shape != word {
			old = s
		}
	}
	if old == nil {
		return
	}
	hasNewer := false
	for i := range all {
		s := &all[i]
		if s.start < s.history && s.value != old.value && len(s.value) == len(old.value) && !s.wording.namesOther() &&
			(isNumber(s.value) == isNumber(old.value) || s.wording.presents()) {
			s.replacesQuoted, hasNewer = true, true
		}
		s.isReplaced = hasNewer && s.start >= s.history
	}
}

// markBelowCode marks what merely stands on a line below the code, such as the hash that tells a phone
// which app a text message is for.
func markBelowCode(all []sighting) {
	given := ""
	for i := range all {
		s := &all[i]
		isPointedAt := followsColon(s.slice(s.leadIn)) || s.roleBefore(s.span).Has(vocab.Is)
		s.isBelowCode = given != "" && s.value != given && s.isAlone && s.level == htmltext.Plain && !isPointedAt
		if given == "" && s.wording == namedBefore && s.noun.Has(vocab.Code) && isPointedAt && isNumber(s.value) {
			given = s.value
		}
	}
}

// markSoleCode marks the sightings of the only value that is not labelled as something else, and is
// no part of a name, an address or a phone number.
func markSoleCode(all []sighting) {
	var sole []*sighting
	for i := range all {
		s := &all[i]
		if !s.isPlausible() {
			continue
		}
		if len(sole) > 0 && sole[0].value != s.value {
			return
		}
		sole = append(sole, s)
	}
	for _, s := range sole {
		s.isSole = true
	}
}

func (s *sighting) isPlausible() bool {
	switch {
	case s.wording.presents() && s.shape != word:
		return true
	case !hasDigit(s.value), s.start > s.footer, (s.shape == numberedWord || s.couldBeName() && !s.isEmphasised() || isDate(s.value)) && !s.isAlone,
		isYear(s.value) && !s.isEnglish && !s.isAlone && !s.isEmphasised() && !s.opensMail(s.span) && s.roleBefore(s.span) == 0:
		return false
	}
	return !s.wording.namesOther() && !s.inRow && !s.isPartOfName() && !s.isInSignature()
}
