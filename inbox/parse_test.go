package inbox_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/emersion/go-message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/inbox"
)

const (
	parseHTMLHeader = "Subject: Verify your email\r\nContent-Type: text/html\r\n\r\n"
	parseSampleLink = "https://app.example/verify?token=Qm7Zk2Xw9Lp4Rt8V"
	parseSample     = "From: =?utf-8?q?Caf=C3=A9?= <hello@app.example>\r\n" +
		"To: Doe, Kim <kim@x.example>\r\n" +
		"To: lee@x.example\r\n" +
		"Subject: =?iso-8859-1?q?V=E9rifiez?=\r\n" +
		"Date: Tue, 03 Mar 2026 14:41:07 +0000\r\n" +
		"Content-Type: multipart/alternative; boundary=b\r\n\r\n" +
		"--b\r\nContent-Type: text/plain\r\n\r\n \r\n" +
		"--b\r\nContent-Type: text/html\r\n\r\n" +
		`<style>p{color:#112233}</style><p>Your code is 4812 0937.<p><a href="` + parseSampleLink + `">Verify</a>` +
		"\r\n--b--\r\n"
)

func parseText(t require.TestingT, raw string) *inbox.Message {
	m, err := inbox.Parse(strings.NewReader(raw))
	require.NoError(t, err)
	return m
}

// parseAnswers returns a message's code and link, each empty when there is none.
func parseAnswers(t require.TestingT, m *inbox.Message) (code, link string) {
	code, hasCode := m.Code()
	link, hasLink := m.Link()
	require.Equal(t, code != "", hasCode)
	require.Equal(t, link != "", hasLink)
	return code, link
}

func TestParseFillsTheFields(t *testing.T) {
	m := parseText(t, parseSample)
	assert.Equal(t, "Café <hello@app.example>", m.From)
	assert.Equal(t, []string{"kim@x.example", "lee@x.example"}, m.To)
	assert.Equal(t, "Vérifiez", m.Subject)
	assert.Equal(t, time.Date(2026, 3, 3, 14, 41, 7, 0, time.UTC), m.Date.UTC())
	assert.Zero(t, m.Received)
	assert.Equal(t, "=?iso-8859-1?q?V=E9rifiez?=", m.Header.Get("subject"))
	assert.Equal(t, "Your code is 4812 0937.\n\nVerify", m.Text)
	assert.Contains(t, m.HTML, "<style>")
	assert.Equal(t, []string{"48120937"}, m.Codes)
	assert.Equal(t, []inbox.Link{{URL: parseSampleLink, Text: "Verify"}}, m.Links)
}

func TestParseReadsAMailHoweverItWasSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(parseSample)
	require.NoError(t, err)
	for name, raw := range map[string]string{
		"bare LF":         strings.ReplaceAll(parseSample, "\r\n", "\n"),
		"bare CR":         strings.ReplaceAll(parseSample, "\r\n", "\r"),
		"CR, then one LF": strings.ReplaceAll(parseSample, "\r\n", "\r") + "\n",
		"doubled CR":      strings.ReplaceAll(parseSample, "\r\n", "\r\r\n"),
		"byte order mark": "\ufeff" + parseSample,
		"UTF-16":          wide,
		"mbox":            "From hello@app.example Tue Mar  3 14:41:07 2026\n" + parseSample,
		"leading blanks":  "\r\n\n " + parseSample,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, parseText(t, parseSample), parseText(t, raw))
		})
	}
}

