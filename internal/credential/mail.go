package credential

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// maxGap is how many blanks, dashes and the like may stand between two characters of a code.
	maxGap = 4

	// A token is masked wherever it turns up, so it must be too long to turn up by chance. In a link
	// that only may be a credential, it must also be longer than the number of an order.
	minActionToken = 8
	minOtherToken  = 16
	// minNamedToken is enough for the value of a parameter whose name says that it is a token.
	minNamedToken = 4
	// minLetterToken is the length from which a run of letters in one case is no word.
	minLetterToken = 20
)

// OfCode returns what to mask of an emailed code: the ways in which the mail, given as its subject and
// text, writes it, and those in which a field may show it.
func OfCode(code, mail string) []string { return append(Spellings(code, mail), Regrouped(code)...) }

// Spellings returns code, and each way in which mail writes it: in groups, in another letter case, or
// in the digits of another script.
func Spellings(code, mail string) []string {
	var want []rune
	for _, r := range code {
		if isAlphanumeric(r) {
			want = append(want, fold(r))
		}
	}
	spellings := []string{code}
	for start := range mail {
		if n := spelledAt(mail[start:], want); n > 0 && !slices.Contains(spellings, mail[start:start+n]) {
			spellings = append(spellings, mail[start:start+n])
		}
	}
	return spellings
}

// IsRival reports whether other could be taken for code: it has the same length and the same kinds of
// characters. A year is no rival, since masking it would spoil every date and many a file's name.
func IsRival(other, code string) bool {
	alikeIn := func(kind func(rune) bool) bool {
		return strings.ContainsFunc(other, kind) == strings.ContainsFunc(code, kind)
	}
	isYear := len(other) == 4 && "1990" <= other && other <= "2099"
	return len(other) == len(code) && alikeIn(unicode.IsUpper) && alikeIn(unicode.IsLower) && !isYear
}

// Regrouped returns code as a field may show it after it is typed: without its hyphens, or in halves.
func Regrouped(code string) []string {
	bare := strings.ReplaceAll(code, "-", "")
	if len(bare) < 6 || len(bare)%2 != 0 {
		return []string{bare}
	}
	left, right := bare[:len(bare)/2], bare[len(bare)/2:]
	return []string{bare, left + " " + right, left + "-" + right}
}

// spelledAt returns the length of the spelling of want that starts s, or 0 if none does.
func spelledAt(s string, want []rune) int {
	at, matched, gap := 0, 0, 0
	for matched < len(want) {
		if at == len(s) {
			return 0
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		switch {
		case fold(r) == want[matched]:
			matched, gap = matched+1, 0
		case matched == 0 || isAlphanumeric(r) || gap == maxGap:
			return 0
		default:
			gap++
		}
		at += size
	}
	return at
}

// fold returns the ASCII form of any digit and of a full-width letter, in lower case.
func fold(r rune) rune {
	if '！' <= r && r <= '～' {
		r -= '！' - '!'
	}
	if r < utf8.RuneSelf || !unicode.IsDigit(r) {
		return unicode.ToLower(r)
	}
	zero := r // Unicode keeps each script's digits in a row, from zero to nine
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// OfActionLink returns what to mask of the link that a mail asks its reader to open: the link, and
// each token in it, since a site shows those again in other addresses. A link to a site's front page
// or its sign-in page has nothing to mask, and masking it would spoil every address that starts with it.
func OfActionLink(link string) []string {
	parts := strings.FieldsFunc(strings.ToLower(afterHost(link)), func(r rune) bool { return !isAlphanumeric(r) })
	if !slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(pageWords, part) }) {
		return nil
	}
	return append(tokens(link, minActionToken), link)
}

// pageWords make up the addresses of a site's ordinary pages. Any other word could be a short token.
var pageWords = strings.Fields(`account accounts activate app auth code confirm dashboard device email en forgot get home html in
	log login new password php portal profile register reset security session sessions settings sign signin signup start started
	up user users verification verify welcome`)

// OfOtherLink returns the tokens of any other link. The link to a help page or an order has none.
func OfOtherLink(link string) []string { return tokens(link, minOtherToken) }

// OfSiblingLink is [OfOtherLink] for a mail that has a code or an action link. There a short token
// counts too, unless it is a number: the link may be "this wasn't me", or the address to paste
// where the button goes through a click tracker.
func OfSiblingLink(link string) []string {
	short := slices.DeleteFunc(tokens(link, minActionToken), isNumber)
	return append(short, OfOtherLink(link)...)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// afterHost returns the path, query and fragment of a link.
func afterHost(link string) string {
	_, rest, _ := strings.Cut(link, "://")
	if at := strings.IndexAny(rest, "/?#"); at >= 0 {
		return rest[at:]
	}
	return ""
}

// tokens returns the path segments and parameter values that look random or are named as tokens.
func tokens(link string, minLength int) []string {
	var found []string
	for _, piece := range strings.FieldsFunc(afterHost(link), func(r rune) bool { return strings.ContainsRune("/?#&;", r) }) {
		name, written, isParameter := strings.Cut(piece, "=")
		if !isParameter || strings.Trim(written, "=") == "" { // a segment, or base64 with its padding
			name, written = "", name
		}
		value, err := url.PathUnescape(written)
		if err != nil {
			value = written
		}
		switch {
		case strings.Contains(value, "://"):
			found = append(found, tokens(value, minLength)...)
		case strings.HasPrefix(value, "/") && !namesToken(name) && strings.ContainsAny(value, "?-_"):
			found = append(found, tokens("://"+value, minLength)...) // the page to go on to
		case strings.Contains(value, "@"), strings.HasPrefix(name, "utm_"), isDate(value):
		case namesToken(name) && len(value) >= minNamedToken && !isWords(value), len(value) >= minLength && !isWords(value):
			found = append(found, written, value)
		}
	}
	return found
}

func isDate(value string) bool {
	_, err := time.Parse(time.DateOnly, value)
	return err == nil
}

func namesToken(parameter string) bool {
	parameter = strings.ToLower(parameter)
	return slices.ContainsFunc([]string{"token", "code", "key", "otp", "secret", "signature", "ticket"},
		func(word string) bool { return strings.HasSuffix(parameter, word) })
}

// isWords reports whether value reads as the name of a page or a mode, such as "confirm-email",
// "resetPassword" or "10-ways-to-sign-in", and not as something random.
func isWords(value string) bool {
	words, digits := 0, 0
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isAlphanumeric(r) }) {
		switch {
		case isWord(part):
			words++
		case isNumber(part):
			digits += len(part)
		default:
			return false
		}
	}
	return digits == 0 || words >= 2 && digits <= len("2026") || words >= 3
}

// isWord takes a word to be lower-case letters, any of which may be a capital if two lower-case ones
// follow it, with at most one digit at the end.
func isWord(word string) bool {
	if last := len(word) - 1; last > 0 && unicode.IsDigit(rune(word[last])) {
		word = word[:last]
	}
	lower := 0 // how many lower-case letters follow
	for _, r := range slices.Backward([]rune(word)) {
		switch {
		case unicode.IsDigit(r), unicode.IsUpper(r) && lower < 2, lower == minLetterToken-1:
			return false
		case unicode.IsUpper(r):
			lower = 0
		default:
			lower++
		}
	}
	return true
}
