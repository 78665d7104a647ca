package runfolder

import (
	"os"
	"path/filepath"
	"slices"
)

// Records returns the folders of the runs that are under way, or ended within the last day. It removes
// the older ones.
func Records() []Folder {
	var found []Folder
	for _, home := range homes() {
		if checkPrivate(home) == nil {
			found = append(found, runs(home)...)
		}
	}
	return found
}

// runs returns the runs in home, and removes the expired ones.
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

// Covers reports whether the run worked in this working directory, or was to clean any of paths.
func (f Folder) Covers(paths []string) bool {
	return f.about.WorkDir == resolved(".") || f.WasToClean(paths)
}

// WasToClean reports whether the run was to clean any of paths, or a part of one.
func (f Folder) WasToClean(paths []string) bool { return overlap(f.about.Paths, allResolved(paths)) }

// IsNear reports whether the run worked in a folder above or below any of paths, and so may have left
// credentials there.
func (f Folder) IsNear(paths []string) bool {
	return overlap([]string{f.about.WorkDir}, allResolved(paths))
}

// Files returns the files of the run that masking would spoil.
func (f Folder) Files() []string { return []string{filepath.Join(f.run, aboutFile), f.journalPath()} }

func overlap(these, those []string) bool {
	return slices.ContainsFunc(these, func(a string) bool {
		return slices.ContainsFunc(those, func(b string) bool { return holds(a, b) || holds(b, a) })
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

func allResolved(paths []string) []string {
	var all []string
	for _, path := range paths {
		all = append(all, resolved(path))
	}
	return all
}

// resolved returns the absolute path without symbolic links, as far as it exists.
func resolved(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
