//go:build !purego

package layout

import (
	"slices"

	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// Searching for each line's end costs more than all the rest of a scan for secrets, since the
// processor cannot guess where it is. AVX2 lists the ends with hardly a branch.

const (
	blockLen = 64
	batchLen = 64 * blockLen
)

// listMarks writes the offsets of the marks in text[from:], a whole number of blocks, to dst, and
// returns their size in bytes. It reads two bytes before from, and writes up to three offsets too many.
//
//go:noescape
func listMarks(dst *int, text []byte, from int) int

// blockMarks does the work of Marks if the text is long enough, and returns the offset of what is left.
func blockMarks(dst []int, text []byte, from int) (marks []int, rest int) {
	if len(text) < 2+blockLen || !sieve.HasAVX2() {
		return dst, from
	}
	for from < len(text) {
		// The first block begins early, so that the last ends with the batch.
		end := min(len(text), from+batchLen)
		start := end - (end-from+blockLen-1)&^(blockLen-1)
		if start < 2 {
			start, end = from, end-(end-from)%blockLen
		}
		dst = slices.Grow(dst, end-start+3)
		listed := dst[len(dst):cap(dst)]
		listed = listed[:listMarks(&listed[0], text[:end], start)/8]
		if len(listed) > 0 && listed[0] < from {
			early, _ := slices.BinarySearch(listed, from)
			listed = listed[:copy(listed, listed[early:])]
		}
		dst, from = dst[:len(dst)+len(listed)], end
	}
	return dst, from
}
