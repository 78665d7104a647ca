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

	"github.com/latchkey/latchkey/internal/cli/settings"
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
	if ledger := f.ledger(); ledger != nil {
		opts = append(opts, totp.WithLedger(ledger))
	}
	return opts
}

// ledger returns the one that the user has named, or nil.
func (f codeFlags) ledger() totp.Ledger {
	if dir := cmp.Or(f.Ledger, os.Getenv(settings.Ledger)); dir != "" {
		return totp.DirLedger(dir)
	}
	return nil
}

type totpCommand struct {
	Name  string    `arg:"" optional:"" help:"The secret that holds the key, or - for a key on standard input; with --qr, the account or issuer. It may be left out when there is one key."`
	QR    string    `name:"qr" help:"Read the key from the QR code in this PNG, JPEG or GIF image." placeholder:"FILE"`
	Reuse bool      `help:"Give the current code even if it was handed out before, for a site that allows it." xor:"reuse"`
	Once  bool      `help:"Give no code twice outside a run either." xor:"reuse"`
	Wait  duration  `help:"How long to wait for a code that nobody was given (default: ${default})." default:"2m" placeholder:"DURATION"`
	Code  codeFlags `embed:""`
}

func (*totpCommand) Help() string {
	return `A secret is a 2FA key when TOTP, OTP, 2FA or MFA is a word of its name, or its value is an otpauth:// URI. Under "latchkey run" it gives no code twice, and has the run mask the key.

Examples, with the key in LATCHKEY_SECRET_ADMIN_TOTP, and with one that a page showed:

	latchkey totp ADMIN_TOTP
	printf %s "$key" | latchkey totp -`
}

func (c *totpCommand) Run(ctx context.Context, s *session) error {
	key, err := c.key(s)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.folder.MaskKey(key.RevealURI()), s.shareIf(c.Once)); err != nil {
		return err
	}
	opts := c.Code.options()
	if ledger := cmp.Or(c.Code.ledger(), s.folder.Ledger()); ledger != nil {
		deadline := time.Now().Add(time.Duration(c.Wait))
		opts = append(opts, totp.WithLedger(&patientLedger{Ledger: ledger, command: c, session: s, key: key, deadline: deadline}))
	}
	period := key.At(time.Unix(0, 0)).ValidFor
	if left, margin := c.timeLeft(key), time.Duration(c.Code.MinValidity); left < margin && margin < period {
		s.say(fmt.Sprintf("waiting %v for the next 2FA code, since this one is about to expire", left.Round(100*time.Millisecond)))
	}

	ctx, stop := s.whileWanted(ctx)
	defer stop()
	code, err := key.Code(ctx, opts...)
	_, isFileError := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return printLine(code.Value)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errAllTaken):
		return &exitError{statusBadNews, fmt.Errorf("%w within --wait %v: sign in once and share the login, raise --wait, or give --reuse if the site takes a code twice", errAllTaken, time.Duration(c.Wait))}
	case isFileError && c.Code.ledger() != nil:
		return fmt.Errorf("--ledger or %s needs a folder that can be written: %w", settings.Ledger, err)
	case isFileError:
		return err
	default:
		return fmt.Errorf("no code of this key has %v left when it is ready: lower --min-validity", time.Duration(c.Code.MinValidity))
	}
}

// timeLeft returns how long it is until the key's next code.
func (c *totpCommand) timeLeft(key *totp.Key) time.Duration {
	return key.At(time.Now().Add(c.Code.ClockOffset)).ValidFor
}

var errAllTaken = errors.New("no unused 2FA code comes")

// A patientLedger says why its caller must wait, and fails once the next code would come too late.
type patientLedger struct {
	totp.Ledger
	command  *totpCommand
	session  *session
	key      *totp.Key
	deadline time.Time
}

func (l *patientLedger) Claim(ctx context.Context, id string, expires time.Time) (bool, error) {
	ours, err := l.Ledger.Claim(ctx, id, expires) // also with --reuse, so that other callers know
	if err != nil || ours || l.command.Reuse {
		return err == nil, err
	}
	left := l.command.timeLeft(l.key)
	if left > time.Until(l.deadline) {
		return false, errAllTaken
	}
	l.session.say(fmt.Sprintf("waiting %v for the next 2FA code, since this one was already handed out", left.Round(100*time.Millisecond)))
	return false, nil
}

func (c *totpCommand) key(s *session) (*totp.Key, error) {
	switch {
	case c.QR != "":
		return scannedKey(c.QR, c.Name)
	case c.Name == "-":
		return pipedKey(s)
	}
	if _, err := s.secrets(); err != nil {
		return nil, err
	}
	return storedKey(s.store, c.Name)
}

// pipedKey returns the key on standard input. The run masks it as it was written too, and even if it is
// refused: it may be one character away from the key.
func pipedKey(s *session) (*totp.Key, error) {
	text, err := readValue("2FA key: ", maxValue)
	if err == nil {
		err = s.folder.MaskKey(text)
	}
	if err != nil {
		return nil, err
	}
	key, err := totp.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return key, nil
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
		return nil, fmt.Errorf("there is no 2FA key: set %sTOTP, or use --env-file, --vault, --qr or - for standard input; a key is never an argument", settings.SecretPrefix)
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