func TestParseCodeAndLink(t *testing.T) {
	for name, tc := range map[string]struct{ raw, code, link string }{
		"code after a blank line":   {raw: "Subject: Hi\r\n\r\nLogin code:\r\n\r\n583920\r\n", code: "583920"},
		"soft break in the code":    {raw: "Content-Transfer-Encoding: quoted-printable\r\n\r\nCode: 48=\r\n2913", code: "482913"},
		"unpadded base64":           {raw: "Content-Transfer-Encoding: base64\r\n\r\nY29kZSAxMjM0NTY", code: "123456"},
		"base64 that ends early":    {raw: "Content-Transfer-Encoding: base64\r\n\r\nY29kZSAxMjM0N"},
		"only in the subject":       {raw: "Subject: 482913 is your code", code: "482913"},
		"no code, and still a mail": {raw: "Subject: Welcome\r\n\r\nGlad you are here."},
		"entity in the link": {
			raw:  parseHTMLHeader + `<a href="https://a.example/click?sig=9f&amp;url=x">Verify</a>`,
			link: "https://a.example/click?sig=9f&url=x",
		},
		"logo before the button": {
			raw:  parseHTMLHeader + `<a href="https://app.example"><img src="logo.png"></a><a href="` + parseSampleLink + `">Go</a>`,
			link: parseSampleLink,
		},
	} {
		t.Run(name, func(t *testing.T) {
			code, link := parseAnswers(t, parseText(t, tc.raw))
			assert.Equal(t, tc.code, code)
			assert.Equal(t, tc.link, link)
		})
	}
}

func TestParseReadsAForwardedMail(t *testing.T) {
	m := parseText(t, "Subject: Fwd\nContent-Type: multipart/mixed; boundary=out\n\n"+
		"--out\nContent-Type: text/html\n\n<p>See below.\n--out\nContent-Type: message/rfc822\n\n"+parseSample+"--out--\n")
	assert.Equal(t, "See below.\n\nVérifiez\n\nYour code is 4812 0937.\n\nVerify", m.Text)
	code, link := parseAnswers(t, m)
	assert.Equal(t, "48120937", code)
	assert.Equal(t, parseSampleLink, link)
}

// parseEncode writes a mail of one text part with go-message, as an independent encoder.
func parseEncode(t require.TestingT, mediaType, encoding, body string) string {
	var raw bytes.Buffer
	var outer, inner message.Header
	outer.SetContentType("multipart/mixed", map[string]string{"boundary": "frontier"})
	inner.SetContentType(mediaType, map[string]string{"charset": "utf-8"})
	inner.Set("Content-Transfer-Encoding", encoding)
	w, err := message.CreateWriter(&raw, outer)
	require.NoError(t, err)
	part, err := w.CreatePart(inner)
	require.NoError(t, err)
	_, err = io.WriteString(part, body)
	require.NoError(t, errors.Join(err, part.Close(), w.Close()))
	return raw.String()
}

