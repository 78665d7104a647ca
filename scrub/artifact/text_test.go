package artifact_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/scrub"
)

func TestTextKeepsItsSyntax(t *testing.T) {
	for name, tc := range map[string]struct{ secret, text, want string }{
		"a log":                   {password, "pw=fig%26heron%2F77\r\nbye", "pw=••••\r\nbye"},
		"a log with brackets":     {"2031", "[2031-05-17 10:00] [2031 ms]\n[INFO] 2031", "[••••-05-17 10:00] [•••• ms]\n[INFO] ••••"},
		"a JSON string":           {password, `{ "a" : "is fig\u0026heron\/77." }`, `{ "a" : "is ••••." }`},
		"a JSON key":              {password, `{"fig&heron/77":1}`, `{"••••":1}`},
		"a JSON number":           {"481516", `{"pin":481516,"n":-481516}`, `{"pin":"••••","n":"••••"}`},
		"escaped letters":         {password, `["f\u0069g&her\u006fn/77"]`, `["••••"]`},
		"half an escape":          {"nightjar", `["a\nightjar"]`, `["a••••"]`},
		"a backslash at the end":  {`tern-9\`, `["tern-9\"",1]`, `["••••",1]`},
		"over two values":         {`ab","cd`, `["xab","cdx"]`, `["x••••","••••x"]`},
		"a list of bytes":         {"tern", `{"data":[116,101,114,110]}`, `{"data":["••••","••••","••••","••••"]}`},
		"JSON lines":              {"481516", "{\"a\":481516}\r\n[481516]\r\n", "{\"a\":\"••••\"}\r\n[\"••••\"]\r\n"},
		"JSON lines in a log":     {"481516", "got 481516\n{\"a\":481516}\n", "got ••••\n{\"a\":\"••••\"}\n"},
		"a line that is cut":      {"481516", "{\"a\":\"481516\n{\"a\":481516}", "{\"a\":\"••••\n{\"a\":\"••••\"}"},
		"a byte order mark":       {"481516", "\ufeff[481516]", "\ufeff[\"••••\"]"},
		"XML text and attributes": {password, `<a b="fig&amp;heron/77">fig&#38;heron/77</a>`, `<a b="••••">••••</a>`},
		"half an entity":          {"amp;tern", `<a>x&amp;tern</a>`, `<a>x••••</a>`},
		"CDATA and comments":      {"tern]]", `<a><![CDATA[tern]]><!-- tern]] --></a>`, `<a><![CDATA[••••]]><!-- •••• --></a>`},
		"an XML name":             {"tern9", `<my-tern9 tern9="1">tern9</my-tern9>`, `<my-xxxx xxxx="1">••••</my-xxxx>`},
		"over an XML tag":         {"tern</a><a>9", `<r><a>tern</a><a>9</a></r>`, `<r><a>••••</a><a>••••</a></r>`},
		"unescaped in XML":        {"fig<heron&77", `<a>fig<heron&77</a>`, `<a>••••</a>`},
		"a log that looks tagged": {"tern and fig", `<User a="1" tern and fig>`, `<User a="1" ••••>`},
		"XML in ASCII":            {"ASCII", `<?xml version="1.0" encoding='us-ascii'?><a>ASCII</a>`, `<?xml version="1.0" encoding='us-ascii'?><a>****</a>`},
		"unescaped in HTML":       {"fig<b>77", `<!DOCTYPE html><p>fig<b>77`, `<!DOCTYPE html><p>••••`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.want, cleaned(t, scrub.New([]string{tc.secret}), tc.text))
		})
	}
}

func TestBrokenUpSecretsInsideJSON(t *testing.T) {
	const secret = "Kq7vortex9Z-wobble58Jy"
	dump, err := json.Marshal([]string{hex.Dump([]byte("pw=" + secret))})
	require.NoError(t, err)
	for name, text := range map[string]string{
		"colour codes": `["Kq7vor\u001b[7mtex9Z-wob\u001b[27mble58Jy"]`,
		"a hex dump":   string(dump),
		"a wrap":       `["Kq7vortex9Z-\n    wobble58Jy"]`,
		"two events of go test": `{"Action":"output","Package":"app","Test":"TestA","Output":"Kq7vortex9Z-"}` + "\n" +
			`{"Action":"output","Package":"app","Test":"TestA","Output":"wobble58Jy\n"}` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			got := cleaned(t, scrub.New([]string{secret}), text)
			assert.NotRegexp(t, "Kq7vor|tex9Z|ble58Jy|76 6f +72 74", got)
			assert.Equal(t, strings.Count(text, `\u001b`), strings.Count(got, `\u001b`))
			for line := range strings.Lines(got) {
				assert.True(t, json.Valid([]byte(line)), line)
			}
		})
	}
}

