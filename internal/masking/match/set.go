package match

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// A Set is a growing set of secrets. It is safe for concurrent use.
type Set struct {
	mu sync.RWMutex
	contents
	version atomic.Uint64
	spare   sync.Pool // of *scanner, kept for their buffers and for what their automata have learned
}

// contents are what the lock of a Set guards.
type contents struct {
	known     map[string]bool // the secrets' texts
	longest   int             // of those
	patterns  []pattern
	groups    []*group
	styles    forms.Style // the union of the groups'
	sieve     *sieve.Sieve
	registrar *registrar

	everyWrap  bool // every line end must be checked for a wrap, since some pattern has no bridges
	breakable  bool // patterns are also looked for broken up
	excerpts   excerpts
	screen     *screen
	shortStubs stubSet // those of the patterns that are too short for the sieve to find their rests
	values     []forms.Value
	public     map[string]bool // each prefix of the URLs among the values that has no more than host and path
}

// A pattern is the text of a form, in the group of its style.
type pattern struct {
	text  string
	group *group
}

// A new sieve has room for the grams of about one secret, without its encoded forms or with them.
const literalGrams, encodedGrams = 1 << 7, 1 << 9

// NewSet returns an empty Set.
func NewSet() *Set {
	return &Set{contents: contents{
		known: make(map[string]bool), public: make(map[string]bool), shortStubs: make(stubSet),
		sieve: sieve.New(literalGrams), screen: newScreen(),
	}}
}

// Add puts secrets in the set. Either all of a set's secrets are breakable or none is. Over many
// calls the cost is in proportion to the new secrets, not to those that are there already.
func (s *Set) Add(secrets ...forms.Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()

	knownSecrets, knownPatterns := len(s.known), len(s.patterns)
	var tokens []string
	for _, secret := range secrets {
		if len(secret.Forms) > 0 && !s.known[secret.Text] {
			s.add(secret)
			tokens = append(tokens, secret.Tokens...)
		}
	}
	if len(s.known) == knownSecrets {
		return
	}
	s.excerpts.add(tokens)
	s.registerGrams(s.patterns[knownPatterns:], tokens)
	s.registerHeads(s.patterns[knownPatterns:])
	for grams, heads := s.sieve.Grow(); grams || heads; grams, heads = s.sieve.Grow() {
		s.registrar = s.newRegistrar()
		if grams {
			s.registerGrams(s.patterns, s.excerpts.tokens)
		}
		if heads {
			s.registerHeads(s.patterns)
		}
	}
	s.version.Add(1)
}

// Replace gives s the secrets of other in place of its own. Open streams follow. Nothing may use
// other afterwards.
func (s *Set) Replace(other *Set) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.contents = other.contents
	s.version.Add(1)
}

// SecretAt returns the length of the longest secret that text begins with, as written, or else 0.
func (s *Set) SecretAt(text []byte) int {
	s.mu.RLock()
	defer s.mu.RUnlock()

	n := min(len(text), s.longest)
	for n > 0 && !s.known[string(text[:n])] {
		n--
	}
	return n
}

// Version returns a number that changes whenever the set does.
func (s *Set) Version() uint64 { return s.version.Load() }

func (s *Set) add(secret forms.Secret) {
	if len(s.known) == 0 {
		if secret.Breakable {
			s.sieve = sieve.New(encodedGrams)
		}
		s.registrar = s.newRegistrar()
	}
	s.known[secret.Text], s.breakable = true, secret.Breakable
	s.longest = max(s.longest, len(secret.Text))
	s.patterns = slices.Grow(s.patterns, len(secret.Forms))
	for _, form := range secret.Forms {
		p := pattern{form.Text, s.group(form.Style)}
		length := p.minLength()
		if p.group.add(form, length >= minBridged) {
			s.sieve.Fit(s.unbroken(length))
			s.everyWrap = s.everyWrap || form.Style.Has(forms.Wrapped) && (length < minBridged || !s.breakable)
			s.patterns = append(s.patterns, p)
		}
	}
	if len(secret.Tokens) > 0 {
		s.sieve.Fit(sieve.MinHidden)
	}
	s.values = append(s.values, secret.Values...)
	for _, value := range secret.Values {
		for n := range value.Public {
			s.public[value.Text[:n+1]] = true
		}
	}
}

// group returns the group of the given style, which it starts if need be.
func (s *Set) group(style forms.Style) *group {
	for _, g := range s.groups {
		if g.style == style {
			return g
		}
	}
	g := &group{style: style}
	s.groups = append(s.groups, g)
	s.styles |= style
	return g
}

// A group holds the patterns of one style.
type group struct {
	style forms.Style
	root  branch
	chars sync.Map // the *forms.Choices of each character of several bytes that has been asked for
}

// add puts form in the group, and reports whether its text is new.
func (g *group) add(form forms.Form, long bool) bool {
	end := g.root.insert(form.Text)
	isNew := !end.final && end.more == nil
	if form.Whole == nil {
		end.final, end.long = true, end.long || long && !form.OneRow
		return isNew
	}
	if end.more == nil {
		end.more = new(continuation)
	}
	end.more.pending = append(end.more.pending, form)
	return isNew
}

// spellings returns the ways to write char, which must not be plain.
func (g *group) spellings(char string) *forms.Choices {
	if len(char) == 1 {
		return g.style.Spellings(char)
	}
	known, ok := g.chars.Load(char)
	if !ok {
		known, _ = g.chars.LoadOrStore(char, g.style.Spellings(char))
	}
	choices, _ := known.(*forms.Choices)
	return choices
}
