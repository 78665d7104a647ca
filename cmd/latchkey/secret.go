package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
	"github.com/latchkey/latchkey/totp"
)

// maxValue is the most that "secret set" reads, in bytes: "run" must fit it into a variable.
const maxValue = 64 << 10

var errNoVault = errors.New("--vault is missing: name the vault's file, such as --vault secrets.age")

type secretCommand struct {
	Set    secretSetCommand    `cmd:"" help:"Store a secret in the vault, from a hidden prompt or standard input."`
	List   secretListCommand   `cmd:"" help:"List the secrets' names, kinds and origins, and never a value."`
	Delete secretDeleteCommand `cmd:"" help:"Remove a secret from the vault."`
}

func (*secretCommand) Help() string {
	return `A vault is a file that is encrypted with age. Its key is an identity from age-keygen in LATCHKEY_VAULT_KEY, or a passphrase in LATCHKEY_VAULT_PASSPHRASE or typed at a prompt.

Example:

	latchkey secret set PASSWORD --vault secrets.age`
}

type secretSetCommand struct {
	Name   string   `arg:"" help:"Letters, digits, _, - and dots. With TOTP, OTP, 2FA or MFA as one of its words, a 2FA key is stored as one."`
	Origin []string `help:"Let an agent type it only at this origin, such as https://app.example. May be repeated. Without it, a secret keeps the origins that it has." placeholder:"ORIGIN" sep:"none"`
}

func (*secretSetCommand) Help() string {
	return `It makes the vault if there is none. One line end after a piped value is dropped.

Examples:

	latchkey secret set PASSWORD --vault secrets.age --origin https://app.example
	latchkey secret set ADMIN_TOTP --vault secrets.age < key.txt`
}

func (c *secretSetCommand) Run(ctx context.Context, s *session) error {
	if s.vaultPath == "" {
		return errNoVault
	}
	// Mistakes are found before anything is typed.
	if err := secret.NewStore().Set(c.Name, "\x00"); err != nil {
		return fmt.Errorf("NAME: %w; the value comes from a prompt or standard input", err)
	}
	if _, err := os.Stat(filepath.Dir(s.vaultPath)); err != nil {
		return fmt.Errorf("--vault must be in a folder that exists: %w", err)
	}
	var opts []secret.SetOption
	if len(c.Origin) > 0 {
		onlyAt, err := settings.Origins(strings.Join(c.Origin, ","))
		if err != nil {
			return fmt.Errorf("--origin: %w", err)
		}
		opts = append(opts, onlyAt)
	}
	key, err := s.vaultKey()
	if err != nil {
		return err
	}
	value, err := readValue("Value of "+c.Name+": ", maxValue)
	if err != nil {
		return err
	}
	s.mask(value)

	return updateVault(ctx, s, key, func(store *secret.Store) error {
		if old, _ := findSecret(store, c.Name); opts == nil && old.Origins != nil {
			opts = append(opts, secret.OnlyAt(old.Origins...))
		}
		if _, err := totp.Parse(value); credential.MustBeTOTPKey(c.Name, value) || err == nil && credential.NamesTOTPKey(c.Name) {
			return store.SetTOTP(c.Name, value, opts...)
		}
		return store.Set(c.Name, value, opts...)
	})
}

func updateVault(ctx context.Context, s *session, key vault.Key, change func(*secret.Store) error) error {
	ctx, stopCatching := untilInterrupted(ctx)
	defer stopCatching()
	stop := showProgress(func(elapsed time.Duration) string { return fmt.Sprint("Updating the vault: ", elapsed) })
	defer stop()
	return explainVault(vault.Update(ctx, s.vaultPath, key, change))
}

func findSecret(store *secret.Store, name string) (secret.Info, bool) {
	infos := store.List()
	if i := slices.IndexFunc(infos, func(info secret.Info) bool { return info.Name == name }); i >= 0 {
		return infos[i], true
	}
	return secret.Info{}, false
}

type secretListCommand struct {
	JSON bool `name:"json" help:"Print the list as JSON."`
}

func (*secretListCommand) Help() string {
	return `With --vault it lists that vault's secrets, and otherwise those of the environment and --env-file.

Example:

	latchkey secret list --vault secrets.age`
}

// secretJSON is an entry of "secret list --json". It has no hint, which would put the end of a password
// into a CI log.
type secretJSON struct {
	Name    string      `json:"name"`
	Kind    secret.Kind `json:"kind"`
	Origins []string    `json:"origins"`
}

func (c *secretListCommand) Run(s *session) error {
	load := s.secrets
	if s.vaultPath != "" {
		load = s.vaultSecrets
	}
	store, err := load()
	if err != nil {
		return err
	}
	if c.JSON {
		list := []secretJSON{}
		for _, info := range store.List() {
			list = append(list, secretJSON{info.Name, info.Kind, append([]string{}, info.Origins...)})
		}
		return printJSON(list)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, info := range store.List() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", info.Name, info.Kind, cmp.Or(strings.Join(info.Origins, ","), "anywhere"))
	}
	return table.Flush()
}

type secretDeleteCommand struct {
	Name string `arg:"" help:"The secret's name."`
}

func (*secretDeleteCommand) Help() string {
	return `Example:

	latchkey secret delete PASSWORD --vault secrets.age`
}

func (c *secretDeleteCommand) Run(ctx context.Context, s *session) error {
	if s.vaultPath == "" {
		return errNoVault
	}
	if _, err := os.Stat(s.vaultPath); err != nil {
		return fmt.Errorf("--vault: %w", err)
	}
	key, err := s.vaultKey()
	if err != nil {
		return err
	}
	return updateVault(ctx, s, key, func(store *secret.Store) error {
		if _, ok := findSecret(store, c.Name); !ok {
			return errors.New(`the vault has no secret of that NAME: "latchkey secret list" shows the names`)
		}
		store.Delete(c.Name)
		return nil
	})
}
