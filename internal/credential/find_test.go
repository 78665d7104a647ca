package credential_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html"
	"io/fs"
	"maps"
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
		`Authorization: Digest username="ada", realm="shop", uri="/a", response="VALUE"`,
		"Authorization: Token token=VALUE\n",
	},
	credential.Stored: {
		`{"localStorage":[{"name":"accessToken","value":"VALUE"}]}`,
		`{"localStorage":[{"name":"app","value":"{\"theme\":\"dark\",\"user\":{\"refreshToken\":\"VALUE\"}}"}]}`,
		`{"localStorage":[{"name":"app","value":"{\"t\":\"VALUE\"}"}]}`,
		`{"localStorage":[{"name":"auth.state","value":"VALUE"}]}`,
		`{"indexedDB":[{"name":"db","stores":[{"name":"s","records":[{"key":"current","value":{"access":"VALUE"}}]}]}]}`,
		"{\"indexedDB\":[{\"records\":[{\"valueEncoded\": [\n  \"o\",\n  \"accessToken\",\n  \"VALUE\"\n]}]}]}",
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
		`<meta name="csrf-token" content="VALUE">`, `{"session_id":"VALUE"}`,
		`http.Header{"X-Api-Key":[]string{"VALUE"}}`, `{b'x-auth-token': b'VALUE'}`,
		`{"type":"apikey","apikey":[{"key":"value","value":"VALUE","type":"string"}]}`,
		`<apiKey>VALUE</apiKey>`, `{'password' => 'VALUE'}`, `user[password]=VALUE&commit=1`,
		"GET /callback?state=1&code=VALUE HTTP/1.1", "SMTP_PASS=VALUE\n", "Your new API key is VALUE.\n",
		"Content-Disposition: form-data; name=\"refresh_token\"\r\n\r\nVALUE\r\n--b--",
		"deploy --api-token VALUE --force", "export GITHUB_TOKEN=VALUE\n", "- name: API_TOKEN\n  value: VALUE\n",
	},
}

