package scrub_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
)

// These tests mask what real programs print.

var toolSecrets = []string{"fig&heron/77", "Kq7#xw2M", token, passphrase, "пароль-for-the-vault"}

// atEveryColumn returns a line for each of n columns, in which the secret begins there.
func atEveryColumn(secret string, n int) string {
	var text strings.Builder
	for column := range n {
		text.WriteString(strings.Repeat("~", column) + secret + "~\n")
	}
	return text.String()
}

// output runs a program, which may fail, and returns all that it prints.
func output(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	printed, err := cmd.CombinedOutput()
	require.NotEmpty(t, printed, err)
	return string(printed)
}

// requireMasked checks that each of so many copies of secret got a mask, and that none is readable.
func requireMasked(t *testing.T, printed, secret string, copies int) string {
	t.Helper()
	got := masked(t, scrub.New([]string{secret}), printed)
	requireUnreadable(t, got, secret)
	require.GreaterOrEqual(t, strings.Count(got, scrub.Mask), copies, got)
	require.Equal(t, controlCode.FindAllString(printed, -1), controlCode.FindAllString(got, -1))
	return got
}

func TestFiltersThatBreakASecretUp(t *testing.T) {
	for _, tool := range []struct{ pkg, command string }{
		{"grep", "grep --color=always -e [e7] -e ~$"},
		{"coreutils", "fold -w 30"},
		{"coreutils", "fold -s -w 60"},
		{"coreutils", "od -A x -v -t x1z"},
		{"coreutils", "od -v -t x1"},
		{"bsdextrautils", "hexdump -v -C"},
		{"xxd", "xxd"},
		{"libc-bin", "iconv -f UTF-8 -t UTF-16"},
		{"libc-bin", "iconv -f UTF-8 -t UTF-16BE"},
	} {
		t.Run(tool.command, func(t *testing.T) {
			args := strings.Fields(tool.command)
			program := testenv.Program(t, args[0], tool.pkg)
			for _, secret := range toolSecrets {
				requireMasked(t, output(t, atEveryColumn(secret, 32), program, args[1:]...), secret, 32)
			}
		})
	}
}

func TestATerminalsWrap(t *testing.T) {
	tmux := testenv.Program(t, "tmux", "tmux")
	dir := t.TempDir()
	for i, secret := range toolSecrets {
		file := filepath.Join(dir, "text")
		require.NoError(t, os.WriteFile(file, []byte(atEveryColumn(secret, 24)), 0o600))
		// The terminal answers the request for its status once it has shown all that came before.
		const show = `stty -echo -icanon; cat "$1"; printf '\033[5n'; head -c 4 >/dev/null; "$0" wait-for -S shown; exec cat`
		screen := output(t, "", tmux, "-u", "-f", os.DevNull, "-S", filepath.Join(dir, strconv.Itoa(i)),
			"new-session", "-d", "-x", "24", "-y", "100", "sh", "-c", show, tmux, file, ";",
			"wait-for", "shown", ";", "capture-pane", "-p", ";", "kill-session")
		requireMasked(t, screen, secret, 24)
	}
}

func TestPythonsFolding(t *testing.T) {
	const script = `
import pprint, sys, textwrap, yaml
for line in sys.stdin.read().splitlines():
    pprint.pprint({"k": line}, width=40)
    pprint.pprint(line.encode(), width=40)
    print(textwrap.fill(line, 30, subsequent_indent="# "))
    for style in (None, "'", '"', ">"):
        print(yaml.dump({"k": line}, width=30, default_style=style))
`
	python := testenv.Python(t, "yaml")
	for _, secret := range []string{passphrase, "I am 9 feet tall & wade", token} {
		requireMasked(t, output(t, atEveryColumn(secret, 30), python, "-c", script), secret, 7*30)
	}
}

func TestCurlsTraces(t *testing.T) {
	curl := testenv.Program(t, "curl", "curl")
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	defer server.Close()

	for _, secret := range toolSecrets {
		body := strings.ReplaceAll(atEveryColumn(secret, 64), "\n", "")
		for _, trace := range []string{"--trace", "--trace-ascii"} {
			for _, data := range []string{"--data-binary", "--data-urlencode"} {
				printed := output(t, body, curl, "-q", "--silent", "--noproxy", "*", trace, "-", data, "@-", server.URL)
				assert.Contains(t, requireMasked(t, printed, secret, 64), "POST / HTTP/1.1")
			}
		}
	}
}

