// Package mcpproxy is "latchkey mcp": it offers an agent's run to a client of the Model Context
// Protocol, on standard input and output.
//
// [ServeTools] serves the run's tools alone. [Serve] stands between the client and a browser server,
// which it starts. It relays their messages one by one, so that it need not know every method:
//
//   - proxy.go routes the messages, streams.go carries them, and child.go runs the server;
//   - browser.go says what is asked of a server, which playwright.go and devtools.go answer, with
//     the scripts in the folder of that name;
//   - tools.go, calls.go and typing.go check a tool call, and put the real values into it;
//   - results.go takes credentials out of whatever comes back, pictures.go withholds the pictures that
//     show one, and files.go masks the server's files, which folders.go finds;
//   - login.go restores and saves a login.
package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/scrub"
)

// ErrServer is matched by the errors that say that the browser server has ended or does not answer.
var ErrServer = errors.New("the browser server failed")

// Config is what [Serve] needs.
type Config struct {
	Run     *agent.Run
	Journal *Journal  // that the run was started with
	Command *exec.Cmd // the server, not yet started, with no streams set
	Login   Login     // the zero one for none

	// Typed and Opened are the arguments in which placeholders expand, besides those of a known server.
	Typed, Opened []Argument
	// Folders are where the server writes files, besides those that its command line shows.
	Folders []string
	// Keep are files that are never masked, since the secrets come from them.
	Keep []string

	AllowScripts bool
	DropImages   bool
	// Timeout is how long the server may be silent about a request.
	Timeout time.Duration

	In       io.Reader // from the client
	Out, Log io.Writer
}

// A Journal hears of the credentials that a run learns, so that the files written before can be masked again.
type Journal struct {
	Pass  func(value string) // is told of each, unless nil
	count atomic.Int64
}

// Record is for [agent.WithJournal].
func (j *Journal) Record(value string) {
	if j.Pass != nil {
		j.Pass(value)
	}
	j.count.Add(1)
}

var errNoHandshake = errors.New("the session has not been initialized: send initialize first")

type proxy struct {
	Config
	tools  []agent.Tool
	server *child
	files  *files
	login  *savedLogin

	queue    queue
	handlers sync.WaitGroup
	end      context.CancelCauseFunc

	mu        sync.Mutex
	handshake <-chan struct{}               // nil before initialize, and closed after it
	known     browser                       // nil until initialize has succeeded
	cancels   map[string]context.CancelFunc // for the client's open requests, by their IDs
	tasks     map[string]*call              // by their IDs
}

// A responder waits for the reply to a request.
type responder func(context.Context) (*value, error)

// Serve starts the server and relays messages until the client hangs up or ctx ends, which is no
// error, or until the server ends. It leaves no process behind, and no file unmasked.
func Serve(ctx context.Context, c Config) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	c.Out, c.Log = &outlet{w: c.Out, ending: ctx.Done()}, &outlet{w: c.Log, ending: ctx.Done()}
	p := &proxy{Config: c, tools: c.Run.Tools(), end: end, cancels: map[string]context.CancelFunc{}, tasks: map[string]*call{}}
	p.files, p.login = newFiles(c), &savedLogin{proxy: p}
	var err error
	if p.server, err = startChild(c, p.fromServer); err != nil {
		return err
	}

	p.handlers.Go(func() { p.files.keepClean(ctx) })
	err = p.relay(ctx)
	end(nil)
	lastSave, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	p.login.close(lastSave)
	p.files.sweep() // a client may not wait for the server to end
	p.server.stop()
	p.handlers.Wait()
	p.files.sweep()
	return err
}

func (p *proxy) relay(ctx context.Context) error {
	lines, ended := make(chan []byte), make(chan error, 1)
	go func() {
		ended <- readLines(p.In, func(line []byte) {
			select {
			case lines <- line:
			case <-ctx.Done():
			}
		})
	}()
	for {
		select {
		case line := <-lines:
			p.fromClient(ctx, line)
		case err := <-ended:
			return err
		case <-p.server.gone:
			return p.server.failure()
		case <-ctx.Done():
			if err := context.Cause(ctx); errors.Is(err, errLoginServer) {
				return err
			}
			return nil
		}
	}
}

func (p *proxy) fromClient(ctx context.Context, line []byte) {
	msg, err := parse(line)
	method, id := msg.get("method").text(), msg.get("id")
	switch {
	case err != nil:
		p.answer(nil, failure(jsonrpc.CodeParseError, "the message is not valid JSON"))
	case !msg.isObject():
		p.answer(nil, failure(jsonrpc.CodeInvalidRequest, "send one message on each line; batches are not supported"))
	case method == "notifications/cancelled":
		p.cancel(msg.get("params", "requestId"))
	case method == "":
		p.files.addWorkspace(msg.get("result", "roots"))
		_ = p.server.send(msg) // a server that has failed is reported by relay
	case id == nil && strings.HasPrefix(method, "notifications/"):
		_ = p.server.send(msg)
	case id == nil: // a request without an ID would get past the checks
	case method == "server/discover":
		// The handshake tells which server this is, so a client is made to fall back on it.
		p.answer(id, failure(jsonrpc.CodeMethodNotFound, "use initialize"))
	case p.handshake == nil && method != "initialize" && method != "ping":
		p.answer(id, failure(jsonrpc.CodeInvalidRequest, errNoHandshake.Error()))
	default:
		p.handle(ctx, id, method, msg)
	}
}

