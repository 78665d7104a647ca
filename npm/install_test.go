// Package npm_test installs the tarballs that "pack" builds, as a team would: outside the checkout, and
// with no Go on the PATH.
package npm_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// A release is a folder with what "pack" has built for this machine.
type release string

func pack(t *testing.T) release {
	t.Helper()
	testenv.Program(t, "npm", "npm")
	testenv.NodePackage(t, "@playwright/test")
	dir := t.TempDir()
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	output, err := exec.CommandContext(t.Context(), "./pack", "--version", "1.2.3", dir, platform).CombinedOutput()
	require.NoError(t, err, string(output))
	return release(dir)
}

// A project is a copy of a folder, with latchkey and Playwright installed.
type project struct {
	dir string
	env []string
}

func (r release) install(t *testing.T, source string, variables ...string) *project {
	t.Helper()
	p := &project{dir: t.TempDir()}
	require.NoError(t, os.CopyFS(p.dir, os.DirFS(source)))

	// Only the system's own programs, Node and the project's are on the PATH.
	bin := t.TempDir()
	for _, name := range []string{"node", "npm", "npx", "sh"} {
		require.NoError(t, os.Symlink(testenv.Program(t, name, name), filepath.Join(bin, name)))
	}
	path := slices.DeleteFunc([]string{filepath.Join(p.dir, "node_modules", ".bin"), bin, "/usr/bin"}, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "go"))
		return err == nil
	})
	p.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return settings.IsOurs(name) || name == "NODE_PATH" || name == "SMTP_ADDR"
	})
	p.env = append(p.env, "PATH="+strings.Join(path, ":"), "XDG_CACHE_HOME="+t.TempDir(), "XDG_CONFIG_HOME="+t.TempDir(),
		"CHROMIUM="+testenv.Program(t, "chromium", "chromium"), "npm_config_offline=true", "npm_config_update_notifier=false")
	p.env = append(p.env, variables...)

	// npm is kept offline, so the packages from its registry are linked in afterwards.
	manifest, err := os.ReadFile(filepath.Join(p.dir, "package.json"))
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "package.json"), []byte("{}"), 0o600))
	p.must(t, "npm install --no-audit --no-fund '"+string(r)+"'/*.tgz")
	p.must(t, "npm ci --no-audit --no-fund")
	if err == nil {
		require.NoError(t, os.WriteFile(filepath.Join(p.dir, "package.json"), manifest, 0o600))
	}
	for _, name := range []string{"@playwright", "@types", "typescript", ".bin/playwright", ".bin/tsc"} {
		require.NoError(t, os.Symlink(testenv.NodePackage(t, name), filepath.Join(p.dir, "node_modules", name)))
	}
	return p
}

// sh runs a shell command in the project, and returns its output and its exit status.
func (p *project) sh(t *testing.T, command string) (output string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+command)
	cmd.Dir, cmd.Env = p.dir, p.env
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	text, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, err)
	return string(text), cmd.ProcessState.ExitCode()
}

// must is sh for a command that has to succeed.
func (p *project) must(t *testing.T, command string) string {
	t.Helper()
	output, status := p.sh(t, command)
	require.Zero(t, status, output)
	return output
}

func TestTheRelease(t *testing.T) {
	r := pack(t)
	t.Run("command", r.testCommand)
	t.Run("fixture", r.testFixture)
	t.Run("example", r.testExample)
	t.Run("pytest", r.testPytest)
	t.Run("Gitea", r.testGitea)
}

func (r release) testCommand(t *testing.T) {
	p := r.install(t, t.TempDir())
	assert.Equal(t, "latchkey v1.2.3\n", p.must(t, "npx latchkey --version"))

	_, status := p.sh(t, "latchkey run -- sh -c 'exit 7'")
	assert.Equal(t, 7, status)
	// The command here stops the wrapper that npm has installed, whose process is the outer shell's.
	output, status := p.sh(t, `latchkey run -- sh -c "trap 'echo stopped; exit 9' TERM; kill $$; while sleep 0.1; do :; done"`)
	assert.Contains(t, output, "stopped")
	assert.Equal(t, 9, status)

	platforms, err := filepath.Glob(filepath.Join(p.dir, "node_modules", "@latchkey", "latchkey-*"))
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(platforms[0]))
	output, status = p.sh(t, "latchkey --version")
	assert.Equal(t, 2, status)
	assert.Contains(t, output, filepath.Base(platforms[0])+", which holds the program, is not installed")
}
