// Package origin compares web origins as a browser does: by scheme, host and port.
package origin

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
)

const (
	wildcard  = "*."
	hostChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
)

var errShape = errors.New("it must be of the form https://host, https://host:port or https://*.host")

// An Origin is a scheme, a host and a port, each in its canonical form.
type Origin struct {
	scheme, host string
	port         string // "" for the scheme's default
}

// Of returns the origin of a page. Whatever a browser and net/url might read differently, such as a
// backslash or a percent sign before the path, is an error. No error quotes the URL.
func Of(pageURL string) (Origin, error) {
	o, _, err := split(strings.TrimSpace(pageURL))
	return o, err
}

// Describe returns the origin of a web address for a reader. Of an app's link, whose host may be its
// token, it gives only the scheme.
func Describe(link string) string {
	switch o, err := Of(link); {
	case err != nil:
		return "an unknown origin"
	case o.scheme != "http" && o.scheme != "https":
		return o.scheme + ":"
	default:
		return o.String()
	}
}

// String returns the origin as a browser writes it.
func (o Origin) String() string {
	if o.port == "" {
		return o.scheme + "://" + o.host
	}
	return o.scheme + "://" + o.host + ":" + o.port
}

// A Pattern is one origin, or all the origins under a domain.
type Pattern struct {
	origin     Origin
	subdomains bool
}

// ParsePattern reads "https://app.example" or "https://*.example". No error quotes the text.
func ParsePattern(text string) (Pattern, error) {
	scheme, rest, _ := strings.Cut(human.Trim(text), "://")
	rest, subdomains := strings.CutPrefix(rest, wildcard)
	o, tail, err := split(scheme + "://" + rest)
	switch {
	case err != nil:
		return Pattern{}, err
	case tail != "" && tail != "/":
		return Pattern{}, errors.New("it has a path, and only a whole origin can be named")
	case strings.Contains(rest, "@") || subdomains && o.isAddress():
		return Pattern{}, errShape
	}
	return Pattern{origin: o, subdomains: subdomains}, nil
}

// Matches reports whether o is p's origin or, for a wildcard, lies at any depth under its domain.
func (p Pattern) Matches(o Origin) bool {
	if !p.subdomains {
		return o == p.origin
	}
	return o.scheme == p.origin.scheme && o.port == p.origin.port && strings.HasSuffix(o.host, "."+p.origin.host)
}

// String returns the pattern in the canonical form, which [ParsePattern] reads.
func (p Pattern) String() string {
	o := p.origin
	if p.subdomains {
		o.host = wildcard + o.host
	}
	return o.String()
}

// isAddress reports whether a browser reads the host as an IP address.
func (o Origin) isAddress() bool {
	last := o.host[strings.LastIndex(o.host, ".")+1:]
	return strings.HasPrefix(o.host, "[") || last != "" && strings.Trim(last, "0123456789") == ""
}

// split parses only the part before the path: browsers allow much in a path that net/url does not.
func split(rawURL string) (o Origin, tail string, err error) {
	scheme, authority, _ := strings.Cut(rawURL, "://")
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, tail = authority[:end], authority[end:]
	}
	u, err := url.Parse(scheme + "://" + authority)
	if err != nil || u.Host == "" || !strings.EqualFold(u.Scheme, scheme) {
		return Origin{}, "", errShape
	}
	o.scheme = u.Scheme
	if o.host, err = canonicalHost(u); err != nil {
		return Origin{}, "", err
	}
	if o.port, err = canonicalPort(u); err != nil {
		return Origin{}, "", err
	}
	return o, tail, nil
}

func canonicalHost(u *url.URL) (string, error) {
	host := u.Hostname()
	if addr, err := netip.ParseAddr(host); err == nil && addr.Is6() && addr.Zone() == "" {
		return "[" + addr.String() + "]", nil
	}
	switch {
	case strings.ContainsFunc(host, func(r rune) bool { return r > 0x7f }):
		return "", errors.New("its host is not ASCII: write it as the browser reports it, with xn--")
	case host == "" || strings.Trim(host, hostChars) != "" || strings.Contains("."+host, ".."):
		return "", errShape
	}
	return strings.ToLower(host), nil
}

func canonicalPort(u *url.URL) (string, error) {
	if u.Port() == "" {
		return "", nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case err != nil:
		return "", errors.New("its port is over 65535")
	case port == 80 && u.Scheme == "http", port == 443 && u.Scheme == "https":
		return "", nil
	}
	return strconv.FormatUint(port, 10), nil
}
