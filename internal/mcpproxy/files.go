package mcpproxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/latchkey/latchkey/scrub/artifact"
)

const (
	// sweepEvery is how soon a file is masked that no result names, such as the session log.
	sweepEvery = time.Second
	// clockSlack is how far a file's time may lag behind the clock.
	clockSlack = 20 * time.Millisecond
	// maxPage is the largest file that the run learns from.
	maxPage = 32 << 20
)

// savedState matches the start of Playwright's storage state.
var savedState = pattern(`^\s*\{\s*"cookies"\s*:\s*\[`)

// files masks the files that the server writes. A page can put any name into a result, and masking the
// user's own file would destroy it, so a file counts as the server's only if it
//
//   - is named by a call or its result and has changed during that call, or
//   - lies in one of the server's folders and has changed since the start.
//
// A call masks the first kind, and a sweep in the background both. Downloads and saved states are the user's.
type files struct {
	Config
	began           time.Time
	downloadsBeside atomic.Bool // the server puts downloads into its output folder

	masking sync.Mutex // held while a file is masked

	mu           sync.Mutex
	workspaces   []string // what relative names are resolved against
	folders      []folder
	seen         map[string]file
	calls        []*call // under way
	hasAbandoned bool    // a call was given up, so no result may name its snapshot
}

// A file is what is known of one of the server's files.
type file struct {
	since      time.Time // from when a change counts
	isSnapshot bool
	masked     stamp // how it was just before it was last masked
}

type stamp struct{ size, modified, learnt int64 }

func newFiles(c Config) *files {
	dir, _ := filepath.Abs(c.Command.Dir)
	f := &files{Config: c, began: time.Now(), workspaces: []string{dir}, folders: foldersOf(c.Command, dir), seen: map[string]file{}}
	for _, name := range c.Folders {
		path := resolve(dir, name)
		if !slices.ContainsFunc(f.folders, func(known folder) bool { return known.isOutput && known.path == path }) {
			f.folders = append(f.folders, folder{path: path})
		}
	}
	return f
}

// addWorkspace notes the roots that a client gives the server. The server works in the first.
func (f *files) addWorkspace(roots *value) {
	if len(roots.list()) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if dir := resolve(f.workspaces[0], roots.list()[0].get("uri").text()); !slices.Contains(f.workspaces, dir) {
		f.workspaces = append(f.workspaces, dir)
		f.folders = append(f.folders, folder{path: filepath.Join(dir, playwrightFolder), isOutput: true})
	}
}

// watch keeps the sweep from a call's new files, which the call has to see first, until done is called.
func (f *files) watch(c *call) (done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, c)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.calls = slices.DeleteFunc(f.calls, func(other *call) bool { return other == c })
	}
}

// abandon is for a call that was given up. The server may yet write the file that it asked for.
func (f *files) abandon(c *call) {
	paths := f.pathsOf(c.files...)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hasAbandoned = true
	for _, path := range paths {
		f.seen[path] = file{since: c.began}
	}
}

