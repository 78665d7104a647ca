package artifact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

func TestWeakSecretsAreMaskedOnlyInText(t *testing.T) {
	// «Marked» words must go, and all else must stay.
	for name, text := range map[string]string{
		"words.log":   "«user» users superuser user_id («user») «user». «user»-1 éuser 用户«user»是",
		"numbers.log": "«123» 1234 0123 a123 123px 4.123 123.5 «123». :«123» «0000» 00000 00000000 验证码«123»请",
		"escapes.log": `\n«user» \u0020«user» \x20«123» %20«user» %20«0000» %253D«123» =3D«123» &quot;«user»&quot; ` +
			"\x1b[31m«user»\x1b[0m \\u001b[7m«123» \\u0000 &#123;",
		"a.json":   `{"user":"«user»","data-user":1,"pin":«"123"»,"duration":123,"startTime":123,"account":«"123"»,"list":[«"123"»]}`,
		"a.log":    `10:00 sent {"user": "«user»"} typed "«user»": failed`,
		"a.trace":  `{"html":["HEAD",{"user":"«user»"},[[1,123]],["STYLE",{"a":"«user»"},".user{}"],"«user»"],"params":{"value":"«123»"}}`,
		"a.har":    `[{"mimeType":"text/javascript","text":"var user"},{"mimeType":"text/html","text":"«user»"}]`,
		"a.js":     `let user = "user", n = 123`,
		"data.js":  `window.report = {"user":"«user»"}; let user`,
		"a.css":    `.user { color: #0000 }`,
		"a.xml":    `<user user="«user»" tests="123"><![CDATA[«user»]]><!-- «123» --><style>.user{}</style>«user»</user>`,
		"a.svg":    `<svg><path d="M 123 0000"/><text>«user»</text></svg>`,
		"tags":     `<!DOCTYPE html><user user data-user=«user» title='«user»' style="top: 123" onclick="user()">«user» < «123»</user>`,
		"mount":    `<html><link href="user.css"><script src="a.123.js"></script><div id="user"><input id="«user»" value="«0000»"></div>`,
		"scripts":  `<html><SCRIPT>if (a<user) "</b>" + 123</SCRIPT>«user»<style>.user{}</style>«user»`,
		"data":     `<html><script type="application/json">["«user»"]</script><script>show({"a":"«user»"}); user()</script>`,
		"in a tag": `<html><body data-raw="{&quot;user&quot;:&quot;«user»&quot;,&quot;duration&quot;:123,&quot;pin&quot;:«&quot;123&quot;»}">`,
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, name, strings.NewReplacer(`«"`, "", `"»`, "", "«&quot;", "", "&quot;»", "", "«", "", "»", "").Replace(text))
			_, err := cleanWith(t, scrub.New([]string{"user", "123", "0000"}))
			require.NoError(t, err)
			want := strings.NewReplacer(`«"123"»`, `"••••"`, "«&quot;123&quot;»", "&quot;••••&quot;", "«user»", "••••", "«123»", "••••", "«0000»", "••••")
			assert.Equal(t, want.Replace(text), read(t, name))
		})
	}
}

func TestStrongSecretsAreMaskedInCodeToo(t *testing.T) {
	folder(t, "a.js", `fill("`+password+`")`, "a.html", `<html><script>fill("`+password+`")</script>`)
	clean(t)
	assert.Equal(t, `fill("••••")`, read(t, "a.js"))
	assert.Equal(t, `<html><script>fill("••••")</script>`, read(t, "a.html"))
}

func TestWeakSecretsInBinaryDataAndInNames(t *testing.T) {
	script := `<script src="data:text/javascript;base64,` + encoded("let user = 123, secret") + `">`
	folder(t,
		"a.ttf", "\x00\x01\x00\x00\x00 secret 123", "b.png", png+" 123 ", "c.pdf", "%PDF-1.7\n123 0 obj",
		"user-signs-in/a.zip", zipOf(t, "user.log", ""), "d.html", script,
		"e.db", "SQLite format 3\x00user\x00", "f.png", png+"\x00secret\x00")
	report, err := cleanWith(t, scrub.New([]string{"user", "123", "secret"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"e.db: 1 found", "f.png: 1 found"}, lines(report.Findings))
	assert.Equal(t, script, read(t, "d.html"))
}
