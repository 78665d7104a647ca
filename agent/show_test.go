package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

func setupPage(key string) string {
	return "Scan the QR code with your authenticator app, or enter the key: " + key
}

func TestAKeyOnAPageIsStoredAndMaskedAndItsPlaceholderTypesItsCode(t *testing.T) {
	uri := "otpauth://totp/Shop:qa?secret=" + seed + "&digits=8"
	for name, tc := range map[string]struct{ page, key string }{
		"bare":                         {setupPage(seed), seed},
		"a URI":                        {"- /url: " + uri, uri},
		"a URI says more than the key": {setupPage(seed) + "\n- /url: " + uri, uri},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				kept := map[string]*totp.Key{}
				run := start(t, nil, agent.WithKeyKeeper(func(name string, key *totp.Key) { kept[name] = key }))
				for range 2 {
					shown := run.Show(tc.page)
					assert.NotContains(t, shown, seed)
					assert.Contains(t, shown, "type {{secrets.NEW_TOTP}}.")
				}
				assert.Equal(t, "••••", run.Show(strings.ToLower(seed)))

				want, err := totp.Parse(tc.key)
				require.NoError(t, err)
				typed, err := run.Type(t.Context(), shop, "{{secrets.NEW_TOTP}}")
				require.NoError(t, err)
				assert.Equal(t, want.At(time.Now()).Value, typed)
				require.Len(t, kept, 1)
				assert.True(t, want.Equal(kept["NEW_TOTP"]))
			})
		})
	}
}

func TestASecretIsMaskedWithItsBlanksCollapsed(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.Set("PASSWORD", "plum  ot\u00adter\u00a042"))
	assert.Equal(t, "textbox: ••••", start(t, store).Show("textbox: plum otter 42"))
}

func TestASecondRunOnOneStoreLearnsForItself(t *testing.T) {
	store := newStore(t)
	first := newMailRun(t, store)
	first.Show(setupPage(seed))
	first.read(t, inboxtest.Mail{Text: "Your code is 481207"})

	second := start(t, store)
	assert.Equal(t, "Order 481207", second.Show("Order 481207"))
	assert.Contains(t, second.Show(setupPage(seed)), "type {{secrets.NEW_TOTP}}.")
	assert.Equal(t, "•••• ••••", store.Scrubber().String(seed+" 481207"), "the host's logs are rid of both")

	store.Scrubber().Add("added-by-the-host")
	assert.Equal(t, "••••", second.Show("added-by-the-host"))
}

func TestTheStoresScrubberForgetsWhatEarlierRunsHaveLearnt(t *testing.T) {
	store := newStore(t)
	first := start(t, store)
	first.Show(setupPage(seed))
	first.Show(recoveryPage)
	learnt := seed + " 45492927 " + mustType(t, first, shop, "{{secrets.NEW_PASSWORD}}")

	var later []string
	for i := range 2000 {
		later = append(later, fmt.Sprintf("%03xg", i))
	}
	start(t, store).Scrubber().Add(later...)
	assert.Equal(t, learnt, store.Scrubber().String(learnt))
	assert.Equal(t, "•••• ••••", store.Scrubber().String(later[1000]+" "+password))
	assert.Equal(t, "•••• •••• ••••", first.Scrubber().String(learnt), "the run itself forgets nothing")
}

func TestWhatTheRecogniserFindsIsMaskedWhereverElseItStands(t *testing.T) {
	const token = "Zk3v9Q2m7xWp4Rt8Lc5HnB6d"
	for _, result := range []string{
		"- cookie: theme=dark; sid=" + token,
		"authorization: Bearer " + token,
		"- Page URL: " + shop + "/done#access_token=" + token + "&token_type=bearer",
		`{"refresh_token": "` + token + `"}`,
	} {
		var journal []string
		run := start(t, nil, agent.WithJournal(func(value string) { journal = append(journal, value) }))
		for range 2 {
			assert.Equal(t, strings.ReplaceAll(result, token, "••••"), run.Show(result))
		}
		assert.Equal(t, "••••", run.Show(token))
		assert.Equal(t, "••••", run.Scrubber().String(token))
		assert.Equal(t, []string{token}, journal)
	}
}

