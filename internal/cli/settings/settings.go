// Package settings gathers secrets and settings from the environment and env files, for the command
// and for latchkeytest.
package settings

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/secret"
)

// The variables that give the secret NAME its value and its origins are these prefixes and NAME.
const (
	SecretPrefix = "LATCHKEY_SECRET_"
	OriginPrefix = "LATCHKEY_ORIGIN_"
)

// LoadSecrets stores the secrets of the environment, which replace any of the same names, and binds
// each secret that has a variable for its origins.
func LoadSecrets(store *secret.Store) error {
	if err := store.LoadEnv(SecretPrefix); err != nil {
		return err
	}
	var errs []error
	for _, v := range Environment() {
		if name, ok := strings.CutPrefix(v.Name, OriginPrefix); ok {
			if err := bind(store, name, v.Value); err != nil {
				errs = append(errs, fmt.Errorf("variable %s: %w", v.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func bind(store *secret.Store, name, list string) error {
	value, ok := Reveal(store, name)
	if !ok {
		// A misspelled name must not leave the secret that was meant unbound.
		return fmt.Errorf("there is no such secret: set %s%s, or correct the name", SecretPrefix, name)
	}
	onlyAt, err := Origins(list)
	if err != nil {
		return err
	}
	if _, isKey := store.TOTPKey(name); isKey {
		return store.SetTOTP(name, value, onlyAt)
	}
	return store.Set(name, value, onlyAt)
}

// Origins returns the option that binds a secret to a list of origins, separated by commas.
func Origins(list string) (secret.SetOption, error) {
	var origins []string
	for text := range strings.SplitSeq(list, ",") {
		if text = human.Trim(text); text == "" {
			continue
		}
		if _, err := origin.ParsePattern(text); err != nil {
			return nil, fmt.Errorf("origin %d: %w", len(origins)+1, err)
		}
		origins = append(origins, text)
	}
	if origins == nil {
		return nil, errors.New("it is empty: list origins such as https://app.example, separated by commas")
	}
	return secret.OnlyAt(origins...), nil
}

// ShellName returns a secret's name with _ for each - and dot. A shell, such as the one in which npm
// runs a script, may drop a variable that has those.
func ShellName(name string) string { return strings.NewReplacer("-", "_", ".", "_").Replace(name) }

// ExportSecrets puts each secret of store that has no variable in this process's environment there,
// with its origins and under its [ShellName], so that a child finds the secrets of a vault as it finds
// the others.
func ExportSecrets(store *secret.Store) error {
	owners := map[string]string{} // the secret that has each name in the environment
	for _, info := range store.List() {
		name, hasVariable := info.Name, os.Getenv(SecretPrefix+info.Name) != ""
		if !hasVariable {
			name = ShellName(name)
		}
		if other, taken := owners[name]; taken {
			return fmt.Errorf("the secrets %s and %s would share the variable %s%s: rename one", other, info.Name, SecretPrefix, name)
		}
		owners[name] = info.Name
		if hasVariable {
			continue
		}

		value, _ := Reveal(store, info.Name)
		if os.Setenv(SecretPrefix+name, value) != nil {
			return fmt.Errorf("secret %s holds a zero byte, which no variable can carry", info.Name)
		}
		if info.Origins != nil {
			err := errors.Join(os.Unsetenv(OriginPrefix+info.Name), os.Setenv(OriginPrefix+name, strings.Join(info.Origins, ",")))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Reveal returns a text secret's value, or a 2FA key's URI.
func Reveal(store *secret.Store, name string) (string, bool) {
	if key, ok := store.TOTPKey(name); ok {
		return key.RevealURI(), true
	}
	value, ok := store.Get(name)
	return value.Reveal(), ok
}
