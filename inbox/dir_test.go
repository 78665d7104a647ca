package inbox_test

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func ExampleDir() {
	folder, err := os.MkdirTemp("", "mail")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	in, err := inbox.Dir(folder)
	if err != nil {
		panic(err)
	}
	defer in.Close()

	// The application's mailer writes a file.
	raw := "From: app@example.com\nTo: ann@example.com\nSubject: Sign in\n\nYour code is 481516\n"
	if err := os.WriteFile(filepath.Join(folder, "sign-in.eml"), []byte(raw), 0o600); err != nil {
		panic(err)
	}

	msg, err := in.Latest(context.Background(), inbox.Query{Recipient: "ann@example.com"})
	if err != nil {
		panic(err)
	}
	fmt.Println(msg.Code())
	// Output: 481516 true
}

func openDir(t *testing.T, path string) *inbox.Inbox {
	in, err := inbox.Dir(path)
	require.NoError(t, err)
	t.Cleanup(func() { in.Close() })
	return in
}

func writeCode(t *testing.T, path string, code int) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, codeMail("ann@example.com", code), 0o600))
}

// writeInNextTick writes a file with a random name, once the clock that stamps files has moved on.
// Nothing else shows the order of such files.
func writeInNextTick(folder string, raw []byte) error {
	probe := filepath.Join(folder, "..", "probe")
	for first := (time.Time{}); ; time.Sleep(time.Millisecond) {
		if err := os.WriteFile(probe, raw, 0o600); err != nil {
			return err
		}
		info, err := os.Stat(probe)
		if err != nil {
			return err
		}
		if first = cmp.Or(first, info.ModTime()); info.ModTime().After(first) {
			return os.WriteFile(filepath.Join(folder, rand.Text()+".eml"), raw, 0o600)
		}
	}
}

func deliverToMaildir(folder string, raw []byte) error {
	now := time.Now()
	name := fmt.Sprintf("%d.M%dP%d.host", now.Unix(), now.Nanosecond()/1000, os.Getpid())
	draft, fresh := filepath.Join(folder, "tmp"), filepath.Join(folder, "new")
	return errors.Join(os.MkdirAll(draft, 0o700), os.MkdirAll(fresh, 0o700),
		os.WriteFile(filepath.Join(draft, name), raw, 0o600), os.Rename(filepath.Join(draft, name), filepath.Join(fresh, name)))
}

func TestDirConforms(t *testing.T) {
	for kind, deliver := range map[string]func(folder string, raw []byte) error{"plain folder": writeInNextTick, "Maildir": deliverToMaildir} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			inboxtest.TestSource(t, func(t *testing.T) inboxtest.Mailbox {
				folder := filepath.Join(t.TempDir(), "mail")
				require.NoError(t, os.Mkdir(folder, 0o700))
				return inboxtest.Mailbox{
					Open:      func() (*inbox.Inbox, error) { return inbox.Dir(folder) },
					Deliver:   func(raw []byte) error { return deliver(folder, raw) },
					DeleteAll: func() error { return errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)) },
				}
			})
		})
	}
}

func TestAMarkInAFolderHoldsForAnotherInbox(t *testing.T) {
	t.Parallel()
	for _, sub := range []string{".", "new"} {
		folder := t.TempDir()
		in := openDir(t, folder)
		writeCode(t, filepath.Join(folder, sub, "b.eml"), 481516)
		mark := markOf(t, in)
		assertNothingAfter(t, mark, openDir(t, folder))

		mark = markOf(t, in)
		writeCode(t, filepath.Join(folder, sub, "a.eml"), 234200)
		for _, in := range []*inbox.Inbox{in, openDir(t, ` "`+folder+`/" `)} {
			assertCode(t, 234200, in, inbox.Query{After: mark, Wait: inbox.NoWait})
			_, err := in.Latest(t.Context(), inbox.Query{After: mark, Body: "481516", Wait: inbox.NoWait})
			assert.ErrorIs(t, err, inbox.ErrNoMessage)
		}
		_, err := openDir(t, t.TempDir()).Latest(t.Context(), inbox.Query{After: mark})
		assert.ErrorIs(t, err, inbox.ErrInvalidMark)
	}
}

