package layout

import (
	"bytes"
	"unicode"
)

// An Invisible is a kind of bytes that stand between a text's characters and show nothing. Each may
// be raw or escaped with a backslash, as in JSON.
type Invisible uint8

const (
	// ZeroBytes are the upper halves of ASCII characters in UTF-16.
	ZeroBytes Invisible = iota

	// ControlCodes set a terminal's colours or move its cursor, as ECMA-48 defines them.
	ControlCodes
)

// Undecided is what [Invisible.At] returns when the text ends too soon to tell.
const Undecided = -1

const (
	maxBackslashes = 8   // in a row, around an escape
	maxCode        = 256 // bytes of a control code, which may hold a link
)

// At returns the length of the invisible bytes that begin at text[i], which may be 0 or [Undecided].
func (kind Invisible) At(text []byte, i int) int {
	if kind == ZeroBytes {
		if i > 0 && text[i-1] == 0 {
			return 0 // a run of them is no text
		}
		return controlByte(text, i, 0, "u0000", "x00")
	}
	n := controlByte(text, i, 0x1b, "u001b", "x1b", "033")
	if n <= 0 {
		return n
	}
	rest := codeLength(text[i+n : min(len(text), i+n+maxCode)])
	switch {
	case rest > 0:
		return n + rest
	case rest == Undecided && len(text) < i+n+maxCode:
		return Undecided
	}
	return 0
}

// controlByte returns the length of the byte raw, or of one of its escapes, at text[i].
func controlByte(text []byte, i int, raw byte, escapes ...string) int {
	if text[i] == raw {
		return 1
	}
	start, end := i, i // of the backslashes around i
	for start > 0 && text[start-1] == '\\' && i-start <= maxBackslashes {
		start--
	}
	for end < len(text) && text[end] == '\\' && end-i <= maxBackslashes {
		end++
	}
	n, all := end-i, end-start
	switch {
	case n == 0 || n > maxBackslashes:
		return 0
	case end == len(text):
		return Undecided
	case n != all&-all:
		return 0 // each layer of quoting doubles them, so the others are the text's own
	}
	for _, escape := range escapes {
		same := 0
		for same < len(escape) && end+same < len(text) && unicode.ToLower(rune(text[end+same])) == rune(escape[same]) {
			same++
		}
		switch {
		case same == len(escape):
			return n + same
		case end+same == len(text):
			return Undecided
		}
	}
	return 0
}

// codeLength returns the length of a control code from just after its escape byte.
func codeLength(code []byte) int {
	if len(code) == 0 {
		return Undecided
	}
	i, lowestFinal := 0, byte('0')
	switch code[0] {
	case ']':
		return commandLength(code)
	case '[':
		i, lowestFinal = 1, '@'
	}
	for i < len(code) && ' ' <= code[i] && code[i] < lowestFinal {
		i++
	}
	switch {
	case i == len(code):
		return Undecided
	case lowestFinal <= code[i] && code[i] <= '~' && code[i] != '\\' && bytes.IndexByte(code[:i], '"') < 0:
		return i + 1 // a quote or a backslash would belong to the JSON around the code
	}
	return 0
}

// commandLength returns the length of a code that sets a link or a title, up to its terminator.
func commandLength(code []byte) int {
	for i, b := range code {
		switch {
		case b == '\a':
			return i + 1
		case b == '\\' && code[i-1] == 0x1b:
			return i + 1
		case b < ' ' && b != 0x1b:
			return 0
		}
	}
	return Undecided
}
