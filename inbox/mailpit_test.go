package inbox_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/mail/dialguard"
	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func ExampleMailpit() {
	ctx := context.Background()
	in, err := inbox.Mailpit("http://localhost:8025", inbox.AllowInternalTargets())
	if err != nil {
		panic(err)
	}
	defer in.Close()

	mark, err := in.Mark(ctx)
	if err != nil {
		panic(err)
	}
	// Make the application send its mail here.
	msg, err := in.Latest(ctx, inbox.Query{Recipient: "ann@example.com", After: mark})
	if err != nil {
		panic(err)
	}
	fmt.Println(msg.Code())
}

func codeMail(to string, code int) []byte {
	return fmt.Appendf(nil, "From: app@example.com\r\nTo: %s\r\nSubject: Sign in\r\n\r\nYour verification code is %06d\r\n", to, code)
}

func openMailpit(t *testing.T, url string, opts ...inbox.Option) *inbox.Inbox {
	in, err := inbox.Mailpit(url, append(opts, inbox.AllowInternalTargets())...)
	require.NoError(t, err)
	t.Cleanup(func() { in.Close() })
	return in
}

func sendCode(t *testing.T, server *servers.Mailpit, to string, code int) {
	assert.NoError(t, server.Send(codeMail(to, code), to))
}

func markOf(t *testing.T, in *inbox.Inbox) inbox.Mark {
	mark, err := in.Mark(t.Context())
	require.NoError(t, err)
	return mark
}

// assertCode checks that q finds a mail with the code. It may be called from any goroutine.
func assertCode(t *testing.T, want int, in *inbox.Inbox, q inbox.Query) {
	t.Helper()
	if msg, err := in.Latest(t.Context(), q); assert.NoError(t, err) {
		code, _ := msg.Code()
		assert.Equal(t, fmt.Sprintf("%06d", want), code)
	}
}

func assertNothingAfter(t *testing.T, mark inbox.Mark, in *inbox.Inbox) {
	t.Helper()
	_, err := in.Latest(t.Context(), inbox.Query{After: mark, Wait: inbox.NoWait})
	assert.ErrorIs(t, err, inbox.ErrNoMessage)
}

// onlyVariables leaves the environment with no other settings for the inbox.
func onlyVariables(t *testing.T, settings ...string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "IMAP_") || strings.HasPrefix(name, "INBOX_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("ALLOW_INTERNAL_TARGETS", "")
	setVariables(t, settings...)
}

// A countingProxy stands before a Mailpit, and counts the requests for its list and for mail.
type countingProxy struct {
	url          string
	lists, mails atomic.Int64
}

func countRequests(t *testing.T, server *servers.Mailpit) *countingProxy {
	target, err := url.Parse(server.URL)
	require.NoError(t, err)
	p, forward := &countingProxy{}, httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/raw") {
			p.mails.Add(1)
		} else {
			p.lists.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	p.url = proxy.URL
	return p
}

// awaitLooks returns once the list has been asked for n more times.
func (p *countingProxy) awaitLooks(t *testing.T, n int64) {
	n += p.lists.Load()
	require.Eventually(t, func() bool { return p.lists.Load() >= n }, time.Minute, 5*time.Millisecond)
}

func TestMailpitConforms(t *testing.T) {
	t.Parallel()
	inboxtest.TestSource(t, func(t *testing.T) inboxtest.Mailbox {
		server := servers.StartMailpit(t, servers.MailpitOptions{})
		return inboxtest.Mailbox{
			Open:      func() (*inbox.Inbox, error) { return inbox.Mailpit(server.URL, inbox.AllowInternalTargets()) },
			Deliver:   func(raw []byte) error { return server.Send(raw, "catch-all@mailpit.example") },
			DeleteAll: func() error { server.Delete(); return nil },
		}
	})
}

func TestMailpitFindsABccRecipientAndLeavesMailUnread(t *testing.T) {
	t.Parallel()
	server := servers.StartMailpit(t, servers.MailpitOptions{})
	require.NoError(t, server.Send(codeMail("team@example.com", 481516), "team@example.com", "envelope@example.com", "too@example.com"))
	require.NoError(t, server.Send(append([]byte("Bcc: header@example.com\r\n"), codeMail("team@example.com", 234200)...),
		"header@example.com", "other@example.com"))

	in := openMailpit(t, server.URL)
	assertCode(t, 481516, in, inbox.Query{Recipient: "envelope@example.com"})
	assertCode(t, 481516, in, inbox.Query{Recipient: "too@example.com"})
	assertCode(t, 234200, in, inbox.Query{Recipient: "header@example.com"})
	for _, summary := range server.Messages() {
		assert.False(t, summary.Read)
	}
}

