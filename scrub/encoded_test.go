package scrub_test

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"mime/quotedprintable"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/scrub"
)

var awkwardSecrets = []string{
	password,
	`it's "50%" \ <b>&c=d+e;`,
	`!"#$%&'()*+,-./:;<=>?@[\]^_{|}~`,
	"пароль密码🦊é",
	"tab\there\x01",
}

func inside(quoted string) string { return quoted[1 : len(quoted)-1] }

// escapers write each character of a text on its own.
var escapers = map[string]func(string) string{
	"query": url.QueryEscape,
	"path":  url.PathEscape,
	"HTML":  html.EscapeString,
	"%q":    func(s string) string { return inside(strconv.Quote(s)) },
	"%+q":   func(s string) string { return inside(strconv.QuoteToASCII(s)) },
	"JSON": func(s string) string {
		quoted, _ := json.Marshal(s)
		return inside(string(quoted))
	},
}

func TestEscapedOnceOrTwice(t *testing.T) {
	for _, secret := range awkwardSecrets {
		s := scrub.New([]string{secret})
		for first, inner := range escapers {
			assert.Equal(t, "( •••• )", masked(t, s, "( "+inner(secret)+" )"), "%s of %s", first, secret)
			for second, outer := range escapers {
				text := outer(inner(secret))
				assert.Equal(t, "( •••• )", masked(t, s, "( "+text+" )"), "%s of %s: %s", second, first, text)
			}
		}
	}
}

func TestEscapedThreeTimes(t *testing.T) {
	for _, secret := range awkwardSecrets {
		s := scrub.New([]string{secret})
		for _, layers := range [][3]string{{"JSON", "JSON", "JSON"}, {"query", "query", "query"}, {"JSON", "query", "JSON"}, {"HTML", "JSON", "%q"}} {
			text := escapers[layers[2]](escapers[layers[1]](escapers[layers[0]](secret)))
			assert.Equal(t, scrub.Mask, masked(t, s, text), "%s: %s", layers, text)
		}
	}
}

func TestAsOtherEncodersWriteIt(t *testing.T) {
	s := scrub.New([]string{`é'k "w/*9🦊`})
	for encoder, text := range map[string]string{
		"encodeURIComponent": `%C3%A9'k%20%22w%2F*9%F0%9F%A6%8A`,
		"lower-case form":    `%c3%a9%27k+%22w%2f*9%f0%9f%a6%8a`,
		"JavaScript escape":  `%E9%27k%20%22w/*9%uD83E%uDD8A`,
		"PHP JSON":           `\u00e9'k \"w\/*9\ud83e\udd8a`,
		".NET JSON":          `\u00E9\u0027k \u0022w/*9\uD83E\uDD8A`,
		"Python bytes":       `\xc3\xa9\'k "w/*9\xf0\x9f\xa6\x8a`,
		"Python ascii":       `\xe9\'k "w/*9\U0001f98a`,
		"PHP htmlentities":   `&eacute;&#039;k &quot;w/*9🦊`,
		"numeric entities":   `&#233;&#x27;k &#34;w&#x2F;*9&#x1F98A;`,
		"bash -x":            `é'\''k "w/*9🦊`,
		"shlex":              `é'"'"'k "w/*9🦊`,
		"printf %q":          `é\'k\ \"w/\*9🦊`,
		"printf %q, C":       `\303\251\'k "w/*9\360\237\246\212`,
		"SQL":                `é''k "w/*9🦊`,
		"JSON in CSV":        `é'k \""w/*9🦊`,
	} {
		assert.Equal(t, "<••••>", masked(t, s, "<"+text+">"), encoder)
	}
}

func TestInCSVAndXML(t *testing.T) {
	const secret = `a"b<c,'d`
	s := scrub.New([]string{secret})
	var row, element strings.Builder
	assert.NoError(t, csv.NewWriter(&row).WriteAll([][]string{{"7", secret}}))
	assert.NoError(t, xml.NewEncoder(&element).Encode(secret))
	assert.Equal(t, "7,\"••••\"\n", masked(t, s, row.String()))
	assert.Equal(t, "<string>••••</string>", masked(t, s, element.String()))
}

