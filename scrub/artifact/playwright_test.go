package artifact_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

func TestPlaywrightsArtifactsLoseTheirSecretsAndStillOpen(t *testing.T) {
	chromium := testenv.Program(t, "chromium", "chromium")
	node := testenv.Program(t, "node", "nodejs")
	cli := filepath.Join(testenv.NodePackage(t, "@playwright/test"), "cli.js")
	project := t.TempDir()
	require.NoError(t, os.CopyFS(project, os.DirFS("testdata/playwright")))
	t.Chdir(project)
	playwright := func(env ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), node, cli, "test")
		cmd.Env = append(cmd.Environ(), append(env, "CHROMIUM="+chromium, "FORCE_COLOR=1")...)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	// Only what is typed is registered. The application makes the other two.
	const typed = `Kq7vortex9Z&"wobble<58/Jy`
	cookie, bearer := rand.Text(), rand.Text()
	telltales := []string{"Kq7vortex", "wobble", cookie[:8], cookie[18:], bearer[:8], bearer[18:]}
	output, _ := playwright("BASE_URL="+serve(t, signInApp(cookie, bearer)), "PASSWORD="+typed, "WEAK="+strings.Join(weakSecrets, " "))
	require.Contains(t, output, "toHaveValue", "the test should get as far as its last line")
	require.Contains(t, read(t, "out/report.json"), `Kq7vor\u001b[7mtex`, "a colour code should break the password up")
	before := countIn(unpackAll(t, "out"), telltales)
	for _, telltale := range telltales {
		require.Greater(t, before[telltale], 5)
	}

	viewer := viewerFiles(t)
	s := scrub.New(append([]string{typed}, weakSecrets...))
	report, err := artifact.Clean(t.Context(), s, []string{"out"})
	require.NoError(t, err)
	assert.False(t, report.Leaks(), report.Findings)
	for _, unread := range report.Unread {
		assert.Contains(t, []artifact.Reason{artifact.Image, artifact.Opaque}, unread.Reason, unread)
	}
	parts := unpackAll(t, "out")
	assert.Empty(t, countIn(parts, append(telltales, "user 0000", "secret 123")))
	assert.True(t, maps.Equal(viewer, viewerFiles(t)), "the viewers' scripts, styles and fonts should be as they were")
	t.Logf("copies before: %d of the password, %d of the cookie, %d of the token", before["wobble"], before[cookie[:8]], before[bearer[:8]])
	for name, content := range parts {
		assertValid(t, name, content)
	}
	report, err = artifact.Check(t.Context(), s, []string{"out"})
	require.NoError(t, err)
	assert.Empty(t, report.Findings)

	traces, err := fs.Glob(os.DirFS("out"), "test-results/*/trace.zip")
	require.NoError(t, err)
	require.Len(t, traces, 1)
	report, err = artifact.Clean(t.Context(), s, []string{"out/" + traces[0]}, artifact.DropFrames())
	require.NoError(t, err)
	assert.Positive(t, report.DroppedFrames)
	for name, content := range unzip(t, read(t, "out/"+traces[0])) {
		assert.NotContains(t, name, ".jpeg")
		assert.NotContains(t, content, "screencast-frame")
		assert.NotContains(t, content, qrCode, name)
	}

	files := serve(t, http.FileServer(http.Dir("out")))
	output, err = playwright("VIEW=1", "BASE_URL="+files, "TRACE_URL="+files+"/"+traces[0])
	require.NoError(t, err, output)
}

// weakSecrets stand by chance in the scripts, styles and markup of reports.
var weakSecrets = []string{"password", "user", "0000", "secret", "123", "root", "test", "000000"}

// viewerFiles returns Playwright's own files in its report, and its page up to the data.
func viewerFiles(t *testing.T) map[string]string {
	t.Helper()
	files := unpackAll(t, "out/report/trace")
	files["index.html"], _, _ = strings.Cut(read(t, "out/report/index.html"), "data:application/zip")
	return files
}

var qrCode = encoded(png + noise(300))

func serve(t *testing.T, handler http.Handler) (url string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// signInApp takes any password, and gives it back in a page and in a body that a HAR keeps as base64.
func signInApp(cookie, bearer string) http.Handler {
	const form = `<form method="post"><label>Password <input name="pw" type="password"></label><button>Go</button></form>` +
		`<label>Note <input></label><style>.user { color: #000000 }</style>`
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html>%s<img src="data:image/png;base64,%s">`, form, qrCode)
	})
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: cookie, HttpOnly: true})
		http.SetCookie(w, &http.Cookie{Name: "lang", Value: "en"})
		fmt.Fprintf(w, `<!DOCTYPE html>%s<input hidden value="%s"><script>
			localStorage.bearer = %q
			fetch("/profile", {headers: {Authorization: "Bearer " + localStorage.bearer}})
				.then(response => response.text()).then(() => document.body.append("Welcome back"))
			</script>`, form, html.EscapeString(r.FormValue("pw")), bearer)
	})
	mux.HandleFunc("GET /profile", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprintf(w, "session %s", cookie)
	})
	return mux
}

var (
	base64Run  = regexp.MustCompile(`[A-Za-z0-9+/]{16,}={0,2}`)
	colourCode = regexp.MustCompile(`(?:\x1b|\\+u001b)\[[0-9;]*m`)
)

// unpackAll returns every file under dir, with all that is zipped or in base64 inside them. It
// shares no code with the package, and decodes whatever looks like base64.
func unpackAll(t *testing.T, dir string) map[string]string {
	t.Helper()
	parts := map[string]string{}
	var add func(name, content string)
	add = func(name, content string) {
		if strings.HasPrefix(content, "PK\x03\x04") {
			for member, content := range unzip(t, content) {
				add(name+"/"+member, content)
			}
			return
		}
		parts[name] = content
		for i, digits := range base64Run.FindAllString(content, -1) {
			if content, err := base64.StdEncoding.DecodeString(digits); err == nil {
				add(fmt.Sprint(name, "/", i), string(content))
			}
		}
	}
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			add(name, read(t, name))
		}
		return err
	}))
	return parts
}

// countIn counts the telltales that a reader could see in parts.
func countIn(parts map[string]string, telltales []string) map[string]int {
	counts := map[string]int{}
	for _, content := range parts {
		content = colourCode.ReplaceAllString(content, "")
		for _, telltale := range telltales {
			if n := strings.Count(content, telltale); n > 0 {
				counts[telltale] += n
			}
		}
	}
	return counts
}

func assertValid(t *testing.T, name, content string) {
	t.Helper()
	switch path.Ext(name) {
	case ".json", ".har", ".stacks":
		assert.True(t, json.Valid([]byte(content)), name)
	case ".jsonl", ".trace", ".network":
		for line := range strings.Lines(content) {
			assert.True(t, json.Valid([]byte(line)), name)
		}
	case ".xml":
		assert.NoError(t, xml.Unmarshal([]byte(content), new(struct{})), name)
	}
}
