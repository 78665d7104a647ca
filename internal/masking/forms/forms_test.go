package forms_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/masking/forms"
)

func texts(secret forms.Secret) []string {
	var texts []string
	for _, form := range secret.Forms {
		texts = append(texts, form.Text)
	}
	return texts
}

func TestBlanksAreNoPartOfASecret(t *testing.T) {
	assert.Empty(t, forms.All(" \r\n\t").Forms)
	assert.Equal(t, []forms.Form{{Text: "a b"}}, forms.Literal("\ufeff a b\r\n").Forms)
}

func TestOnlyAnAddressIgnoresCase(t *testing.T) {
	for secret, want := range map[string]bool{
		"qa+7@mail.example":             true,
		"Jürgen@bücher.example":         true,
		"qa@mail.xn--p1ai":              true,
		"P@ssw0rd":                      false,
		"Winter@2031.1":                 false,
		"postgres://app:pw@db.internal": false,
	} {
		assert.Equal(t, want, forms.Literal(secret).Forms[0].Style.Has(forms.AnyCase), secret)
	}
	assert.Contains(t, texts(forms.All("Q@X.io")), "7140782e696f", "encoded in lower case")
}

func TestOnlyTellingLinesStandAlone(t *testing.T) {
	all := texts(forms.Literal("{\n  \"keys\": [\n    \"wren-3318\"\n  ],\n  \"v\": 2\n}"))
	assert.Subset(t, all, []string{`"wren-3318"`, `"v": 2`, `{"keys":["wren-3318"],"v":2}`})
	for _, line := range []string{"{", `"keys": [`, "],"} {
		assert.NotContains(t, all, line)
	}

	all = texts(forms.Literal("-----BEGIN KEY-----\nd3Jlbg==\n========\n-----END KEY-----"))
	assert.Contains(t, all, "d3Jlbg==")
	assert.NotContains(t, all, "-----BEGIN KEY-----")
	assert.NotContains(t, all, "========")
}

func TestShortSecretsHaveFewerForms(t *testing.T) {
	assert.Equal(t, []forms.Form{{Text: "a!"}}, forms.All("a!").Forms)
	assert.Equal(t, []forms.Form{{Text: "ab!", Style: forms.Escaped | forms.Wrapped}}, forms.All("ab!").Forms)

	pin := texts(forms.All("2468"))
	assert.Subset(t, pin, []string{"32343638", "50 52 54 56", "MjQ2OA=="})
	assert.NotContains(t, pin, "MjQ2O", "five base64 digits occur by chance")
}

func TestQuotesAndBackslashesAreDoubledThroughout(t *testing.T) {
	assert.Subset(t, texts(forms.All(`"a"\'b\`)), []string{`"a"\\'b\\`, `"a""\'b\`, `"a"\\\\''b\\\\`})
}

func TestBase64OfEscapedTextAndInTheURLAlphabet(t *testing.T) {
	assert.Subset(t, texts(forms.All("é>>>?")), []string{
		"w6k+Pj4/", "w6k-Pj4_",
		"XHUwMGU5Pj4+Pw==", // \u00e9>>>?
		"JUMzJUE5JTNFJTNFJTNFJTNG",
	})
}
