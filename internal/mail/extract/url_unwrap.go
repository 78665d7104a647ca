package extract

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// unwrap returns the target of a Microsoft SafeLinks or a Proofpoint URL Defense link.
func unwrap(link string) (string, bool) {
	_, rest, _ := strings.Cut(link, "://")
	host, path, _ := strings.Cut(rest, "/")
	host = strings.ToLower(host)
	var target string
	switch {
	case strings.ContainsAny(host, `?#\`):
		return "", false
	case isInDomain(host, "safelinks.protection.outlook.com"), isInDomain(host, "safelinks.protection.office365.us"):
		target, _ = url.PathUnescape(parameter(path, "url"))
	case isInDomain(host, "urldefense.com"), isInDomain(host, "urldefense.us"), isInDomain(host, "urldefense.proofpoint.com"):
		target = proofpoint(path)
	}
	return target, schemeOf(target) != ""
}

func isInDomain(host, domain string) bool {
	rest, ok := strings.CutSuffix(host, domain)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}

// parameter returns a query parameter's value, still escaped.
func parameter(path, name string) string {
	_, query, _ := strings.Cut(path, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func proofpoint(path string) string {
	if rest, ok := strings.CutPrefix(path, "v3/__"); ok {
		return proofpointV3(rest)
	}
	escaped := parameter(path, "u")
	if strings.HasPrefix(path, "v2/") {
		escaped = strings.NewReplacer("-", "%", "_", "/").Replace(escaped)
	}
	target, _ := url.PathUnescape(escaped)
	return target
}

// proofpointV3 decodes "target__;characters!signature". In the target a "*" stands for the next
// of the base64-encoded characters, and "**" with a base64 digit for a run of two or more.
func proofpointV3(s string) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	template, tail, ok := strings.Cut(s, "__;")
	encoded, _, _ := strings.Cut(tail, "!")
	removed, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !ok || err != nil {
		return ""
	}
	if name, rest, ok := strings.Cut(template, ":/"); ok && !strings.HasPrefix(rest, "/") {
		template = name + "://" + rest // some gateways fold the two slashes into one
	}
	var target strings.Builder
	for {
		literal, rest, found := strings.Cut(template, "*")
		target.WriteString(literal)
		if !found {
			return target.String()
		}
		n := 1
		if len(rest) >= 2 && rest[0] == '*' {
			n, rest = strings.IndexByte(digits, rest[1])+2, rest[2:]
		}
		if n > len(removed) {
			return ""
		}
		target.Write(removed[:n])
		template, removed = rest, removed[n:]
	}
}
