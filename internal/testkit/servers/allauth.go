package servers

import (
	"bufio"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

//go:embed allauth_site.py
var allauthSite []byte

// StartAllauth returns the address of a site that has no users, and that runs until the test ends. It sends
// its mail to smtpAddr. Its front page says who is signed in, and allauth's pages are under /accounts/.
func StartAllauth(t *testing.T, smtpAddr string) string {
	t.Helper()
	python, dir := testenv.Python(t, "allauth"), t.TempDir()
	script := filepath.Join(dir, "allauth_site.py")
	require.NoError(t, os.WriteFile(script, allauthSite, 0o600))

	cmd := exec.Command(python, script, filepath.Join(dir, "site.db"), smtpAddr)
	cmd.Stderr = t.Output()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})

	address, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err, "the site did not start")
	return strings.TrimSpace(address)
}
