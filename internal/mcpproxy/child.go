package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"
)

const (
	// patience is how long a server gets to end, first after its input is closed and again after it
	// is told to. Clients give this process about four seconds in all.
	patience = 1500 * time.Millisecond
	// backlog is how many messages may wait for a server that does not read them.
	backlog = 1024
)

// A child is the running server. It gives requests IDs of its own, so that the proxy's questions to
// the browser cannot be taken for the client's.
type child struct {
	cmd     *exec.Cmd
	timeout time.Duration
	outbox  chan []byte

	closeInput func()
	exited     chan struct{} // the process has ended
	gone       chan struct{} // no more messages will come
	drained    chan struct{} // its log is written out
	readErr    error         // set before gone is closed

	mu      sync.Mutex
	lastID  int
	waiting map[string]*request
}

// A request is one that the server has been sent.
type request struct {
	server        *child
	id            *value
	progressToken string
	err           error // why it could not be sent
	reply         chan *value
	progress      chan struct{}
}

// startChild starts the server, and calls handle with each of its messages that is not a reply.
func startChild(config Config, handle func(*value)) (*child, error) {
	c := &child{
		cmd: config.Command, timeout: config.Timeout, outbox: make(chan []byte, backlog), waiting: map[string]*request{},
		exited: make(chan struct{}), gone: make(chan struct{}), drained: make(chan struct{}),
	}
	stdin, err := c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// StdoutPipe would be closed when the server ends, with its last reply still unread.
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdoutEnd.Close()
	log := config.Run.Scrubber().Writer(config.Log)
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = stdoutEnd, log, patience
	ownGroup(c.cmd)

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // on Linux, the server is killed when the thread that started it ends
		err := c.cmd.Start()
		if started <- err; err != nil {
			return
		}
		_ = c.cmd.Wait() // ProcessState tells how it ended
		close(c.exited)
		_ = log.Close()
		killGroup(c.cmd.Process) // what it started may hold its output open
		time.AfterFunc(patience, func() { _ = stdout.Close() })
		close(c.drained)
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(fmt.Errorf("starting the browser server: %w", err), stdout.Close())
	}

	c.closeInput = func() { _ = stdin.Close() }
	go c.writeAll(stdin)
	go func() {
		defer close(c.gone)
		c.readErr = readLines(stdout, func(line []byte) {
			if msg, err := parse(line); err != nil || !msg.isObject() {
				fmt.Fprintln(config.Log, config.Run.Scrubber().String(string(line))) // a stray print
			} else if !c.takes(msg) {
				handle(msg)
			}
		})
	}()
	return c, nil
}

func (c *child) writeAll(stdin io.Writer) {
	for {
		select {
		case line := <-c.outbox:
			_, _ = stdin.Write(line) // a server that has closed its input times out, or ends
		case <-c.exited:
			return
		}
	}
}

// takes reports whether msg is a reply, and hands it to whoever waits for it. It also notes progress.
func (c *child) takes(msg *value) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	method := msg.get("method").text()
	if r, ok := c.waiting[msg.get("id").String()]; ok && method == "" {
		delete(c.waiting, r.id.String())
		r.reply <- msg // which is the waiter's to change from here on
		return true
	}
	if token := msg.get("params", "progressToken"); token != nil && method == "notifications/progress" {
		for _, r := range c.waiting {
			if r.progressToken == token.String() && len(r.progress) == 0 {
				r.progress <- struct{}{}
			}
		}
	}
	return method == ""
}

// send never waits, so a server that hangs holds up nothing else.
func (c *child) send(msg *value) error {
	select {
	case c.outbox <- append(msg.appendTo(nil), '\n'):
		return nil
	default:
		return fmt.Errorf("%w: it has stopped reading its input", ErrServer)
	}
}

// start sends msg as a request, under a new ID.
func (c *child) start(msg *value) *request {
	r := &request{
		server: c, progressToken: msg.get("params", "_meta", "progressToken").String(),
		reply: make(chan *value, 1), progress: make(chan struct{}, 1),
	}
	c.mu.Lock()
	c.lastID++
	r.id = valueOf(c.lastID)
	c.waiting[strconv.Itoa(c.lastID)] = r
	c.mu.Unlock()

	msg.set("id", r.id)
	r.err = c.send(msg)
	return r
}

// wait returns the reply. If ctx ends or the server is silent for too long, it cancels the request.
func (r *request) wait(ctx context.Context) (*value, error) {
	c := r.server
	silence := time.NewTimer(c.timeout)
	defer silence.Stop()
	for r.err == nil {
		select {
		case reply := <-r.reply:
			return reply, nil
		case <-r.progress:
			silence.Reset(c.timeout)
		case <-silence.C:
			r.err = fmt.Errorf("%w: it gave no answer in %s (--timeout), so the call was cancelled", ErrServer, c.timeout)
		case <-c.gone:
			r.err = c.failure()
		case <-ctx.Done():
			r.err = c.orFailure(ctx.Err())
		}
	}

	c.mu.Lock()
	delete(c.waiting, r.id.String())
	c.mu.Unlock()
	if len(r.reply) > 0 { // it came at the same moment
		return <-r.reply, nil
	}
	_ = c.send(message("notifications/cancelled", object{"requestId": r.id}))
	return nil, r.err
}

// orFailure returns err while the server runs, and otherwise why it has gone.
func (c *child) orFailure(err error) error {
	select {
	case <-c.gone:
		return c.failure()
	default:
		return err
	}
}

// failure says why the server has gone.
func (c *child) failure() error {
	if c.readErr != nil && !errors.Is(c.readErr, os.ErrClosed) {
		return fmt.Errorf("%w: %w", ErrServer, c.readErr)
	}
	if c.exitsInTime() {
		return fmt.Errorf("%w: it has ended (%s)", ErrServer, c.cmd.ProcessState)
	}
	return fmt.Errorf("%w: it has closed its output", ErrServer)
}

func (c *child) exitsInTime() bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// stop ends the server and all that it started, as gently as it can.
func (c *child) stop() {
	c.closeInput()
	if !c.exitsInTime() {
		terminateGroup(c.cmd.Process)
		if !c.exitsInTime() {
			killGroup(c.cmd.Process)
		}
	}
	<-c.drained
	<-c.gone
}

// callTool calls one of the server's tools for the proxy's own use.
func (c *child) callTool(ctx context.Context, name string, args *value) (reply *value, err error) {
	return c.start(message("tools/call", object{"name": stringOf(name), "arguments": args})).wait(ctx)
}

// message returns a notification, which [child.start] can make a request.
func message(method string, params object) *value {
	return objectOf(object{"jsonrpc": stringOf("2.0"), "method": stringOf(method), "params": objectOf(params)})
}
