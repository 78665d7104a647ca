package dir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// coarseTick is the step of the coarsest clock that stamps files, that of FAT.
	coarseTick = 2 * time.Second
	// A folder whose stamp has not changed is scanned even so, in case a cache or a clock has hidden a
	// change: each second, or so seldom that it takes no more than this share of the time.
	rescanShare = 200

	// Writing to a file does not change its folder's stamp. Each look therefore checks the files that were
	// written last, and some of the others in turn.
	recentFiles = 64
	sweptFiles  = 192
)

// A folder is the root, or a Maildir's new or cur.
type folder struct {
	path    string
	maildir bool
	stamp   stamp     // at the last scan
	due     time.Time // for a scan, whatever its stamp
	scans   int
	files   []*file // as of the last scan
}

// key returns what a file of that name is known by. A Maildir's reader moves mail from new to cur, and
// keeps flags after a colon in its name, or after a sign that Windows allows in its place.
func (d *folder) key(name string) string {
	if !d.maildir {
		return name
	}
	if i := strings.IndexAny(name, ":;!"); i >= 0 && strings.HasPrefix(name[i+1:], "2,") {
		name = name[:i]
	}
	return "/" + name
}

// namedTime returns the time of delivery in a Maildir's name, such as 1700000000.M4071P52.host, where
// the microseconds follow the M. It is zero for any other file.
func (d *folder) namedTime(name string) time.Time {
	if !d.maildir {
		return time.Time{}
	}
	digits, rest, _ := strings.Cut(name, ".")
	unique, _, _ := strings.Cut(rest, ".")
	_, afterM, _ := strings.Cut(unique, "M")
	seconds, secondsErr := strconv.ParseInt(digits, 10, 64)
	micro, microErr := strconv.ParseInt(strings.TrimSuffix(afterM, strings.TrimLeft(afterM, "0123456789")), 10, 64)
	if secondsErr != nil || microErr != nil {
		return time.Time{}
	}
	return time.Unix(seconds, micro*int64(time.Microsecond))
}

// An index knows the files in the folders, and finds out cheaply which of them have changed.
type index struct {
	folders []*folder // the root comes first, and new before cur, so that a move between them hides no mail
	files   map[string]*file
	recent  []*file
	swept   int // how far the turn has come among the root's files

	// The files that went missing in this look and in the one before, which may turn up under a new name.
	missing, missingBefore map[stamp][]*file
}

func newIndex(root string) index {
	return index{
		folders: []*folder{{path: root}, {path: filepath.Join(root, "new"), maildir: true}, {path: filepath.Join(root, "cur"), maildir: true}},
		files:   map[string]*file{},
	}
}

// scan brings the names up to date, and calls added for each new file. With force, it takes no folder's
// stamp on trust.
func (x *index) scan(ctx context.Context, force bool, added func(*file)) error {
	for _, files := range x.missingBefore {
		for _, f := range files {
			if f.mails != nil {
				f.mails.over = true
			}
		}
	}
	x.missingBefore, x.missing = x.missing, nil

	for _, d := range x.folders {
		info, err := os.Stat(d.path)
		if err == nil && !info.IsDir() {
			err = errNotFolder
		}
		if err == nil && (force || stampOf(info) != d.stamp || !time.Now().Before(d.due)) {
			err = x.scanFolder(ctx, d, stampOf(info), added)
		}
		switch absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotFolder); {
		case absent && d.maildir:
			d.stamp = stamp{}
			x.match(d, nil)
		case err != nil:
			d.stamp = stamp{}
			return err
		}
	}
	return nil
}

func (x *index) scanFolder(ctx context.Context, d *folder, now stamp, added func(*file)) error {
	// A file that is added within the same tick would leave the stamp as it is.
	age := time.Since(now.time())
	if now != d.stamp {
		if err := sleep(ctx, min(tick-age, tick)); err != nil {
			return err
		}
	}
	began := time.Now()
	names, err := readNames(d.path)
	if err != nil {
		return err
	}
	unknown := x.match(d, names)
	d.due = began.Add(max(time.Second, rescanShare*time.Since(began)))
	if isCoarse := now.time().Nanosecond() == 0; isCoarse && age.Abs() < coarseTick {
		d.due = began
	}
	d.stamp = now

	for _, name := range unknown {
		info, err := os.Lstat(filepath.Join(d.path, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case info.Mode().IsRegular():
			if f, isNew := x.add(d, name, stampOf(info)); isNew {
				added(f)
			}
		}
	}
	return nil
}

func readNames(path string) ([]string, error) {
	d, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Readdirnames(0)
}

// match finds the known files among a folder's names, notes which have gone missing, and returns the
// other names.
func (x *index) match(d *folder, names []string) (unknown []string) {
	d.scans++
	present := make([]*file, 0, len(names))
	for _, name := range names {
		switch f := x.files[d.key(name)]; {
		case f != nil:
			f.folder, f.name, f.scan = d, name, d.scans
			present = append(present, f)
		case !isPassedOver(name):
			unknown = append(unknown, name)
		}
	}
	for _, f := range d.files {
		if f.folder == d && f.scan != d.scans && f.scan != 0 {
			f.scan = 0
			delete(x.files, d.key(f.name))
			if x.missing == nil {
				x.missing = map[stamp][]*file{}
			}
			x.missing[f.seen] = append(x.missing[f.seen], f)
		}
	}
	d.files = present
	return unknown
}

// add enters a file under a name that was not known. It is not new if it has only been renamed.
func (x *index) add(d *folder, name string, seen stamp) (f *file, isNew bool) {
	f, isNew = &file{seen: seen}, true
	for _, missing := range []map[stamp][]*file{x.missing, x.missingBefore} {
		if alike := missing[seen]; isNew && len(alike) > 0 {
			f, missing[seen], isNew = alike[0], alike[1:], false
		}
	}
	f.folder, f.name, f.named, f.scan = d, name, d.namedTime(name), d.scans
	x.files[d.key(name)] = f
	d.files = append(d.files, f)
	return f, isNew
}

// mayReturn reports whether a missing file would still be known if it turned up.
func (x *index) mayReturn(f *file) bool {
	return slices.Contains(x.missing[f.seen], f) || slices.Contains(x.missingBefore[f.seen], f)
}

// written notes that a file has been written lately, which makes it likely to be written again.
func (x *index) written(f *file) {
	x.recent = slices.DeleteFunc(x.recent, func(other *file) bool { return other == f })
	x.recent = append(x.recent[max(0, len(x.recent)+1-recentFiles):], f)
}

// sweep calls changed for the files that have been written in place, of those whose turn it is.
func (x *index) sweep(changed func(*file)) {
	check := func(f *file) {
		if f.scan == 0 {
			return
		}
		// An error will show when the folder is scanned, or the file is opened.
		if info, err := os.Lstat(f.path()); err == nil && !stampOf(info).matches(f.seen) {
			changed(f)
		}
	}
	files := x.folders[0].files
	for range min(sweptFiles, len(files)) {
		x.swept = (x.swept + 1) % len(files)
		check(files[x.swept])
	}
	for _, f := range x.recent {
		if len(files) > sweptFiles || f.folder.maildir {
			check(f)
		}
	}
}

// sleep returns early, with an error, if ctx ends.
func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
