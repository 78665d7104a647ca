package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/scrub"
)

// linkTarget matches the addresses in a snapshot, which are not on the screen.
var linkTarget = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`- /url: .*| url="[^"\n]*"`)
})

// Exposes reports whether a picture of a page would show a credential, and says for the model what kind:
// "a 2FA key", "recovery codes", or "a password, code or token". User names and email addresses do not
// count. It learns from the page as [Run.Enrol] does.
//
// Give it the visible text or a snapshot of every frame, without the values of password fields, which
// the screen shows as dots. It knows nothing of images: look for a QR code with package totp/qr.
func (r *Run) Exposes(page string) (what string, exposed bool) {
	s := r.state()
	s.enrol(page)
	page = linkTarget().ReplaceAllLiteralString(page, "")
	if slices.ContainsFunc(credential.FindSetupKeys(page), func(key credential.SetupKey) bool { return key.Spellings != nil }) {
		return "a 2FA key", true
	}
	exposed = s.maskBoxes(page) != page
	spans, _ := s.store.Scrubber().Find([]byte(page))
	for _, span := range spans {
		value := page[span.Start:span.End]
		if strings.HasPrefix(s.nameOf(value), recoveryName) {
			return "recovery codes", true
		}
		isChance := s.isInName(page, span) || span.Weak && (isInWord(page, span) || isCaption(page, span))
		exposed = exposed || !isChance && !s.isIdentity(value)
	}
	if exposed {
		what = "a password, code or token"
	}
	return what, exposed
}

func isInWord(text string, span scrub.Span) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:span.Start])
	after, _ := utf8.DecodeRuneInString(text[span.End:])
	return isAlphanumeric(before) || isAlphanumeric(after)
}

// isCaption reports whether span is a word that a sign-in page has anyway, as the secret "password" is. It
// is not if it is all of its line in small letters, as a field's value would be.
func isCaption(text string, span scrub.Span) bool {
	word := strings.ToLower(text[span.Start:span.End])
	isValue := strings.Contains("\n"+text[max(0, span.Start-1):min(len(text), span.End+1)]+"\n", "\n"+word+"\n")
	return !isValue && slices.Contains([]string{"password", "secret", "admin", "user", "login", "test", "demo"}, word)
}

// isIdentity reports whether value is only that of secrets which say who the user is, and let nobody in.
func (r *run) isIdentity(value string) (is bool) {
	for _, info := range r.store.List() {
		if have, ok := r.store.Get(info.Name); ok && strings.EqualFold(have.Reveal(), value) {
			if is = credential.IsIdentity(info.Name, value); !is {
				return false
			}
		}
	}
	return is
}
