// Package inboxtest is a mail server for tests: real IMAP over TLS, and SMTP for the application
// under test to send to, with one mailbox that lives in memory.
//
// Call [New], point the application at [Server.SMTPAddr] or call [Server.Deliver], and read the mail
// with [Server.Inbox]. A program that configures itself with [inbox.FromEnv] takes [Server.Environ].
// For an application in a container there is [ListenSMTP], and for one that insists on TLS
// [SMTPStartTLS].
//
// The server can also misbehave on demand: see [Server.CutConnections] and the methods beside it.
package inboxtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/mail/selfsigned"
)

const (
	username = "qa@example.test"
	loopback = "127.0.0.1"
	// memoryHost stands for a server without a socket. The name is reserved never to resolve.
	memoryHost = "inboxtest.invalid"
)

// A Server is a running mail server. It is safe for concurrent use.
type Server struct {
	state func() *server // a closure, so that printing a Server shows neither password nor key
}

type server struct {
	options
	host    string // of IMAP
	port    int
	cert    *selfsigned.Certificate
	store   *store
	faults  faults
	imap    *listener
	serving sync.WaitGroup

	smtpAddr, tokenAddr func() (string, error) // each starts its server on first use
	clientSecret        string                 // what the token endpoint asks for
	reporting           sync.Mutex             // held during a call of onMail

	mu       sync.Mutex
	password string
	closed   bool
	cleanups []func()
}

// New starts a server that stops with the test.
func New(t testing.TB, opts ...Option) *Server {
	t.Helper()
	s, err := Start(opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// Start starts a server, for use outside tests. It must be closed. It listens on free loopback ports
// unless [ListenSMTP] or [ListenIMAP] says otherwise.
func Start(opts ...Option) (*Server, error) {
	s := &server{options: newOptions(opts), password: rand.Text(), clientSecret: rand.Text(), store: newStore()}
	if err := s.start(); err != nil {
		s.close()
		return nil, fmt.Errorf("inboxtest: %w", err)
	}
	return &Server{state: func() *server { return s }}, nil
}

func (s *server) start() error {
	switch {
	case s.inMemory && s.imapListen != "":
		return errors.New("a server that is InMemory has no IMAP socket: leave out InMemory or ListenIMAP")
	case s.smtpCertificate != nil && s.smtpSecurity == inbox.Plaintext:
		return errors.New("SMTPCertificate needs SMTPStartTLS or SMTPImplicitTLS")
	}
	socket, err := s.openIMAP()
	if err != nil {
		return fmt.Errorf("IMAP: %w", err)
	}
	if s.cert, err = selfsigned.New(s.certificateNames()...); err != nil {
		socket.Close()
		return err
	}
	s.serveIMAP(socket)

	s.tokenAddr = sync.OnceValues(s.startTokenEndpoint)
	s.smtpAddr = sync.OnceValues(s.startSMTP)
	if !s.inMemory || s.smtpListen != "" {
		_, err = s.smtpAddr()
	}
	return err
}

// openIMAP opens the IMAP socket, and notes its host and port.
func (s *server) openIMAP() (net.Listener, error) {
	if s.inMemory {
		s.host, s.port = memoryHost, 993
		return newPipeListener(), nil
	}
	socket, err := listen(s.imapListen)
	if err != nil {
		return nil, err
	}
	addr := localAddr(socket)
	s.host, s.port = addr.IP.String(), addr.Port
	return socket, nil
}

// certificateNames returns the names by which a client may know the server, on this machine or from
// a container.
func (s *server) certificateNames() []string {
	names := []string{"localhost", loopback, "::1", memoryHost, s.host, "host.docker.internal", "host.containers.internal"}
	for _, addr := range []string{s.imapListen, s.smtpListen} {
		if host, _, _ := net.SplitHostPort(strings.TrimSpace(addr)); host != "" {
			names = append(names, host)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// serve runs a protocol on l until the server closes.
func (s *server) serve(l *listener, protocol func(net.Listener) error) {
	s.serving.Go(func() {
		_ = protocol(l) // it ends with the listener
		l.shutDown()
	})
	s.atClose(func() { l.Close() })
}

// atClose runs cleanup when the server closes, or now if it has.
func (s *server) atClose(cleanup func()) {
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.cleanups = append(s.cleanups, cleanup)
	}
	s.mu.Unlock()
	if closed {
		cleanup()
	}
}

// Close stops the server and closes each Inbox that it made. It may be called again, and always
// returns nil.
func (s *Server) Close() error {
	s.state().close()
	return nil
}

func (s *server) close() {
	s.mu.Lock()
	cleanups := s.cleanups
	s.closed, s.cleanups = true, nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	s.serving.Wait()
}
