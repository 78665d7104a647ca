package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
)

// Type returns what to type for the model's text: each secret's placeholder becomes its value or its
// current 2FA code, and each emailed code's placeholder becomes the code. It may wait for a 2FA code,
// as [secret.Store.Expand] does.
//
// frameURL is the address of the frame that holds the field, which need not be the page's. Ask the
// browser for it, and never a script in the page or the model. If it is not known, pass "": a secret
// that is bound to an origin is then refused, as it is at any other origin, with an error that matches
// [secret.ErrWrongOrigin].
//
// Errors are written for the model to act on. That for an unknown or mistyped placeholder lists the
// right ones, and matches [secret.ErrNotFound].
func (r *Run) Type(ctx context.Context, frameURL, text string) (string, error) {
	s := r.state()
	found, err := s.placeholdersIn(text)
	if err != nil {
		return "", err
	}
	if strings.Contains(text, scrub.Mask) {
		return "", fmt.Errorf("%s stands for a hidden value, and cannot be typed. %s", scrub.Mask, s.listPlaceholders())
	}
	for _, p := range found {
		if p.Kind == placeholder.Link {
			return "", fmt.Errorf("%s is a link, and cannot be typed. Open it, with the placeholder as the whole address", p)
		}
		if code, ok := s.mailed.value(p); ok {
			text = strings.ReplaceAll(text, p.Written, code)
		}
	}
	typed, err := s.store.ExpandAt(ctx, frameURL, text)
	if errors.Is(err, secret.ErrWrongOrigin) {
		return "", fmt.Errorf("%w. Nothing was typed. Do not look for another way to enter it there", err)
	}
	if err != nil {
		return "", err
	}
	// The browser will echo a 2FA code, which the store does not mask.
	if len(found) == 1 && found[0].Written == strings.TrimSpace(text) {
		s.store.Scrubber().Add(typed)
	}
	return typed, nil
}

// Open returns the address to go to for the model's url. A link's placeholder becomes the link, but
// only when it is the whole address: inside another, it would hand the link to that site. For the
// same reason no other placeholder may stand in an address. Any other url is returned as it is.
//
// Errors are written for the model to act on, as those of [Run.Type] are.
func (r *Run) Open(url string) (string, error) {
	s := r.state()
	found, err := s.placeholdersIn(url)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0 && strings.Contains(url, scrub.Mask):
		return s.unmaskLink(url)
	case len(found) == 0:
		return url, nil
	}
	first := found[0]
	switch {
	case first.Kind != placeholder.Link:
		return "", fmt.Errorf("%s cannot be part of an address. Type it into a field of the page", first)
	case first.Written != strings.TrimSpace(url):
		return "", fmt.Errorf("%s must be the whole address, with nothing before or after it", first)
	}
	link, _ := s.mailed.value(first) // placeholdersIn has checked it
	return link, nil
}

// unmaskLink returns the emailed link that was shown with a secret in it masked.
func (r *run) unmaskLink(shown string) (string, error) {
	if r.mailTool != nil {
		if link, ok := r.mailTool.Resolve(shown); ok {
			return link, nil
		}
	}
	return "", fmt.Errorf("the address has a hidden part (%s), so it cannot be opened as written. "+
		"Click the link on the page, or open an email's link by its placeholder", scrub.Mask)
}

// placeholdersIn returns the placeholders in text, or an error if one is unknown or mistyped.
func (r *run) placeholdersIn(text string) ([]placeholder.Placeholder, error) {
	if mistyped, ok := placeholder.Mistyped(text, r.known()); ok {
		return nil, r.notAPlaceholder(mistyped)
	}
	found := placeholder.Find(text)
	for _, p := range found {
		if !r.has(p) {
			return nil, r.notAPlaceholder(p.Written)
		}
	}
	return found, nil
}

func (r *run) has(p placeholder.Placeholder) bool {
	if p.Kind != placeholder.Secret {
		_, ok := r.mailed.value(p)
		return ok
	}
	_, isText := r.store.Get(p.Name)
	_, isKey := r.store.TOTPKey(p.Name)
	return isText || isKey
}

// known returns the placeholders that the model may use.
func (r *run) known() []placeholder.Placeholder {
	var all []placeholder.Placeholder
	for _, info := range r.store.List() {
		all = append(all, placeholder.Placeholder{Kind: placeholder.Secret, Name: info.Name})
	}
	return append(all, r.mailed.shown()...)
}

func (r *run) notAPlaceholder(written string) error {
	return fmt.Errorf("%w: %.80q is not a placeholder, so nothing was done. %s",
		secret.ErrNotFound, r.store.Scrubber().String(written), r.listPlaceholders())
}

func (r *run) listPlaceholders() string {
	var names []string
	for _, p := range r.known() {
		names = append(names, p.String())
	}
	list := "There are no placeholders yet"
	if len(names) > 0 {
		list = "Write one of these exactly: " + strings.Join(names, ", ")
	}
	if r.mailTool != nil && !r.clearMail {
		list += ". Those of a new email come from read_latest_email"
	}
	return list
}

func secretPlaceholder(name string) string {
	return placeholder.Placeholder{Kind: placeholder.Secret, Name: name}.String()
}
