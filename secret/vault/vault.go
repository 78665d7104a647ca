// Package vault keeps a [secret.Store] in an encrypted file.
//
// Get a [Key] from [ParseKey] or [Passphrase], then call [Save], [Load] or [Update]. The file is in
// the age format (https://age-encryption.org), so "age --decrypt" opens it too, and shows JSON. A file
// written by one release opens in every later one.
package vault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/latchkey/latchkey/internal/agefile"
	"github.com/latchkey/latchkey/secret"
)

var (
	// ErrWrongKey reports a vault that was encrypted with another key.
	ErrWrongKey = agefile.ErrWrongKey
	// ErrDamaged reports a file that was changed or cut short, or that is no vault.
	ErrDamaged = agefile.ErrDamaged
	// ErrNewerVersion reports a vault in a format that only a later release reads.
	ErrNewerVersion = errors.New("the file was written by a newer version of latchkey")
)

// Save writes the secrets of s, with their kinds, origins and 2FA parameters, to the file at path,
// which only its owner may read. It replaces the file in one step: after an error or a crash, the
// old one is whole. The folder must exist, and the content may take up to 64 MiB.
func Save(path string, s *secret.Store, key Key) error {
	content, err := marshal(s)
	if err == nil {
		err = agefile.Write(path, content, agefile.Key(key))
	}
	if err != nil {
		return fmt.Errorf("saving vault %s: %w", path, err)
	}
	return nil
}

// Load reads the file at path into a new store, made with opts. The error matches [ErrWrongKey],
// [ErrDamaged], [ErrNewerVersion] or [fs.ErrNotExist] when that is the cause.
func Load(path string, key Key, opts ...secret.Option) (*secret.Store, error) {
	store := secret.NewStore(opts...)
	content, err := agefile.Read(path, agefile.Key(key))
	if err == nil {
		err = unmarshal(content, store)
	}
	if err != nil {
		return nil, fmt.Errorf("opening vault %s: %w", path, err)
	}
	return store, nil
}

// Update loads the vault at path, calls change on its store and saves the result, unless change
// fails. A vault that does not exist starts empty. Updates of one file take turns, across processes
// too, so none is lost; a [Save] does not wait for them. If ctx ends before this one's turn, the error
// matches ctx.Err().
func Update(ctx context.Context, path string, key Key, change func(*secret.Store) error) error {
	held, err := agefile.Lock(ctx, path)
	if err != nil {
		return fmt.Errorf("locking vault %s: %w", path, err)
	}
	defer held.Close()

	store, err := Load(path, key)
	if errors.Is(err, fs.ErrNotExist) {
		store, err = secret.NewStore(), nil
	}
	if err != nil {
		return err
	}
	if err := change(store); err != nil {
		return err
	}
	return Save(path, store, key)
}
