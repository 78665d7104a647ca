// Package layout knows what tools put into a text as they lay it out: line breaks with their
// margins, a terminal's control codes, the zero bytes of UTF-16, and the rows of a hex dump. It knows
// nothing of secrets.
package layout

import (
	"encoding/binary"
	"math/bits"
)

// A Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Shift adjusts the span to a text that lacks the first n bytes of the old one.
func (s *Span) Shift(n int) { s.Start, s.End = s.Start-n, s.End-n }

// Marks appends to dst, in order, the offset of each byte from text[from] at which layout may
// begin, and of a few others. Those are line feeds, backslashes, escape bytes, zero bytes, and
// blanks that stand one or two bytes after a "0", as they do after the offset of a dump's row.
func Marks(dst []int, text []byte, from int) []int {
	for ; from < min(len(text), 2); from++ {
		dst = append(dst, from)
	}
	dst, from = blockMarks(dst, text, from)
	for ; from+8 <= len(text); from += 8 {
		for found := wordMarks(text[from-2 : from+8]); found != 0; found &= found - 1 {
			dst = append(dst, from+bits.TrailingZeros64(found)/8)
		}
	}
	for i := from; i < len(text); i++ {
		if b := text[i]; b < ' ' || b == '\\' || b == ' ' && (text[i-1] == '0' || text[i-2] == '0') {
			dst = append(dst, i)
		}
	}
	return dst
}

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// wordMarks returns the top bit of each of the last eight of ten bytes that is a mark.
func wordMarks(ten []byte) uint64 {
	load := binary.LittleEndian.Uint64
	word := load(ten[2:])
	afterZero := zeroBytes(load(ten)^'0'*eachByte) | zeroBytes(load(ten[1:])^'0'*eachByte)
	return zeroBytes(word&(0xe0*eachByte)) | zeroBytes(word^'\\'*eachByte) | zeroBytes(word^' '*eachByte)&afterZero
}

// zeroBytes returns the top bit of each byte that is zero, and at times of a 1 that follows one.
func zeroBytes(word uint64) uint64 { return (word - eachByte) &^ word & topBits }
