package imap_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
	"github.com/latchkey/latchkey/internal/testkit/servers"
)

// behaviours must hold on every IMAP server, besides the suite that every source passes.
var behaviours = map[string]func(*testing.T, *imaptest.Backend){
	"age goes by the time received":       ageByReceipt,
	"mail is awaited without IDLE":        mailIsAwaited,
	"IDLE brings mail between polls":      idleBringsMail,
	"a mark needs no clock":               markAdmitsLaterMail,
	"a mark dies with its folder":         markDiesWithFolder,
	"a replaced folder is read afresh":    replacedFolder,
	"a wait outlives its folder":          waitOutlivesFolder,
	"nothing is changed":                  nothingIsChanged,
	"mail flagged as deleted is not read": deletedMail,
	"near misses include spam":            nearMisses,
	"a wrong password is not retried":     wrongPassword,
	"a missing folder lists the others":   missingFolder,
	"a malformed mail hides no other":     malformedMail,
	"parallel callers share a connection": parallelCallers,
	"a buried match costs few downloads":  underNewerMail,
	"the cost follows the window":         costFollowsWindow,
	"a match is found under an import":    underAnImport,
	"attachments are not downloaded":      attachmentsStay,
	"a cut link yields no outdated code":  cutLink,
	"a message limit hides no mail":       messageLimit,
}

// conform runs the whole suite on one server.
func conform(t *testing.T, newBackend func(*testing.T) *imaptest.Backend) {
	inboxtest.TestSource(t, func(t *testing.T) inboxtest.Mailbox { return newBackend(t).Mailbox() })
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behaviour(t, newBackend(t))
		})
	}
	for name, p := range dialects() {
		t.Run("dialect: "+name, func(t *testing.T) {
			t.Parallel()
			readsDialect(t, newBackend(t), p)
		})
	}
}

func TestOnInboxtest(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) *imaptest.Backend { return imaptest.OnInboxtest(t, inboxtest.New(t)) })
}

func TestOnCyrus(t *testing.T) {
	t.Parallel()
	server := servers.StartCyrus(t)
	conform(t, func(t *testing.T) *imaptest.Backend { return imaptest.OnCyrus(t, server) })
}

func TestOnDovecot(t *testing.T) {
	t.Parallel()
	server := servers.StartDovecot(t)
	conform(t, func(t *testing.T) *imaptest.Backend { return imaptest.OnDovecot(t, server) })

	t.Run("STARTTLS", func(t *testing.T) {
		b := imaptest.OnDovecot(t, server)
		b.Deliver(imaptest.Letter{Subject: "Hello"})
		cfg := b.Config
		cfg.Port, cfg.Security = server.StartTLSPort, inbox.StartTLS
		assert.Equal(t, "Hello", imaptest.Latest(t, b.Open(cfg), inbox.Query{}).Subject)

		cfg.Security = inbox.TLS
		_, err := b.Open(cfg).Check(t.Context())
		assert.ErrorContains(t, err, "expects STARTTLS")
	})

	t.Run("the connection limit is ErrBusy", func(t *testing.T) {
		b := imaptest.OnDovecot(t, server)
		for range servers.DovecotMaxConnections {
			imaptest.MarkOf(t, b.Inbox())
		}
		_, err := b.Inbox().Check(t.Context())
		assert.ErrorIs(t, err, inbox.ErrBusy)
		assert.NotErrorIs(t, err, inbox.ErrLogin)
	})

	t.Run("a mark is for one user", func(t *testing.T) {
		mark := imaptest.MarkOf(t, imaptest.OnDovecot(t, server).Inbox())
		_, err := imaptest.OnDovecot(t, server).Inbox().Latest(t.Context(), inbox.Query{After: mark})
		assert.ErrorIs(t, err, inbox.ErrInvalidMark)
	})
}

func ageByReceipt(t *testing.T, b *imaptest.Backend) {
	b.Deliver(
		imaptest.Letter{Subject: "Misdated", Header: "Date: Mon, 01 Jan 2001 00:00:00 +0000\r\n"},
		imaptest.Letter{Subject: "Old", Age: 3 * time.Hour, Header: "Date: " + time.Now().Format(time.RFC1123Z) + "\r\n"},
	)
	in := b.Inbox()
	assert.Equal(t, "Misdated", imaptest.Latest(t, in, inbox.Query{}).Subject)
	assert.Equal(t, "Old", imaptest.Latest(t, in, inbox.Query{Since: 4 * time.Hour}).Subject)
}

