package latchkeytest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/latchkeytest"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/totp"
)

const (
	sessionID = "x7Kq2mVp9TzL4nRw"
	shownKey  = "MFRGGZDFMZTWQ2LKNNWG23TPOBYXE43U"
)

// useOwnHome keeps the logins and their key out of the user's folders.
func useOwnHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "AppData", "LocalAppData"} {
		t.Setenv(name, filepath.Join(home, name))
	}
	return home
}

func stepsThatCount(signIns *int) login.Steps {
	return login.Steps{
		SignIn: func(context.Context) (*login.State, error) {
			*signIns++
			return login.ParseState([]byte(`{"cookies": [{"name": "shop", "value": "` + sessionID + `", "domain": "shop.example", "path": "/"}]}`))
		},
		Check: func(context.Context, *login.State) (bool, error) { return true, nil },
	}
}

// handOutEverything returns one value of each kind, as a test might print them.
func handOutEverything(k *latchkeytest.Kit) []string {
	address := k.Address()
	sendCode(k, address, "481207")
	k.Mask("declared-9fT2")
	return []string{
		k.Secret("PASSWORD"), k.Code(address), k.Link(address), k.TOTP(shownKey), shownKey, "declared-9fT2",
		string(k.Login("admin", stepsThatCount(new(int))).Reveal()),
	}
}

var handedOut = []string{"plum-otter-42", "481207", "Zk3vQ8wT", shownKey, "declared-9fT2", sessionID}

func TestWhatIsHandedOutIsMasked(t *testing.T) {
	useOwnHome(t)
	t.Setenv("LATCHKEY_LEDGER", t.TempDir())
	t.Setenv("STRIPE_TOKEN", "Hq7TzP2mVx9KbL4n")
	output := inChild(t, func(k *latchkeytest.Kit) {
		values := append(handOutEverything(k), os.Getenv("STRIPE_TOKEN"))
		fmt.Fprintln(k.Output(), values)
		assert.Equal(latchkeytest.New(k.TB), []string{"another kit masks them too"}, values)
	})
	assert.Contains(t, output, "another kit masks them too")
	for _, value := range append(handedOut, "Hq7TzP2mVx9KbL4n") {
		assert.NotContains(t, output, value)
	}
}

func TestTheRunIsToldWhatIsHandedOut(t *testing.T) {
	useOwnHome(t)
	t.Setenv("TMPDIR", t.TempDir())
	run, err := runfolder.Begin(nil, time.Now(), "")
	require.NoError(t, err)
	defer run.Discard()
	t.Setenv(runfolder.Variable, run.Path())

	handOutEverything(latchkeytest.New(t))
	var told []string
	require.NoError(t, run.Follow(func(_ runfolder.Kind, values []string) { told = append(told, values...) }).CatchUp())
	for _, value := range handedOut {
		assert.Contains(t, fmt.Sprint(told), value)
	}
}

func TestNo2FACodeIsGivenTwiceAcrossProcesses(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		t.Setenv("LATCHKEY_SECRET_ADMIN_2FA", "otpauth://totp/shop?period=4&digits=8&secret="+rand.Text())
	}
	elsewhere := inChild(t, func(k *latchkeytest.Kit) { fmt.Println("code", k.Secret("ADMIN_2FA")) })
	require.Regexp(t, `code \d{8}`, elsewhere)

	began := time.Now()
	code := latchkeytest.New(t).Secret("ADMIN_2FA")
	assert.NotContains(t, elsewhere, code)
	key, err := totp.Parse(os.Getenv("LATCHKEY_SECRET_ADMIN_2FA"))
	require.NoError(t, err)
	var valid []string
	for at := began; at.Before(time.Now().Add(time.Second)); at = at.Add(time.Second) {
		valid = append(valid, key.At(at).Value)
	}
	assert.Contains(t, valid, code)
}

func TestAMissingSecretNamesItsVariable(t *testing.T) {
	output := inChild(t, func(k *latchkeytest.Kit) { k.Secret("PASSWD") })
	assert.Regexp(t, `secrets_test\.go:\d+: latchkey: there is no secret PASSWD: set LATCHKEY_SECRET_PASSWD. The secrets are \["PASSWORD"\]`, output)
}

func TestThePackagesOfAProjectShareItsLogins(t *testing.T) {
	home, projects := useOwnHome(t), t.TempDir()
	var signIns int
	for _, tc := range []struct {
		project, dir string
		signIns      int
	}{{"shop", "cart", 1}, {"shop", "admin/users", 1}, {"blog", ".", 2}} {
		dir := filepath.Join(projects, tc.project, tc.dir)
		require.NoError(t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(projects, tc.project, "go.mod"), nil, 0o600)))
		t.Chdir(dir)
		latchkeytest.New(t).Login("admin", stepsThatCount(&signIns))
		assert.Equal(t, tc.signIns, signIns)
	}
	assert.FileExists(t, filepath.Join(home, "XDG_CONFIG_HOME", "latchkey", "logins-identity.txt"))

	k := latchkeytest.New(t)
	k.SaveLogin("admin", new(login.State))
	assert.NotContains(t, string(k.Login("admin", stepsThatCount(&signIns)).Reveal()), sessionID)
}
