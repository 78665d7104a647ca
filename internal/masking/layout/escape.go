package layout

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxEscapeLen is the most bytes that one character takes, escaped for a URL or for JSON.
const MaxEscapeLen = len(`\ud83e\udd8a`)

// Unescape decodes the escape that text begins with, which is a URL's after a percent sign and JSON's
// after a backslash. It appends the result to dst, and returns the escape's length too. That is 0 if
// there is none, and [Undecided] if the text ends too soon to tell.
func Unescape(dst, text []byte) (decoded []byte, n int) {
	switch {
	case text[0] == '%':
		b, n := hexAfter(text, "%", 2)
		return append(dst, byte(b)), n
	case len(text) == 1:
		return dst, Undecided
	case text[1] == 'u':
		r, n := hexAfter(text, `\u`, 4)
		if n > 0 && utf16.IsSurrogate(r) {
			low, more := hexAfter(text[n:], `\u`, 4)
			if more <= 0 {
				return dst, more
			}
			r, n = utf16.DecodeRune(r, low), n+more
		}
		return utf8.AppendRune(dst, r), n
	case ' ' <= text[1] && text[1] <= '~' && !isAlnum(text[1]):
		return append(dst, text[1]), 2
	}
	if i := strings.IndexByte("bfnrt", text[1]); i >= 0 {
		return append(dst, "\b\f\n\r\t"[i]), 2
	}
	return dst, 0
}

// hexAfter reads a prefix and so many hexadecimal digits. Its length is like that of [Unescape].
func hexAfter(text []byte, prefix string, digits int) (value rune, n int) {
	for ; n < len(prefix)+digits; n++ {
		switch {
		case n == len(text):
			return 0, Undecided
		case n < len(prefix) && text[n] == prefix[n]:
		case n < len(prefix) || !IsHex(text[n]):
			return 0, 0
		default:
			value = value<<4 | rune(hexValue(text[n]))
		}
	}
	return value, n
}

func hexValue(digit byte) byte { return digit&0xf + 9*(digit>>6) }

// BeginsWord reports whether a word, a number or a token begins at text[i]. An escape before it is a
// boundary, and the letter of an escape or of a control code begins nothing.
func BeginsWord(text []byte, i int) bool {
	b, before := text[i], text[:i]
	inWord := func(b byte) bool { return isAlnum(b) || b >= utf8.RuneSelf }
	switch {
	case !inWord(b) && strings.IndexByte("-_+/", b) < 0:
		return false
	case i == 0:
		return true
	case text[i-1] == '\\':
		return strings.IndexByte("bfnrtux/", b) < 0
	case text[i-1] == '[' || text[i-1] == '(':
		return !endsInEscapeByte(before[:i-1])
	case !inWord(text[i-1]):
		return true
	}
	return i >= 2 && text[i-2] == '\\' || i >= 3 && text[i-3] == '%' || i >= 6 && text[i-6] == '\\' && text[i-5] == 'u'
}

func endsInEscapeByte(text []byte) bool {
	for _, ending := range [...]string{"\x1b", `\u001b`, `\u001B`, `\x1b`, `\033`} {
		if bytes.HasSuffix(text, []byte(ending)) {
			return true
		}
	}
	return false
}
