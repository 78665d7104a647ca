package match

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

const (
	// minBridged is the length from which a match may go on over a line break. It is also the length
	// from which its first part is masked, and so held back until the next row tells. A shorter
	// first part is shown, since many an ordinary line ends as some secret begins.
	minBridged = sieve.MinHidden

	maxStub = sieve.MaxStub // see stub.go

	minCertain       = 4       // a last part of so many bytes is too long to begin a word by chance
	maxMarginInPart  = 8       // bytes at the end of a part that may look like a margin
	maxBridged       = 8 << 10 // bytes that one match is followed for; excerpts and lines cover what is longer
	maxParts         = 256     // rows that one match is followed over
	maxEscapedBreaks = 3       // in one part; after more, the bridges from those breaks carry the match

	longAgo = math.MinInt / 2 // an offset before any text
)

// A bridge carries a match that a row's end has cut over the gap to the next row, and tries it at
// each place there at which it may go on.
type bridge struct {
	gap     layout.Gap
	kind    int    // see scanner.open
	parts   []part // of the match, on the rows so far
	length  int    // of those
	state   state  // after those
	resumed []resumption
}

// A part is what one row has of a match.
type part struct {
	Span
	blank  bool // the line break stands for a blank, which follows the span
	public bool // it is the ordinary beginning of a URL
}

func (p part) length() int {
	if p.blank {
		return p.End - p.Start + 1
	}
	return p.End - p.Start
}

// A resumption is a match that has gone on at one place after a gap.
type resumption struct {
	Span             // what it has read there
	beginsRow   bool // no prefix stands before it
	state       state
	hidden      int // how many bytes of the earlier parts have been hidden
	unconfirmed int // if it has just ended a match that must end a word too, that match's bytes before the gap
	escaped     int // how many escaped line breaks it has read
}

// bridges are those of one scanner.
type bridges struct {
	open      []*bridge // in the order of their gaps
	spare     []*bridge
	stubEnds  []int // the ends of rows that the scan under way is to build bridges from
	lastStub  int   // the last of those so far
	lastBreak int   // the offset of the last line break
}

func (bs *bridges) reset() {
	bs.spare, bs.open = append(bs.spare, bs.open...), bs.open[:0]
	bs.lastStub, bs.lastBreak = longAgo, longAgo
}

func (bs *bridges) shift(n int) {
	bs.lastStub, bs.lastBreak = max(longAgo, bs.lastStub-n), bs.lastBreak-n
	if bs.lastBreak < 0 {
		bs.lastBreak = longAgo
	}
	for _, b := range bs.open {
		b.gap.Shift(n)
		for i := range b.parts {
			b.parts[i].Shift(n)
		}
		for i := range b.resumed {
			b.resumed[i].Shift(n)
		}
	}
}

func mayBeginGap(b byte) bool { return b == '\n' || layout.InMargin(b) }

// gapMayBegin returns the end of the row's content if a part may end at text[end], or else -1.
func (s *scanner) gapMayBegin(end int) int {
	content := layout.TrimMargin(s.text[max(0, end-maxMarginInPart-2):end]) + max(0, end-maxMarginInPart-2)
	if end-content > maxMarginInPart {
		return -1
	}
	gap := layout.GapAt(end)
	if _, ok := gap.Next(s.text); !ok && gap.Over() {
		return -1
	}
	return content
}

// bridgeMatch builds bridges from the scanner's own match, if the row may end here.
func (s *scanner) bridgeMatch() {
	start := s.matchStart()
	if content := s.gapMayBegin(s.read); content-start > maxStub && s.pending <= maxBridged {
		last := part{Span: Span{Start: start, End: s.read}}
		last.public = s.set.public[string(s.text[start:content])]
		s.build(nil, last, s.state, true)
	}
}

// build opens a bridge after the parts, and another for a line break that stands for a blank.
func (s *scanner) build(earlier []part, last part, at state, orBlank bool) {
	if s.automaton.nodes[at].pending > maxBridged {
		return
	}
	s.open(earlier, last, at)
	if !orBlank {
		return
	}
	if at = s.automaton.next(at, ' '); s.automaton.nodes[at].pending > 1 {
		last.blank = true
		s.open(earlier, last, at)
	}
}

