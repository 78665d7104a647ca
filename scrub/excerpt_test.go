package scrub_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// urlAndJSON are encoders that disagree on which characters they escape, and how.
var urlAndJSON = map[string]func(string) string{
	"as written": func(s string) string { return s },
	"query":      url.QueryEscape,
	"path":       url.PathEscape,
	"lower-case query": func(s string) string {
		return percentEscape.ReplaceAllStringFunc(url.QueryEscape(s), strings.ToLower)
	},
	"Go's JSON": escapers["JSON"],
	"PHP's JSON": func(s string) string {
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(s)) {
			switch {
			case unit > '~':
				fmt.Fprintf(&escaped, `\u%04x`, unit)
			case strings.ContainsRune(`"\/`, rune(unit)):
				escaped.WriteString(`\` + string(rune(unit)))
			default:
				escaped.WriteRune(rune(unit))
			}
		}
		return escaped.String()
	},
}

// mayBeWords is far more generous than the masker: any letters with a vowel pass.
func mayBeWords(text string) bool {
	return onlyLetters.MatchString(text) && strings.ContainsAny(text, "aeiouyAEIOUY")
}

var (
	onlyLetters   = regexp.MustCompile(`^[\pL ,./:_'-]+1?$`)
	percentEscape = regexp.MustCompile(`%..`)
)

func TestAnyEightCharactersOfASecretAreMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	alphabets := []string{
		alnum, alnum[:10], alnum[:16], alnum[:36], alnum + "+/", alnum + "-_", alnum + punctuation + " ",
		"ab12" + punctuation, alnum[:16] + "éÜжЯ€密码🦊",
	}
	for i := range 180 {
		chars, secret := []rune(alphabets[i%len(alphabets)]), make([]rune, 9+random.IntN(40))
		for i := range secret {
			secret[i] = chars[random.IntN(len(chars))]
		}
		secret = []rune(strings.TrimSpace(string(secret)))
		s := scrub.New([]string{string(secret)})
		for start := 0; start+8 <= len(secret); start++ {
			excerpt := string(secret[start:min(len(secret), start+8+random.IntN(2)*random.IntN(8))])
			if mayBeWords(string(secret[start : start+8])) {
				continue
			}
			before := []string{"", "got '", "x", `\n`, "an ordinary line of a log\nq="}[random.IntN(5)]
			after := []string{"", "...", "x", "\nand an ordinary line after it"}[random.IntN(4)]
			for name, escape := range urlAndJSON {
				text := before + escape(excerpt) + after
				got := s.String(text)
				if start%8 == 0 {
					got = masked(t, s, text)
				}
				shown, _, found := strings.Cut(got, scrub.Mask)
				require.True(t, found, "%s of %q in %q: %q", name, excerpt, string(secret), got)
				require.LessOrEqual(t, len(shown), len(before+escape(string(secret[start:start+3]))), "%s: %q", name, got)
			}
		}
	}
}

func TestRandomLettersAreNotTakenForWords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	letters := func(n int) string { return randomText(random, alnum[10:36], n) }
	for name, draw := range map[string]func() string{
		"lower case": func() string { return letters(20) },
		"both cases": func() string { return randomText(random, alnum[10:], 20) },
		"in groups":  func() string { return letters(4) + " " + letters(4) + " " + letters(4) + " " + letters(4) },
	} {
		readable := 0
		for range 200 {
			secret := draw()
			if text := secret[:12]; scrub.New([]string{secret}).String(text) == text {
				readable++
			}
		}
		assert.LessOrEqual(t, readable, 2, name)
	}
}

func TestWhatIsMaskedOfAnExcerpt(t *testing.T) {
	const key = "wK9/rXb2+Qm7ZtL4/hV8cNy1+Ps6DfG3aJe5Uo0i"
	s := scrub.New([]string{key, token, "Summer2031!", "m4Tq8nZx7Lw2Vb"})
	for text, want := range map[string]string{
		"?k=" + url.QueryEscape(key[:8]):                "?k=••••",
		"?k=" + url.QueryEscape(key[:7]):                "?k=wK9%2FrXb",
		"cut to " + token[:16]:                          "cut to ••••",
		"maxlength: Summer2031":                         "maxlength: ••••",
		token[:12] + "\x1b[1m" + token[12:24]:           "••••\x1b[1m••••",
		"inside a word: x" + token[9:33]:                "inside a word: x9fQ••••",
		"another of its kind: tok_live_H7d2Kq9ZpW4mXs8": "another of its kind: tok_live_H7d2Kq9ZpW4mXs8",
		"after a code: \x1b[m4Tq8nZx7":                  "after a code: \x1b[m••••",
		`after an escape: \nZx7Lw2Vb`:                   `after an escape: \n••••`,
		"after%20" + token[12:20]:                       "after%20••••",
	} {
		assert.Equal(t, want, masked(t, s, text))
	}
}

// The sieve finds excerpts in a long write, and a plain loop in a short one.
func TestOddEscapesAreTreatedAlikeInWritesOfAnySize(t *testing.T) {
	s := scrub.New([]string{"Xk4#P9-Q2éT7🦊w3zB6n"})
	for _, excerpt := range []string{
		"%58k4%23P9-Q", "Xk4%23P9%2DQ", `Xk4\#P9\-Q`, "P9-Q2%C3\xa9T7", "Q2éT7\xf0\x9f\\\xa6\x8aw3", `Q2\u00e9T7\ud83ew3`, "Xk4%2", `Q2éT7\ud83e\ud`,
	} {
		masked(t, s, "an ordinary line with "+excerpt+" in the middle of it")
	}
}

func TestALineIsNotHeldBackAmongManyTokens(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	s := scrub.New([]string{passphrase, password, randomText(random, alnum+"+/", 200_000)})
	for _, text := range []string{"Password: ", "an ordinary line\n", "Continue? [y/N] ", "50% done\n"} {
		var out strings.Builder
		fmt.Fprint(s.Writer(&out), text)
		assert.Equal(t, text, out.String())
	}
}

func jwt(claims, signature string) string {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	return encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(claims) + "." + signature
}

func TestTheHarmlessPartsOfASecretStay(t *testing.T) {
	const code = "9fQ2xLm7Vb4RzK1pW8cY"
	header, _, _ := strings.Cut(jwt("", ""), ".")
	for secret, text := range map[string]string{
		passphrase:                                                             passphrase[:len(passphrase)-2],
		"correcthorsebatterystaple":                                            "horsebattery",
		"WinterHolidaysInLisbon2031!":                                          "WinterHolidaysInLisbon",
		"quality-assurance_account.password":                                   "assurance_account.passwo",
		"password123":                                                          `a password, <input name="password1">`,
		"passwordXkQzJv7":                                                      "a password",
		"Administrator#2031":                                                   "Administrator",
		"dckr_pat_" + code:                                                     "dckr_pat_other",
		"qa-token-" + code:                                                     "qa-token-service",
		"x!1234567890-abcdefghij/00000000qwertyuiop":                           "12345678 34567890 bcdefghi 00000000 wertyuio",
		"qa.x7k2m9q4z8w1v5n3b6c0@staging.mail.example":                         "qa.x7k2m9q4z8w1v5n3b6c0@staging.mail",
		"ada.7k2m9q@mail.example:" + code:                                      "from ada.7k2m9q@mail.example:",
		jwt(`{"sub":"ada"}`, code):                                             "Bearer " + header + ".e30.other",
		"Bearer " + jwt(`{"sub":"ada"}`, code):                                 "Bearer " + header + ".",
		pemKey(200):                                                            "-----BEGIN PRIVATE KEY----- and -----END PRIVATE KEY-----",
		strings.ReplaceAll(pemKey(200), "\n", `\n`):                            "-----BEGIN PUBLIC KEY----- and -----END PRIVATE KEY-----",
		"redis://app:" + code + "@db7.x9k2.example:6379/0":                     "redis://app:other@db7.x9k2.example:6379/0",
		"http://127.0.0.1:43817/user/activate?code=" + code:                    "http://127.0.0.1:43817/user/activate?code=9a",
		"https://app.example/api/v2/oauth2callback/" + code + "/":              "https://app.example/api/v2/oauth2callback/9/",
		"https://app.example/#/reset-password/" + code:                         "https://app.example/#/reset-password/9",
		"https://a.example/in?email=ada7x9k2%40mail.example&page=1&t=" + code:  "/in?email=ada7x9k2%40mail.example&page=1&t=",
		"https://a.example/in?next=http%3A%2F%2Flocalhost%3A3000%2F&t=" + code: "next=http%3A%2F%2Flocalhost%3A3000%2F http://localhost:3000/",
		`{"token":"` + code + `","expires_at":"2031-05-17T14:03:11Z"}`:         `{"token":"","expires_at":"2031-05-17T14:03:11Z"}`,
		"# for staging\nPORT=3000\nAPI_TOKEN=" + code:                          "# for starters: API_TOKEN=",
	} {
		assert.Equal(t, text, masked(t, scrub.New([]string{secret}), text))
	}
}

func TestThePrivatePartsOfASecretAreMaskedOnTheirOwn(t *testing.T) {
	const code = "9fQ2xLm7Vb4RzK1pW8cY"
	for _, secret := range []string{
		"https://app.example/reset/" + code + "/",
		"https://app.example/#/reset/" + code,
		"https://app.example/in?next=" + url.QueryEscape("https://app.example/reset?t="+code),
		"https://app.example/in#access_token=" + code + "&expires_in=3600",
		"redis://app:" + code + "@db.example",
		"redis://app:" + code + "/x@db.example",
		"app:" + code + "@db.example",
		"jdbc:sqlserver://db.example:1433;user=app;password=" + code,
		"ada@mail.example:" + code,
		jwt(`{"sub":"ada"}`, code),
		`{"id":"` + code[:12] + `"}`,
		"user: ada\nseed: " + code[:12] + "\npassword: opensesame",
	} {
		assert.Equal(t, "t=••••", masked(t, scrub.New([]string{secret}), "t="+code[2:10]), secret)
	}
	s := scrub.New([]string{"https://app.example/in?code=481516&t=" + url.QueryEscape("wK9/rXb2+Qm7")})
	assert.Equal(t, "code=•••• and ••••", masked(t, s, "code=481516 and wK9/rXb2"))
}