func TestMailpitBehindAWebRootBasicAuthAndHTTPS(t *testing.T) {
	const password = "heron/9@plum#kiwi"
	server := servers.StartMailpit(t, servers.MailpitOptions{WebRoot: "/tools/mail", User: "ann", Password: password, HTTPS: true})
	sendCode(t, server, "ann@example.com", 481516)

	onlyVariables(t, "INBOX_MAILPIT_URL="+server.URLWithLogin(), "INBOX_CA_FILE="+server.CAFile, "ALLOW_INTERNAL_TARGETS=true")
	in, err := inbox.FromEnv()
	require.NoError(t, err)
	defer in.Close()
	assertCode(t, 481516, in, inbox.Query{})
	status, err := in.Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "Connected — 1 message in Mailpit at "+server.URL, status.String())
	testenv.AssertHidden(t, in, "heron")

	trust := inbox.WithTLSConfig(server.TLSConfig)
	typed := strings.Replace(server.URL, "//", "//ann:"+password+"@", 1)
	assertCode(t, 481516, openMailpit(t, typed+"/view/"+server.Messages()[0].ID, trust), inbox.Query{})

	for _, wrong := range []struct {
		in   *inbox.Inbox
		is   error
		says string
	}{
		{openMailpit(t, typed), inbox.ErrUnreachable, "INBOX_CA_FILE"},
		{openMailpit(t, server.URL, trust), inbox.ErrLogin, "user:password@"},
		{openMailpit(t, strings.Replace(typed, "kiwi", "lime", 1), trust), inbox.ErrLogin, "Check the user name"},
		{openMailpit(t, strings.TrimSuffix(typed, "/tools/mail"), trust), inbox.ErrUnreachable, "web root"},
		{openMailpit(t, strings.Replace(typed, "https", "http", 1)), inbox.ErrUnreachable, "Start the URL with https://"},
	} {
		_, err := wrong.in.Latest(t.Context(), inbox.Query{})
		require.ErrorIs(t, err, wrong.is)
		assert.ErrorContains(t, err, wrong.says)
		assert.NotContains(t, err.Error(), "IMAP")
		testenv.AssertHidden(t, err, "heron")
	}
}

func TestAnAddressThatIsNotAMailpitSaysSo(t *testing.T) {
	t.Parallel()
	server := servers.StartMailpit(t, servers.MailpitOptions{})
	for url, want := range map[string]string{
		server.SMTPAddress:                              "is not a Mailpit (it does not speak HTTP: this may be the SMTP port)",
		"https://" + server.SMTPAddress:                 "SMTP port",
		server.URL + "/app":                             "is not a Mailpit (HTTP 404 Not Found)",
		strings.Replace(server.URL, "http", "https", 1): "Start the URL with http://",
	} {
		_, err := openMailpit(t, url).Latest(t.Context(), inbox.Query{})
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
		assert.ErrorContains(t, err, want)
	}
}

func TestMailpitOnLoopbackNeedsTheSwitch(t *testing.T) {
	var reached atomic.Bool
	internal := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer internal.Close()
	onlyVariables(t, "INBOX_MAILPIT_URL="+internal.URL)
	assert.ErrorIs(t, checkFromEnv(t), inbox.ErrInternalTarget)

	// This dialer is the guard, but for one server that stands for a public one.
	public := httptest.NewServer(http.RedirectHandler(internal.URL, http.StatusFound))
	defer public.Close()
	setVariables(t, "INBOX_MAILPIT_URL="+public.URL)
	assert.ErrorIs(t, checkFromEnv(t, inbox.WithDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		return dialguard.Guard{AllowInternal: address == public.Listener.Addr().String()}.Dial(ctx, network, address)
	})), inbox.ErrInternalTarget)
	assert.False(t, reached.Load())
}

func TestDeletingInMailpitMakesNoOldMailLookNew(t *testing.T) {
	t.Parallel()
	server := servers.StartMailpit(t, servers.MailpitOptions{})
	for i := range 150 {
		sendCode(t, server, fmt.Sprint("user", i, "@example.com"), 481000+i)
	}
	var ids []string
	for _, summary := range server.Messages() {
		ids = append(ids, summary.ID)
	}
	in := openMailpit(t, server.URL)
	mark := markOf(t, in)

	server.Delete(ids[140:]...) // the oldest, as pruning does
	assertNothingAfter(t, mark, in)
	server.Delete(ids[:120]...) // brings mail that was never listed to the top
	assertNothingAfter(t, mark, in)
	assertNothingAfter(t, mark, openMailpit(t, server.URL))
	assertCode(t, 481010, in, inbox.Query{Recipient: "user10@example.com"})

	var waiting sync.WaitGroup
	waiting.Go(func() { assertCode(t, 234200, in, inbox.Query{After: mark}) })
	server.Delete()
	assertNothingAfter(t, mark, in)
	sendCode(t, server, "ann@example.com", 234200)
	waiting.Wait()
	assertCode(t, 234200, openMailpit(t, server.URL), inbox.Query{After: mark})
}

