package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
)

// A session is what every command shares: where the secrets come from, the run that it belongs to, and
// the scrubber that keeps credentials out of whatever the command says.
type session struct {
	envFiles     []string
	vaultPath    string
	variables    []settings.Variable // of the environment and the env files, overridden or not
	folder       runfolder.Folder    // the zero Folder outside a run
	callerIsGone func() bool
	store        *secret.Store // empty until the secrets are loaded

	mu    sync.Mutex
	known credentialSet // all that must be masked
}

func newSession() *session {
	s := &session{
		variables: settings.Environment(), callerIsGone: watchCaller(),
		store: secret.NewStore(), known: credentialSet{},
	}
	s.mask(settings.CredentialsIn(s.variables)...)
	return s
}

// configure adds the variables of the env files to the environment, and finds the vault and the run.
func (s *session) configure(line *commandLine) error {
	s.envFiles, s.vaultPath = line.EnvFile, line.Vault
	variables, err := settings.ReadEnvFiles(s.envFiles, slices.Concat(line.Run.Secrets.Secret, line.Scrub.Secrets.Secret))
	s.variables = append(s.variables, variables...)
	s.mask(settings.CredentialsIn(variables)...)
	if err != nil {
		return fmt.Errorf("--env-file: %w", err)
	}
	s.folder, err = runfolder.Current()
	return err
}

// shareIf makes a command outside any run use the user's standing folder, if once is true.
func (s *session) shareIf(once bool) (err error) {
	if once {
		s.folder, err = runfolder.CurrentOrStanding()
	}
	return err
}

// begin starts the record of a run that is to clean paths, with all that the session knows.
func (s *session) begin(paths []string, began time.Time, mailMark string) (*runfolder.Run, error) {
	run, err := runfolder.Begin(paths, began, mailMark)
	if err != nil {
		return nil, err
	}
	if err := s.record(run.Folder); err != nil {
		run.Discard()
		return nil, err
	}
	return run, nil
}

// forPeople returns text masked, and without what would drive a terminal. It masks last too, since
// dropping a control character may join a secret's halves.
func (s *session) forPeople(text string) string {
	return s.scrubber().String(plainText(s.scrubber().String(text)))
}

// say prints a message on standard error.
func (s *session) say(message string) {
	fmt.Fprintln(os.Stderr, "latchkey:", s.forPeople(message))
}

// secrets loads the vault's secrets and the environment's into a store that is made with opts. Its
// scrubber masks the mailbox's credentials and the vault's key too. A command calls it once, before it
// starts any goroutine.
func (s *session) secrets(opts ...secret.Option) (*secret.Store, error) {
	store, err := s.vaultSecrets(opts...)
	if err != nil {
		return nil, err
	}
	err = settings.LoadSecrets(store)

	s.store = store
	maskIn(store, runfolder.Secret, s.known.values(runfolder.Secret))
	for _, info := range store.List() {
		value, _ := settings.Reveal(store, info.Name)
		if info.Kind == secret.KindTOTP {
			s.learn(runfolder.Key, []string{value})
		} else {
			s.mask(value)
		}
	}
	return store, err
}

// vaultSecrets returns the secrets of --vault alone, or an empty store without that flag.
func (s *session) vaultSecrets(opts ...secret.Option) (*secret.Store, error) {
	opts = append(opts, secret.DetectTOTPKeys())
	if s.vaultPath == "" {
		return secret.NewStore(opts...), nil
	}
	if _, err := os.Stat(s.vaultPath); err != nil {
		return nil, fmt.Errorf("--vault: %w; \"latchkey secret set\" makes one", err)
	}
	key, err := s.vaultKey()
	if err != nil {
		return nil, err
	}
	store, err := vault.Load(s.vaultPath, key, opts...)
	return store, explainVault(err)
}

// explainVault names the variables behind a wrong key.
func explainVault(err error) error {
	if errors.Is(err, vault.ErrWrongKey) {
		return fmt.Errorf("%w: check %s or %s", err, settings.VaultKey, settings.VaultPassphrase)
	}
	return err
}

func (s *session) vaultKey() (vault.Key, error) {
	identity, passphrase := os.Getenv(settings.VaultKey), os.Getenv(settings.VaultPassphrase)
	switch {
	case identity != "" && passphrase != "":
		return vault.Key{}, fmt.Errorf("%s and %s are both set: unset one", settings.VaultKey, settings.VaultPassphrase)
	case identity != "":
		key, err := vault.ParseKey(identity)
		if err != nil {
			return vault.Key{}, fmt.Errorf("%s: %w", settings.VaultKey, err)
		}
		return key, nil
	case passphrase != "":
		return vault.Passphrase(passphrase), nil
	case isTerminal(os.Stdin):
		return s.askPassphrase()
	}
	return vault.Key{}, fmt.Errorf("--vault needs a key: set %s to an identity from age-keygen, or set %s", settings.VaultKey, settings.VaultPassphrase)
}

// askPassphrase asks twice for a new vault, which a slip of the finger would lock for good.
func (s *session) askPassphrase() (vault.Key, error) {
	passphrase, err := ask("Passphrase of " + s.vaultPath + ": ")
	if err != nil {
		return vault.Key{}, err
	}
	s.mask(passphrase)
	if _, err := os.Stat(s.vaultPath); errors.Is(err, fs.ErrNotExist) {
		again, err := ask("The vault is new. Its passphrase again: ")
		if err != nil {
			return vault.Key{}, err
		}
		if again != passphrase {
			return vault.Key{}, errors.New("the two passphrases differ")
		}
	}
	return vault.Passphrase(passphrase), nil
}

// ask reads a line from the terminal without showing it.
func ask(prompt string) (string, error) {
	ctx, stop := untilInterrupted(context.Background())
	defer stop()
	answer, err := askHidden(ctx, prompt)
	if errors.Is(err, io.EOF) { // Ctrl-C or Ctrl-D
		fmt.Fprintln(os.Stderr)
		return "", context.Canceled
	}
	return answer, err
}