func mailIsAwaited(t *testing.T, b *imaptest.Backend) {
	p := &imaptest.Proxy{Answer: imaptest.Answering("IDLE", "TAG BAD Unknown command\r\n")}
	done := imaptest.Await(t.Context(), p.Inbox(b), inbox.Query{Subject: "Late"})
	require.Eventually(t, func() bool { return len(p.Sent("IDLE")) > 0 }, time.Minute, time.Millisecond)
	b.Deliver(imaptest.Letter{Subject: "Early"}, imaptest.Letter{Subject: "Late"})
	assert.Equal(t, "Late", (<-done).Subject(t))
	assert.Len(t, p.Sent("IDLE"), 1)
}

func idleBringsMail(t *testing.T, b *imaptest.Backend) {
	p := new(imaptest.Proxy)
	done := imaptest.Await(t.Context(), p.Inbox(b, inbox.WithPollInterval(time.Hour)), inbox.Query{Wait: time.Hour})
	require.Eventually(t, func() bool { return len(p.Sent("IDLE")) > 0 }, time.Minute, time.Millisecond)
	b.Deliver(imaptest.Letter{Subject: "Announced"})
	select {
	case r := <-done:
		assert.Equal(t, "Announced", r.Subject(t))
	case <-time.After(time.Minute):
		t.Fatal("the mail was not announced")
	}
}

func markAdmitsLaterMail(t *testing.T, b *imaptest.Backend) {
	in := b.Inbox()
	empty := imaptest.MarkOf(t, in)
	b.Deliver(imaptest.Letter{Subject: "Before"})
	mark := imaptest.MarkOf(t, in)
	imaptest.Missed(t, in, inbox.Query{After: mark})

	// A server whose clock is a day behind makes no difference.
	b.Deliver(imaptest.Letter{Subject: "After", Age: 24 * time.Hour})
	msg := imaptest.Latest(t, in, inbox.Query{After: mark})
	assert.Equal(t, "After", msg.Subject)
	assert.Equal(t, imaptest.MarkOf(t, in), msg.Mark)
	imaptest.Missed(t, in, inbox.Query{After: msg.Mark})
	imaptest.Missed(t, in, inbox.Query{After: mark, Since: time.Hour})

	text, err := json.Marshal(empty)
	require.NoError(t, err)
	var copied inbox.Mark
	require.NoError(t, json.Unmarshal(text, &copied))
	assert.Equal(t, "Before", imaptest.Latest(t, b.Inbox(), inbox.Query{After: copied, Subject: "before"}).Subject)
}

func markDiesWithFolder(t *testing.T, b *imaptest.Backend) {
	cfg := b.Config
	cfg.Folder = "Büro & QA"
	require.NoError(t, b.Other().Create(cfg.Folder, nil).Wait())
	first := b.Open(cfg)
	mark := imaptest.MarkOf(t, first)
	first.Close()

	_, err := b.Inbox().Latest(t.Context(), inbox.Query{After: mark})
	assert.ErrorIs(t, err, inbox.ErrInvalidMark, "another folder")

	require.NoError(t, b.Other().Delete(cfg.Folder).Wait())
	require.NoError(t, b.Other().Create(cfg.Folder, nil).Wait())
	b.Deliver(imaptest.Letter{Folder: cfg.Folder})
	_, err = b.Open(cfg).Latest(t.Context(), inbox.Query{After: mark})
	assert.ErrorIs(t, err, inbox.ErrInvalidMark)
	assert.ErrorContains(t, err, "renumbered")
}

func nothingIsChanged(t *testing.T, b *imaptest.Backend) {
	b.Deliver(imaptest.Letter{Subject: "Unread"})
	b.Config.Folder = " inbox "
	p := new(imaptest.Proxy)
	in := p.Inbox(b)
	imaptest.Latest(t, in, inbox.Query{})
	imaptest.Missed(t, in, inbox.Query{Subject: "absent"})

	for _, command := range p.Sent("") {
		assert.Regexp(t, `^(LOGIN|CAPABILITY|ID|EXAMINE|NOOP|IDLE|LIST|(UID )?FETCH|$)`, command)
		assert.NotContains(t, command, "BODY[")
	}
	status, err := b.Other().Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
	require.NoError(t, err)
	assert.EqualValues(t, 1, *status.NumUnseen)
}

