// Package syntax cuts JSON, XML and HTML into pieces, so that a secret can be replaced without breaking
// the document around it. The text may come in parts, and need not be valid: a lexer calls whatever
// it does not understand [Plain].
package syntax

import (
	"encoding/json"
	"html"
	"strings"
)

// Lookahead is how much text a [Lexer] must be shown, unless the text ends sooner. No piece is
// longer, except those of a kind that is [Kind.Divisible].
const Lookahead = 2048

// A Lexer reads one text from its beginning.
type Lexer interface {
	// Next returns the length and the kind of the piece with which text begins. The text is not
	// empty, and the next call goes on where this piece ends.
	Next(text []byte) (int, Kind)

	// Skip moves past as much of the start of text as it can without reading it piece by piece, and
	// returns how much that is.
	Skip(text []byte) int

	// InCode reports whether the last piece is part of a program, a style or the document's own
	// markup, and not of what the document says.
	InCode() bool
}

// None is a [Lexer] for which all text is [Plain].
type None struct{}

// Next implements [Lexer].
func (None) Next(text []byte) (int, Kind) { return len(text), Plain }

// Skip implements [Lexer].
func (None) Skip(text []byte) int { return len(text) }

// InCode implements [Lexer].
func (None) InCode() bool { return false }

// A Kind says what may take the place of a piece.
type Kind uint8

// The kinds of pieces.
const (
	Plain    Kind = iota // text that has no syntax to keep
	Markup               // brackets, quotes and the like, which must stay
	String               // characters inside a JSON string
	Escape               // one escape inside a JSON string
	Scalar               // a JSON number, true, false or null
	CharData             // characters in XML text or in an attribute's value
	Entity               // one XML reference, such as &amp;
	Verbatim             // characters in an XML comment, CDATA section or instruction
	Name                 // the name of an XML element or attribute
	Tag                  // a part of an HTML tag, other than an attribute's value
)

// Divisible reports whether a piece of this kind may be cut anywhere. A caller may also take only
// the start of such a piece, and show the rest to the Lexer again.
func (k Kind) Divisible() bool {
	return k == Plain || k == String || k == CharData || k == Verbatim
}

// Spell returns mask as it must be written in place of a piece of this kind.
func (k Kind) Spell(mask string) string {
	switch k {
	case String, Escape:
		quoted := Scalar.Spell(mask)
		return quoted[1 : len(quoted)-1]
	case Scalar:
		quoted, _ := json.Marshal(mask) // every string has an encoding
		return string(quoted)
	case CharData, Entity:
		return html.EscapeString(mask)
	case Verbatim:
		return strings.NewReplacer("-", "*", "]", "*", ">", "*").Replace(mask) // these could end the section
	case Name:
		return "xxxx" // the usual masks are not letters
	default:
		return mask
	}
}

// prefixLen returns how many bytes at the start of text, up to 256, are wanted. A lexer
// looks at no more than a few such runs at once.
func prefixLen(text []byte, wanted func(byte) bool) int {
	text = text[:min(len(text), 256)]
	for i, b := range text {
		if !wanted(b) {
			return i
		}
	}
	return len(text)
}

func trimBlanks(text []byte) []byte { return text[prefixLen(text, isBlank):] }

func isBlank(b byte) bool { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// BOM is the byte order mark with which some programs begin a text.
const BOM = "\ufeff"
