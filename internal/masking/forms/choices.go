package forms

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// Choices is an immutable set of words, any one of which may stand at some place in a text. The
// case of ASCII letters does not count, since encoders write hexadecimal digits in both.
type Choices struct {
	words    []string // sorted, in lower case
	shortest int
	pieces   func() *pieces
}

func newChoices(words []string) *Choices {
	slices.Sort(words)
	shortest := slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) })
	words = slices.Clone(slices.Compact(words))
	return &Choices{words, len(shortest), sync.OnceValue(func() *pieces { return cutUp(words) })}
}

// Shortest returns the length of the shortest word.
func (c *Choices) Shortest() int { return c.shortest }

// Words returns the words, which the caller must not change.
func (c *Choices) Words() []string { return c.words }

// Pieces returns the distinct pieces that begin at the offset in a word, at most [sieve.MaxStub], and
// run for length bytes, at most [sieve.HeadLen], or to the word's end.
func (c *Choices) Pieces(offset, length int) []sieve.Piece { return c.pieces().at[offset][length] }

// HasLength reports whether some word has n bytes, where n is at most [sieve.MaxStub].
func (c *Choices) HasLength(n int) bool { return c.pieces().hasLength[n] }

// Grams returns the distinct pieces that begin near the start of a word, in the order of their
// offsets: those of [sieve.GramLen] bytes, and those that the word's end cuts shorter.
func (c *Choices) Grams() (inner, endings []Gram) { return c.pieces().inner, c.pieces().endings }

// A Gram is a piece of some words, with the lowest offset at which one has it.
type Gram struct {
	sieve.Piece
	Offset int
}

type pieces struct {
	at             [sieve.MaxStub + 1][sieve.HeadLen + 1][]sieve.Piece
	hasLength      [sieve.MaxStub + 1]bool
	inner, endings []Gram
}

func cutUp(words []string) *pieces {
	var p pieces
	for _, word := range words {
		if len(word) <= sieve.MaxStub {
			p.hasLength[len(word)] = true
		}
	}
	for offset := range p.at {
		var longer []sieve.Piece
		for _, word := range words {
			if offset < len(word) {
				longer = append(longer, sieve.PieceOf(word[offset:]))
			}
		}
		slices.SortFunc(longer, func(a, b sieve.Piece) int {
			return cmp.Or(cmp.Compare(bits.ReverseBytes64(a.Word), bits.ReverseBytes64(b.Word)), a.Len-b.Len)
		})
		for length := sieve.HeadLen; length > 0; length-- {
			for i, piece := range longer {
				longer[i] = piece.Slice(0, length)
			}
			longer = slices.Compact(longer)
			p.at[offset][length] = slices.Clone(longer)
		}
	}
	seen := make(map[sieve.Piece]bool)
	for offset := range sieve.Reach + 1 {
		for _, word := range words {
			if offset >= len(word) {
				continue
			}
			piece := sieve.PieceOf(word[offset:min(len(word), offset+sieve.GramLen)])
			switch {
			case seen[piece]:
				continue
			case piece.Len == sieve.GramLen:
				p.inner = append(p.inner, Gram{piece, offset})
			default:
				p.endings = append(p.endings, Gram{piece, offset})
			}
			seen[piece] = true
		}
	}
	return &p
}

// A Cursor is a place part of the way through some of the words of a [Choices]. Cursors that have
// read the same bytes are equal. The zero Cursor is in no word.
type Cursor struct {
	choices *Choices
	first   int32 // the first word that begins with the bytes read
	read    int32
}

// Begin returns the Cursor that is before every word.
func (c *Choices) Begin() Cursor { return Cursor{choices: c} }

// Reading reports whether c is not the zero Cursor.
func (c Cursor) Reading() bool { return c.choices != nil }

// Next reads b. It returns the Cursor from which longer words go on, the zero Cursor if none does,
// and whether b ended a word.
func (c Cursor) Next(b byte) (next Cursor, ended bool) {
	b = Lower(b)
	words, n := c.choices.words[c.first:], int(c.read)
	read := words[0][:n]
	i := sort.Search(len(words), func(i int) bool {
		word := words[i]
		return !strings.HasPrefix(word, read) || len(word) > n && word[n] >= b
	})
	goesOn := func(i int) bool {
		return i < len(words) && strings.HasPrefix(words[i], read) && words[i][n] == b
	}
	if ended = goesOn(i) && len(words[i]) == n+1; ended {
		i++
	}
	if goesOn(i) {
		next = Cursor{c.choices, c.first + int32(i), c.read + 1}
	}
	return next, ended
}
