package agent

import (
	"fmt"
	"strings"

	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
)

// Open returns the address to go to for the model's url. A link's placeholder becomes the link, but
// only when it is the whole address: inside another, it would hand the link to that site. For the
// same reason no other placeholder may stand in an address. Any other url is returned as it is.
// A link opens at any origin, since a mailer's click tracker is on none of the run's sites.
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
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = link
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
	return r.hasSecret(p.Name) || isNewPassword(p.Name)
}

// known returns the placeholders that the model may use.
func (r *run) known() []placeholder.Placeholder {
	var all []placeholder.Placeholder
	for _, info := range r.store.List() {
		all = append(all, placeholder.OfSecret(info.Name))
	}
	all = append(all, r.mailed.shown()...)
	return append(all, placeholder.OfSecret(r.freeName(newPasswordName)))
}

func (r *run) notAPlaceholder(written string) error {
	return fmt.Errorf("%w: %.80q is not a placeholder, so nothing was done. %s",
		secret.ErrNotFound, r.mask(written), r.listPlaceholders())
}

func (r *run) listPlaceholders() string {
	var names []string
	for _, p := range r.known() {
		names = append(names, p.String())
	}
	list := "Write one of these exactly: " + strings.Join(names, ", ")
	if r.mailTool != nil && !r.clearMail {
		list += ". Those of a new email come from read_latest_email"
	}
	return list
}
