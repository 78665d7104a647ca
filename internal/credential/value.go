package credential

import (
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/human"
)

const shortest = 8 // a shorter value stands in other texts by chance

// A standard is what a value must look like to be taken. The more its context says, the less is asked.
type standard uint8

const (
	asRandom   standard = iota // drawn at random, as in a cookie of any name
	asToken                    // that, a jumble of letters, or letters with several digits
	asPassword                 // that, or letters with any digit or sign
	asAnything                 // not a short word, as in an Authorization header
)

var (
	// ordinary matches values that stand in a run's output for other reasons: a path, a date, a time
	// stamp, a number in hexadecimal, the name of a class, or what a manual writes in place of a value.
	ordinary = regexp.MustCompile(`^(?:(?:~|\.\.?)?/(?:[a-z][a-z0-9_.-]+|Users)(?:/|$|\?)|[A-Za-z]:\\|\d{4}-\d\d-\d\d(?:$|[T ])|\d{1,13}(?:\.\d+)?$|` +
		`\d\d?-[A-Z][a-z]{2}-\d{4}$|0x[0-9a-f]{1,16}$|(?:com|org|net|io|android|java)\.[a-z]+\.|` +
		`\$(?:[A-Z_][A-Z0-9_]*|[a-z0-9]+_[a-z0-9_]+)$|\$\(|%[A-Z_]+%$|<.*>$|\[.*\]$|(?i:your)[_ -])`)
	// location matches a host and port, an IP or email address, or a file's name.
	location = regexp.MustCompile(`^(?:(?:localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+):\d+|\d+(?:\.\d+){3}|[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}|` +
		`[\w./-]+\.(?:[jt]sx?|json|html|css|png|svg|txt|pem|key|go|py)(?::\d+)*)$`)
	// blankings are what templates and other maskers put in a value.
	blankings = []string{"{{", "${", "***", "xxxxx", "XXXXX", "...", "…", human.Mask}
	// aboutPassword matches what a program keeps under a password's name, other than a password: a label,
	// a selector, a field's name or a rate limit.
	aboutPassword = regexp.MustCompile(`^(?:\pL+[!*]|(?:input)?[#.][a-zA-Z_-]+\d?|[a-z_-]*password[a-z_-]*\d?|\d+/[a-z\d/,]+)$`)
	// identifier matches a name in camel case, such as XOAuth2Token.
	identifier = regexp.MustCompile(`^[A-Z]{0,4}[a-z]{2,}(?:\d{0,3}[A-Z]{1,3}[a-z]{2,})+\d?$`)
	// expression matches a program's way to a value, such as e.token2 or this._state.userId.
	expression = regexp.MustCompile(`^(?:!+[A-Za-z_$][\w$.]*|[+-]*[A-Za-z_$][\w$]*(?:(?:\??\.|\|\||\?\??|[!=]==?|::?|[=+])!?[\w$#]+)+)$`)

	address = regexp.MustCompile(`https?:\\?/[^\s"'&,]*`)
	field   = regexp.MustCompile(`[0-9A-Za-z+/_.~-]+`)
)

// take keeps v if it meets the standard. It returns where the search for triggers goes on: after a value
// that was kept, and otherwise inside it.
func (s *scanner) take(kind Kind, v value, asked standard) int {
	if s.hold(v); s.isCut || len(v.text) < shortest {
		return v.start
	}
	decoded, err := url.PathUnescape(v.text)
	if err != nil {
		decoded = v.text
	}
	// A password may have any signs in it.
	hasFields := isRecord(decoded) && (asked != asPassword || strings.Contains(decoded, "://") || strings.Contains(decoded, `":`))
	switch {
	case hasFields && kind.IsSession():
		// A record may hold a token beside a message or the last page's address. Long parts of a secret
		// are masked too, and a trace whose addresses are masked is of no use.
		for _, part := range field.FindAllString(address.ReplaceAllString(decoded, " "), -1) {
			if meets(part, asRandom) {
				s.keep(kind, value{text: part, start: v.start, end: v.end})
			}
		}
	case !hasFields && meets(decoded, asked):
		if s.keep(kind, v); decoded != v.text {
			v.text = decoded
			s.keep(kind, v)
		}
		return v.end
	}
	return v.start
}

func meets(text string, asked standard) bool {
	const long = 16
	if len(text) < shortest || strings.Trim(text, text[:1]+"-") == "" {
		return false
	}
	var letterCount, digitCount, signCount, blankCount int
	for _, c := range []byte(text) {
		switch {
		case isLetter(c):
			letterCount++
		case isDigit(c):
			digitCount++
		case c <= ' ':
			blankCount++
		case strings.IndexByte("!@#$%^&*+=~", c) >= 0:
			signCount++
		}
	}
	var ok bool
	switch {
	case blankCount > 0:
	case asked != asRandom && letterCount == len(text) && isJumble(text):
		ok = true
	case asked == asAnything:
		ok = digitCount > 0 || letterCount > 0 && len(text) >= long
	case asked == asPassword:
		ok = letterCount > 0 && digitCount+signCount > 0 && !aboutPassword.MatchString(text)
	case asked == asToken:
		ok = letterCount > 0 && digitCount >= 3 || digitCount > 0 && len(text) >= 12 && hasEvenCase(text)
	}
	return (ok || blankCount == 0 && (isRandom(text) || len(text) >= long && isNoPhrase(text))) && !isHarmless(text)
}

