package settings

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"filippo.io/age"

	"github.com/latchkey/latchkey/internal/agefile"
	"github.com/latchkey/latchkey/internal/atomicfile"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/secret/vault"
)

// Logins is the variable that names the folder of saved logins.
const Logins = "LATCHKEY_LOGINS"

// OpenLogins returns the saved logins that the environment names, or else those of the project around
// the working directory.
func OpenLogins(ctx context.Context) (*login.Cache, error) {
	dir, err := loginsFolder()
	if err != nil {
		return nil, fmt.Errorf("finding a folder for the logins: %w; set %s", err, Logins)
	}
	source, identity := VaultKey, os.Getenv(VaultKey)
	if identity == "" {
		if source, identity, err = ownIdentity(ctx); err != nil {
			return nil, fmt.Errorf("making a key for the logins: %w; set %s to an identity from age-keygen", err, VaultKey)
		}
	}
	key, err := vault.ParseKey(identity)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return login.Open(dir, key)
}

func loginsFolder() (string, error) {
	if dir := human.Trim(os.Getenv(Logins)); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	project, err := projectRoot()
	return filepath.Join(cache, "latchkey", "logins", fmt.Sprintf("%.16x", sha256.Sum256([]byte(project)))), err
}

// projectRoot returns the nearest folder, from the working directory up, that is the top of a repository, a
// Go module or a Node package. So all packages of a "go test ./..." have the same one. If there is none, it
// is the working directory.
func projectRoot() (string, error) {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	for dir := here; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, marker := range []string{".git", "go.mod", "package.json"} {
			if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
				return dir, nil
			}
		}
	}
	return here, err
}

// ownIdentity returns the user's key file and its text, and makes it on first use. It lies with the user's
// configuration, so that a copy of the cache does not carry the key to its own logins.
func ownIdentity(ctx context.Context) (path, identity string, err error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", "", err
	}
	path = filepath.Join(config, "latchkey", "logins-identity.txt")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeIdentity(ctx, path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	return path, string(text), err
}

func makeIdentity(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	held, err := agefile.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer held.Close()
	if _, err := os.Stat(path); err == nil { // another process was first
		return nil
	}
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		_, err := fmt.Fprintln(file, identity)
		return err
	})
}
