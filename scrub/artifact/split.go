package artifact

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"html"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/scrub/artifact/internal/syntax"
)

const (
	minDigits  = 8       // shorter base64 is not decoded
	longDigits = 60      // so many in a row are hardly a word, and no encoder wraps its lines sooner
	nearby     = 1 << 10 // how much of the text beside a run is looked at
)

// splitText writes src to plain, except for the runs of base64 in it, which go to each in their turn.
// A short run counts only if it holds one of the wanted secrets, since any word might be one.
func (w *walk) splitText(src *bufio.Reader, plain io.Writer, wanted secrets, each func(*base64Run) error) error {
	for {
		text, err := src.Peek(max(2*nearby, src.Buffered()))
		if len(text) == 0 {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		end := len(text)
		if err == nil {
			end -= nearby // a run that begins later is found in the next text
		}
		start, run := findBase64(text, end, wanted)
		if err := move(plain, src, start); err != nil {
			return err
		}
		if run == nil {
			continue
		}
		run.written.walk, run.content.walk = w, w
		if err = run.read(src); err == nil {
			err = each(run)
		}
		run.written.discard()
		run.content.discard()
		if err != nil {
			return err
		}
	}
}

// findBase64 returns the first run that begins before end. Without one it returns how much of text is
// plain, which is end or a little more.
func findBase64(text []byte, end int, wanted secrets) (at int, run *base64Run) {
	shortest := minDigits
	if wanted == nil {
		shortest = longDigits
	}
	var buffer [longDigits]byte
	for at < end && at+shortest <= len(text) {
		// Most words are too short, which shows soonest at the far end.
		stop := at + shortest
		for stop > at && classes[text[stop-1]] != 0 {
			stop--
		}
		if stop > at {
			at = stop
			continue
		}
		n, mayBeBase64 := nextWord(text[at:])
		for stop = at + n; mayBeBase64 && at < stop; {
			if at >= end {
				return at, nil
			}
			head, size := readHead(buffer[:0], text[at:])
			if run := newRun(head, wanted); run != nil {
				return at, run
			}
			if size == 0 {
				at += escapeLen(text[at:]) // its letters begin no run
			} else {
				at += size + leadingDigits(text[at+size:])
			}
		}
		at = max(at, stop)
	}
	return max(at, end), nil
}

// nextWord returns how many bytes at the start of text could stand in a run, up to a limit. They may be
// base64 if they have letters of both cases or end in padding, and are not a name in camel case.
func nextWord(text []byte) (n int, mayBeBase64 bool) {
	var met class
	for limit := min(len(text), 4*longDigits); n < limit && classes[text[n]] != 0; n++ {
		met |= classes[text[n]]
	}
	isName := met == capital|small && n < longDigits && n%4 != 0
	return n, !isName && (met&capital != 0 && met&small != 0 || text[n-1] == '=')
}

// A class says what a byte may be in a run.
type class uint8

const (
	capital class = 1 << iota
	small
	numeral // or one of the four other digits
	sign    // padding, or a part of an escape
)

var classes = func() (all [256]class) {
	for class, members := range map[class]string{capital: capitals, small: strings.ToLower(capitals), numeral: "0123456789+/-_", sign: `=\%&#;`} {
		for _, b := range []byte(members) {
			all[b] = class
		}
	}
	return all
}()

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// readHead appends the first digits of text to head, and returns how many bytes spell them.
func readHead(head, text []byte) (_ []byte, size int) {
	for {
		n := leadingDigits(text[size:min(len(text), size+longDigits-len(head))])
		if head, size = append(head, text[size:size+n]...), size+n; len(head) == longDigits || size == len(text) {
			return head, size
		}
		digit, spelled := escapedDigit(text[size:])
		if digit == 0 || digit == '=' {
			return head, size
		}
		head, size = append(head, digit), size+spelled
	}
}

// newRun returns a run if head, the first digits of one, are worth decoding.
func newRun(head []byte, wanted secrets) *base64Run {
	if len(head) < minDigits-len("==") {
		return nil
	}
	var buffer [longDigits]byte
	encoding := base64.RawStdEncoding
	if bytes.IndexByte(head, '-') >= 0 || bytes.IndexByte(head, '_') >= 0 {
		encoding = base64.RawURLEncoding
	}
	n, _ := encoding.Decode(buffer[:], head) // a lone last digit is no byte
	if n < len(head)*3/4 {
		return nil // it has digits of both alphabets, as a path may
	}
	longest, printable := 0, 0
	isUTF8 := utf8.Valid(buffer[:n])
	for _, b := range buffer[:n] {
		if printable++; b < ' ' && b != '\n' && b != '\r' && b != '\t' || b > '~' && !isUTF8 {
			printable = 0
		}
		longest = max(longest, printable)
	}
	switch {
	case len(head) == longDigits && bytes.ContainsFunc(head, unicode.IsUpper),
		bytes.HasPrefix(head, []byte("H4sI")), // a gzip, the one archive that can be shorter
		longest >= min(n, 8) && len(wanted.find(bytes.Clone(buffer[:n]))) > 0:
		return &base64Run{isText: longest == n}
	default:
		return nil
	}
}

func leadingDigits(text []byte) int {
	for i, b := range text {
		if classes[b]&^sign == 0 {
			return i
		}
	}
	return len(text)
}

// escapedDigit returns the digit or the padding that an escape of a URL, JSON or HTML at the start of
// text stands for, and the escape's length. Both are 0 if there is none.
func escapedDigit(text []byte) (digit byte, size int) {
	var char rune
	switch text[0] {
	case '\\':
		char, size = syntax.Unescape(text)
	case '%':
		if code, err := hex.AppendDecode(make([]byte, 0, 1), text[1:min(len(text), 3)]); err == nil && len(code) == 1 {
			char, size = rune(code[0]), len("%2B")
		}
	case '&':
		if bytes.HasPrefix(text, []byte("&#")) {
			size = bytes.IndexByte(text[:min(len(text), len("&#x2B;"))], ';') + 1
			char, _ = utf8.DecodeRuneInString(html.UnescapeString(string(text[:size])))
		}
	}
	if char != '+' && char != '/' && char != '=' {
		return 0, 0
	}
	return byte(char), size
}

// escapeLen returns the length of the escape with which text begins, as far as that is made of digits.
func escapeLen(text []byte) int {
	size := 1
	switch {
	case bytes.HasPrefix(text, []byte(`\u`)):
		size = len(`\u0022`)
	case text[0] == '%':
		size = len("%22")
	case text[0] == '\\':
		size = len(`\n`)
	}
	return min(size, len(text))
}
