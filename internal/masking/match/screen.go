package match

import (
	"encoding/binary"
	"math"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// A screen passes over the marks that need no closer look, as nearly all do: the end of a line in
// which no match can be under way, and a blank that follows no offset of a dump. That is a large
// part of a scan's time, so it judges a mark by tables of the bytes before it, and with one branch
// for all that they say.
type screen struct {
	// The last two bytes before a mark raise suspicions, and tell where the line's last gram is.
	last, secondLast [256]suspicions

	// The last byte of that gram confirms some. Others need both the mark and the fourth last byte.
	gramEnd, mark, fourthLast [256]suspicions
}

// suspicions has a bit for each reason to look at a mark. Its lowest bits are the offset of the
// line's last gram in the [screenLen] bytes that end with the mark.
type suspicions uint32

const (
	gramOffset   suspicions = 1<<2 - 1
	afterOffset  suspicions = 1 << 2 // the mark is the blank in a dump's row
	otherMark    suspicions = 1 << 3 // it is neither a blank nor a line feed
	firstMargins suspicions = 1 << 4 // see marginBits

	screenLen = 8
)

// marginBits has a suspicion of its own for each byte that a gap may begin with: that it goes on
// with a stub.
var marginBits = func() (bits [256]suspicions) {
	bit := firstMargins
	for b := range bits {
		if mayBeginGap(byte(b)) {
			bits[b], bit = bit, bit<<1
		}
	}
	return bits
}()

func newScreen() *screen {
	s := new(screen)
	for i := range 256 {
		b := byte(i)
		// The gram's offset is 3 without a margin, 2 with one byte of it, and 1 with two.
		s.last[b], s.secondLast[b] = 3|marginBits['\n'], 2
		if layout.InMargin(b) && b != '=' { // an equals sign may begin a wrap
			s.last[b], s.secondLast[b] = marginBits[b], 1|marginBits[b]
		}
		if layout.InMargin(b) {
			s.gramEnd[b] = math.MaxUint32 &^ (firstMargins - 1) // the margin is longer
		}
		s.last[b] |= otherMark
		s.mark[b], s.fourthLast[b] = otherMark, otherMark
		if layout.IsHex(b) {
			s.fourthLast[b] |= afterOffset
		}
	}
	s.last['0'] |= afterOffset
	s.last[':'] |= afterOffset
	s.mark[' '], s.mark['\n'] = afterOffset, 0
	return s
}

// addPair records the last byte before what looks like a margin in a stub, and the next byte.
func (s *screen) addPair(last, next byte) {
	bits := marginBits[next]
	if next == ' ' {
		bits |= marginBits['\n'] | marginBits['\r'] // a line break may stand for the blank
	}
	if s.gramEnd[last] |= bits; forms.Lower(last)-'a' < 26 {
		s.gramEnd[last^0x20] |= bits
	}
}

func (s *screen) hasPair(last, next byte) bool { return s.gramEnd[last]&marginBits[next] != 0 }

// skip returns how many marks, from the first, need no closer look. Each must end
// [screenLen] bytes of the text.
func (s *screen) skip(marks []int, text []byte, grams sieve.Grams) int {
	_ = s.last[0]
	for i, mark := range marks {
		line := (*[screenLen]byte)(text[mark+1-screenLen : mark+1])
		raised := s.last[line[6]] | s.secondLast[line[5]]
		gram := (*[sieve.GramLen]byte)(line[raised&gramOffset:])
		confirmed := s.gramEnd[gram[3]] | s.mark[line[7]]&s.fourthLast[line[3]]
		if raised&confirmed != 0 || grams.Has(binary.LittleEndian.Uint32(gram[:])) {
			return i
		}
	}
	return len(marks)
}
