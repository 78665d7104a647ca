package bench_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/secret/vault"
)

// BenchmarkSavedLogin times Get for a login that is saved, with a check that does nothing. The state has
// 20 cookies and 20 KB of local storage.
func BenchmarkSavedLogin(b *testing.B) {
	identity, err := os.ReadFile("../../login/testdata/identity.txt")
	require.NoError(b, err)
	key, err := vault.ParseKey(string(identity))
	require.NoError(b, err)
	cache, err := login.Open(b.TempDir(), key)
	require.NoError(b, err)

	cookies := strings.Repeat(`,{"name":"sid","value":"x7Kq2mVp9TzL4nRw","domain":"shop.example","path":"/"}`, 20)[1:]
	state, err := login.ParseState(fmt.Appendf(nil,
		`{"cookies":[%s],"origins":[{"origin":"https://shop.example","localStorage":[{"name":"cart","value":%q}]}]}`,
		cookies, strings.Repeat("two pens, ", 2000)))
	require.NoError(b, err)
	require.NoError(b, cache.Save(b.Context(), "admin", state))

	steps := login.Steps{
		SignIn: func(context.Context) (*login.State, error) { return nil, os.ErrNotExist },
		Check:  func(context.Context, *login.State) (bool, error) { return true, nil },
	}
	for b.Loop() {
		_, err := cache.Get(b.Context(), "admin", steps)
		require.NoError(b, err)
	}
}
