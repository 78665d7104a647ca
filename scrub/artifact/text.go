package artifact

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// maskText passes a text through m, and records in p what it held. Base64 whose content must change
// goes to replace, in its turn, and not through m.
func (w *walk) maskText(p *part, src *bufio.Reader, m *masker, replace func(*base64Run, *part) error) error {
	if w.dropFrames && isTraceEvents(p.label) {
		src = withoutFrameEvents(src, &p.pictures)
	}
	err := w.splitText(src, m, w.secrets, func(run *base64Run) error {
		body, err := w.examine(run, m, src)
		if err != nil {
			return err
		}
		defer p.addEmbedded(body)
		if body.needsRewrite() {
			m.flush()
			return cmp.Or(m.err, replace(run, body))
		}
		if run.isText || body.format > binaryFormat || run.written.size >= longBase64 {
			m.expectBase64(int(run.written.size))
		}
		return run.written.copyTo(m)
	})
	if endsAsZip(m.window) {
		p.reason = Compressed
	}
	p.maskable += m.finish()
	p.pictures = p.pictures || m.blanked
	return cmp.Or(err, m.err)
}

// longBase64 is a length that the digits of an address or a path do not reach.
const longBase64 = 256

// codeBefore matches what stands before the base64 of a script or a style: its type or its name.
var codeBefore = regexp.MustCompile(`(?:(?:javascript|/css)[^,"']*,|\.(?:js|css)['"], ?['"])$`)

// examine searches the content of a run, which stands between what m has got and the rest of src.
func (w *walk) examine(run *base64Run, m *masker, src *bufio.Reader) (*part, error) {
	before := last(m.window, nearby)
	body := &part{label: "base64", embedded: true}
	if run.isText && bytes.Contains(last(before, 3), []byte(",")) && codeBefore.Match(last(before, 64)) {
		body.name = "embedded.js"
	}
	err := w.nested(func() error { return w.search(finder{w, m.firstOnly}, body, run.content.reader()) })
	if err != nil {
		return nil, err
	}
	after, _ := src.Peek(nearby) // the next read meets any error again
	isCutOff := len(after) == 0 && run.written.size >= longBase64
	switch {
	case body.secrets() > 0 && w.isItselfASecret(run, before, after),
		// Source code and logs quote the first digits of archives. What there is of them has been read.
		body.secrets() == 0 && !isCutOff && isQuoted(body):
		body.tally, body.members = tally{}, nil
	case m.blanks && blankFor(run, body) != "":
		body.tally, body.members, run.blank = tally{maskable: body.maskable, pictures: true}, nil, blankFor(run, body)
	}
	if len(body.members) > 0 {
		err = w.countMembers(1)
	}
	return body, err
}

// last returns the last n bytes of text, or all if it has fewer.
func last(text []byte, n int) []byte { return text[max(0, len(text)-n):] }

// isQuoted reports whether body is only the beginning of an archive.
func isQuoted(body *part) bool {
	content := body.members[0]
	return body.reason == Damaged || body.format == gzipFormat && content != nil && content.reason == Damaged
}

// isItselfASecret reports whether a run is a secret as it is written, or a part of one, as a compressed
// cookie or the middle of a JWT is. Masking something inside it would leave the rest readable.
func (w *walk) isItselfASecret(run *base64Run, before, after []byte) bool {
	written, content := run.written.memory, bytes.TrimSpace(run.content.memory)
	if run.written.file != nil {
		return false
	}
	const ends = " \t\r\n\"'" // of a token
	before = before[bytes.LastIndexAny(before, ends)+1:]
	if n := bytes.IndexAny(after, ends); n >= 0 {
		after = after[:n]
	}
	for _, s := range w.secrets.find(bytes.Join([][]byte{before, written, after}, nil)) {
		if !s.Weak && s.Start <= len(before) && s.End >= len(before)+len(bytes.TrimRight(written, "=")) {
			// If the content is nothing but a secret, the run was matched as that one's base64.
			inside := w.secrets.find(content)
			return len(inside) != 1 || inside[0].End-inside[0].Start < len(content)
		}
	}
	return false
}

// wideEncoding returns the encoding of p, which begins with a byte order mark.
func wideEncoding(p *part, src *bufio.Reader) encoding.Encoding {
	mark, _ := src.Peek(1)
	switch {
	case p.format == utf32Format:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM) // it is only read
	case mark[0] == 0xfe:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
}

func decodeWide(e encoding.Encoding, src io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(&stickyReader{r: e.NewDecoder().Reader(src)}, bufferSize)
}
