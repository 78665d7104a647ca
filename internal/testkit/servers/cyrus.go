package servers

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/latchkey/latchkey/internal/mail/selfsigned"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

const (
	// CyrusPassword logs in any user name, as any other password would. Each name has a mailbox of its
	// own, with INBOX and [CyrusSpam].
	CyrusPassword = "plover-basalt-damson"
	// CyrusSpam is the folder that has the \Junk attribute.
	CyrusSpam = "Unwanted"
)

// cyrusServices is cyrus.conf, given the server's folder and its address.
const cyrusServices = `SERVICES {
  imaps cmd="%[1]s/imapd -s -C %[1]s/imapd.conf" listen="%[2]s" proto="tcp4" prefork=1
}
DAEMON {
  idled cmd="%[1]s/idled -C %[1]s/imapd.conf"
}
`

// cyrusSettings is imapd.conf, given the server's folder and the user who runs it.
const cyrusSettings = `configdirectory: %[1]s/state
defaultpartition: default
partition-default: %[1]s/mail
sievedir: %[1]s/state
cyrus_user: %[2]s
servername: localhost
tls_server_cert: %[1]s/cert.pem
tls_server_key: %[1]s/key.pem
sasl_pwcheck_method: alwaystrue
sasl_mech_list: PLAIN
autocreate_quota: 0
autocreate_inbox_folders: ` + CyrusSpam + `
xlist-junk: ` + CyrusSpam + `
`

// A Cyrus is a running Cyrus.
type Cyrus struct {
	TLSPort   int
	TLSConfig *tls.Config // trusts the server
}

// StartCyrus starts a Cyrus that stops with the test, or skips the test if cyrmaster is not on PATH.
// Debian's packages may be installed, or only unpacked into a folder.
func StartCyrus(t TB) *Cyrus {
	t.Helper()
	master := testenv.Program(t, "cyrmaster", "cyrus-imapd")
	return retry(t, "Cyrus", func() (*Cyrus, error) { return startCyrus(t, master) })
}

func startCyrus(t TB, master string) (*Cyrus, error) {
	// Not t.TempDir: the server's own user must get in, and a socket's path must be short.
	dir, err := os.MkdirTemp("", "cyrus")
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	ports, err := FreePorts(1)
	if err != nil {
		return nil, err
	}
	cert, err := selfsigned.New(Host, "localhost")
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(Host, strconv.Itoa(ports[0]))
	if err := errors.Join(copyPrograms(master, dir), configureCyrus(dir, address, cert)); err != nil {
		return nil, err
	}

	s := &Cyrus{TLSPort: ports[0], TLSConfig: cert.ClientConfig()}
	// As it stops, Cyrus ends its whole process group, so it must not be in that of the tests.
	cmd := exec.Command("setsid", filepath.Join(dir, "master"), "-D",
		"-C", filepath.Join(dir, "imapd.conf"), "-M", filepath.Join(dir, "cyrus.conf"), "-p", filepath.Join(dir, "pid"))
	cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+dir)
	_, err = launch(t, cmd, func() error { return Handshake(address, s.TLSConfig) })
	return s, err
}

// copyPrograms copies the programs and their own libraries into dir, since they may have been unpacked
// where the server's user cannot reach them.
func copyPrograms(master, dir string) error {
	master, err := filepath.EvalSymlinks(master) // usr/lib/cyrus/bin/master
	if err != nil {
		return err
	}
	bin := filepath.Dir(master)
	libraries, err := filepath.Glob(filepath.Join(bin, "..", "..", "*-linux-*", "libcyrus*.so.0"))
	if err != nil {
		return err
	}
	for _, path := range append(libraries, master, filepath.Join(bin, "imapd"), filepath.Join(bin, "idled")) {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func configureCyrus(dir, address string, cert *selfsigned.Certificate) error {
	// Cyrus keeps no mail as root. Any other user runs all of it.
	owner, err := user.Current()
	if os.Geteuid() == 0 {
		owner, err = user.Lookup("nobody")
	}
	if err != nil {
		return err
	}
	uid, err := strconv.Atoi(owner.Uid)
	if err != nil {
		return err
	}
	key, err := cert.KeyPEM()
	errs := []error{err, os.Chown(dir, uid, -1)}
	for _, name := range []string{"mail", "state", "state/db", "state/socket"} {
		path := filepath.Join(dir, name)
		errs = append(errs, os.Mkdir(path, 0o700), os.Chown(path, uid, -1))
	}
	for name, content := range map[string][]byte{
		"cert.pem":   cert.PEM(),
		"key.pem":    key,
		"cyrus.conf": fmt.Appendf(nil, cyrusServices, dir, address),
		"imapd.conf": fmt.Appendf(nil, cyrusSettings, dir, owner.Username),
	} {
		path := filepath.Join(dir, name)
		errs = append(errs, os.WriteFile(path, content, 0o600), os.Chown(path, uid, -1))
	}
	return errors.Join(errs...)
}
