package layout

import (
	"bytes"
	"encoding/hex"
)

const (
	// RowLen is the number of bytes that a full row of a hex dump shows.
	RowLen = 16

	maxDumpRow  = 200 // bytes of a row after its offset
	maxOffset   = 16  // digits
	maxDiffSign = 3   // how far before the offset a diff's sign stands
)

// A Row is one row of a hex dump: an offset, up to [RowLen] bytes in hexadecimal, alone or in pairs,
// and mostly the same bytes as text.
type Row struct {
	Len   int
	Bytes [RowLen]byte
	Cells [RowLen]Cell
	First bool // the offset is zero
	Sign  byte // '-' or '+' if the row is on one side of a diff
	End   int
}

// A Cell is the two places at which a row shows one byte. Text is empty in a row without that
// column, and is the whole column where escapes have shifted it.
type Cell struct{ Hex, Text Span }

// Read reads the row whose offset ends at the blank text[blank]. The length of the row is 0 if there
// is none. Unless the text is complete, Read returns false while more of it could change the answer.
func (r *Row) Read(text []byte, blank int, complete bool) (decided bool) {
	if r.Len = 0; !r.readOffset(text[:blank]) {
		return true
	}
	line := text[:min(len(text), blank+maxDumpRow)]
	if n := bytes.IndexByte(line[blank:], '\n'); n >= 0 {
		line, complete = line[:blank+n], true
	}
	complete = complete || len(line) == blank+maxDumpRow

	hexEnd, cut := r.readHex(line, blank)
	if !complete && (cut || r.Len > 0) {
		return false
	}
	if r.Len > 0 {
		r.readText(line, hexEnd)
	}
	return true
}

// EndsInOffset reports whether text ends as a row's offset does.
func EndsInOffset(text []byte) bool {
	_, ok := offsetIn(text)
	return ok
}

// offsetIn returns the digits of the offset that ends text: four or more, of which the last is 0.
// A bare number such as 8080 is no offset.
func offsetIn(text []byte) (digits Span, ok bool) {
	end := len(text)
	colon := end > 0 && text[end-1] == ':'
	if colon {
		end--
	}
	if end < 4 || text[end-1] != '0' || !IsHex(text[end-4]) {
		return Span{}, false
	}
	start := end
	for start > 0 && end-start <= maxOffset && IsHex(text[start-1]) {
		start--
	}
	n := end - start
	return Span{start, end}, n >= 4 && n <= maxOffset && (colon || text[start] == '0' || n >= 8)
}

func (r *Row) readOffset(text []byte) bool {
	digits, ok := offsetIn(text)
	if !ok {
		return false
	}
	r.First, r.Sign = len(bytes.TrimLeft(text[digits.Start:digits.End], "0")) == 0, 0
	before := bytes.TrimRight(text[max(0, digits.Start-maxDiffSign):digits.Start], " ")
	if n := len(before); n > 0 && (before[n-1] == '-' || before[n-1] == '+') {
		r.Sign = before[n-1]
	}
	return true
}

// readHex reads the hexadecimal column. It returns the column's end, and whether the line ends
// where it could still begin.
func (r *Row) readHex(line []byte, i int) (end int, cut bool) {
	for end = i; r.Len < RowLen; end = i {
		maxSeparator := 2 // the row's halves may stand apart
		if r.Len == 0 {
			maxSeparator = 3 // as in "0010 - "
		}
		for i < len(line) && i-end < maxSeparator && (line[i] == ' ' || line[i] == '-') {
			i++
		}
		start := i
		for i < len(line) && i-start <= 4 && IsHex(line[i]) {
			i++
		}
		n := i - start
		if n != 2 && n != 4 || r.Len+n/2 > RowLen || i < len(line) && isAlnum(line[i]) {
			return end, i == len(line) && n > 0 || r.Len == 0 && i == len(line)
		}
		_, _ = hex.Decode(r.Bytes[r.Len:], line[start:i]) // they are digits
		for ; start < i; start += 2 {
			r.Cells[r.Len] = Cell{Hex: Span{start, start + 2}}
			r.Len++
		}
	}
	return end, false
}

// readText finds the text column in line, after from.
func (r *Row) readText(line []byte, from int) {
	shown := r.Bytes
	for i, b := range shown {
		if b < ' ' || b > '~' {
			shown[i] = '.'
		}
	}
	start := from
	for start < len(line) && line[start] == ' ' {
		start++
	}
	// The column may begin with blanks of its own, or after a bar.
	for i := min(start+1, len(line)); i > max(from, start-RowLen-1); i-- {
		if bytes.HasPrefix(line[i:], shown[:r.Len]) {
			for n := range r.Len {
				r.Cells[n].Text = Span{i + n, i + n + 1}
			}
			r.End = i + r.Len
			return
		}
	}

	// The column is missing, or it stands in a JSON string, which ends it with \n or a quote.
	r.End = start
	for r.End < len(line) && line[r.End] != '"' && line[r.End] != '\r' && BreakEnd(line, r.End) < 0 {
		if line[r.End] == '\\' && r.End+1 < len(line) {
			r.End++
		}
		r.End++
	}
	for n := range r.Len {
		r.Cells[n].Text = Span{start, r.End}
	}
}

// IsHex reports whether b is a hexadecimal digit.
func IsHex(b byte) bool { return b-'0' < 10 || b|0x20-'a' < 6 }