// harmless are texts that hold no credential, whatever VALUE is.
var harmless = []string{
	"Cookie: auth_host=localhost:3000; keyboard=us-international; author=Christopher Nolan",
	"auth_host=localhost:3000 keyboard=us-international author=Christopher Nolan",
	"X-Session-Id: VALUE\n",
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
	`{"msg":"access token refreshed","trace_id":"VALUE"} {"sessionId":"0b9f6c1e-5d2a-4c7b-9e31-7a40c8d2f615","session_id":20310517,"code":"VALUE"}`,
	`{"password":"Wachtwoord","new_password":"Passwortschutz","old_password":"forgotPassword"} <meta name="token-type" content="VALUE">`,
	`{password:"#password2",pass:"test--pass---C1Mk7",newPassword:"Password*",fields:["password1","password2"],own_pass:!!ownPass}`,
	`{"localStorage":[{"name":"cart","value":"{\"sku\":\"iPhone14Pro_256GB_v2_black\",\"cartId\":\"VALUE\"}"}]}`,
	"- heading \"API keys\" [ref=e2]\n- term [ref=e3]: Key ID\n- definition [ref=e4]: VALUE\n- link \"Docs\":\n  - /url: /docs/VALUE",
	"error: the file must start with -----BEGIN PRIVATE KEY----- but has VALUEVALUE",
	`curl -H "authorization: Basic $base64_auth" -H "X-Api-Key: $API_KEY_2" -d secret=keys/server2024.pem`,
	"Kaksivaiheinen tunnistus (TOTP), secret key: kirjautumisvirhe\nXRegExp.addToken = 1 // your token\nXRegExp._hasNativeFlag = 2",
	"Bad activity token: android.os.BinderProxy@2bd79ce, closed sessionid: 0x14ede63a5a70002",
	"Cookie: test_cookie=CheckForPermission; Last-Access=12-May-2031; session=00000000-0000-0000-0000-000000000000",
	"token: XOAuth2Token; auth?: XOAuth2Options, password: Pbkdf2Hash; const secret = toBase64Url",
	`{"token":"xsrfToken","secret":"jwtSigningKey","password":"https://shop.example/forgot2"} Cookie: session=checkbox`,
	"TOTP and passkeys: the key is base64url-encoded\n",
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
	for kind, texts := range contexts {
		for _, context := range texts {
			for how, wrap := range wrappings {
				random := rand.New(rand.NewPCG(1, uint64(len(context)+len(how))))
				for range 4 {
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
		text = strings.ReplaceAll(text, "VALUE", randomToken(random))
		for how, wrap := range wrappings {
			assert.Empty(t, credential.Values(wrap(text)), "%q %s", text, how)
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
	for _, texts := range contexts {
		random := rand.New(rand.NewPCG(5, 6))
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

func TestANewKeyOnAPageIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, page := range []string{
		"- paragraph [ref=e4]: Your new token has been generated. Copy it now.\n- paragraph [ref=e6]: VALUE\n- heading \"Tokens\"",
		"- textbox \"API key\" [ref=e9]: VALUE\n- button \"Copy\" [ref=e10]",
		"- code [ref=e3]: VALUE\n- text: Keep this key safe",
		"uid=1_4 StaticText \"Personal access token\"\n  uid=1_5 StaticText \"VALUE\"\n",
		`<h2>Your API key</h2><div class="box"> <code>VALUE</code></div>`,
		`<label>Client secret</label><input readonly value="VALUE">`,
		`["DIV",{"class":"flash"},["P",{},"Your new token is ready."]],["P",{},"VALUE"]]`,
		"### Result\ntheme=dark\napp={\"user\":{\"t\":\"VALUE\"}}\n### Ran Playwright code\n```js\nawait page.localStorage.items();\n```",
		"### Result\nauth.state=VALUE\n### Ran Playwright code\n```js\nawait page.sessionStorage.getItem('auth.state');\n```",
	} {
		for range 20 {
			token := "k" + randomToken(random)
			assert.Equal(t, []string{token}, distinct(credential.Values(strings.ReplaceAll(page, "VALUE", token))), page)
		}
	}
}

func TestAnAuthenticatorsKeyIsFoundInATrace(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	picture := base64.StdEncoding.EncodeToString(randomBytes(random, 3000))
	for _, page := range []string{
		`["H4",{},"Two-Factor Authentication"],["IMG",{"src":"data:image/png;base64,` + picture + `"}],["P",{},"Or enter this key KEY"]`,
		`<label>Authenticator secret</label><input type="text" value="KEY" disabled>`,
		`{"uri":"otpauth:\/\/totp\/Shop:qa?issuer=Shop\u0026secret=SEED"}`,
		`<img src="/qr?data=otpauth%3A%2F%2Ftotp%2FShop%3Fsecret%3DSEED&size=200">`,
	} {
		for range 20 {
			seed := randomSeed(random)
			for _, written := range []string{seed, strings.ToLower(grouped(seed, " "))} {
				text := strings.NewReplacer("KEY\"", written+`"`, "SEED", seed).Replace(page)
				assert.Contains(t, strings.ToUpper(strings.Join(credential.Values(text), " ")), seed, page[:40])
			}
		}
	}
}

func TestCredentialsAreFoundByTheirForm(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	part := func(text []byte) string { return base64.RawURLEncoding.EncodeToString(text) }
	for range 20 {
		rest := hex.EncodeToString(randomBytes(random, 18))
		for _, key := range []string{
			part([]byte(`{"alg":"HS256"}`)) + "." + part([]byte(`{"sub":"1"}`)) + "." + part(randomBytes(random, 32)),
			"ghp_" + rest, "github_pat_11" + rest, "glpat-" + part(randomBytes(random, 15)), "xoxb-1234-5678-" + rest, "sk_live_" + rest,
			"sk-proj-" + part(randomBytes(random, 60)), "AIza" + part(randomBytes(random, 26)), "npm_" + rest, "SG." + rest + "." + rest,
			"AKIA" + randomSeed(random)[:15] + "7",
		} {
			for how, wrap := range wrappings {
				assert.Equal(t, []string{key}, credential.Values(wrap("got\n"+key+". Done")), how)
			}
			assert.NotContains(t, console(t, "got "+key+"\n", 1), key[4:12])
		}
	}
}

func TestEveryLineOfAPrivateKeyIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for _, kind := range []string{"PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"} {
		key := string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: randomBytes(random, 48*3+7+random.IntN(40))}))
		lines := strings.Split(key, "\n")[1:5]
		for _, newline := range []string{"\n", "\r\n", " ", "\n    ", "\n2031-05-17T10:00:00Z app | "} {
			text := strings.ReplaceAll(key, "\n", newline)
			for how, wrap := range wrappings {
				assert.Equal(t, lines, credential.Values(wrap(text)), "%s %q %s", kind, newline, how)
			}
			assert.Equal(t, 4, strings.Count(console(t, text, 1), scrub.Mask))
		}
	}
}

func TestEncodedValuesAreAlsoDecoded(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("ada:plum-otter-42"))
	for text, want := range map[string][]string{
		"Authorization: Basic " + basic:                                                     {basic, "plum-otter-42"},
		"Cookie: a=s%3Ak3Jx9QmZ27vLp0Ws":                                                    {"s%3Ak3Jx9QmZ27vLp0Ws", "s:k3Jx9QmZ27vLp0Ws"},
		"user=ada&password=Plum%21otter42":                                                  {"Plum%21otter42", "Plum!otter42"},
		"postgres://app:Plum%21otter42@db/shop":                                             {"Plum%21otter42", "Plum!otter42"},
		"next=%2Freset%3Ftoken%3Dk3Jx9QmZ27vLp0Ws%26a":                                      {"k3Jx9QmZ27vLp0Ws"},
		`{"password":"Plum\"otter\u002142"}`:                                                {`Plum"otter!42`},
		`{"token":"k3Jx9\/QmZ27vLp0Ws"}`:                                                    {"k3Jx9/QmZ27vLp0Ws"},
		"Cookie: flash=info%3Dk3Jx9QmZ27vLp0Ws%26success%3DYour%2Bnew%2Btoken%2Bis%2Bready": {"k3Jx9QmZ27vLp0Ws"},
		`Cookie: a={"t":"k3Jx9QmZ27vLp0Ws","on":"yes"}`:                                     {"k3Jx9QmZ27vLp0Ws"},
	} {
		assert.Equal(t, want, credential.Values(text), text)
	}
}

func TestValuesThatOnlyTheirPlaceGivesAway(t *testing.T) {
	const uuid = "0b9f6c1e-5d2a-4c7b-9e31-7a40c8d2f615"
	assert.Equal(t, []string{uuid}, credential.Values("sid="+uuid+"; Path=/; HttpOnly"))
	assert.Equal(t, []string{"xkqwpzmvbtrh"}, credential.Values("user=ada&password=xkqwpzmvbtrh&remember=on"))
	assert.Equal(t, []string{"MxkfKMQveLwb"}, credential.Values("Cookie: sid=MxkfKMQveLwb"))
	assert.Equal(t, []string{"D1lUSn:/YO9"}, credential.Values(`{"password":"D1lUSn:/YO9"}`))
}

func TestAFinderFindsWhatFindDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 16))
	all := allTexts()
	var text []byte
	for range 600 {
		piece := strings.ReplaceAll(all[random.IntN(len(all))], "VALUE", randomToken(random))
		if random.IntN(2) == 0 {
			piece = inJSON(piece)
		}
		text = append(text, piece+"\n"...)
	}
	want := credential.Find(text)
	for _, size := range []int{1, 13, 5000, len(text)} {
		got := findInWrites(text, size)
		assert.Empty(t, difference(want, got), "missed in writes of %d", size)
		assert.Empty(t, difference(got, want), "found only in writes of %d", size)
	}
}

