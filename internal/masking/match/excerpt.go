package match

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// An excerpt is [sieve.MinHidden] characters in a row of a token; a longer quotation is several that
// overlap. The set keeps a key for each. The sieve has all the grams of the tokens, as written and
// escaped, so every excerpt begins a run. There it is decoded and looked up.

const (
	// maxShown is how many characters of an excerpt stay visible if it begins inside a word. Without
	// that, a stream would have to hold back the last letter of every prompt.
	maxShown    = sieve.MaxStub
	maxShownLen = maxShown * layout.MaxEscapeLen

	asWritten = -1 // in place of the byte that begins an escape
)

// excerpts are those of a Set's tokens.
type excerpts struct {
	tokens  []string
	keys    keySet
	bytes   [256]bool             // that some token has
	pairs   *[1 << 16 / 64]uint64 // a bit for each two bytes in a row that some token has
	escapes bool                  // some token has a character that encoders escape
}

func (x *excerpts) add(tokens []string) {
	if x.pairs == nil && len(tokens) > 0 {
		x.pairs = new([1 << 16 / 64]uint64)
	}
	x.tokens = append(x.tokens, tokens...)
	var text []byte
	for _, token := range tokens {
		text = append(text[:0], token...)
		x.keys.reserve(len(text))
		var pair uint16
		for i, b := range text {
			if pair = pair<<8 | uint16(b); i > 0 {
				x.pairs[pair/64] |= 1 << (pair % 64)
			}
			x.bytes[b], x.escapes = true, x.escapes || !isUnreserved(b)
			if key, n := excerptAt(text[i:]); n > 0 && utf8.RuneStart(b) {
				x.keys.add(key)
			}
		}
	}
}

// isUnreserved reports whether all encoders for URLs and JSON leave b alone.
func isUnreserved(b byte) bool { return forms.Plain(b) || b == '-' || b == '_' || b == '.' }

func (x *excerpts) hasPair(first, second byte) bool {
	pair := uint16(first)<<8 | uint16(second)
	return x.pairs[pair/64]&(1<<(pair%64)) != 0
}

// mayFollow reports whether some token may go on from b with the escape that is cut short.
func (x *excerpts) mayFollow(b byte, cut []byte) bool {
	if len(cut) != len("%2") || cut[0] != '%' {
		return true
	}
	for _, digit := range []byte("0123456789abcdef") {
		if next, _ := layout.Unescape(nil, []byte{'%', cut[1], digit}); x.hasPair(b, next[0]) {
			return true
		}
	}
	return false
}

// excerptAt returns the key of the characters that text begins with, and their length in bytes, which
// is 0 if they are too few. The key of ASCII is the bytes themselves.
func excerptAt(text []byte) (key uint64, n int) {
	if len(text) < sieve.WordLen {
		return 0, 0
	}
	if key = binary.LittleEndian.Uint64(text); key&0x8080808080808080 == 0 {
		return key, sieve.WordLen
	}
	for range sieve.MinHidden {
		if n >= len(text) || n+charLen(text[n]) > len(text) {
			return 0, 0
		}
		n += charLen(text[n])
	}
	for _, b := range text[sieve.WordLen:n] {
		key = bits.RotateLeft64(key*sieve.Golden, 32) + uint64(b)
	}
	return key, n
}

// charLen returns the length of a character in UTF-8 by its first byte.
func charLen(first byte) int { return min(max(1, bits.LeadingZeros8(^first)), utf8.UTFMax) }

// findExcerpts hides the excerpts in the new text, and returns the offset before which it will hide no
// more. From the offset sieved on, the sieve has listed the runs.
func (s *scanner) findExcerpts(sieved int) (settled int) {
	text, from := s.text, s.excerpted
	if s.excerpted, settled = len(text), len(text); len(s.set.excerpts.tokens) == 0 {
		return settled
	}
	for i := from; i < sieved; i++ {
		settled = min(settled, s.tryExcerpt(i))
	}
	for _, run := range s.runs.Offsets {
		settled = min(settled, s.tryExcerpt(run))
	}
	// The last few bytes are too short for a run.
	for i := len(text) - 1; i >= sieved && len(text)-i < sieve.MinHidden; i-- {
		if len(text)-i >= sieve.GramLen && !s.set.sieve.Grams().Has(binary.LittleEndian.Uint32(text[i:])) {
			break
		}
		settled = min(settled, s.tryExcerpt(i))
	}
	return settled
}

