package credential

import (
	"html"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// recoveryStems are what every label of recovery codes holds: at most 64, of four bytes or more. Only
// ASCII is found in both letter cases, so a Cyrillic stem leaves out its first letter.
var recoveryStems = []string{
	"codes", "recover", "backup", "back-up", "back up", "scratch", "emergency", "rescue", "bypass", "fallback",
	"wiederherstell", "notfall", "sicherungs", "ersatz", "cupération", "secours", "sauvegarde", "recupera", "recupero",
	"respaldo", "copia de seguridad", "herstel", "terställning", "odzyskiwania", "zapasow", "áložní", "kurtarma",
	"осстановл", "езервн", "ідновл", "リカバリ", "バックアップ", "回復", "恢复", "备用", "復原", "備用", "복구", "백업",
}

var (
	// A label is a stem with a word for a code or a key after it, as in "backup verification codes", or
	// before it, as in "codes de secours".
	codeAfterStem = pattern(`(?i)^\pL{0,6}(?:[\s\p{Zs}_-]|&nbsp;|</?\w+>){0,4}(?:(?:[\w-]+ ){2}codes|(?:[\w-]+ )?` +
		`(?:(?:pass)?codes?|keys?|tokens?|secrets?|passwords|schlüssel|sleutel|k[oó]d\pL*|код\pL*|ключ|コード|キー|代?[码碼]|密钥|코드|키))`)
	codeBeforeStem = pattern(`(?i)(?:codes?|clés?|c[óo]digos?|claves?|chaves?|codic[ei]|k[oó]dy?|коды?|ключ) (?:d[ei] |for (?:account )?)?\pL{0,2}$`)

	// The bare word "codes" is a label for a list, if the text around it is about a second factor.
	aboutSecondFactor = pattern(`(?i)(?:two|2|multi).(?:factor|step)|\b(?:2fa|mfa)\b|authenticator|\blos[et] (?:access|your)|locked out|` +
		`somewhere safe|safe place|(?:one.time|single.use) (?:[\w-]+ )?codes`)
	aboutShopping = pattern(`(?i)coupon|voucher|discount|promo|gift|invit|referral|licen[cs]e`)

	// namesOtherList and namesOtherValue match a line that introduces something else, such as "Active sessions" or "Request ID".
	namesOtherList  = pattern(`(?i)^(?:# )?(?:\w+ ){0,2}(?:orders|sessions|devices|invoices|payments|transactions|commits|tickets|history|activity|ids?|numbers?)(?:"|\W*$)`)
	namesOtherValue = pattern(`(?i)^(?:# )?(?:\w+ ){0,2}(?:id|number|build|version|commit|account|user|username|reference|ticket|order|session|device)\W*$`)

	// betweenGroups matches a blank or a hyphen that has a node to itself, in Chrome DevTools' snapshot or in HTML.
	betweenGroups = pattern(`"\n *uid=\S+ \w* ?"([ -])"\n *uid=\S+ \w* ?"|</span>([ -])<span[^<>]*>`)
	heading       = pattern(`(?:- |uid=\S+ )heading "|<[hH][1-6]\b[^<>]*>`)
)

// notText matches what is not a page's own text. A group is the value of an input, which is. Each pattern
// starts with a literal, which makes them many times quicker than one pattern for all.
var notText = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// HTML.
		regexp.MustCompile(`<(?is:style\b.*?</style>|input\b[^>]*type=["']?hidden[^>]*>|input\b[^>]*\svalue=["']([^"'>]*)[^>]*>|/?[a-z!][^<>]*>)`),
		// Playwright's snapshot: a property or a role, and an attribute.
		regexp.MustCompile(`\n *- (?:/\w+:.*|[a-z]+(?::| "| \[[^\]\n]*\]))`),
		regexp.MustCompile(`\[(?:[a-z-]+=[^\]\n]*|disabled|active)\]`),
		// Chrome DevTools' snapshot, and addresses.
		regexp.MustCompile(`uid=\S+ \w*`),
		regexp.MustCompile(`://[^\s"<]+`),
	}
})

