package dir

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/latchkey/latchkey/internal/mail/mime"
)

// How long a file must have been left alone before it is read as whole.
const (
	// tick is longer than one step of the clock that stamps files. Once it has passed, any further write
	// gets a later stamp, by which another process can tell it from what was there before a mark.
	tick = 20 * time.Millisecond

	quietWhenClosed = 100 * time.Millisecond // no writer has it open, but one may open it again
	quietWhenUnsure = 500 * time.Millisecond // the system cannot tell whether a writer has it open
	quietWhenAbrupt = time.Second
	quietWhenStuck  = 10 * time.Second // it is open or unfinished, and may stay so
)

// maxRestored is the largest file that is read whole to undo what saving has done to it.
const maxRestored = 64 << 20

// A stamp tells one state of a file or a folder from another.
type stamp struct {
	size     int64
	modified int64  // in nanoseconds since 1970
	inode    uint64 // 0 where the system has none
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), inodeOf(info)}
}

// matches leaves out the inode, which some network file systems make up afresh.
func (s stamp) matches(other stamp) bool { return s.size == other.size && s.modified == other.modified }

// time is never as early as 1970 began, which is what some archives give to all their files.
func (s stamp) time() time.Time { return time.Unix(0, max(s.modified, int64(time.Second))) }

// writers is whether any process has a file open for writing.
type writers int

const (
	writersUnknown writers = iota
	noWriter
	someWriter
)

// A file is a regular file that has been seen in a folder. It stays the same when it is renamed.
type file struct {
	folder *folder
	name   string
	named  time.Time // see [folder.namedTime]
	scan   int       // the last scan of its folder that saw it; 0 while it is missing
	seen   stamp     // as it was last seen
	taken  stamp     // as it was when its mail was last listed, or left for later in the backlog
	mails  *run      // nil if it has none yet
}

// A run is the mails that have been added to one file, one after another.
type run struct {
	over bool // the file has been deleted or written afresh
}

func (f *file) path() string { return filepath.Join(f.folder.path, f.name) }

// namedLikeMail reports whether a file's name or place says that it holds mail.
func (f *file) namedLikeMail() bool {
	return f.folder.maildir || strings.Contains(f.name, "@") || hasExtension(f.name, ".eml", ".mbox", ".log")
}

// isPassedOver reports whether a name is that of a hidden, temporary or data file.
func isPassedOver(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") ||
		hasExtension(name, ".tmp", ".temp", ".part", ".partial", ".crdownload", ".swp", ".bak", ".lock", ".json", ".yaml", ".yml", ".md")
}

func hasExtension(name string, extensions ...string) bool {
	extension := filepath.Ext(name)
	for _, e := range extensions {
		if strings.EqualFold(e, extension) {
			return true
		}
	}
	return false
}

// An opened is a file that is open for reading.
type opened struct {
	*content
	os      *os.File
	stamp   stamp
	writers writers
}

// open opens a file. The error matches [fs.ErrNotExist] if no regular file has its name any more.
func (f *file) open() (*opened, error) {
	// Without O_NONBLOCK, a FIFO that has taken the file's place would block for good.
	handle, err := os.OpenFile(f.path(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	// Asked before the size is read, so that no writer can finish unnoticed between the two.
	o := &opened{os: handle, writers: writersOf(handle)}
	info, err := handle.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fs.ErrNotExist
	}
	if err == nil {
		o.stamp = stampOf(info)
		err = o.load(f)
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return o, nil
}

// load sets the content. That of a file which an editor has saved in another encoding is restored in memory.
func (o *opened) load(f *file) error {
	o.content = &content{r: o.os, size: o.stamp.size}
	head := o.text(0, 1<<10)
	switch restored := mime.AsSent([]byte(head)); {
	case o.err != nil:
		return o.err
	case string(restored) != head && fieldName.Match(restored) && o.size <= maxRestored:
		raw := make([]byte, o.size)
		n, err := o.os.ReadAt(raw, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		raw = mime.AsSent(raw[:n])
		o.content = &content{r: bytes.NewReader(raw), size: int64(len(raw))}
	case !f.folder.maildir:
		o.format = formatOf(f.name, head)
	}
	return nil
}

// extends reports whether the file is as it once was, but for mail that has been appended.
func (o *opened) extends(old stamp) bool {
	return o.stamp.inode == old.inode && o.stamp.size > old.size && o.continuesAt(old.size)
}

// isWhole reports whether the last mail of a file can be taken as complete, given how it ends and for
// how long the file has been left alone.
func isWhole(end ending, w writers, maildir bool, quiet time.Duration) bool {
	switch {
	case end == sealed && w == someWriter:
		return quiet >= quietWhenClosed
	case end == sealed:
		return quiet >= tick
	case w == someWriter:
		return end == plausible && quiet >= quietWhenStuck
	case end == unfinished:
		return quiet >= quietWhenStuck
	case maildir: // mail is written elsewhere, and moved in when it is complete
		return quiet >= tick
	case end == abrupt:
		return quiet >= quietWhenAbrupt
	case w == noWriter:
		return quiet >= quietWhenClosed
	}
	return quiet >= quietWhenUnsure
}
