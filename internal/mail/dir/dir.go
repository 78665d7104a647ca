// Package dir reads mail from a Maildir, or from a folder into which a mailer writes raw messages.
//
// A look lists the folder, and splits each file that is new or has changed into its mails. It waits a
// moment for a file that may still be being written. The new mails then go to the end of the list, in
// the order of their times, and each gets its time in microseconds as its cursor, raised where needed to
// keep that order.
//
// Only a file's last mail has an exact time. So a [Mark] also notes where the files that grow ended, and
// [Source.Rivals] tells which mails could not be ordered.
package dir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// Looks are so many listings of the folder apart, within these bounds.
	listingsPerPause = 5
	quickestPace     = 50 * time.Millisecond
	slowestPace      = time.Second

	batchBytes = 8 << 20
	// clockSlack is how far a file's time may lie behind this machine's clock.
	clockSlack = 2 * time.Second
	// gap lies between a look's last cursor and the end of the list. Another process may find more files
	// with the same time, and number them in another order; none of them should pass a mark.
	gap source.Cursor = 1000
)

// A Source is a [source.Source] on one folder. The methods that it has besides are safe for concurrent
// use, and take only cursors that it has listed.
type Source struct {
	source.Unlinked
	path      string
	stopwatch source.Stopwatch

	// Only the hub's goroutine changes the rest, so that it needs no lock to read it.
	mu        sync.Mutex
	files     map[string]*file // by path
	lost      map[stamp]*file  // those that the last scan was the first to miss
	scanned   time.Time        // when the last scan began
	notBefore time.Time        // mail that the last look did not find has arrived after this
	list      []*letter        // in the order of their cursors; deleted mail stays
	known     map[mailID]*letter
	end       source.Cursor // 0 before the first look
}

// New returns the Source for the folder at path, which it does not touch yet.
func New(path string) *Source {
	return &Source{Unlinked: source.Unlinked{Name: "the mail folder “" + path + "”"}, path: path, known: map[mailID]*letter{}}
}

func cursorOf(t time.Time) source.Cursor { return source.Cursor(max(t.UnixMicro(), 0)) }

