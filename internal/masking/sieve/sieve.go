// Package sieve finds the few offsets in a text at which one of many patterns may begin, while
// reading only part of it.
//
// A gram is four bytes in a row. With a stride of five, the sieve is given the first five grams of each
// pattern: "heron/77" has "hero", "eron", "ron/", "on/7" and "n/77". It looks up every fifth gram of
// the text, so it meets one of those wherever the pattern stands. Around such a hit it looks for a run,
// which is five known grams in a row. Then it looks up the run's head, its first six bytes, among those
// of the patterns. Longer patterns allow a longer stride.
//
// A sieve misses no occurrence, but it reports some offsets by chance.
package sieve

import (
	"encoding/binary"
	"math/bits"
)

const (
	// Setting the bits of foldCase makes upper and lower case alike, and harmlessly some other bytes.
	foldCase = 0x2020202020202020

	// gramBits are those of a word that count in a gram. Its first byte keeps its case: four blanks
	// would otherwise be zero, which every table reports.
	gramBits = 0xdfdfdfff
)

// A Piece is up to [WordLen] bytes of a pattern.
type Piece struct {
	Word uint64 // zero after those bytes
	Len  int
}

// PieceOf returns the first bytes of text, as many as fit.
func PieceOf[Text string | []byte](text Text) Piece {
	var p Piece
	for i := range min(len(text), WordLen) {
		p = p.Append(Piece{uint64(text[i]), 1})
	}
	return p
}

// PieceAt is like PieceOf for text[i:], and quicker.
func PieceAt(text []byte, i int) Piece { return Piece{WordAt(text, i), min(len(text)-i, WordLen)} }

// Append returns p followed by as much of next as fits.
func (p Piece) Append(next Piece) Piece {
	return Piece{p.Word | next.Word<<(8*uint(p.Len)), min(p.Len+next.Len, WordLen)}
}

// Slice returns p's bytes from start up to end, or up to its own end.
func (p Piece) Slice(start, end int) Piece {
	n := max(0, min(end, p.Len)-start)
	return Piece{p.Word >> (8 * uint(start)) & (1<<(8*uint(n)) - 1), n}
}

// Heads is a set of heads and of their prefixes.
type Heads struct {
	table table
	last  Piece // that was added
}

func newHeads(size int) Heads { return Heads{table: newTable(size, 0)} }

// Add puts head, which has at most [HeadLen] bytes, in the set.
func (h *Heads) Add(head Piece) {
	// Heads come in order, so most of their prefixes are those of the one before.
	shared := min(h.last.Len, bits.TrailingZeros64(head.Word^h.last.Word)/8)
	h.last = head
	for length := shared + 1; length <= head.Len; length++ {
		h.table.add(headKey(head.Word, length))
	}
}

// Has reports whether the set may have the first [HeadLen] bytes of piece, or all if it has fewer.
func (h *Heads) Has(piece Piece) bool {
	return h.table.has(headKey(piece.Word, min(piece.Len, HeadLen)))
}

// Find appends to dst each offset from start up to end at which text may have one of the heads, or
// end in one.
func (h *Heads) Find(dst []int, text []byte, start, end int) []int {
	for i := start; i < end; i++ {
		if h.table.has(headKey(WordAt(text, i), min(HeadLen, len(text)-i))) {
			dst = append(dst, i)
		}
	}
	return dst
}

// A Sieve is a growing set of heads and grams. It may be searched concurrently, but not while it
// is changed.
type Sieve struct {
	stride int
	grams  table
	heads  Heads
	rests  Heads
	pairs  *[1 << 16]uint8 // for short heads, by their first two bytes, a bit for each length
}

// New returns an empty Sieve with room for about so many grams, which must be a power of two.
func New(grams int) *Sieve {
	return &Sieve{
		stride: maxStride,
		grams:  newTable(4*grams, ^uint64(gramBits)),
		heads:  newHeads(4 * grams),
		rests:  newHeads(8 * grams),
	}
}

