package bench_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
)

// BenchmarkExtractLongText parses the texts that are the most work: all candidates, all known
// words, all links or all tags. Each ends in a code, which has to be found. Ten times the text should
// take about ten times as long.
func BenchmarkExtractLongText(b *testing.B) {
	for _, tc := range []struct{ name, mediaType, unit string }{
		{"numbers", "plain", "# "},
		{"lines", "plain", "#\n"},
		{"digits", "plain", "1 2 3 4 "},
		{"codes", "plain", "code # "},
		{"words", "plain", "enter pin is kizuma "},
		{"wildcards", "plain", "if si se "},
		{"sentences", "plain", "a. "},
		{"accents", "plain", "ma\u0303 so\u0302\u0301 "},
		{"russian", "plain", "запись номер # "},
		{"chinese", "plain", "码#。"},
		{"decomposed", "plain", "\u110f\u1169 ｺｰﾄﾞ か\u3099 "},
		{"symbols", "plain", "★ ① ＡＢ "},
		{"urls", "plain", "a://b/#?k=# "},
		{"anchors", "html", "<a href=a:#>go</a>"},
		{"tags", "html", "<b>1</b>"},
		{"unclosed", "html", "<i>"},
		{"styles", "html", `<p style="font-size:30px;color:red" class="a b">#`},
		{"comments", "html", "<!--[if]><a href=a:#>--> "},
	} {
		for _, size := range []int{10_000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%dkB", tc.name, size/1000), func(b *testing.B) {
				var raw strings.Builder
				fmt.Fprintf(&raw, "Subject: Sign in\nContent-Type: text/%s; charset=utf-8\n\n", tc.mediaType)
				for i := 100_000; raw.Len() < size; i++ {
					raw.WriteString(strings.ReplaceAll(tc.unit, "#", fmt.Sprint(i)))
				}
				raw.WriteString(map[string]string{"plain": "\n\n", "html": "<p>"}[tc.mediaType])
				raw.WriteString("Your verification code is 048120. Do not share it.\n")
				extractCode(b, raw.String())
			})
		}
	}
}

// BenchmarkExtractManyFields parses mails that are nearly all header fields or boundaries.
func BenchmarkExtractManyFields(b *testing.B) {
	const text = "\nYour verification code is 048120.\n"
	parts := func(n int, part string) string {
		return "Content-Type: multipart/mixed; boundary=b\n\n--b\n" + text + strings.Repeat("--b\n"+part, n) + "--b--\n"
	}
	for _, tc := range []struct{ name, rest string }{
		{"fields", strings.Repeat("a:b\n", 200_000) + text},
		{"parts", parts(999, "\na\n")},
		{"typed", parts(999, "Content-Type: text/html\n\na\n")},
		{"parts with fields", parts(999, strings.Repeat("a:b\n", 500)+"\na\n")},
	} {
		raw := "Subject: Sign in\n" + tc.rest
		b.Run(tc.name, func(b *testing.B) { extractCode(b, raw) })
	}
}

func extractCode(b *testing.B, raw string) {
	b.Helper()
	b.SetBytes(int64(len(raw)))
	var code string
	for b.Loop() {
		m, err := inbox.Parse(strings.NewReader(raw))
		require.NoError(b, err)
		code, _ = m.Code()
	}
	require.Equal(b, "048120", code)
}
