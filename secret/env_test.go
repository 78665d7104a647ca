package secret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

func kinds(s *secret.Store) map[string]secret.Kind {
	kinds := map[string]secret.Kind{}
	for _, info := range s.List() {
		kinds[info.Name] = info.Kind
	}
	return kinds
}

func TestLoadEnvTellsKeysFromText(t *testing.T) {
	t.Setenv("LKTEST_PASSWORD", " a=b ")
	t.Setenv("LKTEST_ADMIN_TOTP", seed)
	t.Setenv("LKTEST_MFA", `"OTPAUTH://totp/x?secret=`+seed+`"`)
	t.Setenv("LKTESTING_OTHER", "not ours")
	for _, prefix := range []string{"LKTEST", "LKTEST_"} {
		s := secret.NewStore()
		require.NoError(t, s.LoadEnv(prefix))
		assert.Equal(t, map[string]secret.Kind{"PASSWORD": "text", "ADMIN_TOTP": "totp", "MFA": "totp"}, kinds(s))
		value, _ := s.Get("PASSWORD")
		assert.Equal(t, " a=b ", value.Reveal())
	}
}

func TestLoadEnvNamesEachBadVariableAndLoadsTheRest(t *testing.T) {
	t.Setenv("LKTEST_A_TOTP", "not a key: "+password)
	t.Setenv("LKTEST_EMPTY", "")
	t.Setenv("LKTEST_GOOD", "fine")
	s := secret.NewStore()
	err := s.LoadEnv("LKTEST")
	require.ErrorIs(t, err, totp.ErrInvalidKey)
	assert.ErrorContains(t, err, "LKTEST_A_TOTP")
	assert.ErrorContains(t, err, "LKTEST_EMPTY")
	assert.NotContains(t, err.Error(), password)
	assert.Equal(t, map[string]secret.Kind{"GOOD": "text"}, kinds(s))
}

func TestLoadEnvNeverTakesAReferenceForTheSecret(t *testing.T) {
	t.Setenv("LKOTHER", password)
	for value, refused := range map[string]bool{
		"$LKOTHER": true, "${LKOTHER}": true, "$(LKOTHER)": true, "%LKOTHER%": true, "op://ci/shop/password": true,
		"$LKUNSET": false, "pa$LKOTHER": false, "$LKOTHER!": false, "shop://ci": false,
	} {
		t.Setenv("LKTEST_PASSWORD", value)
		s := secret.NewStore()
		err := s.LoadEnv("LKTEST")
		_, stored := s.Get("PASSWORD")
		assert.Equal(t, refused, err != nil, value)
		assert.Equal(t, refused, !stored, value)
	}
}

func TestLoadEnvRefusesAnEmptyPrefix(t *testing.T) {
	for _, prefix := range []string{"", " ", "_"} {
		assert.ErrorContains(t, secret.NewStore().LoadEnv(prefix), "needs a prefix")
	}
}

func TestLoadEnvDoesNotUnbindASecret(t *testing.T) {
	t.Setenv("LKTEST_PASSWORD", password)
	s := secret.NewStore()
	require.NoError(t, s.Set("PASSWORD", "older", secret.OnlyAt("https://shop.example")))
	require.NoError(t, s.LoadEnv("LKTEST"))
	assert.Equal(t, []secret.Info{{Name: "PASSWORD", Kind: "text", Hint: "••••7731", Origins: []string{"https://shop.example"}}}, s.List())
}

func TestDetectTOTPKeysNeedsBothTheWordAndAKey(t *testing.T) {
	for name, tc := range map[string]struct {
		value string
		want  secret.Kind
	}{
		"X_TOTP_SECRET": {seed, secret.KindTOTP},
		"OTP":           {seed, secret.KindTOTP},
		"github.2fa":    {seed, secret.KindTOTP},
		"mfa-seed":      {seed, secret.KindTOTP},
		"STAGING_OTP":   {"424242", secret.KindText},
		"MFA_PASSWORD":  {password, secret.KindText},
		"HOTPOT_KEY":    {seed, secret.KindText},
		"PASSWORD":      {seed, secret.KindText},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("LKTEST_"+name, tc.value)
			loaded := secret.NewStore(secret.DetectTOTPKeys())
			set := loaded.Clone()
			require.NoError(t, loaded.LoadEnv("LKTEST"))
			require.NoError(t, set.Set(name, tc.value))
			assert.Equal(t, tc.want, kinds(loaded)[name])
			assert.Equal(t, tc.want, kinds(set)[name])

			plain := secret.NewStore()
			require.NoError(t, plain.LoadEnv("LKTEST"))
			assert.Equal(t, tc.want, kinds(plain)[name], "LoadEnv needs no option")
			require.NoError(t, plain.Set(name, tc.value))
			assert.Equal(t, secret.KindText, kinds(plain)[name], "Set does")
		})
	}
}

func TestADetectedKeyTypesItsCodeAndKeepsItsOrigin(t *testing.T) {
	s := secret.NewStore(secret.DetectTOTPKeys(), secret.WithTOTPOptions(totp.WithMinValidity(0)))
	require.NoError(t, s.Set("X_TOTP_SECRET", seed, secret.OnlyAt("https://shop.example")))
	typed, err := s.ExpandAt(t.Context(), "https://shop.example", "{{secrets.X_TOTP_SECRET}}")
	require.NoError(t, err)
	assert.Regexp(t, `^\d{6}$`, typed)
	_, err = s.Expand(t.Context(), "{{secrets.X_TOTP_SECRET}}")
	assert.ErrorIs(t, err, secret.ErrWrongOrigin)
}
