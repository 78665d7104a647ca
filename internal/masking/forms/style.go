package forms

import (
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// A Style is a set of liberties that a text may take with a pattern. The zero Style takes none.
type Style uint8

// The liberties, to be combined with |.
const (
	AnyCase     Style = 1 << iota // letters may be in either case
	Escaped                       // all but ASCII letters and digits may be escaped
	Lines                         // a newline stands for any line break and indentation
	DecimalList                   // a space stands for what separates decimal bytes
	HexList                       // a space stands for what separates hexadecimal bytes
	Wrapped                       // may be cut by a line break that is evidently a wrap
	Blob                          // may be cut by any line break, once it has run for BlobLead bytes
)

// BlobLead is how many bytes of a [Blob] a line must end in before a stream waits for the next line.
// With fewer, it would hold back ordinary lines that end so by chance.
const BlobLead = 15

// Has reports whether s takes the given liberty.
func (s Style) Has(liberty Style) bool { return s&liberty != 0 }

// Plain reports whether b is an ASCII letter or digit. Those stand for themselves in every Style,
// and no spelling of another character begins with one.
func Plain(b byte) bool { return b|0x20-'a' < 26 || b-'0' < 10 }

// Lower returns b in lower case if it is an ASCII letter, and otherwise as it is.
func Lower(b byte) byte {
	if b-'A' < 26 {
		return b | 0x20
	}
	return b
}

// FirstChar returns the first character of text: a rune's bytes, or one byte that is not UTF-8.
func FirstChar(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[:size]
}

// Spellings returns every way to write char, which must not be [Plain], in this style.
func (s Style) Spellings(char string) *Choices {
	if len(char) > 1 {
		return s.spellings(char)
	}
	s &= Escaped | Lines | DecimalList | HexList // the others make no difference to one byte
	if char != " " && char != "\n" {
		s &= Escaped
	}
	known := &byteSpellings[s>>1][char[0]]
	if known.Load() == nil {
		known.CompareAndSwap(nil, s.spellings(char))
	}
	return known.Load()
}

// byteSpellings remembers the spellings of one-byte characters, by style and byte. They are the
// same for every secret, and working them out is most of what a first password costs.
var byteSpellings [16][256]atomic.Pointer[Choices]

func (s Style) spellings(char string) *Choices {
	variants := []string{char}
	if s.Has(AnyCase) {
		variants = append(variants, otherCases(char)...)
	}
	words := s.layouts(char)
	for _, variant := range variants {
		words = append(words, variant)
		if s.Has(Escaped) {
			words = append(words, nested(escapes(variant))...)
		}
	}
	return newChoices(words)
}

// layouts returns the other separators that a blank or a newline stands for in this style.
func (s Style) layouts(char string) []string {
	switch {
	case char == " " && s.Has(DecimalList):
		return []string{"  ", "   ", ",", ", ", ",  ", ",   ", ";&#"}
	case char == " " && s.Has(HexList):
		return []string{"  ", ":", "-", ",", ", ", " 0x", ",0x", ", 0x", "%", `\x`, `\\x`, `\u00`, ";&#x"}
	case char == "\n" && s.Has(Lines):
		words := append(indented("\n", "\r\n", "\r", "\n\n", "\r\n\r\n"), " ")
		if s.Has(Escaped) {
			words = append(words, indented(escapedLineEnds()...)...)
			words = append(words, nested([]string{"%0d%0a"})...)
		}
		return words
	}
	return nil
}

// otherCases returns the non-ASCII letters that differ from char in case alone.
func otherCases(char string) []string {
	var others []string
	first, _ := utf8.DecodeRuneInString(char)
	for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
		if r >= utf8.RuneSelf {
			others = append(others, string(r))
		}
	}
	return others
}

const maxSpaces, maxTabs = 32, 6

// indented returns each line end followed by each indentation, none included.
func indented(lineEnds ...string) []string {
	var words []string
	for _, end := range lineEnds {
		for n := range maxSpaces + 1 {
			words = append(words, end+strings.Repeat(" ", n))
		}
		for n := range maxTabs {
			words = append(words, end+strings.Repeat("\t", n+1))
		}
	}
	return words
}

// escapedLineEnds returns the line ends as they stand in a string quoted once or twice.
func escapedLineEnds() []string { return []string{`\n`, `\r\n`, `\\n`, `\\r\\n`} }

// MaxWrap is the length of the longest wrap.
const MaxWrap = len(`=\\r\\n`) + maxSpaces

// HardWraps returns the line breaks, with any indentation, that cut a long run of digits.
func HardWraps() *Choices { return hardWraps() }

// SoftWraps returns the line breaks that quoted-printable marks with an equals sign.
func SoftWraps() *Choices { return softWraps() }

var (
	hardWraps = sync.OnceValue(func() *Choices { return wraps("") })
	softWraps = sync.OnceValue(func() *Choices { return wraps("=") })
)

func wraps(prefix string) *Choices {
	words := indented(append(escapedLineEnds(), "\n", "\r\n")...)
	for i, word := range words {
		words[i] = prefix + word
	}
	return newChoices(words)
}
