// Package suite holds what the four packages below it share: a suite of 20 tests that all need Gitea's
// administrator, who has 2FA. TestASuiteSignsInOnce runs it.
package suite

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/latchkeytest"
	"github.com/latchkey/latchkey/login"
)

// Visit opens each page as the administrator, in a parallel test of its own.
func Visit(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			k := latchkeytest.New(t)
			admin := visitor(k.Login("admin", adminSteps(k)).Jar())
			require.NoError(k, admin.Open(path))
			assert.Equal(k, path, admin.Path)
		})
	}
}

func visitor(jar *login.Jar) *servers.GiteaVisitor {
	return &servers.GiteaVisitor{URL: os.Getenv("GITEA_URL"), Jar: jar}
}

func adminSteps(k *latchkeytest.Kit) login.Steps {
	return login.Steps{
		SignIn: func(context.Context) (*login.State, error) {
			jar := login.NewJar()
			err := visitor(jar).SignIn("chief", k.Secret("PASSWORD"), func() string { return k.Secret("ADMIN_TOTP") })
			return jar.State(), err
		},
		Check: func(_ context.Context, state *login.State) (bool, error) {
			admin := visitor(state.Jar())
			err := admin.Open("/user/settings")
			return admin.Path == "/user/settings", err
		},
	}
}
