// Package latchkeytest gets a Go test through a real sign-in, with one call and no set-up:
//
//	func TestSignUp(t *testing.T) {
//		k := latchkeytest.New(t)
//		address := k.Address()
//		app.SignUp(address, k.Secret("PASSWORD"))
//		app.Open(k.Link(address))
//	}
//
// It reads the same variables as the latchkey command: LATCHKEY_SECRET_<NAME> for each secret, and those
// of [inbox.FromEnv] for the mailbox. With no mailbox it starts a fake mail server, at [Kit.SMTPAddr].
//
// The tests of a process share that server, their connection to the mailbox and what is masked. These
// last as long as the process does.
package latchkeytest

import (
	"context"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
	"github.com/latchkey/latchkey/scrub/scrubtest"
	"github.com/latchkey/latchkey/secret"
)

const (
	markPatience = 10 * time.Second // for the mailbox to say where it stands, as a test begins
	reportTime   = 10 * time.Second // is kept free before a test's deadline, to say why a wait failed
)

// A Kit gives one test its addresses, mail, secrets and logins. A method that cannot do its job fails the
// test at the caller's line with Fatal, so call them on the test's own goroutine.
//
// A Kit is also a [testing.TB] that masks what it logs: the secrets, and every code, link, key and login
// that a Kit has handed out. Pass it to assertions and helpers in place of t. Under "latchkey run" the same
// is masked in all output and in the cleaned files.
type Kit struct {
	testing.TB

	deadline time.Time // zero if the test has none
	secrets  *secret.Store
	folder   runfolder.Folder
	mailbox  *mailbox
	mail     runmail.Reader

	mu        sync.Mutex
	addresses []string // those whose mail is listed if the test fails
}

// New returns a Kit for t. Call it before the test makes the application send mail, since earlier mail is
// not seen. There is nothing to close.
func New(t testing.TB) *Kit {
	t.Helper()
	k := &Kit{TB: scrubtest.Wrap(t, masks().Scrubber()), deadline: deadlineOf(t), secrets: secret.NewStore()}
	named, _ := settings.Named(settings.Environment())
	masks().Scrubber().Add(append(settings.Credentials(), named...)...)

	var err error
	k.folder, err = runfolder.CurrentOrStanding()
	k.check(err)
	k.check(k.loadSecrets())
	k.mailbox, err = sharedMailbox()
	k.check(err)

	ctx, cancel := k.context(markPatience)
	defer cancel()
	k.mail = runmail.Reader{Mailbox: k.mailbox.reader, Folder: k.folder, From: runmail.Now(ctx, k.mailbox.reader)}
	t.Cleanup(k.listMailOfFailedTest)
	return k
}

func deadlineOf(t testing.TB) (deadline time.Time) {
	t.Helper()
	switch t := t.(type) {
	case *Kit:
		deadline = t.deadline
	case interface{ Deadline() (time.Time, bool) }:
		deadline, _ = t.Deadline()
	}
	return deadline
}

// check fails the test if err is not nil.
func (k *Kit) check(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(fmt.Errorf("latchkey: %w", err))
	}
}

const unlimited time.Duration = math.MaxInt64

// fit shortens a wait so that it ends before the test's deadline, with time left for a report.
func (k *Kit) fit(wait time.Duration) time.Duration {
	if k.deadline.IsZero() {
		return wait
	}
	left := time.Until(k.deadline)
	return min(wait, (left - min(reportTime, left/4)).Round(time.Millisecond))
}

// context returns a context that ends after limit, or just before the test's deadline. It is not the
// test's own, which has ended by the time that a Cleanup function runs.
func (k *Kit) context(limit time.Duration) (context.Context, context.CancelFunc) {
	if !k.deadline.IsZero() {
		left := time.Until(k.deadline)
		limit = min(limit, left-min(reportTime, left/4)/4)
	}
	return context.WithTimeout(context.Background(), limit)
}
