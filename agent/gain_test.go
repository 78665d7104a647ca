package agent_test

import (
	"fmt"
	"net/http/cookiejar"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

const recoveryPage = "Your recovery codes\n1. 6351 7017\n2. 4549 2927\n3. 4044 1581\n"

// A keeper collects what a run has gained.
type keeper []agent.Kept

func (k *keeper) option() agent.Option {
	return agent.WithKeeper(func(kept []agent.Kept) { *k = append(*k, kept...) })
}

func mustType(t *testing.T, run *agent.Run, frame, text string) string {
	t.Helper()
	typed, err := run.Type(t.Context(), frame, text)
	require.NoError(t, err)
	return typed
}

func TestOnlyTheKeyWhoseCodeWasTypedIsKeptAndItIsBoundToThatSite(t *testing.T) {
	var kept keeper
	run := start(t, nil, kept.option(), agent.WithSites("https://other.example"))
	run.Show(setupPage("JBSWY3DPEHPK3PXP"))
	run.Show(setupPage(seed))
	_, err := run.Type(t.Context(), stranger, "{{secrets.NEW_TOTP}}")
	require.Error(t, err)
	assert.Empty(t, kept)

	for range 2 {
		mustType(t, run, shop+"/2fa", "{{secrets.NEW_TOTP_2}}")
	}
	require.Len(t, kept, 1)
	assert.Equal(t, "NEW_TOTP_2", kept[0].Name)
	assert.Equal(t, secret.KindTOTP, kept[0].Kind)
	assert.Equal(t, []string{shop}, kept[0].Origins)
	key, err := totp.Parse(kept[0].Value.Reveal())
	require.NoError(t, err)
	want, _ := totp.Parse(seed)
	assert.True(t, want.Equal(key))
}

func TestTheToolGivesNoCodeOfAnEnrolledKey(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("PHONE", "JBSWY3DPEHPK3PXP"))
	run := start(t, store)
	run.Show(setupPage(seed))
	_, err := run.Tools()[0].Call(t.Context(), []byte(`{"name": "NEW_TOTP"}`))
	assert.ErrorIs(t, err, secret.ErrNotFound)
}

func TestRecoveryCodesBecomePlaceholdersAndAreKeptOnce(t *testing.T) {
	var kept keeper
	run := start(t, newStore(t), kept.option(), agent.WithSites("https://other.example"))
	mustType(t, run, shop, "{{secrets.PASSWORD}}")
	for range 2 {
		shown := run.Show(recoveryPage)
		assert.Contains(t, shown, "1. {{secrets.RECOVERY_CODE_1}}\n2. {{secrets.RECOVERY_CODE_2}}\n3. {{secrets.RECOVERY_CODE_3}}\n")
		assert.Contains(t, shown, "stored and hidden")
		assert.Equal(t, shown, run.Show(shown), "what was shown teaches nothing more")
	}
	assert.Equal(t, "45492927", mustType(t, run, shop, "{{secrets.RECOVERY_CODE_2}}"))
	assert.Equal(t, "textbox: {{secrets.RECOVERY_CODE_2}}", run.Show("textbox: 45492927"))

	require.Len(t, kept, 3)
	assert.Equal(t, "40441581", kept[2].Value.Reveal())
	assert.Equal(t, []string{shop}, kept[2].Origins)
}

func TestRecoveryCodesAreMaskedHoweverASnapshotCutsThem(t *testing.T) {
	var kept keeper
	run := start(t, nil, kept.option())
	run.Enrol("Recovery codes\nQK4M 7XW2 PB8T\nZH6N 1VR5 CJ2D\nF9Y3 W7GS P4LE\nA2D8 K5UM N3XC\n")
	for _, shown := range []string{
		"QK4M 7XW2 PB8T ZH6N 1VR5 CJ2D F9Y3 W7GS P4LE A2D8 K5UM N3XC",
		"QK4M7XW2PB8TZH6N1VR5CJ2DF9Y3W7GSP4LEA2D8K5UMN3XC",
	} {
		assert.NotRegexp(t, "QK4M|PB8T|1VR5|N3XC", run.Show("- heading \"Recovery codes\"\n- generic: "+shown))
	}
	assert.Len(t, kept, 4)

	run = start(t, nil)
	const halves = "uid=1_1 heading \"Backup codes\"\nuid=1_2 %q\nuid=1_3 %q\nuid=1_4 %q\nuid=1_5 %q\nuid=1_6 %q\nuid=1_7 %q\n"
	assert.NotRegexp(t, `\d{4}`, run.Show(fmt.Sprintf(halves, "2816", "4093", "7350", "1928", "5641", "8207")))
	assert.Equal(t, "73501928", mustType(t, run, shop, "{{secrets.RECOVERY_CODE_2}}"))
	assert.Equal(t, "Founded in 1928", run.Show("Founded in 1928"))
}