func TestACodeInBoxesIsMasked(t *testing.T) {
	m := newMailRun(t, nil)
	m.read(t, inboxtest.Mail{Text: "Your code is 481207"})
	m.read(t, inboxtest.Mail{Text: "Your code is KXQ7-M2PD"})
	// In a box, # is its character and %d its number.
	for _, box := range []string{
		"- textbox \"Digit %d\" [active] [ref=e4]: \"#\"\n",
		"- textbox [ref=e%d]:\n  - /placeholder: \"0\"\n  - text: #\n",
		"- generic: \"%d\"\n- textbox: \"#\"\n",
		`- textbox \"Digit %d\": \"#\"\n`,
		"uid=1_%d textbox focusable value=\"#\"\n  uid=2_1 StaticText \"#\"\n",
		"uid=1_%d \"#\"\n",
		`<input name="d%d" maxlength="1" value="#">`,
		`<div id="d%d"> # </div>`,
		"&digit%d=#",
		`"digit%d":"#",`,
		"Digit %d of the code\r\n#\r\n",
	} {
		page := func(code string) (page string) {
			for i, char := range strings.Split(code, "") {
				page += strings.ReplaceAll(fmt.Sprintf(box, i+1), "#", char)
			}
			return page
		}
		for _, code := range []string{"481207", "KXQ7M2PD"} {
			hidden := strings.ReplaceAll(page(strings.Repeat("*", len(code))), "*", "••••")
			assert.Equal(t, hidden, m.Show(page(code)))
		}
		assert.Equal(t, page("481307"), m.Show(page("481307")), "other digits stay")
	}
	for page, want := range map[string]string{
		`{"code":["4","8","1","2","0","7"]}`: `{"code":["*","*","*","*","*","*"]}`,
		"d=4&d=8&d=1&d=2&d=0&d=7&next=2":     "d=*&d=*&d=*&d=*&d=*&d=*&next=2",
		"4\n8\n\n2\n0\n7":                    "*\n*\n\n*\n*\n*", // one box is empty
		`- row "4 8 1 2 0 7"`:                `- row "*"`,
		"4\n8\n1":                            "4\n8\n1",
	} {
		assert.Equal(t, strings.ReplaceAll(want, "*", "••••"), m.Show(page))
	}
}

func TestAShortSecretSpoilsNoReferenceOrPlaceholder(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.Set("PIN", "12"))
	require.NoError(t, store.Set("INITIALS", "ref"))
	require.NoError(t, store.Set("WORD", "secret"))
	const page = "- textbox [ref=f12e120]: %s\nuid=12_312 textbox value=\"%s\"\n{{secrets.PIN}} %s"
	assert.Equal(t, fmt.Sprintf(page, "••••", "••••", "••••"), start(t, store).Show(fmt.Sprintf(page, "12", "ref", "secret")))
}

