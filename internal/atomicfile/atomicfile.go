// Package atomicfile replaces a file in one step.
package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces the file at path, or the one that it links to, with what write produces, at mode 0600.
// After an error or a crash the old file is whole; a crash may leave a hidden ".tmp" file beside it.
func Write(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return replace(path, ".tmp", func(temp *os.File) error { return write(temp) }, os.Rename)
}

// maxNameLen is how much of a file's name goes into its temporary one, which must fit 255 bytes.
const maxNameLen = 200

// replace has write fill a hidden file beside path, whose name ends in suffix, and then calls rename.
func replace(path, suffix string, write func(*os.File) error, rename func(temp, path string) error) error {
	dir, name := filepath.Dir(path), filepath.Base(path)
	name = strings.ToValidUTF8(name[:min(len(name), maxNameLen)], "")
	temp, err := os.CreateTemp(dir, "."+name+".*"+suffix)
	if err != nil {
		return err
	}
	err = errors.Join(write(temp), temp.Sync(), temp.Close())
	if err == nil {
		err = rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // unless it has been renamed
		return err
	}

	// Syncing the folder makes the rename survive a power cut. Windows and some network file systems
	// cannot, and there one file or the other is still whole.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}
