package inboxtest_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/smtp"
	"net/textproto"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/mail/selfsigned"
)

// sendMail sends with net/smtp, which upgrades whenever STARTTLS is offered and trusts no test server.
func sendMail(t *testing.T, s *inboxtest.Server, from, raw string, to ...string) {
	t.Helper()
	require.NoError(t, smtp.SendMail(s.SMTPAddr(), nil, from, to, []byte(raw)))
}

// converse sends a script all at once, and checks the code of each reply after the greeting.
func converse(t *testing.T, s *inboxtest.Server, script string, want ...int) {
	t.Helper()
	conn, err := textproto.Dial("tcp", s.SMTPAddr())
	require.NoError(t, err)
	defer conn.Close()
	exchange(t, conn, script, append([]int{220}, want...)...)
}

func exchange(t *testing.T, conn *textproto.Conn, script string, want ...int) {
	t.Helper()
	require.NoError(t, conn.PrintfLine("%s", script))
	for i, code := range want {
		_, _, err := conn.ReadResponse(code)
		require.NoError(t, err, "reply %d", i)
	}
}

func TestSMTPFilesACopyForEachRecipient(t *testing.T) {
	for _, opts := range [][]inboxtest.Option{nil, {inboxtest.InMemory()}} {
		s := inboxtest.New(t, opts...)
		raw := "To: open@x.example\r\n\r\n" + strings.Repeat("one line ", 2000)
		auth := smtp.PlainAuth("", "any", "thing", "127.0.0.1")
		require.NoError(t, smtp.SendMail(s.SMTPAddr(), auth, "app@shop.example", []string{"open@x.example", "blind@y.example"}, []byte(raw)))
		assert.Equal(t, []string{"blind@y.example"}, latest(t, s, inbox.Query{Recipient: "blind@y.example"}).Header["Delivered-To"])
	}
}

func TestAddressesWithoutADomain(t *testing.T) {
	s := inboxtest.New(t)
	for _, from := range []string{"<root>", "<>", " <www-data> BODY=8BITMIME", "root", "<jürgen> SMTPUTF8", "app@shop.example"} {
		converse(t, s, "EHLO app\r\nmail from:"+from+"\r\nRCPT TO:<admin>\r\nDATA\r\n\r\nHello\r\n.", 250, 250, 250, 354, 250)
	}
	assert.Equal(t, []string{"admin@localhost"}, latest(t, s, inbox.Query{}).Header["Delivered-To"])
}

func TestAddressesWithADisplayName(t *testing.T) {
	s := inboxtest.New(t)
	for _, form := range []string{"<Jo <%s>>", "Jo Doe <%s>", ` <"Doe, \"Jo\" <x>" <%s>>`, "<jo@y.example <%s> >", "<<%s>>", "<%s>"} {
		to := inbox.UniqueAddress("jo@x.example")
		script := "EHLO app\r\nMAIL FROM:" + form + " BODY=8BITMIME\r\nRCPT TO:" + form + "\r\nDATA\r\n\r\nHello\r\n."
		converse(t, s, fmt.Sprintf(script, "app@shop.example", to), 250, 250, 250, 354, 250)
		assert.Equal(t, []string{to}, latest(t, s, inbox.Query{}).Header["Delivered-To"], form)
	}
}

func TestStartTLSForgetsAMailThatWasBegun(t *testing.T) {
	s := inboxtest.New(t, inboxtest.SMTPStartTLS())
	socket, err := net.Dial("tcp", s.SMTPAddr())
	require.NoError(t, err)
	defer socket.Close()
	exchange(t, textproto.NewConn(socket), "EHLO app\r\nMAIL FROM:<root>\r\nRCPT TO:<early>\r\nSTARTTLS", 220, 250, 250, 250, 220)
	exchange(t, textproto.NewConn(tls.Client(socket, trusting(s, "localhost"))),
		"DATA\r\nRCPT TO:<early>\r\nEHLO app\r\nMAIL FROM:<root>\r\nRCPT TO:<late>\r\nDATA\r\n\r\nHello\r\n.", 502, 502, 250, 250, 250, 354, 250)
	status, err := s.Inbox().Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, status.Messages)
}

