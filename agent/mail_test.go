package agent_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/secret"
)

// A mailRun is a run that reads the mail for address.
type mailRun struct {
	*agent.Run
	server *inboxtest.Server
}

type mailResult struct {
	Found                              bool
	Code, Link, Subject, Text, Message string
	Links                              []string

	whole string
}

func newMailRun(t *testing.T, store *secret.Store, opts ...agent.Option) mailRun {
	t.Helper()
	server := inboxtest.New(t)
	return mailRun{start(t, store, append(opts, agent.WithInbox(server.Inbox()), agent.WithRecipient(address))...), server}
}

func (m mailRun) call(t *testing.T, args string) mailResult {
	t.Helper()
	whole, err := m.Tools()[0].Call(t.Context(), json.RawMessage(args))
	require.NoError(t, err)
	result := mailResult{whole: whole}
	require.NoError(t, json.Unmarshal([]byte(whole), &result))
	return result
}

// read delivers a mail, and returns what the model sees of it.
func (m mailRun) read(t *testing.T, mail inboxtest.Mail) mailResult {
	t.Helper()
	mail.To = address
	require.NoError(t, m.server.Deliver(mail))
	result := m.call(t, `{"newer": true}`)
	require.True(t, result.Found, result.whole)
	return result
}

func TestACodeIsHiddenHoweverTheMailWritesIt(t *testing.T) {
	m := newMailRun(t, nil)
	for i, tc := range []struct{ written, code string }{
		{"481207", "481207"},
		{"592 318", "592318"},
		{"603-429", "603429"},
		{"7 1 4 5 3 0", "714530"},
		{"８２５６４１", "825641"},
		{"٩٣٦٧٥٢", "936752"},
		{"KXQ7-M2PD", "KXQ7-M2PD"},
	} {
		got := m.read(t, inboxtest.Mail{Subject: tc.written + " is your sign-in code", Text: "Your verification code is " + tc.written + "."})
		assert.Equal(t, fmt.Sprintf("{{mail.CODE_%d}}", i+1), got.Code)
		assert.Equal(t, "•••• is your sign-in code", got.Subject)
		assert.NotContains(t, got.whole, tc.written)
		assert.NotContains(t, got.whole, tc.code)

		typed, err := m.Type(t.Context(), shop, got.Code)
		require.NoError(t, err)
		assert.Equal(t, tc.code, typed)
		assert.Equal(t, "textbox: ••••", m.Show("textbox: "+tc.code))
	}
}

func TestALinksTokenIsHiddenWhereverThePageShowsIt(t *testing.T) {
	const token = "MQ:1tXk2p:Zk3v9Q2m7xWp-aB4"
	const link = shop + "/accounts/confirm-email/" + token + "/"
	const revoke = shop + "/revoke?t=9f86d081884c7d659a2feaa0"
	store := newStore(t)
	m := newMailRun(t, store)
	got := m.read(t, inboxtest.Mail{
		Subject: "Confirm your address",
		Text:    "To confirm, go to " + link + "\n\nIf this wasn't you: " + revoke + "\n\nHelp: " + shop + "/help/getting-started",
	})
	assert.Equal(t, "To confirm, go to {{mail.LINK_1}} (at https://shop.example)\n\n"+
		"If this wasn't you: {{mail.LINK_2}} (at https://shop.example)\n\nHelp: "+shop+"/help/getting-started", got.Text)
	assert.Equal(t, "{{mail.LINK_1}}", got.Link)
	assert.NotContains(t, got.whole, "Zk3v9")
	assert.NotContains(t, got.whole, "9f86d")

	assert.Equal(t, "- Page URL: https://shop.example/••••", m.Show("- Page URL: "+link))
	assert.Equal(t, "/accounts/confirm-email/••••/", m.Show("/accounts/confirm-email/"+token+"/"))
	assert.Equal(t, "/login?key=••••", m.Show("/login?key="+url.QueryEscape(token)))
	assert.Equal(t, "••••", store.Scrubber().String(token), "the host's logs are masked too")
}

