package hub

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Text is text prepared to be searched as a person would: without regard to letter case, to how an
// accent is encoded, or to where a line was wrapped.
type Text struct{ folded string }

// A Phrase is text prepared to be searched for. The zero Phrase is in every Text.
type Phrase struct{ folded string }

// NewText prepares s. Its two ends count as blanks.
func NewText(s string) Text { return Text{fold(" " + s + " ")} }

// NewPhrase prepares s. A blank at either end matches only the edge of a word.
func NewPhrase(s string) Phrase { return Phrase{fold(s)} }

// Contains reports whether p occurs in t.
func (t Text) Contains(p Phrase) bool { return strings.Contains(t.folded, p.folded) }

func fold(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		s = norm.NFC.String(cases.Fold().String(s))
	}
	afterBlank := false
	return strings.Map(func(r rune) rune {
		repeated := afterBlank
		if afterBlank = unicode.IsSpace(r); !afterBlank {
			return unicode.ToLower(r)
		}
		if repeated {
			return -1
		}
		return ' '
	}, s)
}
