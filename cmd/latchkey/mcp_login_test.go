package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheNextTaskStartsWithTheSavedLogin(t *testing.T) {
	const cookie, token = "c8Hq2LmZ5vT9xKd4RwYb7NpE", "Zk3v9Q2m7xWpaB4cD5eF6gH7"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.URL.Path == "/in" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: cookie, HttpOnly: true})
			fmt.Fprintf(w, `<script>localStorage.access_token = %q</script>`, token)
		}
		fmt.Fprintf(w, `<p>Cookie [%s]</p><script>document.write('Stored [' + (localStorage.access_token ?? '') + ']')</script>`, r.Header.Get("Cookie"))
	}))
	defer site.Close()
	logins := t.TempDir()
	_, _, identity := newVault(t)
	task := func(name string) *model {
		return playwright.start(t, []string{"LATCHKEY_LOGINS=" + logins, "LATCHKEY_VAULT_KEY=" + identity}, "--login", name)
	}
	assertSignedIn := func(m *model) {
		m.open(site.URL)
		assert.Regexp(t, `(?s)Cookie \[sid=••••.*Stored \[••••\]`, m.sees("Stored"))
	}

	m := task("admin")
	m.open(site.URL)
	m.sees("Cookie []")
	m.open(site.URL + "/in")
	m.do("browser_close", nil) // the next call starts a new browser
	assertSignedIn(m)
	m.assertHidden(cookie, token)

	m = task("admin")
	assertSignedIn(m)
	m.assertHidden(cookie, token)

	m = task("guest")
	m.open(site.URL)
	m.sees("Cookie []")

	files, err := filepath.Glob(filepath.Join(logins, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, _ := os.ReadFile(file)
		assert.NotContains(t, string(data), cookie)
	}
}
