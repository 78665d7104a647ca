// Package imaptest is what the tests of the IMAP reader share: a mailbox on any of four servers,
// a proxy that makes a server odd, and a link that is slow or fails. The reader is tested through package
// inbox, as users meet it.
package imaptest

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/mail/selfsigned"
	"github.com/latchkey/latchkey/internal/testkit/servers"
)

// A TB is the part of testing.TB that this package needs.
type TB interface {
	require.TestingT
	Helper()
	Cleanup(func())
	Context() context.Context
}

// A Backend is an empty mailbox on some server, and another client with which to change it.
type Backend struct {
	Config inbox.Config
	Spam   string            // the folder's name
	Server *inboxtest.Server // nil on a real server
	Dial   func(ctx context.Context, network, addr string) (net.Conn, error)

	AnyPassword bool // the server refuses none

	t        TB
	password string
	tls      *tls.Config
	client   *imapclient.Client
}

// OnInboxtest returns the mailbox of s.
func OnInboxtest(t TB, s *inboxtest.Server) *Backend {
	return &Backend{Config: s.Config(), Spam: "Spam", Server: s, Dial: s.Dial, t: t, password: s.Password(), tls: s.TLSConfig()}
}

// Bubble runs test against a server in memory, on a fake clock.
func Bubble(t *testing.T, test func(*testing.T, *Backend)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Hour) }) // lets a proxy's delay run out
		test(t, OnInboxtest(t, inboxtest.New(t, inboxtest.InMemory())))
	})
}

// OnGoIMAP returns the mailbox of a new server in memory, go-imap's own, which offers the given revisions
// of IMAP.
func OnGoIMAP(t TB, revisions ...imap.Cap) *Backend {
	const user, password, spam = "qa", "plum-otter", "Junk"
	account := imapmemserver.NewUser(user, password)
	require.NoError(t, account.Create("INBOX", nil))
	require.NoError(t, account.Create(spam, nil))
	accounts := imapmemserver.New()
	accounts.AddUser(account)

	caps := imap.CapSet{}
	for _, revision := range revisions {
		caps[revision] = struct{}{}
	}
	server := imapserver.New(&imapserver.Options{
		Caps: caps, Logger: log.New(io.Discard, "", 0),
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return accounts.NewSession(), nil, nil
		},
	})
	cert, err := selfsigned.New(servers.Host)
	require.NoError(t, err)
	listener, err := tls.Listen("tcp", servers.Host+":0", cert.ServerConfig())
	require.NoError(t, err)
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() {
		server.Close()
		listener.Close()
	})

	config := inbox.Config{Host: servers.Host, Port: listener.Addr().(*net.TCPAddr).Port, Username: user, Auth: inbox.Password(password)}
	return &Backend{Config: config, Spam: spam, Dial: new(net.Dialer).DialContext, t: t, password: password, tls: cert.ClientConfig()}
}

// OnDovecot returns the mailbox of a new user of s.
func OnDovecot(t TB, s *servers.Dovecot) *Backend {
	config := inbox.Config{Host: servers.Host, Port: s.TLSPort, Username: strings.ToLower(rand.Text()), Auth: inbox.Password(servers.DovecotPassword)}
	return &Backend{Config: config, Spam: "Unwanted", Dial: new(net.Dialer).DialContext, t: t, password: servers.DovecotPassword, tls: s.TLSConfig}
}

// OnCyrus returns the mailbox of a new user of s, for whom any password is right.
func OnCyrus(t TB, s *servers.Cyrus) *Backend {
	config := inbox.Config{Host: servers.Host, Port: s.TLSPort, Username: strings.ToLower(rand.Text()), Auth: inbox.Password(servers.CyrusPassword)}
	b := &Backend{Config: config, Spam: servers.CyrusSpam, AnyPassword: true, Dial: new(net.Dialer).DialContext, t: t, password: servers.CyrusPassword, tls: s.TLSConfig}
	b.Other() // the first login makes the folders
	return b
}

