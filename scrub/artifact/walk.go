package artifact

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
)

// ErrLimit is matched by the error for a file that is nested too deeply, unpacks to too much or has
// too many members. Such a file is left as it is. The error's text gives the limit.
var ErrLimit = errors.New("over a limit")

// The limits for one file.
const (
	maxNesting    = 8         // archives and base64, one inside another
	freeExpansion = 256 << 20 // bytes that it may unpack to, whatever its size
	maxExpansion  = 500       // further bytes for each of its own that has been read
	maxMembers    = 200_000   // at all levels together
)

const bufferSize = 32 << 10

// A walk is one pass over one file. It tells what format the file has, hands it to a [use], and
// keeps the limits while that goes down into all that the file contains.
type walk struct {
	*job
	ctx     context.Context
	failure error // see fail

	metDamage        bool
	nesting, members int
	packed, unpacked int64 // bytes read from the file, and from the archives in it
}

// A use is what a walk is for. There are three: a [learner], a [finder] and a [rewriter].
type use interface {
	text(p *part, src *bufio.Reader) error
	wideText(p *part, src *bufio.Reader) error // UTF-16 or UTF-32
	binary(p *part, src *bufio.Reader) error
	archive(p *part, a archive) error
}

// An archive is an open zip, gzip or tar. Only one of its methods may be called.
type archive interface {
	// each calls do with the members in order.
	each(do func(member) error) error
	// repack writes the archive to dst with the changes that r has for it.
	repack(dst io.Writer, r repacker) error
}

// A member is an entry of an archive.
type member struct {
	index   int
	name    string   // empty for what has no name of its own, such as the content of a gzip
	header  []string // the texts that stand beside the content: names and comments
	content io.Reader
	reason  Reason // why the content cannot be read, if so
	sparse  bool   // it has holes, which a rewrite would fill in
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferSize) }}

// visit hands the content of p to the method of u that is for its format.
func (w *walk) visit(u use, p *part, content io.Reader) error {
	src := readers.Get().(*bufio.Reader)
	defer readers.Put(src)
	src.Reset(&stickyReader{r: content})
	defer src.Reset(nil)

	head, _ := src.Peek(sniffLen) // the next read meets any error again
	switch p.format = sniff(p, head); p.format {
	case textFormat:
		return u.text(p, src)
	case utf16Format, utf32Format:
		return u.wideText(p, src)
	case gzipFormat:
		return w.nested(func() error { return u.archive(p, gzipArchive{w, src}) })
	case tarFormat:
		return w.nested(func() error { return u.archive(p, tarArchive{w, src}) })
	case zipFormat:
		whole, ok := content.(*io.SectionReader)
		if !ok { // the list of members is at the end
			spooled := spool{walk: w}
			defer spooled.discard()
			if _, err := src.WriteTo(&spooled); err != nil {
				return err
			}
			whole = spooled.reader()
		}
		return w.nested(func() error { return u.archive(p, w.openZip(whole)) })
	default:
		return u.binary(p, src)
	}
}

// search is like visit for a use that only reads. A fault in the content marks p as damaged, and
// leaves the rest of the file to be done.
func (w *walk) search(u use, p *part, content io.Reader) error {
	if err := w.visit(u, p, content); err != nil && w.err() == nil {
		p.reason, w.metDamage = Damaged, true
		maps.DeleteFunc(p.members, func(_ int, member *part) bool { return member.secrets() == 0 })
	}
	return w.err()
}

// fail records and returns an error that is no fault of the content, such as a full disk. It ends the
// walk, whatever the decoders that it passes through make of it.
func (w *walk) fail(err error) error {
	w.failure = cmp.Or(w.failure, err)
	return err
}

// err returns why the walk cannot go on, or nil.
func (w *walk) err() error { return cmp.Or(w.ctx.Err(), w.failure) }

func (w *walk) overLimit(format string, args ...any) error {
	return w.fail(fmt.Errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...)))
}

// nested calls open one level further down.
func (w *walk) nested(open func() error) error {
	if w.nesting == maxNesting {
		return w.overLimit("it is nested more than %d levels deep", maxNesting)
	}
	w.nesting++
	defer func() { w.nesting-- }()
	return open()
}

func (w *walk) countMembers(n int) error {
	if w.members += n; w.members > maxMembers {
		return w.overLimit("it has more than %d members", maxMembers)
	}
	return nil
}

// unpacking returns r, a member's content, and holds it to the file's limit of expansion.
func (w *walk) unpacking(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := w.err(); err != nil {
			return 0, err
		}
		if w.unpacked > freeExpansion+maxExpansion*w.packed {
			return 0, w.overLimit("it unpacks to more than %d MiB plus %d times its size", freeExpansion>>20, maxExpansion)
		}
		n, err := r.Read(p)
		w.unpacked += int64(n)
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// A stickyReader repeats its first error, which a bufio.Reader's Peek would otherwise use up.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

// move is io.CopyN for bytes that have been peeked at.
func move(dst io.Writer, src *bufio.Reader, n int) error {
	text, _ := src.Peek(n)
	_, err := dst.Write(text)
	_, _ = src.Discard(n)
	return err
}
