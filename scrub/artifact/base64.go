package artifact

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"html"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/scrub/artifact/internal/syntax"
)

const (
	minDigits  = 8       // shorter base64 is not decoded
	longDigits = 60      // are hardly a word or a number; no encoder wraps its lines sooner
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
		var met class
		for limit := min(len(text), at+4*longDigits); stop < limit && classes[text[stop]] != 0; stop++ {
			met |= classes[text[stop]]
		}
		isWord := met == capital|small && stop-at < longDigits && (stop-at)%4 != 0
		for mayBe := !isWord && (met&capital != 0 && met&small != 0 || text[stop-1] == '='); mayBe && at < stop; {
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

// A class says what a byte may be in a run. Base64 has letters of both cases, or else padding.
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
	if n < len(head)*3/4 {                   // it has digits of both alphabets, as a path may
		return nil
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

// A base64Run is base64 in a text.
type base64Run struct {
	written, content spool
	isText           bool   // the content begins as a text does
	blank            string // the image that is to take the content's place, if any

	digits   int // padding included
	padded   bool
	alphabet string // the last two digits, once one of them has been met
	inURL    bool   // it has percent escapes
	width    int    // of a line, if it is wrapped
}

var lineBreak = regexp.MustCompile(`^(?:\r?\n|(?:\\r)?\\n|(?:&#13;)?&#10;)[ \t]*`)

// read takes the run with which src begins.
func (r *base64Run) read(src *bufio.Reader) error {
	var pending, content []byte // digits that have not been decoded, and the last that were
	for line := 0; ; {
		text, _ := src.Peek(2 * nearby) // the next read meets any error again
		size, digits := r.next(text, line)
		if line += len(digits); len(digits) == 0 {
			line = 0
		}
		r.digits += len(digits)
		if !r.padded {
			pending = append(pending, digits...)
		}
		whole := len(pending) - len(pending)%4
		if size == 0 {
			whole = len(pending)
		}
		encoding := base64.RawStdEncoding
		if r.alphabet == "-_" {
			encoding = base64.RawURLEncoding
		}
		content, _ = encoding.AppendDecode(content[:0], pending[:whole]) // a lone last digit is no byte
		pending = pending[:copy(pending, pending[whole:])]
		_, err := r.content.Write(content)
		if err = errors.Join(err, move(&r.written, src, size)); err != nil || size == 0 {
			return err
		}
	}
}

// next returns the length of the piece of the run with which text begins, and its digits: several, one
// that is escaped, or none for a line break. The length is 0 where the run ends.
func (r *base64Run) next(text []byte, line int) (size int, digits []byte) {
	if len(text) == 0 {
		return 0, nil
	}
	if n := r.ownDigits(text); n > 0 && !r.padded {
		return n, text[:n]
	}
	digit, size := escapedDigit(text)
	if size > 0 {
		r.inURL = r.inURL || text[0] == '%'
	} else if text[0] == '=' {
		digit, size = '=', 1
	}
	switch {
	case digit == '=' && r.digits%4 >= 2:
		r.padded = true
		return size, []byte{digit}
	case digit == '=' || r.padded:
		return 0, nil
	case size > 0 && r.alphabet != "-_":
		r.alphabet = "+/"
		return size, []byte{digit}
	case line == r.width && line > 0 || r.width == 0 && slices.Contains([]int{60, 64, 70, 72, 76, 80}, line):
		if found := lineBreak.Find(text); found != nil && isLineOfDigits(text[len(found):], line) {
			r.width = line
			return len(found), nil
		}
	}
	return 0, nil
}

// ownDigits returns how many digits of the run's alphabet text begins with.
func (r *base64Run) ownDigits(text []byte) int {
	digits := text[:leadingDigits(text)]
	if r.alphabet == "" {
		if at := bytes.IndexAny(digits, "+/-_"); at >= 0 && digits[at] != '-' && digits[at] != '_' {
			r.alphabet = "+/"
		} else if at >= 0 {
			r.alphabet = "-_"
		}
	}
	foreign := "-_"
	if r.alphabet == foreign {
		foreign = "+/"
	}
	digits, _, _ = bytes.Cut(digits, []byte(foreign[:1]))
	digits, _, _ = bytes.Cut(digits, []byte(foreign[1:]))
	return len(digits)
}

// isLineOfDigits reports whether text begins with a line that has nothing but digits, up to width.
func isLineOfDigits(text []byte, width int) bool {
	n := leadingDigits(text)
	if n == 0 && len(text) > 0 {
		_, n = escapedDigit(text)
		return n > 0
	}
	return n > 0 && n <= width && (n == len(text) || strings.IndexByte("=\\%&\r\n\"'<)", text[n]) >= 0)
}

// encoder returns a writer that writes base64 to dst, on one line, in the alphabet of the run.
func (r *base64Run) encoder(dst io.Writer) io.WriteCloser {
	switch {
	case r.alphabet == "-_" && r.padded:
		return base64.NewEncoder(base64.URLEncoding, dst)
	case r.alphabet == "-_":
		return base64.NewEncoder(base64.RawURLEncoding, dst)
	case r.inURL:
		return base64.NewEncoder(base64.StdEncoding, writerFunc(func(digits []byte) (int, error) {
			_, err := io.WriteString(dst, url.QueryEscape(string(digits)))
			return len(digits), err
		}))
	default:
		return base64.NewEncoder(base64.StdEncoding, dst)
	}
}
