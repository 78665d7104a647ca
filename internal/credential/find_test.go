package credential_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/scrub"
)

// contexts are texts in which VALUE is a credential, and nothing else is.
var contexts = map[credential.Kind][]string{
	credential.Cookie: {
		"  - cookie: lang=en; a=VALUE; theme=dark\n  - accept: */*",
		"\x1b[2m    - cookie: a=VALUE\x1b[22m\n",
		"< Set-Cookie: a=VALUE; Path=/; Expires=Wed, 21 Oct 2031 07:28:00 GMT; HttpOnly\r\n",
		"- set-cookie:a=VALUE; Path=/\n",
		`curl -H 'Cookie: a=VALUE' http://localhost:3000/`,
		`* Added cookie a="VALUE" for domain localhost, path /, expire 0`,
		"#HttpOnly_localhost\tFALSE\t/\tFALSE\t0\ta\tVALUE\n",
		"### Result\na=VALUE (domain: localhost, path: /)\nlang=en (domain: localhost, path: /)",
		`{"headers":[{"name":"Cookie","value":"lang=en; a=VALUE"}]}`,
		`{"headers":[{"value":"lang=en\na=\"VALUE\"; Path=/; HttpOnly","name":"set-cookie"}]}`,
		`{"Set-Cookie":["lang=en; Path=/","a=VALUE"]}`,
		`map[Accept:[*/*] Cookie:[a=VALUE]]`,
		"{\r\n \"cookies\": [\r\n  {\r\n   \"name\": \"a\",\r\n   \"size\": {\"name\": 1},\r\n   \"value\": \"VALUE\"\r\n  }\r\n ]\r\n}",
		`[{"name":"a","value":"VALUE","domain":"localhost","path":"/"}]`,
		`[{"domain":"localhost","httpOnly":true,"name":"a","path":"/","value":"VALUE"}]`,
		"[\n  {\n    name: \x1b[32m'a'\x1b[39m,\n    value: \x1b[32m'VALUE'\x1b[39m,\n    domain: \x1b[32m'localhost'\x1b[39m\n  }\n]",
		`{"cookies":{"lang":"en","a":"VALUE"}}`,
		`document.cookie = "a=VALUE; path=/"`,
	},
	credential.Authorization: {
		"> Authorization: Bearer VALUE\r\n> Accept: */*\r\n",
		"\x1b[1mAuthorization\x1b[0m: token VALUE\n",
		`2031-05-17T10:00:00Z {"headers":{"accept":"*/*","authorization":"Token VALUE"}}`,
		`{"name":"Proxy-Authorization","value":"VALUE"}`,
		`{"key": "Authorization", "value": "Bearer VALUE", "type": "text"}`,
		`[('Authorization', 'Bearer VALUE')]`,
		`sent Bearer VALUE to the API`,
	},
	credential.Stored: {
		`{"localStorage":[{"name":"accessToken","value":"VALUE"}]}`,
		`{"localStorage":[{"name":"app","value":"{\"theme\":\"dark\",\"user\":{\"refreshToken\":\"VALUE\"}}"}]}`,
		`{"localStorage":[{"name":"app","value":"{\"t\":\"VALUE\"}"}]}`,
		`{"localStorage":[{"name":"auth.state","value":"VALUE"}]}`,
		`{"indexedDB":[{"name":"db","stores":[{"name":"s","records":[{"key":"current","value":{"access":"VALUE"}}]}]}]}`,
		`{"indexedDB":[{"stores":[{"records":[{"valueEncoded":{"o":[{"k":"idToken","v":"VALUE"}],"id":1}}]}]}]}`,
	},
	credential.Token: {
		"X-Api-Key: VALUE\n", "x-auth-token:VALUE", "PRIVATE-TOKEN: VALUE", "API key: VALUE.",
		`{"expires_in":3600,"refresh_token":"VALUE"}`,
		"{\n  \"client_secret\":\n    \"VALUE\"\n}",
		"grant_type=refresh_token&refresh_token=VALUE&scope=all",
		"Page URL: http://localhost:3000/cb#access_token=VALUE&token_type=bearer",
		`{"key":"X-Api-Key","value":"VALUE"}`,
		`{"credentials":[{"rpId":"localhost","privateKey":"VALUE","signCount":0}]}`,
		`<input type="hidden" name="csrfmiddlewaretoken" value="VALUE">`,
		`<apiKey>VALUE</apiKey>`, `{'password' => 'VALUE'}`, `user[password]=VALUE&commit=1`,
		"deploy --api-token VALUE --force", "export GITHUB_TOKEN=VALUE\n", "- name: API_TOKEN\n  value: VALUE\n",
	},
}

