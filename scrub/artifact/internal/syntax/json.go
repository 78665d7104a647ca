package syntax

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON is a [Lexer] for any text in which objects and arrays begin at the start of a line: a JSON
// document, JSON lines, or a log that mixes such lines with others. From a fault in the JSON to the
// end of that line, the text is [Plain]. The zero JSON is ready for use.
type JSON struct {
	IsTrace bool // it is a part of a Playwright trace, whose small numbers are references and positions

	state     jsonState
	open      []byte // the brackets that are not yet closed
	codeDepth int    // if not 0, the strings that stand in so many brackets are code
	ownNumber bool   // the last piece is one of a trace's small numbers
}

type jsonState uint8

const (
	outside jsonState = iota // an object or an array may begin
	inPlainLine
	beforeValue
	beforeKey
	inKey
	afterKey
	inString
	afterValue
)

// maxDepth is the nesting at which encoding/json gives up too.
const maxDepth = 10000

// Next implements [Lexer].
func (l *JSON) Next(text []byte) (int, Kind) {
	l.ownNumber = false
	switch l.state {
	case inPlainLine:
		return l.plainLine(text)
	case outside:
		if n := prefixLen(text, isBlank); n > 0 {
			return n, Plain
		}
		if bytes.HasPrefix(text, []byte(BOM)) {
			return len(BOM), Markup
		}
	case inKey, inString:
		if n := stringLen(text); n > 0 {
			if (text[0] == 'S' || text[0] == 'm') && codeFollows.Match(text[:min(len(text), 64)]) {
				l.codeDepth = len(l.open)
			}
			return n, String
		}
		if _, n := Unescape(text); n > 0 {
			return n, Escape
		}
	case beforeValue:
		if n := scalarLen(text); n > 0 {
			l.state, l.ownNumber = afterValue, l.IsTrace && n < 5
			return n, Scalar
		}
	}

	n := 0
	for n < min(len(text), Lookahead) && l.takeMarkup(text[n]) {
		n++
	}
	if n > 0 {
		return n, Markup
	}
	l.state, l.open, l.codeDepth = inPlainLine, l.open[:0], 0
	return l.plainLine(text)
}

// codeFollows matches how a style begins in a trace's snapshot, and a script or a style in a HAR.
var codeFollows = regexp.MustCompile(`^(?:STYLE",\{|mimeType": ?"\w+/(?:css|(?:x-)?javascript))`)

// InCode implements [Lexer].
func (l *JSON) InCode() bool { return l.ownNumber || l.codeDepth > 0 && l.codeDepth == len(l.open) }

// Skip implements [Lexer]. It moves to the last line that begins an object after one that ends an
// object, which happens between JSON lines and never inside a document.
func (l *JSON) Skip(text []byte) int {
	for end := len(text) - 1; end > 0; {
		if end = bytes.LastIndexByte(text[:end], '\n'); end < 0 {
			break
		}
		if text[end+1] == '{' && bytes.HasSuffix(bytes.TrimSuffix(text[:end], []byte("\r")), []byte("}")) {
			l.state, l.open, l.codeDepth = outside, l.open[:0], 0
			return end + 1
		}
	}
	return 0
}

func (l *JSON) plainLine(text []byte) (int, Kind) {
	switch n := bytes.IndexByte(text, '\n'); n {
	case -1:
		return len(text), Plain
	case 0:
		l.state = outside
		return 1, Plain
	default:
		return n, Plain
	}
}

// takeMarkup moves past b, and reports true, if b is markup that may stand here.
func (l *JSON) takeMarkup(b byte) bool {
	if b == '"' {
		return l.takeQuote()
	}
	switch state := l.state; {
	case state == inKey || state == inString:
		return false
	case b == ':' && state == afterKey:
		l.state = beforeValue
	case b == ',' && state == afterValue:
		l.state = l.beforeMember()
	case (b == '{' || b == '[') && (state == outside || state == beforeValue) && len(l.open) < maxDepth:
		l.open = append(l.open, b)
		l.state = l.beforeMember()
	case (b == '}' || b == ']') && state != outside:
		l.open, l.state = l.open[:len(l.open)-1], afterValue
		if len(l.open) < l.codeDepth {
			l.codeDepth = 0
		}
		if len(l.open) == 0 {
			l.state = outside
		}
	default:
		return isBlank(b) && state != outside
	}
	return true
}

