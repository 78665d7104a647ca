package artifact_test

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub/artifact"
)

const token = "k3Jx9QmZ27vLp0Ws"

func TestTheRunsCredentialsAreMaskedEverywhere(t *testing.T) {
	for name, source := range map[string]string{
		"Cookie":              `{"headers":[{"name":"Cookie","value":"lang=en; a=TOKEN"}]}`,
		"Set-Cookie":          `{"headers":[{"value":"lang=en\na=\"TOKEN\"; Path=/; HttpOnly","name":"set-cookie"}]}`,
		"Authorization":       `{"headers":[{"name":"AUTHORIZATION","value":"Bearer TOKEN"}]}`,
		"without a scheme":    `{"headers":[{"name":"Proxy-Authorization","value":"TOKEN"}]}`,
		"a Basic password":    `{"headers":[{"name":"Authorization","value":"Basic ` + encoded("ada:"+token) + `"}]}`,
		"a map of headers":    `{"headers":{"accept":"*/*","authorization":"Token TOKEN"}}`,
		"a map of lists":      `{"Set-Cookie":["lang=en","a=TOKEN"]}`,
		"a storage state":     "\ufeff{\r\n \"cookies\": [\r\n  {\r\n   \"name\": \"a\",\r\n   \"size\": {\"name\": 1},\r\n   \"value\": \"TOKEN\"\r\n  }\r\n ]\r\n}",
		"local storage":       `{"origins":[{"localStorage":[{"name":"accessToken","value":"TOKEN"}]}]}`,
		"a percent-encoded":   `{"cookies":[{"name":"a","value":"%6B3Jx9QmZ27vLp0Ws"}]}`,
		"after a comment":     "// saved\n" + `{"cookies":[{"name":"a","expires":NaN,"value":"TOKEN"}]}`,
		"after a broken line": "{\"a\":[\"cut\n" + `{"cookies":[{"name":"a","value":"TOKEN"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, "a.log", "lang=en "+token, "z.zip", zipOf(t, "source", strings.ReplaceAll(source, "TOKEN", token)))
			assert.Empty(t, clean(t, artifact.RegisteredOnly()).Findings)

			s := scrubber()
			_, err := cleanWith(t, s)
			require.NoError(t, err)
			assert.Equal(t, "lang=en ••••", read(t, "a.log"))
			assert.Contains(t, unzip(t, read(t, "z.zip"))["source"], "••••")
			assert.Equal(t, token, s.String(token), "the caller's Scrubber learns nothing")
			assert.Empty(t, clean(t).Findings)
		})
	}
}

func TestCredentialsAreFoundOnAnyLineOfALongTrace(t *testing.T) {
	var trace, want strings.Builder
	for i := range 200 {
		filler := strings.Repeat(`{"type":"log","message":"waiting"}`+"\n", i*i%97)
		const request = `{"url":"/%s","headers":[{"value":"Bearer %s","name":"Authorization"}]}` + "\n"
		fmt.Fprintf(&trace, filler+request, strings.Repeat("x", i*37), fmt.Sprint("t0k-", i, "-end"))
		fmt.Fprintf(&want, filler+request, strings.Repeat("x", i*37), "••••")
	}
	assert.Zero(t, strings.Compare(want.String(), cleaned(t, nil, trace.String())), "too long to print")
}

func TestEveryCookieOfASiteThatRenewsThemIsMasked(t *testing.T) {
	const count = 1500 // more than are looked for in all their forms
	var har, log strings.Builder
	for value := range slices.Chunk([]byte(noise(18*count)), 18) {
		cookie := base64.StdEncoding.EncodeToString(value)
		fmt.Fprintf(&har, `{"cookie":"sid=%s"}`+"\n", cookie)
		fmt.Fprintln(&log, cookie, url.QueryEscape(cookie))
	}
	folder(t, "a.har", har.String(), "log", log.String())
	assert.False(t, clean(t).Leaks())
	assert.Equal(t, count, strings.Count(read(t, "log"), "•••• ••••\n"))
}

func TestOtherNamesAndValuesAreNotCredentials(t *testing.T) {
	folder(t, "a.har", `{"cookies":[],"headers":[{"name":"ETag","value":"`+token+`"}],"localStorage":[{"name":"build","value":"`+token+`"}]}`)
	assert.Empty(t, clean(t).Findings)
}

func cookieIsMasked(t *testing.T, cookie string) bool {
	t.Helper()
	har := fmt.Sprintf(`{"name":"Cookie","value":%q}`, cookie)
	return cleaned(t, nil, har) != har
}

func TestShortAndPlainCookiesAreLeft(t *testing.T) {
	for _, cookie := range []string{
		"lang=en", "sid=a1b2c3", "locale=zh-Hant-TW", "theme=dark_mode", "tz=America/Los_Angeles", "tz=Europe%2FBerlin",
		"session=deleted", "auth_state=authenticated", "view=compactListView", "screen=1920x1080", "version=10.24.113",
		"last_login=1798280376193", "seen=2031-05-17T10:00:00.000Z", "login_next=/account/settings", "consent=necessary,analytics",
		"next-auth.callback-url=http%3A%2F%2F127.0.0.1%3A3000%2Fhome", "city=東京都千代田区丸の内", "flag",
		"sidebar=expanded_by_default",
	} {
		assert.False(t, cookieIsMasked(t, cookie), cookie)
	}
}

func TestRandomCookiesAreMaskedWhateverTheirName(t *testing.T) {
	for _, cookie := range []string{"sid=abc12345", "session=correct-horse-battery", "a=73019462850173946285", "a=qwhzkvbnrtplmxcdfgjsyaeu"} {
		assert.True(t, cookieIsMasked(t, cookie), cookie)
	}

	random := rand.NewChaCha8([32]byte{})
	uuid := func(b []byte) string { return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]) }
	var log strings.Builder
	for _, encode := range []func([]byte) string{
		hex.EncodeToString, base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, base32.StdEncoding.EncodeToString, uuid,
	} {
		for range 100 {
			value := make([]byte, 16)
			_, _ = random.Read(value)
			fmt.Fprintf(&log, `{"cookie":"a=%s"}`+"\n", encode(value))
		}
	}
	assert.Equal(t, strings.Repeat(`{"cookie":"a=••••"}`+"\n", 500), cleaned(t, nil, log.String()))
}

func TestOnlyTheRandomPartsOfARecordAreLearned(t *testing.T) {
	const page = "http://127.0.0.1:43551/account/settings"
	record := url.PathEscape(`{"access_token":"` + token + `","kind":"bearer","last_page":"` + page + `"}`)
	folder(t, "a.har", `{"cookie":"auth=`+record+`"}`, "log", "bearer "+token+" at "+page)
	clean(t)
	assert.Equal(t, "bearer •••• at "+page, read(t, "log"))
	assert.NotContains(t, read(t, "a.har"), token)
}

func TestACookieWithASecretInsideIsMaskedWhole(t *testing.T) {
	assert.JSONEq(t, `{"cookie":"a=••••"}`, cleaned(t, scrubber(), `{"cookie":"a=7f3a`+password+`:9c1e"}`))
	assert.JSONEq(t, `{"cookie":"a=••••"}`, cleaned(t, scrubber(), `{"cookie":"a=`+encoded(gzipOf(t, token+password))+`"}`))
}
