package agent

import (
	"fmt"
	"strings"

	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
)

// The names of the secrets that a run gains. A further one of a kind has a number after it.
const (
	newKeyName      = "NEW_TOTP"
	newPasswordName = "NEW_PASSWORD"
	temporaryName   = "TEMPORARY_PASSWORD"
	recoveryName    = "RECOVERY_CODE"
)

// maxOfAKind is how many secrets of one kind a run gains. Any more are only masked.
const maxOfAKind = 100

// A Kept is a credential that a run has gained, for the function of [WithKeeper].
type Kept struct {
	// Name is that of its placeholder in this run, such as NEW_TOTP, NEW_PASSWORD, TEMPORARY_PASSWORD or
	// RECOVERY_CODE_1. Another run uses the same names.
	Name string
	Kind secret.Kind
	// Value is the text or, for a 2FA key, its URI.
	Value secret.Value
	// Origins are for [secret.OnlyAt]: the origin at which it was typed, or for recovery codes that of the
	// last credential typed. Failing that they are the run's sites, and nil if those are "*".
	Origins []string
}

// A gain is a secret that a page or a mail has shown, or that the run has made.
type gain struct {
	kind   string // one of the names above
	isKept bool
}

func (r *run) hasSecret(name string) bool {
	_, isText := r.store.Get(name)
	_, isKey := r.store.TOTPKey(name)
	return isText || isKey
}

// freeName returns the first name of a kind that no secret has. Recovery codes are all numbered.
func (r *run) freeName(kind string) string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s_%d", kind, n)
		if n == 1 && kind != recoveryName {
			name = kind
		}
		if !r.hasSecret(name) {
			return name
		}
	}
}

// hasRoomFor needs r.mu.
func (r *run) hasRoomFor(kind string) bool {
	count := 0
	for _, g := range r.gained {
		if g.kind == kind {
			count++
		}
	}
	return count < maxOfAKind
}

// gainText makes secrets of values that a page or a mail shows, gives the new ones to the keeper, and
// returns their placeholders. A value that is masked already is another secret, and gets none.
func (r *run) gainText(kind string, values, origins []string) (placeholders []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var added []string
	for _, written := range values {
		value := strings.Join(strings.Fields(written), "") // blanks only group a code for the eye
		if r.shownAs[value] == "" && r.store.Scrubber().String(value) != scrub.Mask && r.hasRoomFor(kind) {
			name := r.freeName(kind)
			_ = r.store.Set(name, value) // neither is empty
			r.gained[name], r.shownAs[value] = &gain{kind: kind}, name
			r.hideInBoxes(value)
			added = append(added, name)
		}
		r.hideLocked(value, written)
		if name := r.shownAs[value]; name != "" {
			r.shownAs[written] = name
			placeholders = append(placeholders, placeholder.OfSecret(name).String())
		}
	}
	r.keepLocked(added, origins)
	return placeholders
}

// isInGain reports whether text is all or part of a recovery code or a temporary password.
func (r *run) isInGain(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for value := range r.shownAs {
		if strings.Contains(value, text) {
			return true
		}
	}
	return false
}

// noteTyped records where credentials were typed, and gives the keeper those that the run has gained.
func (r *run) noteTyped(frameURL string, typed []placeholder.Placeholder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names, origins []string
	for _, p := range typed {
		names = append(names, p.Name)
	}
	if frame, err := origin.Of(frameURL); err == nil && typed != nil {
		r.lastSite, origins = frame.String(), []string{frame.String()}
	}
	r.keepLocked(names, origins)
}

// currentSite returns the best guess at the site whose page is shown, as [Kept.Origins].
func (r *run) currentSite() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastSite == "" {
		return r.sites.names()
	}
	return []string{r.lastSite}
}

// keepLocked gives the keeper the gains among names that it has not had.
func (r *run) keepLocked(names, origins []string) {
	var kept []Kept
	for _, name := range names {
		g := r.gained[name]
		if g == nil || g.isKept {
			continue
		}
		g.isKept = true
		if key, ok := r.store.TOTPKey(name); ok {
			kept = append(kept, Kept{name, secret.KindTOTP, secret.New(key.RevealURI()), origins})
		} else {
			value, _ := r.store.Get(name)
			kept = append(kept, Kept{name, secret.KindText, value, origins})
		}
	}
	if kept != nil && r.keep != nil {
		r.keep(kept)
	}
}
