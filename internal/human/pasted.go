package human

import (
	"strings"
	"unicode"
)

const quotes = "\"'`<>‘’“”„«»"

// Trim returns text without the blanks, invisible characters and quotes at its ends.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return IsBlank(r) || strings.ContainsRune(quotes, r)
	})
}

// IsBlank reports whether r is white space or takes no space at all, as a byte order mark does.
func IsBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
}

// IsKeyURI reports whether text has the scheme of a 2FA key, or of an export of several.
func IsKeyURI(text string) bool {
	switch Scheme(text) {
	case "otpauth", "apple-otpauth", "steam", "otpauth-migration":
		return true
	}
	return false
}

// Scheme returns what stands before "://" in text, in lower case, or "" if text is no URI.
func Scheme(text string) string {
	scheme, _, ok := strings.Cut(Trim(text), "://")
	if !ok {
		return ""
	}
	return strings.ToLower(scheme)
}