var (
	tokenAlphabet = regexp.MustCompile(`^[\w+/-]+=*$`)
	// phrasePart matches what people write between two separators: a word, words in camel case, a short
	// word in capitals, or a number. A word may have a number at its end.
	phrasePart = regexp.MustCompile(`^(?:(?:[A-Z]{0,4}[a-z]+(?:\d?[A-Z][a-z]{1,13})*(?:[A-Z]{2,4})?|[A-Z]{1,14})\d{0,4}|\d{1,4}[a-zA-Z]{0,3}|\d+)$`)
)

// isNoPhrase reports whether text has the alphabet of a token, and a part that nobody would write. It takes
// the one random value in a hundred that has too few changes of case and digits for isRandom.
func isNoPhrase(text string) bool {
	if !tokenAlphabet.MatchString(text) {
		return false
	}
	if strings.Trim(text, digits+"abcdef") == "" {
		return 2*strings.Count(text, "0") <= len(text)
	}
	if hasEvenCase(text) && slices.ContainsFunc(wordsOf(text), func(word string) bool { return len(word) > 4 && !isPronounceable(word) }) {
		return true
	}
	for part := range alphanumericParts(text) {
		if len(part) >= shortest && !phrasePart.MatchString(part) {
			return true
		}
	}
	return false
}

func isHarmless(text string) bool {
	const longestLocation = 100
	isBase64 := text[0] == '/' && hasEvenCase(text)  // and no path
	tail := text[max(0, len(text)-len(".example")):] // a location ends in a suffix or a port
	return slices.ContainsFunc(blankings, func(mark string) bool { return strings.Contains(text, mark) }) ||
		ordinary.MatchString(text) && !isBase64 || len(text) <= longestLocation && strings.ContainsAny(tail, ".:") && location.MatchString(text)
}

// isRecord reports whether a cookie or a stored value has several fields, or is an address.
func isRecord(text string) bool {
	return strings.Contains(text, `":`) || strings.Contains(text, ":/") || strings.Contains(text, `:\/`) ||
		strings.Contains(text, "&") && strings.Count(text, "=") > 1
}

// isRandom tells a value that a program drew from a setting such as "en-US" or "compactListView".
func isRandom(text string) bool {
	const long, longestWord = 16, 20
	switches, length := 0, 0
	for part := range alphanumericParts(text) {
		n := countSwitches(part)
		switch {
		case len(part) < long, 2*strings.Count(part, "0") > len(part):
		case !strings.ContainsAny(part, letters), strings.ContainsAny(part, digits) && !isPronounceable(strings.Trim(part, digits)):
			return true
		case n == 0 && (part == strings.ToLower(part) || part == strings.ToUpper(part)):
			if len(part) > longestWord || looksRandom(part) && !isPronounceable(part) {
				return true
			}
		}
		switches, length = switches+n, length+len(part)
	}
	// A long name in camel case has a few switches too.
	return switches >= max(3, length/8) || switches >= 2 && len(text) >= long && hasEvenCase(text) ||
		switches == 2 && len(text) > longestWord && strings.ContainsAny(text, digits)
}

const shortestAnonymous = 20

// isAnonymousToken reports whether text is so long and so random that it needs no name to be a token.
func isAnonymousToken(text string) bool {
	if len(text) < shortestAnonymous {
		return false
	}
	switches := 0
	for part := range alphanumericParts(text) {
		if len(part) >= shortestAnonymous && isRandom(part) {
			return true
		}
		switches += countSwitches(part)
	}
	return switches >= len(text)/4 || switches >= 2 && hasEvenCase(text)
}

// hasEvenCase reports whether text has many letters of both cases, as base64 has and camel case has not.
func hasEvenCase(text string) bool {
	capitals, small := 0, 0
	for _, c := range []byte(text) {
		if lowerCase(c) != c {
			capitals++
		} else if isLetter(c) {
			small++
		}
	}
	return 4*min(capitals, small) >= capitals+small && 2*(capitals+small) > len(text)
}

func alphanumericParts(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r >= utf8.RuneSelf || !isAlphanumericByte(byte(r)) })
}

// countSwitches counts the places in part where words would not change as it does: between a letter
// and a digit, to a capital after one or two small letters, and from several capitals to a small one.
func countSwitches(part string) (switches int) {
	small, capitals := 0, 0 // how many in a row come before c
	for i, c := range []byte(part) {
		isCapital, isSmall := lowerCase(c) != c, 'a' <= c && c <= 'z'
		if i > 0 && isDigit(c) != isDigit(part[i-1]) || isCapital && (small == 1 || small == 2) || isSmall && capitals > 1 {
			switches++
		}
		if small++; !isSmall {
			small = 0
		}
		if capitals++; !isCapital {
			capitals = 0
		}
	}
	return switches
}

// isCode reports whether a bare value is a piece of a program, as in token:e.token or secret=sha256(x).
func isCode(v value) bool {
	const longest = 100
	if v.isQuoted {
		return false
	}
	isBase64 := tokenAlphabet.MatchString(v.text) && hasEvenCase(v.text) // whose + is no sum
	return v.next.r == '(' || v.next.r == '[' || len(v.text) <= longest && expression.MatchString(v.text) && !hasRandomPart(v.text) && !isBase64
}

// isIdentifier reports whether text is a name in camel case. A long random value may have that form by
// chance, but then most of its words cannot be spoken.
func isIdentifier(text string) bool {
	const long = 16
	if !identifier.MatchString(text) {
		return false
	}
	words := wordsOf(text)
	total, spoken := len(words), len(slices.DeleteFunc(words, func(word string) bool { return !isPronounceable(word) }))
	return len(text) < long || 2*spoken > total || !isRandom(text) && spoken > 0
}

func hasRandomPart(text string) bool {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return !keyChars.has(r) }) {
		if len(part) >= shortest && isRandom(part) {
			return true
		}
	}
	return false
}

func isUUID(text string) bool {
	return len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
}
