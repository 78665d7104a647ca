// Package peek lets the module's other packages ask a scrub.Scrubber where it would mask, which is
// no part of its public API.
package peek

import (
	"sync"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/masking/match"
)

// State is what a Scrubber knows. The Scrubber embeds it, so it has no exported field or method.
type State struct {
	mask       string
	customMask bool

	once sync.Once
	set  func() *match.Set // in a closure, which no printer opens
}

func (s *State) peek() *State { return s }

// A Scrubber is a *scrub.Scrubber.
type Scrubber interface{ peek() *State }

// Set returns the secrets of s.
func Set(s Scrubber) *match.Set {
	state := s.peek()
	state.once.Do(func() {
		set := match.NewSet()
		state.set = func() *match.Set { return set }
	})
	return state.set()
}

// Find returns, in order, the spans of text that s would replace with its mask. It also returns
// the offset before which no further span could begin if more text followed.
func Find(s Scrubber, text []byte) (spans []match.Span, settled int) {
	return match.FindSoFar(Set(s), text)
}

// Mask returns the text that s writes in place of a secret.
func Mask(s Scrubber) string {
	if state := s.peek(); state.customMask {
		return state.mask
	}
	return human.Mask
}

// SetMask sets the text that s writes in place of a secret. Nothing may be using s yet.
func SetMask(s Scrubber, text string) {
	state := s.peek()
	state.mask, state.customMask = text, true
}
