// Package words reads what a text says about a CAPTCHA or a bot wall, in two steps.
//
// A [Scanner] cuts a line into terms, and gives each a [Class]: the part that it can play in such talk.
// Its vocabulary is data: one file a language in languages/, whose format en.txt explains, and the
// vendors' names from their table.
//
// A [Reader] then judges the terms clause by clause: "no captcha appeared" denies a wall, and "could not
// get past the captcha" reports one. It knows grammar only by the classes, so one set of rules serves
// every language.
package words

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// A Term is the longest known phrase at a place in a line, or one unknown word, whose Class is zero.
type Term struct {
	Class      Class
	Vendor     *vendors.Vendor // nil unless the phrase is one vendor's
	Start, End int             // byte offsets in the line
	Pause      Pause           // before it
	Quoted     bool            // it opens a quotation
	Closed     bool            // it ends a quotation, or trails off
}

// Is reports whether the term has any of the classes.
func (t Term) Is(classes Class) bool { return t.Class&classes != 0 }

// Classes returns every class that any of the terms has.
func Classes(terms []Term) Class {
	var all Class
	for _, t := range terms {
		all |= t.Class
	}
	return all
}

// A Scanner reads lines. It is not safe for concurrent use.
type Scanner struct {
	// Vocabulary holds the phrases to look for. Nil stands for the built-in ones.
	Vocabulary *Vocabulary

	line    folded
	matches []match
	terms   []Term
}

// Scan returns the terms of a line. They are valid until the next call.
func (s *Scanner) Scan(line string) []Term {
	if line == "" {
		return nil // which spares a run without words the building of the vocabulary
	}
	t := cmp.Or(s.Vocabulary, builtIn).trie()
	s.line.fold(line, -1)
	s.matches = s.matches[:0]
	for i := range s.line.words {
		s.matches = t.walk(s.matches, &s.line, match{i, i, t.root})
	}
	spoken := s.vote()

	s.terms = s.terms[:0]
	rest := s.matches
	for i := 0; i < len(s.line.words); {
		for len(rest) > 0 && rest[0].first < i {
			rest = rest[1:]
		}
		term, end := s.longest(i, rest, spoken)
		w := s.line.words[i]
		term.Start, term.End, term.Pause, term.Quoted = w.start, s.line.words[end-1].end, w.pause, w.quoted
		term.Closed = closes(line[term.End:])
		// Unknown characters in a row are one word, in a script without blanks.
		if n := len(s.terms) - 1; n >= 0 && term.Class == 0 && s.terms[n].Class == 0 && s.terms[n].End == term.Start {
			s.terms[n].End = term.End
		} else {
			s.terms = append(s.terms, term)
		}
		i = end
	}
	return s.terms
}

// longest returns the meaning and the end of the longest phrase that begins at word i. No match in
// rest begins earlier.
func (s *Scanner) longest(i int, rest []match, spoken languages) (term Term, end int) {
	end = i + 1
	for ; len(rest) > 0 && rest[0].first == i; rest = rest[1:] {
		m := rest[0]
		class, vendor := s.meaningOf(m, spoken)
		if class == 0 || m.end < end || class&quotable == 0 && cutsWall(m, rest) {
			continue
		}
		if m.end > end {
			if term.Class != class { // a longer phrase of the same kind is still that vendor's
				term = Term{}
			}
			end = m.end
		}
		term.Class |= class
		term.Vendor = cmp.Or(vendor, term.Vendor)
	}
	return term, end
}

// cutsWall reports whether m ends inside a wall's phrase, as "a bot" does in "a bot check".
func cutsWall(m match, later []match) bool {
	for _, other := range later {
		if other.first >= m.end {
			break
		}
		if other.first > m.first && other.end > m.end &&
			slices.ContainsFunc(other.node.meanings, func(m meaning) bool { return m.class&(Wall|Label|Demand|Puzzle) != 0 }) {
			return true
		}
	}
	return false
}

// meaningOf returns what a match means in the spoken languages. Only a wall's own words may run
// across punctuation.
func (s *Scanner) meaningOf(m match, spoken languages) (class Class, vendor *vendors.Vendor) {
	broken := slices.ContainsFunc(s.line.words[m.first+1:m.end], func(w word) bool { return w.pause != NoPause })
	for _, meant := range m.node.meanings {
		if broken && meant.class&(Label|Demand|Puzzle|Sign) == 0 && meant.vendor == nil {
			continue
		}
		if meant.languages&spoken != 0 || meant.class&quotable != 0 {
			class |= meant.class
			if meant.vendor != nil {
				vendor = meant.vendor
			}
		}
	}
	return class, vendor
}

// vote returns the languages that know most of the line's words, since "no" denies in English and
// means "in the" in Portuguese. English wins a tie.
func (s *Scanner) vote() languages {
	var votes [64]int
	var counted languages // for the current word
	for i, m := range s.matches {
		if i > 0 && m.first != s.matches[i-1].first {
			counted = 0
		}
		for _, meant := range m.node.meanings {
			if meant.languages != everyLanguage && meant.languages&counted == 0 && meant.class&quotable == 0 {
				votes[bits.TrailingZeros64(uint64(meant.languages))]++
				counted |= meant.languages
			}
		}
	}
	most := slices.Max(votes[:])
	if votes[0] == most {
		return english
	}
	var winners languages
	for i, n := range votes {
		if n == most {
			winners |= 1 << i
		}
	}
	return winners
}
