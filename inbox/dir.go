package inbox

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/dir"
	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// Dir returns an Inbox that reads a Maildir, or a folder into which a mailer writes raw messages: .eml
// files, mbox files, or those of Django's and Rails' file back ends. Other files are passed over, and
// none is moved or changed.
//
// Mail is ordered by when it was written, whatever its file is called. Where nothing tells which of two
// matches came last, and their codes or links differ, [Inbox.Latest] fails with [ErrUnreachable] and names
// the files. A file that is still being written is read once it is complete, and a call may wait for that.
//
// The folder need not exist yet, as many mailers make it with their first mail. Until it does,
// [Inbox.Mark] works, while [Inbox.Check] and a wait that ends in vain give [ErrFolderNotFound].
//
// Of the options only [WithPollInterval] applies. The error matches [ErrNotConfigured] when the path
// is empty.
func Dir(path string, opts ...Option) (*Inbox, error) {
	if path = unquote(path); path == "" {
		return nil, fmt.Errorf("%w: the mail folder's path is empty", ErrNotConfigured)
	}
	path, err := absolute(path)
	if err != nil {
		return nil, fmt.Errorf("inbox: finding the mail folder: %w", err)
	}
	folder := dir.New(path)
	in := newInbox(folder, "dir\x00"+withoutLinks(path), path, newOptions(opts))
	in.mailbox().dir = folder
	return in, nil
}

// notes returns what a mark that is taken now has to say about a folder's files.
func (b *mailbox) notes(ctx context.Context) (string, error) {
	notes, exactFrom := b.dir.Notes()
	wait := time.Until(exactFrom)
	if wait <= 0 || wait > 2*time.Second { // no wait mends a file that is dated in the future
		return notes, nil
	}
	select {
	case <-time.After(wait):
		return notes, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// placeMarks widens the windows of a search in a folder to all the mail that came after its marks. Mail
// that was appended to a file is listed by its date, which may be before the mark.
func (s *search) placeMarks(ctx context.Context) {
	for i, f := range s.filters {
		if f.window.After.Next == 0 {
			continue
		}
		floor := s.dir.Floor(f.dirMark)
		if floor == 0 {
			_, _ = s.hub.End(ctx) // if this first look fails, the search's own will say why
			floor = s.dir.Floor(f.dirMark)
		}
		s.filters[i].window.After.Next = max(floor, source.Start)
	}
}

// checkOrder fails if a folder does not show that a match came after the marks, or after the other
// matches that have another code or link.
func (s *search) checkOrder(ctx context.Context, match *hub.Mail, msg *Message) error {
	rivals, name := s.dir.Rivals(match.Cursor)
	if s.filters.anySide(match, dir.Unknown) {
		return unordered("A matching mail in %q has no date, and the mark does not tell whether it came later. Take a new mark.", name)
	}
	if len(rivals) == 0 {
		return nil
	}
	window := s.filters.window()
	window.After.Next = max(window.After.Next, slices.Min(slices.Collect(maps.Keys(rivals))))
	among := s.filters.in(window)
	matches := among.Accept
	among.Accept = func(m *hub.Mail) bool { return rivals[m.Cursor] != "" && matches(m) }
	waiter := s.hub.Watch(among, 0)
	defer waiter.Close()
	for {
		m, c, err := next(ctx, waiter)
		if m == nil {
			return err
		}
		if c.message == nil || !sameAnswer(c.message, msg) && s.filters.passBody(c) {
			return unordered("Mails in %q and %q both match, with different codes or links, and nothing tells which came last. "+
				"Tell them apart by recipient, subject or text, or take a mark between them.", name, rivals[m.Cursor])
		}
	}
}

func unordered(format string, names ...any) error {
	return &source.Error{Text: fmt.Sprintf(format, names...), Causes: []error{ErrUnreachable}}
}

func sameAnswer(a, b *Message) bool {
	codeA, _ := a.Code()
	codeB, _ := b.Code()
	linkA, _ := a.Link()
	linkB, _ := b.Link()
	return codeA == codeB && linkA == linkB
}

// absolute is [filepath.Abs], and also knows ~/, which no shell has expanded in a settings file.
func absolute(path string) (string, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// withoutLinks follows the symbolic links in as much of an absolute path as exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}