// Look implements [source.Folder]. A folder that does not exist is listed as empty, since many mailers
// make it only with their first mail.
func (s *Source) Look(ctx context.Context, _ source.Look) (source.Listing, error) {
	if err := s.awaitWriters(ctx); err != nil {
		return source.Listing{}, s.explain(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	listing := source.Listing{Folder: s.path, Restart: s.end == 0, From: max(s.end, source.Start)}
	listed := len(s.list)
	s.end = listing.From
	for _, l := range s.arrivals() {
		if s.known[l.id] == nil { // or it is a copy
			l.cursor, l.batch = max(cursorOf(l.received), s.end), listing.From
			s.list, s.known[l.id], s.end = append(s.list, l), l, l.cursor+1
		}
	}
	if len(s.list) > listed {
		s.end += gap
	}
	s.notBefore = s.scanned.Add(-clockSlack)
	listing.Items, listing.End.Next = items(s.list[listed:]), s.end
	return listing, nil
}

// arrivals returns the complete mails of the files that have changed, oldest first.
func (s *Source) arrivals() (arrivals []*letter) {
	// What was written after a file that is still awaited has to be listed after it too.
	var awaited []time.Time
	for _, f := range s.files {
		if f.isAwaited(s.scanned) {
			awaited = append(awaited, f.written)
		}
	}
	for _, f := range s.files {
		if f.settled || len(f.spans) == 0 {
			continue
		}
		letters := f.letters(s.notBefore)
		isNotLater := func(t time.Time) bool { return !t.After(f.written) }
		if f.settled = f.age(s.scanned) >= f.wait && !slices.ContainsFunc(awaited, isNotLater); !f.settled {
			letters = letters[:len(letters)-1]
		}
		arrivals = append(arrivals, letters...)
	}
	slices.SortFunc(arrivals, byArrival)
	return arrivals
}

// awaitWriters scans the folder until the mail that was being written at first is complete. Otherwise
// the mail before it would pass for the newest, and a mark would leave it out.
func (s *Source) awaitWriters(ctx context.Context) error {
	began := time.Now()
	awaited := map[string]int{} // how many mails each had at first
	for first := true; ; first = false {
		if err := s.scan(ctx); err != nil {
			return err
		}
		var pause time.Duration
		for path, f := range s.files {
			if first && f.isAwaited(s.scanned) {
				awaited[path] = max(1, len(f.spans))
			}
			if had, ok := awaited[path]; ok && len(f.spans) <= had && f.isAwaited(s.scanned) {
				pause = max(pause, min(f.wait-f.age(s.scanned), quiet))
			}
		}
		if pause == 0 || s.scanned.Sub(began) >= patience+quiet {
			return nil
		}
		select {
		case <-time.After(time.Until(s.scanned.Add(pause))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func items(letters []*letter) (all []source.Item) {
	for _, l := range letters {
		all = append(all, source.Item{Cursor: l.cursor, Received: l.received})
	}
	return all
}

// find returns where in the list a cursor is or would be, and its mail if it has one.
func (s *Source) find(cursor source.Cursor) (int, *letter) {
	i, found := slices.BinarySearchFunc(s.list, cursor, func(l *letter, c source.Cursor) int { return cmp.Compare(l.cursor, c) })
	if !found {
		return i, nil
	}
	return i, s.list[i]
}

// Older implements [source.Folder], and lists all the mail below a cursor.
func (s *Source) Older(_ context.Context, below source.Cursor, _ time.Time) (source.Listing, error) {
	n, _ := s.find(below)
	return source.Listing{From: source.Start, Items: items(s.list[:n])}, nil
}

// Fetch implements [source.Folder].
func (s *Source) Fetch(ctx context.Context, part source.Part, mails []source.Item) (fetched []source.Item, _ error) {
	size := 0
	for _, item := range mails {
		_, l := s.find(item.Cursor)
		err := item.Fill(part, func(limit int64) ([]byte, error) {
			raw, err := s.read(l, limit)
			for tries := 0; errors.Is(err, errChanged) && tries < 3; tries++ { // it may have been renamed
				if err = s.scan(ctx); err == nil {
					raw, err = s.read(l, limit)
				}
			}
			size += len(raw)
			return raw, err
		})
		if fetched = append(fetched, item); err != nil {
			return fetched, s.explain(err)
		} else if size > batchBytes {
			break
		}
	}
	return fetched, nil
}

// read returns a mail, or at least limit bytes of it. The error matches [fs.ErrNotExist] if it has been deleted.
func (s *Source) read(l *letter, limit int64) ([]byte, error) {
	if s.has(l) {
		return l.file.read(l.file.spans[l.index], limit)
	}
	if s.lost[l.file.stamp] == l.file { // a listing can miss a file that is being renamed
		return nil, errChanged
	}
	if now := s.files[l.file.path]; now != nil && l.file.format != single && now.isAwaited(time.Now()) {
		return nil, fmt.Errorf("%s is being written", now.name())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known[l.id] == l { // should the same be written again, it is new
		delete(s.known, l.id)
	}
	return nil, fs.ErrNotExist
}

// Count implements [source.Source]. It fails if the folder does not exist, or a mail in it cannot be read.
func (s *Source) Count(context.Context) (n int, err error) {
	_, err = os.Stat(s.path)
	for _, f := range s.files {
		n, err = n+len(f.spans), cmp.Or(err, f.err)
	}
	if err != nil {
		return 0, s.explain(err)
	}
	return n, nil
}

// Link implements [source.Source].
func (s *Source) Link() source.Link {
	listing := s.stopwatch.RoundTrip()
	return source.Link{RoundTrip: listing, Interval: min(max(listingsPerPause*listing, quickestPace), slowestPace)}
}

func (s *Source) explain(err error) *source.Error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &source.Error{
			Fault:  source.Missing,
			Text:   fmt.Sprintf("The mail folder “%s” does not exist. Check the path; some mailers make the folder only with their first mail.", s.path),
			Causes: []error{source.ErrFolderNotFound},
		}
	case errors.Is(err, errNotFolder):
		return source.Unreadable(source.Permanent, s.Name, err.Error(), "Give the folder that holds the mail files.", source.ErrFolderNotFound)
	case errors.Is(err, errTooLarge):
		return source.Unreadable(source.Permanent, s.Name, err.Error(), "Move that file away, or empty it.")
	case errors.Is(err, fs.ErrPermission):
		return source.Unreadable(source.Permanent, s.Name, err.Error(), "Let this user read the folder and the mail in it.", err)
	}
	return source.Unreadable(source.Passing, s.Name, err.Error(), "Try again.", err)
}
