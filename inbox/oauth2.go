package inbox

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// tokenReuse is the longest that one access token is used for new connections. It spares the
// endpoint a burst of reconnections, yet a token that was revoked, or that was issued before the
// mailbox was shared, does not lock the Inbox out for the hour that it claims to last.
const tokenReuse = time.Minute

// A grant gets access tokens from an OAuth2 token endpoint: with the refresh token if it has one,
// and otherwise with the client's credentials alone.
type grant struct {
	endpoint               *url.URL
	clientID, clientSecret string
	scopes                 []string
	client                 *http.Client

	mu           sync.Mutex
	refreshToken string // the endpoint may replace it with each answer
	last         *oauth2.Token
	reuseUntil   time.Time
}

// tokenClient returns a client that reaches a token endpoint as the Inbox reaches its server: through
// the same guard or dialer, and with the same trust. It follows no redirect, which would take the
// secrets to a host that nobody named.
func tokenClient(opts []Option) *http.Client {
	o := newOptions(opts)
	transport := &http.Transport{DialContext: o.dialer(), TLSClientConfig: o.tls.Clone(), DisableKeepAlives: true}
	if config := transport.TLSClientConfig; config != nil {
		config.ServerName, config.NextProtos = "", nil // these are the mail server's
	}
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// token returns a current access token.
func (g *grant) token(ctx context.Context) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.last.Valid() && time.Now().Before(g.reuseUntil) {
		return g.last.AccessToken, nil
	}

	// Microsoft and Google take the secret in the form, and some others only in a header. The library's
	// own detection would try both after any failure, and report the second, which hides the reason.
	token, err := g.request(ctx, oauth2.AuthStyleInParams)
	if g.clientSecret != "" && isUnknownClient(err) {
		if again, errAgain := g.request(ctx, oauth2.AuthStyleInHeader); !isUnknownClient(errAgain) {
			token, err = again, errAgain
		}
	}
	if err != nil {
		return "", g.explain(err)
	}
	if g.refreshToken != "" {
		g.refreshToken = token.RefreshToken
	}
	g.last, g.reuseUntil = token, time.Now().Add(tokenReuse)
	return token.AccessToken, nil
}

// request asks for a token once. Package clientcredentials makes the refresh request too, because
// package oauth2 would leave out the scopes, by which Microsoft chooses the service.
func (g *grant) request(ctx context.Context, style oauth2.AuthStyle) (*oauth2.Token, error) {
	config := clientcredentials.Config{
		TokenURL: g.endpoint.String(), ClientID: g.clientID, ClientSecret: g.clientSecret, Scopes: g.scopes, AuthStyle: style,
	}
	if g.refreshToken != "" {
		config.EndpointParams = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.refreshToken}}
	}
	return config.Token(context.WithValue(ctx, oauth2.HTTPClient, g.client))
}

func isUnknownClient(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (answer.ErrorCode == "invalid_client" || answer.Response.StatusCode == http.StatusUnauthorized)
}

// tokenError says why a grant has no token. It does not wrap the library's error, which holds the
// request and the whole answer.
func tokenError(fault source.Fault, sentinel error, text string) error {
	return &source.Error{Fault: fault, Text: text, Causes: []error{sentinel}}
}

// explain tells a refused grant from an endpoint that is busy, down or not a token endpoint.
func (g *grant) explain(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return g.explainAnswer(answer)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, whose query may hold a key
	}
	if errors.Is(err, ErrInternalTarget) {
		return tokenError(source.Permanent, ErrInternalTarget, fmt.Sprintf("%v (the host is that of %s)", err, tokenURLVar))
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return g.unreachable(source.Permanent, err.Error(), "For a private certificate, set IMAP_CA_FILE.")
	}
	fault := source.Passing
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound || errors.Is(err, http.ErrSchemeMismatch) {
		fault = source.Permanent
	}
	return g.unreachable(fault, err.Error(), "Check "+tokenURLVar+", and that the network lets this machine connect to it.")
}

func (g *grant) explainAnswer(answer *oauth2.RetrieveError) error {
	status, code := answer.Response.StatusCode, answer.ErrorCode
	reason := "HTTP " + answer.Response.Status
	if code != "" {
		reason = strings.TrimSuffix(code+": "+answer.ErrorDescription, ": ")
	}
	switch {
	case status == http.StatusTooManyRequests:
		text := fmt.Sprintf("The OAuth2 token endpoint at %s is busy — %s. Try again later.", g.endpoint.Host, g.quote(reason))
		return tokenError(source.Busy, ErrBusy, text)
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout,
		code == "temporarily_unavailable", code == "server_error":
		return g.unreachable(source.Passing, reason, "Try again later.")
	case code == "" && status != http.StatusBadRequest && status != http.StatusUnauthorized:
		return g.unreachable(source.Permanent, reason, "Check that "+tokenURLVar+" is the token endpoint itself; no redirect is followed.")
	}

	return tokenError(source.Permanent, ErrLogin,
		fmt.Sprintf("IMAP login failed — %s refused the OAuth2 grant: %s. Check %s.", g.endpoint.Host, g.quote(reason), g.suspect(answer)))
}

// suspect names the setting that a refusal is most likely due to.
func (g *grant) suspect(answer *oauth2.RetrieveError) string {
	code, words := answer.ErrorCode, strings.ToLower(answer.ErrorDescription)
	switch {
	case code == "invalid_client":
	case code == "invalid_scope", code == "invalid_resource", code == "invalid_target", strings.Contains(words, "scope"):
		return scopesVar
	case code == "invalid_grant" && g.refreshToken != "":
		return "that " + refreshTokenVar + " is current and was issued to this client"
	case code == "unsupported_grant_type" && g.refreshToken == "":
		return "whether the provider needs " + refreshTokenVar + ", as Google does"
	case strings.Contains(words, "tenant") && code == "invalid_request":
		return "the tenant in " + tokenURLVar
	case code != "" && code != "unauthorized_client" && !strings.Contains(words, "client"):
		return "the IMAP_OAUTH2 variables against that reason"
	}
	return clientIDVar + " and " + clientSecretVar
}

func (g *grant) unreachable(fault source.Fault, cause, advice string) error {
	return source.Unreachable(fault, "the OAuth2 token endpoint at "+g.endpoint.Host, g.quote(cause), advice)
}

// quote makes the endpoint's words fit for an error, without the secrets that it was sent.
func (g *grant) quote(words string) string {
	secrets := []string{g.clientSecret, g.refreshToken}
	if g.clientSecret != "" {
		basic := url.QueryEscape(g.clientID) + ":" + url.QueryEscape(g.clientSecret)
		secrets = append(secrets, base64.RawStdEncoding.EncodeToString([]byte(basic)))
	}
	return source.Quote(words, secrets...)
}
