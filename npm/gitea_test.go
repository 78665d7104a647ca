package npm_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/totp/qr"
)

// Every encoder changes some of each password's characters, and none changes its last word.
const (
	passwordEnd, newPasswordEnd = "quince7731", "damson4408"
	password, newPassword       = `plum "&" ötter/` + passwordEnd, `Fig <&> zoë+` + newPasswordEnd
)

var reports = []string{"test-results", "playwright-report", "blob-report", "junit.xml"}

func (r release) testGitea(t *testing.T) {
	ports, err := servers.FreePorts(1)
	require.NoError(t, err)
	smtpAddr := net.JoinHostPort(servers.Host, strconv.Itoa(ports[0]))
	gitea := servers.StartGitea(t, smtpAddr)
	gitea.AddAdmin("chief", "chief@forge.example", password)
	admin := &servers.GiteaVisitor{URL: gitea.URL, Jar: login.NewJar()}
	require.NoError(t, admin.SignIn("chief", password, nil))
	adminKey, err := admin.Enrol()
	require.NoError(t, err)

	truth := filepath.Join(t.TempDir(), "truth")
	p := r.install(t, "testdata/gitea", "GITEA_URL="+gitea.URL, "TRUTH="+truth,
		"LATCHKEY_SECRET_PASSWORD="+password, "LATCHKEY_SECRET_ADMIN_TOTP="+adminKey, "E2E_NEW_PASSWORD="+newPassword)
	run := "latchkey run --inbox --smtp " + smtpAddr
	clean := " --drop-frames --clean " + strings.Join(reports, " --clean ")
	gate := "latchkey scrub --check " + strings.Join(reports, " ")

	t.Run("a suite on three workers signs its admin in once", func(t *testing.T) {
		output := p.must(t, run+clean+" -- playwright test accounts admin")
		assert.Contains(t, output, "Running 9 tests using 3 workers")
		assert.Contains(t, output, "9 passed")
		assert.Equal(t, 1, gitea.Requests("POST /user/two_factor"))
		p.must(t, gate)
	})

	// careless runs the test that fails on purpose, and returns its console and all its credentials.
	careless := func(t *testing.T, flags, trace string) (console string, credentials []string) {
		t.Helper()
		require.NoError(t, os.RemoveAll(truth))
		console, status := p.sh(t, run+flags+" -- playwright test careless --trace "+trace)
		require.Equal(t, 1, status, console)
		require.True(t, strings.Contains(console, "careless with •••• •••• ") && strings.Contains(console, "authorization: token ••••"), console)
		noted, err := os.ReadFile(truth)
		require.NoError(t, err)
		return console, append(strings.Fields(string(noted)), passwordEnd, newPasswordEnd)
	}

	t.Run("with the trace off nothing is left", func(t *testing.T) {
		console, credentials := careless(t, clean, "off")
		texts := p.files(t, reports...)
		texts["the console"] = console
		assert.Empty(t, leaks(texts, credentials))
		p.must(t, gate)
	})

	t.Run("with the trace on the gate holds the files until a later scrub has cleaned them", func(t *testing.T) {
		console, credentials := careless(t, "", "on")
		assert.Empty(t, leaks(map[string]string{"the console": console}, credentials))
		texts := p.files(t, reports...)
		for _, credential := range credentials {
			require.NotEmpty(t, leaks(texts, []string{credential}), "the search should find each credential before the clean")
		}
		require.NotEmpty(t, qrCodes(texts))
		output, status := p.sh(t, gate)
		assert.Equal(t, 1, status, output)

		output += p.must(t, "latchkey scrub --drop-frames "+strings.Join(reports, " "))
		texts = p.files(t, reports...)
		texts["what scrub said"] = output
		assert.Empty(t, leaks(texts, credentials))
		assert.Empty(t, qrCodes(texts))
		p.must(t, gate)
	})
}

var (
	embeddedZip = regexp.MustCompile(`data:application/zip;base64,([A-Za-z0-9+/=]+)`)
	embeddedPNG = regexp.MustCompile(`data:image/png;base64,((?:[A-Za-z0-9+/=]|&#43;)+)`)
)

// files returns the text of each file under paths, and of those in the zips that they are or that they
// embed, by name. It uses nothing of latchkey.
func (p *project) files(t *testing.T, paths ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, path := range paths {
		unpack(t, os.DirFS(p.dir), path, "", texts)
	}
	return texts
}

func unpack(t *testing.T, files fs.FS, root, prefix string, texts map[string]string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		require.NoError(t, err)
		texts[prefix+name] = string(content)
		if embedded := embeddedZip.FindSubmatch(content); embedded != nil && filepath.Ext(name) == ".html" {
			content, err = base64.StdEncoding.DecodeString(string(embedded[1]))
			require.NoError(t, err)
		} else if filepath.Ext(name) != ".zip" {
			return nil
		}
		archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
		require.NoError(t, err, name)
		unpack(t, archive, ".", prefix+name+" > ", texts)
		return nil
	}))
}

// leaks returns, for each text that holds a credential, its name and what stands before that.
func leaks(texts map[string]string, credentials []string) (found []string) {
	for name, text := range texts {
		for _, credential := range credentials {
			if at := strings.Index(text, credential); at >= 0 {
				found = append(found, name+": "+text[max(0, at-60):at])
			}
		}
	}
	slices.Sort(found)
	return found
}

// qrCodes returns the names of the texts that are, or embed, the picture of a 2FA key.
func qrCodes(texts map[string]string) (names []string) {
	for name, text := range texts {
		pictures := [][]byte{[]byte(text)}
		for _, embedded := range embeddedPNG.FindAllStringSubmatch(text, -1) {
			picture, _ := base64.StdEncoding.DecodeString(strings.ReplaceAll(embedded[1], "&#43;", "+"))
			pictures = append(pictures, picture)
		}
		if slices.ContainsFunc(pictures, func(picture []byte) bool {
			_, err := qr.Decode(bytes.NewReader(picture))
			return err == nil
		}) {
			names = append(names, name)
		}
	}
	return names
}
