package artifact

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/latchkey/latchkey/internal/atomicfile"
)

// A file is one entry under the job's paths, and what became of it.
type file struct {
	name   string      // as the caller knows it
	own    string      // the part of the name that would be uploaded: what lies below the given path
	path   string      // absolute, and without links
	info   fs.FileInfo // as it stood when it was last searched; nil unless it is a regular file
	linked bool        // it lies outside the paths, and a link leads to it

	isWhole   bool // it has been read through, and nothing in it is damaged
	root      part
	rewritten bool
	err       error
}

// clean searches f and, if the job is to and there is need, rewrites it.
func (j *job) clean(ctx context.Context, f *file) {
	if f.err != nil {
		return
	}
	var forbidden Reason
	if j.isProtected(f) {
		forbidden = Protected
	} else if f.linked {
		forbidden = Link
	}
	f.root.name = f.name
	f.err = j.read(ctx, f, func(w *walk, content io.Reader) error {
		return w.search(finder{w, j.rewrite && f.isWhole && forbidden == ""}, &f.root, content)
	})
	switch {
	case f.err != nil || !f.root.needsRewrite():
	case forbidden != "":
		f.root.reason = forbidden
	case j.rewrite:
		f.err = j.rewriteFile(ctx, f)
		f.rewritten = f.err == nil
		if errors.Is(f.err, atomicfile.ErrInUse) {
			f.root.reason, f.err = InUse, nil
		}
		return
	}
	if j.rewrite {
		j.progress.add(f.info.Size())
	}
}

func (j *job) rewriteFile(ctx context.Context, f *file) error {
	rewrite := func(dst io.Writer, sameLength bool) error {
		buffered := bufio.NewWriterSize(dst, bufferSize)
		err := j.read(ctx, f, func(w *walk, content io.Reader) error {
			return rewriter{walk: w, sameLength: sameLength}.rewrite(&f.root, content, buffered)
		})
		return cmp.Or(err, buffered.Flush())
	}
	if !j.isLiveLog(&f.root) {
		mayOverwrite := j.inPlace && f.root.format == textFormat
		err := atomicfile.Replace(f.path, f.info, func(dst io.Writer) error { return rewrite(dst, false) })
		if !mayOverwrite || !errors.Is(err, atomicfile.ErrInUse) && !errors.Is(err, atomicfile.ErrChanged) {
			return err
		}
	}
	log, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return withoutPath(err)
	}
	return errors.Join(rewrite(overwriter(log), true), log.Close())
}

// isLiveLog reports whether p is overwritten in place even if nothing has it open just now: a logger may
// open its file for each line, and a page may log any bytes.
func (j *job) isLiveLog(p *part) bool {
	return j.inPlace && p.label == "" && p.format <= binaryFormat && filepath.Ext(p.name) == ".log"
}

// read makes one walk over f.
func (j *job) read(ctx context.Context, f *file, pass func(*walk, io.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &walk{job: j, ctx: ctx}
	src := &source{walk: w, uncounted: f.info.Size()}
	defer func() { j.progress.add(src.uncounted) }()

	var err error
	if src.file, err = os.Open(f.path); err != nil {
		return withoutPath(err)
	}
	defer src.file.Close()
	info, err := src.file.Stat()
	if err != nil {
		return withoutPath(err)
	}
	if !os.SameFile(info, f.info) { // a link may have taken its place
		return atomicfile.ErrChanged
	}
	f.info, src.size = info, info.Size()
	err = pass(w, io.NewSectionReader(src, 0, info.Size()))
	return cmp.Or(w.err(), err)
}

// A source is an open file that tells the walk and the job's progress how much of it is read.
type source struct {
	*walk
	file      *os.File
	size      int64
	uncounted int64 // what this walk has yet to add to the progress
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.err(); err != nil {
		return 0, err
	}
	n, err := s.file.ReadAt(p, offset)
	s.packed = min(s.packed+int64(n), s.size) // the members of a zip may overlap
	counted := min(int64(n), s.uncounted)
	s.uncounted -= counted
	s.progress.add(counted)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.fail(withoutPath(err))
	}
	return n, err
}
