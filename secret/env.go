package secret

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/totp"
)

// reference matches a value that only names another variable, as a shell, cmd.exe or a CI file would.
var reference = regexp.MustCompile(`^(?:\$(\w+)|\$\{(\w+)\}|\$\((\w+)\)|%(\w+)%)$`)

// LoadEnv stores each environment variable PREFIX_X as the secret X; the prefix may be given with or
// without its underscore.
//
// A variable is a 2FA key if its name ends in TOTP, if its value is an otpauth or steam URI, or if its
// name has the word TOTP, OTP, 2FA or MFA and its value is a key, as PREFIX_TOTP_SECRET does. Any other
// is text, taken byte for byte. A value that only points to the secret is refused: $OTHER where OTHER is
// set, or 1Password's op://….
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
		if err := s.setFromEnv(name, value); err != nil {
			errs = append(errs, fmt.Errorf("variable %s: %w", variable, err))
		}
	}
	return errors.Join(errs...)
}

func (s *Store) setFromEnv(name, value string) error {
	if err := checkResolved(value); err != nil {
		return err
	}
	var opts []SetOption
	if old, _ := s.lookup(name); old.origins != nil {
		opts = append(opts, OnlyAt(old.originTexts()...))
	}
	if _, err := totp.Parse(value); credential.MustBeTOTPKey(name, value) || err == nil && credential.NamesTOTPKey(name) {
		return s.SetTOTP(name, value, opts...)
	}
	return s.Set(name, value, opts...)
}

// checkResolved fails for a reference that nothing has replaced with the secret. Masking it would leave
// the secret itself readable.
func checkResolved(value string) error {
	if human.Scheme(value) == "op" {
		return errors.New(`it holds a 1Password reference, and not the secret: start the program with "op run"`)
	}
	if match := reference.FindStringSubmatch(human.Trim(value)); match != nil {
		if _, isSet := os.LookupEnv(strings.Join(match[1:], "")); isSet {
			return errors.New("it holds the name of another variable, and not the secret: set it to that variable's value")
		}
	}
	return nil
}
