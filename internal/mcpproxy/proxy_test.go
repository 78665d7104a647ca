package mcpproxy_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/mcpproxy"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
)

const (
	password = `plum & "otter" 42`
	seed     = "KRUGS4ZANFZSAYJAORSXG5BAONSWKZBB"
)

// A proxy is a running one, and the client's ends of its streams.
type proxy struct {
	mcpproxy.Config
	toProxy   io.WriteCloser
	fromProxy io.ReadCloser
	log       testenv.Output
	result    func() error // waits for Serve to return

	session  *mcp.ClientSession
	root     string         // the client's workspace
	messages testenv.Output // what the client was sent
}

// newProxy prepares a proxy whose run may type on every site. It has PASSWORD, PIN, BOUND for one origin, and
// the 2FA key PHONE.
func newProxy(tb testing.TB, role string, serverArgs ...string) *proxy {
	tb.Helper()
	store := secret.NewStore()
	require.NoError(tb, store.Set("PASSWORD", password))
	require.NoError(tb, store.Set("PIN", "73518264"))
	require.NoError(tb, store.Set("BOUND", "90210443", secret.OnlyAt("https://shop.example")))
	require.NoError(tb, store.SetTOTP("PHONE", "JBSWY3DPEHPK3PXP"))
	journal := new(mcpproxy.Journal)
	run, err := agent.Start(tb.Context(), store, agent.WithSites("*"), agent.WithJournal(journal.Record))
	require.NoError(tb, err)
	p := &proxy{root: tb.TempDir()}
	p.Config = mcpproxy.Config{Run: run, Journal: journal, Command: play(role, serverArgs...), Timeout: time.Minute, Log: &p.log}
	p.Command.Dir = tb.TempDir()
	return p
}

func (p *proxy) start(tb testing.TB) {
	tb.Helper()
	in, toProxy, err := os.Pipe()
	require.NoError(tb, err)
	fromProxy, out, err := os.Pipe()
	require.NoError(tb, err)
	p.In, p.Out, p.toProxy, p.fromProxy = in, out, toProxy, fromProxy

	ended := make(chan error, 1)
	go func() {
		ended <- mcpproxy.Serve(tb.Context(), p.Config)
		_, _ = in.Close(), out.Close()
	}()
	p.result = sync.OnceValue(func() error { return <-ended })
	tb.Cleanup(func() { _, _, _ = toProxy.Close(), p.result(), fromProxy.Close() })
}

// A wire is a client that writes its own JSON.
type wire struct {
	tb      testing.TB
	w       io.Writer
	replies *bufio.Reader
}

// dial starts the proxy, with no handshake.
func (p *proxy) dial(tb testing.TB) wire {
	tb.Helper()
	p.start(tb)
	return wire{tb, p.toProxy, bufio.NewReaderSize(p.fromProxy, 4<<20)}
}

// send sends a line, and returns the next that comes.
func (w wire) send(line string) string {
	w.tb.Helper()
	_, err := io.WriteString(w.w, line+"\n")
	require.NoError(w.tb, err)
	reply, err := w.replies.ReadString('\n')
	require.NoError(w.tb, err)
	return reply
}

func (w wire) request(method, params string) string {
	w.tb.Helper()
	return w.send(`{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + "}")
}

// connect starts the proxy, with a client of the official SDK.
func (p *proxy) connect(t *testing.T) *proxy {
	t.Helper()
	p.start(t)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	client.AddRoots(&mcp.Root{URI: "file://" + filepath.ToSlash(p.root)}) //nolint:staticcheck // Playwright's server asks for them
	var err error
	p.session, err = client.Connect(t.Context(), &mcp.IOTransport{Reader: io.NopCloser(io.TeeReader(p.fromProxy, &p.messages)), Writer: p.toProxy}, nil)
	require.NoError(t, err)
	return p
}

func (p *proxy) call(t *testing.T, tool string, args serverArgs) (text string, isError bool) {
	t.Helper()
	result, err := p.session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(t, err)
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n"), result.IsError
}

// received returns the arguments that last reached the server, or nil if none have.
func (p *proxy) received(t *testing.T) *serverArgs {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Command.Dir, "received"))
	if os.IsNotExist(err) {
		return nil
	}
	var args serverArgs
	require.NoError(t, json.Unmarshal(data, &args))
	return &args
}

func (p *proxy) tools(t *testing.T) map[string]string {
	t.Helper()
	descriptions := map[string]string{}
	for tool, err := range p.session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		descriptions[tool.Name] = tool.Description
	}
	return descriptions
}

func TestTheClientGetsBothSetsOfToolsAndInstructions(t *testing.T) {
	p := newProxy(t, "Playwright").connect(t)
	assert.Equal(t, "Be brief.\n\n"+p.Run.Instructions(), p.session.InitializeResult().Instructions)
	tools := p.tools(t)
	assert.Contains(t, tools["browser_type"], "{{secrets.BOUND}} (only at https://shop.example)")
	assert.Contains(t, tools, "get_totp_code")
	text, _ := p.call(t, "get_totp_code", serverArgs{})
	assert.Regexp(t, `"code":"\d{6}"`, text)
	assert.NoError(t, p.session.Ping(t.Context(), nil))

	p.call(t, "grow", serverArgs{})
	p.messages.Await(t, "notifications/tools/list_changed")
	assert.Contains(t, p.tools(t), "grown")
}

func TestProgressAndCancellationPassThroughAndHoldUpNoOtherCall(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	var waiting sync.WaitGroup
	waiting.Go(func() {
		_, err := p.session.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Arguments: serverArgs{}})
		assert.ErrorIs(t, err, context.Canceled)
	})
	p.messages.Await(t, `"message":"waiting"`)
	text, _ := p.call(t, "fill", serverArgs{Text: "meanwhile"})
	assert.Equal(t, "meanwhile", text)

	cancel()
	p.log.Await(t, "cancelled")
	waiting.Wait()
}

func TestAServerThatDiesGivesAnError(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	text, isError := p.call(t, "crash", serverArgs{})
	assert.True(t, isError)
	assert.Equal(t, "the browser server failed: it has ended (exit status 7)", text)
	assert.ErrorIs(t, p.result(), mcpproxy.ErrServer)
}

func TestAServerThatHangsGivesAnError(t *testing.T) {
	p := newProxy(t, "stubborn")
	p.Timeout = 10 * time.Millisecond
	client := p.dial(t)
	// More than a pipe holds, to a server that does not read.
	for _, params := range []string{`{"x":"` + strings.Repeat("x", 1<<20) + `"}`, "{}"} {
		assert.Contains(t, client.request("initialize", params), "it gave no answer in 10ms (--timeout)")
	}
	assert.Contains(t, client.request("tools/call", `{"name":"fill"}`), "send initialize first")
}

func TestAClientThatDoesNotReadCannotKeepTheProxyFromEnding(t *testing.T) {
	p := newProxy(t, "canned")
	p.dial(t).request("initialize", "{}")
	_, err := io.WriteString(p.toProxy, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_snapshot"}}`+"\n")
	require.NoError(t, err)
	_, err = p.fromProxy.Read(make([]byte, 1)) // of more than a pipe holds
	require.NoError(t, err)
	require.NoError(t, p.toProxy.Close())
	assert.NoError(t, p.result())
}

