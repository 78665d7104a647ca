// Package imap reads a folder of an IMAP mailbox, over one read-only connection.
//
// It builds on imapclient, and adds what a reader of real servers needs: commands that end when the
// server freezes, few round trips, a pace that suits the server, and errors that say what to do and
// hold no credential. Package dialect deals with the ways in which servers stray from the grammar.
package imap

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// Security is how a connection is encrypted.
type Security int

// The kinds of encryption.
const (
	TLS Security = iota
	StartTLS
	Plaintext
)

// Settings say where and how to log in.
type Settings struct {
	Host     string
	Port     int
	Security Security
	TLS      *tls.Config // may be nil
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	Folder   string
	Username string
	// One of these two is set. Passwords gives the spellings of one password, to be tried in order.
	Passwords func() []string
	Token     func(context.Context) (string, error)
}

func (s Settings) address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// IDLE alone is not enough: Dovecot holds its notice back for half a second, and others for longer.
// So a server is also asked, at a pace that depends on whose it is.
const (
	nearRoundTrip = 5 * time.Millisecond   // a private server within this is a test's own
	nearPace      = 100 * time.Millisecond // and is asked this often
	idlePace      = 10 * time.Second       // any other that announces mail
	quickestPoll  = 2 * time.Second        // one that does not is asked every 20 round trips,
	slowestPoll   = 5 * time.Second        // within these bounds

	throttledFactor = 3 // how much slower the pace is once the server has said THROTTLED
	throttledFor    = 10 * time.Minute

	// idleBan is how long a server is only asked, once IDLE has failed on it.
	idleBan = time.Minute
)

// A Source is a [source.Source]. It connects on first use, and again after a connection has ended.
type Source struct {
	*folder
	settings Settings
	spam     *folder       // nil until it has been found
	conn     *conn         // the last one; nil before the first and after Release
	patience time.Duration // see firstPatience
	idleCuts int           // connections in a row that ended as IDLE began
	news     chan struct{}

	// What has been learnt of the server. Any goroutine may use these.
	answered   atomic.Bool // it has greeted in IMAP, so host and port are right
	private    atomic.Bool
	offersIdle atomic.Bool
	idleFailed moment
	throttled  moment
	firstByte  atomic.Int64 // how long that took, which stands for the round trip until a command has been timed
	stopwatch  source.Stopwatch
}

// A moment is when something last happened.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) set() { m.at.Store(new(time.Now())) }

func (m *moment) within(d time.Duration) bool {
	at := m.at.Load()
	return at != nil && time.Since(*at) < d
}

// New returns a Source, without connecting.
func New(settings Settings) *Source {
	s := &Source{settings: settings, patience: firstPatience, news: make(chan struct{}, 1)}
	s.folder = newFolder(s, settings.Folder)
	return s
}

// connect returns the connection. One that has ended unnoticed is returned too, so that its end is
// reported once, and the hub decides when to log in again.
func (s *Source) connect(ctx context.Context) (*conn, error) {
	if s.conn != nil && s.conn.state != closed {
		return s.conn, nil
	}
	var err error
	s.conn, err = dial(ctx, s)
	return s.conn, err
}

// Release implements [source.Source].
func (s *Source) Release() {
	if s.conn != nil {
		s.conn.close()
	}
	s.conn, s.patience = nil, firstPatience
}

// Count implements [source.Source].
func (s *Source) Count(ctx context.Context) (int, error) {
	c, err := s.ensureOpen(ctx)
	if err != nil {
		return 0, err
	}
	return int(c.status().count), nil
}

func (s *Source) announce() {
	select {
	case s.news <- struct{}{}:
	default:
	}
}

func (s *Source) canIdle() bool { return s.offersIdle.Load() && !s.idleFailed.within(idleBan) }

func (s *Source) isFar() bool { return s.stopwatch.RoundTrip() >= nearRoundTrip }

// Link implements [source.Source].
func (s *Source) Link() source.Link {
	link := source.Link{RoundTrip: cmp.Or(s.stopwatch.RoundTrip(), time.Duration(s.firstByte.Load())), News: s.news, Frugal: true}
	throttled := s.throttled.within(throttledFor)
	switch {
	case s.private.Load() && !s.isFar() && !throttled:
		link.Interval, link.Frugal = nearPace, false
	case s.canIdle():
		link.Interval = idlePace
	default:
		link.Interval = min(max(20*link.RoundTrip, quickestPoll), slowestPoll)
	}
	if throttled {
		link.Interval *= throttledFactor
	}
	return link
}

// Listen implements [source.Source], with IDLE.
func (s *Source) Listen(ctx context.Context) error {
	c, err := s.ensureOpen(ctx)
	if err != nil || c.state == idling || !s.canIdle() {
		return err
	}
	err = c.startIdle()
	switch {
	case err == nil:
	case c.state != closed:
		s.idleFailed.set()
		return nil // refused, and polling will do
	case c.watchdog.fired():
		s.idleFailed.set()
	default:
		s.noteIdleCut()
	}
	return err
}

// noteIdleCut counts a connection that ended as IDLE began. One may be chance. Two show that IDLE
// does not work here.
func (s *Source) noteIdleCut() {
	if s.idleCuts++; s.idleCuts >= 2 {
		s.idleCuts = 0
		s.idleFailed.set()
	}
}

// Spam implements [source.Source]. It is read on the same connection, which costs no login and works
// at the server's connection limit.
func (s *Source) Spam(ctx context.Context) (source.Folder, error) {
	if s.spam != nil {
		return s.spam, nil
	}
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	folders, err := c.list()
	i := slices.IndexFunc(folders, func(f *imap.ListData) bool { return slices.Contains(f.Attrs, imap.MailboxAttrJunk) })
	if i < 0 {
		i = slices.IndexFunc(folders, hasSpamName)
	}
	if err != nil || i < 0 || folders[i].Mailbox == s.name {
		return nil, err
	}
	s.spam = newFolder(s, folders[i].Mailbox)
	return s.spam, nil
}

func hasSpamName(f *imap.ListData) bool {
	switch strings.ToLower(f.Mailbox[strings.LastIndexByte(f.Mailbox, byte(f.Delim))+1:]) {
	case "spam", "junk", "junk email", "junk e-mail", "junk mail", "bulk", "bulk mail":
		return true
	}
	return false
}
