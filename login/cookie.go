package login

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

const sessionOnly = -1 // as a cookie's Expires

// A cookie is an entry of a storage state's list.
type cookie struct {
	Name         string  `json:"name"`
	Value        string  `json:"value"`
	Domain       string  `json:"domain"` // with a leading dot if it covers subdomains
	Path         string  `json:"path"`
	Expires      float64 `json:"expires"` // in Unix seconds
	HTTPOnly     bool    `json:"httpOnly"`
	Secure       bool    `json:"secure"`
	SameSite     string  `json:"sameSite"`
	PartitionKey string  `json:"partitionKey,omitempty"` // the site of the top page under which it counts

	saved json.RawMessage // as it stood in a state, with the members that are not known here
}

// newCookie returns what a browser would store for a Set-Cookie field in an answer from u.
func newCookie(u *url.URL, set *http.Cookie) cookie {
	c := cookie{
		Name: set.Name, Value: set.Value, Domain: strings.ToLower(u.Hostname()), Path: set.Path,
		Expires: sessionOnly, HTTPOnly: set.HttpOnly, Secure: set.Secure, SameSite: "Lax",
	}
	if set.Quoted {
		c.Value = `"` + c.Value + `"`
	}
	if strings.Contains(c.Domain, ":") {
		c.Domain = "[" + c.Domain + "]"
	}
	if domain := strings.ToLower(strings.TrimPrefix(set.Domain, ".")); domain != "" && hasSubdomains(domain) {
		c.Domain = "." + domain
	}
	if !strings.HasPrefix(c.Path, "/") {
		c.Path = path.Dir(cmp.Or(u.Path, "/"))
	}
	if set.MaxAge != 0 {
		c.Expires = float64(time.Now().Unix() + int64(set.MaxAge))
	} else if !set.Expires.IsZero() {
		c.Expires = float64(set.Expires.Unix())
	}
	switch set.SameSite {
	case http.SameSiteStrictMode:
		c.SameSite = "Strict"
	case http.SameSiteNoneMode:
		c.SameSite = "None"
	}
	return c
}

// hasSubdomains reports whether a cookie for domain also goes to the names below it. It does not for an
// address, nor for a name such as "localhost".
func hasSubdomains(domain string) bool {
	suffix, _ := publicsuffix.PublicSuffix(domain)
	return net.ParseIP(domain) == nil && suffix != domain
}

func (c cookie) host() string { return strings.TrimPrefix(c.Domain, ".") }

// url returns an address to which c is sent.
func (c cookie) url() *url.URL {
	return &url.URL{Scheme: "https", Host: c.host() + ":443", Path: c.Path}
}

// header returns the Set-Cookie field that would make c.
func (c cookie) header() *http.Cookie {
	set := &http.Cookie{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure}
	if len(c.Value) >= 2 && strings.HasPrefix(c.Value, `"`) && strings.HasSuffix(c.Value, `"`) {
		set.Value, set.Quoted = c.Value[1:len(c.Value)-1], true
	}
	if strings.HasPrefix(c.Domain, ".") {
		set.Domain = c.Domain
	}
	if c.Expires > 0 {
		set.Expires = time.Unix(int64(c.Expires), 0)
	}
	return set
}

// isEmbedded reports whether c counts only inside the pages of another site, where no HTTP client is.
func (c cookie) isEmbedded() bool {
	_, site, partitioned := strings.Cut(c.PartitionKey, "://")
	return partitioned && !strings.HasSuffix("."+c.host(), "."+site)
}

// replaces reports whether a jar that is given c drops old.
func (c cookie) replaces(old cookie) bool {
	return c.Name == old.Name && c.host() == old.host() && c.Path == old.Path && !old.isEmbedded()
}

// MarshalJSON writes a cookie that came from a state as it stood there.
func (c cookie) MarshalJSON() ([]byte, error) {
	if c.saved != nil {
		return c.saved, nil
	}
	type fields cookie
	return json.Marshal(fields(c))
}

// UnmarshalJSON also keeps the cookie's text.
func (c *cookie) UnmarshalJSON(text []byte) error {
	type fields cookie
	c.saved = json.RawMessage(string(text))
	return json.Unmarshal(text, (*fields)(c))
}