func (f *files) pathsOf(names ...string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var paths []string
	for _, name := range names {
		for _, dir := range f.workspaces {
			paths = append(paths, resolve(dir, name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// writtenBy returns the files that a call or its result names, and that are the server's.
func (f *files) writtenBy(c *call, r report) []string {
	return slices.DeleteFunc(f.pathsOf(slices.Concat(c.files, r.files)...), func(path string) bool {
		since := c.began
		if playwrightFile().MatchString(filepath.Base(path)) {
			since = f.began // a line of the console's log is named only in the next result
		}
		info, err := os.Stat(path)
		return err != nil || !changedSince(info, since)
	})
}

// snapshotOf returns the text of the snapshot that a call has written to a file, if any.
func (f *files) snapshotOf(c *call, r report) string {
	for _, path := range f.writtenBy(c, r) {
		if slices.Contains(f.pathsOf(r.snapshot), path) {
			return readText(path)
		}
	}
	return ""
}

// learn has the run learn from the files of a call.
func (f *files) learn(c *call, r report) {
	for _, path := range f.writtenBy(c, r) {
		isSnapshot := slices.Contains(f.pathsOf(r.snapshot), path)
		f.mu.Lock()
		f.seen[path] = file{since: f.began, isSnapshot: isSnapshot, masked: f.seen[path].masked}
		f.mu.Unlock()
		if !strings.HasPrefix(filepath.Base(path), "console-") { // that only grows, and would be read again with each call
			c.note(f.Run.Enrol(readText(path)))
		}
	}
}

// mask masks the files of a call. If it cannot, the result must not be shown.
func (f *files) mask(c *call, r report) error {
	for _, path := range f.writtenBy(c, r) {
		if !f.maskIfChanged(path) {
			return errors.New("the call was carried out, but its result is withheld: " +
				"it names a file that may hold a secret and could not be masked. Go on without that file")
		}
	}
	return nil
}

// keepClean sweeps until ctx ends.
func (f *files) keepClean(ctx context.Context) {
	for ticks := time.Tick(sweepEvery); ; {
		select {
		case <-ticks:
			f.sweep()
		case <-ctx.Done():
			return
		}
	}
}

// sweep masks the files that have changed, and all of them once the run has learnt more. It holds no lock
// while it lists them, so that thousands of files slow no call.
func (f *files) sweep() {
	f.mu.Lock()
	folders, workspaces, paths := f.folders, f.workspaces, maps.Clone(f.seen)
	f.mu.Unlock()
	for _, dir := range folders {
		if dir.only == nil && (dir.isOutput && f.downloadsBeside.Load() || isShared(dir.path, workspaces)) {
			dir.only = playwrightFile().MatchString
		}
		list(dir, folders, func(path string) { paths[path] = file{} })
	}
	for path := range paths {
		info, err := os.Stat(path)
		f.mu.Lock()
		known, isSeen := f.seen[path]
		if !isSeen {
			known = file{since: f.began, isSnapshot: filepath.Ext(path) == ".yml"}
		}
		isDue := err == nil && changedSince(info, known.since) && known.masked != f.stampOf(info) &&
			(isSeen && !known.isSnapshot || !slices.ContainsFunc(f.calls, func(c *call) bool { return changedSince(info, c.began) }))
		if isDue {
			f.seen[path] = known
		}
		// Not every file is learnt from. Another run may share the folder, and its key would be masked
		// before it has seen it.
		isOrphan := f.hasAbandoned && known.masked == stamp{}
		f.mu.Unlock()
		if isDue && isOrphan {
			f.Run.Enrol(readText(path))
		}
		if isDue {
			f.maskIfChanged(path)
		}
	}
}

// list calls found for each file in dir. It leaves a folder inside it that is listed by itself.
func list(dir folder, all []folder, found func(path string)) {
	entries, _ := os.ReadDir(dir.path) // it is missing until the server first needs it
	for _, entry := range entries {
		switch path := filepath.Join(dir.path, entry.Name()); {
		case dir.only != nil && !dir.only(entry.Name()):
		case entry.Type().IsRegular():
			found(path)
		case entry.IsDir() && !slices.ContainsFunc(all, func(other folder) bool { return other.isOutput && other.path == path }):
			list(folder{path: path}, all, found)
		}
	}
}

// isShared reports whether others than the server are sure to write to a folder.
func isShared(folder string, workspaces []string) bool {
	home, _ := os.UserHomeDir()
	return slices.ContainsFunc(append([]string{home, os.TempDir()}, workspaces...), func(dir string) bool {
		inside, err := filepath.Rel(folder, dir)
		return err == nil && filepath.IsLocal(inside)
	})
}

func changedSince(info fs.FileInfo, since time.Time) bool {
	if since = since.Add(-clockSlack); info.ModTime().Nanosecond() == 0 {
		since = since.Truncate(2 * time.Second) // the file system counts whole seconds
	}
	return info.Mode().IsRegular() && !info.ModTime().Before(since)
}

func (f *files) stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), f.Journal.count.Load()}
}

// maskIfChanged reports whether the file is now rid of secrets, and logs why not.
func (f *files) maskIfChanged(path string) bool {
	f.masking.Lock()
	defer f.masking.Unlock()
	info, err := os.Stat(path)
	if err != nil {
		return true
	}
	f.mu.Lock()
	known := f.seen[path]
	known.masked = f.stampOf(info)
	f.seen[path] = known
	f.mu.Unlock()
	if err := f.maskFile(path, info, known.isSnapshot); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.say(fmt.Sprintf("%s may hold a secret: %v", path, err))
		return false
	}
	return true
}

func (f *files) maskFile(path string, info fs.FileInfo, isSnapshot bool) error {
	isKept := slices.ContainsFunc(f.Keep, func(kept string) bool {
		keptInfo, err := os.Stat(kept)
		return err == nil && os.SameFile(info, keptInfo)
	})
	if isKept || savedState().Match(readStart(path, 64)) {
		return nil
	}
	// A snapshot is masked as a result is, which leaves its refs whole and hides a code in boxes.
	if isSnapshot {
		if text := readText(path); text != "" {
			if masked := f.Run.Mask(text); masked != text {
				return os.WriteFile(path, []byte(masked), info.Mode())
			}
			return nil
		}
	}
	report, err := artifact.Clean(context.Background(), f.Run.Scrubber(), []string{path}, artifact.InPlace(), artifact.AllowUnread())
	if err == nil && report.Leaks() {
		return errors.New("it is of a kind that cannot be rewritten")
	}
	return err
}

// readText returns "" for a file that is not text, or is too large.
func readText(path string) string {
	data := readStart(path, maxPage+1)
	if len(data) > maxPage || bytes.IndexByte(data, 0) >= 0 {
		return ""
	}
	return string(data)
}

func readStart(path string, limit int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return data
}
