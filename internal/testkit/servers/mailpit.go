package servers

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/smtp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/latchkey/latchkey/internal/mail/selfsigned"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// MailpitOptions say how a server differs from the default.
type MailpitOptions struct {
	WebRoot        string // such as "/mail"
	User, Password string // for basic auth
	HTTPS          bool
	Flags          []string // any others
}

// A Mailpit is a running Mailpit. Its methods fail the test if they cannot do their job, but for Send.
type Mailpit struct {
	URL         string // of the web root, without credentials or a slash at the end
	SMTPAddress string
	TLSConfig   *tls.Config // trusts the server, if it speaks HTTPS
	CAFile      string      // likewise

	t       TB
	options MailpitOptions
	command []string
	dir     string
	client  *http.Client
	stop    func()
}

// StartMailpit starts a Mailpit that stops with the test, or skips the test if it is not installed.
func StartMailpit(t TB, options MailpitOptions) *Mailpit {
	t.Helper()
	program := testenv.Program(t, "mailpit", "mailpit, from conda-forge")
	return retry(t, "Mailpit", func() (*Mailpit, error) {
		s := &Mailpit{t: t, options: options, dir: t.TempDir()}
		if err := s.configure(program); err != nil {
			return nil, err
		}
		return s, s.start()
	})
}

func (s *Mailpit) configure(program string) error {
	ports, err := FreePorts(2)
	if err != nil {
		return err
	}
	scheme, web := "http://", fmt.Sprint("127.0.0.1:", ports[0])
	s.SMTPAddress = fmt.Sprint("127.0.0.1:", ports[1])
	s.command = append([]string{
		program, "--listen", web, "--smtp", s.SMTPAddress, "--database", filepath.Join(s.dir, "mail.db"),
		"--webroot", s.options.WebRoot + "/", "--label", s.dir, "--disable-version-check", "--smtp-disable-rdns",
	}, s.options.Flags...)

	var errs []error
	addFile := func(flag string, content []byte) string {
		path := filepath.Join(s.dir, flag)
		s.command = append(s.command, "--"+flag, path)
		errs = append(errs, os.WriteFile(path, content, 0o600))
		return path
	}
	if s.options.User != "" {
		addFile("ui-auth-file", []byte(s.options.User+":"+s.options.Password+"\n"))
	}
	if s.options.HTTPS {
		cert, err := selfsigned.New("127.0.0.1", "localhost")
		if err != nil {
			return err
		}
		key, err := cert.KeyPEM()
		errs = append(errs, err)
		addFile("ui-tls-key", key)
		scheme, s.TLSConfig, s.CAFile = "https://", cert.ClientConfig(), addFile("ui-tls-cert", cert.PEM())
	}
	s.URL = scheme + web + s.options.WebRoot
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: s.TLSConfig, DisableKeepAlives: true}}
	return errors.Join(errs...)
}

func (s *Mailpit) start() (err error) {
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Env = []string{"TMPDIR=" + s.dir} // without the MP_ settings of whoever runs the tests
	s.stop, err = launch(s.t, cmd, s.ready)
	return err
}

// ready succeeds once this server, known by its label, answers on both of its ports.
func (s *Mailpit) ready() error {
	var ui struct{ Label string }
	if err := s.call(http.MethodGet, "webui", nil, &ui); err != nil {
		return err
	}
	if ui.Label != s.dir {
		return errors.New("another Mailpit has the port")
	}
	c, err := smtp.Dial(s.SMTPAddress)
	if err != nil {
		return err
	}
	return c.Close()
}

// URLWithLogin returns URL with the user name and the password in it.
func (s *Mailpit) URLWithLogin() string {
	u, err := url.Parse(s.URL)
	s.check(err)
	u.User = url.UserPassword(s.options.User, s.options.Password)
	return u.String()
}

// Stop stops the server, and keeps its mail.
func (s *Mailpit) Stop() { s.stop() }

// Forget deletes the database of a stopped server. By default, a Mailpit does that when it stops.
func (s *Mailpit) Forget() {
	files, err := filepath.Glob(filepath.Join(s.dir, "mail.db*"))
	s.check(err)
	for _, file := range files {
		s.check(os.Remove(file))
	}
}

// Resume starts a stopped server on the same ports.
func (s *Mailpit) Resume() { s.check(s.start()) }

// Send delivers a raw mail over SMTP. It may be called from any goroutine.
func (s *Mailpit) Send(raw []byte, to ...string) error {
	return smtp.SendMail(s.SMTPAddress, nil, "app@example.com", to, raw)
}

// Delete deletes the mails with the given IDs, or all mail if there are none.
func (s *Mailpit) Delete(ids ...string) {
	s.check(s.call(http.MethodDelete, "messages", ids, nil))
}

// A Summary is what Mailpit lists of a mail.
type Summary struct {
	ID, Subject string
	Read        bool
}

// Messages lists all the mail, newest first.
func (s *Mailpit) Messages() []Summary {
	var list struct{ Messages []Summary }
	s.check(s.call(http.MethodGet, "messages?limit=0", nil, &list))
	return list.Messages
}

// call makes a request about some mails, and decodes its result into answer unless that is nil.
func (s *Mailpit) call(method, endpoint string, ids []string, answer any) error {
	body, err := json.Marshal(struct{ IDs []string }{ids})
	if err != nil {
		return err
	}
	req, err := http.NewRequest(method, s.URL+"/api/v1/"+endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.SetBasicAuth(s.options.User, s.options.Password)
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode != http.StatusOK:
		return errors.New(resp.Status)
	case answer == nil:
		return nil
	}
	return json.NewDecoder(resp.Body).Decode(answer)
}

func (s *Mailpit) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal("Mailpit: ", err)
	}
}
