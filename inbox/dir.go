package inbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/dir"
)

// dirInterval is the pace of looks at a folder. How long one took says nothing about the next, since it
// may have waited for a file.
const dirInterval = 50 * time.Millisecond

// Dir returns an Inbox that reads a Maildir, or a folder into which a mailer writes raw messages: .eml
// files, mbox files, or those of Django's and Rails' file back ends. Other files are passed over, and
// none is moved or changed.
//
// Mail is ordered by when it was written, whatever its file is called. A file that is still being
// written is read once it is complete, and a call may wait about a second for it.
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
	o := newOptions(opts)
	if o.interval <= 0 {
		o.interval = dirInterval
	}
	in := newPolled(dir.New(path), "dir\x00"+withoutLinks(path), path, o)
	in.mailbox().madeLater = true
	return in, nil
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