func TestOnlyTheNewestMailIsKept(t *testing.T) {
	for name, tc := range map[string]struct{ size, sent, kept int }{
		"many":  {size: 1, sent: 10_003, kept: 10_000},
		"large": {size: 1 << 20, sent: 40, kept: 31},
	} {
		t.Run(name, func(t *testing.T) {
			s := inboxtest.New(t)
			require.NoError(t, s.Deliver(inboxtest.Mail{Subject: "The test's own"}))
			in := s.Inbox()
			_, err := in.Check(t.Context())
			require.NoError(t, err)
			var to []string
			for i := range tc.sent {
				to = append(to, fmt.Sprint(i, "@x.example"))
			}
			sendMail(t, s, "root", "\r\n"+strings.Repeat("x", tc.size), to...)

			status, err := in.Check(t.Context())
			require.NoError(t, err)
			assert.Equal(t, tc.kept+1, status.Messages)
			msg, err := in.Latest(t.Context(), inbox.Query{})
			require.NoError(t, err)
			assert.Equal(t, to[len(to)-1:], msg.Header["Delivered-To"])
		})
	}
}

func TestAMailPastTheLimitIsRefused(t *testing.T) {
	converse(t, inboxtest.New(t), "EHLO app\r\nMAIL FROM:<root> SIZE=67108865", 250, 552)
}

func TestCommandsInsideAMessageStayText(t *testing.T) {
	const text = "MAIL FROM:<root>\r\nSTARTTLS\r\nBDAT 3\r\nend"
	const envelope = "MAIL FROM:<root>\r\nRCPT TO:<%s@x.example>\r\n"
	s := inboxtest.New(t, inboxtest.SMTPStartTLS())
	converse(t, s, "EHLO app\r\n"+
		fmt.Sprintf(envelope+"DATA\r\n\r\n%s\r\n.\r\n", "data", text)+
		fmt.Sprintf(envelope+"BDAT 2\r\n\r\nBDAT %d LAST\r\n%s", "chunks", len(text), text)+
		"MAIL FROM:<root>",
		250, 250, 250, 354, 250, 250, 250, 250, 250, 250)
	for _, to := range []string{"data@x.example", "chunks@x.example"} {
		assert.Equal(t, strings.Fields(text), strings.Fields(latest(t, s, inbox.Query{Recipient: to}).Text))
	}
}

func TestAuthentication(t *testing.T) {
	s := inboxtest.New(t)
	converse(t, s, "EHLO app\r\nAUTH LOGIN\r\nYXBw\r\ncHc=", 250, 334, 334, 235)
	converse(t, s, "EHLO app\r\nauth login YXBw\r\ncHc=", 250, 334, 235)
	converse(t, s, "EHLO app\r\nAUTH LOGIN\r\n\r\n", 250, 334, 334, 235)
	converse(t, s, "EHLO app\r\nAUTH CRAM-MD5\r\nSTARTTLS", 250, 504, 502)
}

func TestStartTLSIsOfferedOnceUnderAContainersNames(t *testing.T) {
	s := inboxtest.New(t, inboxtest.SMTPStartTLS())
	for _, name := range []string{"localhost", "host.docker.internal", "host.containers.internal"} {
		client, err := smtp.Dial(s.SMTPAddr())
		require.NoError(t, err)
		offered, _ := client.Extension("STARTTLS")
		assert.True(t, offered)
		require.NoError(t, client.StartTLS(trusting(s, name)))
		offered, _ = client.Extension("STARTTLS")
		assert.False(t, offered)
		assert.NoError(t, client.Mail("root"))
		assert.NoError(t, client.Quit())
	}
}

func TestSMTPCertificateIsPresentedOnSMTPAlone(t *testing.T) {
	own, err := selfsigned.New("mail")
	require.NoError(t, err)
	s := inboxtest.New(t, inboxtest.SMTPImplicitTLS(), inboxtest.SMTPCertificate(own.ServerConfig().Certificates[0]))

	_, err = tls.Dial("tcp", s.SMTPAddr(), s.TLSConfig())
	assert.ErrorContains(t, err, "certificate")
	config := own.ClientConfig()
	config.ServerName = "mail"
	conn, err := tls.Dial("tcp", s.SMTPAddr(), config)
	require.NoError(t, err)
	conn.Close()
	_, err = s.Inbox().Check(t.Context())
	assert.NoError(t, err)
}

func TestOnMailReportsEachMailOnce(t *testing.T) {
	lines := make(chan string, 9)
	s := inboxtest.New(t, inboxtest.OnMail(func(msg *inbox.Message, recipients []string) {
		assert.False(t, msg.Received.IsZero())
		lines <- fmt.Sprint(msg.Subject, recipients)
	}))
	sendMail(t, s, "root", "Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\n\r\nHello", "jo@x.example", "blind@x.example")
	sendMail(t, s, "root", "", "empty@x.example")
	require.NoError(t, s.Deliver(inboxtest.Mail{}))
	require.Len(t, lines, 2)
	assert.Equal(t, "Grüße[jo@x.example blind@x.example]", <-lines)
	assert.Equal(t, "[empty@x.example]", <-lines)
}