func difference(a, b []credential.Found) []credential.Found {
	return slices.DeleteFunc(slices.Clone(a), func(found credential.Found) bool { return slices.Contains(b, found) })
}

func TestAPromptShowsAtOnce(t *testing.T) {
	for _, prompt := range []string{
		"Password: ", "Enter your API key: ", "2FA code: ", "Waiting for token: ...", "Creating API key...", "....F..s", "token=",
		"Accept this cookie? [y/n] ", "Serving http://localhost:3000", "test_totp.py ..", "Authorization: ", "session: 45%\r",
		"Cookie: a=1\n", `{"name":"title","value":"Blue shoes"}`, "value: 12345678\n", "name: size\nvalue: extra-large\n", "TOTP enrolled\n",
		"Authenticator code → ", "Secret: …",
	} {
		var out strings.Builder
		_, err := credential.NewWriter(&out, scrub.New(nil), nil).Write([]byte(prompt))
		require.NoError(t, err)
		assert.Equal(t, prompt, out.String())
	}
}

func TestAConsoleReportsEachValueOnceAndMasksItEverywhere(t *testing.T) {
	var out strings.Builder
	var met []credential.Kind
	w := credential.NewWriter(&out, scrub.New(nil), func(found credential.Found) bool {
		met = append(met, found.Kind)
		return !found.Kind.IsSession()
	})
	for range 2 {
		fmt.Fprint(w, "k3Jx9QmZ27vLp0Ws\nCookie: a=Zq81LmXc04TbYw7e\nX-Api-Key: k3Jx9QmZ27vLp0Ws\n")
	}
	require.NoError(t, w.Close())
	assert.Equal(t, strings.Repeat("••••\nCookie: a=Zq81LmXc04TbYw7e\nX-Api-Key: ••••\n", 2), out.String())
	assert.Equal(t, []credential.Kind{credential.Cookie, credential.Token}, met)
	_, err := w.Write([]byte("late"))
	assert.ErrorIs(t, err, fs.ErrClosed)
}

