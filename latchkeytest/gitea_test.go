package latchkeytest_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/latchkeytest"
	"github.com/latchkey/latchkey/login"
)

func TestASuiteSignsInOnce(t *testing.T) {
	k := latchkeytest.New(t)
	gitea := servers.StartGitea(t, k.SMTPAddr())
	gitea.AddAdmin("chief", k.Address(), "plum-otter-42")
	admin := &servers.GiteaVisitor{URL: gitea.URL, Jar: login.NewJar()}
	require.NoError(t, admin.SignIn("chief", "plum-otter-42", nil))
	key, err := admin.Enrol()
	require.NoError(t, err)

	identity, err := os.ReadFile("../login/testdata/identity.txt")
	require.NoError(t, err)
	t.Setenv("GITEA_URL", gitea.URL)
	t.Setenv("LATCHKEY_SECRET_ADMIN_TOTP", key)
	t.Setenv("LATCHKEY_LOGINS", t.TempDir())
	t.Setenv("LATCHKEY_VAULT_KEY", string(identity))
	runSuite := func(wantSignIns int) {
		t.Helper()
		suite := exec.CommandContext(t.Context(), "go", "test", "-C", "testdata/suite", "-v", "-count=1", "-p=4", "-parallel=5", "./...")
		output, err := suite.CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Equal(t, 20, strings.Count(string(output), "--- PASS: TestPages/"))
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Equal(t, wantSignIns, gitea.Requests("POST /user/two_factor"))
			assert.Equal(t, 1+wantSignIns, gitea.Requests("POST /user/login"), "one was for the enrolment")
		}, time.Minute, 10*time.Millisecond)
	}

	runSuite(1)

	admin.Jar = k.Login("admin", login.Steps{
		SignIn: func(context.Context) (*login.State, error) { return nil, assert.AnError },
		Check:  func(context.Context, *login.State) (bool, error) { return true, nil },
	}).Jar()
	require.NoError(t, admin.Open("/"))
	require.NoError(t, admin.Post("/user/logout", url.Values{}))
	runSuite(2)
}