func deletedMail(t *testing.T, b *imaptest.Backend) {
	b.Deliver(imaptest.Letter{Subject: "First"}, imaptest.Letter{Subject: "Second"}, imaptest.Letter{Subject: "Third"}, imaptest.Letter{Subject: "Fourth"})
	in := b.Inbox()
	assert.Equal(t, "Fourth", imaptest.Latest(t, in, inbox.Query{}).Subject)
	b.Expunge(4) // its text has been read
	b.Expunge(3) // only its header has
	assert.Equal(t, "Second", imaptest.Latest(t, in, inbox.Query{}).Subject)
	b.FlagDeleted(2)
	b.FlagDeleted(1)
	imaptest.Missed(t, in, inbox.Query{})
	assert.Empty(t, imaptest.Missed(t, in, inbox.Query{To: "qa@", Subject: "Fifth"}))
}

func nearMisses(t *testing.T, b *imaptest.Backend) {
	const me = "me@x.example"
	b.Deliver(
		imaptest.Letter{To: me, Subject: "Sign in (old)", Text: "code", Age: time.Hour},
		imaptest.Letter{To: me, Subject: "Sign in (old, other text)", Age: time.Hour},
		imaptest.Letter{To: me, Subject: "Sign in (spam)", Text: "code", Folder: b.Spam},
		imaptest.Letter{To: me, Subject: "Sign in (old spam)", Text: "code", Folder: b.Spam, Age: time.Hour},
		imaptest.Letter{To: me, Subject: "Sign in (other text)"},
		imaptest.Letter{To: me, Subject: "Welcome"},
		imaptest.Letter{To: me, Subject: "Sign in (other sender)", From: "else@y.example"},
		imaptest.Letter{To: "you@x.example", Subject: "Sign in (yours)"},
		imaptest.Letter{To: "you@x.example", Subject: "Unrelated"},
	)
	p := new(imaptest.Proxy)
	in := p.Inbox(b)
	_, err := in.Latest(t.Context(), inbox.Query{Recipient: me, From: "shop", Subject: "sign in", Body: "code", Wait: inbox.NoWait})
	var none *inbox.NoMessageError
	require.ErrorAs(t, err, &none)
	var got []string
	for _, miss := range none.NearMisses {
		got = append(got, fmt.Sprintf("%s: %s", miss.Reason, miss.Subject))
	}
	assert.Equal(t, []string{
		"spam: Sign in (spam)", "too_old: Sign in (old)", "content: Sign in (other text)",
		"subject: Welcome", "sender: Sign in (other sender)", "recipient: Sign in (yours)",
	}, got)
	assert.ErrorIs(t, err, inbox.ErrNoMessage)
	assert.ErrorContains(t, err, `Looked for one to "me@x.example", with "shop" in the sender, with "sign in" in the subject, with "code" in the text, received in the last 10m.`)
	assert.ErrorContains(t, err, "spam folder “"+b.Spam+"”")

	b.Deliver(imaptest.Letter{To: me, Subject: "Back in INBOX"})
	assert.Equal(t, "Back in INBOX", imaptest.Latest(t, in, inbox.Query{}).Subject)
	assert.Equal(t, 1, p.Connections())
}

func wrongPassword(t *testing.T, b *imaptest.Backend) {
	if b.AnyPassword {
		t.Skip("the server is set to take any password")
	}
	b.Config.Auth = inbox.Password("not-the-right-one")
	p := new(imaptest.Proxy)
	_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{})
	assert.ErrorIs(t, err, inbox.ErrLogin)
	assert.Regexp(t, `^IMAP login failed — \[AUTHENTICATIONFAILED\] .+ app password`, err.Error())
	assert.Len(t, p.Sent("LOGIN"), 1)
}

func missingFolder(t *testing.T, b *imaptest.Backend) {
	b.Config.Folder = "Codes"
	_, err := b.Inbox().Latest(t.Context(), inbox.Query{})
	assert.ErrorIs(t, err, inbox.ErrFolderNotFound)
	assert.Regexp(t, `^IMAP: folder “Codes” not found`, err.Error())
	assert.ErrorContains(t, err, "“INBOX”")
	assert.ErrorContains(t, err, "“"+b.Spam+"”")
}

