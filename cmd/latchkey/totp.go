package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/cli/newkeys"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/cli/terminal"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
	"github.com/latchkey/latchkey/totp/qr"
)

// codeFlags say how a 2FA code is picked.
type codeFlags struct {
	MinValidity duration      `help:"Wait for the next 2FA code if this one has less time left (default: ${default})." default:"3s" placeholder:"DURATION"`
	ClockOffset time.Duration `help:"How far the server's clock is ahead; for one that is behind, write --clock-offset=-20s." placeholder:"DURATION"`
	Ledger      string        `help:"Never hand one 2FA code to two processes that name this folder; the later waits for the next code (default: LATCHKEY_LEDGER)." placeholder:"DIR"`
}

func (f codeFlags) options() []totp.Option {
	opts := []totp.Option{totp.WithMinValidity(time.Duration(f.MinValidity)), totp.WithClockOffset(f.ClockOffset)}
	if dir := cmp.Or(f.Ledger, os.Getenv(settings.Ledger)); dir != "" {
		opts = append(opts, totp.WithLedger(totp.DirLedger(dir)))
	}
	return opts
}

type totpCommand struct {
	Name string    `arg:"" optional:"" help:"The secret that holds the key or, with --qr, the account or issuer. It may be left out when there is one key."`
	QR   string    `name:"qr" help:"Read the key from the QR code in this PNG, JPEG or GIF image." placeholder:"FILE"`
	Code codeFlags `embed:""`
}

func (*totpCommand) Help() string {
	return `A secret is a 2FA key when TOTP, OTP, 2FA or MFA is a word of its name, or its value is an otpauth:// URI.

Example, with the key in LATCHKEY_SECRET_ADMIN_TOTP:

	latchkey totp ADMIN_TOTP --ledger /tmp/totp-ledger`
}

func (c *totpCommand) Run(ctx context.Context, s *session) error {
	key, err := c.key(s)
	if err != nil {
		return err
	}
	newkeys.Report(key)

	stop := terminal.Progress(func(elapsed time.Duration) string { return fmt.Sprint("Waiting for the next code: ", elapsed) })
	code, err := key.Code(ctx, c.Code.options()...)
	stop()
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("--ledger or %s needs a folder that can be written: %w", settings.Ledger, err)
	} else if err != nil {
		return fmt.Errorf("no code of this key has %v left when it is ready: lower --min-validity", time.Duration(c.Code.MinValidity))
	}
	return printLine(code.Value)
}

func (c *totpCommand) key(s *session) (*totp.Key, error) {
	if c.QR != "" {
		return scannedKey(c.QR, c.Name)
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	return storedKey(s.store, c.Name)
}

// storedKey returns the named 2FA key, or the only one. Its errors do not repeat an unknown name,
// which may be the key itself.
func storedKey(store *secret.Store, name string) (*totp.Key, error) {
	var keys, texts []string
	for _, info := range store.List() {
		if info.Kind == secret.KindTOTP {
			keys = append(keys, info.Name)
		} else {
			texts = append(texts, info.Name)
		}
	}
	switch {
	case name != "":
		name = strings.TrimPrefix(name, settings.SecretPrefix)
		if _, ok := findSecret(store, name); !ok {
			name = settings.ShellName(name) // as "latchkey run" passes on the secrets of a vault
		}
	case len(keys) == 1:
		name = keys[0]
	case len(keys) == 0 && len(texts) == 1 && credential.NamesTOTPKey(texts[0]):
		name = texts[0] // to say what is wrong with it
	}

	if key, ok := store.TOTPKey(name); ok {
		return key, nil
	}
	if text, ok := store.Get(name); ok {
		if _, err := totp.Parse(text.Reveal()); err != nil {
			return nil, fmt.Errorf("secret %s: %w", name, err)
		}
		return nil, fmt.Errorf("secret %s is text, not a 2FA key: give it a name such as %[1]s_TOTP", name)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("there is no 2FA key: set %sTOTP, or use --env-file, --vault or --qr; a key is never an argument", settings.SecretPrefix)
	}
	return nil, fmt.Errorf("NAME must be one of the 2FA keys: %s", strings.Join(keys, ", "))
}

// scannedKey returns the only key in an image, or the only one whose account or issuer is name.
func scannedKey(path, name string) (*totp.Key, error) {
	if strings.Contains(path, "://") { // not repeated, as it may be the key's URI
		return nil, fmt.Errorf("--qr takes the file of an image; an otpauth:// URI goes in %sTOTP", settings.SecretPrefix)
	}
	keys, err := readFile(path, qr.Decode)
	if errors.Is(err, qr.ErrNoCode) {
		return nil, &exitError{statusBadNews, fmt.Errorf("--qr: %w", err)}
	} else if err != nil {
		return nil, fmt.Errorf("--qr: %w", err)
	}

	var labels []string
	var matches []*totp.Key
	for _, key := range keys {
		label := strings.Trim(key.Issuer()+":"+key.Account(), ":")
		labels = append(labels, label)
		if slices.Contains([]string{"", label, key.Issuer(), key.Account()}, name) {
			matches = append(matches, key)
		}
	}
	if len(matches) != 1 {
		return nil, fmt.Errorf("NAME must be one of the accounts in the image: %q", labels)
	}
	return matches[0], nil
}