// visibleText returns what a reader sees of page, with a line for each element and column, and "# " before a heading.
func visibleText(page string) string {
	page = strings.NewReplacer(`\n`, "\n", `\r`, "\n", `\t`, "\t", `\"`, `"`).Replace(page) // it may be within JSON
	page = betweenGroups().ReplaceAllString(page, "$1$2")
	page = heading().ReplaceAllLiteralString(page, "\n# ")
	for _, markup := range notText() {
		page = markup.ReplaceAllString(page, "\n$1\n")
	}
	lines := strings.FieldsFunc(strings.ReplaceAll(page, "  ", "\n"), func(r rune) bool { return r < ' ' })
	return html.UnescapeString(strings.Join(lines, "\n"))
}

// FindRecoveryCodes returns the recovery codes that a page shows, as a reader sees them. The page is text,
// HTML, JSON or a browser's snapshot. Near words such as "recovery codes" or "backup key", it takes a list
// of random values of one shape, or else a single one. Time is linear in the page.
func FindRecoveryCodes(page string) []string {
	var codes []string
	seen := map[string]bool{}
	for _, part := range nearRecoveryLabels(page) {
		text := visibleText(part)
		labels := recoveryLabelsIn(text)
		for _, row := range rowsOf(codeLikesIn(text)) {
			for _, code := range recoveryCodesOf(row, text, labels) {
				if !seen[code.text] {
					seen[code.text], codes = true, append(codes, strings.Clone(code.text))
				}
			}
		}
	}
	return codes
}

// nearRecoveryLabels returns the parts of page that may hold recovery codes. They do not overlap.
func nearRecoveryLabels(page string) (parts []string) {
	const before, after = 4 << 10, 16 << 10 // a list's markup may have an icon for each code
	labels := recoveryLabelsIn(page)
	for i := 0; i < len(labels); i++ {
		start := max(0, labels[i].start-before)
		for i+1 < len(labels) && labels[i+1].start-before <= labels[i].end+after {
			i++
		}
		parts = append(parts, page[start:min(len(page), labels[i].end+after)])
	}
	return parts
}

// A labelAt is a label that stands at text[start:end].
type labelAt struct {
	start, end int
	isBare     bool // it is just the word "codes"
}

// stemsByByte says, for each of the first four places in a stem and each byte, which stems have that
// byte there: bit i stands for recoveryStems[i]. One pass over a page thus looks for all of them.
var stemsByByte = sync.OnceValue(func() *[4][256]uint64 {
	var table [4][256]uint64
	for i, stem := range recoveryStems {
		for place := range table {
			for c := range table[place] {
				if lowerCase(byte(c)) == stem[place] {
					table[place][c] |= 1 << i
				}
			}
		}
	}
	return &table
})

// recoveryLabelsIn returns the labels in text, in order.
func recoveryLabelsIn(text string) (labels []labelAt) {
	const before, after = 24, 40 // a stem, in bytes
	const around = 300           // the bare word
	table, judged := stemsByByte(), 0
	for start := range len(text) - 3 {
		stems := table[0][text[start]] & table[1][text[start+1]] & table[2][text[start+2]] & table[3][text[start+3]]
		for ; stems != 0; stems &= stems - 1 {
			stem := recoveryStems[bits.TrailingZeros64(stems)]
			end := min(len(text), start+len(stem))
			if !strings.EqualFold(text[start:end], stem) {
				continue
			}
			rest := text[end:min(len(text), end+after)]
			switch code := codeAfterStem().FindString(rest); {
			case stem == "codes":
				if start < judged {
					continue
				}
				near := text[max(0, start-around):min(len(text), end+around)]
				if judged = end + around/2; aboutSecondFactor().MatchString(near) && !aboutShopping().MatchString(near) {
					labels = append(labels, labelAt{start: start, end: end, isBare: true})
				}
			case code != "":
				labels, judged = append(labels, labelAt{start: start, end: end + len(code)}), end+around
			case codeBeforeStem().MatchString(text[max(0, start-before):start]):
				end += len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsLetter))
				labels, judged = append(labels, labelAt{start: start, end: end}), end+around
			}
		}
	}
	return labels
}

