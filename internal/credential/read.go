package credential

import (
	"bytes"
	"html"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	endOfText  = -1
	escape     = 0x1b // starts a colour code
	shortReach = 400  // how far blanks, or the other members of an object, are read

	letters      = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789"
	alphanumeric = letters + digits
)

// A charSet is a set of ASCII characters.
type charSet [256]bool

func setOf(members string) *charSet {
	var set charSet
	for _, c := range members {
		set[c] = true
	}
	return &set
}

func (set *charSet) has(r rune) bool { return uint32(r) < uint32(len(set)) && set[r] }

var (
	blanks      = setOf(" \t")
	spaces      = setOf(" \t\r\n")
	quotes      = setOf("\"'`")
	nameChars   = setOf(alphanumeric + "_-.")
	keyChars    = setOf(alphanumeric + "_-")
	base64Chars = setOf(alphanumeric + "+/=")
	tokenChars  = setOf(alphanumeric + "_-.+/=~%:|")
	bareChars   = setOf(alphanumeric + "_-.+/=~%:|!@#$^*?") // of a value without quotes
	cookieChars = setOf(alphanumeric + "_-.+/=~%:|!@#$^*?&,()[]{}")
)

func lowerCase(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isLetter(c byte) bool           { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlphanumericByte(c byte) bool { return isLetter(c) || isDigit(c) }
func isDigit(c byte) bool            { return '0' <= c && c <= '9' }

// A char is a character as a reader would see it, whatever escapes spell it.
type char struct {
	r          rune
	start, end int
}

// byteAt returns the byte at an offset, or endOfText.
func (s *scanner) byteAt(at int) rune {
	if at < s.limit {
		return rune(s.text[at])
	}
	s.isCut = s.isCut || !s.isWhole && s.limit == len(s.text)
	return endOfText
}

// charAt returns the first character at or after an offset. It skips colour codes, and undoes any
// number of layers of backslash escapes and of HTML's and XML's entities.
func (s *scanner) charAt(at int) char {
	for {
		c := char{s.byteAt(at), at, at + 1}
		switch {
		case c.r == '\\':
			c.r, c.end = s.backslashAt(at)
		case c.r == '%' && s.inQuery:
			c.r, c.end = s.hexAt(at+1, 2, c)
		case c.r >= utf8.RuneSelf:
			if !utf8.FullRune(s.text[at:s.limit]) {
				s.byteAt(s.limit)
			}
			r, size := utf8.DecodeRune(s.text[at:s.limit])
			c.r, c.end = r, at+size
		}
		for c.r == '&' {
			r, end := s.entityAt(c.end)
			if end == c.end {
				break
			}
			c.r, c.end = r, end
		}
		if c.r != escape || s.byteAt(c.end) != '[' {
			return c
		}
		for at = c.end + 1; '0' <= s.byteAt(at) && s.byteAt(at) <= '?'; {
			at++
		}
		at++
	}
}

func (s *scanner) backslashAt(start int) (r rune, end int) {
	const mostLayers = 15 // backslashes before a quote in four layers of JSON
	at := start
	for at-start < mostLayers && s.byteAt(at) == '\\' {
		at++
	}
	plain := char{'\\', start, min(at, start+2)}
	r, end = s.byteAt(at), at+1
	if r == '&' {
		r, end = s.entityAt(end)
	}
	switch r {
	case 'n':
		return '\n', at + 1
	case 'r':
		return '\r', at + 1
	case 't':
		return '\t', at + 1
	case 'u':
		return s.hexAt(at+1, 4, plain)
	case 'x':
		return s.hexAt(at+1, 2, plain)
	case '/':
		return r, at + 1
	case '"', '\'':
		if (at-start)%2 == 1 {
			return r, end
		}
	}
	return plain.r, plain.end
}

// hexAt returns the character whose number stands at an offset in n digits, or else plain.
func (s *scanner) hexAt(at, n int, plain char) (r rune, end int) {
	if s.byteAt(at+n-1) != endOfText {
		if number, err := strconv.ParseUint(string(s.text[at:at+n]), 16, 16); err == nil {
			return rune(number), at + n
		}
	}
	return plain.r, plain.end
}

// entityAt reads what follows an ampersand. If that is no entity, end is start.
func (s *scanner) entityAt(start int) (r rune, end int) {
	const longest = len("#x0001b")
	at := start
	for at-start < longest && (keyChars.has(s.byteAt(at)) || s.byteAt(at) == '#') {
		at++
	}
	if s.byteAt(at) == ';' {
		text := html.UnescapeString("&" + string(s.text[start:at+1]))
		if r, size := utf8.DecodeRuneInString(text); size == len(text) {
			return r, at + 1
		}
	}
	return '&', start
}

// skip returns the first character from an offset on that is not in set.
func (s *scanner) skip(at int, set *charSet) char {
	c := s.charAt(at)
	for set.has(c.r) && c.end-at < shortReach {
		c = s.charAt(c.end)
	}
	return c
}

// A value is a piece of the text without its escapes.
type value struct {
	text       string
	start, end int
	isQuoted   bool
	next       char // what follows it, and its closing quote
}

// word reads the characters of set from an offset on.
func (s *scanner) word(at int, set *charSet) value {
	c := s.charAt(at)
	v := value{start: c.start, end: c.start}
	s.buffer = s.buffer[:0]
	for ; set.has(c.r); c = s.charAt(v.end) {
		v.end = c.end
		for v.end < s.limit && set.has(rune(s.text[v.end])) && s.text[v.end] != '%' && s.text[v.end] != '&' {
			v.end++
		}
		s.buffer = append(append(s.buffer, byte(c.r)), s.text[c.end:v.end]...)
	}
	v.text, v.next, s.wordEnd = string(s.buffer), c, max(s.wordEnd, v.end)
	return v
}

// closes reports whether c ends the string that open began. A quote inside it has more escapes.
func (c char) closes(open char) bool { return c.r == open.r && c.end-c.start <= open.end-open.start }

// quoted reads the string that open begins. One that is not closed ends with its line.
func (s *scanner) quoted(open char) value {
	v := value{start: open.end, end: open.end, isQuoted: true}
	s.buffer = s.buffer[:0]
	c := s.charAt(open.end)
	for ; c.r != endOfText && !c.closes(open) && s.text[c.start] != '\n'; c = s.charAt(v.end) {
		v.end = c.end
		for v.end < s.limit && nameChars.has(rune(s.text[v.end])) {
			v.end++
		}
		s.buffer = append(utf8.AppendRune(s.buffer, c.r), s.text[c.end:v.end]...)
	}
	v.text, v.next = string(s.buffer), c
	if c.closes(open) {
		v.next = s.charAt(c.end)
	}
	return v
}

// valueAt reads the string or the bare word that starts with first.
func (s *scanner) valueAt(first char) value {
	if quotes.has(first.r) {
		return s.quoted(first)
	}
	return s.word(first.start, bareChars)
}

// hold notes that v may be a credential, so that a console waits for what is cut of it or its context.
// Dots and the like are no reason to wait.
func (s *scanner) hold(v value) {
	if strings.ContainsAny(v.text, alphanumeric) {
		s.valueStart = min(s.valueStart, v.start)
	}
}

// wordStart returns where the word of set's characters starts that reaches up to an offset. The
// letters of an escape or a colour code before it are no part of it.
func (s *scanner) wordStart(end int, set *charSet) int {
	const longest = 80
	start := end
	for start > 0 && end-start < longest && set.has(rune(s.text[start-1])) {
		start--
	}
	if start == 0 || start == end {
		return start
	}
	switch word := s.text[start:end]; s.text[start-1] {
	case '\\':
		_, start = s.backslashAt(start - 1)
	case '%':
		start += 2
	case '[', ';':
		if rest := bytes.TrimLeft(word, digits); len(rest) > 0 && rest[0] == 'm' && len(rest) < len(word) {
			start = end - len(rest) + 1
		}
	}
	return min(start, end)
}

// afterName returns the first character of the value that follows a name, if one does. It knows
// name=value, "name": value, 'name' => value, [name]=value, <name>value, ("name", "value") and
// <meta name="name" content="value">.
func (s *scanner) afterName(c char) (first char, ok bool) {
	isQuoted := quotes.has(c.r)
	if isQuoted {
		c = s.charAt(c.end)
	}
	if c.r == ']' {
		c = s.charAt(c.end)
	}
	if c.r == '>' && !isQuoted {
		return s.charAt(c.end), true
	}
	switch c = s.skip(c.start, blanks); {
	case c.r == ',' && isQuoted:
		first = s.skip(c.end, blanks)
		return first, quotes.has(first.r)
	case c.r == '\r' && isQuoted && s.charAt(s.charAt(c.end).end).r == '\r': // a part of a multipart form
		return s.skip(c.end, spaces), true
	case c.r == 'c' && isQuoted:
		attribute := s.word(c.start, letterChars)
		return s.charAt(attribute.next.end), attribute.text == "content" && attribute.next.r == '='
	case c.r != ':' && c.r != '=':
		return c, false
	}
	if next := s.charAt(c.end); next.r == '=' && c.r == '=' { // a comparison
		return c, false
	} else if next.r == '>' || next.r == '=' {
		c = next
	}
	if isQuoted {
		return s.skip(c.end, spaces), true
	}
	return s.skip(c.end, blanks), true
}
