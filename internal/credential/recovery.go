package credential

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// How far things may be from each other, in bytes.
const (
	recoveryMarkup = 16 << 10 // codes from their label, with all the markup between
	recoveryText   = 800      // the first of a list from its label, in visible text
	recoverySingle = 300      // a single code from its label
	recoveryGap    = 32       // one code of a list from the next: room for a number and a button
)

// recoveryStems are what every label holds, in lower case. They are quick to look for.
var recoveryStems = []string{
	"recover", "backup", "back-up", "scratch", "emergency", "rescue", "wiederherstell", "notfall", "cupération", "secours",
	"recupera", "recupero", "respaldo", "herstel", "terställning", "odzyskiwania", "zapasow", "kurtarma",
	"восстановл", "резервн", "відновл", "リカバリ", "バックアップ", "回復", "恢复", "备用", "復原", "備用", "복구", "백업",
}

var recoveryLabel = sync.OnceValue(func() *regexp.Regexp {
	stem := `(?:` + strings.Join(recoveryStems, "|") + `)`
	return regexp.MustCompile(`(?i)` +
		stem + `\pL{0,6}[ _-]?(?:\w+ )?(?:codes?|keys?|tokens?|passcodes?|schlüssel|sleutel|kod\pL*|код\pL*|ключ|コード|キー|代?[码碼]|密钥|코드|키)|` +
		`(?:codes?|clés?|c[óo]digos?|claves?|chaves?|codic[ei]|kod\pL*|код\pL*|ключ) (?:de |di |ré|de ré)?` + stem + `\pL*`)
})

// notText matches what is not a page's own text, in HTML and in snapshots. Its group is the value of an input.
var notText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<style\b.*?</style>|<svg\b.*?</svg>|<input\b[^>]*type=["']?hidden[^>]*>|` +
		`<input\b[^>]*\svalue=["']([^"'>]*)[^>]*>|</?[a-z!][^<>]*>|` +
		`\[(?:[a-z-]+=[^\]\n]*|disabled|active)\]|\buid=\S+ \w*|(?m:^ *- (?:/url:[^\n]*|[a-z]+\b[: ]))|` +
		`\w+://[^\s"<]+|[\w.+-]+@[\w.-]+|\\[nrt]`)
})

// cell matches a piece of text that an element, a line or a mark sets apart.
var cell = sync.OnceValue(func() *regexp.Regexp {
	const char = `[^\s\p{Zs}"'\\,;:|()\[\]=：，、（）。]`
	return regexp.MustCompile(char + `+(?:\p{Zs}` + char + `+)*`)
})

// FindRecoveryCodes returns the recovery codes that a page shows, as they are written. The page is text,
// HTML, JSON or a browser's snapshot. Near words such as "recovery codes" or "backup key", it takes a list
// of random values of one shape, or else a single one. Time is linear in the page.
func FindRecoveryCodes(page string) []string {
	var codes []string
	seen := map[string]bool{}
	for _, part := range nearRecoveryStems(page) {
		text := html.UnescapeString(notText().ReplaceAllString(part, "\n$1\n"))
		text = strings.Join(strings.FieldsFunc(strings.ReplaceAll(text, "  ", "\n"), func(r rune) bool { return r == '\n' }), "\n")
		for _, code := range recoveryCodesIn(text) {
			if !seen[code.text] {
				seen[code.text], codes = true, append(codes, strings.Clone(code.text))
			}
		}
	}
	return codes
}

// nearRecoveryStems returns the parts of page that may hold recovery codes. They do not overlap.
func nearRecoveryStems(page string) (parts []string) {
	// Letters whose length would change stay, so that offsets hold for both texts.
	lower := strings.ToLower(page)
	if len(lower) != len(page) {
		return []string{page}
	}
	var stems []int
	for _, stem := range recoveryStems {
		for from := 0; ; from += len(stem) {
			at := strings.Index(lower[from:], stem)
			if at < 0 {
				break
			}
			from += at
			stems = append(stems, from)
		}
	}
	slices.Sort(stems)
	start, end := 0, 0
	for _, at := range stems {
		const labelReach = 40
		if at+recoveryMarkup/2 < end || !recoveryLabel().MatchString(page[max(0, at-labelReach):min(len(page), at+labelReach)]) {
			continue
		}
		if at-recoveryMarkup/4 > end {
			parts, start = append(parts, page[start:end]), at-recoveryMarkup/4
		}
		end = min(len(page), at+recoveryMarkup)
	}
	return append(parts, page[start:end])
}

// A candidate is a word, or a few groups of characters, that has the form of a code.
type candidate struct {
	text       string
	start, end int
	isAlone    bool // its cell holds nothing but such values
}

