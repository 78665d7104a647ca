package artifact

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/latchkey/latchkey/internal/atomicfile"
)

// A listing collects the files under a job's paths, once each.
type listing struct {
	*job
	files []*file
	seen  map[string]bool
	links []*file // met and not yet followed
}

// list returns everything under paths, and then what the links among that lead to, since uploaders
// follow links. A folder is listed only if it cannot be read.
func (j *job) list(paths []string) []*file {
	l := listing{job: j, seen: map[string]bool{}}
	for _, given := range paths {
		l.add(&file{name: given, path: given})
	}
	for len(l.links) > 0 {
		link := l.links[0]
		l.links = l.links[1:]
		if _, err := os.Stat(link.path); err == nil || errors.Is(err, fs.ErrPermission) { // others lead nowhere
			l.add(link)
		}
	}
	return l.files
}

// add lists what is at top.path, which is a given path or a link.
func (l *listing) add(top *file) {
	if hasSourceName(top.name) {
		l.protected = append(l.protected, top.path) // it may be a link to a file of another name
	}
	root, err := resolve(top.path)
	if err != nil {
		top.err = withoutPath(err)
		l.files = append(l.files, top)
		return
	}
	// The function records each error and returns none.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		below := path[len(root):]
		f := &file{name: filepath.Join(top.name, below), own: cmp.Or(top.own+below, filepath.Base(path)), path: path, linked: top.linked}
		switch {
		case err != nil:
			f.err, l.files = withoutPath(err), append(l.files, f)
		case !l.seen[path]:
			l.seen[path] = true
			l.addEntry(f, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func (l *listing) addEntry(f *file, entry fs.DirEntry) {
	switch {
	case entry.IsDir():
	case entry.Type()&fs.ModeSymlink != 0:
		f.linked, l.links = true, append(l.links, f)
	case !entry.Type().IsRegular():
		f.root.reason, l.files = Special, append(l.files, f)
	case l.rewrite && !f.linked && atomicfile.RemoveLeftover(f.path):
	default:
		info, err := entry.Info()
		f.info, f.err, l.files = info, withoutPath(err), append(l.files, f)
	}
}

func resolve(path string) (string, error) {
	if _, err := os.Stat(path); err != nil { // an empty path would resolve to the working folder
		return "", err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// withoutPath leaves out the resolved path, since the error is shown after the caller's name for it.
func withoutPath(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one is about another file
		return pathErr.Err
	}
	return err
}
