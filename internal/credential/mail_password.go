package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// passwordLabel matches a word for a password.
var passwordLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass(?:word|wort|phrase|ord)\b|kennwort|mot de passe|contraseña|senha|palavra-passe|wachtwoord|` +
		`lösenord|adgangskode|salasana|hasło|heslo|jelszó|parol[aă]|şifre|пароль|kata sandi|mật khẩu|パスワード|密码|密碼|비밀번호`)
})

// toPassword matches the ways from the label to a value, which is the last group: nothing but marks, a verb as
// in "for Shop is", a colon, or the end of the line.
var toPassword = sync.OnceValue(func() (ways []*regexp.Regexp) {
	for _, way := range []string{
		`\**(?: [-–])?`,
		`[^\n:：]{0,60}?(?: (?:is|to|be|ist|lautet|est|es|är|er|jest)\b| é| è|[は为為是는은])(?: now)?(?: ?[:：])?`,
		`[^\n:：]{0,80}?[:：=](?:\*\*)?`,
		`[^\n]{0,80}\n`,
	} {
		ways = append(ways, regexp.MustCompile(`(?i)^`+way+`[\s\p{Zs}|]*([!-~]+)`))
	}
	return ways
})

// madeBySite matches words which say that a password was made for the reader.
var madeBySite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)temp|initial|new |default|generated|provis|vorläufig|tijdelijk|врем|仮|临时|初始|임시`)
})

// namesCode matches words which say that a value is a one-time code.
var namesCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)one.time|single.use|einmal|unique|único|eenmalig|одноразов|ワンタイム|一次性|动态|일회용|\bOTP|code|\bPIN`)
})

// namesOther matches the end of a label that is for something else.
var namesOther = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:user|username|login|name|e-?mail|id|reference|device|browser|account)(?: is)?\W*$`)
})

// noPassword matches a link, an email address, a host, a date, or a measure such as "12-character".
var noPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\W?(?:mailto:|www\.|https?$)|^\W?[\w.+-]+@[\w.-]+\.[a-z]{2,}\W?$|^[a-z\d.-]+\.[a-z]{2,}(?:/|$)|` +
		`^\d+[-/.:]\d+[-/.:]\d+|^\d+-[a-z]+$|^\W+$`)
})

// TemporaryPasswords returns the passwords that the text of a mail gives its reader. code is the mail's
// one-time code, if it seems to have one.
func TemporaryPasswords(mail, code string) []string {
	const before, after = 32, 256 // how far from the word for a password the mail is read
	var found []string
	for _, at := range passwordLabel().FindAllStringIndex(mail, -1) {
		lead := mail[max(0, at[0]-before):at[1]]
		lead, rest := lead[strings.LastIndexByte(lead, '\n')+1:], mail[at[1]:min(len(mail), at[1]+after)]
		rest, _, _ = strings.Cut(rest, "://")                                  // a link's colon or parameter leads to no password
		if strings.Contains(lead[strings.LastIndexAny(lead, " \t")+1:], "/") { // the word is part of a link
			continue
		}
		for _, way := range toPassword() {
			match := way.FindStringSubmatchIndex(rest)
			if match == nil || match[2] == 0 {
				continue
			}
			remainder, _, _ := strings.Cut(rest[match[3]:], "\n")
			if password, ok := passwordOf(lead, rest[:match[2]], rest[match[2]:match[3]], remainder, code); ok {
				if !slices.Contains(found, password) {
					found = append(found, password)
				}
				break
			}
		}
	}
	return found
}

// passwordOf judges a word. Before it stand lead, which ends in the word for a password, and between.
// After it, its line has remainder.
func passwordOf(lead, between, word, remainder, code string) (password string, ok bool) {
	const shortest, longest = 6, 64
	label := lead + between
	trimmed := strings.TrimRight(label, " \t\r\n|*\u00a0")
	startsLine, endsLine := strings.Contains(label[len(trimmed):], "\n"), strings.TrimSpace(remainder) == ""
	isField := endsLine && (startsLine || strings.HasSuffix(trimmed, ":") && !strings.HasSuffix(trimmed, " is:"))
	password = unwrapped(word, isField)

	isCode := code != "" && strings.Join(groupsOf(password), "") == strings.Join(groupsOf(code), "")
	isMadeBySite := madeBySite().MatchString(label)
	isCalledPassword := isMadeBySite || len(strings.TrimSpace(between)) <= len("is:") && !startsLine && !isNumber(code)
	switch {
	case len(password) < shortest, len(password) > longest, noPassword().MatchString(password), startsLine && !endsLine,
		namesOther().MatchString(label) && !isMadeBySite,
		isCode && (!isCalledPassword || namesCode().MatchString(label)):
		return "", false
	case looksMadeUp(password): // but so do some words, in small letters
		return password, isMadeBySite || isField || strings.ContainsFunc(password, func(r rune) bool { return !unicode.IsLower(r) })
	default: // a plain word must be all that follows "Temporary password:"
		return password, isField && !startsLine && isMadeBySite
	}
}

// unwrapped returns a word without the quotes or asterisks around it. Unless it is the whole value of a
// field, a full stop or comma at its end is the sentence's.
func unwrapped(word string, isField bool) string {
	if !isField && strings.ContainsAny(word[len(word)-1:], ".,") {
		word = word[:len(word)-1]
	}
	for _, pair := range []string{`""`, "''", "``", "**", "**"} {
		if len(word) > len(pair) && word[0] == pair[0] && word[len(word)-1] == pair[1] {
			word = word[1 : len(word)-1]
		}
	}
	return word
}

// looksMadeUp reports whether text is no word of a sentence: it has a digit, a symbol between its
// letters, or letters in an order or a case that words do not have.
func looksMadeUp(text string) bool {
	inner := strings.TrimFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
	hasOddCase := strings.ContainsFunc(inner, unicode.IsLower) && !isWords(inner)
	return strings.ContainsAny(inner, "!#$%*+=?@^_~") || hasOddCase || isNoWord(inner)
}
