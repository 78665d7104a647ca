// Package dir reads mail from a Maildir, or from a folder into which a mailer writes raw messages.
//
// The first look notes each file's size and time, and so orders the mail that is already there. Those
// files are the backlog: one is opened only when the list is read that far. From then on a look works
// in three steps:
//
//  1. The index reads the names of each folder whose own time has changed, and checks a bounded number
//     of files for writes in place. What is new or has changed becomes an arrival.
//  2. An arrival is split into mails, and judged by how it ends, whether a writer has it open and how
//     long it has been left alone. The look waits a little for those that are not whole yet.
//  3. The mails of whole arrivals go to the top of the list, whatever times their files have.
package dir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// maxCounted is how many files of the backlog Count opens.
const maxCounted = 1000

var errNotFolder = errors.New("it is not a folder")

// A Mailbox is a [source.Mailbox] on one folder.
type Mailbox struct {
	path string

	mu       sync.Mutex
	index    index
	started  bool      // the files that were there at first are known
	listing  bool      // their newest have been read, so any further mail is new
	looked   time.Time // when the last look began
	arriving map[*file]*arrival

	// The list is made of three stretches, from the newest mail to the oldest.
	top     letter    // stands above the linked letters, which have been given out or have arrived lately
	shelf   []*letter // read but not linked, since the backlog may hold newer mail; oldest first
	backlog []stored  // not read; oldest first

	letters map[string]*letter // the linked ones, by ID
	lastID  int
}

// A stored is a file as it was at some time.
type stored struct {
	file  *file
	run   *run
	stamp stamp
}

// isThere reports whether the file was, at the last look, neither missing nor written afresh.
func (s stored) isThere() bool { return !s.run.over && s.file.scan != 0 }

// A letter is one mail.
type letter struct {
	stored
	span
	id       string
	received time.Time
	older    *letter
}

// New returns the Mailbox in the folder at path, which it does not touch yet.
func New(path string) *Mailbox {
	return &Mailbox{path: path, index: newIndex(path), arriving: map[*file]*arrival{}, letters: map[string]*letter{}}
}

// List implements [source.Mailbox]. It may first wait, for little more than a second, for a file that
// is being written. A folder that does not exist is listed as empty, since many mailers make it only
// with their first mail.
func (m *Mailbox) List(ctx context.Context) iter.Seq2[source.Entry, error] {
	return func(yield func(source.Entry, error) bool) {
		for l := &m.top; ; {
			var err error
			switch l, err = m.next(ctx, l); {
			case errors.Is(err, fs.ErrNotExist):
				return
			case err != nil:
				yield(source.Entry{}, m.explain(err))
				return
			case l == nil || !yield(source.Entry{ID: l.id, Received: l.received}, nil):
				return
			}
		}
	}
}

// next returns the mail that arrived before l, or nil if there is none. For the top, it looks first.
func (m *Mailbox) next(ctx context.Context, l *letter) (*letter, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l == &m.top {
		if err := m.look(ctx); err != nil {
			return nil, err
		}
	}
	for {
		if l.older == nil {
			if err := m.linkOlder(ctx, l); err != nil || l.older == nil {
				return nil, err
			}
		}
		switch next := l.older; {
		case next.isThere():
			return next, nil
		case next.run.over && next.older != nil: // the last letter stays, for others may be linked to it
			l.older = next.older
			delete(m.letters, next.id)
		default:
			l = next
		}
	}
}

// linkOlder adds the newest mail of the shelf and the backlog, if there is any, after the last letter.
func (m *Mailbox) linkOlder(ctx context.Context, last *letter) error {
	for len(m.backlog) > 0 {
		if n := len(m.shelf); n > 0 && !m.backlog[len(m.backlog)-1].stamp.time().After(m.shelf[n-1].received) {
			break
		}
		if err := m.readBacklog(ctx); err != nil {
			return err
		}
	}
	if n := len(m.shelf); n > 0 {
		last.older, m.shelf = m.enter(m.shelf[n-1]), m.shelf[:n-1]
	}
	return nil
}

