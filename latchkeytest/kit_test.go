package latchkeytest_test

import (
	"fmt"
	"net"
	"net/smtp"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/latchkeytest"
)

const childVariable = "KIT_TEST_CHILD"

// TestMain keeps the user's own mailbox, secrets and logins out of the tests.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		m.Run()
		return
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); settings.IsOurs(name) && name != "LATCHKEY_NO_SKIP" || name == "SMTP_ADDR" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("LATCHKEY_SECRET_PASSWORD", "plum-otter-42")
	m.Run()
}

// inChild runs body as the whole of a test in a new process, whose output and failure are the real
// thing, and returns that output. In the new process it does not return.
func inChild(t *testing.T, body func(*latchkeytest.Kit), flags ...string) string {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		body(latchkeytest.New(t))
		t.SkipNow()
	}
	child := exec.CommandContext(t.Context(), os.Args[0], append(flags, "-test.v", "-test.run=^"+t.Name()+"$")...)
	child.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
	output, _ := child.CombinedOutput()
	return string(output)
}

func send(k *latchkeytest.Kit, to, subject, text string) {
	k.Helper()
	message := fmt.Sprintf("From: Shop <app@shop.example>\r\nTo: %s\r\nSubject: %s\r\n\r\n%s\r\n", to, subject, text)
	require.NoError(k, smtp.SendMail(k.SMTPAddr(), nil, "app@shop.example", []string{to}, []byte(message)))
}

func sendCode(k *latchkeytest.Kit, to, code string) {
	k.Helper()
	send(k, to, code+" is your sign-in code", "Your code is "+code+".\r\nOr sign in here: "+linkOf(code))
}

func linkOf(code string) string {
	return "https://shop.example/verify?token=Zk3vQ8wT" + code + "mB5xLp2R"
}

