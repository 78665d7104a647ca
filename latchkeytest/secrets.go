package latchkeytest

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/totp"
)

// Secret returns the text of the variable LATCHKEY_SECRET_<name>. If that is a 2FA key, by its name (such
// as ADMIN_TOTP) or by its value, it returns a code, as [Kit.TOTP] does.
func (k *Kit) Secret(name string) string {
	k.Helper()
	for _, name := range []string{name, settings.ShellName(name)} {
		if key, ok := k.secrets.TOTPKey(name); ok {
			return k.code(key)
		}
		if value, ok := k.secrets.Get(name); ok {
			k.Mask(value.Reveal())
			return value.Reveal()
		}
	}
	var names []string
	for _, info := range k.secrets.List() {
		names = append(names, info.Name)
	}
	k.Fatalf("latchkey: there is no secret %s: set %s%[1]s. The secrets are %[3]q", name, settings.SecretPrefix, names)
	return ""
}

// TOTP returns a code for a 2FA key that a page has shown, as text or as an otpauth:// URI. The key is
// masked from then on.
//
// No code is given twice, to any test or process of this user, since sites refuse one that has been used.
// So a call may wait for the next period, usually 30 seconds; [Kit.Login] spares a suite those waits.
func (k *Kit) TOTP(key string) string {
	k.Helper()
	parsed, err := totp.Parse(key)
	k.check(err)
	k.check(k.maskKey(key))
	return k.code(parsed)
}

// Mask hides values that the test has made or read off a page, such as a new password or an API token.
func (k *Kit) Mask(values ...string) {
	k.Helper()
	masks().Scrubber().Add(values...)
	k.check(k.folder.Mask(values...))
}

// Login returns the named login, which all tests, packages and later runs of the project share. It signs
// in only if the saved one fails its check; [login.Cache.Get] has the details. The state's cookies and tokens
// are masked.
//
// The logins are kept in the folder LATCHKEY_LOGINS, under the key LATCHKEY_VAULT_KEY. By default both are
// made for the user.
func (k *Kit) Login(name string, steps login.Steps) *login.State {
	k.Helper()
	ctx, cancel := k.context(unlimited)
	defer cancel()
	cache, err := settings.OpenLogins(ctx)
	k.check(err)
	state, err := cache.Get(ctx, name, masked(steps))
	k.check(err)
	return state
}

// SaveLogin replaces the named login with its state after the test has used it, for a site that rotates
// its tokens. The state must still be signed in as the same user.
func (k *Kit) SaveLogin(name string, state *login.State) {
	k.Helper()
	ctx, cancel := k.context(unlimited)
	defer cancel()
	k.Mask(credential.Values(string(state.Reveal()))...)
	cache, err := settings.OpenLogins(ctx)
	k.check(err)
	k.check(cache.Save(ctx, name, state))
}

// masked returns steps that hide a state before they check it, and the secrets in an error of the sign-in,
// which other processes get to see.
func masked(steps login.Steps) login.Steps {
	if steps.SignIn == nil || steps.Check == nil {
		return steps // to be refused
	}
	scrubber := masks().Scrubber()
	return login.Steps{
		SignIn: func(ctx context.Context) (*login.State, error) {
			state, err := steps.SignIn(ctx)
			return state, scrubber.Error(err)
		},
		Check: func(ctx context.Context, state *login.State) (bool, error) {
			scrubber.Add(credential.Values(string(state.Reveal()))...)
			return steps.Check(ctx, state)
		},
	}
}

func (k *Kit) loadSecrets() error {
	if err := settings.LoadSecrets(k.secrets); err != nil {
		return err
	}
	for _, info := range k.secrets.List() {
		if key, ok := k.secrets.TOTPKey(info.Name); ok {
			if err := k.maskKey(key.RevealURI()); err != nil {
				return err
			}
		}
	}
	return nil
}

// maskKey is [Kit.Mask] for a 2FA key, in all its spellings.
func (k *Kit) maskKey(key string) error {
	return errors.Join(masks().SetTOTP("KEY", key), k.folder.MaskKey(key))
}

func (k *Kit) code(key *totp.Key) string {
	k.Helper()
	ledger := k.folder.Ledger()
	if dir := os.Getenv(settings.Ledger); dir != "" {
		ledger = totp.DirLedger(dir)
	}
	ctx, cancel := k.context(unlimited)
	defer cancel()
	code, err := key.Code(ctx, totp.WithLedger(ledger))
	if err != nil {
		k.check(fmt.Errorf("waiting for a 2FA code that nobody has been given: %w", err))
	}
	k.Mask(code.Value)
	return code.Value
}
