package imap_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func TestOAuth2TakesAFreshTokenForEachConnection(t *testing.T) {
	for _, mechanism := range []string{"XOAUTH2", "OAUTHBEARER"} {
		synctest.Test(t, func(t *testing.T) {
			b := imaptest.OnInboxtest(t, inboxtest.New(t, inboxtest.InMemory(), inboxtest.OAuth2Only(mechanism)))
			in := b.Inbox()
			imaptest.MarkOf(t, in)
			b.Server.SetPassword("the-next-token")
			b.Server.CutConnections()
			imaptest.MarkOf(t, in)

			b.Config.Auth = inbox.OAuth2(func(context.Context) (string, error) { return "expired", nil })
			_, err := b.Inbox().Check(t.Context())
			assert.ErrorIs(t, err, inbox.ErrLogin)
			assert.ErrorContains(t, err, "Invalid credentials. Check the user name, and that the token")

			b.Config.Auth = inbox.Password(b.Server.Password())
			_, err = b.Inbox().Check(t.Context())
			assert.ErrorIs(t, err, inbox.ErrLogin)
		})
	}
}

func TestLoginThatCannotBeginNamesTheCause(t *testing.T) {
	errNoGrant := errors.New("invalid_grant")
	token := func(token string, err error) inbox.Auth {
		return inbox.OAuth2(func(context.Context) (string, error) { return token, err })
	}
	for want, tc := range map[string]struct {
		auth         inbox.Auth
		capabilities string
	}{
		"no OAuth2 token: invalid_grant": {token("", errNoGrant), "AUTH=XOAUTH2"},
		"token is empty":                 {token("\n", nil), "AUTH=XOAUTH2"},
		"offers neither":                 {token("token", nil), "AUTH=PLAIN"},
		"takes no password":              {inbox.Password("plum-otter"), "LOGINDISABLED"},
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			b.Config.Auth = tc.auth
			p := &imaptest.Proxy{Rewrite: imaptest.Replacing(`\[CAPABILITY [^]]*\]`, "[CAPABILITY IMAP4rev1 "+tc.capabilities+"]")}
			_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{})
			assert.ErrorIs(t, err, inbox.ErrLogin)
			assert.ErrorContains(t, err, want)
			assert.Empty(t, p.Sent(""))
		})
	}
}

