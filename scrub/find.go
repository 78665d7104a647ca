package scrub

import (
	"bytes"
	"sync"

	"github.com/latchkey/latchkey/internal/masking/forms"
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
	weakSecrets := s.weakSecrets()
	weak := weakSecrets.find(text)
	for _, found := range all {
		for len(weak) > 0 && weak[0].End < found.End {
			weak = weak[1:]
		}
		span := Span{Start: found.Start, End: found.End, Mask: s.maskText()}
		if span.Weak = len(weak) > 0 && weak[0] == found; span.Weak {
			n := weakSecrets.prefixLen(text[span.Start:span.End])
			if span.Encoded = n == 0; !span.Encoded && span.Start+n < span.End {
				spans = append(spans, Span{Start: span.Start, End: span.Start + n, Mask: span.Mask, Weak: true})
				span.Start += n
			}
		}
		spans = append(spans, span)
	}
	return spans, settled
}

// weakSecrets are those of a Scrubber's secrets that can occur by chance. A span is weak if they
// alone would give the same span.
type weakSecrets struct {
	mu      sync.RWMutex
	texts   map[string]bool
	longest int
	set     *match.Set // nil while there are none
}

func (w *weakSecrets) add(secret forms.Secret) {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.set == nil {
		w.texts, w.set = make(map[string]bool), match.NewSet()
	}
	w.texts[secret.Text], w.longest = true, max(w.longest, len(secret.Text))
	w.set.Add(secret)
}

func (w *weakSecrets) find(text []byte) []match.Span {
	w.mu.RLock()
	defer w.mu.RUnlock()

	if w.set == nil {
		return nil
	}
	return match.Find(w.set, text)
}

// prefixLen returns the length of the longest secret that text begins with, as written, or 0 if
// there is none. In UTF-16 that is all of text.
func (w *weakSecrets) prefixLen(text []byte) int {
	w.mu.RLock()
	defer w.mu.RUnlock()

	if bytes.IndexByte(text, 0) >= 0 {
		return len(text)
	}
	n := min(len(text), w.longest)
	for n > 0 && !w.texts[string(text[:n])] {
		n--
	}
	return n
}