func TestExposesSaysWhatAPictureWouldShow(t *testing.T) {
	store := newStore(t)
	require.NoError(t, store.Set("ADMIN", address))
	require.NoError(t, store.Set("USER_PIN", "4817"))
	require.NoError(t, store.Set("GUEST_PASSWORD", "password"))
	require.NoError(t, store.Set("TENANT", "Plumworks"))
	m := newMailRun(t, store)
	m.read(t, inboxtest.Mail{Text: "Your code is 481207. Or confirm here: " + shop + "/confirm/Zk3v9Q2m7xWp"})
	const other = "a password, code or token"
	for page, want := range map[string]string{
		setupPage(seed):                              "a 2FA key",
		recoveryPage:                                 "recovery codes",
		"Comment\n" + password:                       other,
		"PIN: 4817":                                  other,
		"4\n8\n1\n2\n0\n7":                           other,
		"api_key=Lc5HnB6dT9yGs3Vb8NqE":               other,
		"Signed in as wren-7, " + address:            "",
		"Comment\npassword":                          other,
		"Plumworks\nPassword\nForgot your password?": "",
		"Order 5548170 [ref=e4817]":                  "",
		"Set up an authenticator app, and keep your recovery codes safe": "",
		"- link \"Back\":\n  - /url: /confirm/Zk3v9Q2m7xWp":              "",
	} {
		for range 2 {
			what, exposed := m.Exposes(page)
			assert.Equal(t, want, what, page)
			assert.Equal(t, want != "", exposed, page)
		}
	}
}

func TestWallKnowsTheUsersOwnWalls(t *testing.T) {
	detector, err := captcha.NewDetector(captcha.WithProvider(captcha.Provider{Name: "Shopgate"}, captcha.Marks{Elements: []string{"shopgate-puzzle"}}))
	require.NoError(t, err)
	page := captcha.Run{Ongoing: true, HTML: `<div id="shopgate-puzzle">Turn the picture</div>`}
	block, blocked := start(t, nil, agent.WithDetector(detector)).Wall(page)
	require.True(t, blocked)
	assert.Contains(t, block.Error(), "Blocked by Shopgate.")
	assert.NotEmpty(t, block.Evidence)

	_, blocked = start(t, nil, agent.WithDetector(nil)).Wall(page)
	assert.False(t, blocked)
}

func TestAPageCannotReplaceAKeyOrAddOneToTheHostsStore(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("NEW_TOTP", seed))
	run := start(t, store)
	assert.Contains(t, run.Enrol(setupPage(seed)), "{{secrets.NEW_TOTP}}")
	assert.Contains(t, run.Enrol(setupPage("JBSWY3DPEHPK3PXP")), "{{secrets.NEW_TOTP_2}}")
	assert.Len(t, store.List(), 1)
}

func TestAPasswordThatLooksLikeAKeyIsNotEnrolled(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.Set("PASSWORD", seed))
	assert.Equal(t, setupPage("••••"), start(t, store).Show(setupPage(seed)))
}

func TestAKeyThatMakesNoCodesIsMaskedAllTheSame(t *testing.T) {
	assert.Equal(t, "••••", start(t, nil).Show("otpauth://hotp/Shop?secret="+seed+"&counter=1"))
}

func TestAPageFullOfKeysIsMaskedButNotStoredWhole(t *testing.T) {
	var page strings.Builder
	for i := range 105 {
		fmt.Fprintf(&page, "otpauth://totp/x?secret=%c%c%s\n", 'A'+i/26, 'A'+i%26, seed[2:])
	}
	kept := 0
	shown := start(t, nil, agent.WithKeyKeeper(func(string, *totp.Key) { kept++ })).Show(page.String())
	assert.NotContains(t, shown, seed[2:])
	assert.Equal(t, 100, kept)
}

func TestAWallsEvidenceHoldsNoPartOfASecret(t *testing.T) {
	store := secret.NewStore()
	long := strings.Repeat("plum-otter-", 30)
	require.NoError(t, store.Set("TOKEN", long))
	run := start(t, store)

	steps := []string{"typed " + long}
	block, blocked := run.Wall(captcha.Run{Summary: "A reCAPTCHA challenge blocked the sign-in with " + long, Steps: steps})
	require.True(t, blocked)
	assert.Contains(t, block.Error(), "Blocked by Google reCAPTCHA.")
	assert.NotContains(t, fmt.Sprint(block, block.Evidence), "plum")
	assert.Equal(t, "typed "+long, steps[0], "the caller's run is unchanged")

	_, blocked = run.Wall(captcha.Run{Summary: "The password was wrong"})
	assert.False(t, blocked)
}
