package vault_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
	"github.com/latchkey/latchkey/totp"
)

const (
	identityFile = "testdata/identity.txt"
	password     = "quince-heron-7731"
)

// sample is what testdata/v1.age holds.
func sample(t *testing.T) *secret.Store {
	t.Helper()
	s := secret.NewStore()
	require.NoError(t, s.Set("PASSWORD", password, secret.OnlyAt("https://shop.example", "http://*.test:8080")))
	require.NoError(t, s.Set("LINES", " é<&>\"\\\r\n\x00\u2028\n"))
	require.NoError(t, s.Set("NOT_UTF8", "caf\xe9\xff"))
	require.NoError(t, s.SetTOTP("OTP", "otpauth://totp/Big%20Shop:ana?secret=MFRGGZDFMZTWQ2LK&algorithm=SHA512&digits=8&period=45", secret.OnlyAt("https://shop.example")))
	require.NoError(t, s.SetTOTP("STEAM", "steam://ONSWG33OMQQGWZLZ"))
	return s
}

func assertSample(t *testing.T, path string, key vault.Key) {
	t.Helper()
	reveal := func(s *secret.Store) (values []string) {
		for _, info := range s.List() {
			value, _ := s.Get(info.Name)
			key, _ := s.TOTPKey(info.Name)
			values = append(values, value.Reveal(), key.RevealURI())
		}
		return values
	}
	got, err := vault.Load(path, key)
	require.NoError(t, err)
	assert.Equal(t, sample(t).List(), got.List())
	assert.Equal(t, reveal(sample(t)), reveal(got))
	assert.Equal(t, "•••• ••••", got.Scrubber().String(password+" MFRGGZDFMZTWQ2LK"))
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func write(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secrets.age")
	require.NoError(t, os.WriteFile(path, content, 0o644))
	return path
}

func parseKey(t *testing.T, text string) vault.Key {
	t.Helper()
	key, err := vault.ParseKey(text)
	require.NoError(t, err)
	return key
}

func testKey(t *testing.T) vault.Key { return parseKey(t, string(read(t, identityFile))) }

// encrypt makes a file for testKey with any content.
func encrypt(t *testing.T, content string) []byte {
	t.Helper()
	identities, err := age.ParseIdentities(bytes.NewReader(read(t, identityFile)))
	require.NoError(t, err)
	var file bytes.Buffer
	r, err := age.EncryptReader(strings.NewReader(content), identities[0].(*age.X25519Identity).Recipient())
	require.NoError(t, err)
	_, err = file.ReadFrom(r)
	require.NoError(t, err)
	return file.Bytes()
}

// Never rewrite this file: users have others like it.
func TestVersion1OpensForEver(t *testing.T) {
	assertSample(t, "testdata/v1.age", testKey(t))
}

func TestSaveKeepsEverythingUnderEachKindOfKey(t *testing.T) {
	hybrid, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	for name, key := range map[string]vault.Key{
		"identity":     testKey(t),
		"post-quantum": parseKey(t, hybrid.String()),
		"passphrase":   vault.Passphrase("a long passphrase"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := write(t, []byte("an older file"))
			require.NoError(t, vault.Save(path, sample(t), key))
			assert.NotContains(t, string(read(t, path)), "PASSWORD")
			assertSample(t, path, key)
		})
	}
}

func TestTheAgeCommandOpensAndRewritesAVault(t *testing.T) {
	program := testenv.Program(t, "age", "age")
	path := write(t, nil)
	require.NoError(t, vault.Save(path, sample(t), testKey(t)))
	content, err := exec.CommandContext(t.Context(), program, "--decrypt", "-i", identityFile, path).Output()
	require.NoError(t, err)
	assert.Contains(t, string(content), `"value": "`+password+`"`)

	edited := write(t, slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))))
	armored, err := exec.CommandContext(t.Context(), program, "--encrypt", "--armor", "-i", identityFile, edited).Output()
	require.NoError(t, err)
	assertSample(t, write(t, armored), testKey(t))
}

