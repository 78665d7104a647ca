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
	headDigits = 60      // tell whether a run is base64; no encoder wraps its lines sooner
	nearby     = 1 << 10 // how much of the text beside a run is looked at
)

// splitText writes src to plain, except for the runs of base64 in it, which go to each in their turn.
func (w *walk) splitText(src *bufio.Reader, plain io.Writer, each func(*base64Run) error) error {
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
		start, run := findBase64(text, end)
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
func findBase64(text []byte, end int) (at int, run *base64Run) {
	var buffer [headDigits]byte
	for at < end {
		// Most words are too short, and are passed without a look at them.
		stretch := 0
		for ; at < len(text) && stretch < minDigits; at++ {
			stretch = (stretch + 1) & int(inRun[text[at]])
		}
		if stretch < minDigits || at-minDigits >= end {
			return max(end, at-stretch), nil
		}
		for at -= minDigits; at < len(text) && inRun[text[at]] != 0; {
			if at >= end {
				return at, nil
			}
			head, size := readHead(buffer[:0], text[at:])
			if isBase64, isText := judgeHead(head, text[at+size:]); isBase64 {
				return at, &base64Run{isText: isText}
			}
			if size == 0 {
				at += escapeLen(text[at:]) // its letters begin no run
			} else {
				at += size + leadingDigits(text[at+size:])
			}
		}
	}
	return at, nil
}

// inRun is 0xff for the bytes that may stand in a run, its escapes included, and 0 for others.
var inRun = func() (set [256]byte) {
	for b := range set {
		if standard[b] != 0 || strings.ContainsRune(`=\%&#;`, rune(b)) {
			set[b] = 0xff
		}
	}
	return set
}()

// readHead appends the first digits of text to head, and returns how many bytes spell them.
func readHead(head, text []byte) (_ []byte, size int) {
	for len(head) < headDigits && size < len(text) {
		digit, spelled := standard[text[size]], 1
		if digit == 0 {
			if digit, spelled = escapedDigit(text[size:]); digit == 0 || digit == '=' {
				break
			}
		}
		head, size = append(head, digit), size+spelled
	}
	return head, size
}

// judgeHead reports whether the first digits of a run are likely to be base64, and not words or a
// number, and whether they are that of a text.
func judgeHead(digits, after []byte) (isBase64, isText bool) {
	if len(digits) < minDigits-2 || len(digits) < minDigits && !bytes.HasPrefix(after, []byte("=")) {
		return false, false
	}
	var buffer [headDigits]byte
	n, _ := base64.RawStdEncoding.Decode(buffer[:], digits) // a lone last digit is no byte
	content, longest, printable := buffer[:n], 0, 0
	isUTF8 := utf8.Valid(content)
	for _, b := range content {
		if printable++; b < ' ' && b != '\n' && b != '\r' && b != '\t' || b > '~' && !isUTF8 {
			printable = 0
		}
		longest = max(longest, printable)
	}
	isText = longest == n
	isLong := len(digits) == headDigits && bytes.ContainsFunc(digits, unicode.IsUpper)
	isGzip := bytes.HasPrefix(digits, []byte("H4sI")) // the one archive that can be shorter
	return isText || longest >= 8 || isLong || isGzip, isText
}

// standard maps each digit of the two alphabets to the standard one, and any other byte to 0.
var standard = func() (digits [256]byte) {
	for _, b := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") {
		digits[b] = b
	}
	digits['-'], digits['_'] = '+', '/'
	return digits
}()

func leadingDigits(text []byte) int {
	for i, b := range text {
		if standard[b] == 0 {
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
	var pending []byte // digits that have not been decoded
	for line := 0; ; {
		text, _ := src.Peek(max(nearby, src.Buffered())) // the next read meets any error again
		size, digits := r.next(text, line)
		if line += len(digits); len(digits) == 0 {
			line = 0
		}
		r.digits += len(digits)
		for _, digit := range digits {
			if digit != '=' {
				pending = append(pending, standard[digit])
			}
		}
		whole := len(pending) - len(pending)%4
		if size == 0 {
			whole = len(pending)
		}
		content, _ := base64.RawStdEncoding.AppendDecode(nil, pending[:whole]) // a lone last digit is no byte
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
	case size > 0:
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
	if at := bytes.IndexAny(digits, "+/-_"); at >= 0 && r.alphabet == "" {
		if r.alphabet = "+/"; digits[at] == '-' || digits[at] == '_' {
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