func TestEchoedCredentialsStayOutOfErrors(t *testing.T) {
	const secret = `Plum"Otter\Quince-4711`
	echoes := map[string]func(command string) string{
		"refusal":      func(c string) string { return "TAG NO Cannot parse " + c + "\r\n" },
		"busy":         func(c string) string { return "TAG NO [LIMIT] " + secret + " " + c + "\r\n" },
		"farewell":     func(c string) string { return "* BYE " + strings.ToUpper(c) + "\r\n" + imaptest.HangUp },
		"cut short":    func(c string) string { return "TAG BAD " + c[:len(c)-5] + "...\r\n" },
		"not IMAP":     func(string) string { return "Quince-4711 " + secret + "\r\n" },
		"as a tag":     func(string) string { return "* " + base64.RawStdEncoding.EncodeToString([]byte(secret)) + "\r\n" },
		"control text": func(string) string { return "TAG NO \x1b[2J" + secret + strings.Repeat("!", 10_000) + "\r\n" },
	}
	for name, echo := range echoes {
		for _, auth := range []inbox.Auth{inbox.Password(secret), inbox.OAuth2(func(context.Context) (string, error) { return secret, nil })} {
			imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
				b.Config.Auth = auth
				p := &imaptest.Proxy{Answer: echo}
				_, err := p.Inbox(b).Check(t.Context())
				require.Error(t, err, name)

				command := p.Sent("")[0]
				last := command[strings.LastIndexByte(command, ' ')+1:]
				testenv.AssertHidden(t, err, secret, last[:16], strings.ToUpper(last[:16]), `Otter\`, "OTTER\\")
				assert.NotContains(t, err.Error(), "\x1b")
				assert.Less(t, len(err.Error()), 1000)
			})
		}
	}
}

func TestCertificatesAreVerified(t *testing.T) {
	for _, opts := range [][]inboxtest.Option{nil, {inboxtest.StartTLS()}} {
		b := imaptest.OnInboxtest(t, inboxtest.New(t, opts...))
		imaptest.MarkOf(t, b.Inbox())

		_, err := b.Inbox(inbox.WithTLSConfig(nil)).Latest(t.Context(), inbox.Query{})
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
		assert.ErrorAs(t, err, new(*tls.CertificateVerificationError))
		assert.ErrorContains(t, err, "IMAP_CA_FILE")
		assert.Equal(t, 1, b.Server.Logins())
	}
}

func TestWrongSecurityNamesTheCause(t *testing.T) {
	for want, tc := range map[string]struct {
		server   inboxtest.Option
		security inbox.Security
	}{
		"expects STARTTLS":           {inboxtest.StartTLS(), inbox.TLS},
		"Use TLS or StartTLS":        {inboxtest.StartTLS(), inbox.Plaintext},
		"expects TLS from the start": {inboxtest.Option{}, inbox.StartTLS},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := imaptest.OnInboxtest(t, inboxtest.New(t, inboxtest.InMemory(), tc.server))
			b.Config.Security = tc.security
			_, err := b.Inbox().Latest(t.Context(), inbox.Query{Wait: inbox.NoWait})
			assert.ErrorContains(t, err, want)
			assert.Zero(t, b.Server.Logins())
		})
	}
}

func TestNoPasswordIsSentUnlessStartTLSSucceeds(t *testing.T) {
	for _, tc := range []struct{ script, want string }{
		{"* OK Hello\r\nS BAD Unknown command\r\n", "does not offer STARTTLS"},
		{"* PREAUTH Come in\r\n", "does not offer STARTTLS"},
		{"220 mail.example ESMTP\r\n", "220 mail.example ESMTP"},
		{"* BYE Too many connections\r\n", "server is busy"},
		{"* OK Hello\r\n", "no answer in time"},
		{"* OK Hello\r\nS OK Go ahead\r\n* OK [CAPABILITY IMAP4rev1] Injected\r\n", "no answer in time"},
	} {
		synctest.Test(t, func(t *testing.T) {
			heard := make(chan []byte, 1)
			in, err := inbox.New(inbox.Config{Host: "mail.example", Port: 143, Username: "qa", Auth: inbox.Password("plum-otter")},
				inbox.WithDialer(func(context.Context, string, string) (net.Conn, error) {
					near, far := net.Pipe()
					go func() {
						_, _ = io.WriteString(far, tc.script)
						all, _ := io.ReadAll(far)
						heard <- all
					}()
					return near, nil
				}))
			require.NoError(t, err)
			defer in.Close()

			_, err = in.Check(t.Context())
			assert.ErrorContains(t, err, tc.want)
			assert.NotContains(t, string(<-heard), "plum-otter")
		})
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	for _, tc := range []struct {
		command, answer string
		want            error
	}{
		{"LOGIN", "TAG NO [ALERT] Too many simultaneous connections. (Failure)", inbox.ErrBusy},
		{"LOGIN", "TAG NO [UNAVAILABLE] Come back soon", inbox.ErrBusy},
		{"LOGIN", "TAG NO Login failed: rate limit reached", inbox.ErrBusy},
		{"LOGIN", "* BYE Maximum number of connections reached\r\n" + imaptest.HangUp, inbox.ErrBusy},
		{"LOGIN", "TAG NO LOGIN failed.", inbox.ErrLogin},
		{"LOGIN", "TAG NO [ALERT] Application-specific password required", inbox.ErrLogin},
		{"LOGIN", "TAG NO Too many login failures, try again later", inbox.ErrLogin},
		{"LOGIN", "* BYE Invalid password\r\n" + imaptest.HangUp, inbox.ErrLogin},
		{"LOGIN", "TAG NO", inbox.ErrLogin},
		{"LOGIN", "TAG NO [SERVERBUG] Oops", inbox.ErrUnreachable},
		{"EXAMINE", "TAG BAD User is authenticated but not connected.", inbox.ErrBusy},
		{"EXAMINE", "TAG NO Unsafe Login", inbox.ErrUnreachable},
		{"EXAMINE", "* BYE Going down for maintenance\r\n" + imaptest.HangUp, inbox.ErrUnreachable},
		{"BODY.PEEK[]", "TAG NO [OVERQUOTA] Account exceeded its download allowance", inbox.ErrBusy},
	} {
		t.Run(tc.answer, func(t *testing.T) {
			imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
				b.Deliver(imaptest.Letter{})
				answer := tc.answer
				if !strings.HasSuffix(answer, imaptest.HangUp) {
					answer += "\r\n"
				}
				p := &imaptest.Proxy{Answer: imaptest.Answering(tc.command, answer)}
				_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{Wait: time.Second})
				for _, kind := range []error{inbox.ErrBusy, inbox.ErrLogin, inbox.ErrUnreachable, inbox.ErrFolderNotFound, inbox.ErrNoMessage} {
					assert.Equal(t, kind == tc.want, errors.Is(err, kind), "%v is %v", err, kind) //nolint:errorlint // two sentinels
				}
				line, _, _ := strings.Cut(tc.answer, "\r")
				if words := strings.SplitN(line, " ", 3); len(words) == 3 {
					assert.ErrorContains(t, err, strings.TrimSuffix(words[2], "."))
				}
			})
		})
	}
}

func TestAdviceOnTheSettingsIsOnlyForAServerThatHasNeverAnswered(t *testing.T) {
	for name, p := range map[string]*imaptest.Proxy{
		"cut at the login": {Answer: imaptest.Answering("LOGIN", imaptest.HangUp)},
		"cut later":        {Answer: imaptest.Answering("FETCH", imaptest.HangUp)},
		"silent":           {Answer: imaptest.Delaying("LOGIN", time.Minute)},
		"talking nonsense": {Answer: imaptest.Answering("EXAMINE", "HTTP/1.1 400 Bad Request\r\n")},
		"refusing":         {Answer: imaptest.Answering("EXAMINE", "TAG NO EXAMINE Unsafe Login\r\n")},
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			b.Deliver(imaptest.Letter{})
			_, err := p.Inbox(b).Latest(t.Context(), inbox.Query{Wait: inbox.NoWait})
			require.ErrorIs(t, err, inbox.ErrUnreachable, name)
			assert.NotRegexp(t, `host|port|TLS|Could not reach`, err.Error(), name)
		})
	}

	imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
		p := &imaptest.Proxy{Rewrite: imaptest.Replacing(`^\* OK .*`, "220 mail.example ESMTP")}
		_, err := p.Inbox(b).Check(t.Context())
		assert.ErrorContains(t, err, "does not speak IMAP, and says: 220 mail.example ESMTP). Check that this is the server's IMAP port")
	})
}
