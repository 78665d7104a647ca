package imap

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-sasl"

	"github.com/latchkey/latchkey/internal/mail/dialect"
	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	tokenTimeout = 30 * time.Second

	advicePassword = "Check the user name and password; most providers want an app password, and Microsoft 365 takes only OAuth2."
	adviceToken    = "Check the user name, and that the token is current and has the IMAP scope."
)

func (c *conn) login(ctx context.Context) (err error) {
	c.setCapabilities(c.client.Caps())
	if c.client.State() == imap.ConnStateAuthenticated {
		return nil
	}
	if c.caps.Has(dialect.Unlisted) {
		err := c.slow(func() error {
			caps, err := c.client.Capability().Wait()
			c.setCapabilities(caps)
			return err
		})
		if err != nil {
			return err
		}
	}
	if c.source.settings.Token != nil {
		return c.sendToken(ctx)
	}
	for _, password := range c.source.settings.Passwords() {
		if err = c.sendPassword(password); !errors.Is(err, source.ErrLogin) || c.status().cut {
			break
		}
	}
	return err
}

func (c *conn) sendPassword(password string) error {
	user := c.source.settings.Username
	c.sent = append(c.sent, password)
	// Only PLAIN is defined for text beyond ASCII.
	plainOnly := c.caps.Has(imap.CapLoginDisabled) || strings.ContainsFunc(user+password, func(r rune) bool { return r > unicode.MaxASCII })
	switch {
	case plainOnly && c.caps.Has(imap.AuthCap(sasl.Plain)):
		return c.exchange(sasl.NewPlainClient("", user, password), advicePassword)
	case c.caps.Has(imap.CapLoginDisabled):
		return loginError("the server takes no password on this connection", "Use TLS or StartTLS, or log in with OAuth2.")
	}
	return c.attempt(advicePassword, func() error { return c.client.Login(user, password).Wait() })
}

func (c *conn) sendToken(ctx context.Context) error {
	offersXOAuth2 := c.caps.Has(imap.AuthCap(xoauth2Name))
	if !offersXOAuth2 && !c.caps.Has(imap.AuthCap(sasl.OAuthBearer)) {
		return loginError("the server offers neither XOAUTH2 nor OAUTHBEARER", "Use an app password.")
	}

	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	token, err := c.source.settings.Token(ctx)
	if _, explained := errors.AsType[*source.Error](err); explained {
		return err
	}
	if err != nil {
		return loginError("no OAuth2 token: "+err.Error(), "Check the function given to inbox.OAuth2.", err)
	}
	if token = strings.TrimSpace(token); token == "" {
		return loginError("the OAuth2 token is empty", "Check the function given to inbox.OAuth2.")
	}
	c.sent = append(c.sent, token)

	if offersXOAuth2 {
		return c.exchange(xoauth2{user: c.source.settings.Username, token: token}, adviceToken)
	}
	return c.exchange(oauthBearer{sasl.NewOAuthBearerClient(&sasl.OAuthBearerOptions{
		Username: strings.NewReplacer("=", "=3D", ",", "=2C").Replace(c.source.settings.Username),
		Token:    token,
		Host:     c.source.settings.Host,
		Port:     c.source.settings.Port,
	})}, adviceToken)
}

// exchange logs in with a SASL mechanism whose Start may be called twice.
func (c *conn) exchange(mechanism sasl.Client, advice string) error {
	if _, response, err := mechanism.Start(); err == nil {
		c.sent = append(c.sent, base64.RawStdEncoding.EncodeToString(response))
	}
	return c.attempt(advice, func() error { return c.client.Authenticate(mechanism) })
}

// attempt runs a login command, and tells refused credentials from a busy or broken server.
func (c *conn) attempt(advice string, command func() error) error {
	c.state = loggingIn
	return c.slow(func() error {
		err := command()
		if err == nil {
			return nil
		}
		reason, refused := c.serverReason(err)
		refused = refused && !strings.HasPrefix(reason, "[SERVERBUG]") || credentialWords.MatchString(reason)
		if refused && !isBusy(reason) {
			return loginError(c.quote(reason), advice)
		}
		return err
	})
}

// xoauth2Name names Google's and Microsoft's mechanism, which go-sasl lacks.
const xoauth2Name = "XOAUTH2"

type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (string, []byte, error) {
	return xoauth2Name, []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next acknowledges a refusal, the only challenge there is, so that the server gives its reason.
func (xoauth2) Next([]byte) ([]byte, error) { return nil, nil }

// oauthBearer acknowledges a refusal as RFC 7628 asks; go-sasl's client leaves the exchange open.
type oauthBearer struct{ sasl.Client }

func (oauthBearer) Next([]byte) ([]byte, error) { return []byte{1}, nil }