// Grow replaces the grams, the heads or both by empty and larger tables, if they are crowded enough
// to be slow. It reports which of them must then be added again; the heads include the rests.
func (s *Sieve) Grow() (grams, heads bool) {
	const headsGrowth = 4
	if s.grams.crowded() {
		s.grams, grams = newTable(s.grams.roomySize(1), s.grams.ignored), true
	}
	if s.heads.table.crowded() || s.rests.table.crowded() {
		// These are slow to fill and seldom read, so they grow in long steps.
		s.heads, s.rests, heads = newHeads(s.heads.table.roomySize(headsGrowth)), newHeads(s.rests.table.roomySize(headsGrowth)), true
	}
	return grams, heads
}

// Fit shortens the stride, if need be, for a pattern that may run unbroken for as few as length bytes.
func (s *Sieve) Fit(length int) {
	if length >= HeadLen {
		s.stride = min(s.stride, max(minStride, length-GramLen+1))
	}
}

// Stride returns the number of offsets, from its start, at which a pattern's grams must be added.
func (s *Sieve) Stride() int { return s.stride }

// AddHead records one way in which a pattern may begin: [HeadLen] bytes, or for a pattern that may
// be shorter than that, as many as it has at the least. A short pattern needs no grams.
func (s *Sieve) AddHead(head Piece) {
	s.heads.Add(head)
	if head.Len < HeadLen {
		s.addShort(head)
	}
}

// AddGram records a gram, which may lack its last byte, as at the end of a pattern of [HeadLen]. If
// it begins with a letter, anyCase tells whether that may be in the other case too.
func (s *Sieve) AddGram(gram Piece, anyCase bool) {
	if anyCase && byte(gram.Word)|0x20-'a' < 26 {
		s.AddGram(Piece{gram.Word ^ 0x20, gram.Len}, false)
	}
	if gram.Len == GramLen {
		s.grams.add(gram.Word)
		return
	}
	for last := range uint64(256) {
		s.grams.add(gram.Append(Piece{last, 1}).Word)
	}
}

// Heads returns the heads that were given to [Sieve.AddHead].
func (s *Sieve) Heads() *Heads { return &s.heads }

// Rests returns a second set of heads, for what follows a line break in a pattern. The caller fills it
// and looks in it; the sieve only makes it grow.
func (s *Sieve) Rests() *Heads { return &s.rests }

// Grams are those of a Sieve's patterns, in a form that a loop can keep in registers.
type Grams struct {
	slots []uint32
	shift uint64
}

// Grams returns the sieve's grams.
func (s *Sieve) Grams() Grams { return Grams{s.grams.slots, s.grams.shift} }

// Has reports whether some pattern may have the gram, whose first byte is its lowest.
func (g Grams) Has(gram uint32) bool { return g.misses(gram) == 0 }

// misses returns 0 if the gram is there. Results can be combined without a branch.
func (g Grams) misses(gram uint32) uint32 {
	hash := uint64(gram&gramBits) * Golden
	return g.slots[hash>>(g.shift%64)] & uint32(hash)
}

func gramAt(text []byte, i int) uint32 { return binary.LittleEndian.Uint32(text[i : i+GramLen]) }

// Runs lists the offsets at which a run of grams begins in a text.
type Runs struct {
	Offsets []int
	hits    []int // kept for its buffer
}

// FindRuns sets runs to those from text[from], in order.
func (s *Sieve) FindRuns(runs *Runs, text []byte, from int) {
	grams, last := s.Grams(), len(text)-GramLen
	runs.hits, runs.Offsets = s.grams.find(runs.hits[:0], text, from, s.stride, GramLen), runs.Offsets[:0]
	for _, hit := range grams.keepNear(runs.hits, text, s.stride/2) {
		start, end := hit, hit+1
		for start > max(from, hit-s.stride+1) && grams.Has(gramAt(text, start-1)) {
			start--
		}
		for end < hit+s.stride && end <= last && grams.Has(gramAt(text, end)) {
			end++
		}
		for ; start+s.stride <= end; start++ {
			runs.Offsets = append(runs.Offsets, start)
		}
	}
}

