package forms

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// addTokens adds the tokens of a line, and reports whether the line is all one token.
func (s *Secret) addTokens(line string) (whole bool) {
	for _, part := range privateParts(line) {
		for i, token := range tokens(part) {
			// Words that lead up to a token, such as "sk_live_", are masked with its first excerpt.
			if lead := strings.Index(part[:min(len(part), maxLead+len(token))], token); i == 0 && lead > 0 {
				s.Forms = append(s.Forms, Form{Text: part[:lead] + firstChars(token, sieve.MinHidden), Style: escapable, OneRow: true})
			}
			s.Tokens, whole = append(s.Tokens, token), token == line
			if strings.Contains(token, " ") {
				s.Tokens = append(s.Tokens, strings.ReplaceAll(token, " ", "+")) // as a form has it
			}
		}
	}
	return whole
}

// maxLead is the most bytes of words before a token that are masked with it.
const maxLead = 32

func firstChars(text string, n int) string {
	end := 0
	for range n {
		end += len(FirstChar(text[end:]))
	}
	return text[:end]
}

// tokens returns the stretches of text in which no [sieve.MinHidden] characters in a row read as plain
// words or as a run. They may overlap.
func tokens(text string) []string {
	var found []string
	inWords := markWords(text)
	start, end, chars := 0, 0, 0 // the window
	tokenStart := -1
	for end < len(text) {
		previousEnd := end
		end += len(FirstChar(text[end:]))
		if chars++; chars < sieve.MinHidden {
			continue
		}
		switch telling := slices.Contains(inWords[start:end], false) && !isRun(text[start:end]); {
		case telling && tokenStart < 0:
			tokenStart = start
		case !telling && tokenStart >= 0:
			found, tokenStart = append(found, text[tokenStart:previousEnd]), -1
		}
		start += len(FirstChar(text[start:]))
	}
	if tokenStart >= 0 {
		found = append(found, text[tokenStart:])
	}
	return found
}

var armor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-----(?:BEGIN|END) [A-Z0-9 ]+-----`) })

// privateParts returns a line without what it shares with harmless text: a key's armor, email
// addresses, a JWT's header, and all of a URL but its values.
func privateParts(line string) []string {
	var parts []string
	if strings.Contains(line, "-----") && armor().MatchString(line) {
		for _, between := range armor().Split(line, -1) {
			parts = append(parts, privateParts(between)...)
		}
		return parts
	}
	start, next := 0, 0 // of the part under way, and of the next word
	for word := range strings.SplitSeq(line, " ") {
		at := next
		next += len(word) + 1
		before, _, _ := strings.Cut(word, ":") // as in address:password
		if link, ok := parseURL(word); ok {
			parts, start = append(append(parts, line[start:at+link.start]), link.privateParts()...), at+len(word)
		} else if isAddress(strings.Trim(before, `<>(),;"`)) {
			parts, start = append(parts, line[start:at]), at+len(before)
		} else if from, to := jwtHeader(word); from < to {
			parts, start = append(parts, line[start:at+from]), at+to
		}
	}
	return append(parts, line[start:])
}

// jwtHeader returns the place of a JWT's header in word, with the dot after it, if there is one.
func jwtHeader(word string) (start, end int) {
	before, _, found := strings.Cut(word, ".")
	if start = strings.Index(before, "eyJ"); !found || start < 0 {
		return 0, 0
	}
	if header, err := base64.RawURLEncoding.DecodeString(before[start:]); err != nil || !strings.Contains(string(header), `"alg"`) {
		return 0, 0
	}
	return start, len(before) + 1
}

// A link is a text that ends in a URL. Unlike package net/url it takes any such text, and keeps offsets.
type link struct {
	text      string
	start     int    // of the scheme
	authority int    // the offset after "://"
	userinfo  string // what stands there before the host
	path      int    // the offset after the host
}

func parseURL(text string) (l link, ok bool) {
	before, authority, ok := strings.Cut(text, "://")
	l = link{text: text, authority: len(text) - len(authority), path: len(text)}
	l.start = len(strings.TrimRight(before, "abcdefghijklmnopqrstuvwxyz0123456789+"))
	if end := strings.IndexAny(authority, "/?#;"); end >= 0 {
		authority, l.path = authority[:end], l.authority+end
	}
	at := strings.LastIndexByte(authority, '@')
	l.userinfo = authority[:max(0, at)]
	if _, port, _ := strings.Cut(authority[at+1:], ":"); strings.Trim(port, "0123456789") != "" && !strings.Contains(port, "]") {
		l.userinfo = authority // a password has a delimiter in it, or an @
	}
	return l, ok && len(before)-l.start >= len("ws")
}

// privateParts returns the link's password, the segments of its path that are no names, and the
// values of its parameters.
func (l link) privateParts() []string {
	var parts []string
	addValue := func(start, end int) {
		value := l.text[start:end]
		decoded, err := url.PathUnescape(value)
		if err != nil {
			decoded = value
		}
		if len(value) < minURLValue || isName(strings.ReplaceAll(decoded, "+", " ")) {
			return
		}
		inside := privateParts(decoded) // it may be an address, or another URL
		if parts = append(parts, inside...); inside[0] == decoded {
			// A short value is taken with so much of its surroundings that an excerpt has all of it.
			short := max(0, sieve.MinHidden-len(value))
			if around := l.text[max(0, start-short):min(len(l.text), end+short)]; around != decoded {
				parts = append(parts, around)
			}
		}
	}
	user, _, _ := strings.Cut(l.userinfo, ":")
	addValue(l.authority, l.authority+len(user))
	if len(user) < len(l.userinfo) {
		addValue(l.authority+len(user)+1, l.authority+len(l.userinfo))
	}

	for start := l.path; start < len(l.text); {
		item := l.text[start:]
		if end := strings.IndexAny(item, "?#&;"); end >= 0 {
			item = item[:end]
		}
		if name, value, _ := strings.Cut(item, "="); strings.Trim(value, "=") != "" && len(name) <= maxNameLen && isWords(name) {
			addValue(start+len(name)+1, start+len(item))
		} else {
			at := start
			for segment := range strings.SplitSeq(item, "/") {
				if len(segment) >= sieve.MinHidden {
					addValue(at, at+len(segment))
				}
				at += len(segment) + 1
			}
		}
		start += len(item) + 1
	}
	return parts
}

// minURLValue is the length of the shortest value in a URL that may be a secret.
const minURLValue = 4

// publicLen returns how many bytes at the start of a URL give nothing away: its scheme, its host
// and the words of its path. It returns 0 for any other text.
func publicLen(text string) int {
	l, ok := parseURL(text)
	switch {
	case !ok || !isWords(text[:l.start]):
		return 0
	case l.userinfo != "":
		return l.authority
	}
	public, path := l.path, text[l.path:]
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	for segment := range strings.SplitAfterSeq(path, "/") {
		if !isWords(segment) {
			break
		}
		public += len(segment)
	}
	return public
}