// tryExcerpt hides the excerpt at text[start], if there is one. If the text ends too soon to tell, it
// returns the first offset that may have to be hidden, and has the next scan come back. Otherwise it
// returns the length of the text.
func (s *scanner) tryExcerpt(start int) (settled int) {
	x, chars := &s.set.excerpts, s.text[start:]
	if settled = len(s.text); !x.bytes[chars[0]] && chars[0] != '%' && chars[0] != '\\' {
		return settled
	}
	key, n := excerptAt(chars)
	switch {
	case n == 0:
		settled = s.readExcerpt(start, asWritten)
	case x.keys.has(key):
		hidden := start
		for shown := 0; shown < maxShown && !layout.BeginsWord(s.text, hidden); shown++ {
			hidden += charLen(s.text[hidden])
		}
		s.hide(Span{Start: hidden, End: start + n})
	}
	if !x.escapes {
		return settled
	}
	for _, b := range chars[:cmp.Or(n, len(chars))] {
		if b == '%' || b == '\\' {
			settled = min(settled, s.readExcerpt(start, int(b)))
		}
	}
	return settled
}

// readExcerpt is like tryExcerpt for an excerpt whose escapes begin with the given byte.
func (s *scanner) readExcerpt(start, escape int) (settled int) {
	x, text, grams := &s.set.excerpts, s.text, s.set.sieve.Grams()
	var buffer [(sieve.MinHidden + 1) * utf8.UTFMax]byte
	decoded, hidden, end := buffer[:0], len(text), start
	for chars, charEnd, lastN := 0, 0, 0; chars < sieve.MinHidden || len(decoded) < charEnd; {
		first, n := len(decoded), layout.Undecided
		if first >= charEnd && hidden == len(text) && end < len(text) && (chars == maxShown || layout.BeginsWord(text, end)) {
			hidden = end
		}
		switch {
		case end == len(text):
		case int(text[end]) == escape:
			decoded, n = layout.Unescape(decoded, text[end:])
		default:
			decoded, n = append(decoded, text[end]), 1
		}
		if n == layout.Undecided {
			if first > 0 && !x.mayFollow(decoded[first-1], text[end:]) {
				return len(text)
			}
			s.excerpted = min(s.excerpted, start)
			return hidden
		}
		// The sieve has no grams for what no encoder writes: an escaped letter, or half an escaped character.
		if n == 0 || n > 1 && isUnreserved(decoded[first]) || first < charEnd && n != lastN {
			return len(text)
		}
		last := len(decoded) - sieve.GramLen
		if !x.bytes[decoded[first]] || first > 0 && !x.hasPair(decoded[first-1], decoded[first]) ||
			last >= 0 && !grams.Has(binary.LittleEndian.Uint32(decoded[last:])) {
			return len(text)
		}
		if end, lastN = end+n, n; first >= charEnd {
			chars, charEnd = chars+1, first+charLen(decoded[first])
		}
	}
	if key, n := excerptAt(decoded); n > 0 && x.keys.has(key) {
		s.hide(Span{Start: hidden, End: end})
	}
	return len(text)
}

// A keySet is a hash table of numbers other than zero. It takes less than half the memory of a map,
// and there is a key for nearly every byte of every secret.
type keySet struct {
	slots []uint64 // keys that collide take the following slots
	count int
}

// reserve makes room for n more keys. A quarter of the slots stay empty, which ends each search.
func (k *keySet) reserve(n int) {
	want := (k.count+n)*4/3 + 1
	if want <= len(k.slots) {
		return
	}
	old := k.slots
	*k = keySet{slots: make([]uint64, max(want, 2*len(old), 256))}
	for _, key := range old {
		k.add(key)
	}
}

func (k *keySet) add(key uint64) {
	if slot := k.slotFor(key); *slot != key {
		*slot, k.count = key, k.count+1
	}
}

func (k *keySet) has(key uint64) bool { return *k.slotFor(key) != 0 }

// slotFor returns the slot that has key, or else the empty one where it belongs.
func (k *keySet) slotFor(key uint64) *uint64 {
	i, _ := bits.Mul64((key^key>>32)*sieve.Golden, uint64(len(k.slots)))
	for k.slots[i] != key && k.slots[i] != 0 {
		if i++; i == uint64(len(k.slots)) {
			i = 0
		}
	}
	return &k.slots[i]
}
