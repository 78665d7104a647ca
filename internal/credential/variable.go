package credential

import (
	"regexp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
)

// settingWords, after the telling word of a variable's name, say that it holds a setting about the
// credential, as TOKEN_URL and PASSWORD_MIN_LENGTH do.
var settingWords = strings.Fields(`file path dir directory folder url uri endpoint host port name names id arn ref type kind mode
	length len size limit count min max ttl timeout expiry expire expires expiration lifetime age days hours minutes seconds ms header field param prefix
	pattern regex policy algorithm issuer audience scope scopes enabled disabled required provider backend store source
	manager region version command cmd helper selector label`)

// ownerWords do the same only right after it: TOKEN_USER holds a name, and PASSWORD_ADMIN_USER a password.
var ownerWords = strings.Fields("user username email")

// OfVariable returns what to mask of an environment variable. That is its value if its name says, in
// whole words, that it is a password, a secret, a token or a private key, and whatever the recogniser
// finds in the value, such as the password in a database's address.
//
// A path, a flag or a plain word such as "postgres" is not taken, since masking it would spoil the
// output. If a password is passed over for that, passedOver is true, and the user should be told.
func OfVariable(name, value string) (values []string, passedOver bool) {
	m, bare := meaningOfVariable(name), human.Trim(value)
	switch {
	case m == nothing || bare == "" || isFlag(bare):
	case isPlain(bare):
		passedOver = m == password
	default:
		values = slices.Compact([]string{bare, strings.TrimSpace(value)}) // a quote or a bracket at its end may be part of it
	}
	for _, inner := range Values(value) {
		if !slices.Contains(values, inner) {
			values = append(values, inner)
		}
	}
	return values, passedOver
}

func meaningOfVariable(name string) meaning {
	words := wordsOf(name)
	if name == "PWD" { // the working directory
		return nothing
	}
	for end := len(words); end > 0 && !slices.Contains(settingWords, words[end-1]); end-- {
		switch m := meaningOfLast(words[:end]); {
		case m != token && m != password:
		case end == len(words):
			return m
		case words[end-1] == "pass" || words[end-1] == "pw": // PASS_WITH_NO_TESTS, and Playwright's PW_…
		case !slices.Contains(ownerWords, words[end]):
			return m
		}
	}
	return nothing
}

func isFlag(value string) bool {
	return slices.Contains(strings.Fields("0 1 true false yes no on off none null undefined enabled disabled"), strings.ToLower(value))
}

// isPlain reports whether a variable's value would stand in the output for other reasons too.
func isPlain(value string) bool {
	const shortestValue, longestWord = 6, 13
	rest := value[1:]
	switch {
	case len(value) < shortestValue:
		return true
	case strings.Trim(value, digits) == "":
		isCounting, isRound := strings.HasPrefix(digits[1:], value), strings.Count(value, "0") > len(value)/2
		return len(value) < shortest && (isCounting || isRound)
	case strings.Trim(value, letters) == "" && len(value) <= longestWord:
		return countOddities(value) <= 1 && (rest == strings.ToLower(rest) || value == strings.ToUpper(value))
	case strings.HasPrefix(value, "--") && !strings.HasPrefix(value, "---") && !isRandom(value):
		return true
	}
	isBase64 := tokenAlphabet.MatchString(value) && hasEvenCase(value) // which may start with a slash
	return place.MatchString(value) && !strings.Contains(value, "\n") && !isBase64
}

// place matches a path, or a reference to where the value is kept.
var place = regexp.MustCompile(`^(?:(?:~|\.\.?)[/\\]|/(?:[a-z][a-z0-9_.-]+|Users)(?:/|$)|[A-Za-z]:\\|op://|\$\{\w+\}$|[\w./-]+\.(?:json|txt|pem|key|p8|p12|ya?ml|env)$|` +
	`[a-z_.-]{2,}(?:/[a-z_.-]{2,})+$)`)
