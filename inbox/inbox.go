package inbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/latchkey/latchkey/internal/mail/dir"
	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/imap"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// An Inbox reads one folder of a mailbox. It is safe for concurrent use, and meant to be shared: all
// its callers use one connection, which it opens on first use and again whenever it is cut. While
// nobody waits it sends nothing, and after ten seconds of that it gives the connection back.
type Inbox struct {
	mailbox func() *mailbox // a closure, so that printing an Inbox shows no credential and no mail
}

type mailbox struct {
	id     uint64 // for marks
	folder string
	hub    *hub.Hub

	hasSpam bool        // the source may have a spam folder
	dir     *dir.Source // nil unless the source is a folder of files
}

// New checks cfg and returns an Inbox for that IMAP mailbox, without connecting. The error matches
// [ErrNotConfigured] when the host, the user name or the credentials are missing.
func New(cfg Config, opts ...Option) (*Inbox, error) {
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	o := newOptions(opts)
	in := newInbox(imap.New(cfg.settings(o)), cfg.identity(), cfg.Folder, o)
	in.mailbox().hasSpam = true
	return in, nil
}

// newInbox returns an Inbox for a source. Marks pass between those of the same identity.
func newInbox(src source.Source, identity, folder string, o options) *Inbox {
	b := &mailbox{id: mailboxID(identity), folder: folder}
	b.hub = hub.New(src, o.interval, b.newContent)
	return &Inbox{mailbox: func() *mailbox { return b }}
}

// A Status is what [Inbox.Check] found.
type Status struct {
	Folder   string
	Messages int
}

// String returns a line such as "Connected — 12 messages in INBOX".
func (s Status) String() string {
	noun := "messages"
	if s.Messages == 1 {
		noun = "message"
	}
	return fmt.Sprintf("Connected — %d %s in %s", s.Messages, noun, s.Folder)
}

// Check connects, logs in and opens the folder, or asks on the open connection: it is the "Test
// connection" of a settings page. It rides out a cut connection, but does not wait for a server
// that is down or busy.
func (in *Inbox) Check(ctx context.Context) (Status, error) {
	b := in.mailbox()
	n, err := b.hub.Count(ctx)
	if err != nil {
		return Status{}, b.orStopped(ctx, err)
	}
	return Status{Folder: b.folder, Messages: n}, nil
}

// Mark returns the present moment, for [Query.After]. Take it before the action that sends the
// mail. It fails as [Inbox.Check] does.
func (in *Inbox) Mark(ctx context.Context) (Mark, error) {
	b := in.mailbox()
	end, err := b.hub.End(ctx)
	mark := Mark{mailbox: b.id, position: end}
	if err == nil && b.dir != nil {
		mark.notes, err = b.notes(ctx)
	}
	if err != nil {
		return Mark{}, b.orStopped(ctx, err)
	}
	return mark, nil
}

// Close drops the connection without waiting for the server. Calls under way, and later ones, fail
// with [ErrClosed]. It may be called again, and always returns nil.
func (in *Inbox) Close() error {
	in.mailbox().hub.Close()
	return nil
}

// orStopped returns err, unless ctx has ended. Then it returns the context's error, along with err if
// that says what was holding the call up.
func (b *mailbox) orStopped(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	if _, ofSource := errors.AsType[*source.Error](err); ofSource {
		return fmt.Errorf("%w (%w)", err, ctx.Err())
	}
	return fmt.Errorf("inbox: stopped waiting for %s: %w", b.folder, ctx.Err())
}
