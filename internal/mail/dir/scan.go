package dir

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

var errNotFolder = errors.New("it is not a folder")

// scan reads the files that are new or have changed.
func (s *Source) scan(ctx context.Context) error {
	began, files := time.Now(), make(map[string]*file, len(s.files))
	for _, sub := range []string{"", "new", "cur"} { // new before cur, so that a move between them hides no mail
		folder := filepath.Join(s.path, sub)
		infos, changed, err := readFolder(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && (sub == "" || !errors.Is(err, errNotFolder)) {
			return err
		}
		for _, info := range infos {
			path := folder + string(filepath.Separator) + info.Name()
			before := s.files[path]
			if before != nil && before.stamp == stampOf(info) && before.err == nil {
				files[path] = before
				continue
			}
			if !info.Mode().IsRegular() || isPassedOver(info.Name(), sub != "") {
				continue
			}
			f := &file{path: path, maildir: sub != "", stamp: stampOf(info), written: info.ModTime(), noticed: time.Now()}
			if f.written.Before(s.notBefore) && changed.After(f.written) { // it was moved in
				f.written = changed
			}
			if f.key = crc32.ChecksumIEEE([]byte(info.Name())); before != nil {
				f.key = before.key
			}
			if err := cmp.Or(ctx.Err(), f.load(before)); err == nil {
				files[path] = f
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	s.stopwatch.Record(time.Since(began))
	s.adopt(files, began)
	return nil
}

// adopt takes the result of a scan, and finds the listed mails in its files.
func (s *Source) adopt(files map[string]*file, scanned time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = map[stamp]*file{}
	for path, f := range s.files {
		if files[path] == nil {
			s.lost[f.stamp] = f
		}
	}
	s.files, s.scanned = files, scanned
	for _, f := range files {
		if old := s.lost[f.stamp]; old != nil && !f.settled && slices.EqualFunc(f.spans, old.spans, sameSum) { // it was renamed
			f.key, f.ids = old.key, old.ids
		}
		for i, id := range f.ids {
			if l := s.known[id]; l != nil && !s.has(l) {
				l.file, l.index = f, i
			}
		}
	}
}

func sameSum(a, b span) bool { return a.sum == b.sum }

// has reports whether the last scan found a mail.
func (s *Source) has(l *letter) bool { return s.files[l.file.path] == l.file }

// readFolder returns the entries of a folder, and when it last changed.
func readFolder(path string) (entries []fs.FileInfo, changed time.Time, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return nil, changed, errNotFolder
	} else if err != nil {
		return nil, changed, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, changed, err
	}
	defer folder.Close()
	entries, err = folder.Readdir(0)
	return entries, info.ModTime(), err
}
