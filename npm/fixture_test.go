package npm_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A result is what Playwright's JSON report says of a test.
type result struct {
	Status      string
	Error       struct{ Message string }
	Steps       []struct{ Title string }
	Attachments []struct {
		Name string
		Body []byte
	}
}

func (p *project) results(t *testing.T) map[string]result {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, "report.json"))
	require.NoError(t, err)
	var report struct {
		Suites []struct {
			Specs []struct {
				Title string
				Tests []struct{ Results []result }
			}
		}
	}
	require.NoError(t, json.Unmarshal(text, &report))
	results := map[string]result{}
	for _, suite := range report.Suites {
		for _, spec := range suite.Specs {
			results[spec.Title] = spec.Tests[0].Results[0]
		}
	}
	return results
}

func (r result) attached(name string) string {
	for _, attachment := range r.Attachments {
		if attachment.Name == name {
			return string(attachment.Body)
		}
	}
	return ""
}

// testFixture runs without "latchkey run" above it.
func (r release) testFixture(t *testing.T) {
	p := r.install(t, "testdata/fixture", "INBOX_DIR="+t.TempDir(),
		"LATCHKEY_SECRET_PASSWORD="+password, "LATCHKEY_SECRET_ADMIN_TOTP="+rand.Text())

	output, _ := p.sh(t, "playwright test")
	assert.Equal(t, 1, strings.Count(output, "nothing is being masked"), output)
	results := p.results(t)
	for _, title := range []string{"gives no code or link twice", "gives secrets and codes", "shares a login"} {
		assert.Equal(t, "passed", results[title].Status, output)
	}
	var steps []string
	for _, step := range results["gives no code or link twice"].Steps {
		steps = append(steps, step.Title)
	}
	assert.Equal(t, []string{"latchkey.address", "latchkey.code", "latchkey.link", "latchkey.noMail", "latchkey.mail"}, steps)

	late := results["fails in time"]
	assert.Equal(t, "failed", late.Status, "and not timed out")
	assert.Contains(t, late.Error.Message, `another subject: "•••• is your sign-in code"`)
	assert.Contains(t, late.attached("latchkey: mail"), "Your code is ••••")
	assert.NotContains(t, late.attached("latchkey: mail"), "Zk3vQ8wT")

	assert.NotEmpty(t, results["ends with a wait under way"].attached("latchkey: unfinished"))
	processes, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "args").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(processes), p.dir)

	p.must(t, "tsc --strict --module nodenext --target es2022 --skipLibCheck --types node --outDir built plain.mts esm.spec.mts commonjs.spec.cts")
	output = p.must(t, "node built/plain.mjs")
	assert.Contains(t, output, "works without Playwright")
	assert.Equal(t, 1, strings.Count(output, "nothing is being masked"))
}
