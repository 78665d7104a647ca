// Package vault keeps a [secret.Store] in an encrypted file.
//
// Get a [Key] from [ParseKey] or [Passphrase], then call [Save], [Load] or [Update]. The file is in
// the age format (https://age-encryption.org), so "age --decrypt" opens it too, and shows JSON. A file
// written by one release opens in every later one.
package vault

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/gofrs/flock"

	"github.com/latchkey/latchkey/internal/atomicfile"
	"github.com/latchkey/latchkey/secret"
)

const maxContent = 64 << 20 // bytes, before encryption

var (
	// ErrWrongKey reports a vault that was encrypted with another key.
	ErrWrongKey = errors.New("wrong key")
	// ErrDamaged reports a file that was changed or cut short, or that is no vault.
	ErrDamaged = errors.New("the file is damaged or is not a vault")
	// ErrNewerVersion reports a vault in a format that only a later release reads.
	ErrNewerVersion = errors.New("the file was written by a newer version of latchkey")

	errTooLarge = fmt.Errorf("the content is over the limit of %d MiB", maxContent>>20)
)

// Save writes the secrets of s, with their kinds, origins and 2FA parameters, to the file at path,
// which only its owner may read. It replaces the file in one step: after an error or a crash, the
// old one is whole. The folder must exist, and the content may take up to 64 MiB.
func Save(path string, s *secret.Store, key Key) error {
	if err := save(path, s, key); err != nil {
		return fmt.Errorf("saving vault %s: %w", path, err)
	}
	return nil
}

// Load reads the file at path into a new store, made with opts. The error matches [ErrWrongKey],
// [ErrDamaged], [ErrNewerVersion] or [fs.ErrNotExist] when that is the cause.
func Load(path string, key Key, opts ...secret.Option) (*secret.Store, error) {
	store := secret.NewStore(opts...)
	content, err := decrypt(path, key)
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
	held, err := lock(ctx, path)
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

func save(path string, s *secret.Store, key Key) error {
	pair, err := key.pair()
	if err != nil {
		return err
	}
	content, err := marshal(s)
	if err != nil {
		return err
	}
	if len(content) > maxContent {
		return errTooLarge
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		w, err := age.Encrypt(file, pair.recipient)
		if err != nil {
			return err
		}
		if _, err := w.Write(content); err != nil {
			return err
		}
		return w.Close()
	})
}

func decrypt(path string, key Key) ([]byte, error) {
	pair, err := key.pair()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	r, err := age.Decrypt(unarmored(io.LimitReader(file, 2*maxContent)), pair.identities...)
	if err != nil {
		return nil, explain(err)
	}
	content, err := io.ReadAll(io.LimitReader(r, maxContent+1))
	if err != nil {
		return nil, explain(err)
	}
	if len(content) > maxContent {
		return nil, errTooLarge
	}
	return content, nil
}

// unarmored also reads what "age --armor" writes.
func unarmored(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(armor.Header)); string(start) == armor.Header {
		return armor.NewReader(buffered)
	}
	return buffered
}

// explain replaces age's errors, which quote the file: that may be a list of secrets in the clear.
func explain(err error) error {
	if readErr, ok := errors.AsType[*fs.PathError](err); ok {
		return readErr
	}
	mismatch, ok := errors.AsType[*age.NoIdentityMatchError](err)
	switch {
	case !ok:
		return fmt.Errorf("%w: restore it from a copy, and keep tools from changing its line ends", ErrDamaged)
	case len(mismatch.StanzaTypes) == 1 && mismatch.StanzaTypes[0] == "scrypt":
		return fmt.Errorf("%w: it needs the passphrase that it was saved with", ErrWrongKey)
	default:
		return fmt.Errorf("%w: it needs the age identity that it was saved with", ErrWrongKey)
	}
}

// lock waits for the turn to change the file at path, or the one that it links to. The lock is a hidden
// file beside it, which the system releases when its holder dies.
func lock(ctx context.Context, path string) (*flock.Flock, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	held := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	_, err := held.TryLockContext(ctx, 10*time.Millisecond)
	return held, err
}
