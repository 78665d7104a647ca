package extract

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Match is a URL written at text[Start:End].
type Match struct{ Start, End int }

// FindURLs returns the URLs of any scheme that are written out in text, without the punctuation and
// the Chinese, Japanese, Korean or Thai text that may follow one with no blank between. Pass each
// to [CleanURL].
func FindURLs(text string) []Match {
	var found []Match
	for from := 0; ; {
		colon := strings.Index(text[from:], "://")
		if colon < 0 {
			return found
		}
		colon += from
		start := from + schemeStart(text[from:colon])
		from = colon + len("://")
		if start == colon {
			continue
		}
		n := 0
		if start > 0 && text[start-1] == '<' {
			n = bracketedLength(text[from:])
		}
		if n == 0 {
			n = urlLength(text[from:])
		}
		if n > 0 {
			from += n
			found = append(found, Match{start, from})
		}
	}
}

// schemeStart returns where the scheme that ends s starts.
func schemeStart(s string) int {
	start := len(strings.TrimRightFunc(s, isSchemeChar))
	for _, web := range []string{"https", "http"} { // even when a word runs into it
		if at := len(s) - len(web); at >= start && strings.EqualFold(s[at:], web) {
			return at
		}
	}
	return len(s) - len(strings.TrimLeftFunc(s[start:], func(r rune) bool { return !isLetter(r) }))
}

// bracketedLength measures a URL in angle brackets, which may span lines (RFC 3986, appendix C).
// It may also have blanks that its sender did not escape, if more of a URL's syntax follows them.
func bracketedLength(s string) int {
	end := strings.IndexAny(s, "<>")
	if end <= 0 || s[end] == '<' || s[end-1] == '\n' {
		return 0
	}
	url := strings.TrimRight(s[:end], " ")
	if blank := strings.LastIndexByte(url, ' '); blank >= 0 {
		isProse := !strings.ContainsAny(url[blank:], "&=/?") || strings.Contains(url, "://") || strings.Contains(url, "|")
		if isProse {
			return 0
		}
	}
	return len(url)
}

// footnote is the "[1]" that Markdown leaves at the end of a URL.
var footnote = regexp.MustCompile(`\[\d\d?\]$`)

// urlLength measures the rest of a URL in running text.
func urlLength(s string) int {
	end, depth := 0, 0
scan:
	for end < len(s) {
		r, size := utf8.DecodeRuneInString(s[end:])
		switch {
		case r == '(' || r == '[' || r == '{':
			depth++
		case r == ')' || r == ']' || r == '}':
			if depth--; depth < 0 {
				break scan
			}
		case r <= ' ' || strings.ContainsRune("<>\"`\x7f", r):
			break scan
		case r >= utf8.RuneSelf:
			if size = foreignLength(s, end); size == 0 {
				break scan
			}
		}
		end += size
	}
	return len(footnote.ReplaceAllString(strings.TrimRight(s[:end], ".,:;!?'*([{|"), ""))
}

// foreignLength measures the non-ASCII letters at s[at:], or returns 0 when they are prose that
// follows the URL. Scripts with letter case put a blank there. In the others, letters count only
// as a whole segment or value that more of the URL follows.
func foreignLength(s string, at int) int {
	rest := strings.TrimLeftFunc(s[at:], func(r rune) bool {
		return r >= utf8.RuneSelf && unicode.In(r, unicode.L, unicode.M)
	})
	word := s[at : len(s)-len(rest)]
	if !strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Lo, r) }) {
		return len(word)
	}
	opens := at == 0 || strings.IndexByte("/=.", s[at-1]) >= 0
	if opens && len(rest) > 1 && strings.IndexByte("/?&#.", rest[0]) >= 0 && rest[1] > ' ' {
		return len(word)
	}
	return 0
}