func recoveryCodesIn(text string) (codes []candidate) {
	labels := recoveryLabel().FindAllStringIndex(text, -1)
	if labels == nil {
		return nil
	}
	all := candidatesIn(text)
	for start, end := 0, 0; start < len(all); start = end {
		for end = start + 1; end < len(all) && all[end].start-all[end-1].end <= recoveryGap && shape(all[end].text) == shape(all[start].text); {
			end++
		}
		row := all[start:end]
		next, _ := slices.BinarySearchFunc(labels, row[0].start, func(label []int, at int) int { return label[0] - at })
		since := text // what stands between the last label and the row
		if next > 0 {
			since = text[min(labels[next-1][1], row[0].start):row[0].start]
		}
		isAfter := next > 0 && len(since) <= recoveryText
		isBefore := next < len(labels) && labels[next][0]-row[len(row)-1].end <= recoverySingle
		switch {
		case isList(row) && (isAfter || isBefore):
			codes = append(codes, row...)
		case isAfter && isSingleCode(row[0], since):
			codes = append(codes, row...)
		}
	}
	return codes
}

// candidatesIn returns the words that have a digit or stand alone, and takes "1234 5678" for one.
func candidatesIn(text string) (found []candidate) {
	const shortest, longest, longestGroup, mostGroups = 6, 80, 5, 8
	for _, at := range cell().FindAllStringIndex(text, -1) {
		var words []candidate
		for _, w := range codeWord().FindAllStringIndex(text[at[0]:at[1]], -1) {
			if word := text[at[0]+w[0] : at[0]+w[1]]; len(word) > 2 || !isNumber(word) { // not the number of an item
				words = append(words, candidate{text: word, start: at[0] + w[0], end: at[0] + w[1]})
			}
		}
		if words == nil {
			continue
		}
		isAlone := !slices.ContainsFunc(words, func(w candidate) bool { return shape(w.text) != shape(words[0].text) })
		size := 1
		if isAlone && len(words[0].text) <= longestGroup {
			if size = len(words); size > mostGroups { // a snapshot puts a text area's lines on one
				size = 2
			}
		}
		for group := range slices.Chunk(words, size) {
			c := candidate{start: group[0].start, end: group[len(group)-1].end, isAlone: isAlone}
			c.text = text[c.start:c.end]
			if shortest <= len(c.text) && len(c.text) <= longest && hasCodeForm(c.text) && (isAlone || looksLikeCode(c.text) || isCapitals(c.text)) {
				found = append(found, c)
			}
		}
	}
	return found
}

var codeWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w/]+(?:[.-][\w/]+)*`) })

// hasCodeForm leaves out dates, paths, the names of files, and words with a capital.
func hasCodeForm(text string) bool {
	groups := strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
	isName := unicode.IsUpper(rune(text[0])) && strings.Trim(text[1:], "abcdefghijklmnopqrstuvwxyz -") == ""
	return !isName && !strings.ContainsAny(text, "./_") && !slices.ContainsFunc(groups, func(group string) bool { return len(group) < 3 })
}

// shape returns text with an x for each letter and digit.
func shape(text string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return 'x'
		}
		return r
	}, text)
}

// isList reports whether row is several different values, at least half of them plainly no words.
func isList(row []candidate) bool {
	random := map[string]bool{}
	for _, c := range row {
		if looksLikeCode(c.text) {
			random[c.text] = true
		}
	}
	return len(random) >= 3 || len(random) == 2 && len(row) == 2 && row[0].isAlone && len(row[0].text) >= 8
}

// isSingleCode reports whether c is the code that a label speaks of, given the text since that label.
func isSingleCode(c candidate, since string) bool {
	const shortest = 8
	switch between := strings.Join(strings.Fields(since), " "); {
	case len(c.text) < shortest:
		return false
	case between == "(", between == "is", between == "is now", between == "is:":
		return looksLikeCode(c.text) || isCapitals(c.text)
	default:
		return len(since) <= recoverySingle && (c.isAlone || between == ":" || between == "") && looksLikeCode(c.text) && !isNameAndNumber(c.text)
	}
}

func looksLikeCode(text string) bool {
	return strings.ContainsAny(text, "0123456789") || isUnpronounceable(text)
}

func isCapitals(text string) bool { return text == strings.ToUpper(text) }

// isNameAndNumber reports whether text is like a user's or a device's name, such as "wren2031" or "pixel-2031".
func isNameAndNumber(text string) bool {
	name := strings.TrimRight(text, "0123456789-")
	return len(name) >= 4 && !isCapitals(name) && !looksLikeCode(name)
}

// isUnpronounceable reports whether text has more consonants in a row than words do, or capitals within it
// as well as small letters and is no name such as "YubiKey".
func isUnpronounceable(text string) bool {
	const mostConsonants = 4
	consonants, rare := 0, 0
	for _, r := range strings.ToLower(text) {
		switch {
		case r == '-':
		case r < 'a' || r > 'z' || strings.ContainsRune("aeiouy", r):
			consonants = 0
		case strings.ContainsRune("jqxz", r):
			rare++
			fallthrough
		default:
			consonants++
		}
		if consonants > mostConsonants || rare > 1 {
			return true
		}
	}
	return false
}
