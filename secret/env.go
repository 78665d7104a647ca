package secret

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/credential"
)

// LoadEnv stores each environment variable PREFIX_X as the secret X; the prefix may be given with or
// without its underscore. A variable whose name ends in TOTP, or whose value is an otpauth or steam
// URI, is a 2FA key. Any other is text, taken byte for byte. Make the store with [DetectTOTPKeys] to
// have a variable such as PREFIX_TOTP_SECRET read as a key too.
//
// A variable cannot say where it may be typed, so one that replaces a secret keeps that secret's origins.
//
// The good variables are loaded even when others are bad, and the error names each bad one. An empty
// prefix is refused, as it would make a secret of PATH.
func (s *Store) LoadEnv(prefix string) error {
	prefix = strings.TrimSuffix(strings.TrimSpace(prefix), "_")
	if prefix == "" {
		return errors.New("LoadEnv needs a prefix, such as E2E_SECRET")
	}
	var errs []error
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		variable, value, _ := strings.Cut(pair, "=")
		name, ok := strings.CutPrefix(variable, prefix+"_")
		if !ok {
			continue
		}
		set := s.Set
		if credential.MustBeTOTPKey(name, value) {
			set = s.SetTOTP
		}
		var opts []SetOption
		if old, _ := s.lookup(name); old.origins != nil {
			opts = append(opts, OnlyAt(old.originTexts()...))
		}
		if err := set(name, value, opts...); err != nil {
			errs = append(errs, fmt.Errorf("variable %s: %w", variable, err))
		}
	}
	return errors.Join(errs...)
}