// useMailbox points the variables at a server that the kit takes for a real one.
func useMailbox(t *testing.T) *inboxtest.Server {
	t.Helper()
	server := inboxtest.New(t)
	variables, err := server.Environ()
	require.NoError(t, err)
	for _, pair := range variables {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return server
}

func TestEachCodeAndLinkIsGivenOnce(t *testing.T) {
	k := latchkeytest.New(t)
	address := k.Address()
	sendCode(k, address, "481207")
	send(k, address, "Welcome", "Glad to have you.")
	assert.Equal(t, "481207", k.Code(address))
	assert.Equal(t, linkOf("481207"), k.Link(address))

	resent := time.AfterFunc(50*time.Millisecond, func() { sendCode(k, address, "905316") })
	defer resent.Stop()
	assert.Equal(t, "905316", latchkeytest.New(k).Mail(inbox.Query{Recipient: address, Subject: "sign-in", Since: time.Minute}).Codes[0])
	k.NoMail(inbox.Query{Recipient: address, Subject: "sign-in", Wait: 10 * time.Millisecond})
}

func TestMailFromBeforeTheTestIsNotSeen(t *testing.T) {
	const address = "fixed@shop.example"
	sendCode(latchkeytest.New(t), address, "481207")
	k := latchkeytest.New(t)
	k.NoMail(inbox.Query{Recipient: address, Wait: inbox.NoWait})
	sendCode(k, address, "905316")
	assert.Equal(t, "905316", k.Code(address))
}

func TestParallelTestsShareOneConnection(t *testing.T) {
	server := useMailbox(t)
	t.Run("all", func(t *testing.T) {
		for i := range 20 {
			t.Run("", func(t *testing.T) {
				k, code := latchkeytest.New(t), fmt.Sprint(481200+i)
				address := k.Address()
				require.NoError(t, server.Deliver(inboxtest.Mail{To: address, Text: "Your code is " + code}))
				assert.Equal(t, code, k.Code(address))
			})
		}
	})
	assert.Equal(t, 1, server.Logins())
}

func TestTheFakeServerOutlivesATest(t *testing.T) {
	var first string
	t.Run("first", func(t *testing.T) { first = latchkeytest.New(t).SMTPAddr() })
	k := latchkeytest.New(t)
	assert.Equal(t, first, k.SMTPAddr())
	send(k, k.Address(), "Hello", "It still takes mail.")
}

func TestAddressesOnARealMailbox(t *testing.T) {
	t.Setenv("IMAP_HOST", closedAddress(t)) // a mailbox that is down fails only the tests that read it
	t.Setenv("IMAP_PASSWORD", "plum-otter-42")
	t.Setenv("IMAP_USERNAME", "robot@corp.example")
	assert.Regexp(t, `^robot\+\w+@corp\.example$`, latchkeytest.New(t).Address())
	t.Setenv("LATCHKEY_RECIPIENT", "@qa.corp.example")
	assert.Regexp(t, `^\w+@qa\.corp\.example$`, latchkeytest.New(t).Address())
}

func TestHalfAMailboxIsNotReplacedByTheFakeOne(t *testing.T) {
	t.Setenv("IMAP_HOST", closedAddress(t))
	output := inChild(t, func(*latchkeytest.Kit) {})
	assert.Contains(t, output, "--- FAIL")
	assert.Contains(t, output, "IMAP_USERNAME")
}

func TestARealMailboxHasNoSMTPAddress(t *testing.T) {
	t.Setenv("INBOX_DIR", t.TempDir())
	assert.Contains(t, inChild(t, func(k *latchkeytest.Kit) { k.SMTPAddr() }), "the mailbox is a real one")
}

func TestAWaitEndsBeforeTheDeadlineAndTheMailIsListed(t *testing.T) {
	output := inChild(t, func(k *latchkeytest.Kit) {
		address := k.Address()
		sendCode(k, address, "481207")
		k.Mail(inbox.Query{Recipient: address, Subject: "Reset your password"})
	}, "-test.timeout=5s")

	assert.NotContains(t, output, "test timed out")
	assert.Regexp(t, `kit_test\.go:\d+: latchkey: No matching email .* another subject`, output)
	assert.Regexp(t, `mail that came to qa\+\w+@example\.test:\n.* from "Shop <app@shop.example>": "•••• is your sign-in code"`, output)
	assert.NotContains(t, output, "481207")
	assert.Empty(t, regexp.MustCompile(`\b(kit|mail|secrets|scrubtest)\.go:\d+`).FindString(output), "every line is the caller's")
}

func TestAWaitOnAFakeServerThatNobodyKnowsNamesTheCure(t *testing.T) {
	output := inChild(t, func(k *latchkeytest.Kit) { k.Mail(inbox.Query{Wait: inbox.NoWait}) })
	assert.Contains(t, output, "no test has asked for the fake one's SMTPAddr")
}

func TestAnEmptyAddressMatchesNothing(t *testing.T) {
	assert.Contains(t, inChild(t, func(k *latchkeytest.Kit) { k.Code("") }), "the address to which the code should come is empty")
}

func TestNoMailFailsWhenMailComes(t *testing.T) {
	output := inChild(t, func(k *latchkeytest.Kit) {
		address := k.Address()
		sendCode(k, address, "481207")
		k.NoMail(inbox.Query{Recipient: address})
	})
	assert.Contains(t, output, "--- FAIL")
	assert.Contains(t, output, "is your sign-in code")
	assert.NotContains(t, output, "481207")
}

func TestNoMailFailsWhenTheServerIsDown(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		t.Setenv("INBOX_MAILPIT_URL", "http://"+closedAddress(t))
		t.Setenv("ALLOW_INTERNAL_TARGETS", "true")
	}
	output := inChild(t, func(k *latchkeytest.Kit) { k.NoMail(inbox.Query{Recipient: k.Address(), Wait: 10 * time.Millisecond}) })
	assert.Contains(t, output, "--- FAIL")
	assert.Contains(t, output, "refused")
}

// closedAddress returns the address of a listener that this test has opened and closed again.
func closedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}
