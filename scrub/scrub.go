package scrub

import (
	"sync"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/match"
)

// Mask is what stands in for a secret, unless [WithMask] gives another text.
const Mask = human.Mask

// A Scrubber masks a growing set of secrets. It is safe for concurrent use, and printing it shows
// none of them. The zero Scrubber has no secrets and the default options. It must not be copied.
type Scrubber struct {
	mask        *string // nil for the default
	literalOnly bool

	once     sync.Once
	registry func() *registry // in a closure, which no printer opens
}

// An Option configures a [Scrubber].
type Option struct{ apply func(*Scrubber) }

// WithMask sets the text that stands in for a secret. The default is [Mask]. The mask is written
// as it is, so it should not be empty: the text on its two sides could then join into a secret.
func WithMask(mask string) Option {
	return Option{func(s *Scrubber) { s.mask = &mask }}
}

// LiteralOnly leaves alone the encoded forms of secrets, and secrets that are broken up or cut short.
// A secret is still masked line by line if it has several, and in any letter case if it is an email
// address.
func LiteralOnly() Option {
	return Option{func(s *Scrubber) { s.literalOnly = true }}
}

// New returns a Scrubber that masks secrets. The blanks and line ends around a secret are not
// part of it, and an empty or all-blank one is ignored.
func New(secrets []string, opts ...Option) *Scrubber {
	s := new(Scrubber)
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(s)
		}
	}
	s.Add(secrets...)
	return s
}

// Add masks more secrets from now on. Open Writers and Readers see them from their next call, in
// all the text that they have not yet passed on. The secrets already known add nothing to the
// cost, so Add may be called for each one as it turns up. A secret over 1 MiB is masked only as written.
func (s *Scrubber) Add(secrets ...string) { s.secrets().add(secrets) }

// Child returns a Scrubber with the same options for one of many tasks, such as an agent's runs. It
// masks its own secrets and those given to s, now or later, but not those of other children.
//
// s masks its children's secrets too, but is sure to keep only the latest 1,000, so that its memory
// stays bounded. A child needs no closing.
func (s *Scrubber) Child() *Scrubber {
	child := &Scrubber{mask: s.mask, literalOnly: s.literalOnly}
	child.once.Do(func() { child.start(s.secrets()) })
	return child
}

// String returns text with every secret masked.
func (s *Scrubber) String(text string) string {
	secrets := match.Find(s.patterns(), text)
	if len(secrets) == 0 {
		return text
	}
	return string(replace(text, secrets, s.maskText()))
}

// Bytes returns a copy of b with every secret masked.
func (s *Scrubber) Bytes(b []byte) []byte {
	if b == nil {
		return nil
	}
	return replace(b, match.Find(s.patterns(), b), s.maskText())
}

func replace[Text string | []byte](text Text, secrets []match.Span, mask string) []byte {
	out, copied := make([]byte, 0, len(text)+len(mask)), 0
	for _, secret := range secrets {
		out = append(append(out, text[copied:secret.Start]...), mask...)
		copied = secret.End
	}
	return append(out, text[copied:]...)
}

func (s *Scrubber) start(parent *registry) {
	formsOf := forms.All
	if s.literalOnly {
		formsOf = forms.Literal
	}
	r := newRegistry(parent, formsOf)
	s.registry = func() *registry { return r }
}

func (s *Scrubber) secrets() *registry {
	s.once.Do(func() { s.start(nil) })
	return s.registry()
}

// patterns returns what to look for, up to date with the parent's secrets.
func (s *Scrubber) patterns() *match.Set {
	r := s.secrets()
	r.catchUp()
	return r.all
}

func (s *Scrubber) maskText() string {
	if s.mask == nil {
		return Mask
	}
	return *s.mask
}
