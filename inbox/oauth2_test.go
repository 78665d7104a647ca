package inbox

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A handlerTransport answers requests without a socket.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	h(w, r)
	return w.Result(), nil
}

func grantFrom(handler handlerTransport) *grant {
	return &grant{
		endpoint: &url.URL{Scheme: "https", Host: "login.example"},
		clientID: "app", clientSecret: "Qx8~plum+otter/42=&kiwi", refreshToken: "1//0g-heron-mango-77-walnut",
		client: &http.Client{Transport: handler},
	}
}

func TestOnlyARefusedGrantIsALoginError(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, text string
		kind       error
		transient  bool
	}{
		{401, `{"error":"invalid_client","error_description":"AADSTS7000215: Bad secret.\r\nTrace ID: 7"}`, "AADSTS7000215: Bad secret. Trace ID: 7. Check IMAP_OAUTH2_CLIENT_ID", ErrLogin, false},
		{400, `{"error":"invalid_scope"}`, "grant: invalid_scope. Check IMAP_OAUTH2_SCOPES", ErrLogin, false},
		{400, `{"error":"invalid_resource","error_description":"No such resource in the tenant."}`, "Check IMAP_OAUTH2_SCOPES", ErrLogin, false},
		{400, `{"error":"invalid_request","error_description":"The parameter 'scope' is missing."}`, "Check IMAP_OAUTH2_SCOPES", ErrLogin, false},
		{400, `{"error":"invalid_request","error_description":"Tenant 'x' not found."}`, "Check the tenant in IMAP_OAUTH2_TOKEN_URL", ErrLogin, false},
		{400, `{"error":"invalid_request","error_description":"client_secret is missing."}`, "and IMAP_OAUTH2_CLIENT_SECRET", ErrLogin, false},
		{400, `{"error":"invalid_request"}`, "Check the IMAP_OAUTH2 variables", ErrLogin, false},
		{200, `{"error":"access_denied"}`, "access_denied", ErrLogin, false},
		{401, ``, "HTTP 401", ErrLogin, false},
		{429, `{"error":"slow_down"}`, "busy — slow_down", ErrBusy, true},
		{503, `<h1>Down</h1>`, "HTTP 503", ErrUnreachable, true},
		{500, `{"error":"internal_failure"}`, "internal_failure", ErrUnreachable, true},
		{400, `{"error":"temporarily_unavailable"}`, "Try again later", ErrUnreachable, true},
		{200, `<h1>Sign in</h1>`, "Check IMAP_OAUTH2_TOKEN_URL", ErrUnreachable, true},
		{403, `<h1>Blocked by your proxy</h1>`, "HTTP 403", ErrUnreachable, false},
		{404, ``, "is the token endpoint itself", ErrUnreachable, false},
	} {
		_, err := grantFrom(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tc.status)
			fmt.Fprint(w, tc.body)
		}).token(t.Context())
		failure := source.Details(err)
		assert.Equal(t, []error{tc.kind}, failure.Causes, tc.text)
		assert.Equal(t, tc.transient, failure.Fault != source.Permanent, tc.text)
		assert.ErrorContains(t, err, tc.text)
	}
}

func TestAnEndpointThatEchoesTheRequestShowsNoSecret(t *testing.T) {
	for name, echo := range map[string]func(*http.Request) string{
		"the form":    func(r *http.Request) string { return r.PostForm.Encode() },
		"the values":  func(r *http.Request) string { return fmt.Sprint(r.PostForm) },
		"a cut value": func(r *http.Request) string { return r.PostFormValue("refresh_token")[:18] + "..." },
		"at length":   func(r *http.Request) string { return strings.Repeat(r.PostFormValue("client_secret")+" ", 9000) },
	} {
		_, err := grantFrom(func(w http.ResponseWriter, r *http.Request) {
			assert.NoError(t, r.ParseForm())
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_request","error_description":%q}`, echo(r))
		}).token(t.Context())
		require.ErrorContains(t, err, "••••", name)
		assert.NotRegexp(t, "plum|otter|heron", err.Error(), name)
		assert.Less(t, len(err.Error()), 700, name)
	}
}

func TestAnEndpointThatWantsTheSecretInAHeader(t *testing.T) {
	answer := `{"access_token":"granted"}`
	handler := func(w http.ResponseWriter, r *http.Request) {
		if _, _, ok := r.BasicAuth(); !ok {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, strings.ReplaceAll(answer, "HEADER", r.Header.Get("Authorization")))
	}
	token, err := grantFrom(handler).token(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "granted", token)

	answer = `{"error":"invalid_grant","error_description":"Not for HEADER"}`
	_, err = grantFrom(handler).token(t.Context())
	assert.ErrorContains(t, err, "invalid_grant: Not for Basic ••••")
}

func TestATokenIsReusedBrieflyAndNeverPastItsEnd(t *testing.T) {
	for _, tc := range []struct {
		expiresIn int
		after     time.Duration
		want      string
	}{
		{3600, 59 * time.Second, "token-1"},
		{3600, 60 * time.Second, "token-2"},
		{30, 15 * time.Second, "token-1"},
		{30, 25 * time.Second, "token-2"}, // it might end on its way to the server
	} {
		synctest.Test(t, func(t *testing.T) {
			issued := 0
			g := grantFrom(func(w http.ResponseWriter, _ *http.Request) {
				issued++
				fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":%d}`, issued, tc.expiresIn)
			})
			_, err := g.token(t.Context())
			require.NoError(t, err)
			time.Sleep(tc.after)
			token, err := g.token(t.Context())
			require.NoError(t, err)
			assert.Equal(t, tc.want, token, tc)
		})
	}
}

func TestTheNewestRefreshTokenIsSent(t *testing.T) {
	var sent []string
	g := grantFrom(func(w http.ResponseWriter, r *http.Request) {
		replacement := []string{"second", "", ""}[len(sent)]
		sent = append(sent, r.PostFormValue("refresh_token"))
		fmt.Fprintf(w, `{"access_token":"granted","expires_in":1,"refresh_token":%q}`, replacement)
	})
	g.refreshToken = "first"
	for range 3 {
		_, err := g.token(t.Context())
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"first", "second", "second"}, sent)
}

func TestTheSecretsGoOnlyToATrustedEndpoint(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	trust := WithTLSConfig(&tls.Config{RootCAs: roots, ServerName: "imap.invalid"})

	ask := func(opts ...Option) error {
		g := grantFrom(nil)
		g.endpoint.Host, g.endpoint.RawQuery, g.client = server.Listener.Addr().String(), "key=plum", tokenClient(opts)
		_, err := g.token(t.Context())
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "plum")
		return err
	}
	assert.ErrorIs(t, ask(trust), ErrInternalTarget)
	assert.ErrorContains(t, ask(AllowInternalTargets()), "IMAP_CA_FILE")
	assert.Zero(t, requests.Load())

	assert.ErrorContains(t, ask(AllowInternalTargets(), trust), "no redirect is followed")
	assert.EqualValues(t, 1, requests.Load())
}
