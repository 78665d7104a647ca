package secret

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/totp"
)

var (
	// ErrNotFound reports a name that the store lacks. The error's text lists the names that it has.
	ErrNotFound = errors.New("unknown secret")
	// ErrWrongOrigin reports a secret bound by [OnlyAt] that was asked for on another page, or on none.
	ErrWrongOrigin = errors.New("wrong origin")
)

// Expand replaces each {{secrets.NAME}} in text: a text secret by its value, and a 2FA secret by its
// current code, for which it may wait as [totp.Key.Code] does. Blanks may stand inside the braces.
// Other {{...}} text is left alone, and a value is never expanded again. One call takes one code for
// each key, and all are still valid when it returns.
//
// The result holds secrets: type it, and keep only text for logs. The error matches [ErrNotFound] for
// an unknown name, and [ErrWrongOrigin] for a secret bound by [OnlyAt], which needs [Store.ExpandAt].
func (s *Store) Expand(ctx context.Context, text string) (string, error) {
	return s.ExpandAt(ctx, "", text)
}

// ExpandAt is [Store.Expand] for text that will be typed on the page at pageURL. Take that URL from
// the browser, for the frame that holds the field, and never from a model. One that cannot be parsed
// matches no origin.
func (s *Store) ExpandAt(ctx context.Context, pageURL, text string) (string, error) {
	values, err := s.resolve(ctx, pageURL, namesIn(text))
	if err != nil {
		return "", err
	}
	return placeholder.Fill(text, values), nil
}

// namesIn returns the names of the secrets whose placeholders stand in text.
func namesIn(text string) []string {
	var names []string
	for _, p := range placeholder.Find(text) {
		if p.Kind == placeholder.Secret {
			names = append(names, p.Name)
		}
	}
	return names
}

// resolve returns what each name's placeholder expands to. It checks them all before it spends any 2FA code.
func (s *Store) resolve(ctx context.Context, pageURL string, names []string) (map[string]string, error) {
	entries, err := s.allowed(pageURL, names)
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(entries))
	keys := map[string]*totp.Key{}
	for name, e := range entries {
		if e.key == nil {
			values[placeholder.OfSecret(name).String()] = e.text.Reveal()
		} else {
			keys[name] = e.key
		}
	}
	codes, err := currentCodes(ctx, keys, s.totpOptions)
	if err != nil {
		return nil, err
	}
	for name, code := range codes {
		values[placeholder.OfSecret(name).String()] = code
	}
	return values, nil
}

// allowed returns the entries of names, if all exist and may be typed on the page.
func (s *Store) allowed(pageURL string, names []string) (map[string]entry, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entries := map[string]entry{}
	for _, name := range names {
		if _, done := entries[name]; done {
			continue
		}
		e, ok := s.entries[name]
		if !ok {
			return nil, s.notFound(name, slices.Sorted(maps.Keys(s.entries)))
		}
		if err := s.checkOrigin(name, e, pageURL); err != nil {
			return nil, err
		}
		entries[name] = e
	}
	return entries, nil
}

func (s *Store) checkOrigin(name string, e entry, pageURL string) error {
	if e.origins == nil {
		return nil
	}
	page, err := origin.Of(pageURL)
	var actual string
	switch {
	case pageURL == "":
		actual = "no page was given"
	case err != nil:
		actual = "the page's URL has no origin that can be read"
	case slices.ContainsFunc(e.origins, func(p origin.Pattern) bool { return p.Matches(page) }):
		return nil
	default:
		actual = "the page is at " + s.Scrubber().String(page.String())
	}
	return fmt.Errorf("%w: secret %s may be typed only at %s, and %s", ErrWrongOrigin, name, strings.Join(e.originTexts(), " or "), actual)
}

// notFound masks the name, which is the caller's text and may hold anything.
func (s *Store) notFound(name string, known []string) error {
	have := "there are none"
	if len(known) > 0 {
		have = "the names are " + strings.Join(known, ", ")
	}
	return fmt.Errorf("%w %.80q: %s", ErrNotFound, s.Scrubber().String(name), have)
}
