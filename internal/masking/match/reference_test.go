package match_test

import (
	"strings"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/match"
)

// A reference is the slow and obvious matcher: it tries every spelling of every pattern at every
// offset, with no tree, automaton or sieve.
type reference struct {
	spellings  map[styledChar][]string
	soft, hard []string
}

func newReference() *reference {
	return &reference{make(map[styledChar][]string), forms.SoftWraps().Words(), forms.HardWraps().Words()}
}

type styledChar struct {
	char  string
	style forms.Style
}

func (r *reference) spell(char string, style forms.Style) []string {
	if forms.Plain(char[0]) {
		return []string{char}
	}
	key := styledChar{char, style}
	if r.spellings[key] == nil {
		r.spellings[key] = style.Spellings(char).Words()
	}
	return r.spellings[key]
}

// find returns the merged matches in text, and the first offset from which the rest of the text
// could still grow into a match.
func (r *reference) find(patterns []forms.Form, text string) (spans []match.Span, unsettled int) {
	unsettled = len(text)
	for start := range len(text) {
		a := attempt{reference: r, text: []byte(text), start: start}
		for _, pattern := range patterns {
			a.style = pattern.Style
			a.nextChar(start, pattern.Text)
		}
		if a.ranOut {
			unsettled = min(unsettled, start)
		}
		if last := len(spans) - 1; last >= 0 && start < spans[last].End {
			spans[last].End = max(spans[last].End, a.end)
		} else if a.end > 0 {
			spans = append(spans, match.Span{Start: start, End: a.end})
		}
	}
	return spans, unsettled
}

// An attempt looks for patterns at one offset.
type attempt struct {
	*reference
	text   []byte
	start  int
	style  forms.Style
	end    int  // of the longest match
	ranOut bool // the text ended inside a possible match
}

func (a *attempt) nextChar(at int, pattern string) {
	if pattern == "" {
		a.end = max(a.end, at)
		return
	}
	char := forms.FirstChar(pattern)
	fold := !forms.Plain(char[0]) || a.style.Has(forms.AnyCase)
	rest, wraps := pattern[len(char):], a.afterWraps(at)
	for _, word := range a.spell(char, a.style) {
		a.nextByte(at, word, fold, rest)
		for _, at := range wraps {
			a.nextByte(at, word, fold, rest)
		}
	}
}

func (a *attempt) nextByte(at int, word string, fold bool, pattern string) {
	if at == len(a.text) {
		a.ranOut = true
		return
	}
	if got := a.text[at]; got != word[0] && (!fold || forms.Lower(got) != forms.Lower(word[0])) {
		return
	}
	if len(word) == 1 {
		a.nextChar(at+1, pattern)
		return
	}
	for _, at := range append(a.afterWraps(at+1), at+1) {
		a.nextByte(at, word[1:], fold, pattern)
	}
}

// afterWraps returns the end of each wrap that may begin at the offset.
func (a *attempt) afterWraps(at int) (ends []int) {
	if !a.style.Has(forms.Wrapped) || at == a.start || at == len(a.text) {
		return nil
	}
	var wraps []string
	if a.text[at] == '=' {
		wraps = a.soft
	} else if layout.BeginsBreak(a.text[at]) &&
		(layout.EndsFullLine(a.text[:at]) || a.style.Has(forms.Blob) && at-a.start >= forms.BlobLead) {
		wraps = a.hard
	}
	rest := strings.ToLower(string(a.text[at:min(at+64, len(a.text))]))
	for _, wrap := range wraps {
		if strings.HasPrefix(rest, wrap) {
			ends = append(ends, at+len(wrap))
		} else if strings.HasPrefix(wrap, rest) {
			a.ranOut = true
		}
	}
	return ends
}

// masked returns text up to end with a mask for each span that begins by then.
func masked(text string, spans []match.Span, end int) string {
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span.Start <= end {
			out.WriteString(text[done:span.Start] + mask)
			done = span.End
		}
	}
	return out.String() + text[done:max(done, end)]
}
