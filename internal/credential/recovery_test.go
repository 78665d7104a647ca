package credential_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/credential"
)

// drawn fills a pattern: 9 is a digit, f a hex digit, a and A a letter or digit, z and Z a letter, and m any of those.
func drawn(random *rand.Rand, pattern string) string {
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphabets := map[rune]string{
		'9': digits, 'f': digits + "abcdef", 'a': small + digits, 'A': capitals + digits, 'z': small, 'Z': capitals,
		'm': digits + small + capitals,
	}
	return strings.Map(func(r rune) rune {
		if alphabet, ok := alphabets[r]; ok {
			return rune(alphabet[random.IntN(len(alphabet))])
		}
		return r
	}, pattern)
}

func TestAListOfRecoveryCodesIsFoundInEveryLayout(t *testing.T) {
	// In an item, %[1]s is the code and %[2]d its number.
	for name, layout := range map[string]struct{ head, item, foot string }{
		"text":             {"Save your backup codes\nEach works once.\n", "%[1]s\n", "download\nContinue"},
		"numbered":         {"Your backup verification codes\n\n", "%[2]d. %[1]s\n", ""},
		"columns":          {"Scratch codes:\n", "%[1]s    ", ""},
		"a table":          {"Recovery codes\nCode\tState\n", "%[1]s\tunused\n", ""},
		"label below":      {"Two-step verification is on.\n", "%[1]s\n", "Keep these recovery codes safe."},
		"a Markdown list":  {"## Recovery codes\n", "- %[1]s\n", ""},
		"numbered by name": {"Recovery\u00a0codes\n", "Code %[2]d %[1]s Copy\n", ""},
		"a wide table":     {"<b>Backup</b> codes\n", "%[1]s\tMade on 5 May 2031 at noon\tNot used so far\tPut on the clipboard\n", ""},
		"no name for them": {"If you lose your phone, sign in with one of these codes.\n", "%[1]s\n", ""},
		"the word first":   {"Codes for account recovery\n", "%[1]s\n", ""},
		"HTML":             {"<h2>Recovery Codes</h2><ul>", `<li class="col-6 p-100"><code>%[1]s</code><button><svg><path d="M12 20"/></svg>Copy</button></li>`, "</ul>"},
		"inputs":           {`<h2>Codes de récupération</h2><input type="hidden" value="a8f3k2m9q1">`, `<input id="code%[2]d" readonly value="%[1]s">`, ""},
		"a text area":      {"<label>Wiederherstellungscodes</label><textarea>", "%[1]s\r\n", "</textarea>"},
		"JSON":             {`{"id":48120735,"user":"wren","created":"2031-05-01T10:00:00Z","recoveryCodes":[`, `"%[1]s",`, "null]}"},
		"Playwright":       {"- heading \"Резервные коды\" [level=1] [ref=e2]\n- list [ref=e3]:\n", "  - listitem [ref=e1%[2]d]: \"%[1]s\"\n", "- button \"Print\""},
		"its text area":    {"- heading \"Recovery Codes\" [ref=e2]\n- textbox \"Unused codes\" [disabled] [ref=e3]:", " %[1]s", "\n- link \"Download codes\""},
		"it within JSON":   {`{"text":"- heading \"恢复码\" [ref=e2]\n`, `- code [ref=e1%[2]d]: %[1]s\n`, `"}`},
		"DevTools":         {"uid=1_0 RootWebArea url=\"https://shop.example/u/48120735\"\n  uid=1_1 heading \"Emergency codes\"\n", "  uid=1_1%[2]d StaticText \"%[1]s\"\n", ""},
		"its value":        {"uid=1_1 heading \"Recovery Codes\"\nuid=1_2 textbox \"Unused codes\" multiline readonly value=\"", "%[1]s\n", `"`},
	} {
		random := rand.New(rand.NewPCG(1, uint64(len(layout.head))))
		for _, pattern := range []string{
			"99999999", "999999", "9999 9999", "fffff-fffff", "ffffffffffffffff", "aaaaaaaa", "aaaa aaaa", "AAAA-AAAA-AAAA",
			"mmmmmmmmmm-mmmmmmmmmm", "zzzz-zzzz-zzzz", "zzzzzzzz", "mmmmmmmm", strings.Repeat("f", 64),
		} {
			var codes []string
			page := layout.head
			for i := range 10 {
				codes = append(codes, drawn(random, pattern))
				page += fmt.Sprintf(layout.item, codes[i], i+1)
			}
			assert.Equal(t, codes, credential.FindRecoveryCodes(page+layout.foot), "%s, %s", name, pattern)
		}
	}
}

