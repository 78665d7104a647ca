package scrub

import (
	"bytes"

	"github.com/latchkey/latchkey/internal/masking/match"
)

// A Span is a part of a text that a [Scrubber] masks.
type Span struct {
	Start, End int    // offsets in bytes
	Mask       string // what the Scrubber writes in its place

	// Weak is set if the span is due only to a secret that can occur by chance: one plain word, or
	// only digits. A caller that knows the text's syntax may choose to leave such a span alone.
	Weak bool

	// Encoded is set on a weak span that does not show the secret's own characters, but its base64,
	// say. What stands next to such a span does not tell whether the secret is a whole word.
	Encoded bool
}

// Find returns the parts of text that [Scrubber.Bytes] would mask, in order and without overlaps.
// Where a weak secret overlaps itself, as 0000 does in 000000, its first occurrence is one span and
// the remainder is another.
//
// More text could not add a span that begins before the offset settled. To search a long text piece
// by piece, begin each piece 4 KiB before the settled offset of the last.
func (s *Scrubber) Find(text []byte) (spans []Span, settled int) {
	all, settled := match.FindSoFar(s.patterns(), text)
	if len(all) == 0 {
		return nil, settled
	}
	// A span is weak if the weak secrets alone give the same span.
	weakSecrets := s.secrets().weak
	var weak []match.Span
	if weakSecrets.Version() > 0 { // it has some
		weak = match.Find(weakSecrets, text)
	}
	for _, found := range all {
		for len(weak) > 0 && weak[0].End < found.End {
			weak = weak[1:]
		}
		span := Span{Start: found.Start, End: found.End, Mask: s.maskText()}
		if span.Weak = len(weak) > 0 && weak[0] == found; span.Weak {
			shown := text[span.Start:span.End]
			n, isUTF16 := weakSecrets.SecretAt(shown), bytes.IndexByte(shown, 0) >= 0
			if span.Encoded = n == 0 && !isUTF16; 0 < n && n < len(shown) {
				spans = append(spans, Span{Start: span.Start, End: span.Start + n, Mask: span.Mask, Weak: true})
				span.Start += n
			}
		}
		spans = append(spans, span)
	}
	return spans, settled
}
