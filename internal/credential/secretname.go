package credential

import (
	"net/mail"
	"slices"
	"strings"
)

// NamesPassword reports whether PASSWORD, PASS or PASSPHRASE is a word of a secret's name.
func NamesPassword(name string) bool { return hasAnyWord(name, "password pass passphrase") }

// IsIdentity reports whether a secret only says who the user is, as a user name or an email address does.
func IsIdentity(name, value string) bool {
	_, err := mail.ParseAddress(value)
	return (err == nil || hasAnyWord(name, "user username login name phone account org organization company tenant team workspace")) &&
		!NamesPassword(name) && !hasAnyWord(name, "pw pwd passwd pin code key token secret cookie session")
}

func hasAnyWord(name, words string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(strings.Fields(words), word) })
}