func TestBrokenTextIsReadAlikeInAnyWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 18))
	all := append(allTexts(), "\x1b[", `\u00`, "&am", "%2", "é"[:1], "otpauth://totp/a?secret=", "2FA key ABCD EFGH 2345 ", "eyJ", "ghp_",
		"-----BEGIN PRIVATE KEY-----\nVALUEVALUE\n", "### Result\na=VALUE\n### Ran Playwright code\nlocalStorage.items(")
	for range 600 {
		var text []byte
		for range 1 + random.IntN(6) {
			piece := strings.ReplaceAll(all[random.IntN(len(all))], "VALUE", randomToken(random))
			if random.IntN(3) == 0 {
				piece = inJSON(piece)
			}
			start := random.IntN(2) * random.IntN(len(piece))
			text = append(text, piece[start:start+1+random.IntN(len(piece)-start)]...)
		}
		require.ElementsMatch(t, credential.Find(text), findInWrites(text, 1+random.IntN(20)), "%q", text)
	}
}

func TestAValueLongerThanAStreamsMemoryDoesNotHideTheNext(t *testing.T) {
	text := []byte(`{"localStorage":[{"name":"cache","value":"` + strings.Repeat("a", 300<<10) + `"},{"name":"app","value":"Zk3vQ81LmXc04TbYw7eHh2Rr"}]}`)
	found := findInWrites(text, 1000)
	require.Len(t, found, 1)
	assert.Equal(t, "Zk3vQ81LmXc04TbYw7eHh2Rr", string(text[found[0].Start:found[0].End]))
}

func TestAListThatIsCutShortEndsWithItsLine(t *testing.T) {
	for _, cut := range []string{`{"localStorage":[{"name":"a`, `{"localStorage":[{"name":`} {
		assert.Empty(t, credential.Values(cut+"\n"+`{"trace":"Zk3vQ81LmXc04TbYw7eHh2Rr"}`), cut)
	}
}

func allTexts() []string {
	return slices.Sorted(slices.Values(slices.Concat(append(slices.Collect(maps.Values(contexts)), harmless)...)))
}

func findInWrites(text []byte, size int) (all []credential.Found) {
	finder := credential.NewFinder(func(found credential.Found) { all = append(all, found) })
	for piece := range slices.Chunk(text, size) {
		_, _ = finder.Write(piece)
	}
	_ = finder.Close()
	return all
}

func FuzzFind(f *testing.F) {
	for _, text := range allTexts() {
		f.Add(strings.ReplaceAll(text, "VALUE", "k3Jx9QmZ27vLp0Ws4TbY"), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, found := range credential.Find([]byte(text)) {
			assert.NotEmpty(t, found.Value)
			assert.True(t, found.Start < found.End && found.End <= len(text))
		}
		console(t, text, int(size)+1)
	})
}

// A short random value may by chance have few digits and few changes of case.
func TestValuesThatOnlyJustLookRandomAreFound(t *testing.T) {
	for _, value := range []string{
		"feeeeffbeb787427", "de2153194087497593096804", "CEFOBILGEWXOFFEY", "4ncedinajjckeye5", "omqhwhTvdmZmOKPP", "tsnvMUVzagCFwlyl7JzsCvue",
		"/w8s/CfVKDqctxkj+H7x0JU/RaJAeUh4", "kqw+oGeI+f4jIx+woBwKbrhz",
	} {
		for _, context := range []string{"Cookie: a=", "X-Api-Key: ", "/#access_token="} {
			assert.Contains(t, credential.Values(context+value+"\n"), value, context)
		}
	}
}
