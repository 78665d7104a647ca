package mailpit

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAURLIsTakenAsItIsPasted(t *testing.T) {
	for pasted, want := range map[string]string{
		"\uFEFF \"http://localhost:8025/\"\r\n":        "http://localhost:8025",
		"HTTP://localhost:8025//":                      "http://localhost:8025",
		"localhost:8025":                               "http://localhost:8025",
		"mailpit":                                      "http://mailpit:8025",
		"127.0.0.1":                                    "http://127.0.0.1:8025",
		"[::1]":                                        "http://[::1]:8025",
		"mail.example.com/pit":                         "https://mail.example.com/pit",
		"mail.example.com:443":                         "https://mail.example.com:443",
		"http://mailpit":                               "http://mailpit",
		"http://h:1/view/4oRBnPtCXgAqZniRhzLNmS":       "http://h:1",
		"http://h:1/pit/view/latest?embed=1#top":       "http://h:1/pit",
		"http://h:1/pit/search?q=to:ann@example.com":   "http://h:1/pit",
		"http://h:1/api/":                              "http://h:1",
		"http://h:1/api/v1/":                           "http://h:1",
		"http://h:1/api/mail/api/v1/messages?limit=50": "http://h:1/api/mail",
	} {
		root, user, err := parseURL(pasted)
		require.NoError(t, err, pasted)
		assert.Equal(t, want, root.String())
		assert.Nil(t, user)
	}
}

func TestAPasswordMayStandAsItIsTyped(t *testing.T) {
	for _, password := range []string{"p@ss", "a/b?c#d", "100%", "a:b c", "pä\\ß[]", "a://b", "a+b"} {
		for _, scheme := range []string{"http://", ""} {
			root, user, err := parseURL(scheme + "ann@example.com:" + password + "@h:1/pit")
			require.NoError(t, err, password)
			assert.Equal(t, "http://h:1/pit", root.String())
			assert.Equal(t, url.UserPassword("ann@example.com", password), user)
		}
	}
}

func TestAnyPasswordMayBePercentEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := url.UserPassword("ann", rapid.String().Draw(t, "password"))
		_, user, err := parseURL("https://" + want.String() + "@h")
		require.NoError(t, err)
		assert.Equal(t, want, user)
	})
}

func TestABadURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for pasted, want := range map[string]string{
		" ":                        "is empty",
		"smtp://ann:sesame@h:1025": "must start with http",
		"http://ann:sesame":        "is not a URL",
		"http://ann:sesame@":       "is not a URL",
		"http://ann:sesame@h:":     "is not a URL",
		"http://ann:sesame@h:0":    "port",
		"http://ann:12/sesame@h":   "two ways",
	} {
		_, _, err := parseURL(pasted)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "sesame")
	}
}
