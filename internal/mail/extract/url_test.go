package extract_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/mail/extract"
)

func TestFindURLsKnowsWhereAURLEnds(t *testing.T) {
	for _, tc := range []struct{ before, url, after string }{
		{"Open ", "https://x.example/a?b=c", ". Then"},
		{"(", "https://x.example/a_(b)", "), then"},
		{"[Go](", "http://[::1]:80/a[]=1", ")"},
		{"**", "https://x.example/t-_==", "**!"},
		{`'`, "https://x.example/a", `'`},
		{"", "https://x.example/a", "[1]."},
		{"here", "HTTPS://x.example/a", "\u200e"},
		{"1.", "my-app://open?t=1", "\n"},
		{"<", "https://x.example/a\nb.", ">"},
		{"<", "https://x.example/a", "\n> quoted"},
		{"<", "https://x.example/a?n=ann lee&k=1", ">"},
		{"<", "https://x.example/a", " and so on>"},
		{"<", "https://x.example/a", " >"},
		{"请访问", "https://x.example/a", "。如果"},
		{"", "https://x.example/a/", "をクリック"},
		{"", "https://x.example/a", "에서"},
		{"", "https://x.example/確認/a?n=山田&t=1", " "},
		{"«", "https://bücher.example/bestätigen", "»"},
	} {
		text := tc.before + tc.url + tc.after
		assert.Equal(t, []extract.Match{{Start: len(tc.before), End: len(tc.before + tc.url)}}, extract.FindURLs(text), text)
	}
	assert.Empty(t, extract.FindURLs("://a, or https:// alone"))
	assert.Len(t, extract.FindURLs("https://x.example/?next=https://y.example and a://b"), 2)
}

func TestCleanURLGivesWhatABrowserOpens(t *testing.T) {
	const target = "https://x.example/a_b-c?t=1+2&u=%2F#f"
	safe := func(link string) string {
		return "https://nam02.safelinks.protection.outlook.com/?data=1&url=" + url.QueryEscape(link)
	}
	for link, want := range map[string]string{
		"\n https://x.example/a\r\n\tb \n":      "https://x.example/ab",
		"https://x.example/a?n=ann lee\n  &k=1": "https://x.example/a?n=ann%20lee&k=1",
		"myapp:open":                            "myapp:open",
		"//x.example/a":                         "https://x.example/a",
		safe(target):                            target,
		safe(safe(target)):                      target,
		"https://urldefense.proofpoint.com/v1/url?u=" + url.QueryEscape(target) + "&k=1":                           target,
		"https://urldefense.proofpoint.com/v2/url?u=https-3A__x.example_a-5Fb-2Dc-3Ft-3D1-2B2-26u-3D-252F-23f&d=1": target,
		"https://urldefense.com/v3/__https://x.example/a_b-c?t=1*2&u=*2F*f__;KyUj!!sig$":                           target,
		"https://urldefense.us/v3/__https:/x.example/caf**A__;w6k!!sig$":                                           "https://x.example/café",
	} {
		got, ok := extract.CleanURL(link, "")
		assert.True(t, ok, link)
		assert.Equal(t, want, got)
	}
	got, _ := extract.CleanURL("../b?t=1", "https://x.example/a/c/")
	assert.Equal(t, "https://x.example/a/b?t=1", got)
}

func TestCleanURLKeepsWrappersThatItCannotOpen(t *testing.T) {
	for _, link := range []string{
		"https://click.x.example/?url=https%3A%2F%2Fy.example",
		"https://noturldefense.com/v3/__https://x.example__;!!",
		"https://x.example?.urldefense.com/v3/__https://y.example__;!!",
		"https://eur01.safelinks.protection.outlook.com/?data=1",
		"https://urldefense.com/v3/__https://x.example/*__;!!",
		"https://urldefense.com/v3/__https://x.example/a",
	} {
		got, _ := extract.CleanURL(link, "")
		assert.Equal(t, link, got)
	}
}

func TestCleanURLRefusesWhatOpensNoPage(t *testing.T) {
	for _, link := range []string{
		"", "#top", "/relative", "%zz", "https://", "mailto:a@x.example", "tel:123", "data:text/html,a",
		" Java\nScript://%0Aalert(1)", "https://a.safelinks.protection.outlook.com/?url=javascript%3Aa",
	} {
		_, ok := extract.CleanURL(link, "")
		assert.False(t, ok, link)
	}
}
