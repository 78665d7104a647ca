package inbox

import (
	"errors"

	"github.com/latchkey/latchkey/internal/mail/dialguard"
	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// Test for these with [errors.Is]. The text of the error itself gives the details and says what to do.
var (
	// ErrNotConfigured means that no mailbox has been set up, so a harness should not offer the tool.
	ErrNotConfigured = errors.New("the inbox is not configured")

	// ErrNoMessage means that the mailbox was read and held no match. The error is a [*NoMessageError].
	ErrNoMessage = errors.New("no matching email")

	// ErrLogin means that the server refused the credentials. The call does not try them again.
	ErrLogin = source.ErrLogin

	// ErrBusy means that the server is at its connection limit, or is throttling this user.
	ErrBusy = source.ErrBusy

	// ErrUnreachable means that the mailbox, or a mail in it that may match, could not be read: the
	// server is down, is not trusted, refuses or does not answer. In a folder of files, it also means
	// that nothing tells which match is the newest.
	ErrUnreachable = source.ErrUnreachable

	// ErrFolderNotFound means that the mailbox lacks the folder. For IMAP, the text lists those that it has.
	ErrFolderNotFound = source.ErrFolderNotFound

	// ErrInternalTarget means that the host is at an internal address; see [AllowInternalTargets].
	ErrInternalTarget = dialguard.ErrRefused

	// ErrInvalidMark means that a [Mark] is from another mailbox, or has lost its meaning.
	ErrInvalidMark = hub.ErrInvalidMark

	// ErrClosed means that the [Inbox] was closed before or during the call.
	ErrClosed = hub.ErrClosed
)
