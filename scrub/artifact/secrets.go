package artifact

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/latchkey/latchkey/scrub"
)

// secrets holds the caller's Scrubber and, after it, those for the run's credentials. They search the
// same text side by side: a cookie may have a secret in it, and would not be known with that masked.
type secrets []*scrub.Scrubber

// A span is the place of a secret in a text.
type span struct {
	scrub.Span
	exact   bool // the mask is written as it is, whatever the syntax
	picture bool // it is no secret, but a drawing to be blanked
}

func spanOf(start, end int) span { return span{Span: scrub.Span{Start: start, End: end}} }

func (s span) moved(by int) span {
	s.Start, s.End = s.Start+by, s.End+by
	return s
}

// findIf returns the places of the secrets in text that judge accepts, in order and apart from each
// other. More text could not add one that begins before settled.
func (s secrets) findIf(text []byte, judge func(span) (span, bool)) (spans []span, settled int) {
	settled = len(text)
	for _, scrubber := range s {
		found, end := scrubber.Find(text)
		accepted := make([]span, 0, len(found))
		for i, f := range found {
			// In "%200000" the secret 0000 is matched early, and what remains is a span of its own.
			if i > 0 && f.Weak && found[i-1].Weak && found[i-1].End == f.Start {
				if secret := text[found[i-1].Start:f.Start]; bytes.HasSuffix(text[:f.End], secret) {
					f.Start = f.End - len(secret)
				}
			}
			if judged, ok := judge(span{Span: f}); ok {
				accepted = append(accepted, judged)
			}
		}
		spans, settled = union(spans, accepted), min(settled, end)
	}
	return spans, settled
}

// find returns the places of all secrets in text.
func (s secrets) find(text []byte) []span {
	spans, _ := s.findIf(text, func(s span) (span, bool) { return s, true })
	return spans
}

// maskName returns the name of a file or a member with its secrets masked, and how many there were. A
// short weak secret is left: "user-signs-in" is the title of a test.
func (s secrets) maskName(name string) (string, int) {
	spans, _ := s.findIf([]byte(name), func(s span) (span, bool) { return s, !s.Weak || s.End-s.Start >= 12 })
	return replaceSpans(name, spans), len(spans)
}

// hide returns a name as a report may show it, without weak secrets either.
func (s secrets) hide(name string) string {
	text := []byte(name)
	spans, _ := s.findIf(text, func(s span) (span, bool) {
		return s, !s.Weak || s.Encoded || isWhole(text[:s.Start], text[s.Start:s.End], text[s.End:])
	})
	return replaceSpans(name, spans)
}

func replaceSpans(text string, spans []span) string {
	for _, s := range slices.Backward(spans) {
		text = text[:s.Start] + s.Mask + text[s.End:]
	}
	return text
}

// union merges two ordered lists of spans. Those that overlap become one.
func union(a, b []span) []span {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	all := slices.Concat(a, b)
	slices.SortStableFunc(all, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	merged := all[:1]
	for _, s := range all[1:] {
		switch last := &merged[len(merged)-1]; {
		case s.Start >= last.End:
			merged = append(merged, s)
		case s.End > last.End || last.Weak && !s.Weak:
			last.End, last.Weak = max(last.End, s.End), last.Weak && s.Weak
		}
	}
	return merged
}
