package browser

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"github.com/latchkey/latchkey/login"
)

// A cookie has the members on which Chromium and Playwright's storage state agree.
type cookie struct {
	Name     string                 `json:"name"`
	Value    string                 `json:"value"`
	Domain   string                 `json:"domain"`
	Path     string                 `json:"path"`
	Expires  float64                `json:"expires"` // -1 for a session cookie
	HTTPOnly bool                   `json:"httpOnly"`
	Secure   bool                   `json:"secure"`
	SameSite network.CookieSameSite `json:"sameSite"`
}

// State returns the cookies of the tab's browser as a login. It leaves out local storage.
func State(tab context.Context) (*login.State, error) {
	held, err := chromedp.Call(tab, storage.GetCookies, storage.GetCookiesParams{})
	if err != nil {
		return nil, err
	}
	cookies := []cookie{}
	for _, c := range held.Cookies {
		cookies = append(cookies, cookie{c.Name, c.Value, c.Domain, c.Path, c.Expires, c.HTTPOnly, c.Secure, cmp.Or(c.SameSite, "Lax")})
	}
	text, err := json.Marshal(map[string][]cookie{"cookies": cookies})
	if err != nil {
		return nil, err
	}
	return login.ParseState(text)
}

// Restore replaces the cookies of the tab's browser with those of a login.
func Restore(tab context.Context, state *login.State) error {
	var saved network.SetCookiesParams
	if err := json.Unmarshal(state.Reveal(), &saved); err != nil {
		return err
	}
	if _, err := chromedp.Call(tab, network.ClearBrowserCookies, cdp.Empty{}); err != nil {
		return err
	}
	_, err := chromedp.Call(tab, network.SetCookies, saved)
	return err
}