func TestLoadAppliesStoreOptions(t *testing.T) {
	s, err := vault.Load("testdata/v1.age", testKey(t), secret.WithTOTPOptions(totp.WithLedger(totp.DirLedger("")), totp.WithMinValidity(0)))
	require.NoError(t, err)
	_, err = s.Expand(t.Context(), "{{secrets.STEAM}}")
	assert.ErrorContains(t, err, "DirLedger")
}

func TestEachFaultHasItsOwnError(t *testing.T) {
	good := read(t, "testdata/v1.age")
	flipped := slices.Clone(good)
	flipped[len(flipped)-40] ^= 1
	const entry = `{"name":"A","kind":"text","value":"` + password + `"}`
	v1 := func(entries string) []byte { return encrypt(t, `{"version":1,"secrets":[`+entries+`]}`) }

	for name, tc := range map[string]struct {
		file []byte
		want error
	}{
		"empty":              {nil, vault.ErrDamaged},
		"cut short":          {good[:len(good)-1], vault.ErrDamaged},
		"one bit changed":    {flipped, vault.ErrDamaged},
		"never encrypted":    {[]byte(password + "\n"), vault.ErrDamaged},
		"another age file":   {encrypt(t, password), vault.ErrDamaged},
		"a repeated name":    {v1(entry + "," + entry), vault.ErrDamaged},
		"an unknown kind":    {v1(strings.Replace(entry, "text", "pin", 1)), vault.ErrDamaged},
		"a misspelled field": {v1(strings.Replace(entry, "{", `{"origin":["https://shop.example"],`, 1)), vault.ErrDamaged},
		"a newer version":    {encrypt(t, `{"version":2,"secrets":{"A":"`+password+`"}}`), vault.ErrNewerVersion},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := vault.Load(write(t, tc.file), testKey(t))
			require.ErrorIs(t, err, tc.want)
			assert.NotContains(t, err.Error(), password)
		})
	}

	_, err := vault.Load("testdata/missing.age", testKey(t))
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = vault.Load("testdata", testKey(t))
	assert.NotErrorIs(t, err, vault.ErrDamaged)
}

func TestAWrongKeySaysWhichKindIsNeeded(t *testing.T) {
	stranger, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	for _, key := range []vault.Key{parseKey(t, stranger.String()), vault.Passphrase("guess")} {
		_, err = vault.Load("testdata/v1.age", key)
		assert.ErrorIs(t, err, vault.ErrWrongKey)
		assert.ErrorContains(t, err, "needs the age identity")
	}

	recipient, err := age.NewScryptRecipient("right")
	require.NoError(t, err)
	recipient.SetWorkFactor(1)
	var file bytes.Buffer
	w, err := age.Encrypt(&file, recipient)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for _, key := range []vault.Key{testKey(t), vault.Passphrase("wrong")} {
		_, err = vault.Load(write(t, file.Bytes()), key)
		assert.ErrorIs(t, err, vault.ErrWrongKey)
		assert.ErrorContains(t, err, "needs the passphrase")
	}
}

func TestAnEmptyKeyIsRefused(t *testing.T) {
	path := write(t, []byte("an older file"))
	for want, key := range map[string]vault.Key{"no key": {}, "empty": vault.Passphrase("")} {
		assert.ErrorContains(t, vault.Save(path, sample(t), key), want)
		_, err := vault.Load(path, key)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, "an older file", string(read(t, path)))
}

func TestParseKeyReadsAnIdentityAsPasted(t *testing.T) {
	file := string(read(t, identityFile))
	line := strings.Split(file, "\n")[2] // below two comments
	for _, text := range []string{"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), ` "` + line + `" `, strings.ToLower(line)} {
		assertSample(t, "testdata/v1.age", parseKey(t, text))
	}
	for text, cause := range map[string]string{"": "not a whole", line[:60]: "not a whole", "age1qqqqqq": "public key"} {
		_, err := vault.ParseKey(text)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), line[20:30])
	}
	testenv.AssertHidden(t, parseKey(t, line), line[20:30])
	testenv.AssertHidden(t, vault.Passphrase(password), password)
	assert.Equal(t, "••••", vault.Passphrase(password).String())
}
