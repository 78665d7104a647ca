package match

import (
	"slices"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// Nearly every line ends in the first one to three bytes of some pattern. Those bytes are called a
// stub, and what would follow on the next row is called the rest. To build a bridge from each stub
// would take many times as long as the whole scan. So the scanner waits until the sieve finds a rest,
// and only then looks back for its stub. The result is the same.
//
// Two kinds cannot wait, and are looked for at each line's end: those of patterns so short that the
// sieve could miss the rest, and those that grow longer by taking in what looks like a margin.

// wholeStubs is a set of stubs of the first kind, in any case.
type wholeStubs map[uint64]bool

func (w wholeStubs) add(stub sieve.Piece) { w[stub.Word|0x202020] = true }

func (w wholeStubs) has(stub sieve.Piece) bool { return w[stub.Word|0x202020] }

// endsInUrgentStub reports whether the row whose content ends at text[content] may end in a stub
// that cannot wait for its rest.
func (s *scanner) endsInUrgentStub(content int) bool {
	wholes, heads := s.set.wholeStubs, s.set.sieve.Heads()
	if !s.endsInMarginStub(content) {
		return len(wholes) > 0 && content >= maxStub && wholes.has(sieve.PieceAt(s.text[:content], content-maxStub))
	}
	blank := sieve.Piece{Word: ' ', Len: 1} // which the line break may stand for
	for start := max(0, content-maxStub); start < content; start++ {
		row := sieve.PieceAt(s.text, start)
		stub := row.Slice(0, maxStub)
		if wholes.has(stub) || wholes.has(row.Slice(0, maxStub-1).Append(blank)) ||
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

// checkStubs calls checkStub for each offset from start up to end at which text, which is the
// scanner's or a beginning of it, has the head of a rest or ends in one.
func (s *scanner) checkStubs(text []byte, start, end, base int) {
	rests := s.set.sieve.Rests()
	for i := max(start, 2); i < min(end, len(text)); i++ {
		if layout.MayResumeAt(text, i) && rests.Has(sieve.PieceAt(text, i)) {
			s.checkStub(i, base)
		}
	}
}

// checkStub notes the end of the row before, if a match may have a stub there and go on at text[i].
// If that row is wrapped, it adds the starts there from base on.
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
			return never
		}
		if end := layout.BreakEnd(s.text, mark); end >= 0 && end <= offset {
			return mark
		}
	}
	if s.bridges.lastBreak >= offset {
		return never // an earlier scan has dealt with that row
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
	// The margin may be taken in only where every scan is sure to look, however the text is cut.
	last, withMargin := content, s.endsInMarginStub(content)
	if withMargin {
		last = min(content+maxKept, lineBreak)
	}
	at, start := idle, max(0, content-maxStub)
	for end := start + 1; end <= last; end++ {
		at = s.automaton.next(at, symbolAt(s.text, end-1))
		if end < content {
			continue
		}
		// What follows half of a soft wrap is no rest that the sieve knows.
		inWrap := end > content+1 && s.text[end-2] == '=' && layout.BeginsBreak(s.text[end-1])
		if inWrap || int(s.automaton.nodes[at].pending) <= end-content {
			return
		}
		if s.gapMayBegin(end) >= 0 {
			s.build(nil, part{Span: Span{Start: start, End: end}}, at, withMargin)
		}
	}
}
