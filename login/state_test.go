package login_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/publicsuffix"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/login"
)

// wholeState has one of each thing that Playwright saves, and one that it may come to save.
const wholeState = `{
  "cookies": [
    {"name": "sid", "value": "x7Kq2mVp9TzL4nRw", "domain": "shop.example", "path": "/", "expires": -1, "httpOnly": true, "secure": true, "sameSite": "Lax", "priority": "High"},
    {"name": "cart", "value": "\"2 <pens>\"", "domain": ".shop.example", "path": "/cart", "expires": 32503680000.5, "httpOnly": false, "secure": false, "sameSite": "Strict"},
    {"name": "chat", "value": "c1", "domain": "chat.example", "path": "/", "expires": -1, "httpOnly": false, "secure": true, "sameSite": "None", "partitionKey": "https://shop.example", "_crHasCrossSiteAncestor": true}
  ],
  "origins": [{"origin": "https://shop.example", "localStorage": [{"name": "user", "value": "Zoë"}], "indexedDB": [{"name": "auth", "version": 9007199254740993, "stores": []}]}],
  "credentials": [],
  "future": {"kept": true}
}`

func parse(t *testing.T, text string) *login.State {
	t.Helper()
	state, err := login.ParseState([]byte(text))
	require.NoError(t, err)
	return state
}

func at(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	require.NoError(t, err)
	return u
}

func sent(t *testing.T, jar http.CookieJar, address string) []string {
	t.Helper()
	var pairs []string
	for _, c := range jar.Cookies(at(t, address)) {
		pairs = append(pairs, c.String())
	}
	return pairs
}

func set(t *testing.T, jar http.CookieJar, address, field string) {
	t.Helper()
	c, err := http.ParseSetCookie(field)
	require.NoError(t, err)
	jar.SetCookies(at(t, address), []*http.Cookie{c})
}

func TestAStateComesBackAsItWasWritten(t *testing.T) {
	assert.Equal(t, wholeState, string(parse(t, "\ufeff"+wholeState+"\r\n").Reveal())) //nolint:testifylint // byte for byte
	assert.JSONEq(t, `{"cookies": [], "origins": []}`, string(new(login.State).Reveal()))
}

func TestWhatIsNoStateIsRefusedWithoutAQuotation(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                   "empty",
		"\xff\xfe{\x00}\x00":                    "not UTF-8",
		"Signed in as walnut\n" + wholeState:    "other text around it",
		`{"cookies": [{"value": "walnut`:        "cut short",
		`{"error": "walnut"}`:                   "not a storage state",
		`[{"name": "sid", "value": "walnut"}]`:  "not a storage state",
		`{"cookies": [{"expires": "walnut"}]}`:  "not a storage state",
		`null`:                                  "not a storage state",
		`"` + strings.Repeat("a", 32<<20) + `"`: "over the limit",
	} {
		_, err := login.ParseState([]byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "walnut")
	}
}

func TestNeitherAStateNorAJarPrints(t *testing.T) {
	state := parse(t, wholeState)
	testenv.AssertHidden(t, *state, "x7Kq2mVp9TzL4nRw")
	testenv.AssertHidden(t, state, "x7Kq2mVp9TzL4nRw")
	testenv.AssertHidden(t, state.Jar(), "x7Kq2mVp9TzL4nRw")
}

func TestAJarSendsWhatTheBrowserWould(t *testing.T) {
	jar := parse(t, wholeState).Jar()
	assert.Equal(t, []string{`cart="2 <pens>"`, "sid=x7Kq2mVp9TzL4nRw"}, sent(t, jar, "https://shop.example:8443/cart/1"))
	assert.Equal(t, []string{`cart="2 <pens>"`}, sent(t, jar, "https://eu.shop.example/cart"))
	assert.Empty(t, sent(t, jar, "http://shop.example/"))
	assert.Empty(t, sent(t, jar, "https://chat.example/"), "that cookie counts only in a frame of the shop")
	assert.JSONEq(t, wholeState, string(jar.State().Reveal()))
	assert.Contains(t, string(jar.State().Reveal()), "9007199254740993")
}

func TestAJarsStateHasEachCookiesAttributes(t *testing.T) {
	jar := login.NewJar()
	set(t, jar, "https://www.shop.example/account/login", "a=1; Domain=shop.example; Secure; HttpOnly; SameSite=Strict; Expires=Wed, 01 Jan 3000 00:00:00 GMT")
	set(t, jar, "http://localhost:3000", "b=2; Domain=localhost; SameSite=None")
	assert.JSONEq(t, `{"origins": [], "cookies": [
		{"name": "a", "value": "1", "domain": ".shop.example", "path": "/account", "expires": 32503680000, "httpOnly": true, "secure": true, "sameSite": "Strict"},
		{"name": "b", "value": "2", "domain": "localhost", "path": "/", "expires": -1, "httpOnly": false, "secure": false, "sameSite": "None"}
	]}`, string(jar.State().Reveal()))
}

func TestARestoredJarSendsWhatTheStandardOneDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	address := func() string {
		return pick("http://", "https://") + pick("shop.example", "WWW.shop.example:81", "a.co.uk", "localhost", "127.0.0.1", "[::1]:81", "zoë.example") +
			pick("", "/", "/a", "/a/", "/a/b")
	}
	for range 300 {
		standard, err := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
		require.NoError(t, err)
		jar := login.NewJar()
		for i := range 30 {
			from, field := address(), fmt.Sprint(pick("a=", "b="), i, pick("", "; Path=/", "; Path=/a"), pick("", "; Secure"),
				pick("", "", "; Domain=shop.example", "; Domain=.co.uk", "; Domain=localhost", "; Domain=127.0.0.1"),
				pick("", "; Max-Age=9999", "; Max-Age=0", "; Expires=Thu, 01 Jan 1970 00:00:00 GMT"))
			set(t, standard, from, field)
			set(t, jar, from, field)
		}
		restored := parse(t, string(jar.State().Reveal())).Jar()
		for range 30 {
			to := address()
			require.ElementsMatch(t, sent(t, standard, to), sent(t, restored, to), to)
		}
	}
}

func TestFromJarTakesTheCookiesOfAnyJar(t *testing.T) {
	standard, err := cookiejar.New(nil)
	require.NoError(t, err)
	set(t, standard, "https://shop.example/", "sid=1")
	set(t, standard, "https://shop.example/", "admin=2; Path=/admin")
	set(t, standard, "https://other.example/", "sid=3")

	state, err := login.FromJar(standard, "https://shop.example/admin")
	require.NoError(t, err)
	var saved struct{ Cookies []struct{ Name, Path string } }
	require.NoError(t, json.Unmarshal(state.Reveal(), &saved))
	assert.Equal(t, []struct{ Name, Path string }{{"sid", "/"}, {"admin", "/admin"}}, saved.Cookies)

	_, err = login.FromJar(standard, "shop.example")
	assert.ErrorContains(t, err, "whole addresses")
	_, err = login.FromJar(standard)
	assert.ErrorContains(t, err, "the address of the site")
}
