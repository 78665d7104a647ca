package vocab_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

func load(list string) (*vocab.Vocabulary, error) {
	return vocab.Load(fstest.MapFS{"words/xx.txt": {Data: []byte(list)}})
}

func rolesOf(v *vocab.Vocabulary, text string) (roles vocab.Role) {
	for _, hit := range v.NewScanner().Scan(nil, text, 0, len(text)) {
		roles |= hit.Role
	}
	return roles
}

func TestPhrasesMatchAsTheFormatSays(t *testing.T) {
	words, err := load("# A test\r\ncode: pin, *kode, 码\r\n\r\nverify: verif*, nov* heslo\ncode once: one time key\n" +
		"disown: if ... not\nneutral: bar kode\nlogin: giriş, всё, تأكيد, یک, it's, λόγος, ţările, código, mã, tac, 코드")
	require.NoError(t, err)
	for text, want := range map[string]vocab.Role{
		"Your PIN:":                vocab.Code,
		"p\u00adin1234":            vocab.Code,
		"PINを":                     vocab.Code,
		"pink spin 2pin":           0,
		"engangskode":              vocab.Code,
		"验证码是":                     vocab.Code,
		"Verification":             vocab.Verify,
		"unverified":               0,
		"nového hesla":             0,
		"nové heslo":               vocab.Verify,
		"One-Time\n key":           vocab.Code | vocab.Once,
		"if the pin is not":        vocab.Disown | vocab.Code,
		"if it is a knot":          0,
		"bar kode":                 vocab.Neutral,
		"GİRİŞ":                    vocab.Login,
		"GIRIŞ":                    vocab.Login,
		"все":                      vocab.Login,
		"تَاكيد":                   vocab.Login,
		"يك":                       vocab.Login,
		"it’s":                     vocab.Login,
		"ΛΌΓΟΣ":                    vocab.Login,
		"CODIGO":                   vocab.Login,
		"co\u0301digo":             vocab.Login,
		"\u110f\u1169\u1103\u1173": vocab.Login,
		"Ma\u0303":                 vocab.Login,
		"ma mà tác":                0,
		"țările":                   vocab.Login,
		"if " + strings.Repeat("far ", 20) + "not": 0,
	} {
		assert.Equal(t, want, rolesOf(words, text), text)
	}
}

func TestScanGivesOffsetsInTheText(t *testing.T) {
	const text = "pin, Código, pin"
	assert.Equal(t, []vocab.Hit{{Start: 5, End: 12, Role: vocab.Code}}, vocab.Default().NewScanner().Scan(nil, text, 3, 13))
}

func TestLoadNamesTheBadLine(t *testing.T) {
	_, err := load("code: pin\ncodes: otp")
	assert.ErrorContains(t, err, `words/xx.txt:2: unknown role "codes"`)
	_, err = load("code: pin,, otp")
	assert.ErrorContains(t, err, "words/xx.txt:1: an empty phrase")
}

// A phrase can be lost to a typing mistake, or to a longer phrase of another language.
func TestEveryBuiltInPhraseIsFound(t *testing.T) {
	names, err := filepath.Glob("words/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		list, err := os.ReadFile(name)
		require.NoError(t, err)
		for line := range strings.Lines(string(list)) {
			roles, phrases, ok := strings.Cut(line, ":")
			if !ok || line[0] == '#' {
				continue
			}
			sample, err := load(roles + ": sample")
			require.NoError(t, err)
			want := rolesOf(sample, "sample")
			for phrase := range strings.SplitSeq(phrases, ",") {
				text := strings.NewReplacer("*", "", "...", "x").Replace(strings.TrimSpace(phrase))
				assert.Equal(t, want, rolesOf(vocab.Default(), text)&want, "%s: %s: %s", name, roles, text)
			}
		}
	}
}
