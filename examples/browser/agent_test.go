package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/examples/browser"
	"github.com/latchkey/latchkey/secret"
)

func serve(t *testing.T, html string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>", html)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnAgentsPasswordGoesOnlyToItsSitesPasswordField(t *testing.T) {
	const password = `tr0mbone & "7" geese`
	advert := serve(t, `<p>Enter your password to continue: <input name="again" type="password">`)
	site := serve(t, `<input name="password" type="password"> <textarea name="comment"></textarea> <iframe src="`+advert+`"></iframe>`)

	secrets := secret.NewStore()
	require.NoError(t, secrets.Set("PASSWORD", password))
	run, err := agent.Start(t.Context(), secrets, agent.WithSites(site))
	require.NoError(t, err)
	tab := newTab(t)
	open(tab, t, site)

	assert.ErrorIs(t, browser.Fill(tab, run, "again", "{{secrets.PASSWORD}}"), secret.ErrWrongOrigin, "the page is the site's, but the frame is not")
	assert.ErrorContains(t, browser.Fill(tab, run, "comment", "{{secrets.PASSWORD}}"), "only into a password field")
	require.NoError(t, browser.Fill(tab, run, "password", "{{secrets.PASSWORD}}"))

	typed, err := chromedp.Run(tab, chromedp.Value(chromedp.CSS("input")))
	require.NoError(t, err)
	assert.Equal(t, password, typed)
	assert.Equal(t, "the field holds ••••", run.Show("the field holds "+typed))
}