// open opens a bridge, unless its gap has a longer one of the same kind. That keeps their number linear.
// There are four kinds: the line break stands for a blank or not, and the match began on this row or not.
func (s *scanner) open(earlier []part, last part, at state) {
	bs, length, kind := &s.bridges, int(s.automaton.nodes[at].pending), 2*min(len(earlier), 1)
	if last.blank {
		kind++
	}
	i, exists := slices.BinarySearchFunc(bs.open, last.End, func(b *bridge, start int) int {
		return cmp.Or(b.gap.Start()-start, b.kind-kind)
	})
	switch n := len(bs.spare); {
	case exists && bs.open[i].length >= length:
		return
	case !exists && n > 0:
		bs.open, bs.spare = slices.Insert(bs.open, i, bs.spare[n-1]), bs.spare[:n-1]
	case !exists:
		bs.open = slices.Insert(bs.open, i, new(bridge))
	}
	b := bs.open[i]
	parts := append(append(b.parts[:0], earlier...), last)
	first, start := firstPart(parts, length)
	parts = slices.Delete(parts, 0, first)
	parts[0].Start = start
	*b = bridge{gap: layout.GapAt(last.End), kind: kind, parts: parts, length: length, state: at, resumed: b.resumed[:0]}
}

// firstPart returns the part in which the last n bytes of parts begin, and the offset at which they do.
func firstPart(parts []part, n int) (index, start int) {
	for index = len(parts) - 1; index > 0 && n > parts[index].length(); index-- {
		n -= parts[index].length()
	}
	return index, parts[index].Start + parts[index].length() - n
}

// toHide returns the first of the bridge's parts that is masked if their last n bytes match, and
// the offset from which it is. The index is past the parts if none is.
func (b *bridge) toHide(n int) (index, start int) {
	index, start = firstPart(b.parts, n)
	if first := b.parts[index]; first.End-start >= minBridged && !first.public {
		return index, start
	}
	if index++; index == len(b.parts) {
		return index, math.MaxInt
	}
	return index, b.parts[index].Start
}

// crossBridges takes each bridge as far as the text goes, and returns the offset before which none
// can hide anything more.
func (s *scanner) crossBridges(complete bool) (settled int) {
	bs := &s.bridges
	settled = len(s.text)
	if len(bs.open) == 0 {
		return settled
	}
	for i := 0; i < len(bs.open); i++ { // crossing one may open later ones
		s.cross(bs.open[i])
		if s.automaton.full() {
			bs.dropEnded()
			s.restart(s.matchStart())
			i = -1
		}
	}
	bs.dropEnded()
	for _, b := range bs.open {
		for _, r := range b.resumed {
			if r.unconfirmed > 0 && complete {
				s.hideMatch(b, &r, r.unconfirmed)
			}
		}
		_, start := b.toHide(b.length)
		if len(b.resumed) > 0 {
			start = min(start, b.resumed[0].Start)
		}
		settled = min(settled, start)
	}
	return settled
}

// dropEnded forgets the bridges that lead nowhere.
func (bs *bridges) dropEnded() {
	bs.open = slices.DeleteFunc(bs.open, func(b *bridge) bool {
		ended := b.gap.Over() && len(b.resumed) == 0
		if ended && len(bs.spare) < maxParts {
			bs.spare = append(bs.spare, b)
		}
		return ended
	})
}

func (s *scanner) cross(b *bridge) {
	goingOn := b.resumed[:0]
	for _, r := range b.resumed {
		if s.resume(b, &r) {
			goingOn = append(goingOn, r)
		}
	}
	for start, ok := b.gap.Next(s.text); ok; start, ok = b.gap.Next(s.text) {
		r := resumption{Span: Span{Start: start, End: start}, beginsRow: b.gap.BeginsRow(start), state: b.state}
		if s.resume(b, &r) {
			goingOn = append(goingOn, r)
		}
	}
	b.resumed = goingOn
}