// harmless are texts that hold no credential, whatever VALUE is.
var harmless = []string{
	"Cookie: auth_host=localhost:3000; keyboard=us-international; author=Christopher Nolan",
	"auth_host=localhost:3000 keyboard=us-international author=Christopher Nolan",
	`{"localStorage":[{"name":"author","value":"Christopher Nolan"},{"name":"auth_host","value":"localhost:3000"},{"name":"build","value":"VALUE"}]}`,
	"Cookie: lang=en; sid=a1b2c3; locale=zh-Hant-TW; theme=dark_mode; tz=America/Los_Angeles; zone=Europe%2FBerlin; session=deleted",
	"Cookie: auth_state=authenticated; view=compactListView; screen=1920x1080; version=10.24.113; last_login=1798280376193; flag",
	"Cookie: seen=2031-05-17T10:00:00.000Z; login_next=/account/settings; consent=necessary,analytics; sidebar=expanded_by_default",
	"Cookie: next-auth.callback-url=http%3A%2F%2F127.0.0.1%3A3000%2Fhome; city=東京都千代田区丸の内",
	`{"cookies":[],"headers":[{"name":"ETag","value":"VALUE"},{"name":"Sec-WebSocket-Key","value":"VALUE"}]}`,
	`{"cookies":[{"name":"lang","value":"en"}],"request":"VALUE"}`,
	`{"key":"VALUE","nextPageToken":"VALUE","publicKey":"VALUE","token_id":"VALUE","monkey":"VALUE","tokenizer":"VALUE"}`,
	`{token:e.token,password:"password",secret:t.secret2||n.a1b,apiKey:this._options.apiKey,authorization:r.headers.authorization}`,
	`const token=getAuthenticationTokenFromCache(e),password=process.env.E2E_PASSWORD,secret=sha256Hex1234(x);`,
	`{"password":"Mot de passe","token":"{{secrets.API_TOKEN2}}","secret":"${SECRET_123}","apiKey":"<your-key-123>","auth_token":"********"}`,
	`autocomplete="current-password" password: required token_type=bearer tokens: 1234567890 secret: my-tls-secret-2`,
	"Authorization: Bearer ••••\nAuthorization: required\nAuthorization: Bearer undefined\nWWW-Authenticate: Bearer realm=\"api\"",
	"--- PASS: TestSignIn2FA/with_key_1 (0.01s)\nPASS: tests/login2.spec.ts\nPWD=/home/runner/work/shop2",
	"commit VALUE\n    Refresh the token before the session ends",
	"sk-learn-compatible-estimators npm_config_user_agent_string hf_hub_download_with_retries ASIAPACIFICREGIONONE",
	"postgres://postgres:postgres@localhost:5432/test http://localhost:3000/a@b git@example.com:a/b.git",
	"-----BEGIN PUBLIC KEY-----\nVALUEVALUE\n-----END PUBLIC KEY-----",
}

func randomBytes(random *rand.Rand, n int) []byte {
	raw := make([]byte, n)
	for i := range raw {
		raw[i] = byte(random.UintN(256))
	}
	return raw
}

func randomToken(random *rand.Rand) string {
	encoders := []func([]byte) string{hex.EncodeToString, base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString}
	return encoders[random.IntN(len(encoders))](randomBytes(random, 16+random.IntN(24)))
}

func inJSON(text string) string {
	encoded, _ := json.Marshal(map[string]string{"message": text})
	return string(encoded)
}

// wrappings are what reporters and loggers do to a text.
var wrappings = map[string]func(string) string{
	"as it is":         func(text string) string { return text },
	"after other text": func(text string) string { return strings.Repeat("all is well ", 800) + "\n" + text + "\nbye" },
	"in JSON":          inJSON,
	"twice in JSON":    func(text string) string { return inJSON(inJSON(text)) },
	"in XML":           func(text string) string { return "<failure>" + html.EscapeString(text) + "</failure>" },
	"in JSON in HTML":  func(text string) string { return `<div data-log="` + html.EscapeString(inJSON(text)) + `">` },
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func TestCredentialsAreFoundByTheirContext(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for kind, texts := range contexts {
		for _, context := range texts {
			for how, wrap := range wrappings {
				for range 10 {
					token := randomToken(random)
					text := wrap(strings.ReplaceAll(context, "VALUE", token))
					if !assert.Equal(t, []string{token}, distinct(credential.Values(text)), "%q %s", context, how) {
						break
					}
					found := credential.Find([]byte(text))[0]
					if !assert.Equal(t, kind, found.Kind, "%q %s", context, how) || !assert.Equal(t, token, text[found.Start:found.End], "%q %s", context, how) {
						break
					}
				}
			}
		}
	}
}

func TestHarmlessValuesAreLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, text := range harmless {
		for how, wrap := range wrappings {
			assert.Empty(t, credential.Values(wrap(strings.ReplaceAll(text, "VALUE", randomToken(random)))), "%q %s", text, how)
		}
	}
}

// console returns what a Writer makes of text that comes in pieces of the given size.
func console(t *testing.T, text string, size int) string {
	t.Helper()
	var out bytes.Buffer
	w := credential.NewWriter(&out, scrub.New(nil), nil)
	for piece := range slices.Chunk([]byte(text), size) {
		_, err := w.Write(piece)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestAConsoleMasksACredentialHoweverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, texts := range contexts {
		for _, context := range texts {
			if strings.HasPrefix(context, "### Result") {
				continue // a tool's answer, which says only afterwards that the value is a cookie
			}
			for _, size := range []int{1, 7, 4096} {
				text := strings.ReplaceAll(context, "VALUE", randomToken(random))
				assert.Equal(t, strings.ReplaceAll(context, "VALUE", scrub.Mask), console(t, text, size), fmt.Sprint(size))
			}
		}
	}
}
