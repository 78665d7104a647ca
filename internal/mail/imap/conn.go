package imap

import (
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/latchkey/latchkey/internal/mail/dialect"
)

const (
	// Patience is how long the server may stay silent after a trivial command. It doubles each time it
	// runs out, so a dead connection is soon replaced and a slow server is still read.
	firstPatience = 4 * time.Second
	mostPatience  = time.Minute
	// slowFactor is the extra patience for commands that make a server work, such as LOGIN and FETCH.
	slowFactor = 3
)

// A state is how far a connection has come. It only rises, but for the step from idling back to ready.
type state int

const (
	connecting state = iota // no credentials have been sent
	loggingIn               // they have, so starting again costs another login
	ready                   // between commands
	idling                  // the server may announce mail; the next command ends that
	closed                  // it has ended, and the reason has been reported
)

// A conn is one connection. It is for one goroutine, which shares only heard with imapclient's reader.
type conn struct {
	source   *Source
	socket   net.Conn
	client   *imapclient.Client
	watchdog watchdog
	detach   func() bool // from the context that it was dialled with
	sent     []string    // credentials, to keep out of errors

	state      state
	caps       imap.CapSet
	introduced bool                    // ID has been sent
	opened     *folder                 // nil if none is
	openedAt   time.Time               // when it last was
	idle       *imapclient.IdleCommand // while idling
	idleSince  time.Time

	mu    sync.Mutex
	heard heard
}

// heard is what the server has said besides its answers.
type heard struct {
	tally
	limit    int    // the most messages that one command may name; 0 for no limit
	cutShort bool   // the last command ran into that limit
	farewell string // the text of a BYE
	cut      bool   // the transport has failed
}

// A tally is the size of the open folder.
type tally struct {
	count    uint32 // messages in it
	expunged uint32 // messages deleted from it since it was opened
}

// total returns how many messages the folder has held. Unlike count, it never falls.
func (t tally) total() uint32 { return t.count + t.expunged }

func (c *conn) hear(change func(*heard)) heard {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.heard)
	return c.heard
}

func (c *conn) status() heard { return c.hear(func(*heard) {}) }

var messageLimit = regexp.MustCompile(`(?i)\bMESSAGELIMIT[ =](\d{1,9})`)

func (c *conn) events() dialect.Events {
	return dialect.Events{
		Exists: func(count uint32) {
			// A count that falls stands for deletions that the server has not announced.
			c.hear(func(h *heard) { h.count, h.expunged = count, h.expunged+h.count-min(count, h.count) })
			c.source.announce()
		},
		Expunge: func() {
			c.hear(func(h *heard) { h.count, h.expunged = max(h.count, 1)-1, h.expunged+1 })
		},
		Status: func(kind, text string) {
			c.source.answered.Store(true)
			upper := strings.ToUpper(text)
			if strings.Contains(upper, "[THROTTLED]") {
				c.source.throttled.set()
			}
			if kind == "BYE" {
				c.hear(func(h *heard) { h.farewell = text })
			}
			if strings.HasPrefix(upper, "[MESSAGELIMIT") {
				c.hear(func(h *heard) { h.cutShort = true })
				c.noteLimit(text)
			}
		},
	}
}

// noteLimit reads the limit of RFC 9738 from a capability or a response code.
func (c *conn) noteLimit(text string) {
	if m := messageLimit.FindStringSubmatch(text); m != nil {
		limit, _ := strconv.Atoi(m[1]) // the pattern admits only what fits
		c.hear(func(h *heard) { h.limit = limit })
	}
}

// batchSize returns n, or fewer if the server takes no more messages in one command.
func (c *conn) batchSize(n int) int {
	if limit := c.status().limit; limit > 0 {
		return min(n, limit)
	}
	return n
}

// A watchedStream tells the connection of every sign of life from the server, and of the end.
type watchedStream struct {
	io.ReadWriter
	conn *conn
}

func (w watchedStream) Read(p []byte) (int, error) {
	n, err := w.ReadWriter.Read(p)
	w.conn.watchdog.progress()
	return n, w.note(err)
}

func (w watchedStream) Write(p []byte) (int, error) {
	n, err := w.ReadWriter.Write(p)
	return n, w.note(err)
}

func (w watchedStream) note(err error) error {
	if err != nil {
		w.conn.hear(func(h *heard) { h.cut = true })
		w.conn.source.announce()
	}
	return err
}

// A clientEnd is the connection as imapclient sees it. Close goes straight to the socket, since a
// frozen peer would hold up TLS's closing alert for seconds. The watchdog takes the place of deadlines.
type clientEnd struct {
	net.Conn
	filter *dialect.Filter
}

