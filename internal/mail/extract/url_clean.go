package extract

import (
	"net/url"
	"strings"
)

// CleanURL returns the URL that a link opens, without the wrappers of mail scanners. A relative link
// is resolved against base. The result is false for a link that opens neither a page nor an app.
func CleanURL(link, base string) (string, bool) {
	const maxWrappers = 8 // each forwarding can add one
	link = asOpened(link)
	if schemeOf(link) == "" {
		link = resolve(link, base)
	}
	for range maxWrappers {
		target, ok := unwrap(link)
		if !ok {
			break
		}
		link = asOpened(target)
	}
	switch s := strings.ToLower(schemeOf(link)); s {
	case "", "javascript", "vbscript", "data", "blob", "file", "about", "cid", "mailto", "tel", "sms", "callto", "fax":
		return "", false
	default:
		return link, strings.Trim(link[len(s):], ":/") != ""
	}
}

// asOpened does to a link what browsers do: it drops the blanks at its ends and its tabs and line
// breaks, and escapes the blanks within. A wrapped line's indentation goes with the break.
func asOpened(link string) string {
	link = strings.TrimFunc(link, func(r rune) bool { return r <= ' ' || r == '\u00a0' })
	if !strings.ContainsAny(link, " \t\r\n") {
		return link
	}
	var opened strings.Builder
	for piece := range strings.FieldsFuncSeq(link, func(r rune) bool { return r == '\t' || r == '\r' || r == '\n' }) {
		opened.WriteString(strings.ReplaceAll(strings.TrimLeft(piece, " "), " ", "%20"))
	}
	return opened.String()
}

func schemeOf(link string) string {
	name, _, ok := strings.Cut(link, ":")
	if !ok || name == "" || !isLetter(rune(name[0])) || strings.TrimFunc(name, isSchemeChar) != "" {
		return ""
	}
	return name
}

func resolve(link, base string) string {
	const maxBase = 2048 // every link repeats it
	if strings.HasPrefix(link, "//") && base == "" {
		return "https:" + link
	}
	if link == "" || link[0] == '#' || len(base) > maxBase {
		return ""
	}
	u, err := url.Parse(base)
	if err == nil {
		u, err = u.Parse(link)
	}
	if err != nil {
		return ""
	}
	return u.String()
}

func isSchemeChar(r rune) bool {
	return isLetter(r) || '0' <= r && r <= '9' || r == '+' || r == '-' || r == '.'
}
