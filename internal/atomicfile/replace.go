package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// The errors with which Replace leaves a file to the program that is writing it.
var (
	ErrInUse   = errors.New("a program has it open for writing")
	ErrChanged = errors.New("it changed while it was being read; try again once nothing writes to it")
)

// leftoverSuffix ends the names of the temporary files of Replace, and no others.
const leftoverSuffix = ".latchkey.tmp"

// Replace is like Write for a file that exists, which old describes. The new file has the old one's
// mode and, as far as the user may set them, its owner and group. A link at path is not followed.
//
// It loses nothing that another program writes: it fails with [ErrInUse] if the file is open for
// writing, and with [ErrChanged] if it is no longer as old describes it.
func Replace(path string, old fs.FileInfo, write func(io.Writer) error) error {
	if isInUse(path) {
		return ErrInUse
	}
	fill := func(temp *os.File) error {
		if err := write(temp); err != nil {
			return err
		}
		keepOwner(temp, old) // first, since it clears the set-user-ID bit
		return temp.Chmod(old.Mode())
	}
	return replace(path, leftoverSuffix, fill, func(temp, path string) error { return renameOver(temp, path, old) })
}

func renameOver(temp, path string, old fs.FileInfo) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if open, _ := hasWriter(file); open {
		return ErrInUse
	}
	if now, err := os.Lstat(path); err != nil || !os.SameFile(now, old) || now.Size() != old.Size() || !now.ModTime().Equal(old.ModTime()) {
		return ErrChanged
	}
	if runtime.GOOS == "windows" { // it replaces no file that is open, here or elsewhere
		return errors.Join(file.Close(), os.Rename(temp, path))
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return keepLateLines(file, old.Size(), path)
}

// keepLateLines appends to path what the old file has gained after its first size bytes. A program that
// opens its log for each line may have done so just before the rename.
func keepLateLines(old *os.File, size int64, path string) error {
	staysOpen(old, time.Second)
	late, err := io.ReadAll(io.NewSectionReader(old, size, math.MaxInt64-size))
	if err != nil || len(late) == 0 {
		return err
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = log.Write(late)
	return errors.Join(ErrChanged, err, log.Close())
}

// isInUse reports whether a program has the file at path open for writing, as far as that can be told.
func isInUse(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// A process that is being started holds copies of its parent's files for a moment.
	if open, known := staysOpen(file, 50*time.Millisecond); known {
		return open
	}
	modes, _ := exec.Command("lsof", "-w", "-F", "a", "--", path).Output() // it fails if nothing has the file open
	return bytes.Contains(modes, []byte("\naw")) || bytes.Contains(modes, []byte("\nau"))
}

// staysOpen is like hasWriter, but gives the writer some time to close the file.
func staysOpen(file *os.File, patience time.Duration) (open, known bool) {
	for end := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		if open, known = hasWriter(file); !open || time.Now().After(end) {
			return open, known
		}
	}
}

// RemoveLeftover reports whether path is a temporary file of [Replace], and removes it unless that is
// still at work. A process that is killed leaves one behind.
func RemoveLeftover(path string) bool {
	if name := filepath.Base(path); !strings.HasPrefix(name, ".") || !strings.HasSuffix(name, leftoverSuffix) {
		return false
	}
	return isInUse(path) || os.Remove(path) == nil
}
