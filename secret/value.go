package secret

import (
	"crypto/subtle"
	"fmt"
	"io"

	"github.com/latchkey/latchkey/internal/human"
)

// A Value is a secret text that prints, logs and marshals as ••••. The zero Value is empty.
// Compare Values with [Value.Equal]: reflect.DeepEqual, and so testify's Equal, cannot see inside.
type Value struct {
	// fmt and testify follow pointers in unexported fields without calling any method, but neither
	// can look into a closure.
	reveal func() string
}

// New wraps value.
func New(value string) Value {
	return Value{reveal: func() string { return value }}
}

// Reveal returns the secret itself.
func (v Value) Reveal() string {
	if v.reveal == nil {
		return ""
	}
	return v.reveal()
}

// Hint returns •••• and the last four characters, to tell secrets apart on a settings page. Under
// twelve characters it returns •••• alone.
func (v Value) Hint() string { return human.Hint(v.Reveal()) }

// Equal reports whether v and other hold the same text, in a time that depends only on their lengths.
func (v Value) Equal(other Value) bool {
	return subtle.ConstantTimeCompare([]byte(v.Reveal()), []byte(other.Reveal())) == 1
}

// String returns ••••.
func (Value) String() string { return human.Mask }

// Format prints •••• under every verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, human.Mask) }

// MarshalText returns ••••.
func (Value) MarshalText() ([]byte, error) { return []byte(human.Mask), nil }