// resume reads on after a gap, and reports whether a match from before it is under way at the end
// of the text.
func (s *scanner) resume(b *bridge, r *resumption) bool {
	for r.End < len(s.text) {
		next := s.text[r.End]
		if r.unconfirmed > 0 && !forms.Plain(next) {
			s.hideMatch(b, r, r.unconfirmed)
		}
		if r.unconfirmed = 0; int(s.automaton.nodes[r.state].pending) <= r.End-r.Start {
			return false
		}
		if r.End > r.Start && mayBeginGap(next) && len(b.parts) < maxParts {
			pending := int(s.automaton.nodes[r.state].pending)
			if content := s.gapMayBegin(r.End); content > r.Start && pending-(r.End-content) >= minBridged {
				s.build(b.parts, part{Span: r.Span}, r.state, true)
			}
		}
		if next == 'n' && s.text[r.End-1] == '\\' {
			r.escaped++
		}
		// The sieve is not sure to find what follows a stub if a line break cuts that too.
		if next == '\n' || r.escaped > maxEscapedBreaks || r.escaped > 0 && b.length <= maxStub {
			return false
		}
		r.state = s.automaton.next(r.state, symbolAt(s.text, r.End))
		r.End++
		reached, here := &s.automaton.nodes[r.state], r.End-r.Start
		if match := int(reached.longMatch); match > here {
			s.judgeMatch(b, r, match-here)
		}
		if int(reached.pending) <= here && r.unconfirmed == 0 {
			return false
		}
	}
	return true
}

// judgeMatch decides what to hide of a match that ends with r, and has n bytes before the gap. A short
// last part is weak evidence, since some word of a row may begin with it by chance.
func (s *scanner) judgeMatch(b *bridge, r *resumption, n int) {
	index, start := firstPart(b.parts, n)
	first, last := b.parts[index], s.text[r.Start:r.End]
	firstHidden, _ := b.toHide(n)
	switch {
	case len(last) >= minCertain:
		s.hideMatch(b, r, n)
	case index == len(b.parts)-1 && !first.blank && isWordAndNumber(s.text[start:first.End], last):
		// For the secret password1, "wrong_password" and a 1 on the next row are ordinary text. So the
		// number must begin the row, and must have three digits if the word ends a sentence or a name.
		inProse := start > 0 && (s.text[start-1] == ' ' || s.text[start-1] == '_')
		if r.beginsRow && (len(last) == minCertain-1 || !inProse) {
			r.unconfirmed = n
		}
	case firstHidden < len(b.parts):
		s.hideEarlierParts(b, r, n)
		r.unconfirmed = n
	default:
		s.hideMatch(b, r, n) // the last part is all that can be hidden
	}
}

// isWordAndNumber reports whether first is one plain word, and last has only digits and signs.
func isWordAndNumber(first, last []byte) bool {
	word := string(bytes.TrimRight(first, " -_"))
	return !bytes.ContainsFunc(last, unicode.IsLetter) && !strings.ContainsFunc(word, unicode.IsDigit) && forms.IsWeak(word)
}

// hideMatch hides a match that ends with r, and has n bytes before the gap.
func (s *scanner) hideMatch(b *bridge, r *resumption, n int) {
	s.hideEarlierParts(b, r, n)
	s.hidePart(r.Span)
}

func (s *scanner) hideEarlierParts(b *bridge, r *resumption, n int) {
	if n <= r.hidden {
		return
	}
	r.hidden = n
	index, start := b.toHide(n)
	for _, p := range b.parts[index:] {
		s.hidePart(Span{Start: max(start, p.Start), End: p.End})
	}
}

func (s *scanner) hidePart(span Span) {
	for span.Start < span.End && s.text[span.Start] == ' ' {
		span.Start++ // a blank of the secret's cannot be told from the row's indent
	}
	s.hide(span)
}

// replayBridges rebuilds the bridges' states, after the automaton has been emptied.
func (s *scanner) replayBridges() {
	replay := func(at state, span Span) state {
		for i := span.Start; i < span.End; i++ {
			at = s.automaton.next(at, symbolAt(s.text, i))
		}
		return at
	}
	for _, b := range s.bridges.open {
		b.state = idle
		for _, p := range b.parts {
			if b.state = replay(b.state, p.Span); p.blank {
				b.state = s.automaton.next(b.state, ' ')
			}
		}
		for i, r := range b.resumed {
			b.resumed[i].state = replay(b.state, r.Span)
		}
	}
}
