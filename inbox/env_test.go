package inbox_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

const (
	oauthSecret  = "Qx8~plum+otter/42=&kiwi"
	oauthRefresh = "1//0g-heron-mango-77-walnut"
)

func setVariables(t *testing.T, settings ...string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// oauthMailbox starts a server that takes only OAuth2, and describes it in the environment.
func oauthMailbox(t *testing.T, mechanism string) *inboxtest.Server {
	server := inboxtest.New(t, inboxtest.OAuth2Only(mechanism))
	environ, err := server.Environ()
	require.NoError(t, err)
	setVariables(t, environ...)
	return server
}

// useTokenEndpoint names an endpoint of the test's own in the environment, and returns a function
// that lists the forms sent to it.
func useTokenEndpoint(t *testing.T, answer func() (status int, body string)) (forms func() []url.Values) {
	var mu sync.Mutex
	var sent []url.Values
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		assert.NoError(t, r.ParseForm())
		sent = append(sent, r.PostForm)
		status, body := answer()
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(endpoint.Close)
	setVariables(t, "IMAP_OAUTH2_TOKEN_URL="+endpoint.URL, "IMAP_OAUTH2_CLIENT_ID=app", "IMAP_OAUTH2_CLIENT_SECRET="+oauthSecret)
	return func() []url.Values {
		mu.Lock()
		defer mu.Unlock()
		return sent
	}
}

func accessToken(server *inboxtest.Server) (status int, body string) {
	return http.StatusOK, fmt.Sprintf(`{"access_token":%q,"expires_in":3599}`, server.Password())
}

func checkFromEnv(t *testing.T, opts ...inbox.Option) error {
	in, err := inbox.FromEnv(opts...)
	require.NoError(t, err)
	defer in.Close()
	_, err = in.Check(t.Context())
	testenv.AssertHidden(t, in, oauthSecret, oauthRefresh)
	testenv.AssertHidden(t, err, oauthSecret, oauthRefresh)
	return err
}

func TestEnvironDescribesAnOAuth2OnlyServer(t *testing.T) {
	for _, mechanism := range []string{"XOAUTH2", "OAUTHBEARER"} {
		setVariables(t, "IMAP_PASSWORD=inherited", "IMAP_OAUTH2_REFRESH_TOKEN=inherited")
		server := oauthMailbox(t, mechanism)
		in, err := inbox.FromEnv()
		require.NoError(t, err)
		defer in.Close()
		require.NoError(t, server.Deliver(inboxtest.Mail{Subject: "Welcome"}))
		msg, err := in.Latest(t.Context(), inbox.Query{})
		require.NoError(t, err)
		assert.Equal(t, "Welcome", msg.Subject)

		server.SetPassword("a newer token")
		server.CutConnections()
		_, err = in.Check(t.Context())
		assert.NoError(t, err)
		assert.NoError(t, checkFromEnv(t, inbox.WithDialer(server.Dial)))

		setVariables(t, "IMAP_OAUTH2_CLIENT_SECRET="+oauthSecret)
		assert.ErrorIs(t, checkFromEnv(t), inbox.ErrLogin)
	}
}

func TestEnvironCancelsInheritedOAuth2(t *testing.T) {
	oauthMailbox(t, "XOAUTH2")
	environ, err := inboxtest.New(t).Environ()
	require.NoError(t, err)
	setVariables(t, environ...)
	assert.NoError(t, checkFromEnv(t))
}

func TestGrantsFromTheEnvironment(t *testing.T) {
	for name, tc := range map[string]struct {
		settings []string
		want     url.Values
	}{
		"client credentials": {
			[]string{"IMAP_OAUTH2_SCOPES=https://mail.example/.default"},
			url.Values{"grant_type": {"client_credentials"}, "client_secret": {oauthSecret}, "scope": {"https://mail.example/.default"}},
		},
		"refresh token": {
			[]string{"IMAP_OAUTH2_REFRESH_TOKEN=" + oauthRefresh},
			url.Values{"grant_type": {"refresh_token"}, "client_secret": {oauthSecret}, "refresh_token": {oauthRefresh}},
		},
		"public client, values as pasted": {
			[]string{"IMAP_OAUTH2_CLIENT_SECRET=", "IMAP_OAUTH2_REFRESH_TOKEN='" + oauthRefresh + "'\r", `IMAP_OAUTH2_SCOPES="imap, offline_access  email"`},
			url.Values{"grant_type": {"refresh_token"}, "refresh_token": {oauthRefresh}, "scope": {"imap offline_access email"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := oauthMailbox(t, "XOAUTH2")
			forms := useTokenEndpoint(t, func() (int, string) { return accessToken(server) })
			setVariables(t, tc.settings...)
			require.NoError(t, checkFromEnv(t))
			tc.want.Set("client_id", "app")
			assert.Equal(t, []url.Values{tc.want}, forms())
		})
	}
}

func TestRefusedGrantIsALoginErrorWithTheReason(t *testing.T) {
	server := oauthMailbox(t, "XOAUTH2")
	forms := useTokenEndpoint(t, func() (int, string) {
		return http.StatusBadRequest, `{"error":"invalid_grant","error_description":"` + oauthRefresh + ` has been revoked."}`
	})
	setVariables(t, "IMAP_OAUTH2_REFRESH_TOKEN="+oauthRefresh)
	err := checkFromEnv(t)
	assert.ErrorIs(t, err, inbox.ErrLogin)
	assert.ErrorContains(t, err, "invalid_grant: •••• has been revoked. Check that IMAP_OAUTH2_REFRESH_TOKEN is current")
	assert.Len(t, forms(), 1)
	assert.Zero(t, server.Logins())
}

func TestTokenEndpointIsReachedAsTheServerIs(t *testing.T) {
	server := oauthMailbox(t, "XOAUTH2")
	var dials sync.Map
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		dials.Store(addr, true)
		return server.Dial(ctx, network, addr)
	}
	config := &tls.Config{RootCAs: server.TLSConfig().RootCAs}
	setVariables(t, "ALLOW_INTERNAL_TARGETS=", "IMAP_CA_FILE=")
	require.NoError(t, checkFromEnv(t, inbox.WithDialer(dial), inbox.WithTLSConfig(config)))

	addresses := 0
	for range dials.Range {
		addresses++
	}
	assert.Equal(t, 2, addresses)
}

func TestMistakesInTheOAuth2Variables(t *testing.T) {
	oauthMailbox(t, "XOAUTH2")
	for setting, want := range map[string]string{
		"IMAP_OAUTH2_TOKEN_URL=":                                       "not configured: set IMAP_OAUTH2_TOKEN_URL",
		"IMAP_OAUTH2_CLIENT_ID=":                                       "not configured: set IMAP_OAUTH2_CLIENT_ID",
		`IMAP_OAUTH2_CLIENT_SECRET=""`:                                 "not configured: set IMAP_OAUTH2_CLIENT_SECRET",
		"IMAP_PASSWORD=plum":                                           "IMAP_PASSWORD and IMAP_OAUTH2_TOKEN_URL are both set",
		"IMAP_OAUTH2_TOKEN_URL=login.example/token":                    "must be a whole URL",
		"IMAP_OAUTH2_TOKEN_URL=plum%otter":                             "must be a whole URL",
		"IMAP_OAUTH2_TOKEN_URL=https://app:plum@login.example/token":   "holds an @",
		"IMAP_OAUTH2_TOKEN_URL=http://login.example/token?secret=plum": "must start with https://",
	} {
		t.Run(want, func(t *testing.T) {
			setVariables(t, setting)
			_, err := inbox.FromEnv()
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "plum")
		})
	}

	setVariables(t, "IMAP_OAUTH2_TOKEN_URL=http://login.example/token", "IMAP_SECURITY=plaintext")
	in, err := inbox.FromEnv() // which does not connect
	require.NoError(t, err)
	in.Close()
}

func TestATokenEndpointThatIsDownIsNoRefusal(t *testing.T) {
	server := oauthMailbox(t, "XOAUTH2")
	for status, want := range map[int]error{503: inbox.ErrUnreachable, 429: inbox.ErrBusy, 404: inbox.ErrUnreachable} {
		useTokenEndpoint(t, func() (int, string) { return status, "" })
		err := checkFromEnv(t)
		assert.ErrorIs(t, err, want)
		assert.NotErrorIs(t, err, inbox.ErrLogin)
		assert.NotContains(t, err.Error(), "inbox.OAuth2")
	}

	failures := 0
	useTokenEndpoint(t, func() (int, string) {
		if failures++; failures <= 2 {
			return http.StatusServiceUnavailable, ""
		}
		return accessToken(server)
	})
	in, err := inbox.FromEnv()
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, server.Deliver(inboxtest.Mail{}))
	_, err = in.Latest(t.Context(), inbox.Query{})
	assert.NoError(t, err, "a wait rides out the outage")
}
