package credential

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// PasswordWords is a pattern, for Go or JavaScript, that matches the word for a password in many languages.
const PasswordWords = `pass[ -]?(?:word|phrase|code)s?\b|passwort|passord|kennwort|de passe|contraseña|senha|palavra-passe|wachtwoord|` +
	`lösenord|adgangskode|salasana|hasło|heslo|jelszó|parol[aă]|şifre|парол[ья]?|κωδικός πρόσβασης|סיסמה|كلمة (?:المرور|السر)|` +
	`पासवर्ड|รหัสผ่าน|mật khẩu|kata sandi|パスワード|密码|密碼|비밀번호`

var (
	passwordLabel = pattern(`(?i)` + PasswordWords + `|\btemp\w*\.? (?:pass|pwd?)\b`)
	// mailWord matches what may be a password: printable ASCII, without blanks.
	mailWord = pattern(`[!-~]+`)

	// pointsAhead matches the whole way from a label to its value: nothing but marks, a verb as in
	// "for Shop is", a colon, or the end of the line.
	pointsAhead = pattern(`(?i)^(?:[^\pL\pN.!?]*|` +
		`[^\n:：]{0,60}?(?: (?:is|to|be|ist|lautet|est|es|är|er|jest|é|è)|[は为為是는은])(?: now)?(?: ?[:：])?|` +
		`[^\n:：]{0,80}?[:：=]\**|[^\n]{0,80}\n)[\s\p{Zs}|“„«‘「]*$`)
	// pointsBack matches a value before its label, as in "Use … as your temporary password".
	pointsBack = pattern(`(?i)([!-~]+) (?:is|as) (?:your|the) (?:[\w-]+ ){0,2}$`)

	isTemporary = pattern(`(?i)\btemp(?:\b|or)|\binitial\b|generated|first.(?:time|log|sign)|provis|vorläufig|tijdelijk|врем|仮|临时|初始|임시`)
	isNew       = pattern(`(?i)new |default|\b(?:re)?set (?:your password )?to `)
	namesCode   = pattern(`(?i)one.time|single.use|einmal|unique|único|eenmalig|одноразов|ワンタイム|一次性|动态|일회용|\bOTP|code|\bPIN`)
	// namesOther matches the end of a label that is for something else.
	namesOther = pattern(`(?i)\b(?:user|username|login|name|utilisateur|benutzername|usuario|e-?mail|id|ref|reference|ticket|number|device|browser|account)(?: is| est| ist| es)?\W*$`)
	// noPassword matches an email address, a host, a date, or a measure such as "12-character".
	noPassword = pattern(`^\W?(?:mailto:|www\.)|^\W?[\w.+-]+@[\w.-]+\.[a-z]{2,}\W?$|^[a-z\d.-]+\.[a-z]{2,}(?:/|$)|` +
		`^\d+[-/.:]\d+[-/.:]\d+|^\d+-[a-z]+$|^\W+$`)
	// link matches an address, in which a colon or the word for a password means nothing.
	link = pattern(`\w+://[!-~]*[\w/]`)
)

// pattern returns a regular expression that is compiled when it is first used.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// TemporaryPasswords returns the passwords that the text of a mail gives its reader. markup is the mail's
// HTML, and code its one-time code, if it seems to have one.
func TemporaryPasswords(mail, markup, code string) []string {
	const before, after, mostLabels = 96, 256, 100
	var found []string
	mail, markup = link().ReplaceAllLiteralString(mail, "link"), html.UnescapeString(markup)
	for _, at := range passwordLabel().FindAllStringIndex(mail, mostLabels) {
		lead := mail[max(0, at[0]-before):at[0]]
		lead = lead[strings.LastIndexByte(lead, '\n')+1:]
		for _, c := range candidates(lead, mail[at[0]:at[1]], mail[at[1]:min(len(mail), at[1]+after)]) {
			password := c.unwrapped(markup)
			if !c.isPassword(password, code) {
				continue
			}
			if !slices.Contains(found, password) {
				found = append(found, password)
			}
			break
		}
	}
	return found
}

// A candidate is a word near the word for a password.
type candidate struct {
	word      string
	label     string // the text that introduces it
	isPointed bool   // the label's wording leads to this very word
	isNext    bool   // only a colon or a verb stands between them
	isField   bool   // it is all that follows a colon, or all of its line or cell
}

