package login

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/latchkey/latchkey/internal/human"
)

// A Jar is an [http.CookieJar] that can give its content as a [State]. Get one from [NewJar] or
// [State.Jar]. Printing it shows no cookie.
type Jar struct {
	content func() *jarContent // no printer can look into a closure
}

// jarContent leaves the rules of cookies to net/http's jar. That does not tell what it holds, so the
// cookies that it has accepted are listed beside it.
type jarContent struct {
	rules  *cookiejar.Jar
	origin *State // which has the members other than cookies

	mu      sync.Mutex
	cookies []cookie
}

// NewJar returns an empty jar, for the client that signs in.
func NewJar() *Jar { return new(State).Jar() }

// Jar returns a new jar with the state's cookies.
func (s *State) Jar() *Jar {
	rules, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	var saved struct{ Cookies []cookie }
	_ = json.Unmarshal(s.Reveal(), &saved) // ParseState has checked it
	for _, c := range saved.Cookies {
		if !c.isEmbedded() {
			rules.SetCookies(c.url(), []*http.Cookie{c.header()})
		}
	}
	content := &jarContent{rules: rules, origin: s, cookies: saved.Cookies}
	return &Jar{content: func() *jarContent { return content }}
}

// FromJar returns the state that holds the cookies which any jar would send to the given addresses.
// Such a jar tells only names and values, so each cookie is for that one host, and lasts as long as the
// browser does. [Jar.State] needs no addresses, and loses nothing.
func FromJar(jar http.CookieJar, addresses ...string) (*State, error) {
	if jar == nil || len(addresses) == 0 {
		return nil, errors.New("FromJar needs a jar, and the address of the site whose cookies to take")
	}
	copied := NewJar()
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("FromJar needs whole addresses, such as https://shop.example")
		}
		// The cookies of the whole site come first, so that they are not tied to the address's path.
		for _, path := range []string{"/", cmp.Or(u.Path, "/")} {
			u.Path = path
			for _, c := range jar.Cookies(u) {
				if !copied.content().sends(u, c) {
					copied.SetCookies(u, []*http.Cookie{{Name: c.Name, Value: c.Value, Quoted: c.Quoted, Path: path, Secure: u.Scheme == "https"}})
				}
			}
		}
	}
	return copied.State(), nil
}

// Cookies returns the cookies to send to u.
func (j *Jar) Cookies(u *url.URL) []*http.Cookie { return j.content().rules.Cookies(u) }

// SetCookies takes the cookies of an answer from u.
func (j *Jar) SetCookies(u *url.URL, cookies []*http.Cookie) {
	content := j.content()
	content.mu.Lock()
	defer content.mu.Unlock()
	for _, set := range cookies {
		content.rules.SetCookies(u, []*http.Cookie{set})
		if c := newCookie(u, set); content.holds(c) {
			content.cookies = append(slices.DeleteFunc(content.cookies, c.replaces), c)
		}
	}
}

// State returns the cookies that the jar holds now, together with all else that was in the state that
// the jar came from.
func (j *Jar) State() *State {
	content := j.content()
	content.mu.Lock()
	defer content.mu.Unlock()
	live := []cookie{}
	for _, c := range content.cookies {
		if c.isEmbedded() || content.holds(c) {
			live = append(live, c)
		}
	}
	// None of these can fail: the JSON has been checked.
	var members map[string]json.RawMessage
	_ = json.Unmarshal(content.origin.Reveal(), &members)
	members["cookies"], _ = human.JSON(live)
	text, _ := human.JSON(members)
	return newState(text)
}

// holds reports whether c was accepted, and has been neither deleted nor outlived.
func (j *jarContent) holds(c cookie) bool { return j.sends(c.url(), c.header()) }

func (j *jarContent) sends(u *url.URL, c *http.Cookie) bool {
	return slices.ContainsFunc(j.rules.Cookies(u), func(sent *http.Cookie) bool {
		return sent.Name == c.Name && sent.Value == c.Value
	})
}
