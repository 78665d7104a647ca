package layout

import (
	"bytes"
	"encoding/binary"
)

// A wrap is a line break that is evidently in the middle of a value: it follows a full line of
// base64 or hexadecimal, or quoted-printable's equals sign. A stream waits for what follows a wrap,
// however little of a secret stands before it. For every other line break, see [Gap].

// Tools wrap base64 and hexadecimal between these widths; nearly all of them at 60 to 80.
const minWidth, maxWidth = 48, 120

// BeginsBreak reports whether a line break may begin with b. The backslash is for an escaped one.
func BeginsBreak(b byte) bool { return b == '\n' || b == '\r' || b == '\\' }

// WrapAt returns where the wrap begins whose line break begins at text[lineEnd], or -1 if there
// evidently is none. An equals sign that ends the text counts too.
func WrapAt(text []byte, lineEnd int) int {
	switch {
	case lineEnd > 0 && text[lineEnd-1] == '=':
		return lineEnd - 1
	case lineEnd < len(text) && mayEndFullLine(text[:lineEnd]):
		return lineEnd
	}
	return -1
}

// mayEndFullLine is a quick test that is true wherever [EndsFullLine] is. It looks, a word at a time, for a byte below
// the lowest digit: a space, a quote or the end of the line before.
func mayEndFullLine(text []byte) bool {
	if len(text) < minWidth {
		return false
	}
	line := (*[minWidth]byte)(text[len(text)-minWidth:])
	var below uint64
	for i := 0; i < minWidth; i += 8 {
		below |= belowDigits(binary.LittleEndian.Uint64(line[i:]))
	}
	return below&topBits == 0 && isDigit(line[minWidth-1])
}

// belowDigits returns a word with a top bit set if word has a byte below the lowest base64 digit.
func belowDigits(word uint64) uint64 { return (word - '+'*eachByte) &^ word }

// EndsFullLine reports whether text ends as a line of wrapped base64 or hexadecimal does.
func EndsFullLine(text []byte) bool {
	start := len(text)
	for start > 0 && len(text)-start <= maxWidth && isDigit(text[start-1]) {
		start--
	}
	run := text[start:]
	if len(run) < minWidth || len(run) > maxWidth {
		return false
	}
	wholeLine := start == 0 || text[start-1] == '\n'
	return wholeLine || !isDigest(run)
}

// isDigit reports whether b is in either base64 alphabet.
func isDigit(b byte) bool {
	// A table, since comparisons would cost a wrong guess of the processor's on every other byte.
	const ascii = "................................" +
		"...........+.-./0123456789......" +
		".ABCDEFGHIJKLMNOPQRSTUVWXYZ...._" +
		".abcdefghijklmnopqrstuvwxyz....."
	return int(b) < len(ascii) && ascii[b] != '.'
}

// isDigest reports whether run looks like a SHA-256 checksum, which many an ordinary line ends in.
func isDigest(run []byte) bool {
	return len(run) == 64 && len(bytes.TrimLeft(run, "0123456789abcdef")) == 0
}
