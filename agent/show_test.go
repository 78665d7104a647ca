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
	for i := range 150 {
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
