package artifact_test

import (
	"encoding/json"
	"html"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

// quoted is a password that each layer of JSON and HTML escapes again. No part of it is long enough to
// be masked on its own.
const quoted = `Kq7vor"tex9Z`

func command(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = append(cmd.Environ(), "PASSWORD="+quoted, "ALLURE_NO_ANALYTICS=true", "PYTHONDONTWRITEBYTECODE=1")
	return cmd
}

// cleanReport cleans the folder "out" of the password and the weak secrets, which Check must first find.
func cleanReport(t *testing.T) {
	t.Helper()
	report, err := artifact.Check(t.Context(), scrub.New([]string{quoted}), []string{"out"})
	require.NoError(t, err)
	require.True(t, report.Leaks())

	s := scrub.New(append([]string{quoted}, weakSecrets...))
	report, err = artifact.Clean(t.Context(), s, []string{"out"})
	require.NoError(t, err)
	assert.False(t, report.Leaks(), report)
	assert.Empty(t, countIn(unpackAll(t, "out"), []string{"Kq7vor", "tex9Z", "user 0000"}))

	report, err = artifact.Check(t.Context(), s, []string{"out"})
	require.NoError(t, err)
	assert.False(t, report.Leaks(), report)
}

var scriptsAndTags = regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>|<(?:[^>"]|"[^"]*")*>`)

// shown returns the text of a page in the folder "out", once its scripts have run in Chromium.
func shown(t *testing.T, page string) string {
	t.Helper()
	dom, err := command(t, testenv.Program(t, "chromium", "chromium"), "--headless", "--no-sandbox", "--dump-dom",
		"--virtual-time-budget=10000", "--user-data-dir="+t.TempDir(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--disable-background-networking", "--disable-component-update", serve(t, http.FileServer(http.Dir("out")))+"/"+page).Output()
	require.NoError(t, err)
	return html.UnescapeString(scriptsAndTags.ReplaceAllString(string(dom), ""))
}

func TestPytestsReportStillOpens(t *testing.T) {
	python := testenv.Python(t, "pytest_html")
	folder(t, "test_signin.py", `
import json, os
def test_signs_in():
    print("sent", json.dumps({"pw": os.environ["PASSWORD"], "pin": 123}), "as user 0000")
    assert os.environ["PASSWORD"] == "other"
`)
	output, _ := command(t, python, "-m", "pytest", "--html=out/report.html", "--self-contained-html", "--junitxml=out/junit.xml").CombinedOutput()
	require.Contains(t, string(output), "1 failed")

	cleanReport(t)
	assert.Regexp(t, `sent {"pw": "••••", "pin": "?••••"?} as •••• ••••`, shown(t, "report.html"))
	assertValid(t, "junit.xml", read(t, "out/junit.xml"))
}

func TestMochawesomesReportStillOpens(t *testing.T) {
	node, mocha := testenv.Program(t, "node", "nodejs"), filepath.Join(testenv.NodePackage(t, "mocha"), "bin", "mocha.js")
	folder(t, "signin.spec.js", `describe('the shop', () => it('signs in', function () {
		this.test.context = { title: 'sent', value: { pin: 123, user: 'user 0000' } };
		throw new Error('sent ' + JSON.stringify({ pw: process.env.PASSWORD }) + ' as user 0000');
	}))`)
	output, _ := command(t, node, mocha, "--reporter", testenv.NodePackage(t, "mochawesome"), "--reporter-option", "reportDir=out", "signin.spec.js").CombinedOutput()
	require.Contains(t, string(output), "1 failing")
	script := read(t, "out/assets/app.js")

	cleanReport(t)
	assert.Contains(t, shown(t, "mochawesome.html"), `sent {"pw":"••••"} as •••• ••••`)
	assert.True(t, script == read(t, "out/assets/app.js")) //nolint:testifylint // too long to print
}

func TestAlluresSingleFileStillOpens(t *testing.T) {
	testenv.Program(t, "java", "default-jre-headless")
	allure := filepath.Join(testenv.NodePackage(t, "allure-commandline"), "dist", "bin", "allure")
	result, err := json.Marshal(map[string]any{
		"uuid": "a1", "name": "signs in with " + quoted + " as user 0000", "status": "failed", "start": 1000, "stop": 1123,
		"attachments": []map[string]string{{"name": "typed", "source": "a-attachment.txt"}, {"name": "pin", "source": "b-attachment.txt"}},
	})
	require.NoError(t, err)
	folder(t, "results/a1-result.json", string(result), "results/a-attachment.txt", quoted, "results/b-attachment.txt", "0000")
	output, err := command(t, allure, "generate", "--single-file", "results", "-o", "out").CombinedOutput()
	require.NoError(t, err, string(output))

	cleanReport(t)
	attachments := 0
	for _, file := range regexp.MustCompile(`d\('([^']+)','([^']*)'\)`).FindAllStringSubmatch(read(t, "out/index.html"), -1) {
		content := decoded(t, file[2])
		if assertValid(t, file[1], content); filepath.Base(filepath.Dir(file[1])) == "attachments" {
			attachments++
			assert.Equal(t, scrub.Mask, content)
		}
	}
	assert.Equal(t, 2, attachments)
	assert.Contains(t, shown(t, "#suites"), "signs in with •••• as •••• ••••")
}

func TestAWorkbookStillOpens(t *testing.T) {
	python := testenv.Python(t, "openpyxl")
	folder(t, "out/.keep", "")
	output, err := command(t, python, "-c", `
import openpyxl, os
from openpyxl.styles import Font
for name, first in ("plain", ["nothing"]), ("secrets", [os.environ["PASSWORD"], "as user 0000", 123, 1234]):
    book = openpyxl.Workbook()
    book.active.append(first)
    for row in range(130):
        book.active.append([f"row{row}"])
    book.active["A1"].font = Font(color="000000")
    book.save(f"out/{name}.xlsx")
`).CombinedOutput()
	require.NoError(t, err, string(output))
	plain := read(t, "out/plain.xlsx")

	cleanReport(t)
	assert.Equal(t, plain, read(t, "out/plain.xlsx"))
	output, err = command(t, python, "-X", "utf8", "-c", `
import openpyxl
rows = list(openpyxl.load_workbook("out/secrets.xlsx").active.values)
print(rows[0], [row[0] for row in rows[1:]] == [f"row{row}" for row in range(130)], end="")
`).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, "('••••', 'as •••• ••••', '••••', 1234) True", string(output))
}