func TestAFolderMayBeMadeLaterAndAgain(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "tmp", "mail")
	in := openDir(t, folder)
	_, err := in.Check(t.Context())
	assert.ErrorIs(t, err, inbox.ErrFolderNotFound)
	_, err = in.Latest(t.Context(), inbox.Query{Wait: inbox.NoWait})
	require.ErrorIs(t, err, inbox.ErrFolderNotFound)
	assert.ErrorContains(t, err, folder)
	assert.NotContains(t, err.Error(), "IMAP")

	for _, code := range []int{481516, 234200} {
		mark := markOf(t, in)
		var waiting sync.WaitGroup
		waiting.Go(func() { assertCode(t, code, in, inbox.Query{After: mark}) })
		require.NoError(t, os.RemoveAll(folder))
		markOf(t, in) // a look while it is missing
		writeCode(t, filepath.Join(folder, "a.eml"), code)
		waiting.Wait()
	}
}

func TestAFileWithAnOldTimeThatIsMovedInIsFound(t *testing.T) {
	t.Parallel()
	folder, saved := t.TempDir(), filepath.Join(t.TempDir(), "saved.eml")
	writeCode(t, saved, 234200)
	require.NoError(t, os.Chtimes(saved, time.Time{}, time.Now().Add(-48*time.Hour)))
	writeCode(t, filepath.Join(folder, "a.eml"), 481516)
	in := openDir(t, folder)
	mark := markOf(t, in)

	require.NoError(t, os.Rename(saved, filepath.Join(folder, "0.eml")))
	assertCode(t, 234200, in, inbox.Query{After: mark})
	assertCode(t, 234200, in, inbox.Query{})
}

func TestAFolderMayBeNamedInSeveralWays(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(home)
	if err := os.Symlink(home, "link"); err != nil {
		t.Skip("this user may not make symbolic links")
	}
	mark := markOf(t, openDir(t, "link/mail"))
	writeCode(t, filepath.Join(home, "mail", "a.eml"), 481516)
	for _, path := range []string{"mail", "~/mail", "link/mail/", filepath.Join(home, "mail")} {
		assertCode(t, 481516, openDir(t, path), inbox.Query{After: mark})
	}
}

// startMailer starts a Python program of testdata, and returns a function that has it write a mail for each code.
func startMailer(t *testing.T, module, kind, folder string) (send func(codes ...int)) {
	cmd := exec.Command(testenv.Python(t, module), filepath.Join("testdata", "filemailer.py"), kind, folder)
	cmd.Stderr = t.Output()
	requests, err := cmd.StdinPipe()
	require.NoError(t, err)
	answers, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { assert.NoError(t, errors.Join(requests.Close(), cmd.Wait())) })
	lines := bufio.NewScanner(answers)
	return func(codes ...int) {
		fmt.Fprintln(requests, strings.Trim(fmt.Sprint(codes), "[]"))
		require.True(t, lines.Scan())
	}
}

func TestMarksAreExactInWhatRealMailersWrite(t *testing.T) {
	for kind, module := range map[string]string{"django": "django", "maildir": "mailbox", "mbox": "mailbox"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			folder := filepath.Join(t.TempDir(), "mail")
			in := openDir(t, folder)
			send := startMailer(t, module, kind, folder)
			to := func(code int) string { return fmt.Sprintf("user%d@example.com", code) }
			for round := range 4 {
				code, other := 481516+3*round, 730912+3*round
				mark := markOf(t, openDir(t, folder))
				send(code, other)
				for _, in := range []*inbox.Inbox{in, openDir(t, folder)} {
					assertCode(t, other, in, inbox.Query{After: mark, Wait: inbox.NoWait})
					assertCode(t, code, in, inbox.Query{After: mark, Recipient: to(code), Wait: inbox.NoWait})
					_, err := in.Latest(t.Context(), inbox.Query{After: mark, Recipient: to(other - 3), Wait: inbox.NoWait})
					assert.ErrorIs(t, err, inbox.ErrNoMessage)
					status, err := in.Check(t.Context())
					require.NoError(t, err)
					assert.Equal(t, inbox.Status{Folder: folder, Messages: 2 * (round + 1)}, status)
				}
			}
		})
	}
}
