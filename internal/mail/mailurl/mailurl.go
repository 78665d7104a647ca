// Package mailurl forwards to package extract.
package mailurl

import "github.com/latchkey/latchkey/internal/mail/extract"

// Find is [extract.FindURLs].
func Find(text string) []extract.Match { return extract.FindURLs(text) }

// Clean is [extract.CleanURL].
func Clean(link, base string) (string, bool) { return extract.CleanURL(link, base) }
