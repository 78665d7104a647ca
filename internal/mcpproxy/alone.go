package mcpproxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/scrub"
)

// ServeTools serves the run's tools until the client hangs up or ctx ends. Nothing expands a placeholder
// here, so the run must show its mail in clear.
func ServeTools(ctx context.Context, run *agent.Run, version string, in io.ReadCloser, out io.WriteCloser) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "latchkey", Version: version}, nil)
	links := &redirects{run: run}
	defer links.close()
	for _, tool := range run.Tools() {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}, handlerOf(tool, links))
	}
	if err := server.Run(ctx, &mcp.IOTransport{Reader: in, Writer: out}); ctx.Err() == nil {
		return err
	}
	return nil
}

func handlerOf(tool agent.Tool, links *redirects) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if token := req.Params.GetProgressToken(); token != nil {
			defer tickProgress(func(progress float64) {
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: progress, Message: "Waiting"})
			})()
		}
		text, err := tool.Call(ctx, req.Params.Arguments)
		if err == nil {
			text, err = links.replaceMasked(text)
		}
		if err != nil {
			text = err.Error() // as a result, not a protocol error, so that the model reads it
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
	}
}

// redirects makes a link that holds a secret, such as the user's address, one that any browser on this
// machine can open. It shows an address on loopback in its place, which leads to the real link.
type redirects struct {
	run *agent.Run

	mu     sync.Mutex
	server *http.Server // nil until there is such a link
	mux    http.ServeMux
}

// replaceMasked returns the mail tool's result with each masked link replaced.
func (r *redirects) replaceMasked(result string) (string, error) {
	mail, err := parse([]byte(result))
	if err != nil {
		return "", err
	}
	for _, link := range mail.get("links").list() {
		shown := link.text()
		target, err := r.run.Open(shown)
		if err != nil || !strings.Contains(shown, scrub.Mask) {
			continue
		}
		address, err := r.add(target)
		if err != nil {
			return "", fmt.Errorf("the email's link holds a secret, and no stand-in for it could be served: %w", err)
		}
		for _, text := range mail.strings() {
			text.token = strings.ReplaceAll(text.text(), shown, address)
		}
	}
	return mail.String(), nil
}

// add returns an address that cannot be guessed, and that leads to target.
func (r *redirects) add(target string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.server == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		server := &http.Server{Addr: listener.Addr().String(), Handler: &r.mux, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		r.server = server
	}
	path := "/" + rand.Text()
	r.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusSeeOther)
	})
	return "http://" + r.server.Addr + path, nil
}

func (r *redirects) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.server != nil {
		_ = r.server.Close()
	}
}
