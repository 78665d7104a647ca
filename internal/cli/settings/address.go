package settings

import (
	"errors"
	"net/mail"
	"os"
	"strings"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/human"
)

// Recipient is the variable that names the address at which the mailbox takes mail.
const Recipient = "LATCHKEY_RECIPIENT"

// fakeUser is the user name of the fake server's mailbox, which takes mail for any address.
const fakeUser = "qa@example.test"

// BaseAddress returns the base for [inbox.UniqueAddress] that reaches the environment's mailbox: the
// fake server's own address, or else LATCHKEY_RECIPIENT, or else the IMAP user name. Mailpit and a
// folder of files need no setting, since they take any address.
func BaseAddress() (string, error) {
	value := func(name string) string { return human.Trim(os.Getenv(name)) }
	user, recipient := value("IMAP_USERNAME"), value(Recipient)
	switch {
	case user == fakeUser:
		return fakeUser, nil
	case recipient != "" && !IsBaseAddress(recipient):
		return "", errors.New(Recipient + " must be an address such as qa@example.com, or a domain such as @example.com")
	case recipient != "":
		return recipient, nil
	case value("INBOX_MAILPIT_URL") != "" || value("INBOX_DIR") != "":
		return fakeUser, nil
	case strings.Contains(user, "@") && IsBaseAddress(user):
		return user, nil
	}
	return "", errors.New("the mailbox's address is not known, since IMAP_USERNAME is not one: set " + Recipient)
}

// IsBaseAddress reports whether [inbox.UniqueAddress] makes a valid address of base.
func IsBaseAddress(base string) bool {
	_, err := mail.ParseAddress(inbox.UniqueAddress(base))
	return err == nil
}
