package vocab

import (
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/text"
)

// How far the wildcards reach, in characters. The bounds keep a scan linear.
const (
	maxEnding = 12
	maxSkip   = 60
)

// A Hit is a phrase at text[Start:End]. It ends where its last stem does, or its "..." starts.
type Hit struct {
	Start, End int
	Role       Role
}

// A Scanner finds a vocabulary's phrases in texts. It is not safe for concurrent use.
type Scanner struct {
	vocabulary *Vocabulary
	text       string
	chars      []char // the text, folded; the last stands for its end
}

// A char is a folded character, or one blank for a run of blanks and hyphens.
type char struct {
	r      rune
	start  int32 // in the text
	inWord bool  // it is a letter of a script that puts blanks between words
}

// NewScanner returns a Scanner for v.
func (v *Vocabulary) NewScanner() *Scanner { return &Scanner{vocabulary: v} }

// Scan appends the phrases in text[from:to] to hits. Where phrases overlap, the one that starts
// first wins, and then the longest, so "postal code" hides "code".
func (s *Scanner) Scan(hits []Hit, text string, from, to int) []Hit {
	s.fold(text[from:to])
	for i := 0; i < len(s.chars)-1; i++ {
		if s.chars[i].r == ' ' {
			continue
		}
		best := s.match(anywhere, i)
		if i == 0 || !s.chars[i-1].inWord && !unicode.IsDigit(s.chars[i-1].r) {
			best = longer(best, s.match(atWordStart, i))
		}
		if best.role != 0 {
			hits = append(hits, Hit{Start: from + int(s.chars[i].start), End: from + int(s.chars[best.end].start), Role: best.role})
			i = best.end - 1
		}
	}
	return hits
}

func (s *Scanner) fold(source string) {
	chars := s.chars[:0]
	for i := 0; i < len(source); {
		r, size := text.Fold(source[i:])
		c := char{r: r, start: int32(i)}
		switch {
		case 'a' <= r && r <= 'z':
			c.inWord = true
		case r == '-' || r == ' ' || unicode.IsSpace(r), r == text.Ignored && isNonJoiner(source[i:i+size]):
			c.r = ' '
		case r >= utf8.RuneSelf:
			c.inWord = !text.Unspaced(r) && (unicode.IsLetter(r) || unicode.IsMark(r))
		}
		if c.r != text.Ignored && (c.r != ' ' || len(chars) == 0 || chars[len(chars)-1].r != ' ') {
			chars = append(chars, c)
		}
		i += size
	}
	chars = append(chars, char{start: int32(len(source))})
	s.text, s.chars = source, chars
}

// isNonJoiner reports whether s is the character that Persian writes in the same places as a blank.
func isNonJoiner(s string) bool { return s == "\u200c" }

// A match is a phrase that ends before chars[end].
type match struct {
	end  int
	role Role
}

// match returns the longest phrase that continues from a node at chars[start].
func (s *Scanner) match(id nodeID, start int) (best match) {
	for i := start; id != noNode; i++ {
		n, c := &s.vocabulary.nodes[id], s.chars[i]
		for _, p := range n.phrases {
			if (p.isStem || !c.inWord) && (!p.isExact || s.hasAccents(start, i, p.accents)) {
				best = longer(best, match{i, p.role})
			}
		}
		if n.ending != noNode {
			best = longer(best, s.match(n.ending, s.wordEnd(i)))
		}
		if n.skip != noNode && !c.inWord {
			best = longer(best, match{i, s.matchAhead(n.skip, i)})
		}
		id = s.vocabulary.edges[edge{id, c.r}] // none for the end of the text
	}
	return best
}

func (s *Scanner) hasAccents(start, end int, accents string) bool {
	written := s.text[s.chars[start].start:s.chars[end].start]
	if len(written) == end-start { // ASCII
		return accents == ""
	}
	return accentsOf(written) == accents
}

// matchAhead returns the roles of the phrases that continue from a node at one of the next words.
func (s *Scanner) matchAhead(id nodeID, start int) (roles Role) {
	for i := start; i < min(start+maxSkip, len(s.chars)); i++ {
		if i == start || !s.chars[i-1].inWord {
			roles |= s.match(id, i).role
		}
	}
	return roles
}

func (s *Scanner) wordEnd(start int) int {
	i := start
	for i < start+maxEnding && s.chars[i].inWord {
		i++
	}
	return i
}

func longer(a, b match) match {
	switch {
	case b.role == 0 || a.role != 0 && a.end > b.end:
		return a
	case a.end == b.end:
		b.role |= a.role
	}
	return b
}
