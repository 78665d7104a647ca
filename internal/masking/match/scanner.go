package match

import (
	"cmp"
	"slices"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// minSieved is the length of new text from which the sieve saves more than it costs to set up.
const minSieved = 12

// A scanner finds what is to be masked in a text that grows at its end. It runs the automaton
// itself, and joins to that what its bridges, its views, its dump and the set's excerpts find.
type scanner struct {
	set     *Set
	text    []byte
	spans   []Span // to be masked, in order, with those that overlap merged
	found   []Span // by the scan under way, in no order
	settled int    // no further span begins before this offset

	automaton automaton
	version   uint64 // of the set, when the automaton was last reset
	state     state
	read      int // how much of text led to state
	pending   int // how much of that may yet be part of a match

	excerpted int // no further excerpt begins before this offset
	bridges   bridges
	views     []view
	dump      *dump // nil in the scanner of a dump's own bytes

	// These are kept for their buffers.
	runs          sieve.Runs
	starts, marks []int
}

// scanner returns a scanner at the start of an empty text.
func (s *Set) scanner() *scanner {
	if spare, ok := s.spare.Get().(*scanner); ok {
		return spare
	}
	return newScanner(s, new(dump), layout.ZeroBytes, layout.ControlCodes)
}

// newScanner returns a scanner that also reads its text as a dump, if given one, and without each
// kind of invisible bytes.
func newScanner(set *Set, d *dump, kinds ...layout.Invisible) *scanner {
	s := &scanner{set: set, dump: d}
	for i, kind := range kinds {
		s.views = append(s.views, view{kind: kind, further: kinds[i+1:]})
	}
	s.reset()
	return s
}

// reset takes the scanner to the start of an empty text.
func (s *scanner) reset() {
	s.text, s.spans, s.settled, s.excerpted = s.text[:0], s.spans[:0], 0, 0
	s.jumpTo(0)
	s.bridges.reset()
	for i := range s.views {
		s.views[i].active = false
	}
	if s.dump != nil {
		s.dump.reset()
	}
	if cap(s.text) > 2*chunkLen {
		s.text, s.spans, s.found = nil, nil, nil
	}
}

// release ends the use of the scanner.
func (s *scanner) release() {
	s.reset()
	s.set.spare.Put(s)
}

// scan finds the spans that end in the part of the text not yet read.
func (s *scanner) scan() {
	s.set.mu.RLock()
	defer s.set.mu.RUnlock()
	s.advance(false)
}

// finish is like scan, for a text that will grow no more.
func (s *scanner) finish() {
	s.set.mu.RLock()
	defer s.set.mu.RUnlock()
	s.advance(true)
}

// advance does the work of scan and finish. It needs the set's read lock.
func (s *scanner) advance(complete bool) {
	context := s.unneeded()
	if version := s.set.Version(); version != s.version || s.automaton.nodes == nil {
		s.version, s.excerpted = version, max(0, s.settled-maxShownLen)
		s.restart(s.settled)
	}
	s.runs.Offsets = s.runs.Offsets[:0]
	sieved := len(s.text) // the offset from which the sieve has listed the runs
	if len(s.text)-s.read >= minSieved {
		sieved = s.matchSieved()
	} else if s.read < len(s.text) {
		s.matchAll()
	}
	settled := s.matchStart()
	if s.set.breakable {
		settled = min(settled, s.findExcerpts(sieved), s.crossBridges(complete))
		for i := range s.views {
			if v := &s.views[i]; v.active || v.needed {
				settled = min(settled, v.advance(s, context, complete))
			}
		}
		if s.dump != nil && s.dump.busy() {
			settled = min(settled, s.dump.advance(s, complete))
		}
	}
	if len(s.found) > 0 {
		s.mergeFound()
	}
	s.settled = max(s.settled, settled)
}

// matchAll runs the automaton over all of the new text.
func (s *scanner) matchAll() {
	if s.set.breakable {
		s.starts = s.starts[:0]
		s.readLayout(s.read)
		s.checkStubs(s.text, s.read, len(s.text), len(s.text))
		s.bridgeStubs()
	}
	s.follow(len(s.text))
}

// matchSieved runs the automaton wherever a match may begin in the new text. It returns the offset
// from which it has sieved.
func (s *scanner) matchSieved() int {
	// The sieve starts a little before the new text, to judge again the short matches that the last
	// write cut. A longer one is followed to its end.
	filter, base := s.set.sieve, max(s.matchStart(), s.read-(sieve.Reach-1))
	s.starts = s.starts[:0]
	filter.FindRuns(&s.runs, s.text, max(0, base-maxStub)) // the run of a rest may begin before base
	if s.set.breakable || s.set.styles.Has(forms.Wrapped) {
		s.readLayout(base)
	}
	s.starts = filter.Starts(s.starts, s.text, base, s.runs.Offsets)
	if s.set.breakable {
		for _, run := range s.runs.Offsets {
			s.checkStubs(s.text, run, run+2, base) // a run may begin a byte before a rest
		}
		s.checkStubs(s.text, filter.FirstCut(s.text), len(s.text), base)
		s.bridgeStubs()
		if lineBreak := s.bridges.lastBreak; lineBreak > base && len(s.text)-lineBreak <= forms.MaxWrap {
			s.readWrap(lineBreak, base) // the next row is still too short to show a rest
		}
	}
	if len(s.starts) > 1 {
		slices.Sort(s.starts)
	}
	s.follow(base - 1)
	for _, start := range s.starts {
		if start >= s.read {
			s.jumpTo(start)
		}
		s.follow(start)
	}
	if s.read < len(s.text) {
		s.jumpTo(len(s.text))
	}
	return base
}

// readLayout passes each mark from text[base] on to the part of the scanner that it concerns.
func (s *scanner) readLayout(base int) {
	text := s.text
	s.marks = layout.Marks(s.marks[:0], text, max(0, base-1)) // the last write may have ended between \ and n
	for marks := s.marks; len(marks) > 0; marks = marks[1:] {
		if !s.set.everyWrap && marks[0] >= screenLen-1 {
			if marks = marks[s.set.screen.skip(marks, text, s.set.sieve.Grams()):]; len(marks) == 0 {
				break
			}
		}
		mark := marks[0]
		if text[mark] == 0 && mark > 0 && text[mark-1] == 0 {
			continue // binary files have long runs of them, which are no layout
		}
		switch text[mark] {
		case '\n':
			s.readLineEnd(mark, base)
		case ' ':
			if s.dump != nil && s.set.breakable && mark >= s.read && layout.EndsInOffset(text[:mark]) {
				s.dump.blanks = append(s.dump.blanks, mark)
			}
		case '\\':
			if layout.MayBeginEscapedBreak(text[mark:]) {
				s.readLineEnd(mark, base)
			}
			fallthrough
		default:
			for i := range s.views {
				if v := &s.views[i]; s.set.breakable && !v.active && !v.needed {
					v.needed = v.kind.At(text, mark) != 0
				}
			}
		}
	}
	if text[len(text)-1] != '\n' {
		s.readLineEnd(len(text), base) // a line break may be next
	}
}

// readLineEnd adds the places at which a match may begin so close to the line break at text[end] that
// the sieve saw no run there.
func (s *scanner) readLineEnd(end, base int) {
	text, filter := s.text, s.set.sieve
	s.readWrap(end, base)
	content := layout.TrimMargin(text[:end])
	if content == len(text) {
		return
	}
	first, stub := filter.FirstCut(text[:content]), content-maxStub
	s.starts = filter.Heads().Find(s.starts, text[:content], max(first, base), stub)
	if !s.set.breakable {
		return
	}
	s.checkStubs(text[:content], first, stub, base) // a rest may be cut by this line break too
	if s.needsBridgeNow(content) {
		s.bridges.stubEnds = append(s.bridges.stubEnds, content)
	}
}

// readWrap is like readLineEnd for matches of any length, if the line break is a wrap.
func (s *scanner) readWrap(end, base int) {
	if end > 0 && s.text[end-1] == '\r' {
		end--
	}
	if wrap := layout.WrapAt(s.text, end); wrap >= 0 {
		s.starts = s.set.sieve.CutStarts(s.starts, s.text[:wrap], base)
	}
}

// matchStart returns the offset at which the longest match under way begins.
func (s *scanner) matchStart() int { return s.read - s.pending }

// jumpTo gives up any match under way, and goes on at the offset.
func (s *scanner) jumpTo(offset int) { s.state, s.read, s.pending = idle, offset, 0 }

// follow reads on until no match that begins at or before start is still possible.
func (s *scanner) follow(start int) {
	for s.read < len(s.text) && s.matchStart() <= start {
		if s.pending > maxStub && s.set.breakable && mayBeginGap(s.text[s.read]) {
			s.bridgeMatch()
		}
		s.readByte()
		if s.automaton.full() {
			s.restart(s.matchStart())
		}
		s.followKnown(start)
	}
}

// followKnown is the fast path of follow. It reads on while each byte is the one that last followed in
// the same state, and ends no match.
func (s *scanner) followKnown(start int) {
	nodes, at, read := s.automaton.nodes, s.state, s.read
	for n := &nodes[at]; read < len(s.text) && read-int(n.pending) <= start; read++ {
		if b := s.text[read]; n.lastSymbol != symbol(b) || mayBeginGap(b) || n.lastChild == idle {
			break
		}
		child := &nodes[n.lastChild]
		if child.match > 0 {
			break
		}
		at, n = n.lastChild, child
	}
	s.state, s.read, s.pending = at, read, int(nodes[at].pending)
}

func (s *scanner) readByte() {
	s.state = s.automaton.next(s.state, symbolAt(s.text, s.read))
	reached := &s.automaton.nodes[s.state]
	s.read, s.pending = s.read+1, int(reached.pending)
	if reached.match > 0 {
		s.hide(Span{Start: s.read - int(reached.match), End: s.read})
	}
}

// restart empties the automaton, and reads the text from start again to rebuild the states in use.
func (s *scanner) restart(start int) {
	end := s.read
	s.automaton.reset(s.set.groups)
	for s.jumpTo(start); s.read < end; {
		s.readByte()
	}
	s.replayBridges()
	s.automaton.fit(len(s.set.patterns))
}

// hide records a span that is to be masked.
func (s *scanner) hide(span Span) {
	// The text before settled is kept only as context, and may have been written already.
	if span.Start = max(span.Start, s.settled); span.Start >= span.End {
		return
	}
	if n := len(s.found); n > 0 && s.found[n-1].Start < span.End && span.Start < s.found[n-1].End {
		last := &s.found[n-1]
		last.Start, last.End = min(last.Start, span.Start), max(last.End, span.End)
		return
	}
	s.found = append(s.found, span)
}

// mergeFound moves what a scan has found into spans.
func (s *scanner) mergeFound() {
	byStart := func(a, b Span) int { return cmp.Compare(a.Start, b.Start) }
	first, n := slices.MinFunc(s.found, byStart).Start, len(s.spans)
	for n > 0 && s.spans[n-1].End > first {
		n--
	}
	s.found = append(s.found, s.spans[n:]...)
	slices.SortFunc(s.found, byStart)

	s.spans = s.spans[:n]
	for _, span := range s.found {
		if last := len(s.spans) - 1; last >= 0 && span.Start < s.spans[last].End {
			s.spans[last].End = max(s.spans[last].End, span.End)
		} else {
			s.spans = append(s.spans, span)
		}
	}
	s.found = s.found[:0]
}

// unneeded returns how much of the text can be dropped once the settled part has been written.
func (s *scanner) unneeded() int {
	needed := s.settled
	for _, b := range s.bridges.open {
		needed = min(needed, b.parts[0].Start)
	}
	return max(0, needed-layout.Lookbehind)
}

// worthCompacting reports whether more of the text can go than must be moved. Waiting for that
// keeps the copying linear.
func (s *scanner) worthCompacting() bool {
	spent := s.unneeded()
	return spent > max(longLen, len(s.text)-spent)
}

// shift goes on in text, which lacks the first n bytes of the old one. No span may begin in those.
func (s *scanner) shift(text []byte, n int) {
	s.text, s.read, s.settled, s.excerpted = text, s.read-n, s.settled-n, max(0, s.excerpted-n)
	for i := range s.spans {
		s.spans[i].Shift(n)
	}
	s.bridges.shift(n)
	for i := range s.views {
		s.views[i].shift(n)
	}
	if s.dump != nil {
		s.dump.shift(n)
	}
}

// dropUnneeded forgets the text that is no longer needed, if that is worth it, and returns its length.
func (s *scanner) dropUnneeded() int {
	if !s.worthCompacting() {
		return 0
	}
	spent := s.unneeded()
	s.shift(append(s.text[:0], s.text[spent:]...), spent)
	return spent
}
