package sieve

import (
	"encoding/binary"
	"math/bits"
)

// Golden is 2⁶⁴ over the golden ratio. Multiplying by it spreads keys well over the top bits.
const Golden = 0x9e3779b97f4a7c15

// WordLen is the length of a word: the bytes that one load brings, the first of them lowest.
const WordLen = 8

// A table is a set of words that now and then reports one it was never given. The top bits of a
// word's hash pick a slot, in which the word clears the bits of the hash's lower half. A lookup is
// then a single test, and a slot can hold two or three words before others begin to pass it.
type table struct {
	slots   []uint32 // a power of two of them
	shift   uint64   // leaves of a hash an index into slots
	ignored uint64   // the bits of a word that do not count
	count   int      // of the words that changed a slot when they were added
}

func newTable(size int, ignored uint64) table {
	t := table{slots: make([]uint32, size), shift: 64 - uint64(bits.TrailingZeros(uint(size))), ignored: ignored}
	for i := range t.slots {
		t.slots[i] = ^uint32(0)
	}
	return t
}

func (t *table) has(word uint64) bool {
	hash := (word &^ t.ignored) * Golden
	return t.slots[hash>>(t.shift%64)]&uint32(hash) == 0
}

func (t *table) add(word uint64) {
	hash := (word &^ t.ignored) * Golden
	if slot := &t.slots[hash>>(t.shift%64)]; *slot&uint32(hash) != 0 {
		*slot &^= uint32(hash)
		t.count++
	}
}

func (t *table) crowded() bool { return t.roomySize(1) > len(t.slots) }

// roomySize returns the size at which t would report few words by chance, if it had so many times more.
func (t *table) roomySize(times int) int {
	const cachedSize, maxSize = 1 << 16, 1 << 22
	wanted := 2 * times * t.count
	if wanted > cachedSize {
		wanted = max(cachedSize, times*t.count*3/4) // waiting for memory costs more than a few reports by chance
	}
	size := len(t.slots)
	for size < min(wanted, maxSize) {
		size *= 2
	}
	return size
}

// find appends to dst those of the offsets from i, a stride apart, at which text has a word of the
// table. Only the first length bytes of a word need be there.
func (t *table) find(dst []int, text []byte, i, stride, length int) []int {
	dst, i = t.findMost(dst, text, i, stride)
	for i = t.next(text, i, stride); i <= len(text)-length; i = t.next(text, i+stride, stride) {
		if t.has(WordAt(text, i)) {
			dst = append(dst, i)
		}
	}
	return dst
}

// next skips from text[i], a stride at a time, over the whole words that the table lacks.
func (t *table) next(text []byte, i, stride int) int {
	for i <= len(text)-WordLen && !t.has(binary.LittleEndian.Uint64(text[i:i+WordLen])) {
		i += stride
	}
	return i
}

// WordAt returns the word at text[i], filled up with zeros if the text ends in it.
func WordAt(text []byte, i int) uint64 {
	if at := min(i, len(text)-WordLen); at >= 0 {
		return binary.LittleEndian.Uint64(text[at:]) >> (8 * uint(i-at))
	}
	var word [WordLen]byte
	copy(word[:], text[i:])
	return binary.LittleEndian.Uint64(word[:])
}
