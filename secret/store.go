package secret

import (
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/totp"
)

// A Store holds text secrets and 2FA keys by name. It prints, logs and marshals as ••••.
// Get one from [NewStore].
//
// A name is made of letters, digits, "_", "-" and ".", and its letter case counts.
type Store struct {
	totpOptions []totp.Option
	detectKeys  bool
	scrubber    *scrub.Scrubber

	mu      sync.RWMutex
	entries map[string]entry
}

// An entry is never changed once stored.
type entry struct {
	text    Value
	key     *totp.Key        // nil for a text secret
	origins []origin.Pattern // nil for a secret that may be typed anywhere
}

// An Option configures a [Store].
type Option func(*Store)

// WithTOTPOptions applies opts to every 2FA code that the store makes, for a placeholder or for its tool.
func WithTOTPOptions(opts ...totp.Option) Option {
	return func(s *Store) { s.totpOptions = append(s.totpOptions, opts...) }
}

// DetectTOTPKeys makes a 2FA key of any secret that has TOTP, OTP, 2FA or MFA as one of the words of
// its name, in any letter case, and a value that [totp.Parse] reads. The placeholder of such a secret,
// ADMIN_TOTP_SECRET for example, then types the current code and never the key itself. A value that is
// no key, such as a fixed code in STAGING_OTP, stays text.
//
// It applies to [Store.Set], and to a vault that is loaded with it. [Store.LoadEnv] always does this.
func DetectTOTPKeys() Option {
	return func(s *Store) { s.detectKeys = true }
}

// NewStore returns an empty Store.
func NewStore(opts ...Option) *Store {
	s := &Store{scrubber: scrub.New(nil), entries: map[string]entry{}}
	for _, opt := range opts {
		if opt != nil {
			opt(s)
		}
	}
	return s
}

// Get returns a text secret. It does not return 2FA keys, so that nobody types one by mistake.
func (s *Store) Get(name string) (Value, bool) {
	e, ok := s.lookup(name)
	return e.text, ok && e.key == nil
}

// TOTPKey returns a 2FA key. The options of [WithTOTPOptions] do not come with it.
func (s *Store) TOTPKey(name string) (*totp.Key, bool) {
	e, _ := s.lookup(name)
	return e.key, e.key != nil
}

// Delete removes a secret, if there is one of that name. The store's scrubber goes on masking it.
func (s *Store) Delete(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.entries, name)
}

// Clone returns a copy of the store as it is at one moment, for example for a test that adds secrets
// of its own. The two share their options and their scrubber.
func (s *Store) Clone() *Store {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return &Store{totpOptions: s.totpOptions, detectKeys: s.detectKeys, scrubber: s.scrubber, entries: maps.Clone(s.entries)}
}

// Child is [Store.Clone] for one of many tasks in a long-lived process. The copy's scrubber is a
// [scrub.Scrubber.Child], so that a task is not affected by the secrets of the others, and the store's
// scrubber does not grow with them for ever.
func (s *Store) Child() *Store {
	child := s.Clone()
	child.scrubber = s.scrubber.Child()
	return child
}

// Scrubber returns the scrubber that masks every secret ever set in the store, later ones too.
// A 2FA key is masked as it was pasted, as bare base32 and in groups of four. Its codes are not masked.
func (s *Store) Scrubber() *scrub.Scrubber { return s.scrubber }

// String returns ••••.
func (*Store) String() string { return human.Mask }

// Format prints •••• under every verb.
func (*Store) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, human.Mask) }

// MarshalText returns ••••. To keep a store, use package vault.
func (*Store) MarshalText() ([]byte, error) { return []byte(human.Mask), nil }

func (s *Store) lookup(name string) (entry, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	e, ok := s.entries[name]
	return e, ok
}
