package artifact

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/scrub/artifact/internal/syntax"
)

const (
	windowSize = 256 << 10 // the most new text that is searched at once
	lookbehind = 4 << 10   // how much old text is searched with it, for forms that depend on what precedes them
)

// A masker counts the secrets in what is written to it, and passes that on with the secrets masked and
// its syntax whole. It looks through a window that moves along the text.
type masker struct {
	secrets    secrets
	part       *part
	dst        io.Writer
	lexer      syntax.Lexer
	isBinary   bool
	isJSON     bool // it begins as JSON does
	asciiOnly  bool // it may be in an encoding that lacks the mask's characters
	sameLength bool // each mask is as long as what it hides
	firstOnly  bool // Write fails with errFound once there is a secret
	blanks     bool // it blanks drawings

	count   int
	blanked bool
	err     error // the first from dst

	window    []byte
	unescaped []byte // the window without its JSON escapes
	lexed     int    // how much of the window has been dealt with
	passed    int    // how much of it has gone to dst
	full      int    // the length at which it is searched

	spans   []span // the secrets that end after lexed
	counted bool   // the first of the spans has been masked in part
	base64  []span // the runs whose content has been searched
}

var maskers = sync.Pool{New: func() any { return new(masker) }}

// binaryMasker returns a masker that overwrites each secret, and so keeps all offsets.
func (w *walk) binaryMasker(p *part, dst io.Writer) *masker {
	m := maskers.Get().(*masker)
	*m = masker{
		secrets: w.secrets, part: p, dst: dst, lexer: syntax.None{}, isBinary: true, sameLength: true, asciiOnly: true,
		full: bufferSize, window: m.window[:0], unescaped: m.unescaped,
	}
	return m
}

var legacyEncoding = regexp.MustCompile(`(?i)^<\?xml[^>]* encoding=["'](?:[^u]|us)`)

// textMasker returns a masker for the text with which src begins.
func (w *walk) textMasker(p *part, src *bufio.Reader, dst io.Writer) *masker {
	head, _ := src.Peek(sniffLen) // the next read meets any error again
	head = trimStart(head)
	m := w.binaryMasker(p, dst)
	m.lexer, m.isBinary, m.sameLength = lexerFor(p, head), false, false
	m.isJSON = len(head) > 0 && (head[0] == '{' || head[0] == '[')
	m.asciiOnly, m.blanks = bytes.HasPrefix(head, []byte("<?")) && legacyEncoding.Match(head), w.dropFrames && !isCode(p.name)
	return m
}

func (m *masker) Write(p []byte) (int, error) {
	if m.window = append(m.window, p...); len(m.window) >= m.full {
		// A piece that begins before the end may reach past it, and must lie in settled text too.
		m.advance(m.search() - syntax.Lookahead)
		m.slide(lookbehind)
	}
	if m.firstOnly && m.count > 0 {
		return len(p), errFound
	}
	return len(p), m.err
}

// flush passes on all that was written. The text may go on, but no secret does.
func (m *masker) flush() {
	m.search()
	m.advance(len(m.window))
	m.slide(0)
}

// finish ends the text, and returns the number of secrets in it.
func (m *masker) finish() int {
	if m.search(); len(m.spans) > 0 {
		m.advance(m.spans[len(m.spans)-1].End)
	}
	m.pass(len(m.window))
	maskers.Put(&masker{window: m.window, unescaped: m.unescaped})
	m.window, m.unescaped = nil, nil
	return m.count
}

// expectBase64 says that the next n bytes are base64 whose content has been searched.
func (m *masker) expectBase64(n int) {
	m.base64 = append(m.base64, spanOf(len(m.window), len(m.window)+n))
}

