package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/mail/imap"
)

const (
	tlsPort       = 993
	startTLSPort  = 143
	defaultFolder = "INBOX"
)

// A Config names a mailbox. Host, Username and Auth are required. Blanks around a value are ignored.
type Config struct {
	Host     string   // "imap.example.com"; "host:port", "imaps://host" and "imap://host" work too
	Port     int      // default 993, whatever the Security; 143 for an imap:// host
	Security Security // default Auto
	Folder   string   // default INBOX
	Username string
	Auth     Auth
}

// resolved returns c with its defaults filled in and its values as the server wants them. Errors
// quote no value, since a password may have been pasted into the wrong field.
func (c Config) resolved() (Config, error) {
	c.Host, c.Username, c.Folder = trim(c.Host), trim(c.Username), trim(c.Folder)
	if missing := c.missing(); len(missing) > 0 {
		return c, fmt.Errorf("%w: the Config lacks %s", ErrNotConfigured, strings.Join(missing, ", "))
	}
	if c.Security < Auto || c.Security > Plaintext {
		return c, errors.New("IMAP: the security must be Auto, TLS, StartTLS or Plaintext")
	}
	if strings.ContainsFunc(c.Username+c.Folder, unicode.IsControl) {
		return c, errors.New("IMAP: the user name or the folder holds a line break or another control character")
	}
	if err := c.resolveHost(); err != nil {
		return c, fmt.Errorf("IMAP: %w", err)
	}

	if c.Port = cmp.Or(c.Port, tlsPort); c.Port < 1 || c.Port > 65535 {
		return c, fmt.Errorf("IMAP: %w", errPort)
	}
	if c.Port == startTLSPort {
		c.Security = cmp.Or(c.Security, StartTLS)
	}
	c.Security = cmp.Or(c.Security, TLS)
	if c.Folder == "" || strings.EqualFold(c.Folder, defaultFolder) {
		c.Folder = defaultFolder
	}
	return c, nil
}

// missing lists the required fields that c lacks.
func (c Config) missing() (names []string) {
	if c.Host == "" {
		names = append(names, "Host")
	}
	if c.Username == "" {
		names = append(names, "Username")
	}
	if c.Auth.password == nil && c.Auth.token == nil {
		names = append(names, "Auth")
	}
	return names
}

var errPort = errors.New("the port must be a number from 1 to 65535, usually 993")

// resolveHost moves a scheme and a port out of c.Host, into the fields that they belong in.
func (c *Config) resolveHost() error {
	scheme, host, isURL := strings.Cut(c.Host, "://")
	if !isURL {
		scheme, host = "", c.Host
	}
	switch host = strings.TrimSuffix(host, "/"); {
	case strings.Contains(host, "@"):
		return errors.New("the host holds an @: give only the server's name, such as imap.example.com, and the user name and password apart")
	case strings.Contains(host, "/"):
		return errors.New("the host holds a path: give only the server's name, such as imap.example.com, and the folder apart")
	}

	if name, digits, err := net.SplitHostPort(host); err == nil {
		port, err := strconv.Atoi(trim(digits))
		switch {
		case err != nil || port < 1:
			return errPort
		case c.Port != 0 && c.Port != port:
			return fmt.Errorf("the host names port %d, but the port is set to %d: give only one", port, c.Port)
		}
		host, c.Port = trim(name), port
	}
	if err := c.applyScheme(strings.ToLower(scheme)); err != nil {
		return err
	}

	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		c.Host = addr.String()
		return nil
	}
	// Container names may have underscores, which the strict rules forbid.
	name, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	if err != nil || name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return errors.New("the host must be a server's name or address, such as imap.example.com")
	}
	c.Host = name
	return nil
}

func (c *Config) applyScheme(scheme string) error {
	switch scheme {
	case "":
	case "imaps":
		if c.Security = cmp.Or(c.Security, TLS); c.Security != TLS {
			return fmt.Errorf("the host starts with imaps://, which means TLS, but the security is %v: give only one", c.Security)
		}
	case "imap":
		if c.Port = cmp.Or(c.Port, startTLSPort); c.Port != tlsPort {
			c.Security = cmp.Or(c.Security, StartTLS)
		}
	default:
		return errors.New("the host's scheme must be imaps:// or imap://, or be left out")
	}
	return nil
}

// identity tells IMAP mailboxes apart, which UIDVALIDITY does not: many servers give all the same. The
// port is left out because a server has several.
func (c Config) identity() string {
	return c.Host + "\x00" + strings.ToLower(c.Username) + "\x00" + c.Folder
}

// settings translates a resolved Config.
func (c Config) settings(o options) imap.Settings {
	s := imap.Settings{
		Host:     c.Host,
		Port:     c.Port,
		Security: map[Security]imap.Security{TLS: imap.TLS, StartTLS: imap.StartTLS, Plaintext: imap.Plaintext}[c.Security],
		TLS:      o.tls,
		Dial:     o.dialer(),
		Folder:   c.Folder,
		Username: c.Username,
		Token:    c.Auth.token,
	}
	if s.Token == nil {
		s.Passwords = c.Auth.spellings
	}
	return s
}

// trim removes the blanks, and the invisible characters that pasting brings, from around a value.
func trim(value string) string {
	return strings.TrimFunc(value, human.IsBlank)
}

// unquote is trim, and also removes the quotes that some readers of .env files leave in place.
func unquote(value string) string {
	value = trim(value)
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return trim(value[1 : n-1])
	}
	return value
}
