package agent_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

const stranger = "https://stranger.example"

func TestWhatHasNoOriginIsTypedOnlyOnTheRunsSites(t *testing.T) {
	store := newStore(t)
	require.NoError(t, store.Set("PIN", "4817", secret.OnlyAt("https://bank.example")))
	m := newMailRun(t, store, agent.WithSites("https://*.login.example"))
	m.read(t, inboxtest.Mail{Text: "Your code is 481207"})
	m.Show(setupPage(seed))
	m.Show(recoveryPage)

	for _, text := range []string{
		"{{secrets.USER}}", "{{mail.CODE_1}}", "{{secrets.NEW_TOTP}}", "{{secrets.NEW_PASSWORD}}", "{{secrets.RECOVERY_CODE_1}}",
	} {
		for _, frame := range []string{shop + "/login", "https://eu.login.example", "https://bank.example/"} {
			_, err := m.Type(t.Context(), frame, text)
			assert.NoError(t, err, "%s at %s", text, frame)
		}
		for _, frame := range []string{stranger + "/" + shop, "http://shop.example", "https://login.example", "about:srcdoc", ""} {
			typed, err := m.Type(t.Context(), frame, text)
			assert.ErrorIs(t, err, secret.ErrWrongOrigin, "%s at %s", text, frame)
			assert.Empty(t, typed)
		}
	}
	_, err := m.Type(t.Context(), shop, "{{secrets.PIN}}")
	assert.ErrorIs(t, err, secret.ErrWrongOrigin, "a site does not widen a bound secret")
}

func TestWithNoSiteNoCredentialIsTyped(t *testing.T) {
	run, err := agent.Start(t.Context(), nil)
	require.NoError(t, err)
	_, err = run.Type(t.Context(), shop, "{{secrets.NEW_PASSWORD}}")
	assert.ErrorIs(t, err, secret.ErrWrongOrigin)
	assert.ErrorContains(t, err, "agent.WithSites")

	typed, err := run.Type(t.Context(), "", "plain text")
	require.NoError(t, err)
	assert.Equal(t, "plain text", typed)
}

func TestAStarAllowsEverySiteButUnbindsNothing(t *testing.T) {
	run := start(t, newStore(t), agent.WithSites("*"))
	for _, frame := range []string{stranger, ""} {
		typed, err := run.Type(t.Context(), frame, "{{secrets.USER}}")
		require.NoError(t, err)
		assert.Equal(t, "wren-7", typed)
		_, err = run.Type(t.Context(), frame, "{{secrets.PASSWORD}}")
		assert.ErrorIs(t, err, secret.ErrWrongOrigin)
	}
}

func TestABadSiteMakesStartFail(t *testing.T) {
	for _, sites := range [][]string{nil, {""}, {"shop.example"}, {shop, shop + "/login"}} {
		_, err := agent.Start(t.Context(), nil, agent.WithSites(sites...))
		assert.Error(t, err, sites)
	}
}

// A failingLedger fails the test if a code is claimed.
type failingLedger struct{ t *testing.T }

func (l failingLedger) Claim(context.Context, string, time.Time) (bool, error) {
	l.t.Error("a code was spent")
	return true, nil
}

func TestARefusedTextSpendsNoCode(t *testing.T) {
	store := secret.NewStore(secret.WithTOTPOptions(totp.WithLedger(failingLedger{t})))
	require.NoError(t, store.SetTOTP("PHONE", seed))
	require.NoError(t, store.Set("PIN", "4817", secret.OnlyAt("https://bank.example")))
	run := start(t, store)
	for frame, text := range map[string]string{stranger: "{{secrets.PHONE}}", shop: "{{secrets.PHONE}}{{secrets.PIN}}"} {
		_, err := run.Type(t.Context(), frame, text)
		assert.ErrorIs(t, err, secret.ErrWrongOrigin)
	}
}

func TestACodeThatWasToldInClearIsTypedOnlyOnTheRunsSites(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("PHONE", seed))
	m := newMailRun(t, store, agent.WithClearMail())
	result, err := m.Tools()[1].Call(t.Context(), nil)
	require.NoError(t, err)
	var told struct{ Code string }
	require.NoError(t, json.Unmarshal([]byte(result), &told))

	for _, code := range []string{told.Code, m.read(t, inboxtest.Mail{Text: "Your code is 481207"}).Code} {
		assert.Equal(t, agent.Needs{Frame: true, Code: true}, m.Needs(code))
		_, err = m.Type(t.Context(), stranger, code)
		assert.ErrorIs(t, err, secret.ErrWrongOrigin)
		typed, err := m.Type(t.Context(), shop, code)
		require.NoError(t, err)
		assert.Equal(t, code, typed)
	}
}