// handle answers a request in the background. What must reach the server in order is sent, or takes
// its place in the queue, before handle returns.
func (p *proxy) handle(ctx context.Context, id *value, method string, msg *value) {
	ctx, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	p.cancels[id.String()] = cancel
	p.mu.Unlock()

	var respond responder
	switch method {
	case "initialize":
		respond = p.initialize(msg)
	case "tools/list":
		respond = p.listTools(msg)
	case "tools/call":
		respond = p.callTool(msg)
	case "tasks/result", "tasks/get":
		respond = p.taskResult(msg)
	default:
		respond = p.forward(msg)
	}

	p.handlers.Go(func() {
		reply, err := respond(ctx)
		wasCancelled := ctx.Err() != nil
		p.cancel(id) // before the answer, after which the client may use the ID again
		switch {
		case err == nil:
			p.answer(id, reply)
		case wasCancelled && !errors.Is(err, ErrServer): // nobody waits for the answer
		case method == "tools/call": // as a result, so that the model reads it
			p.answer(id, toolResult(p.Run.Mask(err.Error()), true))
		default:
			p.answer(id, failure(jsonrpc.CodeInternalError, p.Run.Mask(err.Error())))
		}
	})
}

func (p *proxy) cancel(id *value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel, ok := p.cancels[id.String()]; ok {
		cancel()
		delete(p.cancels, id.String())
	}
}

// forward sends a request at once. The function that it returns waits for the reply, and masks it.
func (p *proxy) forward(msg *value) responder {
	request := p.server.start(msg)
	return func(ctx context.Context) (*value, error) {
		reply, err := request.wait(ctx)
		if err == nil {
			p.learn(reply)
			p.mask(reply)
		}
		return reply, err
	}
}

// initialize learns which server this is, and adds the run's instructions to the server's own.
func (p *proxy) initialize(msg *value) responder {
	request, turn := p.server.start(msg), p.queue.join()
	p.mu.Lock()
	p.handshake = turn.left
	p.mu.Unlock()
	return func(ctx context.Context) (*value, error) {
		defer turn.leave()
		reply, err := request.wait(ctx)
		if err != nil {
			return nil, err
		}
		result := reply.get("result")
		if result != nil {
			p.meet(browserNamed(result.get("serverInfo", "name").text(), p.server))
		}
		p.mask(reply)
		result.set("instructions", stringOf(strings.TrimSpace(result.get("instructions").text()+"\n\n"+p.Run.Instructions())))
		return reply, nil
	}
}

// meet notes which server this is.
func (p *proxy) meet(b browser) {
	_, isPlaywright := b.(*playwright)
	switch {
	case p.Login.Cache != nil && !isPlaywright:
		p.end(errLoginServer)
	case !isKnown(b):
		p.say("this server is neither Playwright's nor Chrome DevTools', so placeholders expand only where " +
			"--type-in and --open-in say, and are typed only with --site '*'")
	}
	p.files.downloadsBeside.Store(isPlaywright)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.known = b
}

// browser waits for the handshake, and returns what it has told of the server.
func (p *proxy) browser(ctx context.Context) (browser, error) {
	p.mu.Lock()
	handshake := p.handshake
	p.mu.Unlock()
	if err := waitFor(ctx, handshake); err != nil {
		return nil, p.server.orFailure(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil {
		return nil, errNoHandshake
	}
	return p.known, nil
}

// say writes a line to the log.
func (c Config) say(message string) { fmt.Fprintln(c.Log, "latchkey:", c.Run.Mask(message)) }

// hide masks credentials that the run could not learn by itself.
func (c Config) hide(credentials ...string) {
	for _, credential := range credentials {
		if c.Run.Scrubber().String(credential) != scrub.Mask {
			c.Run.Scrubber().Add(credential)
			c.Journal.Record(credential)
		}
	}
}

// fromServer passes on a notification or a request of the server's own.
func (p *proxy) fromServer(msg *value) {
	p.learn(msg)
	p.mask(msg)
	p.write(msg)
}

func (p *proxy) answer(id, reply *value) {
	reply.set("jsonrpc", valueOf("2.0"))
	reply.set("id", id)
	p.write(reply)
}

func (p *proxy) write(msg *value) {
	_, _ = p.Out.Write(append(msg.appendTo(nil), '\n')) // a client that has gone also closes In
}

// failure returns a reply that is a protocol error.
func failure(code int64, message string) *value {
	return valueOf(map[string]jsonrpc.Error{"error": {Code: code, Message: message}})
}

// A queue lets requests go ahead in the order in which they came.
type queue struct {
	last chan struct{} // closed when all that have joined have left
}

type turn struct{ ahead, left chan struct{} }

// join takes the last place. It must not be called concurrently.
func (q *queue) join() *turn {
	if q.last == nil {
		q.last = make(chan struct{})
		close(q.last)
	}
	t := &turn{ahead: q.last, left: make(chan struct{})}
	q.last = t.left
	return t
}

// waitFor waits until done is closed, or ctx ends.
func waitFor(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// leave lets the next go, once those ahead have left too. Calls after the first do nothing.
func (t *turn) leave() {
	if left := t.left; left != nil {
		t.left = nil
		go func() { <-t.ahead; close(left) }()
	}
}
