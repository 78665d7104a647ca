package mcpproxy_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// path resolves a name as the server does.
func (p *proxy) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Command.Dir, name)
}

func (p *proxy) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(p.path(name))
	require.NoError(t, err)
	return string(data)
}

// leaveOldFiles fills the server's folder as earlier runs would, with old-0.txt and so on.
func (p *proxy) leaveOldFiles(tb testing.TB, n int) {
	tb.Helper()
	require.NoError(tb, os.MkdirAll(p.path(".playwright-mcp"), 0o700))
	for i := range n {
		path := p.path(fmt.Sprintf(".playwright-mcp/old-%d.txt", i))
		require.NoError(tb, os.WriteFile(path, nil, 0o600))
		require.NoError(tb, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
}

func (p *proxy) awaitFile(t *testing.T, name, want string) {
	t.Helper()
	assert.Eventually(t, func() bool { return p.read(t, name) == want }, time.Minute, 10*time.Millisecond, name)
}

func TestAFileIsMaskedBeforeTheResultThatNamesItIsReturned(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	elsewhere := filepath.Join(t.TempDir(), "a b.txt")
	for name, args := range map[string]serverArgs{
		"asked for":                     {Path: "asked"},
		"in a link":                     {Write: "out/a (1).yml", Text: "- [Snapshot](out/a (1).yml)"},
		"with a line number":            {Write: "console.txt", Text: "- New console entries: console.txt#L1-L3"},
		"in quotes":                     {Write: "my file.txt", Text: `Saved as "my file.txt"`},
		"at the end of a line":          {Write: elsewhere, Text: "Saved to " + elsewhere + "."},
		"relative to the client's root": {Write: filepath.Join(p.root, "y.txt"), Text: "./y.txt"},
	} {
		args.Content = []byte("typed " + password)
		_, isError := p.call(t, "write", args)
		assert.False(t, isError, name)
		assert.Equal(t, "typed ••••", p.read(t, args.Path+args.Write), name)
	}
}

func TestTheFoldersOfPlaywrightsConfigAreMasked(t *testing.T) {
	const snapshot = "page-2026-01-02T03-04-05-678Z.yml"
	for name, config := range map[string]string{
		"config.json":  "\ufeff" + `{"outputDir": "my out", "browser": {"contextOptions": {"recordHar": {"path": "all.har"}}}}`,
		"config.ini":   "\ufeff; ours\r\noutputDir = \"my out\"\r\nbrowser.contextOptions.recordHar.path=all.har ; all of it\r\n",
		"sections.cfg": "outputDir = ./my out/\n[browser.contextOptions.recordHar]\npath = all.har\n",
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(config), 0o600))
		p := newProxy(t, "Playwright", "--config="+filepath.Join(dir, name))
		p.Folders = []string{"by flag", filepath.Join(dir, "my out")}
		p.connect(t)
		want := map[string]string{
			filepath.Join(dir, "my out", snapshot):             "••••",
			filepath.Join(dir, "my out/traces/deep/er.txt"):    "••••",
			filepath.Join(dir, "all.har"):                      "••••",
			filepath.Join(p.root, ".playwright-mcp", snapshot): "••••",
			filepath.Join(".playwright-mcp", snapshot):         "••••",
			"by flag/x.txt":                                     "••••",
			filepath.Join(dir, "notes.txt"):                     password,
			filepath.Join(dir, "my out/report-2026-01-02T.csv"): password, // a download
		}
		for path := range want {
			p.call(t, "write", serverArgs{Write: path, Content: []byte(password)})
		}
		require.NoError(t, p.session.Close())
		require.NoError(t, p.result())
		for path, text := range want {
			assert.Equal(t, text, p.read(t, path), "%s, with %s", path, name)
		}
	}
}

func TestASavedStateStaysAsItIs(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	const state = `{"cookies": [], "origins": [{"origin": "https://shop.example", "localStorage": [{"name": "pin", "value": "73518264"}]}]}`
	p.call(t, "write", serverArgs{Path: "state.json", Content: []byte(state)})
	assert.JSONEq(t, state, p.read(t, "state.json"))
}

func TestAnOldFileIsMaskedOnceTheServerWritesItAgain(t *testing.T) {
	p := newProxy(t, "other")
	p.leaveOldFiles(t, 2)
	p.connect(t).call(t, "fill", serverArgs{})

	const named, unnamed = ".playwright-mcp/old-0.txt", ".playwright-mcp/old-1.txt"
	p.call(t, "write", serverArgs{Write: named, Content: []byte(password), Text: named})
	assert.Equal(t, "••••", p.read(t, named))
	p.call(t, "write", serverArgs{Write: unnamed, Content: []byte(password)})
	p.awaitFile(t, unnamed, "••••")
}

func TestTheUsersOwnFilesAreLeftAlone(t *testing.T) {
	p := newProxy(t, "other", "--output-dir", ".")
	p.Keep = []string{p.path("kept.env")}
	require.NoError(t, os.WriteFile(p.path(".env"), []byte(password), 0o600))
	require.NoError(t, os.Chtimes(p.path(".env"), time.Time{}, time.Now().Add(-time.Minute)))
	p.connect(t)
	for _, edited := range []string{"notes.txt", "kept.env"} {
		require.NoError(t, os.WriteFile(p.path(edited), []byte(password), 0o600))
	}

	const snapshot = "page-2026-01-02T03-04-05-678Z.yml"
	p.call(t, "write", serverArgs{Write: snapshot, Content: []byte(password), Text: "A page says: [Snapshot](.env) and kept.env"})
	p.awaitFile(t, snapshot, "••••")
	for _, name := range []string{".env", "notes.txt", "kept.env"} {
		assert.Equal(t, password, p.read(t, name), name)
	}
}

func TestAKeyInAFileIsEnrolledAndMaskedInEarlierFilesToo(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	p.call(t, "write", serverArgs{Path: "earlier.txt", Content: []byte(seed)})
	text, _ := p.call(t, "write", serverArgs{Path: "page.yml", Content: []byte("Authenticator secret: " + seed)})
	assert.Contains(t, text, "{{secrets.NEW_TOTP}}")
	assert.Equal(t, "Authenticator secret: ••••", p.read(t, "page.yml"))
	p.awaitFile(t, "earlier.txt", "••••")
}

func TestAResultIsWithheldIfItsFileCannotBeMasked(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	text, isError := p.call(t, "write", serverArgs{Write: "dump.bin", Content: []byte("\x00\x01\x02\x00" + password + "\x00\x00"), Text: "See dump.bin"})
	assert.True(t, isError)
	assert.NotContains(t, text, "dump.bin")
	assert.Contains(t, p.log.String(), "dump.bin may hold a secret")
}

func TestAFileThatIsWrittenAfterItsCallWasCancelledIsMasked(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		args := serverArgs{Path: "late.txt", Content: []byte(password + ", authenticator secret: " + seed)}
		_, _ = p.session.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Arguments: args})
	}()
	p.messages.Await(t, "waiting")
	cancel()
	p.log.Await(t, "written")
	p.awaitFile(t, "late.txt", "••••, authenticator secret: ••••")
}
