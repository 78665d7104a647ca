package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/agefile"
	"github.com/latchkey/latchkey/secret/vault"
)

// A Cache is a folder of logins. Any number of goroutines and processes may share one, and a copy of the
// folder serves another machine that has the same key.
type Cache struct {
	dir string
	key agefile.Key
}

// Open returns the cache in dir, which it makes if need be. Prefer a key from [vault.ParseKey]: with a
// passphrase, each use of a login takes about a second.
func Open(dir string, key vault.Key) (*Cache, error) {
	if dir == "" {
		return nil, errors.New("opening the logins: no folder was given")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = agefile.Key(key).Check()
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the logins: %w", err)
	}
	return &Cache{dir: dir, key: agefile.Key(key)}, nil
}

// Save replaces the state of a login with a later one, as after the site has renewed its cookies. Pass
// only a state that is still signed in as the same user. It waits for a sign-in that is under way.
func (c *Cache) Save(ctx context.Context, name string, state *State) error {
	if state == nil {
		return fmt.Errorf("login %q: no state was given to save", name)
	}
	return c.change(ctx, name, func() error {
		old, err := c.read(c.path(name))
		if err != nil {
			return err
		}
		return c.write(name, record{State: string(state.Reveal()), SignIn: cmp.Or(old.SignIn, rand.Text()), Saved: time.Now()})
	})
}

// Forget deletes a login, if there is one, so that the next [Cache.Get] signs in. The site is not told.
// It waits for a sign-in that is under way.
func (c *Cache) Forget(ctx context.Context, name string) error {
	return c.change(ctx, name, func() error {
		if err := os.Remove(c.path(name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// An Info describes a saved login, which may have ended since.
type Info struct {
	Name  string
	Saved time.Time
}

// List returns the logins that open with the cache's key, sorted by name.
func (c *Cache) List() ([]Info, error) {
	files, err := os.ReadDir(c.dir)
	if err != nil {
		return nil, fmt.Errorf("listing the logins: %w", err)
	}
	var logins []Info
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), fileSuffix) {
			continue
		}
		r, err := c.read(filepath.Join(c.dir, file.Name()))
		if err != nil {
			return nil, fmt.Errorf("listing the logins: %w", err)
		}
		if r.State != "" {
			logins = append(logins, Info{Name: r.Name, Saved: r.Saved})
		}
	}
	slices.SortFunc(logins, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	return logins, nil
}

// change calls do while it holds the lock of a login.
func (c *Cache) change(ctx context.Context, name string, do func() error) error {
	err := checkName(name)
	if err == nil {
		err = c.locked(ctx, name, do)
	}
	if err != nil {
		return fmt.Errorf("login %q: %w", name, err)
	}
	return nil
}

func (c *Cache) locked(ctx context.Context, name string, do func() error) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil { // deleting the folder is a way to forget all
		return err
	}
	held, err := agefile.Lock(ctx, c.path(name))
	if err != nil {
		return fmt.Errorf("waiting for another caller's sign-in: %w", err)
	}
	defer held.Close()
	return do()
}

func checkName(name string) error {
	if strings.TrimSpace(name) == "" || !utf8.ValidString(name) {
		return errors.New("a login needs a name, in UTF-8")
	}
	return nil
}