func TestAnotherMaskIsEscapedWhereItMustBe(t *testing.T) {
	s := scrub.New([]string{"tern-9"}, scrub.WithMask(`<"--">`))
	assert.Equal(t, `<"--">`, cleaned(t, s, "tern-9"))
	assert.JSONEq(t, `["<\"--\">"]`, cleaned(t, s, `["tern-9"]`))
	assert.Equal(t, `<a>&lt;&#34;--&#34;&gt;<!--<"**"*--></a>`, cleaned(t, s, `<a>tern-9<!--tern-9--></a>`))
}

func TestAnyPartOfADocumentCanBeMaskedAndItStaysValid(t *testing.T) {
	type item struct {
		Label  string  `xml:"label,attr"`
		Text   string  `xml:"text"`
		Number float64 `xml:"number"`
		On     bool    `xml:"on"`
		Raw    struct {
			Text string `xml:",cdata"`
		} `xml:"raw"`
	}
	type document struct{ Items []item }
	text := rapid.StringOf(rapid.SampledFrom([]rune("ab1\"'\\/<>&]-{}:, \né🦊")))
	items := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) item {
		it := item{Label: text.Draw(t, "label"), Text: text.Draw(t, "text"), Number: rapid.Float64Range(-1e30, 1e30).Draw(t, "number")}
		it.Raw.Text = text.Draw(t, "raw")
		return it
	}), 1, 3)

	rapid.Check(t, func(rt *rapid.T) {
		doc := document{items.Draw(rt, "items")}
		masked := func(doc []byte, err error) []byte {
			require.NoError(rt, err)
			chars := []rune(string(doc))
			start := rapid.IntRange(0, len(chars)-1).Draw(rt, "start")
			secret := chars[start:min(len(chars), start+rapid.IntRange(1, 30).Draw(rt, "length"))]
			return []byte(cleaned(t, scrub.New([]string{string(secret)}), string(doc)))
		}
		asJSON := masked(json.MarshalIndent(doc, "", " "))
		require.True(rt, json.Valid(asJSON), "%s", asJSON)
		asXML := masked(xml.Marshal(doc))
		require.NoError(rt, xml.Unmarshal(asXML, new(struct{})), "%s", asXML)
	})
}

func TestSecretsAreMaskedAtEveryOffsetOfALongText(t *testing.T) {
	// The fillers' lengths vary, so that each boundary between reads falls at another place.
	for name, tc := range map[string]struct{ start, each, want, end string }{
		"text":   {"", "%s fig%%26heron%%2F77\n", "%s ••••\n", ""},
		"JSON":   {"[", `"%s\n f\u0069g\u0026heron/77",`, `"%s\n ••••",`, "0]"},
		"XML":    {"<r>", `<a b="%s">fig&amp;heron/77</a>`, `<a b="%s">••••</a>`, "</r>"},
		"base64": {"[", `{"a":"%s","body":"` + encoded(password) + `"},`, `{"a":"%s","body":"` + encoded(scrub.Mask) + `"},`, "0]"},
	} {
		t.Run(name, func(t *testing.T) {
			var text, want strings.Builder
			for i := 0; text.Len() < 1<<20; i++ {
				filler := strings.Repeat(".", i*i%23)
				fmt.Fprintf(&text, tc.each, filler)
				fmt.Fprintf(&want, tc.want, filler)
			}
			got := cleaned(t, scrubber(), tc.start+text.String()+tc.end)
			assert.Zero(t, strings.Compare(tc.start+want.String()+tc.end, got), "too long to print")
		})
	}
}

func TestASecretLongerThanWhatIsSearchedAtOnce(t *testing.T) {
	var long strings.Builder
	for i := 0; long.Len() < 600<<10; i++ {
		fmt.Fprint(&long, i*i, "-")
	}
	s := scrub.New([]string{long.String()}, scrub.LiteralOnly())
	assert.Zero(t, strings.Compare("a •••• b", cleaned(t, s, "a "+long.String()+" b")), "too long to print")

	folder(t, "run.log", strings.Repeat("77fig&heron/", 1<<16)+"77")
	report, err := cleanWith(t, scrub.New([]string{"77fig&heron/77"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"run.log: 1 masked"}, lines(report.Findings), "occurrences that overlap are one")
	assert.Equal(t, "••••", read(t, "run.log"))
}

func TestUTF16StaysUTF16(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		encode := func(text string) string {
			var units []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				units = order.AppendUint16(units, unit)
			}
			return string(units)
		}
		foxes := strings.Repeat("é🦊", 20000)
		got := cleaned(t, scrub.New([]string{"481516"}), encode(`["`+foxes+`",481516]`))
		assert.Zero(t, strings.Compare(encode(`["`+foxes+`","••••"]`), got), order)
	}
}

