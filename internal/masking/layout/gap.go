package layout

import (
	"bytes"
)

const (
	// MaxMargin is the most bytes between a value's last one on a row and the line break.
	MaxMargin = 200

	maxRow = 256 // how far back the start of a row is looked for

	// MaxPrefix is the most bytes between a line break and a value's first one on the next row.
	MaxPrefix = 512

	// Lookbehind is the most bytes before an offset that this package reads to judge it.
	Lookbehind = MaxPrefix + MaxMargin + maxRow + 32
)

// inMargin has the bytes that tools put after a value's last byte on a row: padding, closing quotes,
// a continuation sign, the end of a JSON record, and the edge of a box.
var inMargin = setOf(" \t\r\"'\\+,=}|│")

// endsPrefix has the bytes that a row's prefix ends in: a line feed, an indent, an opening quote, and
// what follows a number, a label, or the sign of a diff, a comment or a box.
var endsPrefix = setOf("\n \t\"'`:|])>+-#*\x82")

func setOf(members string) (set [256]bool) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

// InMargin reports whether b may stand between a value's last byte on a row and the line break.
func InMargin(b byte) bool { return inMargin[b] }

// TrimMargin returns the end of text without what may be a margin.
func TrimMargin(text []byte) int {
	end := len(text)
	for end > 0 && len(text)-end <= MaxMargin && (InMargin(text[end-1]) || endsInEscapedBreak(text[:end])) {
		end--
	}
	return end
}

// endsInEscapedBreak reports whether text ends in \n or \r, written with a backslash.
func endsInEscapedBreak(text []byte) bool {
	n := len(text)
	return n >= 2 && text[n-2] == '\\' && (text[n-1] == 'n' || text[n-1] == 'r')
}

// MayBeginEscapedBreak reports whether text, which begins with a backslash, may begin with \n or \r
// under one or two layers of quoting.
func MayBeginEscapedBreak(text []byte) bool {
	if text = text[1:]; len(text) > 0 && text[0] == '\\' {
		text = text[1:]
	}
	return len(text) == 0 || text[0] == 'n' || text[0] == 'r'
}

// BreakEnd returns the end of the line break, raw or escaped, that is at text[mark], or else -1.
func BreakEnd(text []byte, mark int) int {
	switch {
	case text[mark] == '\n':
		return mark + 1
	case text[mark] == '\\' && mark+1 < len(text) && text[mark+1] == 'n':
		return mark + 2
	}
	return -1
}

// MayResumeAt reports whether a value may go on at text[i], which is on the row after a line break:
// whether a prefix may end there.
func MayResumeAt(text []byte, i int) bool {
	return endsPrefix[text[i-1]] || i >= 2 && text[i-2] == '\\' && MayResumeAfter(text[i-1])
}

// MayResumeAfter reports whether b can be the byte before a place for which [MayResumeAt] is true.
func MayResumeAfter(b byte) bool { return endsPrefix[b] || b == 'n' || b == 't' }

// A Gap follows what may stand between two parts of a value that a tool has put on two rows: a
// margin, a line break, and the next row's prefix. A prefix can be nearly anything, such as an
// indent, a quote, an offset or a timestamp, so a Gap offers each place at which it may end.
type Gap struct {
	start  int // the offset at which the gap begins
	read   int // how much of it has been read
	row    int // how much of it stands before the next row
	prefix int // how much of it stands before that row's prefix; more than row in a JSON record
	part   gapPart
}

type gapPart uint8

const (
	margin      gapPart = iota
	firstWord           // of the next row, while it has only letters
	prefix              // the rest of the next row's beginning
	record              // a JSON record, up to the text that it carries
	recordStart         // the first byte of that text, where no line break was in the text itself
	over
)

// recordText is what precedes a program's output in an event of go test -json, which cuts a long
// line into several.
const recordText = `"Output":"`

// GapAt returns the Gap that begins at the offset.
func GapAt(offset int) Gap { return Gap{start: offset} }

// Start returns the offset at which the gap begins.
func (g *Gap) Start() int { return g.start }

