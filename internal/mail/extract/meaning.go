package extract

import (
	"slices"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// interpret settles what the known words of one sentence mean there, and returns those that count.
// Afterwards the role Code marks only what may be a one-time code, and Code with Once what surely is.
func (d *document) interpret(hits []vocab.Hit, sentence span) []vocab.Hit {
	hits = slices.DeleteFunc(hits, d.isInsideToken)
	isCopyright := strings.Contains(d.slice(sentence), "©") // whose words are the sender's name
	for i := range hits {
		if d.isBrand(hits, i, sentence) || isCopyright && hits[i].Role.Has(commerce) {
			hits[i].Role = vocab.Neutral
		}
	}
	d.interpretCodes(hits)
	d.interpretNumbers(hits) // last, so that "digits" does not turn "code" into another kind
	return hits
}

// isInsideToken reports whether a hit is only a part of an address, a domain, a user name or a random
// value, as in "Booking.com", "signup-test-7" and "PAY4X7". A code may still follow its name with no
// blank, as in "PIN1234".
func (d *document) isInsideToken(hit vocab.Hit) bool {
	const longestToken = 64
	isPart := func(r rune) bool { return isAlnum(r) || strings.ContainsRune("._+@-", r) }
	word, before, after := d.Text[hit.Start:hit.End], d.Text[max(0, hit.Start-longestToken):hit.Start], d.Text[hit.End:min(len(d.Text), hit.End+longestToken)]
	if !isAlnum(lastRune(word)) {
		return false
	}
	head := before[len(strings.TrimRightFunc(before, isPart)):]
	tail := strings.TrimLeftFunc(after[:len(after)-len(strings.TrimLeftFunc(after, isPart))], isLetter)
	switch {
	case strings.Contains(head+tail, "@"),
		strings.HasSuffix(head, ".") && isLower(lastRune(head[:len(head)-1])) && isLower(firstRune(word)),
		len(tail) > 2 && tail[0] == '.' && isLower(rune(tail[1])) && isLower(rune(tail[2])):
		return true
	case hasDigit(tail):
		return !hit.Role.Has(vocab.Code) || strings.ContainsFunc(strings.Split(tail, ".")[0], isLetter)
	}
	return hasDigit(head) && isLetter(firstRune(word)) && (isDigit(lastRune(head)) || isLetter(firstRune(head)) && lastRune(head) != '.')
}

// isBrand reports whether a word such as "Trip" is a name, as in "your Trip Planner code" and "your
// code for Trip Planner": it has a capital in mid-sentence, and the "code" near it has none.
func (d *document) isBrand(hits []vocab.Hit, i int, sentence span) bool {
	const longestName = 3 // words
	hit := hits[i]
	word, before := d.Text[hit.Start:hit.End], span{max(sentence.start, hit.Start-reach), hit.Start}
	if !hit.Role.Has(commerce|vocab.Label|vocab.Refuse|vocab.Notice) ||
		!isUpper(firstRune(word)) || !isLower(lastRune(word)) || !hasText(d.slice(before)) {
		return false
	}
	for _, noun := range hits[max(0, i-longestName):min(len(hits), i+1+longestName)] {
		gap := span{min(hit.End, noun.End), max(hit.Start, noun.Start)}
		if !noun.Role.Has(vocab.Code) || !isLower(firstRune(d.Text[noun.Start:])) || !d.isPhrase(gap, longestName) {
			continue
		}
		// Senders write "your Discount code" too, so such a word is a name only beside another.
		followsName := isUpper(firstRune(lastWord(strings.TrimSuffix(d.slice(before), " ")))) && d.words(before) > 1
		return !hit.Role.Has(vocab.Promo) || followsName || noun.Start > hit.Start && d.words(gap) > 0
	}
	return false
}

// isPhrase reports whether s is at most so many words, with no punctuation or number between.
func (d *document) isPhrase(s span, words int) bool {
	return s.end-s.start <= reach && !strings.ContainsFunc(d.slice(s), endsPhrase) && d.words(s) <= words
}

// oneTime is what makes a noun a one-time code.
const oneTime = vocab.Once | signIn

// interpretCodes judges each "code" and "password" by the words on either side of it, since
// languages differ in where they put a qualifier.
func (d *document) interpretCodes(hits []vocab.Hit) {
	for i := range hits {
		role := &hits[i].Role
		if !role.Has(vocab.Code | vocab.Password) {
			continue
		}
		switch beside, near := d.neighbours(hits, i); {
		case role.Has(vocab.Password):
			if beside.Has(vocab.Once) {
				*role |= vocab.Code | vocab.Once
			}
		case beside.Has(vocab.Label|commerce) && !beside.Has(oneTime):
			*role = vocab.OtherCode
		case (beside | near).Has(oneTime):
			*role |= vocab.Once
		}
	}
}

// interpretNumbers judges each "number", "key" and "token". One that nothing qualifies keeps its role.
func (d *document) interpretNumbers(hits []vocab.Hit) {
	for i := range hits {
		role := &hits[i].Role
		if !role.Has(vocab.Number) {
			continue
		}
		switch beside, near := d.neighbours(hits, i); {
		case beside.Has(vocab.Label | vocab.Account | commerce):
			*role = vocab.Label
		case beside.Has(oneTime):
			*role = vocab.Code | vocab.Once
		case beside.Has(vocab.Code), near.Has(vocab.Verify):
			*role = vocab.Code
		}
	}
}

// neighbours returns the roles of the words that qualify hits[i]: those beside it, with at most a
// preposition or a "confirmation" between, and those a little further off.
func (d *document) neighbours(hits []vocab.Hit, i int) (beside, near vocab.Role) {
	const besideWords, nearWords = 1, 3
	beside = hits[i].Role
	for _, step := range [...]int{-1, 1} {
		distance := 0
		for j := i + step; 0 <= j && j < len(hits) && distance <= nearWords && max(j-i, i-j) <= 2*nearWords; j += step {
			gap := span{hits[min(j, j-step)].End, hits[max(j, j-step)].Start}
			if gap.end-gap.start > reach || strings.ContainsFunc(d.slice(gap), endsPhrase) {
				break
			}
			switch distance += d.words(gap); {
			case hits[j].Role.Has(vocab.Expiry): // "expires in" labels a number, but not a code
			case distance <= besideWords:
				beside |= hits[j].Role
			case distance <= nearWords:
				near |= hits[j].Role
			}
			if hits[j].Role.Has(vocab.Is | vocab.English) { // a qualifier is not beyond these
				distance = max(distance, besideWords)
			}
			if !hits[j].Role.Has(vocab.Confirm | vocab.Proceed) {
				distance++
			}
		}
	}
	return beside, near
}

func endsPhrase(r rune) bool {
	return r != ' ' && !isLetter(r) && (unicode.IsDigit(r) || strings.ContainsRune(":,;|[]\t：，、،【】", r))
}