func TestAMailsTemporaryPasswordBecomesAPlaceholderAndIsKept(t *testing.T) {
	for _, temporary := range []string{"Xk4mP9vQ", "t7#Lq!x2&Wd$", "Plum-48120735!"} {
		var kept keeper
		m := newMailRun(t, nil, kept.option())
		got := m.read(t, inboxtest.Mail{Subject: "Your account", Text: "Your temporary password is " + temporary + ". Sign in at " + shop})
		assert.Equal(t, "Your temporary password is {{secrets.TEMPORARY_PASSWORD}}. Sign in at "+shop, got.Text)
		assert.NotRegexp(t, "Xk4m|Lq!x|48120735|mail.CODE", got.whole)
		assert.Equal(t, temporary, mustType(t, m.Run, shop, "{{secrets.TEMPORARY_PASSWORD}}"))
		require.Len(t, kept, 1)
		assert.Equal(t, temporary, kept[0].Value.Reveal())
		assert.Equal(t, []string{shop}, kept[0].Origins)
	}
}

func TestAMailHasOneRecoveryCodeAsItsCodeAndSeveralAsSecrets(t *testing.T) {
	var kept keeper
	m := newMailRun(t, nil, kept.option())
	assert.Equal(t, "{{mail.CODE_1}}", m.read(t, inboxtest.Mail{Text: "Your account recovery code is 59231846"}).Code)
	assert.Empty(t, kept)
	assert.NotRegexp(t, "6351|4549|4044", m.read(t, inboxtest.Mail{Text: recoveryPage}).whole)
	assert.Len(t, kept, 3)
}

func TestANewPasswordIsStrongAndStaysTheSameWithinARun(t *testing.T) {
	store, seen := secret.NewStore(), map[string]bool{}
	for range 20 {
		var kept keeper
		run := start(t, store, kept.option())
		for _, text := range []string{"{{secrets.NEW_PASSWORD}}", "{{secrets.NEW_PASSWORD_2}}"} {
			assert.Contains(t, run.Instructions(), "- "+text+": a strong password")
			made := mustType(t, run, shop, text)
			for _, rule := range []string{`^[a-zA-Z].{15}$`, `[a-z]`, `[A-Z]`, `\d`, `\W`} {
				assert.Regexp(t, rule, made)
			}
			assert.False(t, seen[made])
			seen[made] = true
			assert.Equal(t, made, mustType(t, run, shop, text))
			assert.Equal(t, "••••", run.Show(made))
			assert.Equal(t, made, kept[len(kept)-1].Value.Reveal())
		}
		assert.Len(t, kept, 2)
	}
}

func TestTheHostsOwnNewPasswordIsNotReplaced(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.Set("NEW_PASSWORD", password))
	assert.Equal(t, password, mustType(t, start(t, store), shop, "{{secrets.NEW_PASSWORD}}"))
}

func TestARunEnrolsAtGiteaAndSignsInWithItsRecoveryKey(t *testing.T) {
	gitea := servers.StartGitea(t, inboxtest.New(t).SMTPAddr())
	var kept keeper
	run := start(t, nil, kept.option(), agent.WithSites(gitea.URL))
	typed := func(text string) []string { return []string{mustType(t, run, gitea.URL, text)} }
	newVisitor := func() *servers.GiteaVisitor {
		jar, _ := cookiejar.New(nil)
		v := &servers.GiteaVisitor{URL: gitea.URL, Jar: jar}
		require.NoError(t, v.Post("/user/login", url.Values{"user_name": {"wren"}, "password": typed("{{secrets.NEW_PASSWORD}}")}))
		return v
	}
	gitea.AddAdmin("wren", address, typed("{{secrets.NEW_PASSWORD}}")[0])

	v := newVisitor()
	require.NoError(t, v.Open("/user/settings/security/two_factor/enroll"))
	assert.Contains(t, run.Show(v.HTML), "{{secrets.NEW_TOTP}}")
	require.NoError(t, v.Post(v.Path, url.Values{"passcode": typed("{{secrets.NEW_TOTP}}")}))
	assert.Contains(t, run.Show(v.HTML), "({{secrets.RECOVERY_CODE_1}})")
	assert.Len(t, kept, 3, "the password, the key and the recovery key")

	v = newVisitor()
	require.NoError(t, v.Post("/user/two_factor/scratch", url.Values{"token": typed("{{secrets.RECOVERY_CODE_1}}")}))
	assert.Equal(t, "/user/settings/security", v.Path)
}
