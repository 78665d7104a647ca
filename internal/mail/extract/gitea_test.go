package extract_test

import (
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/servers"
)

const giteaPassword = "plum-otter-42"

// giteaActionLink matches the links of Gitea's that do something when they are opened.
var giteaActionLink = regexp.MustCompile(`http://[^/]+/(?:user/activate|user/recover_account|org/invite/|user/sign_up\?redirect_to)[^"<\s]*`)

// A forge is a Gitea and the mailbox of all its users.
type forge struct {
	*servers.Gitea
	t     *testing.T
	inbox *inbox.Inbox
}

// This leaves out the mail about a workflow's run, for which Gitea needs a runner.
func TestEveryMailOfGitea(t *testing.T) {
	t.Parallel()
	server := inboxtest.New(t)
	f := forge{servers.StartGitea(t, server.SMTPAddr()), t, server.Inbox()}
	admin, user, guest, org := userName("qa%dtester"), userName("patlee%d"), userName("e2e-%x"), userName("Wren%d")
	f.AddAdmin(admin, addressOf(admin), giteaPassword)

	browser := f.visit("/user/sign_up")
	require.NoError(t, browser.Post(browser.Path, url.Values{
		"user_name": {user}, "email": {addressOf(user)}, "password": {giteaPassword}, "retype": {giteaPassword},
	}))
	link := f.expect(user, "activate your account")
	require.NoError(t, browser.Open(link))
	require.NoError(t, browser.Post(strings.TrimPrefix(link, f.URL), url.Values{"password": {giteaPassword}}))
	require.NoError(t, browser.Open("/user/settings/account"))
	require.NoError(t, browser.Post("/user/settings/account/email", url.Values{"email": {addressOf("second")}}))
	assert.NotEmpty(t, f.expect("second", "verify your email"))
	require.NoError(t, f.visit("/user/forgot_password").Post("/user/forgot_password", url.Values{"email": {addressOf(admin)}}))
	assert.NotEmpty(t, f.expect(admin, "recover your account"))

	f.call(admin, "POST /admin/users", `{"username":%q,"email":%q,"password":%q,"send_notify":true}`, guest, addressOf(guest), giteaPassword)
	f.expect(guest, "welcome")

	repo := "/repos/" + admin + "/wren"
	f.call(admin, "POST /user/repos", `{"name":"wren","auto_init":true,"default_branch":"main"}`)
	browser = f.visit("/user/login")
	require.NoError(t, browser.SignIn(admin, giteaPassword, nil))
	require.NoError(t, browser.Post("/"+admin+"/wren/settings/collaboration", url.Values{"collaborator": {user}}))
	f.expect(user, "added you")
	f.call(user, "PUT "+repo+"/subscription", `{}`)
	f.call(admin, "POST "+repo+"/issues", `{"title":"Slow start","body":"It takes 4821 ms.","assignees":[%q]}`, user)
	f.expect(user, "It takes")
	f.expect(user, "assigned you")
	f.call(admin, "POST "+repo+"/issues/1/comments", `{"body":"@%s, can you confirm?"}`, user)
	f.expect(user, "mentioned you")
	f.call(admin, "PATCH "+repo+"/issues/1", `{"state":"closed"}`)
	f.expect(user, "closed")
	f.call(admin, "PATCH "+repo+"/issues/1", `{"state":"open"}`)
	f.expect(user, "reopened")

	f.call(admin, "POST "+repo+"/contents/a.txt", `{"content":"YQ==","new_branch":"quick"}`)
	f.call(admin, "POST "+repo+"/pulls", `{"title":"Start quickly","body":"Try this.","head":"quick","base":"main"}`)
	f.expect(user, "Try this")
	f.call(admin, "POST "+repo+"/pulls/2/requested_reviewers", `{"reviewers":[%q]}`, user)
	f.call(admin, "POST "+repo+"/contents/b.txt", `{"content":"Yg==","branch":"quick"}`)
	f.expect(user, "pushed")
	f.call(user, "POST "+repo+"/pulls/2/reviews", `{"event":"REQUEST_CHANGES","body":"Not yet."}`)
	f.expect(admin, "requested changes")
	f.call(user, "POST "+repo+"/pulls/2/reviews", `{"event":"APPROVED"}`)
	f.expect(admin, "approved")
	f.call(admin, "POST "+repo+"/releases", `{"tag_name":"v2026.1","name":"Spring"}`)
	f.expect(user, "released")
	f.call(user, "POST /user/repos", `{"name":"lark"}`)
	f.call(user, "POST /repos/"+user+"/lark/transfer", `{"new_owner":%q}`, guest)
	f.expect(guest, "transfer")

	f.call(admin, "POST /orgs", `{"username":%q}`, org)
	require.NoError(t, browser.Post("/org/"+org+"/teams/owners/action/add", url.Values{"uname": {addressOf("newcomer")}}))
	assert.NotEmpty(t, f.expect("newcomer", "invited you"))
	require.NoError(t, browser.Post("/-/admin/config/test_mail", url.Values{"email": {addressOf("probe")}}))
	f.expect("probe", "test")
}

func userName(format string) string { return fmt.Sprintf(format, rand.IntN(1<<(4+rand.IntN(20)))) }

func addressOf(user string) string { return strings.ToLower(user) + "@mail.example" }

// expect waits for a mail that has some words, checks that it gives no code and no link but its
// action link, and returns that.
func (f forge) expect(user, words string) string {
	f.t.Helper()
	m, err := f.inbox.Latest(f.t.Context(), inbox.Query{Recipient: addressOf(user), Wait: time.Minute, Match: func(m *inbox.Message) bool {
		return strings.Contains(strings.ToLower(m.Subject+m.Text), strings.ToLower(words))
	}})
	require.NoError(f.t, err, words)
	code, _ := m.Code()
	link, _ := m.Link()
	assert.Empty(f.t, code, "%s\n%s", m.Subject, m.Text)
	assert.Equal(f.t, html.UnescapeString(giteaActionLink.FindString(m.HTML)), link, "%s\n%s", m.Subject, m.Text)
	return link
}

// visit opens a page in a browser that has no cookies.
func (f forge) visit(path string) *servers.GiteaVisitor {
	f.t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(f.t, err)
	browser := &servers.GiteaVisitor{URL: f.URL, Jar: jar}
	require.NoError(f.t, browser.Open(path))
	return browser
}

// call makes a request to the API as a user.
func (f forge) call(user, methodAndPath, format string, args ...any) {
	f.t.Helper()
	method, path, _ := strings.Cut(methodAndPath, " ")
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+"/api/v1"+path, strings.NewReader(fmt.Sprintf(format, args...)))
	require.NoError(f.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(user, giteaPassword)
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	require.Less(f.t, response.StatusCode, http.StatusMultipleChoices, "%s: %s", methodAndPath, answer)
}
