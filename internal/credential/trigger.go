package credential

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

// A trigger is a word at which a rule starts.
type trigger struct {
	word string
	rule rule

	// The word's first eight bytes, and the bits of them that count, to compare them in one step.
	head, mask uint64
}

func newTrigger(word string, r rule) trigger {
	t := trigger{word: word, rule: r}
	for i, c := range []byte(word[:min(len(word), 8)]) {
		counts := byte(0xff)
		if r < urlPassword && isLetter(c) {
			counts &^= 'a' - 'A'
		}
		t.head, t.mask = t.head|uint64(c&counts)<<(8*i), t.mask|uint64(counts)<<(8*i)
	}
	return t
}

// startsAt reports whether text and the trigger agree as far as both go.
func (t *trigger) startsAt(text []byte) bool {
	compared := 0
	if len(text) >= 8 {
		if compared = 8; binary.LittleEndian.Uint64(text)&t.mask != t.head {
			return false
		}
	}
	for i := compared; i < min(len(text), len(t.word)); i++ {
		if c := text[i]; c != t.word[i] && (t.rule >= urlPassword || lowerCase(c) != t.word[i]) {
			return false
		}
	}
	return true
}

// A triggerIndex finds all triggers in one pass, fast enough for a console. The search goes in steps of
// two bytes, so a step lands either on a trigger or one byte off. There it looks up the hash of four
// bytes. Those of "token" are "toke" and "oken"; those of "key" are "key?" and "?key", with any byte for "?".
type triggerIndex struct {
	// starts says, for each hash, where a trigger may start: bit 0 stands for the byte before the step,
	// bit 1 for the step itself, and bit 2 for the byte after it.
	starts  [1 << hashBits]uint8
	byStart [1 << 10][]trigger // by their first two bytes, the longest first
}

const (
	hashed   = 4 // bytes
	hashBits = 17
)

// hashOf goes by the low five bits of each byte, in which the two cases of a letter agree.
func hashOf(text []byte) uint32 {
	return binary.LittleEndian.Uint32(text) & 0x1f1f1f1f * 0x9e3779b1 >> (32 - hashBits)
}

func startOf(text []byte) int { return int(text[0]&0x1f)<<5 | int(text[1]&0x1f) }

var triggers = sync.OnceValue(func() *triggerIndex {
	index := new(triggerIndex)
	for rule, words := range triggerWords {
		for _, word := range words {
			index.add(newTrigger(word, rule))
		}
	}
	return index
})

func (index *triggerIndex) add(t trigger) {
	start := startOf([]byte(t.word))
	index.byStart[start] = append(index.byStart[start], t)
	slices.SortFunc(index.byStart[start], func(a, b trigger) int { return len(b.word) - len(a.word) })
	padded := []byte("?" + t.word + "?")
	for other := range byte(32) {
		padded[0], padded[len(padded)-1] = other, other
		index.starts[hashOf(padded[1:])] |= 1 << 1
		if len(t.word) > hashed {
			index.starts[hashOf(padded[2:])] |= 1 << 0
		} else {
			index.starts[hashOf(padded)] |= 1 << 2
		}
	}
}

// next returns the first trigger at or after from, and where it starts. If there is none, the
// offset is where to go on when the text has grown.
func (index *triggerIndex) next(text []byte, from int, isWhole bool) (int, *trigger) {
	for at := from; ; at += 2 {
		if at = index.skip(text, at); at+hashed > len(text) {
			return max(from, at-1), nil
		}
		for starts := index.starts[hashOf(text[at:])]; starts != 0; starts &= starts - 1 {
			start := at - 1 + bits.TrailingZeros8(starts)
			if start < from {
				continue
			}
			candidates := index.byStart[startOf(text[start:])]
			for i := range candidates {
				switch t := &candidates[i]; {
				case !t.startsAt(text[start:]):
				case start+len(t.word) <= len(text):
					return start, t
				case !isWhole:
					return start, nil
				}
			}
		}
	}
}

// skip steps on to where a trigger may be, or to where too few bytes are left to tell.
func (index *triggerIndex) skip(text []byte, at int) int {
	const block = 8 // bytes for one check of the bounds
	for starts := &index.starts; at+block+hashed <= len(text); at += block {
		switch t := (*[block + hashed]byte)(text[at : at+block+hashed]); {
		case starts[hashOf(t[0:])] != 0:
			return at
		case starts[hashOf(t[2:])] != 0:
			return at + 2
		case starts[hashOf(t[4:])] != 0:
			return at + 4
		case starts[hashOf(t[6:])] != 0:
			return at + 6
		}
	}
	for at+hashed <= len(text) && index.starts[hashOf(text[at:])] == 0 {
		at += 2
	}
	return at
}
