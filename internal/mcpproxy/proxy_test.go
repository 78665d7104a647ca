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
	"github.com/latchkey/latchkey/internal/mcpproxy"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/secret"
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

// newProxy prepares a proxy whose run has PASSWORD, BOUND for one origin, and the 2FA key PHONE.
func newProxy(tb testing.TB, role string, serverArgs ...string) *proxy {
	tb.Helper()
	store := secret.NewStore()
	require.NoError(tb, store.Set("PASSWORD", password))
	require.NoError(tb, store.Set("BOUND", "90210443", secret.OnlyAt("https://shop.example")))
	require.NoError(tb, store.SetTOTP("PHONE", "JBSWY3DPEHPK3PXP"))
	run, err := agent.Start(tb.Context(), store)
	require.NoError(tb, err)
	p := &proxy{root: tb.TempDir()}
	p.Config = mcpproxy.Config{Run: run, Scrubber: store.Scrubber(), Command: play(role, serverArgs...), Timeout: time.Minute, Log: &p.log}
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
	p.start(t)
	// More than a pipe holds, to a server that does not read.
	_, err := io.WriteString(p.toProxy, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+strings.Repeat("x", 1<<20)+`"}}`+"\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"fill"}}`+"\n")
	require.NoError(t, err)
	replies := bufio.NewReader(p.fromProxy)
	for range 2 {
		reply, err := replies.ReadString('\n')
		require.NoError(t, err)
		assert.Regexp(t, `it gave no answer in 10ms \(--timeout\).*"isError":true`, reply)
	}
}

func TestAClientThatDoesNotReadCannotKeepTheProxyFromEnding(t *testing.T) {
	p := newProxy(t, "canned")
	p.start(t)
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
	p := newProxy(t, "canned")
	p.start(t)
	replies := bufio.NewReader(p.fromProxy)
	for _, tc := range []struct{ send, want string }{
		{`{"jsonrpc": ` + password, `"code":-32700`},
		{`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_evaluate"}}]`, `"code":-32600`},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":7}`, `"id":"a"`},
		{"\ufeff\r\n" + `{"jsonrpc":"2.0","id":90210443,"method":"ping"}` + "\r", `"id":90210443`},
	} {
		_, err := io.WriteString(p.toProxy, tc.send+"\n")
		require.NoError(t, err)
		reply, err := replies.ReadString('\n')
		require.NoError(t, err)
		assert.Contains(t, reply, tc.want)
		assert.NotContains(t, reply, "otter")
	}
}
