package forms

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/masking/excerpt"
	"github.com/latchkey/latchkey/internal/masking/spell"
)

// addTokens adds tokens, and those of ordinary length also as a URL and as JSON have them.
func (s *Secret) addTokens(tokens []string) {
	for _, token := range tokens {
		s.Tokens = append(s.Tokens, excerpt.Token{Text: token})
		if len(token) > largeLen {
			continue
		}
		for escaped := range usualEscapes(token) {
			s.Tokens = append(s.Tokens, excerpt.Token{Text: escaped, Escaped: true})
		}
	}
}

// tokens returns the stretches of a line that look random. A URL's scheme and host are never among
// them, nor is an email address.
func tokens(line string) []string {
	if len(line) < excerpt.MinLen || isAddress(line) {
		return nil
	}
	if !strings.Contains(line, "://") {
		return randomStretches(line)
	}
	var found []string
	for word := range strings.FieldsSeq(line) {
		userinfo, rest, ok := splitURL(word)
		if !ok {
			found = append(found, tokens(word)...)
			continue
		}
		for part := range strings.FieldsFuncSeq(userinfo+"/"+rest, isURLDelimiter) {
			if unescaped, err := url.PathUnescape(part); err == nil {
				part = unescaped // it may be an address, or another URL
			}
			found = append(found, tokens(part)...)
		}
	}
	return found
}

func isURLDelimiter(r rune) bool { return strings.ContainsRune("/?#&=:;", r) }

// splitURL returns what stands before the host of a URL, without the scheme, and what follows the host.
func splitURL(text string) (userinfo, rest string, ok bool) {
	_, authority, ok := strings.Cut(text, "://")
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, rest = authority[:end], authority[end:]
	}
	return authority[:max(0, strings.LastIndexByte(authority, '@'))], rest, ok
}

// publicLen returns how many bytes at the start of a URL give nothing away: its scheme, its host
// and the words of its path. It returns 0 for any other text.
func publicLen(text string) int {
	scheme, _, _ := strings.Cut(text, "://")
	userinfo, rest, ok := splitURL(text)
	switch {
	case !ok || !isWords(scheme):
		return 0
	case userinfo != "":
		return len(scheme) + len("://")
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		text, rest = text[:len(text)-len(rest)+end], rest[:end]
	}
	public := len(text) - len(rest)
	for segment := range strings.SplitAfterSeq(rest, "/") {
		if !isWords(segment) {
			break
		}
		public += len(segment)
	}
	return public
}

// randomStretches returns the parts of text in which every [excerpt.MinLen] bytes look random.
func randomStretches(text string) []string {
	// Of 19 pairs of neighbours, words have up to three odd ones and random letters about ten. In a
	// text that is random as a whole, fewer will do: they are a prefix such as sk_live_, or chance.
	minOdd := 5
	if 4*oddPairs(text) >= len(text) {
		minOdd = 1
	}
	var stretches []string
	start, odd := -1, 0
	for i := range len(text) {
		first := i + 1 - excerpt.MinLen
		if isOddPair(text, i) {
			odd++
		}
		if first > 0 && isOddPair(text, first) {
			odd--
		}
		switch random := first >= 0 && odd >= minOdd; {
		case random && start < 0:
			start = first
		case !random && start >= 0:
			stretches, start = append(stretches, text[start:i]), -1
		}
	}
	if start >= 0 {
		stretches = append(stretches, text[start:])
	}
	return stretches
}

func oddPairs(text string) int {
	odd := 0
	for i := range len(text) {
		if isOddPair(text, i) {
			odd++
		}
	}
	return odd
}

// isOddPair reports whether text[i] and the byte before it are seldom neighbours in words, names
// and small numbers.
func isOddPair(text string, i int) bool {
	if i == 0 {
		return false
	}
	a, b := text[i-1], text[i]
	switch {
	case a == b || a > '~' || b > '~' || separates(a) || separates(b):
		return false
	case isDigit(a) && isDigit(b):
		return i >= 4 && isDigit(text[i-2]) && isDigit(text[i-3]) && isDigit(text[i-4])
	case !isLetter(a) || !isLetter(b):
		return true
	case isUpper(b) && !isUpper(a):
		return i < 3 || isUpper(text[i-2]) || !isLetter(text[i-2]) // unless it joins two words
	case isUpper(a) && !isUpper(b) && i >= 2 && isUpper(text[i-2]):
		return true
	}
	return usualPairs[spell.Lower(a)-'a']&(1<<(spell.Lower(b)-'a')) == 0
}

// usualPairs has for each letter a bit for each that often follows it in a word.
var usualPairs = func() (pairs [26]uint32) {
	const followers = `a:bcdfgiklmnprstuvwy b:aeilorsuy c:acehiklortuy d:abdegilorsuy e:abcdefgilmnprstvwxy
		f:aefilortuy g:aeghilnorsu h:aeiortuy i:abcdefgklmnoprstvz j:aeou k:aeinsy l:adefiklmopstuy
		m:abeimopsuy n:acdefgiknostuvy o:abcdfgijklmnoprstuvwxy p:aehiloprstuy q:u r:abcdegiklmnoprstuvy
		s:acehiklmopstuwy t:acehiloprstuwy u:abcdegilmnprst v:aeio w:aehinos x:aceipt y:eimopst z:aeio`
	for entry := range strings.FieldsSeq(followers) {
		for _, follower := range entry[2:] {
			pairs[entry[0]-'a'] |= 1 << (follower - 'a')
		}
	}
	return pairs
}()

// isWords reports whether text is made of words and small numbers, as names and settings are.
func isWords(text string) bool {
	digits := 0
	for i := range len(text) {
		switch b := text[i]; {
		case isDigit(b):
			digits++
		case !isLetter(b) && !separates(b):
			return false
		}
	}
	return digits <= 3 && oddPairs(text) <= 2+len(text)/8
}

// IsWeak reports whether a secret can occur by chance: it is one plain word, or only digits.
func IsWeak(secret string) bool {
	const maxWord = 16 // letters
	if strings.Trim(secret, "0123456789") == "" {
		return secret != ""
	}
	if utf8.RuneCountInString(secret) > maxWord || strings.TrimFunc(secret, unicode.IsLetter) != "" {
		return false
	}
	_, first := utf8.DecodeRuneInString(secret)
	oneCase := secret[first:] == strings.ToLower(secret[first:]) || secret == strings.ToUpper(secret)
	return oneCase && oddPairs(secret) <= 2+len(secret)/12
}

func separates(b byte) bool {
	return b == ' ' || b == '-' || b == '_' || b == '.' || b == '/' || b == ',' || b == ':'
}
func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return spell.Lower(b)-'a' < 26 }
func isUpper(b byte) bool  { return b-'A' < 26 }