// keepNear returns the hits that have another gram at the distance on one side or the other. Most
// hits have none, and it drops them without a branch for the processor to guess wrong.
func (g Grams) keepNear(hits []int, text []byte, distance int) []int {
	n := 0
	for _, hit := range hits {
		hits[n] = hit
		if hit < distance || hit+distance+GramLen > len(text) {
			n++
			continue
		}
		misses := min(g.misses(gramAt(text, hit-distance)), g.misses(gramAt(text, hit+distance)))
		n += int((uint64(misses) - 1) >> 63) // 1 for none
	}
	return hits[:n]
}

// Starts appends to dst, in no order, each offset from text[from] at which an occurrence may begin,
// whole or cut short by the text's end. It needs the result of [Sieve.FindRuns].
func (s *Sieve) Starts(dst []int, text []byte, from int, runs []int) []int {
	for _, run := range runs {
		if s.heads.table.has(headKey(WordAt(text, run), HeadLen)) {
			dst = append(dst, run)
		}
	}
	if s.pairs != nil {
		dst = s.shortStarts(dst, text, from)
	}
	return s.CutStarts(dst, text, from)
}

// FirstCut returns the first offset at which an occurrence may begin that the text's end cuts too
// short for a run.
func (s *Sieve) FirstCut(text []byte) int {
	grams, first := s.Grams(), max(0, len(text)-(GramLen-1))
	for first > max(0, len(text)-(s.stride+GramLen-2)) && grams.Has(gramAt(text, first-1)) {
		first--
	}
	if s.pairs != nil {
		return min(first, max(0, len(text)-(HeadLen-1))) // a short pattern has no grams
	}
	return first
}

// CutStarts is like Starts, but only for the occurrences from [Sieve.FirstCut] on.
func (s *Sieve) CutStarts(dst []int, text []byte, from int) []int {
	return s.heads.Find(dst, text, max(from, s.FirstCut(text)), len(text))
}

// headKey returns the key for the first length bytes of word.
func headKey(word uint64, length int) uint64 {
	head := (word | foldCase) & (1<<(8*uint(length)%64) - 1)
	return head * Golden >> 32
}

// addShort records a head under HeadLen. Its pattern may lie between two grams and fill neither, so
// such patterns get a pass of their own, which looks at every offset and runs only if there is one.
func (s *Sieve) addShort(head Piece) {
	if s.pairs == nil {
		s.pairs = new([1 << 16]uint8)
	}
	if head.Len > 1 {
		s.pairs[uint16(head.Word|foldCase)] |= 1 << head.Len
		return
	}
	for second := range uint64(256) {
		s.pairs[uint16(head.Word|second<<8|foldCase)] |= 1 << head.Len
	}
}

// shortStarts is like Starts for the patterns under HeadLen. It leaves the text's last byte to CutStarts.
func (s *Sieve) shortStarts(dst []int, text []byte, from int) []int {
	pairs := s.pairs
	probe := func(pair []byte) uint32 { return uint32(pairs[binary.LittleEndian.Uint16(pair)|foldCase>>48]) }
	for i, step := from, 4; i < len(text)-1; i += step {
		var hits uint32 // a byte for each offset, in which a bit for each length
		if b := text[i:]; len(b) > step && step == 4 {
			hits = probe(b[0:]) | probe(b[1:])<<8 | probe(b[2:])<<16 | probe(b[3:])<<24
		} else {
			hits, step = probe(b), 1
		}
		for ; hits != 0; hits &= hits - 1 {
			bit := bits.TrailingZeros32(hits)
			if start, length := i+bit/8, bit%8; s.heads.table.has(headKey(WordAt(text, start), length)) {
				dst = append(dst, start)
			}
		}
	}
	return dst
}
