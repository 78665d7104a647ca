package match_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/match"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

const mask = "§"

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	m.Run()
}

func newSet(patterns ...forms.Form) *match.Set {
	set := match.NewSet()
	set.Add(forms.Secret{Forms: patterns})
	return set
}

func drawPatterns(t *rapid.T) []forms.Form {
	alphabet := rapid.SampledFrom([][]string{
		{"a", "b"},
		{"a", "B", "3", "x", "Y", "7", "!"},
		{"%", "2", "5", `\`, "=", "&", `"`, "'", " ", "n", "\n"},
		{"é", "É", "密", "🔑", "\xff", "\xe5", "k"},
	}).Draw(t, "alphabet")
	shortest := rapid.SampledFrom([]int{1, 5, 6, 9, 15, 22}).Draw(t, "shortest")
	secret := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(alphabet), shortest, shortest+5), func(chars []string) string {
		return strings.Join(chars, "")
	})
	formsOf := forms.All
	if rapid.IntRange(0, 3).Draw(t, "literal") == 3 {
		formsOf = forms.Literal
	}
	patterns := formsOf("Zoë.Quill@mail.example").Forms
	for _, s := range rapid.SliceOfN(secret, 1, 3).Draw(t, "secrets") {
		patterns = append(patterns, formsOf(s).Forms...)
	}
	// A few at a time keep the reference quick, and let long ones alone set a long stride.
	return rapid.SliceOfN(rapid.SampledFrom(patterns), 1, 6).Draw(t, "patterns")
}

// drawText mixes spellings of the patterns, whole, wrapped or cut short, with other text.
func drawText(t *rapid.T, r *reference, patterns []forms.Form) string {
	filler := rapid.SampledFrom([]string{"", "", " ", "=", `\`, "\n", "q", "some other words, ", strings.Repeat("Qw9", 20)})
	wrap := rapid.SampledFrom([]string{"=\r\n", "=\n", "\n", "\r\n", "\n    ", `\r\n`, `=\n`})
	var text string
	for range rapid.IntRange(1, 5).Draw(t, "pieces") {
		pattern := rapid.SampledFrom(patterns).Draw(t, "pattern")
		var piece string
		for rest := pattern.Text; rest != ""; {
			char := forms.FirstChar(rest)
			if rest = rest[len(char):]; !forms.Plain(char[0]) && rapid.Bool().Draw(t, "escape") {
				char = rapid.SampledFrom(r.spell(char, pattern.Style)).Draw(t, "spelling")
			}
			piece += char
		}
		switch at := rapid.IntRange(0, len(piece)).Draw(t, "at"); rapid.IntRange(0, 5).Draw(t, "change") {
		case 0, 1:
			piece = piece[:at] + wrap.Draw(t, "wrap") + piece[at:]
		case 2:
			piece = piece[:at]
		case 3:
			piece = strings.ToUpper(piece)
		}
		text += filler.Draw(t, "filler") + filler.Draw(t, "filler") + piece
	}
	return text + filler.Draw(t, "filler")
}

func TestFindAgreesWithTheReference(t *testing.T) {
	r := newReference()
	rapid.Check(t, func(t *rapid.T) {
		patterns := drawPatterns(t)
		set := newSet(patterns...)
		for range 3 {
			text := drawText(t, r, patterns)
			want, _ := r.find(patterns, text)
			require.Equal(t, want, append([]match.Span(nil), match.Find(set, text)...), "in %q", text)
		}
	})
}

func TestStreamWritesAllThatIsCertainAndNoMore(t *testing.T) {
	r := newReference()
	rapid.Check(t, func(t *rapid.T) {
		patterns := drawPatterns(t)
		text := drawText(t, r, patterns)
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(text)), 1, 4).Draw(t, "cuts")
		slices.Sort(cuts)

		var out strings.Builder
		stream, written := newSet(patterns...).Open(&out, mask), 0
		for _, cut := range append(cuts, len(text)) {
			_, err := stream.Write([]byte(text[written:cut]))
			require.NoError(t, err)
			written = cut
			spans, unsettled := r.find(patterns, text[:cut])
			require.Equal(t, masked(text, spans, unsettled), out.String(), "after %q", text[:cut])
		}
		require.NoError(t, stream.Close())
		spans, _ := r.find(patterns, text)
		require.Equal(t, masked(text, spans, len(text)), out.String())
	})
}

func streamed(t require.TestingT, set *match.Set, text string, size int) string {
	var out strings.Builder
	stream := set.Open(&out, mask)
	for chunk := range slices.Chunk([]byte(text), size) {
		before := string(chunk)
		n, err := stream.Write(chunk)
		require.NoError(t, err)
		require.Equal(t, before, string(chunk[:n]), "the caller's bytes are taken and left alone")
		clear(chunk) // nor may they be kept
	}
	require.NoError(t, stream.Close())
	return out.String()
}

func TestLongTextIsMaskedTheSameInWritesOfAnySize(t *testing.T) {
	r := newReference()
	rapid.Check(t, func(t *rapid.T) {
		patterns := drawPatterns(t)
		piece := drawText(t, r, patterns) + strings.Repeat("zq ", rapid.SampledFrom([]int{0, 30, 2000}).Draw(t, "gap"))
		text := strings.Repeat(piece, 1+12_000/(len(piece)+1))
		set := newSet(patterns...)
		want := masked(text, match.Find(set, text), len(text))
		for _, sizes := range [][2]int{{20, 300}, {4000, 6000}} {
			require.Equal(t, want, streamed(t, set, text, rapid.IntRange(sizes[0], sizes[1]).Draw(t, "size")))
		}
	})
}

func TestAMatchMayBeLongerThanAWriteAndThanTheAutomaton(t *testing.T) {
	var long strings.Builder
	for i := range 15_000 {
		fmt.Fprint(&long, i, "k")
	}
	set := newSet(forms.Form{Text: long.String()}, forms.Form{Text: "77k"})
	text := "<" + long.String() + ">" + long.String()[:40_000]
	want := "<" + mask + ">" + strings.ReplaceAll(long.String()[:40_000], "77k", mask)

	assert.Equal(t, want, masked(text, match.Find(set, text), len(text)))
	for _, size := range []int{700, 5000, 1 << 20} {
		assert.Equal(t, want, streamed(t, set, text, size))
	}
}

func TestALongFalseStartMayEndAnywhereInAWrite(t *testing.T) {
	falseStart := "<" + strings.Repeat("-", 1500)
	set := newSet(forms.Form{Text: falseStart + ">"})
	text := strings.Repeat(falseStart, 30)
	for size := 4000; size < 6000; size += 97 {
		require.Equal(t, text+mask, streamed(t, set, text+falseStart+">", size))
	}
}

func TestPatternsAddedOneByOneAreAllFound(t *testing.T) {
	set := match.NewSet()
	var text string
	for i := range 400 {
		pattern := fmt.Sprintf("%x", uint64(i+1)*0x9e3779b97f4a7c15)[:15-i/50] + "!"
		before := set.Version()
		set.Add(forms.Secret{Text: pattern, Forms: []forms.Form{{Text: pattern, Style: forms.Escaped}}})
		require.NotEqual(t, before, set.Version())
		text += strings.Replace(pattern, "!", "%21", i%2) + " and then "
	}
	assert.Len(t, match.Find(set, text), 400)
}

func TestAddingAKnownSecretChangesNothing(t *testing.T) {
	set := match.NewSet()
	set.Add(forms.All("heron"), forms.All("hero"))
	before := set.Version()
	set.Add(forms.All("hero\n"), forms.All(" "))
	assert.Equal(t, before, set.Version())
}
