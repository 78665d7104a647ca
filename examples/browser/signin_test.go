package browser_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/examples/browser"
	"github.com/latchkey/latchkey/examples/internal/app"
	"github.com/latchkey/latchkey/latchkeytest"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/totp/qr"
)

type form = map[string]string

func TestSignUpAndShareOneSignIn(t *testing.T) {
	// A real suite has its password in the environment, and leaves the logins and their key where they are by default.
	t.Setenv("LATCHKEY_SECRET_PASSWORD", `tr0mbone & "7" geese`)
	t.Setenv("LATCHKEY_LOGINS", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())

	k := latchkeytest.New(t) // in place of t, so that a failed assertion shows no secret
	shop := app.Start(k.SMTPAddr())
	t.Cleanup(shop.Close)
	email := k.Address()
	key := signUp(newTab(t), k, shop.URL, email)

	var signIns int
	for _, name := range []string{"this test signs in", "and this one does not"} {
		t.Run(name, func(t *testing.T) {
			k, tab := latchkeytest.New(t), newTab(t)
			k.Login("customer", login.Steps{
				SignIn: func(context.Context) (*login.State, error) {
					signIns++
					signIn(tab, k, shop.URL, email, key)
					return browser.State(tab)
				},
				Check: func(_ context.Context, state *login.State) (bool, error) {
					require.NoError(k, browser.Restore(tab, state))
					open(tab, k, shop.URL+"/account")
					title, err := chromedp.Run(tab, chromedp.Title())
					return title == "Welcome back", err
				},
			})
			assert.NoError(k, expectTitle(tab, "Welcome back"), "the check has left the tab signed in")
		})
	}
	assert.Equal(k, 1, signIns)
}

// signUp makes an account, and returns its 2FA key.
func signUp(tab context.Context, k *latchkeytest.Kit, shop, email string) (key string) {
	open(tab, k, shop+"/signup")
	require.NoError(k, fill(tab, form{"email": email, "password": k.Secret("PASSWORD")}, "Check your mail"))
	open(tab, k, k.Link(email))

	// Enrol the authenticator as a phone would: by looking at the screen.
	screenshot, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
	require.NoError(k, err)
	keys, err := qr.Decode(bytes.NewReader(screenshot))
	require.NoError(k, err)
	key = keys[0].RevealURI()
	require.NoError(k, fill(tab, form{"code": k.TOTP(key)}, "Sign in"))
	return key
}

// signIn gives all three factors.
func signIn(tab context.Context, k *latchkeytest.Kit, shop, email, key string) {
	open(tab, k, shop+"/login")
	require.NoError(k, fill(tab, form{"email": email, "password": k.Secret("PASSWORD")}, "Enter the code from your mail"))
	require.NoError(k, fill(tab, form{"code": k.Code(email)}, "Enter the code from your authenticator"))
	require.NoError(k, fill(tab, form{"code": k.TOTP(key)}, "Welcome back"))
}
