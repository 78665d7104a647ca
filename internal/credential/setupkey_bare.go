package credential

import (
	"slices"
	"strings"
)

const (
	usualGroup = 4  // the size of the groups in which most pages write a key
	minGroup   = 3  // and the least that any does
	maxPart    = 32 // the most characters of a key that one of several lines or elements holds
	maxMarkup  = 400
)

// isUsual reports whether length is that of a key of 80, 128, 160, 192, 256, 320 or 512 bits.
func isUsual(length int) bool { return slices.Contains([]int{16, 26, 32, 39, 52, 64, 103}, length) }

// A stretch is base32 in one letter case at page[start:end], with whatever separates its parts.
type stretch struct {
	start, end int
	seed       string // without the separators
	earlier    int    // how many characters of the key stand on earlier lines
	class      uint8
	isUnusual  bool // it is neither one word nor a line of groups of four
}

// findBare returns the keys that stand near a word such as "key", on a page that names an authenticator.
func findBare(page string) []SetupKey {
	maybe, surely := namesAuthenticator(page)
	if !maybe {
		return nil
	}
	var keys []SetupKey
	next := 0
	for _, word := range setupWords.in(page) {
		for next = max(next, word-nearby); next < min(len(page), word+nearby); {
			if !startsWord(page, next) {
				next++
				continue
			}
			line := lineAt(page, next, 0)
			found, spellings := partsAt(page, line)
			if isKey(page, found, surely) {
				keys, next = append(keys, SetupKey{Text: found.seed, Spellings: spellings}), found.end
			} else {
				next = line.end
			}
		}
	}
	return keys
}

func isKey(page string, s stretch, namedElsewhere bool) bool {
	if len(s.seed) < minLength || len(s.seed) > maxLength || !isBase32(s.class) {
		return false
	}
	before, after := page[max(0, s.start-nearby):s.start], page[s.end:min(len(page), s.end+nearby)]
	// A sentence or a menu can fall into groups of one size too.
	if !looksRandom(s.seed) || s.isUnusual && isPronounceable(s.seed) {
		return false
	}
	return !inAddress(before, after) && isCalledKey(before, after, namedElsewhere)
}

// The classes of the characters in a word, as bits.
const (
	upper = 1 << iota
	lower
	digit // 2 to 7
	other // 0, 1, 8, 9 and _
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", lower: "abcdefghijklmnopqrstuvwxyz", digit: "234567", other: "0189_",
	} {
		for _, c := range []byte(members) {
			table[c] = class
		}
	}
	return table
}()

func isBase32(class uint8) bool { return class&other == 0 && class&(upper|lower) != upper|lower }

// startsWord takes the letter of an escape such as \n to belong to no word.
func startsWord(page string, at int) bool {
	inWord := func(i int) bool { return i >= 0 && classes[page[i]] != 0 && (i == 0 || page[i-1] != '\\') }
	return inWord(at) && !inWord(at-1)
}

func wordAt(page string, start int) stretch {
	s := stretch{start: start, end: start}
	for ; s.end < len(page) && classes[page[s.end]] != 0; s.end++ {
		s.class |= classes[page[s.end]]
	}
	s.seed = page[start:s.end]
	return s
}

// extend adds next to s, and reports whether more may follow. The parts of a key have one size, but the
// last may be shorter if it completes a key of a usual length, and is no word that follows a whole key.
func (s *stretch) extend(next stretch, size int) (more bool) {
	length := s.earlier + len(s.seed) + len(next.seed)
	isWord := len(next.seed) > usualGroup && isUsual(s.earlier+len(s.seed)) && next.end-next.start == len(next.seed) && !looksRandom(next.seed)
	isLast := len(next.seed) < size && isUsual(length) && !isWord
	if next.seed == "" || len(next.seed) != size && !isLast || length > maxLength || !isBase32(s.class|next.class) || isSentenceWord(next.seed) {
		return false
	}
	s.end, s.seed, s.class = next.end, s.seed+next.seed, s.class|next.class
	return !isLast
}

