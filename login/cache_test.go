package login_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/agefile"
	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/secret/vault"
)

func onlyFile(t *testing.T, dir string) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.age"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	return files[0]
}

func TestAFileOfVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	cache, site := open(t, dir), new(site)
	steps := site.steps()
	steps.Check = func(context.Context, *login.State) (bool, error) { return true, nil }

	state, err := cache.Get(t.Context(), "Admin of shop.example", steps)
	require.NoError(t, err)
	assert.Equal(t, wholeState, string(state.Reveal())) //nolint:testifylint // byte for byte
	assert.Zero(t, site.signIns.Load())
	saved, err := cache.List()
	require.NoError(t, err)
	require.Len(t, saved, 1)
	assert.Equal(t, "2026-12-31", saved[0].Saved.UTC().Format(time.DateOnly))
}

func TestAFileThatDoesNotOpenMeansANewSignIn(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	otherKey, err := vault.ParseKey(identity.String())
	require.NoError(t, err)
	rewrite := func(path, content string, key vault.Key) error {
		return agefile.Write(path, []byte(content), agefile.Key(key))
	}
	for name, spoil := range map[string]func(path string) error{
		"empty":       func(path string) error { return os.Truncate(path, 0) },
		"cut short":   func(path string) error { return os.Truncate(path, 230) },
		"another key": func(path string) error { return rewrite(path, "{}", otherKey) },
		"no JSON":     func(path string) error { return rewrite(path, "plum", testKey(t)) },
		"another login's": func(path string) error {
			return rewrite(path, `{"version":1,"name":"guest","state":"{\"cookies\":[{\"name\":\"sid\",\"value\":\"session-1\"}]}"}`, testKey(t))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, site := t.TempDir(), new(site)
			require.NoError(t, getAll(t, dir, 1, site.steps())[0])
			require.NoError(t, spoil(onlyFile(t, dir)))
			require.NoError(t, getAll(t, dir, 1, site.steps())[0])
			assert.EqualValues(t, 2, site.signIns.Load())
		})
	}
}

func TestAFileOfANewerReleaseIsNotOverwritten(t *testing.T) {
	dir, site := t.TempDir(), new(site)
	require.NoError(t, getAll(t, dir, 1, site.steps())[0])
	require.NoError(t, agefile.Write(onlyFile(t, dir), []byte(`{"name":[],"version":2}`), agefile.Key(testKey(t))))
	assert.ErrorIs(t, getAll(t, dir, 1, site.steps())[0], vault.ErrNewerVersion)
	assert.EqualValues(t, 1, site.signIns.Load())
}

func TestTheFileIsEncryptedAndPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "logins")
	require.NoError(t, open(t, dir).Save(t.Context(), "admin", session(1)))
	content, err := os.ReadFile(onlyFile(t, dir))
	require.NoError(t, err)
	assert.NotContains(t, string(content), "session-1")
	if runtime.GOOS != "windows" {
		info, err := os.Stat(onlyFile(t, dir))
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode().Perm())
	}
}

func TestAStateThatIsSavedBackIsCheckedAndHandedOut(t *testing.T) {
	cache, site := open(t, t.TempDir()), new(site)
	_, err := cache.Get(t.Context(), "admin", site.steps())
	require.NoError(t, err)

	// The site renews the session, and another caller saves that while this one checks the old.
	site.live.Store(9)
	steps := site.steps()
	steps.Check = func(ctx context.Context, state *login.State) (bool, error) {
		require.NoError(t, cache.Save(ctx, "admin", session(9)))
		return site.steps().Check(ctx, state)
	}
	state, err := cache.Get(t.Context(), "admin", steps)
	require.NoError(t, err)
	assert.Equal(t, session(9).Reveal(), state.Reveal())
	assert.EqualValues(t, 1, site.signIns.Load())
	assert.ErrorContains(t, cache.Save(t.Context(), "admin", nil), "no state")
}

func TestAnyNameIsALoginOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	cache := open(t, filepath.Join(dir, "logins"))
	names := []string{"../up", "Admin", "CON", "TestShop/as_guest#01", "admin", strings.Repeat("long", 200), "zoë@shop.example"}
	for i, name := range names {
		require.NoError(t, cache.Save(t.Context(), name, session(int32(i))))
	}
	for range 2 {
		require.NoError(t, cache.Forget(t.Context(), "Admin"))
	}
	saved, err := cache.List()
	require.NoError(t, err)
	var listed []string
	for _, info := range saved {
		listed = append(listed, info.Name)
	}
	assert.Equal(t, slices.Delete(names, 1, 2), listed)
	beside, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, beside, 1)
}

func TestOpenNeedsAFolderAndAKey(t *testing.T) {
	_, err := login.Open("", testKey(t))
	assert.ErrorContains(t, err, "no folder")
	_, err = login.Open(t.TempDir(), vault.Key{})
	assert.ErrorContains(t, err, "no key")
}