// recoveryCodesOf returns those values of a row that the labels in text call recovery codes.
func recoveryCodesOf(row []codeLike, text string, labels []labelAt) []codeLike {
	const listReach, singleReach = 800, 300 // from the label, in bytes of visible text
	first, last := row[0], row[len(row)-1]
	next, _ := slices.BinarySearchFunc(labels, first.start, func(label labelAt, at int) int { return label.start - at })
	labelFollows := next < len(labels) && labels[next].start-last.end <= singleReach
	if next == 0 || first.start-labels[next-1].end > listReach {
		if labelFollows && isCodeList(row) && !isOtherList(text[max(0, first.start-singleReach):first.start]) {
			return row
		}
		return nil
	}
	since := text[min(labels[next-1].end, first.start):first.start]
	isSingle := !labels[next-1].isBare && len(since) <= singleReach && isSingleCode(first, since)
	if (isCodeList(row) || isSingle) && !isOtherList(since) {
		return row
	}
	return nil
}

// isOtherList reports whether the last heading or the last line of the text before a list calls it something else.
func isOtherList(before string) bool {
	title := ""
	if at := strings.LastIndex(before, "\n# "); at >= 0 {
		title, _, _ = strings.Cut(before[at+1:], "\n")
	}
	return namesOtherList().MatchString(title) || namesOtherList().MatchString(lastLine(before))
}

// lastLine returns the last line of text that has a word, unless that is the first, which is the rest of a label's.
func lastLine(text string) string {
	text = strings.TrimRightFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
	if at := strings.LastIndexByte(text, '\n'); at >= 0 {
		return strings.TrimLeft(text[at+1:], ` "`)
	}
	return ""
}

// isCodeList reports whether row has three different values that are plainly no words, or is two long ones.
// Many values of one length that each stand alone are no words either.
func isCodeList(row []codeLike) bool {
	const many = 6
	random := map[string]bool{}
	for _, c := range row {
		if (isNoWord(c.text) || c.isAlone && len(row) >= many) && !isExample(c.text) {
			random[c.text] = true
		}
	}
	return len(random) >= 3 || len(random) == 2 && len(row) == 2 && row[0].isAlone && len(row[0].text) >= shortestSingleCode
}

const shortestSingleCode = 8

// isSingleCode reports whether c is the code that a label speaks of, given the text since that label.
func isSingleCode(c codeLike, since string) bool {
	if len(c.text) < shortestSingleCode || isExample(c.text) {
		return false
	}
	switch strings.Join(strings.Fields(strings.ReplaceAll(since, `"`, "")), " ") {
	case "(", "is", "is now", "is:":
		return isNoWord(c.text) || isInCapitals(c.text)
	case "", ":", "：":
		return isNoWord(c.text) && !isNameAndNumber(c.text)
	default:
		return c.isAlone && isNoWord(c.text) && !isNameAndNumber(c.text) && !namesOtherValue().MatchString(lastLine(since))
	}
}

// isExample reports whether text only shows the form of a code, as XXXXX-XXXXX and abcde-12345 do.
func isExample(text string) bool {
	const inOrder = "01234567890 abcdefghijklmnopqrstuvwxyz"
	return !slices.ContainsFunc(groupsOf(strings.ToLower(text)), func(group string) bool {
		return strings.Trim(group, group[:1]) != "" && !strings.Contains(inOrder, group)
	})
}

// isNameAndNumber reports whether text is like a user's or a device's name, such as "wren2031" or "pixel-2031".
func isNameAndNumber(text string) bool {
	name := strings.TrimRight(text, "0123456789-")
	return len(name) >= 4 && !isInCapitals(name) && !isNoWord(name)
}