func TestTheQuotesAroundASecretThatEndsInOneStay(t *testing.T) {
	assert.Equal(t, `x="••••",`, masked(t, scrub.New([]string{`"a"b"`}), `x="\"a\"b\"",`))
}

func TestQuotedPrintableWrappedAnywhere(t *testing.T) {
	for _, secret := range append([]string{"pin"}, awkwardSecrets...) {
		s := scrub.New([]string{secret})
		for column := 30; column < 76; column++ {
			var text strings.Builder
			w := quotedprintable.NewWriter(&text)
			fmt.Fprintf(w, "%s%s.", strings.Repeat("x", column), secret)
			assert.NoError(t, w.Close())
			got := strings.ReplaceAll(masked(t, s, text.String()), "=\r\n", "")
			assert.Equal(t, strings.Repeat("x", column)+"••••.", got)
		}
	}
}

func wrap(text string, width int, lineEnd string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineEnd)
}

func TestBase64AtAnyOffsetAndWrappedAnywhere(t *testing.T) {
	for _, secret := range awkwardSecrets[:4] {
		s := scrub.New([]string{secret})
		for offset := range 60 {
			payload := []byte(strings.Repeat("u", offset) + secret + "\nand more")
			for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
				text := encoding.EncodeToString(payload)
				want := text[:(8*offset+5)/6] + scrub.Mask + text[8*(offset+len(secret))/6:]
				assert.Equal(t, want, s.String(text))
				for lineEnd, width := range map[string]int{"\n": 64, "\r\n": 76, "\n    ": 76, `\n`: 60} {
					got := masked(t, s, wrap(text, width, lineEnd))
					assert.Equal(t, want, strings.ReplaceAll(got, lineEnd, ""))
				}
			}
		}
	}
}

func TestBase64InsideAndAroundOtherEncodings(t *testing.T) {
	const secret = `k?>>"&é-4471`
	s := scrub.New([]string{secret})
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	assert.Equal(t, "Basic YWRhOm••••", masked(t, s, "Basic "+encode("ada:"+secret)))
	assert.Equal(t, scrub.Mask, masked(t, s, url.QueryEscape(encode(secret))))
	assert.Equal(t, scrub.Mask, masked(t, s, encode(url.QueryEscape(secret))))
	assert.Equal(t, scrub.Mask, masked(t, s, encode(escapers["JSON"](secret))))
	assert.Regexp(t, `^.{0,12}••••.{0,8}$`, masked(t, s, encode(encode("ada:"+secret))))
}

func TestPrintedBytes(t *testing.T) {
	const secret = "né-4471"
	s := scrub.New([]string{secret})
	for verb, want := range map[string]string{
		"%x": "••••", "%X": "••••", "% X": "••••", "%#x": "0x••••", "%v": "[••••]", "%#v": "[]byte{0x••••}",
	} {
		assert.Equal(t, want, masked(t, s, fmt.Sprintf(verb, []byte(secret))), verb)
	}
	for _, text := range []string{
		"110, 195, 169, 45, 52, 52, 55, 49",
		"110, -61, -87, 45, 52, 52, 55, 49",
		"110, 195, 169, 45,\n   52,  52,  55, 49",
		"6E-C3-A9-2D-34-34-37-31",
		`6e\xc3\xa9\x2d\x34\x34\x37\x31`,
	} {
		assert.Equal(t, scrub.Mask, masked(t, s, text))
	}
}

func TestInnocentTextStays(t *testing.T) {
	s := scrub.New([]string{password, "QZ", "ada@mail.example"})
	for _, text := range []string{
		"Heron%24tulip-78",
		"heron%23tUlip-77",
		"Heron#t\nulip-78",
		base64.StdEncoding.EncodeToString([]byte("Heron#tulip-87 Heron#tu1ip-77")),
		"commit 0a515a77, [81 90], UVo=", // QZ
		"bob%40mail.example",
	} {
		assert.Equal(t, text, masked(t, s, text))
	}
	assert.Equal(t, scrub.Mask, masked(t, s, "ADA%40Mail.Example"))
}
