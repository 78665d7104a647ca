package forms_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

func accepts(c *forms.Choices, word string) (ended bool) {
	cursor := c.Begin()
	for _, b := range []byte(word) {
		if !cursor.Reading() {
			return false
		}
		cursor, ended = cursor.Next(b)
	}
	return ended
}

func TestSpellings(t *testing.T) {
	for _, tc := range []struct {
		style   forms.Style
		char    string
		yes, no []string
	}{
		{0, "&", []string{"&"}, []string{"%26", "&amp;"}},
		{forms.Escaped, "&", []string{"&", "%26", "%2526", "&amp;amp;", `\u0026amp;`, `\\u0026`, "&#038;", `\&`}, []string{"%27", "%2", "&amp"}},
		{forms.Escaped, "'", []string{`'\''`, `'"'"'`, `'\"'\"'`, "&#X27;", "%26%2339%3B"}, []string{"''"}},
		{forms.Escaped, " ", []string{"+", "%2B", "%20", `\ `}, []string{"_"}},
		{forms.Escaped, "\t", []string{`\t`, `\011`, "&Tab;", "&#x9;"}, []string{`\n`}},
		{forms.Escaped, "ü", []string{"%C3%BC", "%c3%bc", "%FC", `\303\274`, `\u00FC`, "&uuml;"}, []string{"Ü", "%C3"}},
		{forms.Escaped, "🦊", []string{`\ud83e\udd8a`, `\U0001F98A`, `\u{1f98a}`, "%uD83E%uDD8A", "&#129418;"}, []string{`\ud83e`}},
		{forms.Escaped, "\xfe", []string{`\xfe`, `\udcfe`, "\ufffd"}, []string{"þ"}},
		{forms.AnyCase, "ü", []string{"ü", "Ü"}, []string{"u"}},
		{forms.Lines, "\n", []string{"\r\n", " ", "\n    ", "\n\t"}, []string{`\n`, "\t"}},
		{forms.Lines | forms.Escaped, "\n", []string{`\n  `, `\r\n`, "%0D%0A"}, []string{"n"}},
		{forms.DecimalList, " ", []string{" ", ", "}, []string{":"}},
		{forms.HexList, " ", []string{":", ", 0x"}, []string{"."}},
	} {
		choices := tc.style.Spellings(tc.char)
		for _, word := range tc.yes {
			assert.True(t, accepts(choices, word), "%q for %q", word, tc.char)
		}
		for _, word := range tc.no {
			assert.False(t, accepts(choices, word), "%q for %q", word, tc.char)
		}
	}
}

// The matcher relies on both.
func TestSpellingsAreInLowerCaseAndBeginWithNoPlainByte(t *testing.T) {
	const every = forms.AnyCase | forms.Escaped | forms.Lines | forms.HexList
	for _, r := range "\x00\n !\"%&'=\\^~\x7fÉſ\u212a€🦊" {
		for _, word := range every.Spellings(string(r)).Words() {
			assert.NotRegexp(t, `^[a-z0-9]|[A-Z]`, word)
		}
	}
}

func TestPiecesAndShortest(t *testing.T) {
	choices := forms.AnyCase.Spellings("ẞ") // whose lower case is a byte shorter
	assert.Equal(t, 2, choices.Shortest())
	assert.ElementsMatch(t, []sieve.Piece{sieve.PieceOf("\x9f"), sieve.PieceOf("\xba\x9e")}, choices.Pieces(1, 2))
	assert.True(t, choices.HasLength(2))
	assert.False(t, choices.HasLength(1))
}

func TestWraps(t *testing.T) {
	assert.True(t, accepts(forms.SoftWraps(), "=\r\n"))
	assert.False(t, accepts(forms.SoftWraps(), "\r\n"))
	assert.True(t, accepts(forms.HardWraps(), `\n  `))
	assert.False(t, accepts(forms.HardWraps(), "\n\n"))
}