// lineAt returns the word at start, with the groups that follow it on its line. The key's earlier lines
// hold the given number of characters.
func lineAt(page string, start, earlier int) stretch {
	first := wordAt(page, start)
	first.earlier = earlier
	size := len(first.seed)
	if size < minGroup || size >= minLength || !isBase32(first.class) || separatorAt(page[first.end:]) == 0 || isSentenceWord(first.seed) {
		return first
	}
	line := first
	for more := true; more; {
		next := wordAt(page, line.end+separatorAt(page[line.end:]))
		// A snapshot drops a <br>, and so runs two groups together.
		if size == usualGroup && len(next.seed) == 2*size && len(line.seed) > size && isGroupAt(page, next.end) {
			more = line.extend(next, 2*size)
		} else {
			more = line.extend(next, size)
		}
	}
	if size == usualGroup {
		return line
	}
	if !isUsual(earlier + len(line.seed)) {
		return first
	}
	line.isUnusual = line.end != first.end
	return line
}

func isGroupAt(page string, at int) bool {
	next := wordAt(page, at+separatorAt(page[at:]))
	return len(next.seed) == usualGroup && !isSentenceWord(next.seed)
}

// separatorAt returns the length of what parts two groups on a line, or 0.
func separatorAt(s string) int {
	for _, separator := range [...]string{" - ", "  ", " ", "-", "\u00a0", "\u2009", "\u202f", "\u200b", "&nbsp;"} {
		if strings.HasPrefix(s, separator) {
			return len(separator)
		}
	}
	return 0
}

// partsAt joins first with the lines or elements that follow it, if the same markup stands between all
// and they make a key of a usual length. It also returns each part as it is written.
func partsAt(page string, first stretch) (stretch, []string) {
	size := len(first.seed)
	if size < usualGroup || !isBase32(first.class) || isSentenceWord(first.seed) {
		return first, nil
	}
	whole, parts := first, []string{page[first.start:first.end]}
	between := markupAt(page[first.end:])
	for markup, more := between, size <= maxPart; more && markup != "" && isAlike(markup, between); markup = markupAt(page[whole.end:]) {
		next := lineAt(page, whole.end+len(markup), len(whole.seed))
		if next.seed == first.seed { // a snapshot repeats a text as the name of the element around it
			break
		}
		if more = whole.extend(next, size); whole.end == next.end {
			parts = append(parts, page[next.start:next.end])
		}
	}
	if len(parts) == 1 || !isUsual(len(whole.seed)) {
		return first, parts[:1]
	}
	whole.isUnusual = true
	return whole, parts
}

// markupAt returns the start of s up to the next text, if that leads to another line or element. It
// knows HTML's tags, and the roles and attributes of a snapshot's lines, such as `- code [ref=e7]: `.
func markupAt(s string) string {
	s = s[:min(len(s), maxMarkup)]
	at, leavesLine, atLineStart := 0, false, false
	for at < len(s) {
		size := separatorAt(s[at:])
		switch c := s[at]; {
		case c == '\n':
			size, leavesLine, atLineStart = 1, true, true
		case strings.HasPrefix(s[at:], `\n`):
			size, leavesLine, atLineStart = 2, true, true
		case c == '<':
			size, leavesLine = strings.IndexByte(s[at:], '>')+1, true
		case c == '[':
			size = strings.IndexByte(s[at:], ']') + 1
		case atLineStart && strings.HasPrefix(s[at:], "- "):
			size, atLineStart = wordAt(s, at+2).end-at, false
		case strings.IndexByte(" \t\r\":\\", c) >= 0:
			size = 1
		}
		if size == 0 {
			break
		}
		at += size
	}
	if !leavesLine {
		return ""
	}
	return s[:at]
}

// isAlike compares markup without its numbers, and without the quotes that YAML puts around a group of digits.
func isAlike(a, b string) bool {
	plain := func(r rune) rune {
		if '0' <= r && r <= '9' || r == '"' || r == '\\' {
			return -1
		}
		return r
	}
	return a == b || strings.Map(plain, a) == strings.Map(plain, b)
}

// inAddress reports whether the text between before and after is part of a URL, a file's name or an
// email address.
func inAddress(before, after string) bool {
	word := before[strings.LastIndexAny(before, " \t\n\"'<>")+1:]
	inURL := strings.Contains(word, "/") && !strings.HasSuffix(strings.ToLower(word), "secret=")
	hasSuffix := len(after) > 1 && strings.ContainsAny(after[:1], "@./") && classes[after[1]] != 0
	return inURL || hasSuffix
}
