package syntax

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

// XML is a [Lexer] for an XML document. A "<" or "&" that begins no markup is [CharData], so a
// secret that was written without escapes is still text. The zero XML is ready for use.
type XML struct {
	IsOffice bool // it is a part of a workbook or a document, in which only some elements hold text

	inTag     bool
	element   []byte // the name in the last tag, unless that was an end tag
	attribute []byte // the last in that tag
	quote     string // what ends the attribute's value, inside one
	section   string // what ends the comment, CDATA section or instruction, inside one
}

var sections = []struct{ start, end string }{{"<![CDATA[", "]]>"}, {"<!--", "-->"}, {"<?", "?>"}}

// Next implements [Lexer].
func (l *XML) Next(text []byte) (int, Kind) {
	switch {
	case l.section != "":
		return l.inSection(text)
	case l.quote != "" && text[0] == l.quote[0]:
		l.quote = ""
		return 1, Markup
	case l.quote != "":
		return charData(text, l.quote+"&")
	case l.inTag:
		return l.tag(text)
	case text[0] == '<':
		if n := l.begin(text); n > 0 {
			return n, Markup
		}
	}
	return charData(text, "<&")
}

// Skip implements [Lexer]. No place in XML tells by itself what it is inside of.
func (*XML) Skip([]byte) int { return 0 }

// InCode implements [Lexer].
func (l *XML) InCode() bool {
	element := string(l.element)
	switch {
	case l.IsOffice:
		return l.inTag || !officeText.MatchString(element)
	case l.inTag:
		return isCodeAttribute(element, strings.ToLower(string(l.attribute)))
	default:
		return element == "script" || element == "style"
	}
}

// officeText matches the elements of Microsoft Office and OpenDocument that hold text. Those of
// OpenDocument are nested, so text follows an end tag too.
var officeText = regexp.MustCompile(`^(?:|(?:\w+:)?t|(?:text|dc):.*|.*[tT]ext|author)$`)

// begin enters the tag or section with which text begins, and returns the length of its opening.
func (l *XML) begin(text []byte) int {
	if bytes.HasPrefix(text, []byte("<?xml ")) { // the declaration, which has attributes as a tag does
		l.inTag = true
		return len("<?xml ")
	}
	for _, section := range sections {
		if bytes.HasPrefix(text, []byte(section.start)) {
			l.section = section.end
			return len(section.start)
		}
	}
	opening := 1
	if bytes.HasPrefix(text, []byte("</")) {
		opening = 2
	}
	name := nameLen(text[opening:])
	if name == 0 || !continuesTag(text[opening+name:]) {
		return 0
	}
	l.inTag, l.element, l.attribute = true, l.element[:0], l.attribute[:0]
	if opening == 1 {
		l.element = append(l.element, text[1:1+name]...)
	}
	return opening
}

func (l *XML) inSection(text []byte) (int, Kind) {
	switch n := bytes.Index(text, []byte(l.section)); n {
	case -1:
		return len(text), Verbatim
	case 0:
		n, l.section = len(l.section), ""
		return n, Markup
	default:
		return n, Verbatim
	}
}

func (l *XML) tag(text []byte) (int, Kind) {
	switch b := text[0]; {
	case b == '"' || b == '\'':
		l.quote = string(b)
		return 1, Markup
	case b == '>':
		l.inTag = false
		return 1, Markup
	case b == '=' || b == '/' || b == '?' || isBlank(b):
		return 1, Markup
	}
	if n := nameLen(text); n > 0 && (continuesTag(text) || continuesTag(text[n:])) {
		l.attribute = append(l.attribute[:0], text[:n]...)
		return n, Name
	}
	l.inTag = false
	return 1, CharData
}

// continuesTag reports whether the end of a tag comes next, or an attribute up to its opening quote.
// It is strict, since the words in a tag are not masked as freely as text is.
func continuesTag(text []byte) bool {
	text = trimBlanks(text)
	if bytes.HasPrefix(text, []byte(">")) || bytes.HasPrefix(text, []byte("/>")) {
		return true
	}
	name := nameLen(text)
	value, hasValue := bytes.CutPrefix(trimBlanks(text[name:]), []byte("="))
	value = trimBlanks(value)
	return name > 0 && hasValue && len(value) > 0 && (value[0] == '"' || value[0] == '\'')
}

func nameLen(text []byte) int {
	if len(text) == 0 || isDigit(text[0]) {
		return 0
	}
	return prefixLen(text, isNameByte)
}

func isNameByte(b byte) bool {
	return isLetter(b) || isDigit(b) || b == '_' || b == '-' || b == '.' || b == ':' || b >= utf8.RuneSelf
}

// charData returns the reference with which text begins, or else the text up to one of the stops.
func charData(text []byte, stops string) (int, Kind) {
	if text[0] == '&' {
		n := 1 + prefixLen(text[1:], func(b byte) bool { return isNameByte(b) || b == '#' })
		if n > 1 && n < len(text) && text[n] == ';' {
			return n + 1, Entity
		}
	}
	return upTo(text, stops), CharData
}
