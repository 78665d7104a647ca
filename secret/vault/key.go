package vault

import (
	"fmt"
	"io"

	"github.com/latchkey/latchkey/internal/agefile"
	"github.com/latchkey/latchkey/internal/human"
)

// A Key locks and unlocks a vault. It prints, logs and marshals as ••••.
type Key agefile.Key

// Passphrase returns the Key for p, taken byte for byte. To slow down guessing, each [Save] and [Load]
// with it takes about a second and 256 MiB; in CI, prefer [ParseKey]. An empty p makes both fail.
func Passphrase(p string) Key { return Key(agefile.Passphrase(p)) }

// ParseKey reads an age identity ("AGE-SECRET-KEY-..."), or the whole file that age-keygen writes. Of
// several identities, [Save] uses the first and [Load] tries all. The error never quotes the text.
func ParseKey(ageIdentity string) (Key, error) {
	key, err := agefile.ParseKey(ageIdentity)
	return Key(key), err
}

// String returns ••••.
func (Key) String() string { return human.Mask }

// Format prints •••• under every verb.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, human.Mask) }

// MarshalText returns ••••.
func (Key) MarshalText() ([]byte, error) { return []byte(human.Mask), nil }
