package credential

import (
	"slices"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/human"
)

// MustBeTOTPKey reports whether a secret can only be meant as a 2FA key, so that a value which makes no
// codes is a mistake: its name ends in TOTP, or its value is a key's URI.
func MustBeTOTPKey(name, value string) bool {
	return strings.HasSuffix(strings.ToUpper(name), "TOTP") || human.IsKeyURI(value)
}

// NamesTOTPKey reports whether one of the words of name is TOTP, OTP, 2FA or MFA, in any letter case.
func NamesTOTPKey(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), unicode.IsPunct)
	return slices.ContainsFunc(words, func(word string) bool {
		return word == "TOTP" || word == "OTP" || word == "2FA" || word == "MFA"
	})
}
