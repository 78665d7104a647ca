package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// A model is a scripted model, with "latchkey mcp" as its server.
type model struct {
	t          *testing.T
	session    *mcp.ClientSession
	dir        string         // where the server runs
	transcript testenv.Output // every message in both directions, and the server's log
	server     browserServer
	pictures   [][]byte // that it was shown
}

// arguments are those of a tool call.
type arguments map[string]any

func startModel(t *testing.T, env []string, args ...string) *model {
	t.Helper()
	m := &model{t: t, dir: t.TempDir()}
	cmd := exec.Command("latchkey", append([]string{"mcp"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, append(os.Environ(), env...), &m.transcript
	transport := &mcp.LoggingTransport{Transport: &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Minute}, Writer: &m.transcript}
	var err error
	m.session, err = mcp.NewClient(&mcp.Implementation{Name: "scripted"}, nil).Connect(context.WithoutCancel(t.Context()), transport, nil)
	require.NoError(t, err, &m.transcript)
	t.Cleanup(func() { _ = m.session.Close() })
	return m
}

// try calls a tool, and returns what the model is told.
func (m *model) try(tool string, args arguments) (text string, isError bool) {
	m.t.Helper()
	if args == nil {
		args = arguments{} // Playwright refuses null
	}
	result, err := m.session.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(m.t, err)
	var texts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			m.pictures = append(m.pictures, content.Data)
		}
	}
	return strings.Join(texts, "\n"), result.IsError
}

// do is try, for a call that must succeed.
func (m *model) do(tool string, args arguments) string {
	m.t.Helper()
	text, isError := m.try(tool, args)
	require.False(m.t, isError, text)
	return text
}

func (m *model) tools() (names []string) {
	m.t.Helper()
	for tool, err := range m.session.Tools(m.t.Context(), nil) {
		require.NoError(m.t, err)
		names = append(names, tool.Name)
	}
	return names
}

type shownMail struct {
	Found            bool
	Code, Link, Text string
}

func (m *model) readMail() shownMail {
	m.t.Helper()
	text := m.do("read_latest_email", arguments{"newer": true})
	var mail shownMail
	require.NoError(m.t, json.Unmarshal([]byte(text), &mail))
	require.True(m.t, mail.Found, text)
	return mail
}

func mailboxEnv(t *testing.T, server *inboxtest.Server, more ...string) []string {
	t.Helper()
	env, err := server.Environ()
	require.NoError(t, err)
	return append(env, more...)
}

func TestMCPAloneServesTheTwoTools(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) }))
	defer site.Close()
	server := inboxtest.New(t)
	m := startModel(t, mailboxEnv(t, server, "LATCHKEY_SECRET_EMAIL=wren@shop.example", "LATCHKEY_SECRET_TOTP_KEY=JBSWY3DPEHPK3PXP"),
		"--min-validity=0s")
	assert.ElementsMatch(t, []string{"read_latest_email", "get_totp_code"}, m.tools())
	assert.Regexp(t, `"code":"\d{6}"`, m.do("get_totp_code", nil))

	const query = "email=wren%40shop.example&token=Zk3v9Q2m7xWp"
	require.NoError(t, server.Deliver(inboxtest.Mail{Text: "Your code is 481207. Or confirm your address: " + site.URL + "/confirm?" + query}))
	mail := m.readMail()
	assert.Equal(t, "481207", mail.Code)

	// The link holds a secret, which the model is not shown, and yet it opens.
	assert.Contains(t, mail.Text, mail.Link)
	resp, err := http.Get(mail.Link)
	require.NoError(t, err)
	defer resp.Body.Close()
	arrived, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, query, string(arrived))

	assert.NoError(t, m.session.Close())
	assert.NotContains(t, m.transcript.String(), "wren")
}

func TestMCPNeverGivesThe2FACodeOfOnePeriodTwice(t *testing.T) {
	m := startModel(t, []string{"LATCHKEY_SECRET_KEY=otpauth://totp/Shop?secret=JBSWY3DPEHPK3PXP&period=1"}, "--min-validity=0s")
	code := func() string { return regexp.MustCompile(`\d{6}`).FindString(m.do("get_totp_code", nil)) }
	first := code()
	assert.NotEqual(t, first, code())
}

func TestMCPEndsWithStatus3WhenItsServerDies(t *testing.T) {
	cmd := exec.Command("latchkey", "mcp", "--", "latchkey", "--version")
	stdin, err := cmd.StdinPipe() // the client stays
	require.NoError(t, err)
	defer stdin.Close()
	output, _ := cmd.CombinedOutput()
	assert.Equal(t, statusServer, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(output), "the browser server failed: it has ended (exit status 0)")
}
