//go:build !purego

package sieve

import (
	"slices"
)

const (
	groupLen = 6    // words that listWords looks up in one round
	batchLen = 2048 // words for which room is made at once
)

// listWords does the work of table.find, a group of words at a time; text must hold at least one group.
// It writes to dst the offsets of the words that t has, and then the offset at which it stopped, and
// returns how many bytes that is.
//
// Most of a scan's time is spent here, at five instructions a word: less than half of what the
// compiler needs.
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
