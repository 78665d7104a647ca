package runmail_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

func newReader(t *testing.T, mailbox *inbox.Inbox) runmail.Reader {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv(runfolder.Variable, "")
	run, err := runfolder.Begin(nil, time.Now(), runmail.Now(t.Context(), mailbox).Mark.String())
	require.NoError(t, err)
	t.Cleanup(run.Discard)
	return runmail.Reader{Mailbox: mailbox, Folder: run.Folder}
}

func codeMail(code string) inboxtest.Mail {
	return inboxtest.Mail{To: "ana@example.com", Subject: "Sign in", Text: "Your verification code is " + code + "."}
}

// next returns the part of the next mail that is there already, or "" if there is none.
func next(t *testing.T, r runmail.Reader, part runmail.Part) string {
	t.Helper()
	msg, _, err := r.Next(t.Context(), runmail.Request{Query: inbox.Query{Wait: inbox.NoWait}, Part: part})
	if err != nil {
		require.ErrorIs(t, err, inbox.ErrNoMessage)
		return ""
	}
	value, _ := part.Of(msg)
	return value
}

func TestACodeThatWasHandedOutOutdatesTheEarlierOnes(t *testing.T) {
	server := inboxtest.New(t)
	r := newReader(t, server.Inbox())
	require.NoError(t, server.Deliver(codeMail("111207")))
	require.NoError(t, server.Deliver(codeMail("222207")))
	assert.Equal(t, "222207", next(t, r, runmail.Code))
	assert.Empty(t, next(t, r, runmail.Code))
	require.NoError(t, server.Deliver(codeMail("222207")))
	assert.Equal(t, "222207", next(t, r, runmail.Code), "a staging site sends the same code each time")
}

func TestAMailsCodeAndLinkAreHandedOutApart(t *testing.T) {
	const link = "https://shop.example/verify?token=k3v9q2m7xwAb81"
	server := inboxtest.New(t)
	r := newReader(t, server.Inbox())
	require.NoError(t, server.Deliver(inboxtest.Mail{Text: "Your verification code is 481207.\n\nOr confirm your address at " + link}))
	assert.Equal(t, "481207", next(t, r, runmail.Code))
	assert.NoError(t, r.None(t.Context(), runmail.Request{Query: inbox.Query{Wait: inbox.NoWait}}))
	assert.Equal(t, link, next(t, r, runmail.Link))
	assert.Empty(t, next(t, r, runmail.Link))
}

func TestCallersThatWaitSideBySideGetACodeEach(t *testing.T) {
	const callers = 8
	server := inboxtest.New(t)
	r := newReader(t, server.Inbox())
	require.NoError(t, server.Deliver(codeMail("999999")))

	var waiting, done sync.WaitGroup
	want, got := make([]string, callers), make([]string, callers)
	for i := range callers {
		waiting.Add(1)
		isWaiting := sync.OnceFunc(waiting.Done)
		done.Go(func() {
			msg, _, err := r.Next(t.Context(), runmail.Request{Part: runmail.Code, Query: inbox.Query{Wait: time.Minute, Match: func(msg *inbox.Message) bool {
				isWaiting()
				code, _ := msg.Code()
				return code != "999999"
			}}})
			if assert.NoError(t, err) {
				got[i], _ = msg.Code()
			}
		})
	}
	waiting.Wait()
	time.Sleep(20 * time.Millisecond) // a file's time may lag the clock by a tick
	for i := range want {
		want[i] = fmt.Sprint(481200 + i)
		require.NoError(t, server.Deliver(codeMail(want[i])))
	}
	done.Wait()
	assert.ElementsMatch(t, want, got)
}

func TestACallerThatHasGoneClaimsNothing(t *testing.T) {
	server := inboxtest.New(t)
	r := newReader(t, server.Inbox())
	require.NoError(t, server.Deliver(codeMail("481207")))
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err := r.Next(ctx, runmail.Request{Part: runmail.Code, Query: inbox.Query{Match: func(*inbox.Message) bool { cancel(); return true }}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "481207", next(t, r, runmail.Code))
}

func TestTheStartTimeServesForAnotherMailbox(t *testing.T) {
	r := newReader(t, inboxtest.New(t).Inbox())
	other := inboxtest.New(t)
	r.Mailbox = other.Inbox()
	old := codeMail("111207")
	old.Received = time.Now().Add(-5 * time.Minute)
	require.NoError(t, other.Deliver(old))
	assert.Empty(t, next(t, r, runmail.Code))
	require.NoError(t, other.Deliver(codeMail("222207")))
	assert.Equal(t, "222207", next(t, r, runmail.Code))
}

func TestWithoutAMarkAFolderHidesMailFromEarlierInTheSameSecond(t *testing.T) {
	dir, second := t.TempDir(), time.Now().Add(-time.Minute).Truncate(time.Second)
	save := func(code string, after time.Duration) {
		path := filepath.Join(dir, code+".eml")
		require.NoError(t, os.WriteFile(path, []byte("To: ana@example.com\nSubject: Sign in\n\nYour verification code is "+code+".\n"), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, second.Add(after)))
	}
	mailbox, err := inbox.Dir(dir)
	require.NoError(t, err)
	defer mailbox.Close()
	r := runmail.Reader{Mailbox: mailbox, From: runmail.Moment{Time: second.Add(500 * time.Millisecond)}}
	save("111207", 200*time.Millisecond)
	assert.Empty(t, next(t, r, runmail.Code))
	save("222207", 700*time.Millisecond)
	assert.Equal(t, "222207", next(t, r, runmail.Code))
}

func TestTwoReadersOfAFolderShareWhatWasHandedOut(t *testing.T) {
	dir := t.TempDir()
	open := func() *inbox.Inbox {
		mailbox, err := inbox.Dir(dir)
		require.NoError(t, err)
		t.Cleanup(func() { mailbox.Close() })
		return mailbox
	}
	r := newReader(t, open())
	for _, code := range []string{"111207", "222207"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, code+".eml"), []byte("To: ana@example.com\nSubject: Sign in\n\nYour verification code is "+code+".\n"), 0o600))
		msg, _, err := r.Next(t.Context(), runmail.Request{Part: runmail.Code})
		require.NoError(t, err)
		assert.Equal(t, code, msg.Codes[0])
		r.Mailbox = open()
		assert.Empty(t, next(t, r, runmail.Code))
	}
}

func TestNoneSeesNewMailInTheSpamFolder(t *testing.T) {
	server := inboxtest.New(t)
	spam := codeMail("481207")
	spam.Folder, spam.Received = "Junk", time.Now().Add(-5*time.Minute)
	require.NoError(t, server.Deliver(spam))
	r := newReader(t, server.Inbox())
	request := runmail.Request{Query: inbox.Query{Recipient: spam.To, Wait: inbox.NoWait}}
	require.NoError(t, r.None(t.Context(), request))

	spam.Received = time.Time{}
	require.NoError(t, server.Deliver(spam))
	r.Mailbox = server.Inbox()
	assert.ErrorIs(t, r.None(t.Context(), request), runmail.ErrMailCame)
}
