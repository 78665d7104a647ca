package artifact

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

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
	if !r.padded {
		if n := r.ownDigits(text); n > 0 {
			return n, text[:n]
		}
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
	case line >= longDigits:
		if found := lineBreak.Find(text); found != nil && r.goesOn(line, text[len(found):]) {
			r.width = line
			return len(found), nil
		}
	}
	return 0, nil
}

// goesOn reports whether the run goes on in text, after a line of so many digits. An unusual width must
// be repeated, and counts only for binary content: lines of text may as well be separate records.
func (r *base64Run) goesOn(line int, text []byte) bool {
	isUsual := slices.Contains([]int{60, 64, 70, 72, 76, 80}, line)
	isFull := line == r.width || r.width == 0 && (isUsual || !r.isText && leadingDigits(text) == line)
	return isFull && isLineOfDigits(text, line)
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
