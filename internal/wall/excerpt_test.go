package wall

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestSecretsAreLeftOut(t *testing.T) {
	for line, want := range map[string]string{
		"at https://app.test/in?next=otter now":            "at https://app.test/in now",
		"at https://app.test/in?otter":                     "at https://app.test/in",
		"at https://app.test:8443/in?mail=qa@otter.test&t": "at https://app.test:8443/in",
		"at /in?t=otter now":                               "at /in now",
		"at https://app.test/in#otter":                     "at https://app.test/in",
		"at https://app.test/in;jsessionid=otter":          "at https://app.test/in",
		"at https://qa:otter@app.test/in":                  "at https://app.test/in",
		"at https://otter@app.test/in":                     "at https://app.test/in",
		"at https://qa:ot@t/er@app.test/in":                "at https://app.test/in",
		"at https://qa:ot?ter@app.test/in now":             "at https://… now",
		"cut at https://qa:ott":                            "cut at https://…",
		`at https:\/\/qa:otter@app.test\/in`:               `at https:\/\/app.test\/in`,
		"at qa:otter@app.test/in":                          "at app.test/in",
		"at https%3A%2F%2Fqa%3Aotter%40app.test%3Fotter":   "at https%3A%2F%2Fapp.test",
		"sent Cookie: a=otter; b=otter":                    "sent Cookie …",
		`{"set-cookie":["otter"]}`:                         `{"set-cookie …`,
		"the cookie session is otter":                      "the cookie …",
		"Authorization: Bearer otter":                      "Authorization …",
		`with sid=otter; pref="ot ter"`:                    "with sid=…; pref=…",
		"with /magic/k3v9q2m7xwk3v9q2m7xwaa/go":            "with /magic/…/go",
		"with known-value, and yes":                        "with …, and yes",
	} {
		assert.Equal(t, want, newQuoter([]string{"known-", "known-value", "yes"}).around(line, ""), line)
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, line := range []string{
		`It asked "Are you a robot?" at https://app.test:8443/in`,
		"After the cookie banner, a captcha opened",
	} {
		assert.Equal(t, line, newQuoter(nil).around(line, ""))
	}
}

func TestLongLinesAreCutAroundTheFocus(t *testing.T) {
	filler := strings.Repeat("größer ", 100)
	for _, line := range []string{"captcha " + filler, filler + "captcha " + filler, filler + "\x00\xffcaptcha"} {
		got := newQuoter(nil).around(line, "captcha")
		assert.Contains(t, got, "captcha")
		assert.Contains(t, got, "…")
		assert.True(t, utf8.ValidString(got))
		assert.Equal(t, maxExcerpt, utf8.RuneCountInString(got))
	}
}
