package mcpproxy_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// roleVariable makes the test binary play a server.
const roleVariable = "MCPPROXY_TEST_ROLE"

func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		m.Run()
	case "canned":
		serveCanned()
	case "tasks":
		serveTasks()
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		fmt.Fprintln(os.Stderr, "pid", os.Getpid())
		time.Sleep(time.Hour)
	case "parent of a stubborn":
		signal.Ignore(syscall.SIGTERM)
		cmd := play("stubborn")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		_ = cmd.Run()
	default:
		serve(role)
	}
}

func play(role string, args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// serverArgs are the arguments of any of the server's tools.
type serverArgs struct {
	Text    string          `json:"text,omitempty"`
	URL     string          `json:"url,omitempty"`
	Element string          `json:"element,omitempty"`
	Script  string          `json:"initScript,omitempty"`
	Target  string          `json:"target,omitempty"`
	Fields  []serverArgs    `json:"fields,omitempty"`
	Path    string          `json:"path,omitempty"`  // a file that the caller asks for
	Write   string          `json:"write,omitempty"` // a file that the server writes of its own accord
	Content []byte          `json:"content,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// A request is what a server that reads its own JSON needs of one.
type request struct {
	ID     json.RawMessage
	Method string
	Params struct{ Name string }
}

// answerEach answers each request with the result that answer gives.
func answerEach(answer func(request) string) {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var r request
		_ = json.Unmarshal(lines.Bytes(), &r) // what does not fit stays empty
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", r.ID, answer(r))
	}
}

func resultJSON(text string) string {
	result, _ := json.Marshal(textResult(text))
	return string(result)
}

// serveTasks makes a task of each call, which writes a file and shows a key and a wall.
func serveTasks() {
	result := resultJSON("Authenticator secret: " + seed + "\n" + wall)
	answerEach(func(r request) string {
		if strings.HasPrefix(r.Method, "tasks/") {
			_ = os.WriteFile("page.txt", []byte(password), 0o600)
		}
		return map[string]string{
			"initialize": "{}", "tools/call": `{"task":{"taskId":"90210443"}}`,
			"tasks/result": result, "tasks/get": `{"status":"completed","result":` + result + "}",
		}[r.Method]
	})
}

// serve is a server of the official SDK, under the given name.
func serve(name string) {
	server := mcp.NewServer(&mcp.Implementation{Name: name}, &mcp.ServerOptions{Instructions: "Be brief."})
	add := func(name string, do func(context.Context, *mcp.CallToolRequest, serverArgs) (*mcp.CallToolResult, error)) {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}
		server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var args serverArgs
			if err := json.Unmarshal(req.Params.Arguments, &args); err != nil {
				return nil, err
			}
			return do(ctx, req, args)
		})
	}
	// These keep their arguments where the test can read them, and echo the text.
	for _, name := range []string{"fill", "go", "evaluate_script", "browser_type", "browser_navigate", "browser_route", "mock_network"} {
		add(name, func(_ context.Context, req *mcp.CallToolRequest, args serverArgs) (*mcp.CallToolResult, error) {
			return textResult(args.Text + args.URL), os.WriteFile("received", req.Params.Arguments, 0o600)
		})
	}
	add("answer", func(_ context.Context, _ *mcp.CallToolRequest, args serverArgs) (*mcp.CallToolResult, error) {
		var result mcp.CallToolResult
		return &result, json.Unmarshal(args.Result, &result)
	})
	for _, name := range []string{"write", "screenshot"} {
		add(name, func(ctx context.Context, req *mcp.CallToolRequest, args serverArgs) (*mcp.CallToolResult, error) {
			_, _ = req.Session.ListRoots(ctx, nil) //nolint:staticcheck // Playwright's server asks for them
			path := args.Path + args.Write
			return textResult(args.Text), errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, args.Content, 0o600))
		})
	}
	add("leak", func(ctx context.Context, req *mcp.CallToolRequest, args serverArgs) (*mcp.CallToolResult, error) {
		fmt.Fprintln(os.Stderr, "on stderr:", args.Text)
		fmt.Println("on stdout:", args.Text)
		_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: args.Text})
		return nil, errors.New("failed: " + args.Text)
	})
	add("wait", func(ctx context.Context, req *mcp.CallToolRequest, args serverArgs) (*mcp.CallToolResult, error) {
		_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "wait", Message: "waiting"})
		<-ctx.Done()
		fmt.Fprintln(os.Stderr, "cancelled")
		if args.Path != "" {
			_ = os.WriteFile(args.Path, args.Content, 0o600)
			fmt.Fprintln(os.Stderr, "written")
		}
		return nil, ctx.Err()
	})
	add("grow", func(context.Context, *mcp.CallToolRequest, serverArgs) (*mcp.CallToolResult, error) {
		add("grown", nil)
		return textResult("done"), nil
	})
	add("crash", func(context.Context, *mcp.CallToolRequest, serverArgs) (*mcp.CallToolResult, error) {
		os.Exit(7)
		return nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}