func TestParseRecoversAnyEncodedText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-z]([ -~é码]{0,120}[!-~]\n?){0,4}`).Draw(t, "text")
		encoding := rapid.SampledFrom([]string{"base64", "quoted-printable", "binary"}).Draw(t, "encoding")
		assert.Equal(t, text, parseText(t, parseEncode(t, "text/plain", encoding, text)).Text)
	})
}

func TestParseNeverShortensACodeOrALinkAtACut(t *testing.T) {
	bodies := []struct{ mediaType, text string }{
		{"text/plain", "Hello there.\nYour login code is 4812 0937 for now.\nOr verify at " + parseSampleLink + " today.\n"},
		{"text/plain", "Hello there.\nログインコード：４８１２０９３７\n認証：<" + parseSampleLink[:38] + "\n" + parseSampleLink[38:] + ">\n"},
		{"text/html", "<p>Hello there.<p>Login code: <b>4812</b>&nbsp;<b>09&#51;7</b><p>Verify at " + parseSampleLink[:38] + "<wbr>" + parseSampleLink[38:] + " today."},
		{"text/html", "<p>Hello there.<p>Login code:<table><tr><td><p>" + strings.Join(strings.Split("48120937", ""), "</p></td>\n<td><p>") +
			`</table><a href="` + parseSampleLink + `">Verify</a>`},
	}
	for _, body := range bodies {
		for _, encoding := range []string{"binary", "base64", "quoted-printable"} {
			raw := parseEncode(t, body.mediaType, encoding, body.text)
			var m *inbox.Message
			for end := strings.Index(raw, "--frontier\r\n") + len("--frontier\r\n"); end <= len(raw); end++ {
				m = parseText(t, raw[:end])
				require.Subset(t, []string{"48120937"}, m.Codes, raw[:end])
				for _, link := range m.Links {
					require.Equal(t, parseSampleLink, link.URL, raw[:end])
				}
			}
			assert.Len(t, m.Codes, 1)
			assert.Len(t, m.Links, 1)
			assert.Contains(t, parseText(t, raw[:len(raw)-60]).Text, "Hello there.")
		}
	}
}

type parseEndlessReader struct{}

func (parseEndlessReader) Read(p []byte) (int, error) { return len(p), nil }

func TestParseErrors(t *testing.T) {
	broken := errors.New("disk on fire")
	_, err := inbox.Parse(iotest.ErrReader(broken))
	assert.ErrorIs(t, err, broken)

	_, err = inbox.Parse(parseEndlessReader{})
	assert.ErrorIs(t, err, inbox.ErrTooLarge)
	assert.ErrorContains(t, err, "64 MiB")

	_, err = inbox.Parse(strings.NewReader(strings.Repeat("Content-Type: message/rfc822\n\n", 5000)))
	assert.ErrorIs(t, err, inbox.ErrTooLarge)

	for _, raw := range []string{"", "my password is hunter2", `{"subject":"hunter2"}`, `<a href="https://x.example/hunter2">`, "https://x.example/hunter2"} {
		_, err = inbox.Parse(strings.NewReader(raw))
		require.ErrorContains(t, err, "not a mail message", raw)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestMessageAnswersFollowItsFields(t *testing.T) {
	parsed := parseText(t, parseSample)
	encoded, err := json.Marshal(parsed)
	require.NoError(t, err)
	var decoded inbox.Message
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	edited := *parsed
	edited.Text, edited.HTML = "Your code is 7712.", ""

	for name, tc := range map[string]struct {
		message    *inbox.Message
		code, link string
	}{
		"decoded from JSON": {&decoded, "48120937", parseSampleLink},
		"edited":            {&edited, "7712", ""},
		"built":             {&inbox.Message{Text: "Your code is 4821."}, "4821", ""},
		"a receipt":         {&inbox.Message{Text: "Order 482913", Codes: []string{"482913"}}, "", ""},
		"a stub":            {&inbox.Message{Codes: []string{"4821"}, Links: []inbox.Link{{URL: "a://b"}}}, "4821", "a://b"},
		"zero":              {&inbox.Message{}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			code, link := parseAnswers(t, tc.message)
			assert.Equal(t, tc.code, code)
			assert.Equal(t, tc.link, link)
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(parseSample)
	f.Add("Subject: G-482913 =?utf-8?b?56CB?=\nContent-Type: text/plain; format=flowed\n\n> code: 4 8 \n> 2 9\n[Not me](a://b) if not, <https://x/\ny>。")
	f.Add("Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nQTogYgoKY29kZSAxMjM0NTY")
	f.Add(parseHTMLHeader + `<style>.a{display:none}</style><base href=//a><td><b>K7P</b> 2QX<a href=b><img alt=Verify></a>` +
		`<!--[if mso]><v:rect href="https://urldefense.com/v3/__a://*__;Iw!">x<![endif]-->`)
	f.Fuzz(func(t *testing.T, raw string) {
		m, err := inbox.Parse(strings.NewReader(raw))
		if err != nil {
			return
		}
		assert.True(t, utf8.ValidString(m.From+m.Subject+m.Text+m.HTML))
		assert.LessOrEqual(t, len(m.Codes), 5)
		assert.LessOrEqual(t, len(m.Links), 10)
		code, link := parseAnswers(t, m)
		if code != "" {
			assert.Equal(t, m.Codes[0], code)
		}
		if link != "" {
			assert.Equal(t, m.Links[0].URL, link)
		}
		builtCode, builtLink := parseAnswers(t, &inbox.Message{To: m.To, Subject: m.Subject, Text: m.Text, HTML: m.HTML})
		assert.Equal(t, code, builtCode)
		assert.Equal(t, link, builtLink)
	})
}
