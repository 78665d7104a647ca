// Package human handles text on its way from and to people: it sees through what copying adds to
// a value, and writes masks and JSON for reading. It imports only the standard library.
package human

// Mask is what is printed in place of a secret.
const Mask = "••••"

const (
	hintLength   = 4
	minHintedLen = 12 // below this, four characters would give too much away
)

// Hint returns Mask and the last four characters of secret, or Mask alone when secret has fewer
// than twelve.
func Hint(secret string) string {
	chars := []rune(secret)
	if len(chars) < minHintedLen {
		return Mask
	}
	return Mask + string(chars[len(chars)-hintLength:])
}