// Mailbox returns b as the conformance suite takes it.
func (b *Backend) Mailbox() inboxtest.Mailbox {
	b.Other()
	return inboxtest.Mailbox{
		Open: func() (*inbox.Inbox, error) { return b.Inbox(), nil },
		Deliver: func(raw []byte) error {
			_, err := b.append("INBOX", string(raw), 0).Wait()
			return err
		},
		DeleteAll: func() error {
			b.flagDeleted(imap.SeqSet{{Start: 1}})
			return b.Other().Expunge().Close()
		},
	}
}

// Inbox returns a new reader of the mailbox, which is closed with the test.
func (b *Backend) Inbox(opts ...inbox.Option) *inbox.Inbox { return b.Open(b.Config, opts...) }

// Open is [Backend.Inbox] with other settings.
func (b *Backend) Open(cfg inbox.Config, opts ...inbox.Option) *inbox.Inbox {
	in, err := inbox.New(cfg, append([]inbox.Option{inbox.WithTLSConfig(b.tls), inbox.WithDialer(b.Dial)}, opts...)...)
	require.NoError(b.t, err)
	b.t.Cleanup(func() { in.Close() })
	return in
}

func (b *Backend) dialTLS(ctx context.Context) (*tls.Conn, error) {
	conn, err := b.Dial(ctx, "tcp", fmt.Sprintf("%s:%d", b.Config.Host, b.Config.Port))
	if err != nil {
		return nil, err
	}
	config := b.tls.Clone()
	config.ServerName = b.Config.Host
	return tls.Client(conn, config), nil
}

// Other returns the other client, logged in.
func (b *Backend) Other() *imapclient.Client {
	if b.client == nil {
		conn, err := b.dialTLS(b.t.Context())
		require.NoError(b.t, err)
		b.client = imapclient.New(conn, nil)
		b.t.Cleanup(func() {
			conn.NetConn().Close()
			<-b.client.Closed()
		})
		require.NoError(b.t, b.client.Login(b.Config.Username, b.password).Wait())
	}
	return b.client
}

// Deliver sends the APPENDs without waiting for each, and returns when all are done.
func (b *Backend) Deliver(letters ...Letter) {
	var commands []*imapclient.AppendCommand
	for _, l := range letters {
		commands = append(commands, b.append(cmp.Or(l.Folder, "INBOX"), l.Raw(), l.Age))
	}
	for _, command := range commands {
		_, err := command.Wait()
		require.NoError(b.t, err)
	}
}

// Fill adds n mails for somebody else to INBOX. A real server is far quicker to copy than to append.
func (b *Backend) Fill(n uint32, age time.Duration) {
	if b.Server != nil { // it has no COPY
		b.Deliver(Filler(int(n), age)...)
		return
	}
	b.Deliver(Filler(1, age)...)
	folder, err := b.Other().Select("INBOX", nil).Wait()
	require.NoError(b.t, err)
	for first, have := folder.NumMessages, uint32(1); have < n; have *= 2 {
		_, err := b.Other().Copy(imap.SeqSet{{Start: first, Stop: first + min(have, n-have) - 1}}, "INBOX").Wait()
		require.NoError(b.t, err)
	}
}

func (b *Backend) append(folder, raw string, age time.Duration) *imapclient.AppendCommand {
	command := b.Other().Append(folder, int64(len(raw)), &imap.AppendOptions{Time: time.Now().Add(-age)})
	_, err := io.WriteString(command, raw)
	require.NoError(b.t, err)
	require.NoError(b.t, command.Close())
	return command
}

// FlagDeleted marks the message at a position in INBOX as deleted.
func (b *Backend) FlagDeleted(position uint32) { b.flagDeleted(imap.SeqSetNum(position)) }

func (b *Backend) flagDeleted(positions imap.SeqSet) {
	_, err := b.Other().Select("INBOX", nil).Wait()
	require.NoError(b.t, err)
	flags := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}
	require.NoError(b.t, b.Other().Store(positions, flags, nil).Close())
}

// Expunge removes the message at a position in INBOX.
func (b *Backend) Expunge(position uint32) {
	b.FlagDeleted(position)
	require.NoError(b.t, b.Other().Expunge().Close())
}
