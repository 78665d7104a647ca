package scrub_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

const (
	token      = "tok_live_9fQ2xLm7Vb4RzK1pW8cYh3NdT6sJ0aGe"
	passphrase = "my quiet heron doesn't wade in the shallow river"
	alnum      = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func randomText(random *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// sampleSecrets returns secrets of each length that the masker treats in its own way.
func sampleSecrets() []string {
	random := rand.New(rand.NewPCG(1, 1))
	secrets := []string{password, token, passphrase, "fig&heron/77", `a"b\c<d'e+f,g=h`, "пароль-for-the-vault"}
	for _, length := range []int{8, 9, 10, 11, 16, 24} {
		secrets = append(secrets, randomText(random, alnum, length), randomText(random, alnum+"!#$%&*+/<=?@^", length))
	}
	return secrets
}

var controlCode = regexp.MustCompile(`(\x1b|\\+u001b)(\[[0-9;?]*[A-Za-z]|\(B)`)

// requireUnreadable fails if text has eight bytes in a row of secret, as text or in hexadecimal,
// once control codes, zero bytes and line breaks are left out.
func requireUnreadable(t *testing.T, text, secret string) {
	t.Helper()
	shown := strings.NewReplacer("\x00", "", "\r", "", "\n", "").Replace(controlCode.ReplaceAllString(text, ""))
	digits := strings.ToLower(strings.ReplaceAll(shown, " ", ""))
	for i := 0; i+8 <= len(secret); i++ {
		if strings.Contains(shown, secret[i:i+8]) || strings.Contains(digits, hex.EncodeToString([]byte(secret[i:i+8]))) {
			at := max(0, strings.Index(shown, secret[i:i+8]))
			require.Failf(t, "readable", "%q of %q, near %q", secret[i:i+8], secret, shown[max(0, at-100):min(len(shown), at+200)])
		}
	}
}

func TestControlCodesInsideASecretSurviveIt(t *testing.T) {
	for _, secret := range append(sampleSecrets(), "481516") {
		s := scrub.New([]string{secret})
		for at := 1; at < len(secret)-1; at++ {
			text := "pw " + secret[:at] + "\x1b[7m" + secret[at:at+1] + "\x1b[27m\x1b[K" + secret[at+1:] + " ok"
			const want = "pw ••••\x1b[7m••••\x1b[27m\x1b[K•••• ok"
			require.Equal(t, want, masked(t, s, text))
			if strings.ToValidUTF8(text, "") == text {
				once := escapers["JSON"]
				require.Equal(t, once(want), masked(t, s, once(text)))
				require.Equal(t, once(once(want)), masked(t, s, once(once(text))))
			}
		}
	}
}

func TestALineBreakInsideASecret(t *testing.T) {
	gaps := []string{
		"\n", "\r\n", "\n        ", "'\n '", "\" +\n\t\"", "\\\n  ", "\n0040: ", "\n     | ", "   │\n│ ",
		"\njob-1  | 2031-05-17T14:03:11.250Z ", `\n`, `\r\n\t`, "\x1b[0m\n\x1b[31m",
		`"}` + "\n" + `{"Time":"2031-05-17T14:03:11Z","Action":"output","Test":"TestA","Output":"`,
		`\n"}` + "\n" + `{"Action":"output","Output":"        `,
	}
	for _, secret := range sampleSecrets() {
		s := scrub.New([]string{secret})
		for _, form := range slices.Compact([]string{secret, url.QueryEscape(secret)}) {
			for _, gap := range gaps {
				for at := 1; at < len(form); at++ {
					got := masked(t, s, "(typed ~"+form[:at]+gap+form[at:]+"~ there)\n")
					require.True(t, strings.HasSuffix(got, "••••~ there)\n"), "%q after %q: %q", gap, form[:at], got)
					requireUnreadable(t, got, form)
				}
			}
		}
	}
}

func TestWhatStandsBetweenTheRowsStays(t *testing.T) {
	s := scrub.New([]string{password, passphrase})
	for text, want := range map[string]string{
		"0000: pw=Heron#tul\n0040: ip-77&a=1\n":                           "0000: pw=••••\n0040: ••••&a=1\n",
		"a short start: Her\non#tulip-77":                                 "a short start: Her\n••••",
		"k: my quiet heron doesn't\n  wade in the\n  shallow river\nn: 1": "k: ••••\n  ••••\n  ••••\nn: 1",
		"my quiet heron doesn't wade\nin the shallow river":               "••••\n••••",
		"Heron#t\n\nulip-77":                                              "Heron#t\n\nulip-77",
	} {
		assert.Equal(t, want, masked(t, s, text))
	}
}

func TestAShortFirstRowIsFoundWhereverTheWritesEnd(t *testing.T) {
	for name, tc := range map[string]struct{ secret, text, want string }{
		"the second row has a margin":  {password, "Her\non#tu  \nlip-77", "Her\n••••  \n••••"},
		"the first is mostly a margin": {"b+++++++Xk29", "b+++++++   \nXk29", "••••   \n••••"},
		"the rest has six bytes":       {"d995b1e8", "d9\n95b1e8, and then more", "d9\n••••, and then more"},
	} {
		s := scrub.New([]string{tc.secret})
		for second := range len(tc.text) {
			for first := range second + 1 {
				var out strings.Builder
				w := s.Writer(&out)
				for _, piece := range []string{tc.text[:first], tc.text[first:second], tc.text[second:]} {
					fmt.Fprint(w, piece)
				}
				require.NoError(t, w.Close())
				require.Equal(t, tc.want, out.String(), "%s, cut at %d and %d", name, first, second)
			}
		}
	}
}

func TestASecretWrappedOverManyRows(t *testing.T) {
	for _, secret := range sampleSecrets() {
		s := scrub.New([]string{secret})
		for _, width := range []int{8, 13, 20, 40} {
			for column := range width {
				text := wrap(strings.Repeat(".", column)+secret+"...", width, "\n")
				requireUnreadable(t, masked(t, s, text), secret)
			}
		}
	}
}

func TestBothColumnsOfAHexDump(t *testing.T) {
	for _, secret := range sampleSecrets() {
		s := scrub.New([]string{secret})
		for offset := range 17 {
			for _, form := range []string{secret, url.QueryEscape(secret)} {
				dump := hex.Dump([]byte("an ordinary row." + strings.Repeat("~", offset) + form + "~"))
				got := masked(t, s, dump)
				first, others, _ := strings.Cut(got, "\n")
				assert.True(t, strings.HasPrefix(dump, first+"\n"), first)

				// Nothing but the filling is left of the other rows.
				left := regexp.MustCompile(`(?m)^0{6}.0|7e|[~•|\s]`).ReplaceAllString(others, "")
				require.Empty(t, left, got)

				quoted := masked(t, s, `"`+escapers["JSON"](dump)+`"`)
				require.True(t, json.Valid([]byte(quoted)), quoted)
				requireUnreadable(t, quoted, form)
			}
		}
	}
}

// A failure is the message that testify gives it.
type failure struct{ strings.Builder }

func (f *failure) Errorf(format string, args ...any) { fmt.Fprintf(f, format, args...) }

func TestTestifysDiffOfBytes(t *testing.T) {
	for _, secret := range sampleSecrets() {
		s := scrub.New([]string{secret})
		for offset := range 32 {
			// The diff has only the rows around the change, which may be before the secret or after it.
			body := strings.Repeat(".", offset) + secret + strings.Repeat(".", 32-offset)
			for _, other := range []string{"other", "<" + body + "!", "!" + body + ">"} {
				var f failure
				assert.Equal(&f, []byte("<"+body+">"), []byte(other))
				require.Contains(t, f.String(), "000000")
				requireUnreadable(t, masked(t, s, f.String()), secret)
			}
		}
	}
}

func TestUTF16StaysInStepAroundTheMask(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		wide := func(text string) string {
			var encoded []byte
			for _, unit := range utf16.Encode([]rune(text)) {
				encoded = order.AppendUint16(encoded, unit)
			}
			return string(encoded)
		}
		for _, secret := range append(sampleSecrets(), "café-crème", "密码🦊-2031") {
			s := scrub.New([]string{secret})
			for _, form := range []string{secret, url.QueryEscape(secret)} {
				before, after, found := strings.Cut(masked(t, s, wide("pw="+form+" ok\r\n")), scrub.Mask)
				require.True(t, found, "%s of %s", order, form)
				assert.Equal(t, "pw= ok\r\n", strings.ReplaceAll(before+after, "\x00", ""))
				assert.Len(t, before+after, len(wide("pw= ok\r\n")))
			}
		}
		s := scrub.New([]string{password})
		requireUnreadable(t, masked(t, s, wide("Heron#\x1b[1mtul\r\n  ip-77")), password)
		assert.NotRegexp(t, `H\.e|48 00`, masked(t, s, hex.Dump([]byte(wide(password)))))
	}
}

func TestAWordAndANumberOnTheNextLineAreNoSecret(t *testing.T) {
	s := scrub.New([]string{"password1", "welcome12", "admin123", "Changeme!"})
	for _, text := range []string{
		"=== RUN TestLogin/wrong_password\n    took 1 second\n",
		"wrong_password\n1 failed\n",
		"enter your password\n1. Open the page\n",
		"field=password\n  1) signs in\n",
		"field=password\n14:03:11 retry: 1\n",
		`{"Output":"wrong_password\n"}` + "\n" + `{"Action":"output","Output":"1 failed\n"}`,
		"GET /welcome\n2031-05-17 12 rows\n",
		"signed in as admin\n  took 123 ms\n",
		"signed in as admin\n1234 rows\n",
		"clicked Changeme\n  ! warning\n",
	} {
		assert.Equal(t, text, masked(t, s, text))
	}
	for text, want := range map[string]string{
		"pw=password\n1&a=b":      "pw=••••\n••••&a=b",
		"pw=password\n1":          "pw=••••\n••••",
		"typed admin\n123 there":  "typed admin\n•••• there",
		"pw=passwor\n0040: d1&a=": "pw=passwor\n0040: ••••&a=",
	} {
		assert.Equal(t, want, masked(t, s, text))
	}
}

func TestPromptsAndOrdinaryLinesAreShownAtOnce(t *testing.T) {
	s := scrub.New([]string{password, token, passphrase, "https://app.example/accounts/verify?t=" + token})
	for _, text := range []string{
		"Password: ", "Continue? [y/N] ", "Loading...", "Press Enter to continue", "Port 8080: ",
		"\x1b[1mPassword:\x1b[0m ", "ends in Heron#t\n", "ends in H\nPassword: ",
		"open https://app.example\n", "open https://app.example/accounts/verify\n",
		"ends in my quiet heron\nthe next line\n", "ends in my quiet heron\nPassword: ",
		hex.Dump([]byte("a dump that ends in H")),
	} {
		var out strings.Builder
		fmt.Fprint(s.Writer(&out), text)
		assert.Equal(t, text, out.String())
	}
}

func TestEndlessLayoutIsNotHeldBack(t *testing.T) {
	s := scrub.New([]string{password})
	for _, filling := range []string{"\x1b[0m", " ", "\n", "\x00", `\u0000`, "\n+ 00000010  2e 2e  |..|"} {
		var out strings.Builder
		w := s.Writer(&out)
		fmt.Fprint(w, "- ", hex.Dump([]byte("......Heron#tuli")), "Heron#tuli", strings.Repeat(filling, 20_000))
		assert.Greater(t, out.Len(), 19_000*len(filling), "%q", filling)
	}
}

func TestLiteralOnlyLeavesBrokenSecretsAlone(t *testing.T) {
	s := scrub.New([]string{password, token}, scrub.LiteralOnly())
	for _, text := range []string{"Heron#\x1b[7mtulip-77", "Heron#tulip\n-77", token[:30], hex.Dump([]byte(token))} {
		assert.Equal(t, text, masked(t, s, text))
	}
}

// mangled returns a secret in some form, with one or more kinds of layout put into it.
func mangled(random *rand.Rand, secret string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := pick(secret, secret, secret, url.QueryEscape(secret), escapers["JSON"](secret),
		base64.StdEncoding.EncodeToString([]byte(secret)), hex.EncodeToString([]byte(secret)), fmt.Sprintf("%d", []byte(secret)))
	text = pick("", " ", "x", strings.Repeat("Qw9", 20)) + text
	for range random.IntN(4) {
		at := random.IntN(len(text) + 1)
		switch random.IntN(12) {
		case 0, 6:
			text = pick(text[:at], text[at:])
		case 1:
			text = strings.ReplaceAll(hex.Dump([]byte(text)), "\n0", pick("\n0", "\n- 0", `\n0`))
		case 2:
			text = strings.Join(strings.Split(text, ""), "\x00")
		case 3:
			text = wrap(text, 4+random.IntN(30), pick("\n", "\r\n  "))
		case 4, 5:
			text = text[:at] + pick("\x1b[1m", `\u001b[0m`, "\x1b[", `\`) + text[at:]
		default:
			text = text[:at] + pick("", "", " ", "'", `"}`, "=", `\`, "    |") + pick("\n", "\n", "\r\n", `\n`, `\r\n`) +
				pick("", "", "  ", "0040: ", "api | ", `{"Output":"`, "'") + text[at:]
		}
	}
	return text + pick("", "\n", " ", "\n\n", strings.Repeat("an ordinary line\n", random.IntN(400)))
}

func TestBrokenSecretsAreMaskedHoweverTheTextIsCut(t *testing.T) {
	all := sampleSecrets()
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		secrets := all[:1+random.IntN(3)]
		s := scrub.New(secrets)
		var text string
		for range 1 + random.IntN(8) {
			text += mangled(random, secrets[random.IntN(len(secrets))])
		}
		want := s.String(text)
		for _, most := range []int{1, 30, 300, 9000} {
			var out strings.Builder
			w := s.Writer(&out)
			for rest := text; rest != ""; {
				n, _ := w.Write([]byte(rest[:min(len(rest), 1+random.IntN(most))]))
				rest = rest[n:]
			}
			require.NoError(t, w.Close())
			require.Equal(t, want, out.String(), "seed %d, writes of up to %d bytes", seed, most)
		}
	}
}
