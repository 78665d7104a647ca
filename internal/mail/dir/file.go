package dir

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/latchkey/latchkey/internal/mail/mime"
)

const (
	// quiet is how long a file must be left alone before its last mail counts as complete.
	quiet = 200 * time.Millisecond
	// tick does instead where the mail is plainly complete. It is longer than a step of the clock that
	// stamps files, so whatever is written after a mail has been listed gets a later time.
	tick = 20 * time.Millisecond
	// A mail that stops within a line gets patience, which is also the longest that one holds up a look.
	// One that stops within its header or its parts is read only once it has been abandoned.
	patience  = 1500 * time.Millisecond
	abandoned = 10 * time.Second

	headSize = 64 << 10 // enough to tell a mail from any other file
	maxFile  = 256 << 20
)

var (
	errChanged  = errors.New("a file changed while it was being read")
	errTooLarge = fmt.Errorf("is larger than %d MiB", maxFile>>20)

	// trashed matches the flags in a Maildir's name, after a colon or a sign that Windows allows in its place.
	trashed = regexp.MustCompile(`[:;!]2,[A-Z]*T[A-Za-z]*$`)
)

// isPassedOver reports whether a name is that of a hidden, temporary, deleted or data file.
func isPassedOver(name string, maildir bool) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || maildir && trashed.MatchString(name) ||
		hasExtension(name, ".tmp", ".temp", ".part", ".partial", ".crdownload", ".swp", ".bak", ".lock", ".json", ".yaml", ".yml") ||
		hasExtension(name, ".md") && !maildir && !strings.Contains(name, "@") // which is also how Moldova's domains end
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// A file is one state of a regular file in the folder.
type file struct {
	path    string
	key     uint32 // the sum of the name that it had at first
	maildir bool
	stamp   stamp
	written time.Time // its own time, or when it was moved in
	noticed time.Time

	format   format
	spans    []span
	ids      []mailID      // of spans
	wait     time.Duration // see [format.split]
	restored []byte        // if an editor has saved it in another form, the mail as it was sent
	err      error         // why the mail in it cannot be read
	settled  bool          // all its mail has been listed
}

func (f *file) name() string { return filepath.Base(f.path) }

// A stamp tells one state of a file from another.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// age returns how long the file had been left alone at some time. Its own may come from a clock that is ahead.
func (f *file) age(at time.Time) time.Duration { return max(at.Sub(f.written), at.Sub(f.noticed)) }

// isAwaited reports whether the file's last mail may still be being written, and is worth waiting for.
func (f *file) isAwaited(at time.Time) bool { return !f.settled && f.age(at) < min(f.wait, patience) }

// readAt returns at most n bytes of the file, and whether it has changed since it was listed.
func (f *file) readAt(offset, n int64) (data []byte, changed bool, err error) {
	// Without O_NONBLOCK, a FIFO that has taken the file's place would block for good.
	handle, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false, err
	}
	defer handle.Close()
	data = make([]byte, min(n, f.stamp.size-offset))
	read, err := handle.ReadAt(data, offset)
	info, statErr := handle.Stat()
	switch {
	case statErr != nil:
		return nil, false, statErr
	case !info.Mode().IsRegular():
		return nil, false, fs.ErrNotExist
	case errors.Is(err, io.EOF):
		err = nil
	}
	return data[:read], stampOf(info) != f.stamp, err
}

// load finds the file's mails. One that cannot be read counts as one mail if its name or place says so,
// for it may be the one that a caller waits for.
func (f *file) load(before *file) error {
	err := f.split(before)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errTooLarge) {
		if f.format != single || f.maildir || strings.Contains(f.name(), "@") || hasExtension(f.path, ".eml", ".mbox", ".log") {
			f.format, f.spans, f.err = single, []span{{}}, err
		}
		err = nil
	}
	alike := map[uint32]uint32{}
	for _, s := range f.spans {
		id := mailID(s.sum+alike[s.sum])<<32 | mailID(f.key)
		if alike[s.sum]++; f.format == single {
			id = mailID(s.sum)<<32 ^ mailID(f.stamp.modified)
		}
		f.ids = append(f.ids, id)
	}
	return err
}

func (f *file) split(before *file) error {
	size := f.stamp.size
	// If the last mail that it had is still in its place, the file has grown, and the others stand.
	if before != nil && len(before.spans) > 1 && before.restored == nil && size > before.stamp.size && size <= maxFile {
		n := len(before.spans) - 1
		data, _, err := f.readAt(before.spans[n].start, size)
		spans, wait := before.format.split(data, before.spans[n].start)
		if err == nil && len(spans) > 0 && spans[0].sum == before.spans[n].sum {
			f.format, f.spans, f.wait = before.format, slices.Concat(before.spans[:n], spans), wait
			return nil
		}
	}

	data, _, err := f.readAt(0, headSize)
	head := mime.AsSent(data)
	// Separators count only where their mailer would write them, since any other mail's text may hold the same.
	switch {
	case err != nil:
		return err
	case f.maildir || hasExtension(f.path, ".eml"):
	case bytes.HasPrefix(head, []byte("From ")):
		f.format = mbox
	case hasExtension(f.path, ".log"):
		f.format = django
	case strings.Contains(f.name(), "@"):
		f.format = rails
	}
	headWillDo := f.format == single && bytes.Equal(head, data) && f.age(f.noticed) > abandoned
	if size > headSize && !headWillDo && readHeader(head).isMail() {
		if size > maxFile {
			return fmt.Errorf("%s %w", f.name(), errTooLarge)
		}
		data, _, err = f.readAt(0, size)
		head = mime.AsSent(data)
	}
	if f.spans, f.wait = f.format.split(head, 0); len(f.spans) == 0 {
		return err
	}
	if f.maildir && f.wait != abandoned { // its mail is written elsewhere, and moved in when it is complete
		f.wait = tick
	}
	if headWillDo {
		f.spans[0].end = size
	} else if !bytes.Equal(head, data) {
		f.restored = head
	}
	return err
}

// read returns a mail, or at least limit bytes of it.
func (f *file) read(s span, limit int64) ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	if f.format != single {
		limit = maxFile // so that its sum can be checked
	}
	raw, changed, err := f.readAt(min(s.start, f.stamp.size), min(s.end-s.start, 2*limit))
	if f.restored != nil {
		raw = f.restored[s.start:s.end]
	}
	if changed && f.format != single && f.restored == nil {
		spans, _ := f.format.split(raw, 0)
		changed = len(spans) == 0 || spans[0].sum != s.sum
	}
	switch {
	case changed || errors.Is(err, fs.ErrNotExist):
		return nil, errChanged
	case bytes.HasPrefix(raw, []byte("X-Sender:")) && readHeader(raw).Get("X-Receiver") != "":
		// In its pickup folder, .NET doubles a dot that starts a line, as it would for SMTP.
		return bytes.ReplaceAll(raw, []byte("\n.."), []byte("\n.")), err
	}
	return raw, err
}
