package inboxtest

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/latchkey/latchkey/inbox"
)

// SMTPAddr returns the "host:port" at which this machine reaches the SMTP server. That takes mail
// for any recipient, with any credentials or none, and without TLS unless an option asks for it. It
// files a copy for each recipient in INBOX, and stamps it with Delivered-To, so that a Bcc is found
// too. Of those copies it keeps the newest 10,000, or 32 MiB if that is less. It refuses a mail of over 64 MiB.
//
// SMTP always has a real socket. A server that is [InMemory] opens it on the first call, which stops
// the clock of a synctest bubble: use [Server.Deliver] there.
func (s *Server) SMTPAddr() string {
	addr, err := s.state().smtpAddr()
	if err != nil {
		panic("inboxtest: " + err.Error()) // as httptest does; Start has reported it for any other server
	}
	return addr
}

func (s *server) startSMTP() (addr string, err error) {
	socket, err := listen(s.smtpListen)
	if err != nil {
		return "", fmt.Errorf("SMTP: %w", err)
	}
	protocol := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smtpSession{server: s}, nil }))
	protocol.Domain = "localhost"
	protocol.AllowInsecureAuth = true
	protocol.EnableSMTPUTF8 = true
	protocol.MaxLineLength = 0 // applications send HTML as one line
	protocol.MaxMessageBytes = maxMail
	protocol.ErrorLog = log.New(io.Discard, "", 0)
	s.serve(newListener(socket, s.newSMTPConn), protocol.Serve)
	return localAddr(socket).String(), nil
}

// An smtpSession takes the mail of one connection.
type smtpSession struct {
	server     *server
	recipients []string
}

func (*smtpSession) AuthMechanisms() []string { return []string{sasl.Plain, sasl.Login} }

func (*smtpSession) Auth(mechanism string) (sasl.Server, error) {
	switch mechanism {
	case sasl.Plain:
		return sasl.NewPlainServer(func(_, _, _ string) error { return nil }), nil
	case sasl.Login:
		return &loginServer{}, nil
	}
	return nil, smtp.ErrAuthUnknownMechanism
}

func (*smtpSession) Mail(string, *smtp.MailOptions) error { return nil }

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *smtpSession) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	for _, to := range s.recipients {
		if err := s.server.store.receive(slices.Concat([]byte("Delivered-To: "+to+"\r\n"), raw)); err != nil {
			return err
		}
	}
	s.server.report(raw, s.recipients)
	return nil
}

func (s *smtpSession) Reset()      { s.recipients = nil }
func (*smtpSession) Logout() error { return nil }

// report passes a mail to the function given to [OnMail].
func (s *server) report(raw []byte, recipients []string) {
	if s.onMail == nil {
		return
	}
	msg, err := inbox.Parse(bytes.NewReader(mendHeader(raw)))
	if err != nil {
		msg = &inbox.Message{}
	}
	msg.Received = time.Now()
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.onMail(msg, recipients)
}

// A loginServer speaks AUTH LOGIN, which go-sasl has only as a client. It takes any credentials.
type loginServer struct{ hasUser bool }

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	switch {
	case l.hasUser:
		return nil, true, nil
	case response == nil:
		return []byte("Username:"), false, nil
	}
	l.hasUser = true
	return []byte("Password:"), false, nil
}

// An smtpConn stands between a mailer and go-smtp, and mends addresses such as <root> and
// <Jo <jo@x.example>>, which go-smtp refuses and real servers take. It has to see the commands in the
// clear, so it does the TLS too. It never hands over more than one command or message at a time, so it
// knows which is next.
type smtpConn struct {
	net.Conn
	in       *bufio.Reader
	startTLS *tls.Config // nil unless STARTTLS is on offer

	unread    []byte // the rest of the current line
	inMessage bool   // between the go-ahead for DATA and the next reply
	chunkLeft int    // how much of a BDAT chunk is still to come
	ownReply  bool   // the next reply is to a command that the mailer did not send
}

func (s *server) newSMTPConn(conn net.Conn) net.Conn {
	config := s.cert.ServerConfig()
	if s.smtpCertificate != nil {
		config.Certificates = []tls.Certificate{*s.smtpCertificate}
	}
	c := &smtpConn{Conn: conn, in: bufio.NewReader(conn)}
	if s.smtpSecurity == inbox.TLS {
		c.encrypt(config)
	}
	if s.smtpSecurity == inbox.StartTLS {
		c.startTLS = config
	}
	return c
}

// encrypt turns to TLS, and drops whatever was sent ahead in the clear.
func (c *smtpConn) encrypt(config *tls.Config) {
	c.Conn, c.startTLS = tls.Server(c.Conn, config), nil
	c.in.Reset(c.Conn)
}

func (c *smtpConn) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		if c.chunkLeft > 0 {
			n, err := c.in.Read(p[:min(len(p), c.chunkLeft)])
			c.chunkLeft -= n
			return n, err
		}
		line, err := c.in.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		if c.unread = line; !c.inMessage {
			c.unread = c.command(line)
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// These match a MAIL or RCPT command up to the end of an address that has a display name, or no domain.
var (
	namedAddress = regexp.MustCompile(`(?i)^(MAIL FROM|RCPT TO): *<?(?:"(?:[^"\\]|\\.)*"|[^<>"])*(<[^<>]*>)(?: *>)?`)
	bareAddress  = regexp.MustCompile(`(?i)^((?:MAIL FROM|RCPT TO): *<?[^<>@"\s]+)([>\s])`)
)

// command returns the line that go-smtp is to see in place of a command.
func (c *smtpConn) command(line []byte) []byte {
	switch words := strings.Fields(strings.ToUpper(string(line))); {
	case len(words) == 1 && words[0] == "STARTTLS" && c.startTLS != nil:
		fmt.Fprint(c.Conn, "220 2.0.0 Ready to start TLS\r\n") // if this fails, so does the next read
		c.encrypt(c.startTLS)
		c.ownReply = true
		return []byte("RSET\r\n") // RFC 3207: a mail that was begun in the clear is forgotten
	case len(words) > 1 && words[0] == "BDAT":
		c.chunkLeft, _ = strconv.Atoi(words[1]) // go-smtp refuses what is not a number
	}
	line = namedAddress.ReplaceAll(line, []byte("$1:$2"))
	return bareAddress.ReplaceAll(line, []byte("${1}@localhost${2}"))
}

// Write is given one line of a reply at a time.
func (c *smtpConn) Write(line []byte) (int, error) {
	if c.ownReply {
		c.ownReply = false
		return len(line), nil
	}
	c.inMessage = bytes.HasPrefix(line, []byte("354 "))
	if c.startTLS != nil && bytes.HasPrefix(line, []byte("250-PIPELINING")) {
		fmt.Fprint(c.Conn, "250-STARTTLS\r\n") // if this fails, so does the next write
	}
	return c.Conn.Write(line)
}