func TestPlaywrightsDiff(t *testing.T) {
	const script = `
const {expect} = require(process.argv[1]), secret = process.argv[2];
try {
  expect(secret).toBe(secret.slice(0, 3) + "~" + secret.slice(4, 7) + "~");
} catch (e) {
  console.log(e.message, JSON.stringify(e.message));
}`
	node, playwright := testenv.Program(t, "node", "nodejs"), testenv.NodePackage(t, "@playwright/test")
	t.Setenv("FORCE_COLOR", "1")
	const secret = "fig&heron/77"
	printed := output(t, "", node, "-e", script, playwright, secret)
	require.NotContains(t, printed, secret)
	require.Contains(t, controlCode.ReplaceAllString(printed, ""), secret)
	requireMasked(t, printed, secret, 2)
}

func TestALongLineInTheEventsOfGoTest(t *testing.T) {
	goTool := testenv.Program(t, "go", "golang")
	for _, secret := range toolSecrets[:4] {
		text := "=== RUN   TestLong\n"
		for at := range len(secret) + 1 {
			text += strings.Repeat("~", 1024-at) + secret + "~\n"
		}
		events := output(t, text+"--- PASS: TestLong (0.00s)\n", goTool, "tool", "test2json", "-t", "-p", "app")
		require.Less(t, strings.Count(events, escapers["JSON"](secret)), 3, "the other lines are cut")

		var joined strings.Builder
		for line := range strings.Lines(requireMasked(t, events, secret, len(secret))) {
			var event struct{ Time, Action, Output string }
			require.NoError(t, json.Unmarshal([]byte(line), &event))
			require.NotContains(t, event.Time+event.Action, scrub.Mask)
			joined.WriteString(event.Output)
		}
		requireUnreadable(t, joined.String(), secret)
	}
}

// quotedSecret has each character that JSON or HTML escapes, and no eight in a row without one.
const quotedSecret = `Xk4"P9'Q2&T7<w\3zB"u!6`

func TestWhatPytestCutsShortAndItsReport(t *testing.T) {
	const script = `
import json, os
secret = os.environ["SECRET"]
def test_differs():
    assert secret == "other"
def test_in_a_dict():
    assert {"password": secret} == {}
def test_cut_by_a_field():
    assert secret[:16] == secret
def test_logs_a_body():
    print("body", json.dumps(os.environ["QUOTED"]), "repr", repr(os.environ["QUOTED"]))
`
	python := testenv.Python(t, "pytest_html")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("test_it.py", []byte(script), 0o600))
	t.Setenv("QUOTED", quotedSecret)
	for _, secret := range []string{"Xk4mP9vQ2rT7wY3zB6nH8jL5cF1dG0sA", `Xk4#P9"Q2rT7w\3zB6n$8jL5c!1dG0sA`} {
		t.Setenv("SECRET", secret)
		printed := output(t, "", python, "-m", "pytest", "--html=report.html")
		require.Contains(t, printed, secret[:12]+"...")
		requireMasked(t, printed, secret, 4)
	}
	requireMaskedInReport(t, "report.html", "body &amp;quot;••••&amp;quot; repr &amp;#x27;••••&amp;#x27;")
}

func TestMochawesomesReport(t *testing.T) {
	const script = `
it("posts", () => {
  const body = JSON.stringify({password: process.env.QUOTED});
  throw new Error("sent " + body + " in " + JSON.stringify({body}));
});`
	node, mocha := testenv.Program(t, "node", "nodejs"), testenv.NodePackage(t, "mocha")
	reporter := testenv.NodePackage(t, "mochawesome")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("it.js", []byte(script), 0o600))
	t.Setenv("QUOTED", quotedSecret)
	output(t, "", node, filepath.Join(mocha, "bin", "mocha.js"), "--reporter", reporter, "it.js")
	requireMaskedInReport(t, "mochawesome-report/mochawesome.html", `password\&quot;:\&quot;••••\&quot;}`)
}

func requireMaskedInReport(t *testing.T, file, want string) {
	t.Helper()
	report, err := os.ReadFile(file)
	require.NoError(t, err)
	got := scrub.New([]string{quotedSecret}).String(string(report))
	require.Contains(t, got, want)
	require.NotContains(t, got, quotedSecret[len(quotedSecret)-3:])
}