func malformedMail(t *testing.T, b *imaptest.Backend) {
	b.Deliver(
		imaptest.Letter{Subject: "Sound", Text: "Your code is 482913"},
		imaptest.Letter{Subject: "Too many, but older"},
		imaptest.Letter{Subject: "Odd sender", From: "Doe, Jo <<@>> (", Text: "still readable"},
		imaptest.Letter{Subject: "Crowded", To: strings.Repeat("somebody@x.example,\r\n ", 3000) + "last@x.example"},
		imaptest.Letter{Subject: "Too many parts", Header: "Content-Type: multipart/mixed; boundary=b\r\n", Text: strings.Repeat("--b\r\n\r\nx\r\n", 5000)},
	)
	in := b.Inbox()
	assert.Equal(t, "Sound", imaptest.Latest(t, in, inbox.Query{Body: "482913"}).Subject)
	assert.Equal(t, "Odd sender", imaptest.Latest(t, in, inbox.Query{Body: "still readable"}).Subject)
	assert.Equal(t, inbox.MissUnreadable, imaptest.Missed(t, in, inbox.Query{Subject: "too many"})[0].Reason)
}

func replacedFolder(t *testing.T, b *imaptest.Backend) {
	b.Config.Folder = "Codes"
	require.NoError(t, b.Other().Create("Codes", nil).Wait())
	b.Deliver(imaptest.Letter{Subject: "Before", Folder: "Codes"})
	in := b.Inbox()
	before := imaptest.Latest(t, in, inbox.Query{})

	require.NoError(t, b.Other().Delete("Codes").Wait())
	require.NoError(t, b.Other().Create("Codes", nil).Wait())
	b.Deliver(imaptest.Letter{Subject: "After", Folder: "Codes"})
	assert.Equal(t, "After", imaptest.Latest(t, in, inbox.Query{Wait: inbox.NoWait}).Subject)
	_, err := in.Latest(t.Context(), inbox.Query{After: before.Mark})
	assert.ErrorIs(t, err, inbox.ErrInvalidMark)
}

func waitOutlivesFolder(t *testing.T, b *imaptest.Backend) {
	b.Config.Folder = "Codes"
	require.NoError(t, b.Other().Create("Codes", nil).Wait())
	p := new(imaptest.Proxy)
	in := p.Inbox(b)
	done := imaptest.Await(t.Context(), in, inbox.Query{Wait: time.Minute})
	require.Eventually(t, func() bool { return len(p.Sent("IDLE")) > 0 }, time.Minute, time.Millisecond)

	require.NoError(t, b.Other().Delete("Codes").Wait())
	_, err := in.Check(t.Context())
	require.ErrorIs(t, err, inbox.ErrFolderNotFound)
	require.NoError(t, b.Other().Create("Codes", nil).Wait())
	b.Deliver(imaptest.Letter{Subject: "In the new folder", Folder: "Codes"})
	assert.Equal(t, "In the new folder", (<-done).Subject(t))
}

func cutLink(t *testing.T, b *imaptest.Backend) {
	b.Deliver(imaptest.Letter{Subject: "Outdated"}, imaptest.Letter{Subject: "Current", Text: imaptest.Padding(30 << 10)})
	p := &imaptest.Proxy{Link: &imaptest.Link{CutAfter: func(int) int { return 20 << 10 }}}
	_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{Wait: inbox.NoWait})
	assert.ErrorIs(t, err, inbox.ErrUnreachable)
	assert.ErrorContains(t, err, "may be the newest match could not be read")
}

// limitingProxy has the server answer for only the last three messages of any fetch, as in RFC 9738.
// It serves one connection.
func limitingProxy() *imaptest.Proxy {
	var held []string
	return &imaptest.Proxy{Rewrite: func(_, response string) string {
		if first, _, _ := strings.Cut(response, "\r"); strings.Contains(first, " FETCH (") {
			held = append(held, response)
			return ""
		}
		tag, _, _ := strings.Cut(response, " ")
		if tag == "*" || tag == "+" {
			return response
		}
		if len(held) > 3 {
			held, response = held[len(held)-3:], tag+" OK [MESSAGELIMIT 3 1] Limit reached\r\n"
		}
		defer func() { held = nil }()
		return strings.Join(held, "") + response
	}}
}

func messageLimit(t *testing.T, b *imaptest.Backend) {
	in := limitingProxy().Inbox(b)
	mark := imaptest.MarkOf(t, in)
	b.Deliver(imaptest.Letter{Subject: "Wanted", Text: "needle"})
	b.Deliver(imaptest.Filler(20, 0)...)
	assert.Equal(t, "Wanted", imaptest.Latest(t, in, inbox.Query{After: mark, Body: "needle", Wait: inbox.NoWait}).Subject)
	assert.Equal(t, "Wanted", imaptest.Latest(t, limitingProxy().Inbox(b), inbox.Query{Subject: "wanted", Wait: inbox.NoWait}).Subject)
}
