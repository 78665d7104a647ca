package match

import (
	"slices"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// A stub is the first one to three bytes of a pattern at the end of a row, and its rest is what follows
// on the next row: "fig" and "&heron/77". Nearly every line ends in some stub, and to build a bridge from
// each would take many times as long as the whole scan. So the scanner waits until the sieve finds a
// rest, and only then looks back for its stub. The result is the same.
//
// Two kinds of stub get their bridges at once. One belongs to a pattern so short that the sieve could miss
// its rest. The other goes on with bytes that look like a margin, as in "ab++", so that the next row
// does not begin with a rest that the sieve knows.

// A stubSet is a set of stubs of the greatest length, in any letter case.
type stubSet map[uint64]bool

const stubFoldCase = 0x2020202020202020 >> (64 - 8*maxStub)

func (s stubSet) add(stub sieve.Piece) { s[stub.Word|stubFoldCase] = true }

func (s stubSet) has(stub sieve.Piece) bool { return s[stub.Word|stubFoldCase] }

// needsBridgeNow reports whether the row whose content ends at text[content] may end in one of the
// two kinds of stub that get their bridges at once.
func (s *scanner) needsBridgeNow(content int) bool {
	short, heads := s.set.shortStubs, s.set.sieve.Heads()
	if !s.endsInMarginStub(content) {
		return len(short) > 0 && content >= maxStub && short.has(sieve.PieceAt(s.text[:content], content-maxStub))
	}
	blank := sieve.Piece{Word: ' ', Len: 1} // which the line break may stand for
	for start := max(0, content-maxStub); start < content; start++ {
		row := sieve.PieceAt(s.text, start)
		stub := row.Slice(0, maxStub)
		if short.has(stub) || short.has(row.Slice(0, maxStub-1).Append(blank)) ||
			heads.Has(row.Slice(0, maxStub+1)) || heads.Has(stub.Append(blank)) {
			return true
		}
	}
	return false
}

// endsInMarginStub reports whether the row whose content ends at text[content] may end in a stub
// that takes in some of the margin.
func (s *scanner) endsInMarginStub(content int) bool {
	return content > 0 && !layout.InMargin(s.text[content-1]) && s.set.screen.hasPair(s.text[content-1], s.text[content])
}

// checkStubs looks for a stub before each rest that may begin from text[start] up to text[end]. The text
// is the scanner's, or that up to the end of some row.
func (s *scanner) checkStubs(text []byte, start, end, base int) {
	rests := s.set.sieve.Rests()
	for i := max(start, 2); i < min(end, len(text)); i++ {
		if layout.MayResumeAt(text, i) && rests.Has(sieve.PieceAt(text, i)) {
			s.checkStub(i, base)
		}
	}
}

// checkStub is given a rest at text[i]. It notes the row before for a bridge, if that ends in a stub that
// fits. If that row ends in a wrap, it also adds the places in it, from base on, where a match may begin.
func (s *scanner) checkStub(i, base int) {
	text := s.text
	lineBreak := s.breakBefore(i)
	if i-lineBreak > layout.MaxPrefix+len(`\n`) {
		return
	}
	if i-lineBreak <= forms.MaxWrap && lineBreak > base {
		s.readWrap(lineBreak, base)
	}
	content := layout.TrimMargin(text[:lineBreak])
	fits := s.endsInMarginStub(content)
	for n := 1; n <= min(maxStub, content) && !fits; n++ {
		fits = s.set.sieve.Heads().Has(sieve.PieceAt(text[:content], content-n).Append(sieve.PieceAt(text, i)))
	}
	if fits {
		s.bridges.stubEnds = append(s.bridges.stubEnds, content)
	}
}

// breakBefore returns the offset of the last line break that ends by the given one, if it is near.
func (s *scanner) breakBefore(offset int) int {
	n := len(s.marks)
	if offset < len(s.text) {
		n, _ = slices.BinarySearch(s.marks, offset)
	}
	for _, mark := range slices.Backward(s.marks[:n]) {
		if offset-mark > layout.Lookbehind {
			return longAgo
		}
		if end := layout.BreakEnd(s.text, mark); end >= 0 && end <= offset {
			return mark
		}
	}
	if s.bridges.lastBreak >= offset {
		return longAgo // an earlier scan has dealt with that row
	}
	return s.bridges.lastBreak
}

// bridgeStubs builds the bridges from each row end that the scan has noted.
func (s *scanner) bridgeStubs() {
	bs := &s.bridges
	bs.lastBreak = s.breakBefore(len(s.text))
	slices.Sort(bs.stubEnds)
	for _, content := range bs.stubEnds {
		if lineBreak := s.breakAfter(content); content > bs.lastStub && lineBreak >= 0 {
			if lineBreak < len(s.text) {
				bs.lastStub = content
			}
			s.bridgeStub(content, lineBreak)
		}
	}
	bs.stubEnds = bs.stubEnds[:0]
}

// breakAfter returns the offset of the line break after the margin at text[content], which is the
// text's length if one may yet come, or else -1.
func (s *scanner) breakAfter(content int) int {
	for i := content; i <= content+layout.MaxMargin; i++ {
		switch {
		case i == len(s.text) || layout.BreakEnd(s.text, i) >= 0:
			return i
		case !mayBeginGap(s.text[i]):
			return -1
		case s.text[i] == '\\' && i+1 < len(s.text) && s.text[i+1] == 'r':
			i++
		}
	}
	return -1
}

// bridgeStub builds the bridges from the stubs of the row whose content ends at text[content].
func (s *scanner) bridgeStub(content, lineBreak int) {
	// Only a stub that needsBridgeNow finds may take in the margin. For any other, the result would
	// depend on where the writes end.
	last, withMargin := content, s.endsInMarginStub(content)
	if withMargin {
		last = min(content+maxMarginInPart, lineBreak)
	}
	at, start := idle, max(0, content-maxStub)
	for end := start + 1; end <= last; end++ {
		at = s.automaton.next(at, symbolAt(s.text, end-1))
		if end < content {
			continue
		}
		// Stop inside a soft wrap: the threads follow those by themselves.
		inWrap := end > content+1 && s.text[end-2] == '=' && layout.BeginsBreak(s.text[end-1])
		if inWrap || int(s.automaton.nodes[at].pending) <= end-content {
			return
		}
		if s.gapMayBegin(end) >= 0 {
			s.build(nil, part{Span: Span{Start: start, End: end}}, at, withMargin)
		}
	}
}
