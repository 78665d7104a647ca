package secret

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/totp"
)

// minMistypedKey is the length from which text refused as a 2FA key is masked all the same: it may
// be one character away from the key. Shorter text, such as a code, would mask innocent output.
const minMistypedKey = 16

var errBadName = errors.New(`a secret's name must be made of letters, digits, "_", "-" and "."`)

// A SetOption restricts a secret that is being stored.
type SetOption func(*entry) error

// OnlyAt binds a secret to the given origins, so that an agent cannot be talked into typing it on
// another site. It then expands only through [Store.ExpandAt] and [Store.ExpandJSON], for a page whose
// scheme, host and port match.
//
// An origin is "https://app.example", with a port if that is not the default. "https://*.example"
// matches every host under example, but not example itself. An international host is written with
// xn--, as browsers report it. A malformed origin, or none at all, makes the Set fail.
func OnlyAt(origins ...string) SetOption {
	return func(e *entry) error {
		if len(origins) == 0 {
			return errors.New("OnlyAt was given no origin")
		}
		for i, text := range origins {
			pattern, err := origin.ParsePattern(text)
			if err != nil {
				return fmt.Errorf("origin %d of OnlyAt: %w", i+1, err)
			}
			e.origins = append(e.origins, pattern)
		}
		return nil
	}
}

// Set stores a text secret byte for byte. It replaces any secret of that name, and its origins.
// An empty value is an error, since it nearly always comes from a variable that was not set.
// Under [DetectTOTPKeys], a value that is named as a 2FA key and is one is stored as by [Store.SetTOTP].
func (s *Store) Set(name, value string, opts ...SetOption) error {
	if s.detectKeys && credential.NamesTOTPKey(name) {
		if _, err := totp.Parse(value); err == nil {
			return s.SetTOTP(name, value, opts...)
		}
	}
	s.scrubber.Add(value)
	if value == "" {
		return s.refuse(name, errors.New("the value is empty"))
	}
	return s.put(name, entry{text: New(value)}, opts)
}

// SetTOTP stores a 2FA key, in any form that [totp.Parse] reads. It replaces any secret of that name,
// and its origins. For a key that makes no codes, the error matches [totp.ErrInvalidKey].
func (s *Store) SetTOTP(name, keyOrURI string, opts ...SetOption) error {
	key, err := totp.Parse(keyOrURI)
	if err != nil {
		if len(keyOrURI) >= minMistypedKey {
			s.scrubber.Add(keyOrURI)
		}
		return s.refuse(name, err)
	}
	s.scrubber.Add(append(spellings(key), keyOrURI)...)
	return s.put(name, entry{key: key}, opts)
}

func (s *Store) put(name string, e entry, opts []SetOption) error {
	if !validName(name) {
		return errBadName
	}
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt(&e); err != nil {
			return s.refuse(name, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[name] = e
	return nil
}

// refuse names the secret in err, unless the name is so odd that it may be the value, passed first.
func (s *Store) refuse(name string, err error) error {
	if !validName(name) {
		return errors.Join(errBadName, err)
	}
	return fmt.Errorf("secret %s: %w", s.Scrubber().String(name), err)
}

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("_-.", r)
	})
}

// spellings returns the ways in which set-up pages write a key.
func spellings(key *totp.Key) []string {
	_, rawQuery, _ := strings.Cut(key.RevealURI(), "?")
	query, _ := url.ParseQuery(rawQuery) // RevealURI writes a valid one
	seed := query.Get("secret")

	var groups []string
	for group := range slices.Chunk([]byte(seed), 4) {
		groups = append(groups, string(group))
	}
	var forms []string
	for _, separator := range []string{"", " ", "-"} {
		form := strings.Join(groups, separator)
		forms = append(forms, form, strings.ToLower(form))
	}
	return forms
}
