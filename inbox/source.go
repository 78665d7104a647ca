package inbox

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A Source is a mailbox that this package has no reader for, such as one behind Microsoft Graph, JMAP
// or a hosted inbox's API. [FromSource] makes a whole [Inbox] of it, and inboxtest.TestSource checks
// that it does its duties:
//
//   - It changes nothing: no mail is marked as read.
//   - Its methods may be called concurrently, and return when their context ends.
//   - It does not retry. An error is tried again, with a back-off, for as long as a wait lasts, unless it
//     wraps [ErrLogin] or [ErrFolderNotFound]. One that wraps [ErrBusy] gets longer pauses.
//   - Its errors and its name are shown to people, and so hold no credential.
type Source interface {
	// Name is the mailbox's name in a [Status] and in errors. A [Mark] is good for any Source with the
	// same name, so two mailboxes need two.
	Name() string

	// List yields the mail that is there now, the last received first, and in the same order every
	// time. Most looks stop after about 20 entries, so fetch a page only when it is reached. Only
	// [Inbox.Check] reads to the end.
	List(ctx context.Context) iter.Seq2[Entry, error]

	// Open returns a mail as it was sent, with its header, as in an .eml file. If the mail has been
	// deleted, the error wraps [io/fs.ErrNotExist].
	Open(ctx context.Context, id string) (io.ReadCloser, error)
}

// An Entry is one mail in the list of a [Source]. Both fields are required.
//
// Marks are made from Received and, among mails of one time, from their order in the list. So where
// times are in whole seconds, another process can overlook a mail that came in the same second as the
// one before the mark, if that one has been deleted. Old mail never passes for new.
type Entry struct {
	ID       string    // for Open; never that of another mail, past or future
	Received time.Time // by the mailbox's clock, and as exact as it has it
}

// FromSource returns an Inbox that reads src, without calling it yet. While anyone waits it lists src,
// the more seldom the slower it answers, and opens each new mail. Of the options only
// [WithPollInterval] applies, since src makes its own connections.
func FromSource(src Source, opts ...Option) (*Inbox, error) {
	if src == nil || src.Name() == "" {
		return nil, errors.New("inbox: FromSource needs a Source that has a name")
	}
	return newPolled(userMailbox{src}, "source\x00"+src.Name(), src.Name(), newOptions(opts)), nil
}

// newPolled returns an Inbox for a mailbox that can only be listed.
func newPolled(mailbox source.Mailbox, identity, name string, o options) *Inbox {
	return newInbox(source.NewPolled(name, mailbox), identity, name, o)
}

// A userMailbox is a [Source] in the types of package source.
type userMailbox struct{ Source }

func (m userMailbox) List(ctx context.Context) iter.Seq2[source.Entry, error] {
	return func(yield func(source.Entry, error) bool) {
		m.Source.List(ctx)(func(entry Entry, err error) bool { return yield(source.Entry(entry), err) })
	}
}
