package credential_test

import (
	"encoding/base32"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/totp"
)

func randomSeed(random *rand.Rand) string {
	raw := make([]byte, []int{10, 16, 20, 32, 64}[random.IntN(5)])
	for i := range raw {
		raw[i] = byte(random.UintN(256))
	}
	return base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(raw)
}

func groups(seed string, size int) (all []string) {
	for group := range slices.Chunk([]byte(seed), size) {
		all = append(all, string(group))
	}
	return all
}

func grouped(seed, separator string) string { return strings.Join(groups(seed, 4), separator) }

// finds reports whether page shows the key of seed, and no other.
func finds(t *testing.T, page, seed string) bool {
	t.Helper()
	want, err := totp.Parse(seed)
	require.NoError(t, err)
	keys := credential.FindSetupKeys(page)
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(found credential.SetupKey) bool {
		got, _ := totp.Parse(found.Text)
		return !want.Equal(got)
	})
}

func TestRandomKeysAreFoundAsPagesShowThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, page := range []string{
		"- heading \"Activate Authenticator App\" [ref=e2]\n- textbox \"Authenticator secret\" [disabled] [ref=e9]: %s\n- text: Store it",
		`<h1>Two-factor authentication</h1><p>Can't scan it?</p><code>%s</code><p>Then save your recovery codes.</p>`,
		`<label>Setup key</label><input readonly value="%s"><p>Add it to Google Authenticator.</p>`,
		`{"text":"Set up 2FA\nYour secret:\n%s\nVerify"}`,
		"Scan the QR code with your authenticator app or enter this code %s then type the six digits",
		"Keep your recovery codes safe. Step 2: enter this key in your authenticator app: %s.",
		"<h1>Two-step verification</h1><svg>" + strings.Repeat(`<path d="M1 1"/>`, 200) + "</svg><p>Or enter this key: <b>%s</b>",
		"Zwei-Faktor-Authentifizierung einrichten. Schlüssel: %s",
		"認証アプリに次のキーを入力してください：%s。",
		"Введите ключ в приложение для аутентификации: %s",
	} {
		for range 60 {
			seed := randomSeed(random)
			for _, written := range []string{
				seed, strings.ToLower(seed), grouped(seed, " "), strings.ToLower(grouped(seed, " ")),
				grouped(seed, "-"), grouped(seed, "\u00a0"),
			} {
				shown := fmt.Sprintf(page, written)
				assert.True(t, finds(t, shown, seed), shown)
			}
		}
	}
}

func TestASplitKeyIsFoundAndEachPartIsMasked(t *testing.T) {
	// each writes every part by format, which is also given a number, as for a ref.
	each := func(format string, parts []string) (text string) {
		for i, part := range parts {
			text += fmt.Sprintf(format, i+7, part)
		}
		return text
	}
	lines := func(seed string) (all []string) {
		for _, line := range groups(seed, 16) {
			all = append(all, grouped(line, " "))
		}
		return all
	}
	for name, write := range map[string]func(seed string) string{
		"threes":        func(s string) string { return strings.Join(groups(s, 3), " ") },
		"fives":         func(s string) string { return strings.Join(groups(s, 5), "-") },
		"eights":        func(s string) string { return strings.Join(groups(s, 8), " ") },
		"wide gaps":     func(s string) string { return grouped(s, " - ") },
		"lines":         func(s string) string { return strings.Join(lines(s), "\r\n") },
		"lines in JSON": func(s string) string { return strings.Join(lines(s), `\n`) },
		"a dropped <br>": func(s string) string {
			return strings.Replace(grouped(s[:12], " ")+"|"+grouped(s[12:], " "), "|", "", 1)
		},
		"spans":             func(s string) string { return each(`<span id="g%d">%s</span>`, groups(s, 4)) },
		"snapshot elements": func(s string) string { return each("\n  - code [ref=e%d]: %s", groups(s, 4)) },
		"snapshot cells":    func(s string) string { return each("\n  - cell \"%[2]s\" [ref=f1e%[1]d]", groups(s, 4)) },
		"snapshot lines":    func(s string) string { return each("\n  - generic [ref=e%d]: %s", lines(s)) },
		"a name and a text": func(s string) string {
			return fmt.Sprintf("\n- button \"%s\" [ref=e3]:\n  - code [ref=e4]: %[1]s", grouped(s, " "))
		},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 4))
			for range 50 {
				seed := randomSeed(random)
				if len(seed) == 16 && name == "a dropped <br>" {
					continue // it fits on one line
				}
				for _, written := range []string{seed, strings.ToLower(seed)} {
					page := "- heading \"Authenticator key\"\n- text: STEP\n- paragraph: " + write(written) + "\n- link \"BACK\" [ref=e99]"
					require.True(t, finds(t, page, seed), page)
					for _, key := range credential.FindSetupKeys(page) {
						for _, spelling := range key.Spellings {
							page = strings.ReplaceAll(page, spelling, "•")
						}
					}
					assert.NotContains(t, page, written[4:8])
					assert.Contains(t, page, "BACK")
				}
			}
		})
	}
}

