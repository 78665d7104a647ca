package forms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// This file tells words from random text. It has no dictionary: it counts odd pairs, which are
// neighbouring characters that seldom meet in words. Words have about one in twenty, and random
// letters more than one in two.

// markWords reports for each byte of text whether it belongs to plain words or stands between them.
//
// Short words that follow each other are judged together, since any few random letters may pass for
// a word, but not all the groups of "qtwz hnel vkop rasd".
func markWords(text string) []bool {
	marks := make([]bool, len(text))
	mark := func(start, end int) {
		for i := start; i < min(end, len(text)); i++ {
			marks[i] = true
		}
	}
	phrase := 0 // where the words begin that are yet to be judged
	endPhrase := func(end int) {
		if phrase < end && (readsAsWords(text[phrase:end]) || phrase == 0 && isKeyPrefix(text, end)) {
			mark(phrase, end)
			if end < len(text) && isLetter(text[end]) {
				marks[end] = true // "sk_live_a" begins many a name too
			}
		}
	}
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && !separates(text[end]) {
			end++
		}
		field := text[start:end]
		if !isLetters(field) || len(field) >= sieve.MinHidden && !readsAsWords(field) {
			endPhrase(start)
			markInField(field, func(from, to int) { mark(start+from, start+to) })
			phrase = end
		}
		start = end + 1
	}
	endPhrase(len(text))
	return marks
}

// isKeyPrefix reports whether the first n bytes of text name the kind of a key, as "dckr_pat_" does.
func isKeyPrefix(text string, n int) bool {
	const maxPrefix, minKey = 16, 16
	return n <= maxPrefix && len(text) >= n+minKey && strings.Trim(text[:n], "abcdefghijklmnopqrstuvwxyz_-") == "" &&
		!strings.ContainsAny(text[n:n+minKey], " -")
}

// markInField calls mark for the words in a text such as "password123" or "x9!HarborLights".
func markInField(field string, mark func(start, end int)) {
	const minWord, counting = 3, "1234567890"
	for start := 0; start < len(field); start++ {
		end := len(field) - len(strings.TrimLeftFunc(field[start:], isCased))
		switch {
		case end-start < minWord:
		case readsAsWords(field[start:end]):
			// Counting from one after a word tells no more than the word does.
			rest := strings.TrimLeft(field[end:], "0123456789")
			if digits := field[end : len(field)-len(rest)]; strings.HasPrefix(counting, digits) && (rest == "" || !isLetter(rest[0])) {
				end += len(digits)
			}
			mark(start, end)
		default:
			// Random letters may follow a long word directly, as in "passwordXkQz".
			n := 1 + strings.IndexFunc(field[start+1:end], unicode.IsUpper)
			if n >= sieve.MinHidden && readsAsWords(field[start:start+n]) {
				mark(start, start+n)
			}
		}
		start = end
	}
}

// readsAsWords reports whether letters, and the separators between them, could be words.
func readsAsWords(text string) bool {
	letters, previous := 0, ' '
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.IsUpper(r) && unicode.IsLower(previous) {
			return false
		}
		if previous = r; isCased(r) {
			letters++
		}
	}
	mostlyLetters := len(text) < sieve.MinHidden || 2*letters > utf8.RuneCountInString(text)
	return mostlyLetters && oddPairs(text) <= (letters+7)/12 // none in 4 letters, one in 16, two in 28
}

// isRun reports whether text repeats one character, counts up or down, or follows a keyboard's row.
func isRun(text string) bool {
	const keyboardRows = "qwertyuiop asdfghjkl"
	step := func(i int) int {
		if isDigit(text[i-1]) && isDigit(text[i]) {
			return (int(text[i])-int(text[i-1])+15)%10 - 5 // 0 follows 9
		}
		return int(text[i]) - int(text[i-1])
	}
	first := step(1)
	for i := 1; i < len(text); i++ {
		if first < -1 || first > 1 || step(i) != first {
			return strings.Contains(keyboardRows, text)
		}
	}
	return true
}

// hasRandomPart reports whether a line has 20 bytes in a row that look random, outside its harmless parts.
func hasRandomPart(line string) bool {
	const length, minOdd = 20, 5
	for _, part := range privateParts(line) {
		for i := length; i <= len(part); i++ {
			if oddPairs(part[i-length:i]) >= minOdd {
				return true
			}
		}
	}
	return false
}

// isRandom reports whether text looks random throughout, as a date or a numbered name does not.
func isRandom(text string) bool { return 3*oddPairs(text) >= len(text) }

// isName reports whether text is a name such as "reset_password" or "oauth2callback".
func isName(text string) bool { return isWords(text) && 4*oddPairs(text) < len(text) }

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
	return usualPairs[Lower(a)-'a']&(1<<(Lower(b)-'a')) == 0
}

// usualPairs has for each letter a bit for each that often follows it in a word.
var usualPairs = func() (pairs [26]uint32) {
	const followers = `a:bcdfgiklmnprstuvwy b:aeilorsuy c:acehiklortuy d:abdegilorsuy e:abcdefgilmnprstvwxy
		f:aefilortuy g:aeghilnorsu h:aeiortuy i:abcdefgklmnoprstvz j:aeou k:aeinsy l:adefiklmopstuy
		m:abeimopsuy n:acdefgiknostuvy o:abcdfgijklmnoprstuvwxy p:aehiloprstuy q:u r:abcdegiklmnoprstuvy
		s:acehiklmopstuwy t:acehiloprstuwy u:abcdegilmnprst v:aeio w:aehinors x:aceipt y:eimopst z:aeio`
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
	return b == ' ' || b == '-' || b == '_' || b == '.' || b == '/' || b == ',' || b == ':' || b == '\''
}
func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return Lower(b)-'a' < 26 }
func isUpper(b byte) bool  { return b-'A' < 26 }

// isCased reports whether r is a letter of a script that has two cases. In other scripts a few
// characters say much, so they are never taken for a plain word.
func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }

func isLetters(text string) bool { return strings.TrimLeftFunc(text, isCased) == "" }
