package mailpit

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
)

const (
	defaultPort = "8025"
	example     = "such as http://localhost:" + defaultPort
)

var (
	schemePrefix = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// pageSuffix is what follows the web root in the URL of one of Mailpit's pages, or of its API.
	pageSuffix = regexp.MustCompile(`/(api(/v1(/.*)?)?|view/[^/]+|search)$`)
	// hostAndPath is text that could be a host with the start of its path, though an @ follows it.
	hostAndPath = regexp.MustCompile(`^[^:/?#]*(:\d+)?[/?#]`)
)

// parseURL returns the URL of Mailpit's web root, without a slash at its end, and the credentials
// apart from it. Its errors quote no part of text, since any part may be the password.
func parseURL(text string) (*url.URL, *url.Userinfo, error) {
	text = human.Trim(text)
	if text == "" {
		return nil, nil, errors.New("is empty: give the address of Mailpit's web page, " + example)
	}
	prefix := schemePrefix.FindString(text)
	scheme := human.Scheme(prefix)
	if scheme != "" && scheme != "http" && scheme != "https" {
		return nil, nil, errors.New("must start with http:// or https://: give the address of Mailpit's web page, " + example)
	}
	rest, _, _ := strings.Cut(text[len(prefix):], "/search?") // a search may hold an @
	user, rest, err := cutCredentials(rest)
	if err != nil {
		return nil, nil, err
	}

	u, err := url.Parse("//" + rest)
	if err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") {
		return nil, nil, errors.New("is not a URL: give the address of Mailpit's web page, " + example)
	}
	if port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort), 10, 16); err != nil || port == 0 {
		return nil, nil, errors.New("has a port that is not from 1 to 65535")
	}
	root := &url.URL{Scheme: scheme, Host: u.Host, Path: pageSuffix.ReplaceAllString(strings.TrimRight(u.Path, "/"), "")}
	if scheme == "" {
		supplyScheme(root)
	}
	return root, user, nil
}

// cutCredentials takes "user:password@" off the front of text. The password may be percent-encoded,
// or stand as it is typed.
func cutCredentials(text string) (user *url.Userinfo, rest string, err error) {
	at := strings.LastIndexByte(text, '@')
	if at < 0 {
		return nil, text, nil
	}
	if hostAndPath.MatchString(text[:at]) {
		return nil, "", errors.New("can be read in two ways: in a password write / as %2F, ? as %3F and # as %23, and in a path write @ as %40")
	}
	name, password, _ := strings.Cut(text[:at], ":")
	return url.UserPassword(unescape(name), unescape(password)), text[at+1:], nil
}

func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// supplyScheme completes a URL that was typed without a scheme. A bare domain name stands for a
// Mailpit behind a web server, and anything else for the program itself.
func supplyScheme(u *url.URL) {
	host := u.Hostname()
	isDomain := strings.Contains(host, ".") && net.ParseIP(host) == nil
	if u.Port() == "443" || u.Port() == "" && isDomain {
		u.Scheme = "https"
		return
	}
	u.Scheme, u.Host = "http", net.JoinHostPort(host, cmp.Or(u.Port(), defaultPort))
}