// readBacklog moves the mail of the backlog's newest file to the shelf.
func (m *Mailbox) readBacklog(ctx context.Context) error {
	s := m.backlog[len(m.backlog)-1]
	switch o, err := m.open(ctx, s); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission) && !s.file.namedLikeMail():
	case err != nil:
		return err
	default:
		defer o.os.Close()
		size := o.size
		if o.extends(s.stamp) {
			size = s.stamp.size
		}
		spans, end := o.split(0, size)
		if o.err != nil {
			return o.err
		}
		// Many newer files have been written since, so only an open or unfinished one is in doubt.
		if isWhole(end, o.writers, s.file.folder.maildir, max(time.Since(s.stamp.time()), quietWhenAbrupt)) {
			m.shelve(s, spans)
		} else {
			s.run.over, s.file.mails = true, nil
			m.expect(s.file)
		}
	}
	m.backlog = m.backlog[:len(m.backlog)-1]
	return nil
}

// shelve adds the mails of a file that was there at first. The file's time is that of its last mail.
// For the others the Date header is all there is, and keeps them from passing for as new.
func (m *Mailbox) shelve(s stored, spans []span) {
	letters := make([]*letter, len(spans))
	received := s.stamp.time()
	for i, span := range slices.Backward(spans) {
		if i < len(spans)-1 && !span.date.IsZero() && span.date.Before(received) {
			received = span.date
		}
		letters[i] = &letter{stored: s, span: span, received: received}
	}
	for _, l := range letters {
		i, _ := slices.BinarySearchFunc(m.shelf, l, func(shelved, l *letter) int {
			return cmp.Or(shelved.received.Compare(l.received), compareFiles(shelved.file, l.file), cmp.Compare(shelved.start, l.start))
		})
		m.shelf = slices.Insert(m.shelf, i, l)
	}
}

// enter gives a letter its ID.
func (m *Mailbox) enter(l *letter) *letter {
	m.lastID++
	l.id = strconv.Itoa(m.lastID)
	m.letters[l.id] = l
	return l
}

// Open implements [source.Mailbox].
func (m *Mailbox) Open(ctx context.Context, id string) (io.ReadCloser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.letters[id]
	if l == nil {
		return nil, fs.ErrNotExist
	}
	o, err := m.open(ctx, l.stored)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, m.explain(err)
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(o.r, l.start, l.end-l.start), o.os}, nil
}

// open opens a file if it still holds what it did, even under another name.
func (m *Mailbox) open(ctx context.Context, s stored) (*opened, error) {
	for tries := 1; ; tries++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.run.over {
			return nil, fs.ErrNotExist
		}
		o, err := s.file.open()
		switch {
		case err == nil && !o.stamp.matches(s.stamp) && !o.extends(s.stamp):
			m.expect(s.file)
			return nil, errors.Join(fs.ErrNotExist, o.os.Close())
		case !errors.Is(err, fs.ErrNotExist), tries > 2:
			return o, err
		}
		if err := m.scan(ctx, s.file.scan != 0); err != nil {
			return nil, err
		}
	}
}

// Count returns how many mails the folder holds, and fails if it does not exist. In a large folder, it
// takes each of the oldest files for one mail without opening it.
func (m *Mailbox) Count(ctx context.Context) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.look(ctx)
	for err == nil && len(m.backlog) > 0 && len(m.shelf) < maxCounted {
		err = m.readBacklog(ctx)
	}
	if err != nil {
		return 0, m.explain(err)
	}
	n := 0
	count := func(s stored) {
		if s.isThere() {
			n++
		}
	}
	for l := m.top.older; l != nil; l = l.older {
		count(l.stored)
	}
	for _, l := range m.shelf {
		count(l.stored)
	}
	for _, s := range m.backlog {
		count(s)
	}
	return n, nil
}

func (m *Mailbox) explain(err error) *source.Error {
	name := "the mail folder “" + m.path + "”"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &source.Error{
			Fault:  source.Missing,
			Text:   fmt.Sprintf("The mail folder “%s” does not exist. Check the path; some mailers make the folder only with their first mail.", m.path),
			Causes: []error{source.ErrFolderNotFound},
		}
	case errors.Is(err, errNotFolder), errors.Is(err, syscall.ENOTDIR):
		return source.Unreadable(source.Permanent, name, errNotFolder.Error(), "Give the folder that holds the mail files.", source.ErrFolderNotFound)
	case errors.Is(err, fs.ErrPermission):
		return source.Unreadable(source.Permanent, name, err.Error(), "Let this user read the folder and the mail in it.", err)
	}
	return source.Unreadable(source.Passing, name, err.Error(), "Try again.", err)
}
