// Package agefile reads, writes and locks the encrypted files of vaults and saved logins, which are in
// the age format.
package agefile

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
)

const maxContent = 64 << 20 // bytes, before encryption

// Package vault documents the exported errors.
var (
	ErrWrongKey = errors.New("wrong key")
	ErrDamaged  = errors.New("the file is damaged or is not a vault")

	errTooLarge = fmt.Errorf("the content is over the limit of %d MiB", maxContent>>20)
)

// Write replaces the file at path in one step, with one that only its owner may read.
func Write(path string, content []byte, key Key) error {
	pair, err := key.pair()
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

// Read returns the content of the file at path. The error matches [ErrWrongKey], [ErrDamaged] or
// [fs.ErrNotExist] when that is the cause.
func Read(path string, key Key) ([]byte, error) {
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

// Lock waits for the turn to change the file at path, or the one that it links to. The lock is a hidden
// file beside it, which the system releases when its holder dies. Closing the result releases it.
func Lock(ctx context.Context, path string) (io.Closer, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	held := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	_, err := held.TryLockContext(ctx, 10*time.Millisecond)
	return held, err
}
