package runfolder

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	home, err := makeHome()
	if err != nil {
		return nil, err
	}
	runs(home)
	dir, err := os.MkdirTemp(home, runPattern)
	if err != nil {
		return nil, err
	}

	about := about{Outer: outer.about.shared, WorkDir: resolved("."), Began: began, MailMark: mailMark}
	for _, path := range paths {
		about.Paths = append(about.Paths, resolved(path))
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

// End tells the run's waiters that it is over, and starts the day for which its journal is kept.
func (r *Run) End() {
	_ = os.Chtimes(r.run, time.Time{}, time.Now()) // or else the day began with the run
	_ = r.lock.Close()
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

// Related returns the runs that may have left credentials in paths: those that worked in this working
// directory, and those whose own directory or paths overlap with these.
func Related(paths []string) ([]Folder, error) {
	if err := checkPrivate(Home()); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	workDir := resolved(".")
	paths = slices.Clone(paths)
	for i, path := range paths {
		paths[i] = resolved(path)
	}
	return slices.DeleteFunc(runs(Home()), func(f Folder) bool {
		return f.about.WorkDir != workDir && !slices.ContainsFunc(paths, f.about.overlaps)
	}), nil
}

func (a about) overlaps(path string) bool {
	return slices.ContainsFunc(append([]string{a.WorkDir}, a.Paths...), func(own string) bool {
		return holds(own, path) || holds(path, own)
	})
}

// holds reports whether outer, which may be a pattern, is path or a folder above it.
func holds(outer, path string) bool {
	for last := ""; path != last; last, path = path, filepath.Dir(path) {
		if matches, _ := filepath.Match(outer, path); matches || outer == path {
			return true
		}
	}
	return false
}

// resolved returns the absolute path without symbolic links, as far as it exists.
func resolved(path string) string {
	path = absolute(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// runs returns the runs in home, after it has removed the expired ones.
func runs(home string) []Folder {
	var found []Folder
	entries, _ := os.ReadDir(home) // the caller has just checked the folder
	for _, entry := range entries {
		if isRun, _ := filepath.Match(runPattern, entry.Name()); !isRun {
			continue
		}
		dir := filepath.Join(home, entry.Name())
		if isExpired(dir) && (Folder{run: dir}).Ended() {
			_ = os.RemoveAll(dir) // the next run tries again
		} else if f, err := read(dir); err == nil { // or else it is just being made
			found = append(found, f)
		}
	}
	return found
}