func (e clientEnd) Read(p []byte) (int, error)     { return e.filter.Read(p) }
func (e clientEnd) Write(p []byte) (int, error)    { return e.filter.Write(p) }
func (clientEnd) SetReadDeadline(time.Time) error  { return nil }
func (clientEnd) SetWriteDeadline(time.Time) error { return nil }

// close ends the connection at once, and may be called again.
func (c *conn) close() {
	c.detach()
	c.socket.Close()
	if c.client != nil {
		<-c.client.Closed()
	}
	c.state, c.opened = closed, nil
}

func (c *conn) quick(commands func() error) error { return c.run(c.source.patience, commands) }
func (c *conn) slow(commands func() error) error {
	return c.run(slowFactor*c.source.patience, commands)
}

// run makes one exchange with the server: commands sends one or more, and waits for their answers.
// If the connection is idling, they follow the end of IDLE without waiting for it.
func (c *conn) run(patience time.Duration, commands func() error) error {
	wasIdling, start := c.state == idling, time.Now()
	cutEarly := wasIdling && c.status().cut && start.Sub(c.idleSince) < time.Second
	c.hear(func(h *heard) { h.cutShort = false })
	err := c.watchdog.guard(patience, func() error {
		if !wasIdling {
			return commands()
		}
		c.state = ready
		if err := c.idle.Close(); err != nil {
			return err
		}
		defer c.idle.Wait() //nolint:errcheck // how IDLE ended does not matter once the next command has
		return commands()
	})
	switch {
	case cutEarly:
		c.source.noteIdleCut()
	case wasIdling:
		c.source.idleCuts = 0
	}
	if err != nil {
		return c.explain(err)
	}
	if c.state >= ready {
		c.source.stopwatch.Record(time.Since(start))
	}
	return nil
}

func (c *conn) noop() error { return c.quick(func() error { return c.client.Noop().Wait() }) }

func (c *conn) startIdle() error {
	err := c.quick(func() (err error) {
		c.idle, err = c.client.Idle()
		return err
	})
	if err == nil {
		c.state, c.idleSince = idling, time.Now()
	}
	return err
}

// examine opens a folder read-only, in place of the one that was open. What is left to say after the
// login goes along with it, to save round trips.
func (c *conn) examine(f *folder) (data *imap.SelectData, err error) {
	run := c.slow
	if c.opened == f {
		run = c.quick
	}
	c.opened = nil
	err = run(func() error {
		if c.caps.Has(dialect.Unlisted) {
			defer c.learnCapabilities(c.client.Capability())
		}
		if c.caps.Has(imap.CapIMAP4rev2) && c.openedAt.IsZero() { // it is offered alone, or dialect would hide it
			c.client.Enable(imap.CapIMAP4rev2) // only some such servers need this, and the others may refuse it
		}
		if c.caps.Has(imap.CapID) && !c.introduced { // NetEase opens no folder for a client without a name
			c.introduced = true
			c.client.ID(&imap.IDData{Name: "latchkey"}) // a refusal harms nothing
		}
		c.hear(func(h *heard) { h.tally = tally{} })
		data, err = c.client.Select(f.name, &imap.SelectOptions{ReadOnly: true}).Wait()
		return err
	})
	if err == nil {
		c.opened, c.openedAt = f, time.Now()
	}
	return data, err
}

// learnCapabilities takes the answer to a command. If there is none, what was known stays.
func (c *conn) learnCapabilities(command *imapclient.CapabilityCommand) {
	delete(c.caps, dialect.Unlisted)
	if caps, err := command.Wait(); err == nil && caps != nil {
		c.setCapabilities(caps)
	}
}

func (c *conn) setCapabilities(caps imap.CapSet) {
	c.caps = caps.Copy()
	c.source.offersIdle.Store(caps.Has(imap.CapIdle))
	for name := range caps {
		c.noteLimit(string(name))
	}
}

// list returns the folders that can be opened.
func (c *conn) list() (folders []*imap.ListData, err error) {
	options := &imap.ListOptions{ReturnSpecialUse: c.caps.Has(imap.CapSpecialUse) && c.caps.Has(imap.CapListExtended)}
	err = c.slow(func() error {
		folders, err = c.client.List("", "*", options).Collect()
		return err
	})
	return slices.DeleteFunc(folders, func(f *imap.ListData) bool { return slices.Contains(f.Attrs, imap.MailboxAttrNoSelect) }), err
}
