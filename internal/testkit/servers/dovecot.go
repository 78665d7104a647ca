package servers

import (
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/latchkey/latchkey/internal/mail/selfsigned"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

const (
	// DovecotPassword logs in any user name. Each has a mailbox of its own, with INBOX and Unwanted, the
	// folder for spam.
	DovecotPassword = "tern-marble-quince"
	// DovecotMaxConnections is the limit for each user, the same as Gmail's.
	DovecotMaxConnections = 15
)

//go:embed dovecot.conf.tmpl
var dovecotConfig string

// A Dovecot is a running Dovecot.
type Dovecot struct {
	TLSPort, StartTLSPort int
	TLSConfig             *tls.Config // trusts the server
}

// StartDovecot starts a Dovecot that stops with the test, or skips the test if version 2.3 is not installed.
func StartDovecot(t TB) *Dovecot {
	t.Helper()
	program := testenv.Program(t, "dovecot", "dovecot-imapd")
	if version, _ := exec.Command(program, "--version").Output(); !strings.HasPrefix(string(version), "2.3.") {
		testenv.Skip(t, "the tests' settings are for Dovecot 2.3, and this is "+strings.TrimSpace(string(version)))
	}
	return retry(t, "Dovecot", func() (*Dovecot, error) { return startDovecot(t, program) })
}

func startDovecot(t TB, program string) (*Dovecot, error) {
	// Not t.TempDir: Dovecot's own users must get in, and a socket's path must be short.
	dir, err := os.MkdirTemp("", "dovecot")
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s, err := configureDovecot(dir)
	if err != nil {
		return nil, err
	}

	cmd := exec.Command(program, "-F", "-c", filepath.Join(dir, "dovecot.conf"))
	_, err = launch(t, cmd, func() error { return Handshake(fmt.Sprint(Host, ":", s.TLSPort), s.TLSConfig) })
	return s, err
}

func configureDovecot(dir string) (*Dovecot, error) {
	cert, err := selfsigned.New(Host, "localhost")
	if err != nil {
		return nil, err
	}
	key, err := cert.KeyPEM()
	if err != nil {
		return nil, err
	}
	ports, err := FreePorts(2)
	if err != nil {
		return nil, err
	}
	s := &Dovecot{TLSPort: ports[0], StartTLSPort: ports[1], TLSConfig: cert.ClientConfig()}

	// Dovecot keeps no mail as root. Any other user runs all of it.
	root := os.Geteuid() == 0
	owner, err := user.Current()
	if root {
		owner, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, err
	}
	group, err := user.LookupGroupId(owner.Gid)
	if err != nil {
		return nil, err
	}

	var config strings.Builder
	err = template.Must(template.New("").Parse(dovecotConfig)).Execute(&config, struct {
		*Dovecot
		Dir, Host, Password, Group string
		MaxConnections             int
		Owner                      *user.User
		Root                       bool
	}{s, dir, Host, DovecotPassword, group.Name, DovecotMaxConnections, owner, root})
	mail := filepath.Join(dir, "mail")
	return s, errors.Join(err,
		os.Chmod(dir, 0o755),
		os.Mkdir(mail, 0o700),
		os.Chmod(mail, 0o777|os.ModeSticky),
		os.WriteFile(filepath.Join(dir, "cert.pem"), cert.PEM(), 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), key, 0o600),
		os.WriteFile(filepath.Join(dir, "dovecot.conf"), []byte(config.String()), 0o644),
	)
}
