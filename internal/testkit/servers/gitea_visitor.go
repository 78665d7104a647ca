package servers

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/latchkey/latchkey/totp"
)

var (
	giteaCSRF     = regexp.MustCompile(`csrfToken: '([^']+)'`)
	giteaSetupKey = regexp.MustCompile(`Or enter the secret: ([A-Z2-7]+)`)
)

// A GiteaVisitor uses Gitea's pages over plain HTTP, with the cookies of Jar.
type GiteaVisitor struct {
	URL string // Gitea's
	Jar http.CookieJar

	Path, HTML string // of the current page
}

// Open goes to a path, or to a whole address.
func (v *GiteaVisitor) Open(target string) error {
	if target[0] == '/' {
		target = v.URL + target
	}
	return v.arrive((&http.Client{Jar: v.Jar}).Get(target))
}

// Post sends a form of the current page to path.
func (v *GiteaVisitor) Post(path string, form url.Values) error {
	if token := giteaCSRF.FindStringSubmatch(v.HTML); token != nil {
		form.Set("_csrf", html.UnescapeString(token[1]))
	}
	return v.arrive((&http.Client{Jar: v.Jar}).PostForm(v.URL+path, form))
}

func (v *GiteaVisitor) arrive(response *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	v.Path, v.HTML = response.Request.URL.Path, string(body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", v.Path, response.Status)
	}
	return err
}

// SignIn enters a password and, if Gitea asks for one, a 2FA code.
func (v *GiteaVisitor) SignIn(name, password string, code func() string) error {
	err := v.Post("/user/login", url.Values{"user_name": {name}, "password": {password}})
	if err == nil && v.Path == "/user/two_factor" {
		err = v.Post(v.Path, url.Values{"passcode": {code()}})
	}
	if err == nil && v.Path != "/" {
		err = errors.New("the sign-in has stopped at " + v.Path)
	}
	return err
}

// Enrol turns on 2FA for the user who is signed in, and returns the key. Gitea takes the same code
// again for the first sign-in.
func (v *GiteaVisitor) Enrol() (key string, err error) {
	const page = "/user/settings/security/two_factor/enroll"
	if err := v.Open(page); err != nil {
		return "", err
	}
	shown := giteaSetupKey.FindStringSubmatch(v.HTML)
	if shown == nil {
		return "", errors.New("no 2FA key is shown at " + v.Path)
	}
	parsed, err := totp.Parse(shown[1])
	if err == nil {
		err = v.Post(page, url.Values{"passcode": {parsed.At(time.Now()).Value}})
	}
	if err == nil && v.Path == page {
		err = errors.New("the new key's code was refused")
	}
	return shown[1], err
}
