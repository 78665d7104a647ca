package match

import (
	"bytes"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/masking/layout"
)

const (
	maxRowGap  = 512      // bytes between two rows of a dump
	maxSideGap = 16 << 10 // bytes between two rows of one side of a diff
)

// A dump reads the hex dumps in a scanner's text, and has the bytes that they show scanned. It
// reads a diff of two dumps as both of them.
type dump struct {
	blanks        []int // each follows what may be the offset of a row
	rowEnd        int   // of the last row
	before, after side
}

// A side is one of the two dumps in a diff: all rows but those with a plus, or but those with a minus.
type side struct {
	scanner *scanner
	cells   []cell // for each byte of the scanner's text
	rowEnd  int    // of its last row
}

// A cell is where the outer text shows a byte. It is empty for a byte from missingBeginning.
type cell struct {
	layout.Cell
	beginsRow bool
}

func (d *dump) busy() bool { return len(d.blanks)+len(d.before.cells)+len(d.after.cells) > 0 }

func (d *dump) reset() {
	d.blanks, d.rowEnd = d.blanks[:0], 0
	d.before.cells, d.after.cells = d.before.cells[:0], d.after.cells[:0]
}

func (d *dump) shift(n int) {
	d.rowEnd = max(longAgo, d.rowEnd-n)
	for i := range d.blanks {
		d.blanks[i] -= n
	}
	for _, side := range [...]*side{&d.before, &d.after} {
		side.rowEnd = max(longAgo, side.rowEnd-n)
		for i := range side.cells {
			side.cells[i].Hex.Shift(n)
			side.cells[i].Text.Shift(n)
		}
	}
}

// advance reads the rows that outer has noted, and hides there what it finds in them. It returns the
// offset before which it will hide no more.
func (d *dump) advance(outer *scanner, complete bool) (settled int) {
	var row layout.Row
	text, n := outer.text, 0
	for ; n < len(d.blanks); n++ {
		if d.blanks[n] < d.rowEnd {
			continue
		}
		if !row.Read(text, d.blanks[n], complete) {
			break
		}
		if row.Len == 0 {
			continue
		}
		d.endBefore(outer, d.blanks[n], false)
		if d.rowEnd = row.End; row.Sign != '+' {
			d.before.add(outer, &row)
		}
		if row.Sign != '-' {
			d.after.add(outer, &row)
		}
	}
	d.blanks = slices.Delete(d.blanks, 0, n)

	settled = len(text)
	if len(d.blanks) > 0 {
		d.endBefore(outer, d.blanks[0], false)
		for settled = d.blanks[0]; settled < len(text) && text[settled] == ' '; {
			settled++
		}
	} else {
		d.endBefore(outer, len(text), complete)
	}
	return min(settled, d.before.advance(outer), d.after.advance(outer))
}

// endBefore ends each side that a row at the offset could not belong to.
func (d *dump) endBefore(outer *scanner, offset int, complete bool) {
	if len(d.before.cells)+len(d.after.cells) == 0 {
		return
	}
	over := complete || offset-d.rowEnd > maxRowGap || bytes.Count(outer.text[d.rowEnd:offset], []byte("\n")) > 1
	for _, side := range [...]*side{&d.before, &d.after} {
		if over || offset-side.rowEnd > maxSideGap {
			side.end(outer, true)
		}
	}
}

func (s *side) add(outer *scanner, row *layout.Row) {
	shown := row.Bytes[:row.Len]
	if len(s.cells) == 0 {
		if s.scanner == nil {
			s.scanner = newScanner(outer.set, nil, layout.ZeroBytes)
		}
		if s.scanner.reset(); !row.First {
			s.scanner.text = append(s.scanner.text, outer.set.missingBeginning(shown)...)
			s.cells = append(s.cells, make([]cell, len(s.scanner.text))...)
		}
	}
	s.scanner.text, s.rowEnd = append(s.scanner.text, shown...), row.End
	for i, c := range row.Cells[:row.Len] {
		s.cells = append(s.cells, cell{c, i == 0})
	}
	if row.Len < layout.RowLen {
		s.end(outer, false)
	}
}

// missingBeginning returns the beginning of a value that row goes on with, if there is one. A diff shows only
// the rows near a change, so the one with that beginning may be missing.
func (s *Set) missingBeginning(row []byte) string {
	if len(row) < minBridged {
		return ""
	}
	shown := string(row)
	for _, value := range s.values {
		i := strings.Index(value.Text, shown[:minBridged])
		if i > 0 && i+minBridged > value.Public && strings.HasPrefix(value.Text[i:], shown[:min(len(shown), len(value.Text)-i)]) {
			return value.Text[:i]
		}
	}
	return ""
}

// end hides the last of what the side has. If rows may be missing after it, a match that is well
// under way is hidden too.
func (s *side) end(outer *scanner, cut bool) {
	if len(s.cells) == 0 {
		return
	}
	inner := s.scanner
	if inner.advance(true); cut && inner.pending >= minBridged {
		inner.spans = append(inner.spans, Span{Start: inner.matchStart(), End: inner.read})
	}
	s.hide(outer)
	s.cells = s.cells[:0]
}

// advance is like [dump.advance].
func (s *side) advance(outer *scanner) (settled int) {
	settled = len(outer.text)
	if len(s.cells) == 0 {
		return settled
	}
	s.scanner.advance(false)
	s.hide(outer)
	for _, c := range s.cells[s.scanner.settled:] {
		if c.Hex.Start < c.Hex.End {
			settled = c.Hex.Start
			break
		}
	}
	s.cells = slices.Delete(s.cells, 0, s.scanner.dropUnneeded())
	return settled
}

// hide hides the spans of the side's scanner in both columns of each row.
func (s *side) hide(outer *scanner) {
	for _, span := range s.scanner.spans {
		for cells := s.cells[span.Start:span.End]; len(cells) > 0; {
			n := 1
			for n < len(cells) && !cells[n].beginsRow {
				n++
			}
			first, last := cells[0], cells[n-1]
			outer.hide(Span{Start: first.Hex.Start, End: last.Hex.End})
			outer.hide(Span{Start: first.Text.Start, End: last.Text.End})
			cells = cells[n:]
		}
	}
	s.scanner.spans = s.scanner.spans[:0]
}
