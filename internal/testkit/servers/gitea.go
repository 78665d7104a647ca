package servers

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

//go:embed gitea.ini.tmpl
var giteaConfig string

// A Gitea is a running Gitea. Its methods fail the test if they cannot do their job.
type Gitea struct {
	URL string // without a slash at its end

	t   TB
	dir string
}

// StartGitea starts a Gitea that has no users, sends its mail to smtpAddr and stops with the test. A
// sign-up has to be confirmed by mail, unless it is that of the first user.
func StartGitea(t TB, smtpAddr string) *Gitea {
	t.Helper()
	program := testenv.Program(t, "gitea", "gitea")
	return retry(t, "Gitea", func() (*Gitea, error) { return startGitea(t, program, smtpAddr) })
}

func startGitea(t TB, program, smtpAddr string) (*Gitea, error) {
	// Not t.TempDir: the server's own user must get in.
	dir, err := os.MkdirTemp("", "gitea")
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	g := &Gitea{t: t, dir: dir}
	if err := g.configure(program, smtpAddr); err != nil {
		return nil, err
	}
	_, err = launch(t, g.command("web"), func() error {
		response, err := http.Get(g.URL + "/api/healthz")
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	return g, err
}

// configure also copies the program, which may be installed where the server's user cannot reach it.
func (g *Gitea) configure(program, smtpAddr string) error {
	ports, portErr := FreePorts(1)
	smtpHost, smtpPort, addrErr := net.SplitHostPort(smtpAddr)
	content, readErr := os.ReadFile(program)
	if err := errors.Join(portErr, addrErr, readErr); err != nil {
		return err
	}
	g.URL = fmt.Sprintf("http://%s:%d", Host, ports[0])
	var config bytes.Buffer
	err := template.Must(template.New("").Parse(giteaConfig)).Execute(&config, map[string]string{
		"Dir": g.dir, "Port": fmt.Sprint(ports[0]), "URL": g.URL, "SMTPHost": smtpHost, "SMTPPort": smtpPort,
	})
	err = errors.Join(err,
		os.WriteFile(filepath.Join(g.dir, "gitea"), content, 0o755),
		os.WriteFile(filepath.Join(g.dir, "app.ini"), config.Bytes(), 0o600),
	)
	if err == nil && os.Geteuid() == 0 {
		err = exec.Command("chown", "-R", "nobody", g.dir).Run()
	}
	return err
}

func (g *Gitea) command(args ...string) *exec.Cmd {
	args = append([]string{filepath.Join(g.dir, "gitea"), "--config", filepath.Join(g.dir, "app.ini")}, args...)
	if os.Geteuid() == 0 { // Gitea does not run as root
		args = append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = g.dir
	cmd.Env = []string{"HOME=" + g.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// AddAdmin makes an administrator who can sign in at once.
func (g *Gitea) AddAdmin(name, address, password string) {
	g.t.Helper()
	output, err := g.command("admin", "user", "create", "--admin", "--must-change-password=false",
		"--username", name, "--email", address, "--password", password).CombinedOutput()
	if err != nil {
		g.t.Fatal("adding a user to Gitea: ", err, ": ", string(output))
	}
}

// Requests returns how many requests the server has logged for a method and path, such as
// "POST /user/login". It logs a request a moment after it has answered.
func (g *Gitea) Requests(methodAndPath string) int {
	g.t.Helper()
	log, err := os.ReadFile(filepath.Join(g.dir, "log", "access.log"))
	if err != nil {
		g.t.Fatal(err)
	}
	return bytes.Count(log, []byte(`"`+methodAndPath+" ")) + bytes.Count(log, []byte(`"`+methodAndPath+"?"))
}
