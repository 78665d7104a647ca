package credential

import (
	"html"
	"net/url"
	"regexp"
	"strings"
)

const (
	minLength = 16  // characters; the 80 bits of the oldest services
	maxLength = 128 // 512 bits take 103

	maxURI    = 2048
	maxLayers = 3 // of escaping around a URI
)

// A SetupKey is a 2FA key as a page shows it.
type SetupKey struct {
	Text      string   // for totp.Parse, which refuses some, such as a counter-based key
	IsURI     bool     // it is not bare base32
	Spellings []string // what to mask in any case
}

// FindSetupKeys returns the keys in page: first the URIs, and then the bare ones. Time is linear in the page.
func FindSetupKeys(page string) []SetupKey {
	return append(findURIs(page), findBare(page)...)
}

// uri matches a key's URI, whose label may hold blanks.
var uri = regexp.MustCompile(`(?i)^otpauth(?:-migration)?://[^\n"<>]*?\b(?:secret|data)=([^\s"'<>&\\)\]]+)(?:&[^\s"'<>\\)\]]*)*`)

func findURIs(page string) []SetupKey {
	var keys []SetupKey
	for _, scheme := range []string{"otpauth", "OTPAUTH"} {
		for rest := page; ; {
			at := strings.Index(rest, scheme)
			if at < 0 {
				break
			}
			rest = rest[at:]
			// Stopping at the next URI keeps the time linear.
			window := rest[:min(len(rest), maxURI)]
			if next := strings.Index(window[1:], scheme); next >= 0 {
				window = window[:next+1]
			}
			if match := uri.FindStringSubmatch(unescape(window)); match != nil {
				text := strings.TrimRight(match[0], ".,;")
				keys = append(keys, SetupKey{Text: text, IsURI: true, Spellings: maskable(text, match[1])})
			}
			rest = rest[len(scheme):]
		}
	}
	return keys
}

// scriptEscapes undoes what JSON and JavaScript do to the punctuation of a URI.
var scriptEscapes = strings.NewReplacer(`\\`, `\`, `\/`, "/", `\u002F`, "/", `\u002f`, "/", `\x2F`, "/", `\x2f`, "/",
	`\u0026`, "&", `\x26`, "&", `\u003D`, "=", `\u003d`, "=", `\x3D`, "=", `\x3d`, "=")

// unescape undoes the escaping of a text that starts with a URI: that of HTML, of a script, and of
// another address, such as a QR code's image, in which the URI is a parameter.
func unescape(text string) string {
	for range maxLayers {
		text = html.UnescapeString(scriptEscapes.Replace(text))
		if at := strings.IndexAny(text, ":%"); at < 0 || text[at] == ':' && !strings.HasPrefix(text[at:], ":%") {
			continue
		}
		if end := strings.IndexAny(text, " \t\r\n\"'<>&\\"); end >= 0 {
			text = text[:end]
		}
		if unescaped, err := url.QueryUnescape(text); err == nil {
			text = unescaped
		}
	}
	return text
}

// maskable leaves out a URI whose secret is too short to be one, as in a manual's "secret=KEY".
func maskable(uri, seed string) []string {
	if seed = strings.TrimRight(seed, ".,;"); len(seed) < minLength/2 {
		return nil
	}
	return []string{uri, seed}
}