func TestAURIIsFoundWithoutAnyWordsAroundIt(t *testing.T) {
	const seed = "KRUGS4ZANFZSAYJAORSXG5BAONSWKZBB"
	const uri = "otpauth://totp/Shop:qa%40shop.example?secret=" + seed + "&issuer=Shop"
	for _, page := range []string{
		uri, "- /url: " + uri + "\n", "[Open](" + uri + ")", "Use " + uri + ".", strings.ToUpper(uri),
		`<a href="otpauth://totp/My Shop:qa?issuer=My Shop&amp;secret=` + seed + `">`,
		`{"uri":"otpauth:\/\/totp\/Shop?issuer=Shop\u0026secret=` + seed + `"}`,
		`<img src="https://qr.example/?data=` + url.QueryEscape(uri) + `&size=200">`,
		"/qr?next=" + url.QueryEscape("/image?data="+url.QueryEscape(uri)+"&size=200") + "&lang=en",
		strings.NewReplacer("/", "&#x2F;", "=", "&#x3D;", "&", "&amp;").Replace(uri), // as Mustache writes it
		strings.NewReplacer(":", "&#58;", "&", "&amp;amp;").Replace(uri),
		`"` + strings.NewReplacer("/", `\u002F`, "=", `\u003d`, "&", `\\u0026`).Replace(uri) + `"`,
		"otpauth is the scheme: " + uri,
	} {
		assert.True(t, finds(t, page, seed), page)
	}
}

func TestOtherTextIsNoKey(t *testing.T) {
	const setup = "Two-factor authentication. Scan the QR code with your authenticator app.\n"
	for _, page := range []string{
		"Your parcel's number is KRUGS4ZANFZSAYJA",
		"Two-factor authentication is on. Your last order: KRUGS4ZANFZSAYJA",
		setup + "Product key: KRUG-S4ZA-NFZS-AYJA",
		setup + "This will take some time, then scan this with your phone",
		setup + "- text: just open that link when done",
		setup + "RESPONSIBILITIES, internationalization, Sicherheitsschlüssel, SCAN THIS WITH YOUR PHONE",
		setup + "Card 4242 4242 4242 4242, commit 9f86d081884c7d659a2feaa0c55ad015",
		setup + "https://cdn.example/img/krugs4zanfzsayja and krugs4zanfzsayja.png and krugs4zanfzsayja@shop.example",
		setup + "Recovery codes:\nkrug-s4za-nfzs-ayja\norsx-g5ba-onsw-kzbb",
		setup + "Your recovery key: KRUGS4ZANFZSAYJAORSXG5BA",
		setup + "- link \"HOME\"\n- link \"BLOG\"\n- link \"SHOP\"\n- link \"HELP\"",
		setup + "<li>account</li><li>billing</li><li>privacy</li><li>about</li> You may add any new app but now you buy it",
		setup + "- heading \"Backup codes\"\n- listitem: krugs4za\n- listitem: nfzsayja\n- listitem: orsxg5ba\n- listitem: onswkzbb",
		setup + "That is the expected behavior: a misconfiguration cannot be mended programmatically",
		setup + "Zakończono: wszystkie funkcje",
		setup + "API key: KRUGS4ZANFZSAYJAORSXG5BA",
	} {
		assert.Empty(t, credential.FindSetupKeys(page), page)
	}
}

func FuzzFindSetupKeys(f *testing.F) {
	f.Add("authenticator key: this abcd 2345 efgh 6723 then otpauth://totp/x?secret=ABCDEFGH")
	f.Fuzz(func(t *testing.T, page string) {
		for _, key := range credential.FindSetupKeys(page) {
			for _, spelling := range key.Spellings {
				assert.True(t, key.IsURI || strings.Contains(page, spelling), spelling)
			}
		}
	})
}
