package mime_test

import (
	"net/mail"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/mail/mime"
)

func TestReadHeaderKeepsTheFieldsAroundBadLines(t *testing.T) {
	raw := "to: a@x.example\r\nFrom me Tue Mar  3 14:41:07 2026\r\nno colon\r\n continued: no\r\n" +
		"Subject : one\r\n\t two\r\n \r\n: nameless\nTO:b@x.example\n\r\nBody: no"
	assert.Equal(t, mail.Header{"To": {"a@x.example", "b@x.example"}, "Subject": {"one two"}}, mime.ReadHeader([]byte(raw)))
}

func TestSplitHeader(t *testing.T) {
	for name, tc := range map[string]struct{ header, gap, body string }{
		"CRLF":              {"A: 1\r\n", "\r\n", "body\r\n\r\nmore"},
		"bare LF":           {"A: 1\nbad line\nB: 2\n", "\n", "body"},
		"no header":         {"", "\n", "body"},
		"no body":           {"A: 1", "", ""},
		"no line to divide": {"A: 1\n", "", "Your code is 1234\n"},
	} {
		t.Run(name, func(t *testing.T) {
			header, body := mime.SplitHeader([]byte(tc.header + tc.gap + tc.body))
			assert.Equal(t, tc.header, string(header))
			assert.Equal(t, tc.body, string(body))
		})
	}
}

func TestDecodeField(t *testing.T) {
	for raw, want := range map[string]string{
		"plain, café":                                                   "plain, café",
		"Re: =?UTF-8?Q?caf=C3=A9_au?= lait":                             "Re: café au lait",
		"=?utf-8?B?Y29kZSAxMjM0NTY?=":                                   "code 123456",
		"=?utf-8?q?12?= \t=?UTF-8?q?34?=":                               "1234",
		"=?utf-8?q?caf=C3?= =?utf-8?q?=A9?=":                            "café",
		"=?windows-1252?q?=80?= =?koi8-r?q?=CB?=":                       "€к",
		"=?utf-8*en?q?a?= and =?utf-8?q?b?=":                            "a and b",
		"=?iso-2022-jp?B?GyRCRycbKEI=?= =?iso-2022-jp?B?GyRCPlobKEI=?=": "認証",
		"=?utf-8?q?a?= =?utf-8?b?!!?=":                                  "a =?utf-8?b?!!?=",
		"=?utf-8?x?a?= and =? alone":                                    "=?utf-8?x?a?= and =? alone",
		"=?utf-8?q?code_123456=0A?=":                                    "code 123456",
		"=?utf-8?q?one_=0D=0A=09two=E2=80=A8three?=":                    "one two three",
		"two  blanks\tstay":                                             "two  blanks\tstay",
		"bad \xff byte":                                                 "bad \ufffd byte",
	} {
		assert.Equal(t, want, mime.DecodeField(raw), raw)
	}
}

func TestAddresses(t *testing.T) {
	for raw, want := range map[string][]string{
		"":                                     nil,
		"undisclosed-recipients:;":             nil,
		"a@x.example":                          {"a@x.example"},
		"Doe, John <j@x.example>":              {"j@x.example"},
		"a@x.example; b@x.example c@x.example": {"a@x.example", "b@x.example", "c@x.example"},
		"Acme [QA] < j@x.example >,k@x":        {"j@x.example", "k@x"},
		`"boss@x.example, \"B\"" <j@x>`:        {"j@x"},
		"boss@x.example <j@x>":                 {"j@x"},
		"j@x (was k@x)":                        {"j@x"},
		"team: a@x, 'b@x';":                    {"a@x", "b@x"},
		`"j doe"@x.example`:                    {`"j doe"@x.example`},
		`Unclosed " <j@x, Smile :( <k@x>`:      {"j@x", "k@x"},
		"=?utf-8?q?a@b?=, <>, j@x":             {"j@x"},
	} {
		assert.Equal(t, want, mime.Addresses(raw), raw)
	}
}

func TestContentTypeKeepsParametersBesideBadOnes(t *testing.T) {
	for _, raw := range []string{
		`Multipart/Mixed; Boundary="=_a"`,
		`multipart/mixed; boundary==_a`,
		`multipart/mixed boundary==_a (a comment)`,
		`MULTIPART/mixed; boundary="=_a"; boundary=other;;`,
	} {
		assert.Equal(t, "a", textOf(t, "Content-Type: "+raw+"\n\n--=_a\n\na\n--=_a--\n"), raw)
	}
}

func TestDate(t *testing.T) {
	want := time.Date(2026, 3, 3, 14, 41, 0, 0, time.UTC)
	for _, raw := range []string{"Tue, 03 Mar 2026 15:41:00 +0100", "Tue, 3 Mar 2026 14:41:00 +0000 (UTC)", "3 Mar 26 14:41 GMT"} {
		assert.Equal(t, want, mime.Date(raw).UTC(), raw)
	}
	assert.Zero(t, mime.Date("yesterday"))
}