func TestCodesWhoseGroupsHaveAnElementEachAreFound(t *testing.T) {
	for item, between := range map[string]string{
		"uid=1_2 StaticText \"%s\"\nuid=1_3 StaticText \"-\"\nuid=1_4 StaticText \"%s\"\n":   "-",
		"  uid=1_2 \"%s\"\n  uid=1_3 \" \"\n  uid=1_4 \"%s\"\n":                              " ",
		"- listitem [ref=e2]:\n  - generic [ref=e3]: \"%s\"\n  - generic [ref=e4]: \"%s\"\n": " ",
		`<li><span class="half">%s</span>-<span class="half">%s</span></li>`:                 "-",
		"<tr><td>%s</td><td>%s</td></tr>":                                                    " ",
	} {
		random := rand.New(rand.NewPCG(3, uint64(len(item))))
		for _, pattern := range []string{"9999", "aaaaa", "AAAA"} {
			var codes []string
			page := "Backup codes\nHide\n"
			for range 8 {
				left, right := drawn(random, pattern), drawn(random, pattern)
				page, codes = page+fmt.Sprintf(item, left, right), append(codes, left+between+right)
			}
			assert.Equal(t, codes, credential.FindRecoveryCodes(page+"\nDone"), item)
		}
	}
}

func TestACodeThatReadsAsANameIsFoundAmongItsLike(t *testing.T) {
	codes := []string{"Wrenlota", "k7Qm2XpB", "4TzH8wdR", "n3Cj6VfY"}
	assert.Equal(t, codes, credential.FindRecoveryCodes("Backup codes\n"+strings.Join(codes, "\n")))
}

func TestASingleRecoveryCodeIsFound(t *testing.T) {
	for page, pattern := range map[string]string{
		"You are enrolled. Put your single-use recovery key (%s) somewhere safe.":              "ZZZZZZZZ",
		"Your single-use recovery key is now %s. It is not shown again.":                       "ZZZZZZZZZZ",
		"<p>Your recovery key is <b>%s</b></p>":                                                "AAAAAAAAAAAA",
		"Save your recovery code\nYou need it if you lose your phone.\n%s\nCopy":               strings.Repeat("A", 24),
		"- heading \"Your two-step recovery code\"\n- code [ref=e9]: %s\n":                     "AAAA AAAA AAAA AAAA AAAA AAAA AAAA AAAA",
		"Backup code: %s (write it down)":                                                      "zzzz-zzzz-zzzz-zzzz-zzzz-zzzz",
		"There is 1 of 10 recovery codes left.\n- textbox \"Unused codes\" [ref=e4]: \"%s\"\n": "99999999",
	} {
		random := rand.New(rand.NewPCG(2, uint64(len(page))))
		for range 20 {
			code := drawn(random, pattern)
			assert.Equal(t, []string{code}, credential.FindRecoveryCodes(fmt.Sprintf(page, code)), page)
		}
	}
}

func TestWhatOnlyStandsNearTheWordsIsNoRecoveryCode(t *testing.T) {
	for _, page := range []string{
		"Orders\n48120735\n59231846\n60342957",
		"Recovery codes: DISABLED\nIMPORTANT\nsessions\naccounts\nprofiles",
		"Recovery codes\nGenerated 2031-05-01 12:30:45 from 203.0.113.57\nSigned in as wren2031\nwren2031\nqa48120735@shop.example",
		"- textbox \"Recovery code\" [ref=e4]:\n  - /placeholder: a1b2c-3d4e5\n- link \"Help\":\n  - /url: /help/48120735",
		"Enter a backup code\nXXXXX-XXXXX\nabcde-12345\n",
		"Your recovery key is required. Ticket 48120735 is about that.",
		`<label>Recovery code</label><input type="hidden" name="csrf" value="Zk3v9Q2m7xWp4Rt8"><input name="code" placeholder="a1b2c3d4">`,
		"Show recovery codes only once\na3f9c21 Mend the layout of the page that lists a user's sessions\n" +
			"7be04d2 Say in the manual how the settings of an account are changed\n90c1e7f Drop an argument",
		"Recovery codes\nbackup-codes.txt\nChrome 141.0.7390.54\nYubiKey\nMacBook",
		"- button \"Regenerate recovery key\" [ref=f12e60]\n- generic [ref=f12e69]:\n  - generic [ref=f12e70]:\n    - generic [ref=f12e71]: Add",
		"- link \"Recovery codes\"\n- heading \"Recent orders\"\n- cell \"Total\"\n- cell \"48120735\"\n- cell \"59231846\"\n- cell \"60342957\"",
		"Recovery codes\n10 are left\nActive sessions\na3f9c21b\n7be04d2c\n90c1e7fd",
		"uid=1_2 link \"Recovery codes\"\nuid=1_3 heading \"Orders\" level=\"2\"\nuid=1_4 \"Total\"\nuid=1_5 \"48120735\"\nuid=1_6 \"59231846\"\nuid=1_7 \"60342957\"",
		"Use a recovery code\nRequest ID\n8f2a61c0de4b1a77",
		"Gift cards\nKeep these codes somewhere safe.\nK7Q2-M9XP\nB4TZ-8HWD\nR3NC-6JVF",
		"Your authenticator shows codes.\n8f2a61c0de4b1a77",
		"Nightly backup\n20310501\n20310502\n20310503",
	} {
		assert.Empty(t, credential.FindRecoveryCodes(page), page)
	}
}
