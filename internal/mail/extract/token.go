package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/mail/vocab"
	"github.com/latchkey/latchkey/internal/text"
)

// A token is a run of digits and ASCII letters, with the punctuation that joins them.
type token struct {
	span
	text string // in ASCII, without invisible characters
}

// eachToken calls f with the tokens in s. It reads groups such as "481 207" as one token, and says
// which numbers are only a part of a longer row, as in a phone number.
func (d *document) eachToken(s span, f func(t token, inRow bool)) {
	const longestRow = 16
	row := make([]token, 0, longestRow)
	flush := func() {
		d.splitRow(row, f)
		row = row[:0]
	}
	for t, ok := d.nextToken(s); ok; t, ok = d.nextToken(s) {
		s.start = t.end
		if len(row) > 0 && (len(row) == longestRow || !d.continuesRow(row[len(row)-1], t)) {
			flush()
		}
		row = append(row, t)
	}
	flush()
}

// continuesRow reports whether two tokens could be groups of one code or number.
func (d *document) continuesRow(a, b token) bool {
	if !isGroup(a.text) || !isGroup(b.text) || b.start-a.end > reach {
		return false
	}
	gap := d.Text[a.end:b.start]
	if len(a.text) == 1 && len(b.text) == 1 { // one to a cell, or to a block
		return strings.TrimFunc(gap, func(r rune) bool { return isBlank(r) || r == '-' || r == '–' }) == ""
	}
	gap = strings.TrimFunc(gap, func(r rune) bool { return isBlank(r) && r != '\n' })
	return gap == "" || gap == "-" || gap == "–"
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || text.Invisible(r) }

func isGroup(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isDigit(r) && !isUpper(r) && r != '-' })
}

// splitRow joins the runs of equally long groups in a row, and passes the other tokens on.
func (d *document) splitRow(row []token, f func(t token, inRow bool)) {
	for i := 0; i < len(row); {
		end := i + 1
		for end < len(row) && len(row[end].text) == len(row[i].text) {
			end++
		}
		t, ok := d.joinGroups(row[i:end])
		if !ok {
			t, end = row[i], i+1
		}
		inRow := i > 0 && isNumber(row[i-1].text) || end < len(row) && isNumber(row[end].text)
		f(t, inRow && isNumber(t.text))
		i = end
	}
}

func (d *document) joinGroups(groups []token) (token, bool) {
	const longestGroup = 4
	if len(groups) < 2 || len(groups[0].text) > longestGroup {
		return token{}, false
	}
	var b strings.Builder
	numbers, words := 0, 0
	for i, g := range groups {
		if i > 0 && strings.ContainsAny(d.Text[groups[i-1].end:g.start], "-–") {
			b.WriteByte('-')
		}
		b.WriteString(g.text)
		if isNumber(g.text) {
			numbers++
		} else if !hasDigit(g.text) {
			words++
		}
	}
	t := token{span{groups[0].start, groups[len(groups)-1].end}, b.String()}
	// "CODE 4821" and "DO IT" are not groups.
	isProse := len(groups[0].text) > 1 && numbers < len(groups) &&
		(d.roles(t.span).Has(vocab.Code|vocab.Label) || numbers+words == len(groups) && !d.isSetOff(t.span))
	return t, !isProse
}

// isSetOff reports whether s stands as a value does: alone, or after a colon or a word such as "is".
func (d *document) isSetOff(s span) bool {
	left, right := d.line(s)
	return d.roleBefore(s).Has(vocab.Is|vocab.Code|vocab.Enter) || followsColon(left) ||
		!hasText(left) && (endsClause(right) || d.roleAfter(s).Has(vocab.Is))
}

// nextToken returns the first token in s that is not a part of a word in another alphabet.
func (d *document) nextToken(s span) (token, bool) {
	for i := s.start; i < s.end; {
		r, size := utf8.DecodeRuneInString(d.Text[i:])
		if !isAlnum(toASCII(r)) {
			i += size
			continue
		}
		t, ok := readPasted(d.Text[:s.end], s.start, i)
		if !ok {
			t = readToken(d.Text[:s.end], i)
		}
		if !isCased(lastRune(d.Text[:t.start])) && !isCased(firstRune(d.Text[t.end:])) {
			return t, true
		}
		i = t.end
	}
	return token{}, false
}

// readPasted reads the long random token around source[at], if there is one. Such a token may start
// or end with a hyphen, or have several in a row.
func readPasted(source string, from, at int) (token, bool) {
	const shortest = 20
	isPart := func(r rune) bool { return isAlnum(r) || r == '-' || r == '_' }
	window := source[at:min(len(source), at+longestCode)]
	rest := strings.TrimLeftFunc(window, isPart)
	s := span{max(from+len(strings.TrimRight(source[from:at], "-_")), at-2), at + len(window) - len(rest)}
	if s.start < at && source[s.start] == '_' && source[s.end-1] == '_' { // underlined
		return token{}, false
	}
	pasted := source[s.start:s.end]
	ok := len(pasted) >= shortest && readToken(source, at).end <= s.end && s.end < at+longestCode &&
		strings.ContainsFunc(pasted, isUpper) && strings.ContainsFunc(pasted, isLower) && looksRandom(pasted)
	return token{s, pasted}, ok
}

func readToken(source string, start int) token {
	end, last, joiner := start, rune(0), rune(0)
	plain := true
	for i := start; i < len(source); {
		raw, size := utf8.DecodeRuneInString(source[i:])
		r := toASCII(raw)
		i += size
		switch {
		case isAlnum(r) && (joiner == 0 || joins(last, joiner, r)):
			end, last, joiner = i, r, 0
		case joiner == 0 && '!' <= r && r <= '~' && !isAlnum(r):
			joiner = r
		case !text.Invisible(r):
			i = len(source)
		}
		plain = plain && size == 1
	}
	t := token{span{start, end}, source[start:end]}
	if !plain {
		t.text = strings.Map(func(r rune) rune {
			if text.Invisible(r) {
				return -1
			}
			return toASCII(r)
		}, t.text)
	}
	return t
}

// joins reports whether punctuation between two characters makes one token of them, as in an
// address, a time or a version. A sender may also just have left out a blank.
func joins(left, joiner, right rune) bool {
	switch joiner {
	case ':', ',':
		return isDigit(left) && isDigit(right)
	case '.':
		return !isDigit(left) || !isUpper(right)
	case '\'', '"', '(', ')', '[', ']', '<', '>', '|', ';':
		return false
	}
	return true
}

// toASCII maps other scripts' digits, full-width letters and hyphens to ASCII.
func toASCII(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case r == '\u2010' || r == '\u2011' || r == '－':
		return '-'
	case 'Ａ' <= r && r <= 'Ｚ' || 'ａ' <= r && r <= 'ｚ':
		return r - 'Ａ' + 'A'
	case unicode.IsDigit(r):
		zero := r // Unicode keeps each set of digits in order, and some sets side by side
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

// isCased reports whether r is a letter beyond ASCII of a script with letter case, or its accent.
func isCased(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsLower(r) || unicode.IsUpper(r) || '\u0300' <= r && r <= '\u0333')
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isUpper(r rune) bool  { return 'A' <= r && r <= 'Z' }
func isLower(r rune) bool  { return 'a' <= r && r <= 'z' }
func isLetter(r rune) bool { return isUpper(r) || isLower(r) }
func isAlnum(r rune) bool  { return isDigit(r) || isLetter(r) }

func hasDigit(s string) bool { return strings.ContainsFunc(s, isDigit) }

// isNumber reports whether s is digits, perhaps with hyphens.
func isNumber(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isDigit(r) && r != '-' })
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
