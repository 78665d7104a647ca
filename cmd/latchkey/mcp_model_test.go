package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/totp/qr"
)

// This file has a scripted model drive Chromium through either real server. The tests that use it are not
// parallel, since each starts a browser.

type browserServer string

const (
	playwright browserServer = "Playwright"
	devtools   browserServer = "DevTools"

	// viewport is small, since each screenshot is searched for a QR code.
	viewport = "800x600"
	// slowest is how long any one step may take on a busy machine.
	slowest = 2 * time.Minute

	loopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
)

func onBothServers(t *testing.T, test func(*testing.T, browserServer)) {
	t.Helper()
	for _, server := range []browserServer{playwright, devtools} {
		t.Run(string(server), func(t *testing.T) { test(t, server) })
	}
}

// command returns the arguments that name the server, with a browser that reaches only loopback.
func (s browserServer) command(t *testing.T, flags ...string) []string {
	t.Helper()
	node, chromium := testenv.Program(t, "node", "nodejs"), testenv.Program(t, "chromium", "chromium")
	if s == devtools {
		t.Setenv("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1")
		return append([]string{
			"--", node, filepath.Join(testenv.NodePackage(t, "chrome-devtools-mcp"), "..", ".bin", "chrome-devtools-mcp"),
			"--no-usage-statistics", "--no-performance-crux", "--headless", "--isolated", "--executablePath", chromium, "--viewport", viewport,
			"--chromeArg=" + loopbackOnly, "--chromeArg=--no-proxy-server", "--chromeArg=--disable-quic", "--chromeArg=--no-sandbox",
		}, flags...)
	}
	config := filepath.Join(t.TempDir(), "playwright.json")
	require.NoError(t, os.WriteFile(config, []byte(`{"browser": {"launchOptions": {"args": [
		"`+loopbackOnly+`", "--no-proxy-server", "--disable-quic", "--enable-features=WebMCP"]}}}`), 0o600))
	return append([]string{
		"--", node, filepath.Join(testenv.NodePackage(t, "@playwright/mcp"), "cli.js"), "--config", config, "--save-session",
		"--headless", "--isolated", "--executable-path", chromium, "--no-sandbox", "--viewport-size", viewport,
		"--timeout-action", fmt.Sprint(slowest.Milliseconds()), "--timeout-navigation", fmt.Sprint(slowest.Milliseconds()), "--timeout-settle", "100",
	}, flags...)
}

// start starts "latchkey mcp" with the flags, in front of the server.
func (s browserServer) start(t *testing.T, env []string, flags ...string) *model {
	t.Helper()
	m := startModel(t, env, append(flags, s.command(t)...)...)
	m.server = s
	return m
}

// act calls Playwright's tool or Chrome DevTools', whichever the server has.
func (m *model) act(playwrightTool string, playwrightArgs arguments, devtoolsTool string, devtoolsArgs arguments) (text string, isError bool) {
	m.t.Helper()
	if m.server != devtools {
		return m.try(playwrightTool, playwrightArgs)
	}
	args := arguments{"pageId": 1}
	maps.Copy(args, devtoolsArgs)
	// This server waits for an element for five seconds, whatever the machine's load, and has no flag for it.
	for deadline := time.Now().Add(slowest); ; {
		text, isError = m.try(devtoolsTool, args)
		if !strings.Contains(text, "did not become interactive") || time.Now().After(deadline) {
			return text, isError
		}
	}
}

func (m *model) must(text string, isError bool) string {
	m.t.Helper()
	require.False(m.t, isError, text)
	return text
}

// refusal returns the text of a call that must fail.
func (m *model) refusal(text string, isError bool) string {
	m.t.Helper()
	assert.True(m.t, isError, text)
	return text
}

func (m *model) open(url string) string {
	m.t.Helper()
	return m.must(m.act("browser_navigate", arguments{"url": url}, "navigate_page", arguments{"url": url, "timeout": slowest.Milliseconds()}))
}

func (m *model) click(ref string) {
	m.t.Helper()
	m.must(m.act("browser_click", arguments{"target": ref}, "click", arguments{"uid": ref}))
}

func (m *model) typeInto(ref, text string) (string, bool) {
	m.t.Helper()
	return m.act("browser_type", arguments{"target": ref, "text": text}, "fill", arguments{"uid": ref, "value": text})
}