// Shift adjusts the gap to a text that lacks the first n bytes of the old one.
func (g *Gap) Shift(n int) { g.start -= n }

// Over reports whether the gap has no more places to offer, however the text goes on.
func (g *Gap) Over() bool { return g.part == over }

// BeginsRow reports whether the offset that [Gap.Next] has just returned has no prefix before it.
func (g *Gap) BeginsRow(offset int) bool { return offset == g.start+g.prefix }

// Next returns the next offset in text at which the value may go on, or false if there is none yet.
func (g *Gap) Next(text []byte) (offset int, ok bool) {
	for g.part != over && g.start+g.read < len(text) {
		i := g.start + g.read
		if g.part == prefix {
			if i = skipWord(text, i, min(len(text), g.start+g.row+MaxPrefix)-1); endsPrefix[text[i-1]] && text[i] != '\n' && g.read-g.row < MaxPrefix {
				g.read = i + 1 - g.start
				return i, true
			}
		}
		g.read = i + 1 - g.start
		switch {
		case g.part == margin:
			g.readMargin(text, i)
		case g.read-g.row > MaxPrefix:
			g.part = over
		case g.part == record:
			g.readRecord(text, i)
		case g.readPrefix(text, i):
			return i, true
		}
	}
	return 0, false
}

// skipWord returns the first offset from i, and at most last, that is not evidently inside a word of
// a row's prefix.
func skipWord(text []byte, i, last int) int {
	if text[i-2] == '\\' {
		return i
	}
	for i < last && !endsPrefix[text[i-1]] && text[i-1] != '\\' && text[i] != '\n' {
		i++
	}
	return i
}

func (g *Gap) readMargin(text []byte, i int) {
	switch escaped := endsInEscapedBreak(text[g.start : i+1]); {
	case text[i] == '\n' || escaped && text[i] == 'n':
		g.part, g.row, g.prefix = firstWord, g.read, g.read
	case g.read > MaxMargin || !escaped && !InMargin(text[i]):
		g.part = over
	}
}

func (g *Gap) readRecord(text []byte, i int) {
	switch {
	case text[i] == '\n':
		g.part = over
	case text[i] == '"' && bytes.HasSuffix(text[:i+1], []byte(recordText)):
		g.part, g.prefix = recordStart, g.read
		if bytes.HasSuffix(text[g.start:g.start+g.row], []byte(`\n"}`+"\n")) {
			g.part = prefix
		}
	}
}

// readPrefix reads text[i] on the next row, and reports whether the value may go on there.
func (g *Gap) readPrefix(text []byte, i int) bool {
	b, before := text[i], text[g.start+g.prefix:i]
	switch {
	case g.part == recordStart:
		g.part = over
	case b == '\n' && string(before) == `"}` && text[i-3] == 'n' && g.read <= MaxMargin:
		g.part, g.row, g.prefix = firstWord, g.read, g.read // the record that held the line break ends
		return false
	case b == '\n' || b == 'n' && endsInEscapedBreak(text[i-len(before):i+1]):
		g.part = over
		return false
	case b == '{' && len(before) == 0 && bytes.HasSuffix(text[:i], []byte(`"}`+"\n")):
		g.part = record
		return false
	case g.part == firstWord && !isLetter(b):
		// A row that begins with a word is a sentence or a prompt, unless the last began with it too.
		if g.part = prefix; len(before) > 0 && (b == ' ' || b == ':') && !rowMayBeginWith(text[:g.start], before) {
			g.part = over
		}
	}
	return MayResumeAt(text, i)
}

// rowMayBeginWith reports whether the last row of text begins with word, or too far back to tell.
func rowMayBeginWith(text, word []byte) bool {
	near := text[max(0, len(text)-maxRow):]
	row := near[bytes.LastIndexByte(near, '\n')+1:]
	if len(row) == maxRow || bytes.HasPrefix(row, word) {
		return true
	}
	escaped := []byte(`\n`)
	return bytes.Contains(row, escaped) && bytes.HasPrefix(row[bytes.LastIndex(row, escaped)+len(escaped):], word)
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }
func isAlnum(b byte) bool  { return isLetter(b) || b-'0' < 10 }