func TestAStrangersLinkShowsWhereItLeadsAndStillOpens(t *testing.T) {
	const link = "https://shop.example@stranger.example:8443/verify/Zk3v9Q2m7xWp"
	m := newMailRun(t, nil)
	got := m.read(t, inboxtest.Mail{Subject: "Confirm your address", HTML: `<a href="` + link + `">Confirm at Shop</a>`})
	assert.Contains(t, got.whole, `"link_origins":{"{{mail.LINK_1}}":"https://stranger.example:8443"}`)
	opened, err := m.Open(got.Link)
	require.NoError(t, err)
	assert.Equal(t, link, opened)
	assert.Equal(t, "- Page URL: https://stranger.example:8443/••••", m.Show("- Page URL: "+link))
}

func TestAnAppsLinkShowsOnlyItsScheme(t *testing.T) {
	got := newMailRun(t, nil).read(t, inboxtest.Mail{Subject: "Sign in", Text: "Tap to sign in: shop://Zk3v9Q2m7xWp/login?token=Lc5HnB6dT9yG"})
	assert.Equal(t, "Tap to sign in: {{mail.LINK_1}} (at shop:)", got.Text)
	assert.NotRegexp(t, "(?i)Zk3v9|Lc5Hn", got.whole)
}

func TestTheAddressToPasteBesideATrackedButtonIsHidden(t *testing.T) {
	got := newMailRun(t, nil).read(t, inboxtest.Mail{
		Subject: "Confirm your email",
		HTML: `<a href="https://click.example/c/eJx8kM1qwzAQhJ9Gvtm">Confirm</a><p>Or paste ` + shop + `/v/aB3xK9pQ2z</p>` +
			`<p>Your order: ` + shop + `/orders/58213907</p>`,
	})
	assert.NotRegexp(t, "eJx8kM|aB3xK9", got.whole)
	assert.Contains(t, got.Text, shop+"/orders/58213907")
}

func TestALinkThatHoldsASecretCanBeOpened(t *testing.T) {
	link := shop + "/verify?email=" + url.QueryEscape(address) + "&token=Zk3v9Q2m7xWp"
	for name, tc := range map[string]struct {
		opts  []agent.Option
		shown string
	}{
		"as a placeholder": {nil, "{{mail.LINK_1}}"},
		"in clear":         {[]agent.Option{agent.WithClearMail()}, shop + "/verify?email=••••&token=Zk3v9Q2m7xWp"},
	} {
		t.Run(name, func(t *testing.T) {
			store := secret.NewStore()
			require.NoError(t, store.Set("EMAIL", address))
			m := newMailRun(t, store, tc.opts...)
			got := m.read(t, inboxtest.Mail{Subject: "Verify your email", HTML: `<a href="` + link + `">Verify</a>`})
			assert.Equal(t, tc.shown, got.Link)
			opened, err := m.Open(got.Link)
			require.NoError(t, err)
			assert.Equal(t, link, opened)
		})
	}
}

func TestClearMailShowsTheCode(t *testing.T) {
	m := newMailRun(t, nil, agent.WithClearMail())
	assert.Equal(t, "481207", m.read(t, inboxtest.Mail{Text: "Your code is 481207"}).Code)
	assert.Equal(t, "481207", m.Show("481207"))
	assert.NotContains(t, m.Instructions()+m.Tools()[0].Description, "{{mail.")
}

func TestAReceiptStaysReadable(t *testing.T) {
	const text = "Thank you. Order 58213907 ships on Monday. See " + shop + "/orders/58213907"
	m := newMailRun(t, nil)
	got := m.read(t, inboxtest.Mail{Subject: "Your receipt", Text: text})
	assert.Equal(t, text, got.Text)
	assert.Empty(t, got.Code)
}

func TestWhatStandsBesideACodeStaysReadable(t *testing.T) {
	for text, ordinary := range map[string]string{
		"Welcome to the 2031 summit! Your access code for the 2031 edition is 4817.":       "page-2031-05-01.yml",
		"Your code is 481207.\n\nIt was requested using Chrome on a Mac.":                  "Chrome",
		"Customer number: 300417.\n\nYour verification code is 481207.":                    "300417",
		"Your account is ready. Sign in here: " + shop + "/login":                          shop + "/login/code",
		"Confirm your email address at " + shop + "/accounts/verify with the code 481207.": shop + "/accounts/verify",
	} {
		m := newMailRun(t, nil)
		assert.NotRegexp(t, "4817|481207", m.read(t, inboxtest.Mail{Subject: "Sign in", Text: text}).whole)
		assert.Equal(t, ordinary, m.Show(ordinary))
	}
}

