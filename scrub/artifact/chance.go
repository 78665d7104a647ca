package artifact

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file decides about weak secrets: a plain word or only digits, such as "user" or "0000". They
// stand by chance in a report's markup, where a mask would break it. The lexer adds what only it can
// tell: that a place is code or a style.

// judge reports whether a match in the window is to be masked, and returns it as it must be.
func (m *masker) judge(s span) (span, bool) {
	size := s.End - s.Start
	switch format := m.part.format; {
	case m.isInBase64(s) && (s.Weak || size < 12): // enough digits spell any short secret
		return s, false
	case !s.Weak:
		return s, true
	case format == fontFormat, format > fontFormat && size < 6: // and so do enough random bytes
		return s, false
	case s.Encoded:
		return s, true
	}

	const reach = 100
	before, word, after := last(m.window[:s.Start], reach), m.window[s.Start:s.End], m.window[s.End:min(len(m.window), s.End+reach)]
	switch {
	case !isWhole(before, word, after):
		return s, false
	case m.isBinary:
		return s, true
	case !isDigit(word[0]):
		return s, !keyAfter.Match(after) || !keyBefore.Match(before)
	case m.part.inOffice && bytes.HasSuffix(before, []byte("<v>")):
		return asTextCell(s, before, after)
	default:
		return asValue(s, before, after)
	}
}

// isInBase64 reports whether s lies inside a run that has been searched, and is not all of it.
func (m *masker) isInBase64(s span) bool {
	i := sort.Search(len(m.base64), func(i int) bool { return m.base64[i].Start > s.Start }) - 1
	return i >= 0 && s.End <= m.base64[i].End && (s.Start > m.base64[i].Start || s.End < m.base64[i].End)
}

// escapeBefore matches an escape or a colour code that ends in a letter or a digit.
var escapeBefore = regexp.MustCompile(`(?:\\(?:[abefnrtv]|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[0-7]{3})|%(?:25)*[[:xdigit:]]{2}|=[0-3][0-9A-F]|\[[0-9;]*[mK])$`)

// isWhole reports whether word is a whole word or number between before and after.
func isWhole(before, word, after []byte) bool {
	if bytes.IndexByte(word, 0) >= 0 { // UTF-16
		before, after = bytes.ReplaceAll(before, []byte{0}, nil), bytes.ReplaceAll(after, []byte{0}, nil)
	}
	previous, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	switch {
	case isInWord(next), isInWord(previous) && !escapeBefore.Match(last(before, 16)):
		return false
	case next == ';' && (previous == '&' || bytes.HasSuffix(before, []byte("&#"))): // an entity
		return false
	case isDigit(word[0]): // 4.123 and 123.4 are other numbers
		return (previous != '.' || len(before) < 2 || !isDigit(before[len(before)-2])) && (next != '.' || len(after) < 2 || !isDigit(after[1]))
	default:
		return true
	}
}

// isInWord is false for the letters of Chinese and other scripts that put no blanks between words.
func isInWord(char rune) bool {
	return char == '_' || '0' <= char && char <= '9' || unicode.In(char, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// quote matches a quote of JSON, which may stand inside a string or an attribute.
const quote = `\\*(?:"|&quot;|&#34;)`

var (
	keyBefore   = regexp.MustCompile(`[{,](?:\s|\\n)*` + quote + `[\w-]*$`)
	keyAfter    = regexp.MustCompile(`^[\w-]*` + quote + ` ?:`)
	valueBefore = regexp.MustCompile(`([A-Z]?[a-z]*)(?:(` + quote + `) ?: ?|=["'])$`) // the last word of its name
	valueAfter  = regexp.MustCompile(`^(?:\s|\\n)*[,}]`)
)

// measures end the names of the numbers that a report's viewer calculates with.
var measures = strings.Fields(`time duration start stop end line column index offset size length width height
	count total status port tests passes passed failures failed errors skipped`)

// asValue judges a number that may be the value of an attribute or of a member in JSON. There it
// becomes a string, in quotes that are escaped as those of its name are.
func asValue(s span, before, after []byte) (span, bool) {
	if rest := bytes.TrimSuffix(before, []byte(" ")); len(rest) == 0 || !bytes.ContainsAny(rest[len(rest)-1:], `:"'`) {
		return s, true
	}
	name := valueBefore.FindSubmatch(last(before, 32))
	if name == nil {
		return s, true
	}
	if quote := string(name[2]); quote != "" && valueAfter.Match(after) && !strings.ContainsAny(s.Mask, `"\&<`) {
		s.Mask, s.exact = quote+s.Mask+quote, true
	}
	return s, !slices.Contains(measures, strings.ToLower(string(name[1])))
}

var (
	cellBefore = regexp.MustCompile(`<c ([^<>]*)><v>$`)
	cellType   = regexp.MustCompile(` ?\bt="\w*"`)
)

// asTextCell judges the value of a workbook's cell. It may be the index of a text, which is markup. A
// number cannot hold a mask, so its cell becomes one of text.
func asTextCell(s span, before, after []byte) (span, bool) {
	cell := cellBefore.FindSubmatch(before)
	if cell == nil || bytes.Contains(cell[1], []byte(`t="s"`)) || !bytes.HasPrefix(after, []byte("</v>")) {
		return s, false
	}
	s.Start -= len(cell[0])
	s.Mask = `<c ` + string(cellType.ReplaceAll(cell[1], nil)) + ` t="str"><v>` + html.EscapeString(s.Mask)
	s.Weak, s.exact = false, true
	return s, true
}
