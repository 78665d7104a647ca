package totp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pquerna/otp"

	"github.com/latchkey/latchkey/internal/human"
)

// ErrInvalidKey is matched by every error of [Parse].
var ErrInvalidKey = errors.New("invalid 2FA key")

const (
	maxInput = 16 << 10 // bytes; the largest QR code holds under a fifth of this

	// Many short words are valid base32, so a bare key needs the 80 bits that even the oldest
	// services issue. In a URI there is no doubt about what is meant.
	minBareSeed = 16
	minURISeed  = 8
)

var (
	standard = params{period: 30 * time.Second, digits: otp.DigitsSix, algorithm: otp.AlgorithmSHA1}
	steam    = params{period: 30 * time.Second, digits: 5, algorithm: otp.AlgorithmSHA1, encoder: otp.EncoderSteam}
)

// Parse reads a key as people paste it:
//
//   - base32 text of 16 characters or more, in any letter case, with any padding, in groups or not;
//   - an otpauth://totp/ URI, with SHA-1, SHA-256 or SHA-512, 6 to 10 digits and a period of up to
//     a day, also when it was copied from HTML or JSON;
//   - a Steam key, as steam://KEY, as a URI with encoder=steam, or as one whose issuer is Steam
//     and which asks for five digits or does not say.
//
// Blanks and quotes around it are ignored. Anything else, and input over 16 KiB, gives an error that
// matches [ErrInvalidKey], names the cause and never quotes the input.
func Parse(keyOrURI string) (*Key, error) {
	key, err := parse(keyOrURI)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidKey, err)
	}
	return key, nil
}

func parse(text string) (*Key, error) {
	if len(text) > maxInput {
		return nil, fmt.Errorf("the text is over %d KiB, far longer than any key", maxInput>>10)
	}
	text = human.Trim(text)
	if strings.HasPrefix(strings.ToLower(text), "otpauth%3a") { // lifted from a QR service's address
		text = unescape(text)
	}
	scheme, rest, isURI := strings.Cut(text, "://")
	if !isURI {
		return newKey(text, minBareSeed, standard)
	}
	switch strings.ToLower(scheme) {
	case "otpauth", "apple-otpauth":
		return parseURI(rest)
	case "steam":
		return newKey(rest, minURISeed, steam)
	case "otpauth-migration":
		return nil, errors.New("this is an authenticator export: use qr.ParseExport")
	case "http", "https":
		return nil, errors.New("this is a web link, not the key: use the key or the QR code that the page shows")
	default:
		return nil, errors.New("a key's URI must start with otpauth://totp/")
	}
}

func newKey(text string, minLength int, p params) (*Key, error) {
	seed, err := cleanSeed(text, minLength)
	if err != nil {
		return nil, err
	}
	return &Key{seed: func() string { return seed }, params: p}, nil
}
