package inbox

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
)

// An Auth is a mailbox's credentials, from [Password] or [OAuth2]. It prints and marshals as ••••.
type Auth struct {
	password func() string // a closure, which no printer opens
	token    func(context.Context) (string, error)
}

// Password logs in with a password; most providers want an app password. It may be given as it was
// pasted: with blanks or quotes around it, or in the four groups in which Gmail shows it. Such a
// password is sent without them first, and as typed if the server refuses that.
func Password(appPassword string) Auth {
	if strings.TrimSpace(appPassword) == "" {
		return Auth{}
	}
	return Auth{password: func() string { return appPassword }}
}

// OAuth2 logs in with an access token, by XOAUTH2 or OAUTHBEARER as the server offers. The function
// is called for each new connection, and should return when its context ends. [FromEnv] can make
// such a function from a token URL and a client's credentials.
func OAuth2(token func(context.Context) (string, error)) Auth {
	return Auth{token: token}
}

// Hint returns •••• and the password's last four characters, for a settings page. It is •••• alone
// for OAuth2 and for a password of under twelve characters.
func (a Auth) Hint() string {
	if a.password == nil {
		return human.Mask
	}
	return human.Hint(a.spellings()[0])
}

// String returns ••••.
func (Auth) String() string { return human.Mask }

// Format implements [fmt.Formatter], and prints •••• for every verb.
func (Auth) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, human.Mask) }

// MarshalText returns ••••.
func (Auth) MarshalText() ([]byte, error) { return []byte(human.Mask), nil }

// gmailGroups matches an app password as Gmail shows it.
var gmailGroups = regexp.MustCompile(`^[a-z]{4}(\p{Zs}[a-z]{4}){3}$`)

// spellings returns what the password may be, the likeliest first.
func (a Auth) spellings() []string {
	typed := strings.Trim(a.password(), "\r\n")
	tidy := unquote(typed)
	if gmailGroups.MatchString(tidy) {
		tidy = strings.Join(strings.Fields(tidy), "")
	}
	if tidy == typed || tidy == "" {
		return []string{typed}
	}
	return []string{tidy, typed}
}
