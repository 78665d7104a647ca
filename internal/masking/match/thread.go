package match

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
)

// A branch is part of a radix tree of patterns. Branches fork between characters, never inside one.
type branch struct {
	label    string // empty at the root only
	children []*branch
	firsts   string        // the first byte of each child's label, to choose among them without visiting them
	final    bool          // a pattern ends with the label
	long     bool          // and may go on over a line break
	more     *continuation // if the label ends the opening of long forms
}

// A continuation is the tree of the long forms that share one opening, without that opening. Its
// forms are worked out only when a text has the opening.
type continuation struct {
	mu      sync.Mutex // scans share the Set's lock, so the first to come builds for all
	pending []forms.Form
	root    branch
}

func (c *continuation) tree() *branch {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, opening := range c.pending {
		for _, whole := range opening.Whole() {
			if rest, ok := strings.CutPrefix(whole.Text, opening.Text); ok && whole.Style == opening.Style {
				last := c.root.insert(rest)
				last.final, last.long = true, true
			}
		}
	}
	c.pending = nil
	return &c.root
}

// insert adds pattern below b, and returns the branch whose label it ends with.
func (b *branch) insert(pattern string) *branch {
	for pattern != "" {
		child, shared := b.childFor(pattern)
		if child == nil {
			child = &branch{label: pattern}
			b.children, b.firsts = append(b.children, child), b.firsts+pattern[:1]
			return child
		}
		if shared < len(child.label) {
			lower := *child
			lower.label = child.label[shared:]
			*child = branch{label: child.label[:shared], children: []*branch{&lower}, firsts: lower.label[:1]}
		}
		b, pattern = child, pattern[shared:]
	}
	return b
}

// childFor returns the child that begins as pattern does, and how many bytes of whole characters
// the two share.
func (b *branch) childFor(pattern string) (child *branch, shared int) {
	for i, child := range b.children {
		if b.firsts[i] != pattern[0] {
			continue
		}
		for shared < min(len(pattern), len(child.label)) {
			if b := pattern[shared]; b < utf8.RuneSelf && b == child.label[shared] {
				shared++
				continue
			}
			char := forms.FirstChar(pattern[shared:])
			if char != forms.FirstChar(child.label[shared:]) {
				break
			}
			shared += len(char)
		}
		if shared > 0 {
			return child, shared
		}
	}
	return nil, 0
}

// A place lies between two characters in a tree. An insert makes all places invalid.
type place struct {
	branch *branch
	offset int // into the label
}

func (p place) endsPattern() bool { return p.branch.final && p.offset == len(p.branch.label) }

func (p place) goesOn() bool { return p.offset < len(p.branch.label) || len(p.branch.children) > 0 }

// A symbol is a byte of the text, with what threads need to know of the bytes before it.
type symbol uint16

// afterFullLine is set on a byte that may begin a wrap of base64 or hexadecimal.
const afterFullLine symbol = 1 << 8

func symbolAt(text []byte, i int) symbol {
	if b := text[i]; layout.BeginsBreak(b) && layout.EndsFullLine(text[:i]) {
		return symbol(b) | afterFullLine
	}
	return symbol(text[i])
}

// A thread is one reading of some text as the beginning of a pattern.
type thread struct {
	group   *group
	at      place        // after the last character read, or after the one being read
	char    forms.Cursor // in a spelling of that character
	wrap    forms.Cursor // in a line wrap, which may cut a spelling too
	wrapped bool         // a wrap has just ended; a second one would let a match grow without end
}

// A step moves threads that began at the same offset over one more symbol.
type step struct {
	symbol      symbol
	depth       int      // how many bytes the threads have read
	threads     []thread // those that go on
	matched     bool     // some thread came to the end of a pattern
	matchedLong bool     // of one that may go on over a line break
}

func (s *step) advance(t thread) {
	if t.wrap.Reading() {
		s.readWrap(t, t.wrap)
		return
	}
	b := byte(s.symbol)
	if style := t.group.style; style.Has(forms.Wrapped) && s.depth > 0 && !t.wrapped {
		wellBegun := style.Has(forms.Blob) && s.depth >= forms.BlobLead
		if b == '=' {
			s.readWrap(t, forms.SoftWraps().Begin())
		} else if s.symbol&afterFullLine != 0 || wellBegun && layout.BeginsBreak(b) {
			s.readWrap(t, forms.HardWraps().Begin())
		}
	}
	t.wrapped = false
	if t.char.Reading() {
		s.readSpelling(t, t.char)
	} else {
		s.beginChar(t)
	}
}

// beginChar tries the symbol as the first byte of each character that may come next.
func (s *step) beginChar(t thread) {
	from := t.at
	if from.offset < len(from.branch.label) {
		s.tryChar(t, from)
		return
	}
	b, anyCase := byte(s.symbol), t.group.style.Has(forms.AnyCase)
	for i, child := range from.branch.children {
		if c := from.branch.firsts[i]; c == b || anyCase && c|0x20 == b|0x20 || !forms.Plain(b) && !forms.Plain(c) {
			s.tryChar(t, place{branch: child})
		}
	}
}

// tryChar tries the symbol as the first byte of the character after from.
func (s *step) tryChar(t thread, from place) {
	b, char := byte(s.symbol), forms.FirstChar(from.branch.label[from.offset:])
	t.at = place{from.branch, from.offset + len(char)}
	switch c := char[0]; {
	case forms.Plain(c):
		if c == b || t.group.style.Has(forms.AnyCase) && forms.Lower(c) == forms.Lower(b) {
			s.endChar(t)
		}
	case !forms.Plain(b):
		s.readSpelling(t, t.group.spellings(char).Begin())
	}
}

func (s *step) readSpelling(t thread, from forms.Cursor) {
	var ended bool
	if t.char, ended = from.Next(byte(s.symbol)); t.char.Reading() {
		s.keep(t)
	}
	if ended {
		t.char = forms.Cursor{}
		s.endChar(t)
	}
}

func (s *step) readWrap(t thread, from forms.Cursor) {
	var ended bool
	if t.wrap, ended = from.Next(byte(s.symbol)); t.wrap.Reading() {
		s.keep(t)
	}
	if ended {
		t.wrap, t.wrapped = forms.Cursor{}, true
		s.keep(t)
	}
}

func (s *step) endChar(t thread) {
	if t.at.endsPattern() {
		s.matched, s.matchedLong = true, s.matchedLong || t.at.branch.long
	}
	if t.at.goesOn() {
		s.keep(t)
	}
	if more := t.at.branch.more; more != nil && t.at.offset == len(t.at.branch.label) {
		t.at = place{branch: more.tree()}
		s.endChar(t)
	}
}

func (s *step) keep(t thread) {
	// Two readings can only meet where a spelling or a wrap has ended.
	if t.char.Reading() && !t.wrapped || !slices.Contains(s.threads, t) {
		s.threads = append(s.threads, t)
	}
}
