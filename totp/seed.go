package totp

import (
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/latchkey/latchkey/internal/human"
)

const (
	decimalDigits = "0123456789"
	hexDigits     = decimalDigits + "abcdefABCDEF"
	lowerLetters  = "abcdefghijklmnopqrstuvwxyz"
	letters       = lowerLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	base32Digits  = letters + "234567"
)

var seedEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// cleanSeed turns pasted base32 into the upper-case, unpadded form, or says what text is instead.
func cleanSeed(text string, minLength int) (string, error) {
	groups := strings.FieldsFunc(text, func(r rune) bool { return human.IsBlank(r) || unicode.Is(unicode.Pd, r) })
	seed := strings.TrimRight(strings.Join(groups, ""), "=")
	switch {
	case seed == "":
		return "", errors.New("the key is empty")
	case len(seed) <= maxDigits && only(seed, decimalDigits):
		return "", fmt.Errorf("this looks like a %d-digit code, not the key: use the text shown beside the QR code at set-up", len(seed))
	case !only(seed, base32Digits):
		return "", whyNotBase32(seed)
	case len(seed) < minLength:
		return "", fmt.Errorf("the text is too short: a key has at least %d characters", minLength)
	case readsAsWords(groups):
		return "", errors.New("this looks like words or a passphrase, not a key; if it is one, remove its blanks and hyphens")
	}
	// Some servers pick random characters, whose last may complete no byte. Authenticators drop it.
	return strings.ToUpper(seed[:seedEncoding.EncodedLen(len(seed)*5/8)]), nil
}

func whyNotBase32(text string) error {
	switch {
	case strings.Contains(text, "{{") || strings.Contains(text, "${") || strings.HasPrefix(text, "$") && text == strings.ToUpper(text):
		return errors.New("this looks like a placeholder or variable that was not expanded")
	case strings.Contains(text, human.Mask) || strings.Contains(text, "***"):
		return errors.New("this looks like a masked value, not the key itself")
	case len(text) >= 20 && only(strings.TrimPrefix(text, "0x"), hexDigits):
		return errors.New("this looks like a hexadecimal key: convert it to base32")
	case only(text, letters+decimalDigits):
		return errors.New("a key is base32, which has no 0, 1, 8 or 9: check for a misread O, I, L or B, or a password or recovery code in its place")
	default:
		return errors.New("a key is base32 (A to Z and 2 to 7), and this holds other characters: check for a label around it, or a password in its place")
	}
}

// readsAsWords reports whether groups are three or more pronounceable words of uneven length. Sites
// cut a key into even groups, of which only the last may differ.
func readsAsWords(groups []string) bool {
	uneven := false
	for i, group := range groups {
		if !only(group[1:], lowerLetters) || !strings.ContainsAny(group, "aeiouyAEIOUY") {
			return false
		}
		uneven = uneven || i < len(groups)-1 && len(group) != len(groups[0])
	}
	return uneven
}

// only reports whether every character of text is in set.
func only(text, set string) bool { return strings.Trim(text, set) == "" }
