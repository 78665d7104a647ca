package match

import (
	"slices"
	"sort"

	"github.com/latchkey/latchkey/internal/masking/layout"
)

// maxSkipped is how many invisible bytes in a row a match may hold. Without a limit, a stream could
// be made to hold back any amount.
const maxSkipped = 1 << 10

// A view is a scanner's text without one kind of invisible bytes, read by a scanner of its own. It
// is active only near such bytes: elsewhere it would find what the outer scanner does.
type view struct {
	kind    layout.Invisible
	further []layout.Invisible // the kinds that its scanner has views for
	needed  bool               // the scan under way has met such bytes
	active  bool

	scanner *scanner
	runs    []run // one for the view's start, and one after each stretch of invisible bytes
	read    int   // how much of the outer text it has taken
	quiet   int   // the offset in its own text after which there have been no invisible bytes
	skipped int   // how many invisible bytes in a row it has just left out
}

// A run is a stretch of text that the view has as it is, by its offsets in both.
type run struct{ inner, outer int }

func (v *view) shift(n int) {
	if !v.active {
		return
	}
	v.read -= n
	for i := range v.runs {
		v.runs[i].outer -= n
	}
}

// advance takes the new text of outer and hides there what it finds. If the view is not yet
// active, it begins at the offset context. It returns the offset before which it will hide no more.
func (v *view) advance(outer *scanner, context int, complete bool) (settled int) {
	if !v.active {
		v.start(outer, context)
	}
	inner := v.scanner
	v.take(outer.text, complete)
	inner.advance(complete)
	for _, span := range inner.spans {
		v.hide(outer, span)
	}
	inner.spans = inner.spans[:0]

	settled = v.read
	if inner.settled < len(inner.text) {
		settled = v.outerOffset(inner.settled)
	}
	v.runs = slices.Delete(v.runs, 0, v.unneededRuns())
	if v.needed {
		v.quiet, v.needed = len(inner.text), false
	}
	v.quiet = max(v.quiet, v.runs[len(v.runs)-1].inner)
	v.active = v.read < len(outer.text) || v.quiet >= inner.unneeded()
	if n := inner.dropUnneeded(); n > 0 {
		v.quiet -= n
		for i := range v.runs {
			v.runs[i].inner -= n
		}
	}
	return settled
}

func (v *view) start(outer *scanner, offset int) {
	if v.scanner == nil {
		var d *dump
		if outer.dump != nil {
			d = new(dump)
		}
		v.scanner = newScanner(outer.set, d, v.further...)
	}
	v.scanner.reset()
	v.active, v.read, v.skipped = true, offset, 0
	v.runs = append(v.runs[:0], run{0, offset})
}

// take copies the visible bytes of text that are new, as far as it can tell which those are.
func (v *view) take(text []byte, complete bool) {
	inner, end := v.scanner, len(text)
	if v.kind == layout.ZeroBytes && !complete && end >= 2 && text[end-2] == 0 && text[end-1] != 0 {
		end-- // wait for the character's zero byte, which a mask must cover too
	}
	inner.marks = layout.Marks(inner.marks[:0], text, v.read)
	for _, mark := range inner.marks {
		if mark < v.read {
			continue
		}
		n := v.kind.At(text, mark)
		if n == layout.Undecided && !complete {
			end = mark
			break
		}
		if n <= 0 {
			continue
		}
		v.copy(text[:mark])
		if v.skipped += n; v.skipped > maxSkipped {
			v.copy(text[:mark+n])
			v.skipped = maxSkipped
			continue
		}
		v.read = mark + n
		if last := &v.runs[len(v.runs)-1]; last.inner == len(inner.text) {
			last.outer = v.read
		} else {
			v.runs = append(v.runs, run{len(inner.text), v.read})
		}
	}
	v.copy(text[:end])
}

// copy takes the rest of text as visible.
func (v *view) copy(text []byte) {
	if v.read < len(text) {
		v.scanner.text = append(v.scanner.text, text[v.read:]...)
		v.read, v.skipped = len(text), 0
	}
}

// runAt returns the index of the run that has the view's byte at the offset.
func (v *view) runAt(offset int) int {
	return sort.Search(len(v.runs), func(i int) bool { return v.runs[i].inner > offset }) - 1
}

// unneededRuns returns how many runs are no longer needed, once they are enough to be worth dropping.
func (v *view) unneededRuns() int {
	if n := v.runAt(v.scanner.settled); 2*n >= len(v.runs) {
		return n
	}
	return 0
}

func (v *view) outerOffset(offset int) int {
	r := v.runs[v.runAt(offset)]
	return r.outer + offset - r.inner
}

// hide hides a span of the view in outer. Control codes stay, so that a terminal ends up as the
// program meant it to. Zero bytes go in pairs with their characters, so that UTF-16 stays in step.
func (v *view) hide(outer *scanner, span Span) {
	if v.kind == layout.ZeroBytes {
		text, end := outer.text, v.outerOffset(span.End-1)+1
		if end >= 2 && end < len(text) && text[end-2] == 0 && text[end] == 0 {
			end++
		}
		outer.hide(Span{Start: v.outerOffset(span.Start), End: end})
		return
	}
	for i := v.runAt(span.Start); i < len(v.runs) && v.runs[i].inner < span.End; i++ {
		r, end := v.runs[i], span.End
		if i+1 < len(v.runs) {
			end = min(end, v.runs[i+1].inner)
		}
		outer.hide(Span{Start: r.outer + max(0, span.Start-r.inner), End: r.outer + end - r.inner})
	}
}