func TestBothOfTwoCodesAreHidden(t *testing.T) {
	got := newMailRun(t, nil).read(t, inboxtest.Mail{Text: "Your sign-in code is 481207.\n\nYour code for the phone is 592318."})
	assert.NotRegexp(t, "481207|592318", got.whole)
}

func TestACodeIsHiddenWhenAFieldRegroupsIt(t *testing.T) {
	m := newMailRun(t, nil)
	m.read(t, inboxtest.Mail{Text: "Your code is 481207"})
	m.read(t, inboxtest.Mail{Text: "Your code is KXQ7-M2PD"})
	assert.Equal(t, "••••, ••••, ••••", m.Show("481 207, 481-207, KXQ7M2PD"))
}

func TestANearMissShowsNoCode(t *testing.T) {
	for _, folder := range []string{"INBOX", "Spam"} {
		m := newMailRun(t, nil)
		require.NoError(t, m.server.Deliver(inboxtest.Mail{
			To: address, Subject: "Welcome: 481207", Text: "Your sign-in code is 481207", Folder: folder,
			Received: time.Now().Add(time.Minute),
		}))
		args := map[string]string{"INBOX": `{"to_contains": "qa", "subject_contains": "reset", "wait_s": 0}`, "Spam": `{"wait_s": 0}`}[folder]
		got := m.call(t, args)
		assert.False(t, got.Found)
		assert.NotContains(t, got.whole, "481207")
		assert.Contains(t, got.Message, "Welcome: ••••")
	}
}

func TestARunSeesOnlyItsOwnNewMail(t *testing.T) {
	server := inboxtest.New(t)
	require.NoError(t, server.Deliver(inboxtest.Mail{To: address, Subject: "Before the run"}))
	m := mailRun{start(t, nil, agent.WithInbox(server.Inbox()), agent.WithRecipient(address)), server}
	require.NoError(t, server.Deliver(inboxtest.Mail{To: "x" + address, Subject: "For another"}))

	for _, args := range []string{`{"wait_s": 0, "since_minutes": 1440}`, `{"wait_s": 0, "to_contains": "xqa"}`} {
		got := m.call(t, args)
		assert.False(t, got.Found)
		assert.NotRegexp(t, "Before the run|For another", got.whole)
	}
}

func TestRunsThatShareAStoreAndAnInboxKeepTheirOwnCodes(t *testing.T) {
	server, store := inboxtest.New(t), newStore(t)
	mailbox := server.Inbox()
	var runs sync.WaitGroup
	for i := range 8 {
		to, code := fmt.Sprintf("qa%d@shop.example", i), fmt.Sprintf("48120%d", i)
		run := start(t, store, agent.WithInbox(mailbox), agent.WithRecipient(to))
		runs.Go(func() {
			assert.NoError(t, server.Deliver(inboxtest.Mail{To: to, Text: "Your code is " + code}))
			_, err := run.Tools()[0].Call(t.Context(), nil)
			assert.NoError(t, err)
			typed, err := run.Type(t.Context(), shop, "{{mail.CODE_1}}")
			assert.NoError(t, err)
			assert.Equal(t, code, typed)
		})
	}
	runs.Wait()
}

func TestTheTokenBehindAClickTrackerIsMasked(t *testing.T) {
	const landing, order = shop + "/welcome/9f86d081884c7d659a2feaa0", shop + "/orders/2c26b46b68ffc68ff99b453c"
	m := newMailRun(t, nil)
	mail := m.read(t, inboxtest.Mail{HTML: `<a href="https://track.example/click?upn=Zk3v9Q2m7xWpaB4cD5">Confirm your address</a>`})
	link, err := m.Open(mail.Link)
	require.NoError(t, err)
	assert.Equal(t, "Leaving https://track.example/••••", m.Show("Leaving "+link))
	assert.Equal(t, "Now at "+shop+"/welcome/••••", m.Show("Now at "+landing))
	assert.Equal(t, order, m.Show(order), "a later address is no landing")
}
