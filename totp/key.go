package totp

import (
	"crypto/subtle"
	"fmt"
	"io"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"

	"github.com/latchkey/latchkey/internal/human"
)

// A Key is the secret that an account shares with its authenticator, and the parameters of its
// codes. It prints, logs and marshals as ••••. Get one from [Parse]: the zero Key makes no codes.
type Key struct {
	seed            func() string // upper-case base32, unpadded; no printer can look into a closure
	issuer, account string
	params
}

// params are what decides a code besides the seed and the time.
type params struct {
	period    time.Duration
	digits    otp.Digits
	algorithm otp.Algorithm
	encoder   otp.Encoder
}

// A Code is the one-time code of one time step.
type Code struct {
	Value    string        // what to type, with any leading zeros
	ValidFor time.Duration // how long it had left when it was made
	Expires  time.Time     // when the next code takes over, by the caller's clock
}

// At returns the code for the moment t, without waiting. To sign in, use [Key.Code].
func (k *Key) At(t time.Time) Code {
	if k.isZero() {
		return Code{}
	}
	seconds := int64(k.period / time.Second)
	step := t.Unix() / seconds
	if t.Unix()%seconds < 0 {
		step--
	}
	// The only error is for a seed that is not base32, and Parse has ruled that out.
	value, _ := hotp.GenerateCodeCustom(k.seed(), uint64(step), hotp.ValidateOpts{
		Digits: k.digits, Algorithm: k.algorithm, Encoder: k.encoder,
	})
	expires := time.Unix((step+1)*seconds, 0).In(t.Location())
	return Code{Value: value, ValidFor: expires.Sub(t), Expires: expires}
}

// Issuer returns the name of the service, or "" when the key came without one.
func (k *Key) Issuer() string { return k.issuer }

// Account returns the name of the account, or "" when the key came without one.
func (k *Key) Account() string { return k.account }

// Equal reports whether k and other make the same codes, however they were spelled or labelled.
func (k *Key) Equal(other *Key) bool {
	if k.isZero() || other.isZero() {
		return k.isZero() && other.isZero()
	}
	return k.params == other.params && subtle.ConstantTimeCompare(k.seedBytes(), other.seedBytes()) == 1
}

// String returns ••••.
func (Key) String() string { return human.Mask }

// Format prints •••• under every verb.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, human.Mask) }

// MarshalText returns ••••. To store a key, use [Key.RevealURI].
func (Key) MarshalText() ([]byte, error) { return []byte(human.Mask), nil }

func (k *Key) isZero() bool { return k == nil || k.seed == nil }

func (k *Key) seedBytes() []byte {
	raw, _ := seedEncoding.DecodeString(k.seed()) // Parse has checked the seed
	return raw
}
