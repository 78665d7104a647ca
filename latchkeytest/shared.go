package latchkeytest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/secret"
)

// This file holds all that the tests of a process share.

// masks returns the store whose scrubber masks the output of every Kit, since a subtest may log what its
// parent was given. It is a store because that knows all the spellings of a 2FA key.
var masks = sync.OnceValue(func() *secret.Store { return secret.NewStore() })

// A mailbox is a connection to where the mail goes.
type mailbox struct {
	reader *inbox.Inbox
	fake   *inboxtest.Server // nil unless this process serves the mailbox

	addrGiven atomic.Bool // until a test has asked for the fake server's address, no mail can reach it
}

var fakeMailbox = sync.OnceValues(func() (*mailbox, error) {
	server, err := inboxtest.Start()
	if err != nil {
		return nil, fmt.Errorf("starting the fake mail server: %w", err)
	}
	return &mailbox{reader: server.Inbox(), fake: server}, nil
})

// configured holds a mailbox for each set of variables, since a test may set its own.
var configured = struct {
	sync.Mutex
	mailboxes map[string]*mailbox
}{mailboxes: map[string]*mailbox{}}

// sharedMailbox returns the mailbox that the environment describes, or the fake one if it describes none.
func sharedMailbox() (*mailbox, error) {
	variables := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !settings.IsMailbox(name)
	})
	slices.Sort(variables)
	key := strings.Join(variables, "\x00")

	configured.Lock()
	defer configured.Unlock()
	if known, ok := configured.mailboxes[key]; ok {
		return known, nil
	}
	reader, err := inbox.FromEnv()
	if errors.Is(err, inbox.ErrNotConfigured) && !wantsIMAP() {
		return fakeMailbox()
	} else if err != nil {
		return nil, err
	}
	configured.mailboxes[key] = &mailbox{reader: reader}
	return configured.mailboxes[key], nil
}

// wantsIMAP reports whether a server is named and not turned off. A missing password is then a mistake,
// which the fake server must not hide.
func wantsIMAP() bool {
	enabled, err := strconv.ParseBool(human.Trim(os.Getenv("IMAP_ENABLED")))
	return human.Trim(os.Getenv("IMAP_HOST")) != "" && (enabled || err != nil)
}