func (l *JSON) takeQuote() bool {
	switch l.state {
	case beforeKey:
		l.state = inKey
	case inKey:
		l.state = afterKey
	case beforeValue:
		l.state = inString
	case inString:
		l.state = afterValue
	default:
		return false
	}
	return true
}

func (l *JSON) beforeMember() jsonState {
	if l.open[len(l.open)-1] == '{' {
		return beforeKey
	}
	return beforeValue
}

// stringLen returns the length of the ordinary characters at the start of a string's content.
func stringLen(text []byte) int {
	for i, b := range text {
		if b == '"' || b == '\\' || b == '\n' {
			return i
		}
	}
	return len(text)
}

// scalarLen returns the length of the number or literal at the start of text, or 0. It looks at
// what follows too, so that a log's "[2031-05-17 10:00]" is not taken for an array.
func scalarLen(text []byte) int {
	n := prefixLen(text, func(b byte) bool { return isDigit(b) || isLetter(b) || b == '.' || b == '-' || b == '+' })
	switch word := text[:n]; string(word) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity": // Python writes the last three
	default:
		if n == 0 || isLetter(word[0]) || slices.ContainsFunc(word, func(b byte) bool { return isLetter(b) && b|0x20 != 'e' }) {
			return 0
		}
	}
	rest := trimBlanks(text[n:])
	if len(rest) > 0 && rest[0] != ',' && rest[0] != '}' && rest[0] != ']' && !isBlank(rest[0]) {
		return 0
	}
	return n
}

// Unescape returns the character that the escape at the start of text stands for, and the escape's
// length, which is 0 if there is none. A pair of surrogates is one escape.
func Unescape(text []byte) (rune, int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if char := shortEscapes[text[1]]; char != 0 {
		return rune(char), 2
	}
	first, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if second, ok := codeUnit(text[codeUnitLen:]); ok {
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, 2 * codeUnitLen
		}
	}
	return first, codeUnitLen
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const codeUnitLen = len(`\u0000`)

func codeUnit(text []byte) (rune, bool) {
	if len(text) < codeUnitLen || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:codeUnitLen])
	return rune(binary.BigEndian.Uint16(unit[:])), err == nil
}

// AppendUnescaped appends text to dst, with each JSON escape in it decoded.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		before, char, after := cutEscape(text)
		dst = append(dst, before...)
		if len(before) == len(text) {
			return dst
		}
		dst, text = utf8.AppendRune(dst, char), after
	}
}

// EscapedOffsets returns a function that tells where in text an offset in its unescaped form lies.
// The function goes on from the last offset, and starts again for a lower one.
func EscapedOffsets(text []byte) func(unescaped int) int {
	whole, decoded := text, 0 // decoded is the unescaped length of what was cut off text
	before, char, after := cutEscape(text)
	return func(unescaped int) int {
		if unescaped < decoded {
			text, decoded = whole, 0
			before, char, after = cutEscape(text)
		}
		for unescaped > decoded+len(before) && len(before) < len(text) {
			decoded += len(before) + len(string(char))
			text = after
			before, char, after = cutEscape(text)
		}
		return len(whole) - len(text) + max(0, unescaped-decoded)
	}
}

// cutEscape cuts text around its first escape. If there is none, all of it is before.
func cutEscape(text []byte) (before []byte, char rune, after []byte) {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(text[at:], '\\')
		if skipped < 0 {
			return text, 0, nil
		}
		at += skipped
		if char, n := Unescape(text[at:]); n > 0 {
			return text[:at], char, text[at+n:]
		}
	}
}
