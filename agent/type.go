package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
)

// Needs says what a text asks of the field that it is typed into. Only the browser can tell whether a
// field is fit, so a harness checks that before it calls [Run.Type].
type Needs struct {
	// Frame is set if the text holds a credential, so that Type needs the address of the field's frame.
	Frame bool
	// PasswordField is set if the text holds a secret with PASSWORD, PASS or PASSPHRASE as a word of its
	// name. Type it only into an input whose type or label says password: a page's text may ask for it
	// in a comment that all can read.
	PasswordField bool
	// Code is set if the text is just one emailed, 2FA or recovery code, which a page may want with one
	// character in each of several boxes.
	Code bool
}

// Needs returns what the model's text asks of its field. It spends no code and changes nothing.
func (r *Run) Needs(text string) Needs {
	s := r.state()
	found := placeholder.Find(text)
	told := s.toldCodeIn(text)
	needs := Needs{Frame: found != nil || told != "", Code: told != "" && told == strings.TrimSpace(text)}
	for _, p := range found {
		isPassword := p.Kind == placeholder.Secret && !s.isKey(p) && credential.NamesPassword(p.Name)
		isCode := p.Kind == placeholder.Code || s.isKey(p) || strings.Contains(p.Name, recoveryName)
		needs.PasswordField = needs.PasswordField || isPassword
		needs.Code = isCode && p.Written == strings.TrimSpace(text)
	}
	return needs
}

// Type returns what to type for the model's text: each secret's placeholder becomes its value or its
// current 2FA code, and each emailed code's placeholder becomes the code. It may wait for a 2FA code,
// as [secret.Store.Expand] does.
//
// frameURL is the address of the frame that holds the field, which need not be the page's. Ask the
// browser for it, and never a script in the page or the model; pass "" if it is not known. A bound secret
// is typed only at its own origins, and any other credential only on the run's sites (see [WithSites]).
// Anywhere else, the error matches [secret.ErrWrongOrigin].
//
// Errors are written for the model to act on. That for an unknown or mistyped placeholder, or for a
// placeholder's bare name, lists the right ones and matches [secret.ErrNotFound].
func (r *Run) Type(ctx context.Context, frameURL, text string) (string, error) {
	s := r.state()
	found, err := s.typable(text)
	if err != nil {
		return "", err
	}
	if found == nil && s.toldCodeIn(text) != "" {
		err = s.checkSite("a code", frameURL)
	}
	var values map[string]string
	if err == nil {
		values, err = s.valuesAt(ctx, frameURL, found)
	}
	if errors.Is(err, secret.ErrWrongOrigin) {
		return "", fmt.Errorf("%w. Nothing was typed. Do not look for another way to enter it there", err)
	}
	if err != nil {
		return "", err
	}
	s.noteTyped(frameURL, found)
	return placeholder.Fill(text, values), nil
}

// typable returns the placeholders in text, or an error if text must not be typed anywhere.
func (r *run) typable(text string) ([]placeholder.Placeholder, error) {
	found, err := r.placeholdersIn(text)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.known(), func(p placeholder.Placeholder) bool { return p.Name == strings.TrimSpace(text) }) {
		return nil, r.notAPlaceholder(text)
	}
	if strings.Contains(text, scrub.Mask) {
		return nil, fmt.Errorf("%s stands for a hidden value, and cannot be typed. %s", scrub.Mask, r.listPlaceholders())
	}
	for _, p := range found {
		if p.Kind == placeholder.Link {
			return nil, fmt.Errorf("%s is a link, and cannot be typed. Open it, with the placeholder as the whole address", p)
		}
	}
	return found, nil
}

// valuesAt returns the value of each placeholder, if all may be typed in the frame. The 2FA codes come
// last, so that none is spent on a text that is then refused.
func (r *run) valuesAt(ctx context.Context, frameURL string, found []placeholder.Placeholder) (map[string]string, error) {
	values := map[string]string{}
	var keys []string
	for _, p := range found {
		var err error
		if !r.isBound(p) {
			err = r.checkSite(p.String(), frameURL)
		}
		switch {
		case err != nil:
		case p.Kind == placeholder.Code:
			values[p.String()], _ = r.mailed.value(p)
		case r.isKey(p):
			keys = append(keys, p.String())
		default:
			r.makePassword(p.Name)
			values[p.String()], err = r.store.ExpandAt(ctx, frameURL, p.String())
		}
		if err != nil {
			return nil, err
		}
	}
	// One call, so that all the codes are valid at once.
	codes, err := r.store.ExpandAt(ctx, frameURL, strings.Join(keys, " "))
	if err != nil {
		return nil, err
	}
	for i, code := range strings.Fields(codes) {
		values[keys[i]] = code
		r.hideCode(code, credential.Regrouped(code)) // the browser will echo it
	}
	return values, nil
}

func (r *run) isKey(p placeholder.Placeholder) bool {
	_, ok := r.store.TOTPKey(p.Name)
	return ok && p.Kind == placeholder.Secret
}

func (r *run) isBound(p placeholder.Placeholder) bool {
	return p.Kind == placeholder.Secret &&
		slices.ContainsFunc(r.store.List(), func(info secret.Info) bool { return info.Name == p.Name && info.Origins != nil })
}

// noteTold records a code that the model was given in clear, so that it too is typed only on the run's
// sites. A run without sites was told its codes in order to type them itself.
func (r *run) noteTold(code string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sites.names() != nil && !slices.Contains(r.told, code) {
		r.told = append(r.told, code)
	}
}

// toldCodeIn returns a code in text that the model was given in clear, or "".
func (r *run) toldCodeIn(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, code := range r.told {
		if strings.Contains(text, code) {
			return code
		}
	}
	return ""
}