func TestAWaitOutlastsARestartOfMailpit(t *testing.T) {
	for _, keepsMail := range []bool{true, false} {
		t.Run(fmt.Sprint("keeps mail: ", keepsMail), func(t *testing.T) {
			t.Parallel()
			server := servers.StartMailpit(t, servers.MailpitOptions{})
			sendCode(t, server, "ann@example.com", 481516)
			proxy := countRequests(t, server)
			var waiting sync.WaitGroup
			direct, proxied := openMailpit(t, server.URL), openMailpit(t, proxy.url)
			for _, in := range []*inbox.Inbox{direct, proxied} {
				mark := markOf(t, in)
				waiting.Go(func() { assertCode(t, 234200, in, inbox.Query{After: mark, Wait: time.Minute}) })
			}
			proxy.awaitLooks(t, 2)
			server.Stop()
			if !keepsMail {
				server.Forget()
			}
			proxy.awaitLooks(t, 2)
			server.Resume()
			proxy.awaitLooks(t, 2)
			sendCode(t, server, "bob@example.com", 234200)
			waiting.Wait()

			_, err := direct.Latest(t.Context(), inbox.Query{Recipient: "ann@example.com", Wait: inbox.NoWait})
			assert.Equal(t, keepsMail, err == nil, err)
		})
	}
}

func TestAThousandWaitersShareMailpitsRequests(t *testing.T) {
	const waiters, senders, interval = 1000, 100, 50 * time.Millisecond
	server := servers.StartMailpit(t, servers.MailpitOptions{Flags: []string{"--max", "0"}})
	proxy := countRequests(t, server)
	in := openMailpit(t, proxy.url, inbox.WithPollInterval(interval))
	mark := markOf(t, in)

	var waiting sync.WaitGroup
	for i := range waiters {
		waiting.Go(func() {
			assertCode(t, 480000+i, in, inbox.Query{Recipient: fmt.Sprint("user", i, "@example.com"), After: mark, Wait: 2 * time.Minute})
		})
	}
	proxy.awaitLooks(t, 2)
	start, before := time.Now(), proxy.lists.Load()
	proxy.awaitLooks(t, 10)
	assert.LessOrEqual(t, proxy.lists.Load()-before, 4+int64(time.Since(start)/interval))

	// With many senders at once, Mailpit stores mail in another order than it lists it.
	for sender := range senders {
		waiting.Go(func() {
			for i := sender; i < waiters; i += senders {
				sendCode(t, server, fmt.Sprint("user", i, "@example.com"), 480000+i)
			}
		})
	}
	waiting.Wait()
	assert.EqualValues(t, waiters, proxy.mails.Load())
}

func TestFromEnvTakesOneSource(t *testing.T) {
	host, server, folder := "IMAP_HOST=imap.example.com", "INBOX_MAILPIT_URL=http://ann:heron@mailpit.example.com", "INBOX_DIR="+t.TempDir()
	for _, pair := range [][]string{{host, server}, {host, folder}, {server, folder}} {
		onlyVariables(t, pair...)
		_, err := inbox.FromEnv()
		for _, setting := range pair {
			name, _, _ := strings.Cut(setting, "=")
			require.ErrorContains(t, err, name)
		}
		assert.NotErrorIs(t, err, inbox.ErrNotConfigured, "a harness would go on without the tool")
		assert.NotContains(t, err.Error(), "heron")
	}

	onlyVariables(t, folder, `IMAP_HOST=""`, "INBOX_MAILPIT_URL= ", "IMAP_USERNAME=left-over")
	assert.NoError(t, checkFromEnv(t))

	onlyVariables(t, "INBOX_MAILPIT_URL=smtp://mailpit.example.com:1025")
	_, err := inbox.FromEnv()
	assert.ErrorContains(t, err, "INBOX_MAILPIT_URL must start with http")

	onlyVariables(t, folder, "IMAP_ENABLED=false")
	_, err = inbox.FromEnv()
	assert.ErrorIs(t, err, inbox.ErrNotConfigured)

	onlyVariables(t)
	_, err = inbox.FromEnv()
	assert.ErrorIs(t, err, inbox.ErrNotConfigured)
	assert.Regexp(t, "IMAP_HOST.*INBOX_MAILPIT_URL.*INBOX_DIR", err.Error())
}
