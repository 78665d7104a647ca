package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
)

func TestAnAgentGoesThroughAllauthAndSeesNoCredential(t *testing.T) {
	onBothServers(t, goThroughAllauth)
}

func goThroughAllauth(t *testing.T, server browserServer) {
	mailServer := inboxtest.New(t)
	site := servers.StartAllauth(t, mailServer.SMTPAddr())
	vaultPath, vaultKey, identity := newVault(t)
	ledger := t.TempDir()
	const email = "qa@shop.example"
	m := server.start(t, mailboxEnv(t, mailServer,
		`LATCHKEY_SECRET_PASSWORD=tr0mbone & "7" geese's`, "LATCHKEY_ORIGIN_PASSWORD="+site,
		"LATCHKEY_RECIPIENT="+email, "LATCHKEY_VAULT_KEY="+identity,
	), "--vault", vaultPath, "--keep-keys", "--ledger", ledger, "--min-validity=0s")
	assert.Contains(t, m.session.InitializeResult().Instructions, "{{secrets.PASSWORD}}")

	hidden := []string{"tr0mbone", "geese"}
	readMail := func(token string) shownMail { // the test also reads the real mail, to know what to look for
		shown := m.readMail()
		msg, err := mailServer.Inbox().Latest(t.Context(), inbox.Query{})
		require.NoError(t, err)
		hidden = append(hidden, regexp.MustCompile(token).FindStringSubmatch(msg.Text)[1])
		return shown
	}
	reaches := func(text string) {
		m.sees(text)
		assert.Empty(t, m.screenshot(), text)
	}
	signIn := func(password string) {
		m.open(site + "/accounts/login/")
		m.submit("Sign In", "Email", email, "Password", password)
	}
	signOutAfter := func(means string) {
		reaches("Signed in as " + email + " by " + means + ".")
		m.open(site + "/accounts/logout/")
		m.submit("Sign Out")
		m.sees("Nobody is signed in")
	}

	// Sign up, and open the emailed link. A password field shows dots, so its picture passes.
	m.open(site + "/accounts/signup/")
	m.must(m.typeInto(m.ref("textbox", "Password:"), "{{secrets.PASSWORD}}"))
	reaches("Sign Up")
	m.submit("Sign Up", "Email", email, "Password (again)", "{{secrets.PASSWORD}}")
	reaches("Verify Your Email Address")
	assert.Contains(t, m.open(readMail(`confirm-email/\w+:\w+:([\w-]+)/`).Link), site+"/••••")
	reaches("Confirm Email Address")
	m.submit("Confirm")
	reaches("You have confirmed")

	// Sign in by an emailed code.
	m.open(site + "/accounts/login/code/")
	m.submit("Request Code", "Email", email)
	m.must(m.typeInto(m.ref("textbox", "Code"), readMail(`(?m)^([A-Z0-9-]{6,})$`).Code))
	assert.Contains(t, m.screenshot(), "the page shows a password, code or token")
	m.submit("Confirm")
	signOutAfter("code")

	// Reset the password to a new one. The first link is never used, and so stays good.
	var reset shownMail
	for range 2 {
		m.open(site + "/accounts/password/reset/")
		m.submit("Reset My Password", "Email", email)
		reaches("We have sent you an email")
		reset = readMail(`reset/key/\w+-\w+-(\w+)/`)
	}
	m.open(reset.Link)
	m.submit("Change Password", "New Password:", "{{secrets.NEW_PASSWORD}}", "New Password (again)", "{{secrets.NEW_PASSWORD}}")
	reaches("Your password is now changed")

	// Enrol an authenticator. The site makes a key for each visit, and the first is abandoned.
	signIn("{{secrets.NEW_PASSWORD}}")
	reaches("Signed in as")
	for _, code := range []string{"{{secrets.NEW_TOTP}}", "{{secrets.NEW_TOTP_2}}"} {
		m.open(site + "/accounts/2fa/totp/activate/")
		assert.Regexp(t, "(?s)the page shows a 2FA key.*"+regexp.QuoteMeta(code), m.screenshot())
	}
	m.submit("Activate", "Authenticator code", "{{secrets.NEW_TOTP_2}}")
	assert.Contains(t, m.sees("Recovery Codes"), "{{secrets.RECOVERY_CODE_10}}")
	assert.Contains(t, m.screenshot(), "the page shows recovery codes")
	// allauth does not use up the code that activates a key, so there is no need to wait for the next.
	used, err := filepath.Glob(filepath.Join(ledger, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, used)
	for _, path := range used {
		require.NoError(t, os.RemoveAll(path))
	}
	m.open(site)
	signOutAfter("password")

	// Sign in with a recovery code, and then with the 2FA code.
	for _, code := range []string{"{{secrets.RECOVERY_CODE_3}}", "{{secrets.NEW_TOTP_2}}"} {
		signIn("{{secrets.NEW_PASSWORD}}")
		reaches("Two-Factor Authentication")
		m.submit("Sign In", "Code", code)
		m.sees("by password and mfa")
		readRequests(m)
		signOutAfter("password and mfa")
	}

	kept, err := vault.Load(vaultPath, vaultKey)
	require.NoError(t, err)
	assert.Len(t, kept.List(), 12, "a key, a password and ten recovery codes")
	for _, info := range kept.List() {
		assert.Equal(t, []string{site}, info.Origins, info.Name)
		if value, ok := kept.Get(info.Name); ok {
			hidden = append(hidden, value.Reveal())
		}
	}
	key, ok := kept.TOTPKey("NEW_TOTP_2")
	require.True(t, ok)
	m.assertHidden(append(hidden, regexp.MustCompile(`secret=(\w+)`).FindStringSubmatch(key.RevealURI())[1])...)
	assert.NotContains(t, m.transcript.String(), "Do not retry")
	assert.NotRegexp(t, `sessionid=\w`, m.transcript.String())
}

// readRequests has the model read the requests that signed in, which hold the password and the cookies.
func readRequests(m *model) {
	m.t.Helper()
	requests := m.must(m.act("browser_network_requests", arguments{"static": true, "all": true},
		"list_network_requests", arguments{"includePreservedRequests": true}))
	posts := regexp.MustCompile(`(\d+)\.? \[?POST\]? \S+/accounts/(login|2fa/authenticate)/ `).FindAllStringSubmatch(requests, -1)
	require.NotEmpty(m.t, posts, requests)
	var shown strings.Builder
	for _, post := range posts {
		id := json.Number(post[1])
		shown.WriteString(m.must(m.act("browser_network_request", arguments{"index": id}, "get_network_request", arguments{"reqid": id})))
		if m.server == playwright {
			body := arguments{"index": id, "part": "request-body"}
			shown.WriteString(m.do("browser_network_request", body))
			body["filename"] = "bodies/request " + post[1] + ".txt"
			m.do("browser_network_request", body)
		}
	}
	assert.Contains(m.t, shown.String(), "password=••••")
}

// newVault makes an empty vault.
func newVault(t *testing.T) (path string, key vault.Key, identity string) {
	t.Helper()
	generated, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	key, err = vault.ParseKey(generated.String())
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), "secrets.age")
	require.NoError(t, vault.Save(path, secret.NewStore(), key))
	return path, key, generated.String()
}
