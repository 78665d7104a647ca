package login

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/latchkey/latchkey/internal/agefile"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/secret/vault"
)

// formatVersion is raised for any change that an older release would misread or drop. Every earlier
// version must go on opening, and testdata keeps a file of each.
const formatVersion = 1

const fileSuffix = ".login.age"

// A record is a login's file once decrypted.
type record struct {
	Version int    `json:"version"`
	Name    string `json:"name"`

	// State is the storage state, as text so that it comes back byte for byte. It is empty if no sign-in
	// has succeeded.
	State string `json:"state,omitempty"`
	// SignIn is random, and new for each sign-in. Saving a state back keeps it.
	SignIn string    `json:"sign_in,omitempty"`
	Saved  time.Time `json:"saved,omitzero"`

	// Failure is the last sign-in, if that failed. It is for the callers that were waiting for it.
	Failure failure `json:"failure,omitzero"`
}

type failure struct {
	SignIn string `json:"sign_in"`
	Cause  string `json:"cause"`
}

// path returns the file of a login. It is named by a hash, which fits every file system whatever the
// login is called.
func (c *Cache) path(name string) string {
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(c.dir, fmt.Sprintf("%x%s", sum[:12], fileSuffix))
}

// read returns the record in a file. It is empty if the file is missing, is damaged, has another key or
// bears the name of another login.
func (c *Cache) read(path string) (record, error) {
	content, err := agefile.Read(path, c.key)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, vault.ErrDamaged), errors.Is(err, vault.ErrWrongKey):
		return record{}, nil
	case err != nil:
		return record{}, err
	}
	var r record
	err = json.Unmarshal(content, &r) // it reads the version even if the rest has another shape
	switch {
	case r.Version > formatVersion:
		return record{}, fmt.Errorf("%w: upgrade, or delete %s", vault.ErrNewerVersion, path)
	case err == nil && r.Version >= 1 && c.path(r.Name) == path:
		return r, nil
	}
	return record{}, nil
}

func (c *Cache) write(name string, r record) error {
	r.Version, r.Name = formatVersion, name
	content, err := human.JSON(r)
	if err != nil {
		return err
	}
	return agefile.Write(c.path(name), content, c.key)
}