func TestAServerThatCannotStartGivesAnError(t *testing.T) {
	p := newProxy(t, "other")
	p.Command.Path = filepath.Join(t.TempDir(), "missing")
	p.start(t)
	assert.ErrorContains(t, p.result(), "starting the browser server")
}

func TestBadMessagesAreRefusedAndTheNextIsServed(t *testing.T) {
	client := newProxy(t, "canned").dial(t)
	for _, tc := range []struct{ send, want string }{
		{"\ufeff\r\n" + `{"jsonrpc":"2.0","id":90210443,"method":"ping"}` + "\r", `"id":90210443`},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_navigate","arguments":{"url":"javascript:1"}}}`, "send initialize first"},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "send initialize first"},
		{`{"jsonrpc":"2.0","id":12345678901234567890.10,"method":"initialize"}`, `"id":12345678901234567890.10`},
		{`{"jsonrpc": ` + password, `"code":-32700`},
		{`{"jsonrpc":"2.0","id":1,"method":"ping"} {}`, `"code":-32700`},
		{`{"a" 1}`, `"code":-32700`},
		{`{1: 1}`, `"code":-32700`},
		{`[1}`, `"code":-32700`},
		{strings.Repeat("[", 1<<20), `"code":-32700`},
		{`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_evaluate"}}]`, `"code":-32600`},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":7}`, `"id":"a"`},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_type","n\u0061me":"browser_evaluate"}}`, "--allow-scripts"},
	} {
		reply := client.send(tc.send)
		assert.Contains(t, reply, tc.want)
		assert.NotContains(t, reply, "otter")
	}
}

func TestATasksResultIsTreatedAsACalls(t *testing.T) {
	p := newProxy(t, "tasks")
	client := p.dial(t)
	client.request("initialize", "{}")
	assert.Contains(t, client.request("tools/call", `{"name":"save","arguments":{"path":"page.txt"},"task":{}}`), `"taskId":"90210443"`)
	for _, method := range []string{"tasks/result", "tasks/get"} {
		reply := client.request(method, `{"taskId":"90210443"}`)
		assert.Regexp(t, `{{secrets.NEW_TOTP}}.*Blocked by Cloudflare`, reply)
		assert.NotContains(t, reply, seed)
		assert.Equal(t, "••••", p.read(t, "page.txt"))
	}
}

func TestALongWaitForMailSendsProgress(t *testing.T) {
	p := newProxy(t, "other")
	var err error
	p.Run, err = agent.Start(t.Context(), nil, agent.WithInbox(inboxtest.New(t).Inbox()))
	require.NoError(t, err)
	client := p.dial(t)
	client.request("initialize", `{"protocolVersion":"2025-06-18"}`)
	reply := client.request("tools/call", `{"name":"read_latest_email","arguments":{"wait_s":60},"_meta":{"progressToken":"mail"}}`)
	assert.Regexp(t, `notifications/progress.*"progressToken":"mail"`, reply)
}

func TestASavedLoginIsOnlyForPlaywrightsServer(t *testing.T) {
	cache, err := login.Open(t.TempDir(), vault.Passphrase("plum"))
	require.NoError(t, err)
	p := newProxy(t, "other")
	p.Login = mcpproxy.Login{Cache: cache, Name: "admin"}
	p.dial(t).request("initialize", `{"protocolVersion":"2025-06-18"}`)
	assert.ErrorContains(t, p.result(), "only with Playwright's server")
}
