package wall

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maxExcerpt = 160 // characters
	lead       = 60  // how much of it may come before the point of interest
	minCookie  = 6
	gap        = "…"
)

type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

var rewrites = sync.OnceValue(func() []rewrite {
	const (
		slashes = `(\\?/\\?/)`
		user    = `[^\s/:\[]*:\d*[^\d\s/?#]` // and the start of a password, as opposed to a host and port
	)
	return []rewrite{
		// A URL's credentials. People paste passwords that hold "/", "@" or "?" as they are.
		{regexp.MustCompile(slashes + `(` + user + `[^\s?]*|[^\s/?#]*)@`), "$1"},
		{regexp.MustCompile(slashes + user + `(\S*@\S*|[^\s/]*$)`), "$1" + gap},
		{regexp.MustCompile(`(?i)(%2F%2F)\S*%40`), "$1"},
		// Its query, fragment and path parameters, also when the URL is relative or percent-encoded.
		{regexp.MustCompile(`(?i)(\?|%3F)[^\s"'”»)]\S*`), ""},
		{regexp.MustCompile(`(/[^\s#;]*)[#;]\S+`), "$1"},
		// Credentials before a host with no scheme.
		{regexp.MustCompile(`[^\s"'(<:/]+:[^\s/]\S*@`), ""},
		// Whatever follows talk of a cookie, or the name of a header that holds credentials.
		{regexp.MustCompile(`(?i)(cookies?|authorization)(\\?["']?\s*[:=(\[{]|\s+\S*[\d_"'=]|\s+\S+\s*(:|=|\s(is|was|value)\s)).*`), "$1 " + gap},
		// The markup that drivers quote keeps the attributes that describe it; other pairs lose their value.
		{regexp.MustCompile(`\s(title|class|src|role)="`), ` $1 "`},
		{regexp.MustCompile(`=\s?("[^"]*"?|'[^']*'?|[^\s;]+)`), "=" + gap},
		// What looks like a token, in a path or on its own.
		{regexp.MustCompile(`[\w~+-]{12,}\d[\w~+-]{7,}|[\w~+-]{0,11}\d[\w~+-]{19,}`), gap},
	}
})

// A quoter cuts excerpts from the text of one run that are safe to keep in its record.
type quoter struct{ known *strings.Replacer }

// newQuoter returns a quoter that also leaves out the given cookie values wherever they stand,
// unless they are as short as ordinary words.
func newQuoter(cookies []string) *quoter {
	cookies = slices.DeleteFunc(slices.Clone(cookies), func(value string) bool { return len(value) < minCookie })
	slices.SortFunc(cookies, func(a, b string) int { return len(b) - len(a) }) // the first that matches wins
	var pairs []string
	for _, value := range cookies {
		pairs = append(pairs, value, gap)
	}
	return &quoter{strings.NewReplacer(pairs...)}
}

// around returns a piece of line around the first place where focus stands. It holds no query
// string, fragment, cookie value or credentials from a URL. The line is cleaned before it is cut,
// so that a cut cannot part a secret from what gives it away.
func (q *quoter) around(line, focus string) string {
	line = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(line, " "), isBlank), " ")
	for _, r := range rewrites() {
		line = r.pattern.ReplaceAllString(line, r.with)
	}
	line = strings.ToValidUTF8(q.known.Replace(line), "")
	text := []rune(line)
	if len(text) <= maxExcerpt {
		return line
	}
	at := len([]rune(line[:max(strings.Index(line, focus), 0)]))
	start := min(max(at-lead, 0), len(text)-maxExcerpt)
	end := start + maxExcerpt
	if start > 0 {
		text[start] = '…'
	}
	if end < len(text) {
		text[end-1] = '…'
	}
	return string(text[start:end])
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
