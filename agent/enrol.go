package agent

import (
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/totp"
)

// Enrol learns the credentials that page shows, so that they are masked from then on:
//
//   - A 2FA key is an otpauth URI, or base32 text near words that speak of setting up an authenticator.
//     The first is stored as NEW_TOTP and the next as NEW_TOTP_2.
//   - Recovery codes are stored as RECOVERY_CODE_1 and so on.
//   - Cookies, tokens and API keys are only masked. So are the tokens in the address to which an
//     emailed link has just led.
//
// None replaces a secret. The note tells the model the placeholders, and is empty when there are none.
//
// [Run.Show] calls Enrol. Call it yourself for what reaches the model by another way, such as a file,
// or the URI in a QR code.
func (r *Run) Enrol(page string) (note string) { return r.state().enrol(page) }

func (r *run) enrol(page string) string {
	r.hideLanding(page)
	// In this order, since what is masked already is not taken for a further kind of credential.
	note := joinNotes(r.enrolKeys(page), r.enrolRecoveryCodes(page))
	var tokens []string
	for _, found := range credential.Find([]byte(page)) {
		if found.Kind != credential.TOTPKey && !strings.Contains(found.Value, scrub.Mask) && placeholder.Find(found.Value) == nil {
			tokens = append(tokens, found.Value)
		}
	}
	r.hide(tokens...)
	return note
}

// joinNotes makes a paragraph of each text that is not empty.
func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

func (r *run) enrolKeys(page string) (note string) {
	var placeholders []string
	for _, shown := range credential.FindSetupKeys(page) {
		name := r.storeKey(shown)
		r.hide(shown.Spellings...)
		if p := placeholder.OfSecret(name).String(); name != "" && !slices.Contains(placeholders, p) {
			placeholders = append(placeholders, p)
		}
	}
	switch len(placeholders) {
	case 0:
		return ""
	case 1:
		return "The authenticator key shown here has been stored and hidden. Whenever this site asks for " +
			"the code from the authenticator app, type " + placeholders[0] + "."
	default:
		return "The authenticator keys shown here have been stored and hidden. To enter the code of one, " +
			"type its placeholder: " + strings.Join(placeholders, ", ") + "."
	}
}

// storeKey returns the name of a key, which it stores if it is new. It returns "" for text that makes
// no codes or is another kind of secret.
func (r *run) storeKey(shown credential.SetupKey) string {
	key, err := totp.Parse(shown.Text)
	if err != nil {
		return ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, info := range r.store.List() {
		if have, ok := r.store.TOTPKey(info.Name); ok && have.Equal(key) {
			return info.Name
		}
	}
	// Bare text that is masked already is a password, or the key of a URI that says more about it.
	if !shown.IsURI && r.store.Scrubber().String(shown.Text) == scrub.Mask || !r.hasRoomFor(newKeyName) {
		return ""
	}
	name := r.freeName(newKeyName)
	_ = r.store.SetTOTP(name, shown.Text) // it has parsed
	r.gained[name] = &gain{kind: newKeyName}
	r.hideLocked(shown.Text)
	if r.keepKey != nil {
		r.keepKey(name, key)
	}
	return name
}

func (r *run) enrolRecoveryCodes(page string) (note string) {
	codes := r.sortOutCodes(credential.FindRecoveryCodes(page), page)
	placeholders := r.gainText(recoveryName, codes, r.currentSite())
	if placeholders == nil {
		return ""
	}
	return "The recovery codes shown here have been stored and hidden, so there is no need to copy or download them. " +
		"Each works once. To enter one, type its placeholder: " + strings.Join(placeholders, ", ") + "."
}

// sortOutCodes drops what is only known recovery codes run together or cut at the wrong place, as in a
// snapshot, which has no line ends. It notes the groups of a code that the page does not have in one piece.
func (r *run) sortOutCodes(found []string, page string) (codes []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, code := range found {
		if i == maxOfAKind { // the rest will only be masked
			return append(codes, found[i:]...)
		}
		groups := strings.FieldsFunc(code, func(r rune) bool { return !isAlphanumeric(r) })
		if !strings.Contains(page, code) {
			for _, group := range groups {
				r.groups[group] = true
			}
		}
		switch bare := strings.Join(groups, ""); {
		case r.shownAs[code] != "":
			codes = append(codes, code)
		case strings.Contains(r.listed, bare):
			r.hideLocked(code)
		default:
			codes, r.listed = append(codes, code), r.listed+bare
		}
	}
	return codes
}

// hide masks values from now on.
func (r *run) hide(values ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hideLocked(values...)
}

// hideCode masks a one-time code from now on: in the given spellings, and character by character.
func (r *run) hideCode(code string, spellings []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hideInBoxes(code)
	r.hideLocked(spellings...)
	r.hideLocked(strings.Join(strings.Split(code, ""), " ")) // as a snapshot names a row of boxes
}

func (r *run) hideLocked(values ...string) {
	var unknown []string
	for _, value := range values {
		if !r.hidden[value] {
			value = strings.Clone(value) // or it would keep the whole page in memory
			r.hidden[value], unknown = true, append(unknown, value)
		}
	}
	r.store.Scrubber().Add(unknown...)
	if r.journal != nil {
		for _, value := range unknown {
			r.journal(value)
		}
	}
}
