package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const minPassword, maxPassword = 6, 64

// passwordLabel matches a word for a password.
var passwordLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass(?:word|wort|phrase|ord)|kennwort|mot de passe|contraseña|senha|palavra-passe|wachtwoord|` +
		`lösenord|adgangskode|salasana|hasło|heslo|jelszó|parol[aă]|şifre|пароль|kata sandi|mật khẩu|パスワード|密码|密碼|비밀번호`)
})

// passwordAfter matches what follows the label. Its groups are the verb, if there is one, the blanks before the
// value, and the value. Some words may come first, as in "password for Acme is" or "password has been set to".
var passwordAfter = sync.OnceValue(func() *regexp.Regexp {
	const verb = ` (?:is|to|be|ist|lautet|est|es|é|è|är|er|jest)\b|は|[为為是]|[는은]`
	return regexp.MustCompile(`(?i)^(?:(?:[^\n:：]{0,60}?(` + verb + `)(?: now)?(?: ?[:：])?)|[^\n:：]{0,80}?[:：=]\**|\**| [-–])` +
		`([\s\p{Zs}|]*)([!-~]+)`)
})

// madeBySite matches words that say that a password was made for the reader, and oneTime those that make it a code.
var (
	madeBySite = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)temp|initial|new |default|generated|provis|vorläufig|tijdelijk|врем|仮|临时|初始|임시`)
	})
	oneTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)one.time|single.use|einmal|unique|único|eenmalig|одноразов|ワンタイム|一次性|动态|일회용|\bOTP|code|\bPIN`)
	})
)

// TemporaryPasswords returns the passwords that the text of a mail gives its reader. code is the mail's
// one-time code, if it seems to have one: that is no password if it is a number, or is called one-time.
func TemporaryPasswords(mail, code string) []string {
	const reach = 256 // of a label, in bytes
	var found []string
	for _, at := range passwordLabel().FindAllStringIndex(mail, -1) {
		lead, rest := mail[max(0, at[0]-reach/8):at[0]], mail[at[1]:min(len(mail), at[1]+reach)]
		match := passwordAfter().FindStringSubmatch(rest)
		if match == nil || match[0] == match[3] { // the label is the start of a longer word
			continue
		}
		label := lead + strings.TrimSuffix(match[0], match[3])
		remainder, _, _ := strings.Cut(rest[len(match[0]):], "\n")
		endsLine, startsLine := strings.TrimSpace(remainder) == "", strings.Contains(match[2], "\n")

		value := unwrapped(match[3], match[1] != "" && !startsLine || !endsLine)
		switch {
		case len(value) < minPassword, len(value) > maxPassword, slices.Contains(found, value), isAddress(value):
		case value == code && (isNumber(value) || oneTime().MatchString(label)):
		case looksMadeUp(value) && (endsLine || !startsLine || !isNumber(value)),
			// A plain word must be all that follows "Temporary password:".
			isWords(value) && strings.ContainsFunc(value, unicode.IsLetter) && endsLine && !startsLine &&
				strings.HasSuffix(strings.TrimSpace(label), ":") && madeBySite().MatchString(label):
			found = append(found, value)
		}
	}
	return found
}

// unwrapped returns a value without the quotes or asterisks around it, and in a sentence without the
// mark that follows it.
func unwrapped(value string, inSentence bool) string {
	if inSentence && strings.ContainsAny(value[len(value)-1:], ".,") {
		value = value[:len(value)-1]
	}
	for _, pair := range []string{`""`, "''", "``", "**", "**", "()", "[]"} {
		if len(value) > len(pair) && value[0] == pair[0] && value[len(value)-1] == pair[1] {
			value = value[1 : len(value)-1]
		}
	}
	return value
}

var noPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`://|^<?(?:mailto:|www\.)|^\W?[\w.+-]+@[\w.-]+\.[a-z]{2,}\W?$|^[a-z\d.-]+\.[a-z]{2,}(?:/|$)|^\d+[-/.:]\d+[-/.:]\d+`)
})

// isAddress reports whether value is a link, an email address, a host or a date.
func isAddress(value string) bool { return noPassword().MatchString(value) }

// looksMadeUp reports whether value is no word of a sentence: it has a digit, a symbol between its
// letters, or letters in no word's case.
func looksMadeUp(value string) bool {
	inner := strings.TrimFunc(value, func(r rune) bool { return !isAlphanumeric(r) })
	_, first := utf8.DecodeRuneInString(inner)
	hasInnerCapital := strings.ContainsFunc(inner[first:], unicode.IsUpper) && strings.ContainsFunc(inner, unicode.IsLower) && !isWords(inner)
	return strings.ContainsAny(inner, "0123456789!#$%*+=?@^_~") || hasInnerCapital || isUnpronounceable(inner)
}
