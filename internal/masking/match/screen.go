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
	// Each table is indexed by one byte near the mark. The two bytes before it give the reasons that may
	// apply, and tell where the line's last gram is.
	last, secondLast [256]reasons

	// A reason does apply if the last byte of that gram has it too, or both the mark and the fourth
	// byte before it.
	gramEnd, mark, fourthLast [256]reasons
}

// reasons has a bit for each reason to look at a mark. Its lowest bits are the offset of the
// line's last gram in the [screenLen] bytes that end with the mark.
type reasons uint32

const (
	gramOffset   reasons = 1<<2 - 1
	afterOffset  reasons = 1 << 2 // the mark is the blank in a dump's row
	otherMark    reasons = 1 << 3 // it is neither a blank nor a line feed
	firstMargins reasons = 1 << 4 // see marginBits

	screenLen = 8
)

// marginBits has one reason for each byte that a gap may begin with: that the byte belongs to a stub
// and not to the margin.
var marginBits = func() (bits [256]reasons) {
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

// addPair records that some stub has the byte last and then next, which looks like a margin.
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
		possible := s.last[line[6]] | s.secondLast[line[5]]
		gram := (*[sieve.GramLen]byte)(line[possible&gramOffset:])
		confirmed := s.gramEnd[gram[3]] | s.mark[line[7]]&s.fourthLast[line[3]]
		if possible&confirmed != 0 || grams.Has(binary.LittleEndian.Uint32(gram[:])) {
			return i
		}
	}
	return len(marks)
}
