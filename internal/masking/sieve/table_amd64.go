//go:build !purego

package sieve

import (
	"slices"
)

const (
	groupLen = 6    // words that listWords looks up in one round
	batchLen = 2048 // words for which room is made at once
)

// listWords does the work of table.find while a whole group of words is left, as one must be at
// first. After the offsets of the words in t it writes one to go on from, and it returns the size of
// them all in bytes. Most of a scan's time is spent here, at five instructions a word, less than half
// of what the compiler needs.
//
//go:noescape
func listWords(dst *int, t *table, text []byte, from, stride int) int

// findMost does the work of find for all but the last few words, and returns the offset of those.
func (t *table) findMost(dst []int, text []byte, from, stride int) (found []int, rest int) {
	for len(text)-from >= groupLen*stride+WordLen && HasAVX2() {
		end := min(len(text), from+batchLen*stride)
		dst = slices.Grow(dst, min(batchLen, end-from)+1)
		listed := dst[len(dst):cap(dst)]
		n := listWords(&listed[0], t, text[:end], from, stride)/8 - 1
		dst, from = dst[:len(dst)+n], listed[n]
	}
	return dst, from
}