func TestBase64BodiesAreMaskedInside(t *testing.T) {
	for name, tc := range map[string]struct{ body, want string }{
		"text":   {"pw=" + password + "!", "pw=••••!"},
		"JSON":   {`{"pw":"fig\u0026heron\/77"}`, `{"pw":"••••"}`},
		"binary": {"\x00\x0c" + password + "\x01", "\x00\x0c************\x01"},
		"gzip":   {gzipOf(t, password), gzipOf(t, "••••")},
		"image":  {png, png},
	} {
		t.Run(name, func(t *testing.T) {
			const har = `{"content": {"text": "%s", "encoding": "base64"}}`
			assert.JSONEq(t, fmt.Sprintf(har, encoded(tc.want)), cleaned(t, scrubber(), fmt.Sprintf(har, encoded(tc.body))))
		})
	}
}

func TestBase64AsOtherEncodersWriteIt(t *testing.T) {
	digits := encoded(zipOf(t, "log", password, "noise", noise(301)))
	wrapped := func(lineBreak string) string {
		return regexp.MustCompile(".{76}").ReplaceAllString(digits, "${0}"+lineBreak)
	}
	for name, tc := range map[string]struct{ before, digits, after string }{
		"escaped for JSON": {`{"text":"`, strings.NewReplacer("/", `\/`, "+", `\u002B`, "=", `\u003d`).Replace(digits), `"}`},
		"wrapped in JSON":  {`{"text":"`, wrapped(`\r\n`), `"}`},
		"wrapped in HTML":  {`<a href="data:;base64,`, wrapped("\n"), `">`},
		"wrapped wider":    {"data: |\n  ", regexp.MustCompile(".{101}").ReplaceAllString(digits, "${0}\n  "), "\nnext: 1"},
		"without padding":  {"data:;base64,", strings.TrimRight(digits, "="), "\nnext\n"},
	} {
		t.Run(name, func(t *testing.T) {
			require.NotEqual(t, digits, tc.digits)
			text := cleaned(t, scrubber(), tc.before+tc.digits+tc.after)
			require.True(t, strings.HasSuffix(text, tc.after))
			members := unzip(t, decoded(t, text[len(tc.before):len(text)-len(tc.after)]))
			assert.Equal(t, map[string]string{"log": "••••", "noise": noise(301)}, members)
		})
	}
}

func TestAZipInsideHTML(t *testing.T) {
	for _, around := range [][2]string{
		{`<!DOCTYPE html><template id="report">data:application/zip;base64,`, `</template>`},
		{`<script>window.report = "data:application/zip;base64,`, `";</script>`},
		{`<a download href='data:application/octet-stream;base64,`, `'>`},
		{`<script>const zipped = "`, `"</script>`},
	} {
		page := cleaned(t, scrubber(), around[0]+encoded(zipOf(t, "a.json", `["`+password+`"]`))+around[1]+password)
		digits := strings.TrimSuffix(strings.TrimPrefix(page, around[0]), around[1]+"••••")
		assert.Equal(t, map[string]string{"a.json": `["••••"]`}, unzip(t, decoded(t, digits)))
	}
}

func TestBase64ThatIsItselfTheSecret(t *testing.T) {
	for _, secret := range []string{"password1234", encoded("\x00\x01 a random key \x02"), encoded(zipOf(t, "wallet", "1"))} {
		assert.JSONEq(t, `{"text":"••••"}`, cleaned(t, scrub.New([]string{secret}), `{"text":"`+secret+`"}`))
	}
}

func TestDigitsThatSpellAShortSecretByChanceAreLeft(t *testing.T) {
	digits := encoded(zipOf(t, "a.txt", "nothing"))
	page := "data:application/zip;base64," + digits
	assert.Equal(t, page, cleaned(t, scrub.New([]string{digits[44:48]}), page))
}

func TestAnyWholeBase64ThatHeldASecretStillDecodes(t *testing.T) {
	styles := map[string]func([]byte) string{
		"standard": base64.StdEncoding.EncodeToString,
		"URL":      base64.RawURLEncoding.EncodeToString,
		"escaped":  func(b []byte) string { return url.QueryEscape(base64.StdEncoding.EncodeToString(b)) },
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("ab ?>~é\n")))
		before, after := text.Draw(rt, "before"), text.Draw(rt, "after")
		style := rapid.SampledFrom(slices.Sorted(maps.Keys(styles))).Draw(rt, "style")
		lead := rapid.SampledFrom([]string{"", "x=", `d('a','`, `\n`, "%22", "Basic "}).Draw(rt, "lead")

		got := cleaned(t, scrubber(), lead+styles[style]([]byte(before+password+after))+"'")
		digits, err := url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(got, lead), "'"))
		require.NoError(rt, err)
		content, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(digits))
		require.NoError(rt, err, got)
		require.Equal(rt, before+scrub.Mask+after, string(content))
	})
}