// fill fills a form, given as pairs of a ref and a text.
func (m *model) fill(boxes ...string) (string, bool) {
	m.t.Helper()
	var fields, elements []arguments
	for i := 0; i < len(boxes); i += 2 {
		fields = append(fields, arguments{"name": "a box", "type": "textbox", "target": boxes[i], "value": boxes[i+1]})
		elements = append(elements, arguments{"uid": boxes[i], "value": boxes[i+1]})
	}
	return m.act("browser_fill_form", arguments{"fields": fields}, "fill_form", arguments{"elements": elements})
}

// screenshot returns why the picture was withheld, or "" if it came.
func (m *model) screenshot() (reason string) {
	m.t.Helper()
	had := len(m.pictures)
	text := m.must(m.act("browser_take_screenshot", nil, "take_screenshot", nil))
	if len(m.pictures) > had {
		return ""
	}
	return text
}

// await returns a snapshot and the first match of pattern in it, once the page has one.
func (m *model) await(pattern string) (snapshot string, match []string) {
	m.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(slowest); ; time.Sleep(100 * time.Millisecond) {
		snapshot, _ := m.act("browser_snapshot", nil, "take_snapshot", nil)
		if match := wanted.FindStringSubmatch(snapshot); match != nil {
			return snapshot, match
		}
		require.True(m.t, time.Now().Before(deadline), "no %s in\n%s", pattern, snapshot)
	}
}

// awaitFile waits until the file has the text.
func (m *model) awaitFile(path, text string) {
	m.t.Helper()
	require.Eventually(m.t, func() bool {
		data, _ := os.ReadFile(path)
		return string(data) == text
	}, slowest, 50*time.Millisecond, path)
}

// sees returns a snapshot, once it has the text.
func (m *model) sees(text string) string {
	m.t.Helper()
	snapshot, _ := m.await(regexp.QuoteMeta(text))
	return snapshot
}

// ref returns the ref of the element that a snapshot shows with the role and a name that starts so.
func (m *model) ref(role, name string) string {
	m.t.Helper()
	pattern := role + ` "` + regexp.QuoteMeta(name) + `[^\n]*\[ref=(\w+)\]`
	if m.server == devtools {
		pattern = `uid=(\w+) ` + role + ` "` + regexp.QuoteMeta(name)
	}
	_, match := m.await(pattern)
	return match[1]
}

// submit fills text boxes, given as pairs of a name and a text, and clicks a button.
func (m *model) submit(button string, boxes ...string) {
	m.t.Helper()
	for i := 0; i < len(boxes); i += 2 {
		boxes[i] = m.ref("textbox", boxes[i])
	}
	if boxes != nil {
		m.must(m.fill(boxes...))
	}
	m.click(m.ref("button", button))
}

// assertHidden ends the session, and checks that neither the transcript nor any file holds a secret, and
// that no picture has the QR code of a key.
func (m *model) assertHidden(secrets ...string) {
	m.t.Helper()
	require.NoError(m.t, m.session.Close())
	// In base64, a short secret would stand by chance.
	texts := map[string]string{"the transcript": regexp.MustCompile(`"data":"[^"]{200,}"`).ReplaceAllString(m.transcript.String(), "")}
	require.NoError(m.t, filepath.WalkDir(m.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if texts[path] = string(data); filepath.Ext(path) == ".png" && !bytes.Contains(bytes.Join(m.pictures, nil), data) {
			m.t.Errorf("%s is a picture that was withheld", path)
		}
		return err
	}))
	for name, text := range texts {
		if strings.HasSuffix(name, "session.md") { // it has a copy of each picture that was taken
			assert.Len(m.t, m.pictures, strings.Count(text, `"type": "image"`))
		}
		for _, secret := range secrets {
			if at := strings.Index(text, secret); at >= 0 {
				m.t.Errorf("%s holds a secret: %s", name, text[max(0, at-200):at+len(secret)])
			}
		}
	}
	for _, picture := range m.pictures {
		_, err := qr.Decode(bytes.NewReader(picture))
		assert.ErrorIs(m.t, err, qr.ErrNoCode)
	}
}

// servePages serves HTML by its path, at an origin of its own.
func servePages(t *testing.T, pages map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, pages[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server.URL
}
