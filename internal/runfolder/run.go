package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A Run is a [Folder] in the hands of the process that made it.
type Run struct {
	Folder
	lock *flock.Flock
}

// Begin makes the folder of a run in the working directory that is to clean paths, and removes those
// of runs that ended over a day ago.
func Begin(paths []string, began time.Time, mailMark string) (*Run, error) {
	outer, err := Current()
	if err != nil {
		return nil, err
	}
	about := about{Outer: outer.about.shared, WorkDir: resolved("."), Paths: allResolved(paths), Began: began, MailMark: mailMark}
	home, err := makeHome(about.Paths)
	if err != nil {
		return nil, err
	}
	runs(home)
	dir, err := os.MkdirTemp(home, runPattern)
	if err != nil {
		return nil, err
	}

	text, err := json.Marshal(about)
	run := &Run{lock: flock.New(filepath.Join(dir, lockFile))}
	if err = errors.Join(err, run.lock.Lock(), os.WriteFile(filepath.Join(dir, aboutFile), text, 0o600)); err == nil {
		run.Folder, err = read(dir)
	}
	if err != nil {
		return nil, errors.Join(err, run.lock.Close(), os.RemoveAll(dir))
	}
	return run, nil
}

// Path returns the value for [Variable].
func (r *Run) Path() string { return r.run }

// End tells the run's waiters that it is over, and starts the day for which its journal is kept. It fails
// if something has removed the folder.
func (r *Run) End() error {
	defer r.lock.Close()
	if err := os.Chtimes(r.run, time.Time{}, time.Now()); err != nil {
		return fmt.Errorf("the record of what to mask is lost: %w", err)
	}
	return nil
}

// Discard ends the run, and leaves no record of it.
func (r *Run) Discard() {
	_ = r.lock.Close()
	_ = os.RemoveAll(r.run) // or else it expires
}

// Ended reports whether f belongs to a run that is over, however it ended.
func (f Folder) Ended() bool {
	if !f.InRun() {
		return false
	}
	lock := flock.New(filepath.Join(f.run, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return free || errors.Is(err, fs.ErrNotExist)
}

// Scratch makes a private folder for the caller to remove. One that is left behind expires as a run does.
func Scratch() (string, error) {
	home, err := makeHome(nil)
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(home, runPattern)
}