// candidates returns the words around a label, the likeliest first. lead is the start of the label's line.
func candidates(lead, label, rest string) (all []candidate) {
	const nearLabel = 32
	named := lead[max(0, len(lead)-nearLabel):] + label
	if match := pointsBack().FindStringSubmatch(lead); match != nil {
		all = append(all, candidate{word: match[1], label: named, isPointed: true})
	}
	var unpointed []candidate
	// The label's own marks may touch the value, as in "Password:x7Kq".
	marks := len(rest) - len(strings.TrimPrefix(strings.TrimLeft(rest, "*"), ":"))
	for _, at := range mailWord().FindAllStringIndex(rest[marks:], -1) {
		between, word := rest[:marks+at[0]], rest[marks+at[0]:marks+at[1]]
		remainder, _, _ := strings.Cut(rest[marks+at[1]:], "\n")
		trimmed := strings.TrimRight(between, " \t\r\n|*\u00a0")
		startsLine, endsLine := strings.Contains(between[len(trimmed):], "\n"), strings.TrimSpace(remainder) == ""
		isNext := len(strings.Trim(trimmed, " :“„«‘「")) <= len("is")
		c := candidate{
			word: word, label: named + between,
			isPointed: between != "" && pointsAhead().MatchString(between) && (endsLine || !startsLine || isNext && trimmed != ""),
			isNext:    isNext && !startsLine,
			isField:   endsLine && (startsLine || strings.HasSuffix(trimmed, ":") && !strings.HasSuffix(trimmed, " is:")),
		}
		if c.isPointed {
			all = append(all, c)
		} else {
			unpointed = append(unpointed, c)
		}
	}
	if cell := cellBelow(lead, rest); cell != "" {
		all = append(all, candidate{word: cell, label: label, isPointed: true, isField: true})
	}
	return append(all, unpointed...)
}

// cellBelow returns the word below a label that is in the head of a table.
func cellBelow(lead, rest string) string {
	column := strings.Count(lead, "\t") + strings.Count(lead, "|")
	head, rows, _ := strings.Cut(rest, "\n")
	for row := range strings.Lines(rows) {
		if strings.Trim(row, "-=|: \t\r\n") == "" {
			continue
		}
		cells := strings.Split(strings.ReplaceAll(row, "|", "\t"), "\t")
		if len(cells) > max(column, 1) && !strings.ContainsAny(head, ":0123456789") && len(strings.Fields(cells[column])) == 1 {
			return strings.TrimSpace(cells[column])
		}
		break
	}
	return ""
}

// unwrapped returns the word without the quotes around it, and without a full stop or comma that is the
// sentence's. A word that has an element of the HTML to itself is taken whole.
func (c candidate) unwrapped(markup string) string {
	word := c.word
	if strings.Contains(markup, ">"+word+"<") {
		return word
	}
	pairs := []string{`""`, "''", "``", "**", "**"}
	if !c.isField {
		pairs = append(pairs, "()", "[]")
		if strings.ContainsAny(word[len(word)-1:], ".,") {
			word = word[:len(word)-1]
		}
	}
	for _, pair := range pairs {
		if len(word) > len(pair) && word[0] == pair[0] && word[len(word)-1] == pair[1] {
			word = word[1 : len(word)-1]
		}
	}
	return word
}

// isPassword judges the unwrapped word. The less its label says, the more random it must look.
func (c candidate) isPassword(word, code string) bool {
	const shortest, longest = 6, 64
	if len(word) < shortest || len(word) > longest || noPassword().MatchString(word) {
		return false
	}
	temporary := isTemporary().MatchString(c.label)
	madeBySite := temporary || isNew().MatchString(c.label)
	isCode := code != "" && strings.Join(groupsOf(word), "") == strings.Join(groupsOf(code), "")
	isOnItsLine := !strings.Contains(c.label, "\n")
	isCalledPassword := madeBySite && c.isPointed && isOnItsLine // as in "the new password for your account is"
	switch {
	case namesOther().MatchString(c.label) && !isCalledPassword,
		isCode && (namesCode().MatchString(c.label) || !madeBySite && (!c.isNext || isNumber(code))):
		return false
	case !c.isPointed:
		isUserName := isNameAndNumber(word) && word == strings.ToLower(word)
		return temporary && looksMadeUp(word) && !isWords(word) && !isUserName && strings.ContainsFunc(word, unicode.IsLetter)
	case looksMadeUp(word): // but so do some words, in small letters
		return madeBySite || c.isField || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) })
	case strings.Count(word, "-") >= 2: // a passphrase, or "case-by-case"
		return (madeBySite || c.isNext || c.isField) && !slices.ContainsFunc(groupsOf(word), func(group string) bool { return len(group) < 3 })
	default: // a plain word must be all that follows "Temporary password:"
		return c.isField && madeBySite && isOnItsLine
	}
}

// looksMadeUp reports whether text is no word of a sentence: it has a digit, a symbol between its
// letters, or letters in an order or a case that words do not have.
func looksMadeUp(text string) bool {
	inner := strings.TrimFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
	hasOddCase := strings.ContainsFunc(inner, unicode.IsLower) && !isWords(inner)
	return strings.ContainsAny(inner, "!#$%*+=?@^_~") || hasOddCase || isNoWord(inner)
}