// search adds the window's secrets to the spans, and returns how much of the window is settled.
func (m *masker) search() (settled int) {
	spans, settled := m.secrets.findIf(m.window, m.judge)
	if m.isJSON && bytes.Count(m.window, []byte(`\`)) > bytes.Count(m.window, []byte(`\"`)) {
		// A string may hold any text, with any of its characters escaped: search what a reader sees too.
		m.unescaped = syntax.AppendUnescaped(m.unescaped[:0], m.window)
		offset := syntax.EscapedOffsets(m.window)
		inStrings, end := m.secrets.findIf(m.unescaped, func(s span) (span, bool) {
			s.Start, s.End = offset(s.Start), offset(s.End)
			return m.judge(s)
		})
		spans, settled = union(spans, inStrings), min(settled, offset(end))
	}
	if m.blanks {
		drawings, end := findDrawings(m.window)
		spans, settled = union(drawings, spans), min(settled, end)
	}
	m.spans = union(m.spans, slices.DeleteFunc(spans, func(s span) bool { return s.End <= m.lexed }))
	return settled
}

// slide passes on what has been dealt with, and drops all but the last bytes of it from the window. It
// also drops the spans that the next search will find again.
func (m *masker) slide(keep int) {
	m.pass(m.lexed)
	n := max(0, m.lexed-keep)
	if len(m.spans) > 0 && m.spans[0].Start < m.lexed {
		m.spans = []span{m.spans[0].moved(-n)}
	} else {
		m.spans = nil
	}
	m.base64 = slices.DeleteFunc(m.base64, func(s span) bool { return s.End <= n })
	for i, s := range m.base64 {
		m.base64[i] = s.moved(-n)
	}
	m.window = m.window[:copy(m.window, m.window[n:])]
	m.lexed, m.passed = m.lexed-n, m.passed-n
	m.full = len(m.window) + max(windowSize, len(m.window)) // doubling keeps a long unsettled tail linear
}

// advance deals with the pieces of the window that begin before end.
func (m *masker) advance(end int) {
	for m.lexed < end {
		next := end // where a secret begins, if one does
		if len(m.spans) > 0 {
			next = min(next, max(m.lexed, m.spans[0].Start))
		}
		m.lexed += m.lexer.Skip(m.window[m.lexed:next])

		for m.lexed <= next && m.lexed < end {
			n, kind := m.lexer.Next(m.window[m.lexed:])
			if kind.Divisible() {
				n = min(n, end-m.lexed)
			}
			m.piece(m.lexed, m.lexed+n, kind)
			m.lexed += n
		}
	}
}

// piece deals with the secrets in a part of the window that is all of one kind.
func (m *masker) piece(start, end int, kind syntax.Kind) {
	for len(m.spans) > 0 && m.spans[0].Start < end {
		s := m.spans[0]
		switch {
		case s.Weak && (kind == syntax.Name || m.lexer.InCode()):
		case s.exact:
			m.mask(max(s.Start, start), min(s.End, end), syntax.Plain)
		case kind == syntax.Markup:
		case kind == syntax.Name && (s.Start < start || s.End > end):
			// A name is changed only for a secret that lies within it, and so alike in both its tags.
		case kind.Divisible() || kind == syntax.Name || kind == syntax.Tag:
			m.mask(max(s.Start, start), min(s.End, end), kind)
		case m.passed <= start: // no other secret has taken the piece
			m.mask(start, end, kind)
		}
		if s.End > end {
			return
		}
		m.spans, m.counted = m.spans[1:], false
	}
}

// mask replaces a part of the window, which belongs to the first of the spans.
func (m *masker) mask(start, end int, kind syntax.Kind) {
	goesOn := m.counted && start == m.passed
	s := m.spans[0]
	if m.blanked = m.blanked || s.picture; !m.counted && !s.picture {
		m.count++
	}
	m.counted = true
	m.pass(start)
	m.passed = end
	switch {
	case m.sameLength:
		m.write(m.cover(m.window[start:end], kind))
	case goesOn:
	case m.asciiOnly && !s.exact:
		m.write([]byte(kind.Spell("****")))
	default:
		m.write([]byte(kind.Spell(s.Mask)))
	}
}

// cover returns a mask that is as long as secret.
func (m *masker) cover(secret []byte, kind syntax.Kind) []byte {
	n := len(secret)
	switch {
	case kind == syntax.Scalar || m.spans[0].exact:
		return []byte("0" + strings.Repeat(" ", n-1)) // a number is too short for quotes and dots
	case kind == syntax.Name:
		return bytes.Repeat([]byte("x"), n)
	case !m.asciiOnly:
		return []byte(strings.Repeat("•", n/len("•")) + strings.Repeat("*", n%len("•")))
	}
	mask := make([]byte, n)
	for i, b := range secret {
		if b != 0 { // those of UTF-16 stay
			mask[i] = '*'
		}
	}
	return mask
}

// pass writes the window up to end as it is.
func (m *masker) pass(end int) {
	if end > m.passed {
		m.write(m.window[m.passed:end])
		m.passed = end
	}
}

func (m *masker) write(text []byte) {
	if m.err == nil {
		_, m.err = m.dst.Write(text)
	}
}
