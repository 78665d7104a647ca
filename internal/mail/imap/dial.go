package imap

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/latchkey/latchkey/internal/mail/dialect"
	"github.com/latchkey/latchkey/internal/mail/dialguard"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// dial connects and logs in. The connection lasts until ctx ends or it is closed.
func dial(ctx context.Context, s *Source) (*conn, error) {
	start := time.Now()
	dialCtx, cancel := context.WithTimeout(ctx, slowFactor*s.patience)
	defer cancel()
	socket, err := s.settings.Dial(dialCtx, "tcp", s.settings.address())
	if err != nil {
		return nil, source.ConnectError(s.settings.address(), s.answered.Load(), err)
	}
	remote, isTCP := socket.RemoteAddr().(*net.TCPAddr)
	s.private.Store(!isTCP || dialguard.Guard{}.Check(remote.IP.String()) != nil)

	c := &conn{source: s, socket: &timedSocket{Conn: socket, source: s, dialled: start}}
	c.watchdog.cut = func() { socket.Close() }
	c.detach = context.AfterFunc(ctx, c.watchdog.cut)

	err = c.slow(c.greet)
	if err == nil {
		err = c.login(ctx)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	c.state = ready
	c.setCapabilities(c.client.Caps())
	return c, nil
}

// A timedSocket notes how long the server's first byte took.
type timedSocket struct {
	net.Conn
	source  *Source
	dialled time.Time // zero once it has come
}

func (t *timedSocket) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if n > 0 && !t.dialled.IsZero() {
		t.source.firstByte.Store(int64(time.Since(t.dialled)))
		t.dialled = time.Time{}
	}
	return n, err
}

// greet encrypts the connection as the settings say, and waits for the server to introduce itself.
func (c *conn) greet() (err error) {
	security, transport, greeting := c.source.settings.Security, c.socket, ""
	if security == StartTLS {
		if err := c.requestTLS(); err != nil {
			return err
		}
		greeting = "* OK\r\n" // the real one is spent, and nothing in it may be trusted
	}
	if security != Plaintext {
		if transport, err = c.handshake(); err != nil {
			return err
		}
	}
	stream := watchedStream{transport, c}
	filter := dialect.New(io.MultiReader(strings.NewReader(greeting), stream), stream, c.events())
	c.client = imapclient.New(clientEnd{c.socket, filter}, nil)
	return c.client.WaitGreeting()
}

func (c *conn) handshake() (net.Conn, error) {
	settings := c.source.settings
	config := &tls.Config{}
	if settings.TLS != nil {
		config = settings.TLS.Clone()
	}
	if config.ServerName == "" {
		config.ServerName = settings.Host
	}
	encrypted := tls.Client(c.socket, config)
	err := encrypted.Handshake()
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return encrypted, nil
	case untrusted:
		return nil, source.Untrusted(settings.address(), "IMAP_CA_FILE", err)
	case c.watchdog.fired():
		return nil, err
	case notTLS && settings.Security == TLS && !c.source.answered.Load():
		return nil, source.Unreachable(source.Permanent, settings.address(), "the port does not speak TLS from the start",
			"It probably expects STARTTLS: set the security to StartTLS, or use port 993.", err)
	}
	return nil, source.ConnectError(settings.address(), c.source.answered.Load(), err)
}

// requestTLS speaks the two lines of STARTTLS. imapclient would put TLS above the dialect filter,
// which has to see the responses in the clear.
func (c *conn) requestTLS() error {
	const tag = "S"
	stream := watchedStream{c.socket, c}
	lines := bufio.NewScanner(stream)
	for greeted := false; lines.Scan(); greeted = true {
		first, rest, _ := strings.Cut(lines.Text(), " ")
		status, text, _ := strings.Cut(rest, " ")
		ok := strings.EqualFold(status, "OK")
		switch {
		case first == "*" && strings.EqualFold(status, "BYE"):
			return &imap.Error{Type: imap.StatusResponseTypeBye, Text: text}
		case !greeted && first == "*" && ok:
			c.source.answered.Store(true)
			if _, err := io.WriteString(stream, tag+" STARTTLS\r\n"); err != nil {
				return err
			}
		case first == tag && ok:
			return nil
		case first == tag || !greeted:
			return source.Unreachable(source.Permanent, c.source.settings.address(), "the server does not offer STARTTLS: "+c.quote(lines.Text()),
				"No password was sent. Use its TLS port, usually 993, or set the security to Plaintext for a local test server.")
		}
	}
	return io.ErrUnexpectedEOF
}
