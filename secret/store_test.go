package secret_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

const (
	password  = "quince-heron-7731"
	seed      = "MFRGGZDFMZTWQ2LKNNWG23TPOBYXE43U"
	otherSeed = "ONSWG33OMQQGWZLZEBXWMIDUMVZXI4ZB"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	m.Run()
}

// newStore holds the text PASSWORD and the key OTP.
func newStore(t *testing.T, opts ...secret.Option) *secret.Store {
	t.Helper()
	s := secret.NewStore(opts...)
	require.NoError(t, s.Set("PASSWORD", password))
	require.NoError(t, s.SetTOTP("OTP", seed))
	return s
}

func TestEachKindHasItsOwnGetter(t *testing.T) {
	s := newStore(t)
	value, ok := s.Get("PASSWORD")
	assert.True(t, ok)
	assert.Equal(t, password, value.Reveal())
	value, ok = s.Get("OTP")
	assert.False(t, ok)
	assert.Empty(t, value.Reveal())

	key, ok := s.TOTPKey("OTP")
	require.True(t, ok)
	assert.Contains(t, key.RevealURI(), seed)
	_, ok = s.TOTPKey("PASSWORD")
	assert.False(t, ok)
}

func TestListShowsNothingOfAKey(t *testing.T) {
	s := newStore(t)
	require.NoError(t, s.Set("A_PIN", "4471", secret.OnlyAt("HTTPS://Shop.example:443/", "http://*.test:8080")))
	assert.Equal(t, []secret.Info{
		{Name: "A_PIN", Kind: secret.KindText, Hint: "••••", Origins: []string{"https://shop.example", "http://*.test:8080"}},
		{Name: "OTP", Kind: secret.KindTOTP, Hint: "••••"},
		{Name: "PASSWORD", Kind: secret.KindText, Hint: "••••7731"},
	}, s.List())
}

func TestARefusedSetChangesNothing(t *testing.T) {
	s := newStore(t)
	before := s.List()
	assert.ErrorContains(t, s.Set("PASSWORD", ""), "secret PASSWORD: the value is empty")
	assert.ErrorContains(t, s.Set("PASSWORD", "another", secret.OnlyAt()), "no origin")
	assert.ErrorContains(t, s.Set("PASSWORD", "another", secret.OnlyAt("https://a.example", "b.example")), "origin 2")
	assert.ErrorIs(t, s.SetTOTP("OTP", "123456"), totp.ErrInvalidKey)
	for _, err := range []error{s.Set("swapped args!", "NAME"), s.SetTOTP("swapped args!", "NAME")} {
		require.ErrorContains(t, err, "a secret's name")
		assert.NotContains(t, err.Error(), "swapped")
	}
	assert.Equal(t, before, s.List())
}

func TestScrubberMasksEveryValueEverSet(t *testing.T) {
	s := secret.NewStore()
	scrubber := s.Scrubber()
	require.NoError(t, s.Set("A", "first-value"))
	require.NoError(t, s.Set("A", "second-value"))
	s.Delete("A")
	assert.Empty(t, s.List())
	assert.Equal(t, "•••• ••••", scrubber.String("first-value second-value"))
}

func TestScrubberMasksAKeyInEverySpelling(t *testing.T) {
	const uri = "otpauth://totp/Shop?secret=mfrg+gzdf+mztw+q2lk"
	s := secret.NewStore()
	require.NoError(t, s.SetTOTP("OTP", uri))
	for _, form := range []string{uri, "MFRGGZDFMZTWQ2LK", "mfrggzdfmztwq2lk", "MFRG GZDF MZTW Q2LK", "mfrg-gzdf-mztw-q2lk"} {
		assert.Equal(t, "<••••>", s.Scrubber().String("<"+form+">"))
	}

	mistyped := "0" + otherSeed[1:]
	require.Error(t, s.SetTOTP("OTP", mistyped))
	require.Error(t, s.SetTOTP("OTP", "204816"))
	assert.Equal(t, "•••• 204816", s.Scrubber().String(mistyped+" 204816"))
}

func TestCloneSharesOnlyTheScrubber(t *testing.T) {
	s := newStore(t)
	clone := s.Clone()
	require.NoError(t, clone.Set("EXTRA", "only-in-the-clone"))
	assert.Len(t, clone.List(), 3)
	assert.Len(t, s.List(), 2)
	assert.Equal(t, "••••", s.Scrubber().String("only-in-the-clone"))
}

func TestStoreNeverPrints(t *testing.T) {
	s := newStore(t)
	require.Equal(t, "••••", s.Scrubber().String(password))
	tool, _ := s.TOTPTool()
	testenv.AssertHidden(t, s, password[:6], seed[:8], strings.ToLower(seed[:8]))
	testenv.AssertHidden(t, tool, password[:6], seed[:8])
	assert.Equal(t, "••••", s.String())
}

func TestStoreServesManyGoroutines(t *testing.T) {
	s := secret.NewStore()
	var users sync.WaitGroup
	for i := range 20 {
		users.Go(func() {
			name, value := fmt.Sprint("N", i), fmt.Sprintf("value-%02d", i)
			assert.NoError(t, s.Set(name, value))
			got, err := s.Expand(t.Context(), "{{secrets."+name+"}}")
			assert.NoError(t, err)
			assert.Equal(t, value, got)
			assert.Equal(t, "••••", s.Scrubber().String(got))
			assert.NotEmpty(t, s.List())
			s.Delete(name)
		})
	}
	users.Wait()
}
