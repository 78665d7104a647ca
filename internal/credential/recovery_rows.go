package credential

import (
	"slices"
	"strings"
	"unicode"
)

// A codeLike is a word, or a few groups of characters, that has the form of a recovery code.
type codeLike struct {
	text       string
	start, end int
	isAlone    bool // its phrase holds nothing but such values
}

// phrase matches a piece of text that an element, a line or a mark sets apart.
var phrase = pattern(`[^\n"'\\,;:|()\[\]=：，、（）。]+`)

// phraseWord takes in dots and slashes, so that a path or an email address is one word.
var phraseWord = pattern(`[\w/]+(?:[.@+-][\w/]+)*`)

// codeLikesIn returns the values in text that are no words or stand alone. It takes "1234 5678" for one.
func codeLikesIn(text string) (found []codeLike) {
	const longestGroup, mostGroups = 5, 8
	var lone []codeLike // groups in a row that each have a phrase to themselves
	for _, at := range phrase().FindAllStringIndex(text, -1) {
		var words []codeLike
		for _, w := range phraseWord().FindAllStringIndex(text[at[0]:at[1]], -1) {
			if word := text[at[0]+w[0] : at[0]+w[1]]; !isBesideCode(word) {
				words = append(words, codeLike{text: word, start: at[0] + w[0], end: at[0] + w[1]})
			}
		}
		if len(words) == 0 {
			continue
		}
		isGroup := len(words) == 1 && len(words[0].text) <= longestGroup && !isName(words[0])
		if !isGroup || lone != nil && len(words[0].text) != len(lone[0].text) {
			found, lone = append(found, paired(lone)...), nil
		}
		if isGroup {
			lone = append(lone, words[0])
		}
		isAlone := !slices.ContainsFunc(words, func(w codeLike) bool { return shapeOf(w.text) != shapeOf(words[0].text) })
		groups := 1
		if isAlone && len(words[0].text) <= longestGroup {
			if groups = len(words); groups > mostGroups { // a snapshot puts all the lines of a text area on one
				groups = 2
			}
		}
		for chunk := range slices.Chunk(words, groups) {
			start, end := chunk[0].start, chunk[len(chunk)-1].end
			if value := text[start:end]; hasCodeForm(value) && (isAlone || isNoWord(value) || isInCapitals(value)) {
				found = append(found, codeLike{value, start, end, isAlone})
			}
		}
	}
	return append(found, paired(lone)...)
}

// paired makes a value of each two groups, if there are enough for a list. A page may give each half of a
// code an element of its own.
func paired(groups []codeLike) (values []codeLike) {
	const fewest = 6
	for i := 1; i < len(groups) && len(groups) >= fewest; i += 2 {
		if value := groups[i-1].text + " " + groups[i].text; hasCodeForm(value) {
			values = append(values, codeLike{value, groups[i-1].start, groups[i].end, true})
		}
	}
	return values
}

// besideCodes are words that stand by themselves around a list of codes, or next to each.
var besideCodes = strings.Fields(`code continue copied copy disabled download enabled generate important multiline password
	readonly recovery regenerate security settings unused used`)

// isBesideCode reports whether word is one of those, or the number of an item.
func isBesideCode(word string) bool {
	return len(word) <= 2 && isNumber(word) || slices.Contains(besideCodes, strings.ToLower(word))
}

// hasCodeForm leaves out dates, paths and the names of files.
func hasCodeForm(text string) bool {
	const shortest, longest, shortestGroup = 6, 80, 3
	return shortest <= len(text) && len(text) <= longest && !strings.ContainsAny(text, "./_@+") &&
		!slices.ContainsFunc(groupsOf(text), func(group string) bool { return len(group) < shortestGroup })
}

// Between two codes there is room for a number and a button's label or, in a table, for the other cells.
const listGap, tableGap = 40, 120

// rowsOf sorts values into rows: those of one shape that follow each other closely.
func rowsOf(values []codeLike) (rows [][]codeLike) {
	open := map[string]int{}
	for _, value := range values {
		shape, reach := shapeOf(value.text), listGap
		if value.isAlone {
			reach = tableGap
		}
		if i, ok := open[shape]; ok && value.start-rows[i][len(rows[i])-1].end <= reach {
			rows[i] = append(rows[i], value)
		} else {
			open[shape], rows = len(rows), append(rows, []codeLike{value})
		}
	}
	for i, row := range rows {
		rows[i] = withoutStray(withoutNames(row))
	}
	return slices.DeleteFunc(rows, func(row []codeLike) bool { return len(row) == 0 })
}

// isName reports whether c is small letters after a capital.
func isName(c codeLike) bool {
	return unicode.IsUpper(rune(c.text[0])) && strings.Trim(c.text[1:], "abcdefghijklmnopqrstuvwxyz -") == ""
}

// withoutNames drops the names in a row, unless the row's codes mix both letter cases, so
// that one may look like that by chance.
func withoutNames(row []codeLike) []codeLike {
	isMixed := func(c codeLike) bool {
		return !isInCapitals(c.text) && c.text != strings.ToLower(c.text) && isNoWord(c.text) && !isName(c)
	}
	if len(row) > 3 && slices.ContainsFunc(row, isMixed) {
		return row
	}
	return slices.DeleteFunc(row, isName)
}

// withoutStray drops a first value that stands far before a list which is otherwise close, as a user's ID may.
func withoutStray(row []codeLike) []codeLike {
	if len(row) > 3 && row[1].start-row[0].end > listGap && row[2].start-row[1].end <= listGap && row[3].start-row[2].end <= listGap {
		return row[1:]
	}
	return row
}

// shapeOf returns text with an x for each letter and digit.
func shapeOf(text string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return 'x'
		}
		return r
	}, text)
}

func groupsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
}

func isInCapitals(text string) bool { return text == strings.ToUpper(text) }

// isNoWord reports whether text has a digit, or has what words seldom do: four groups of one size, five
// consonants in a row, or two of the letters j, q, x and z.
func isNoWord(text string) bool {
	groups := groupsOf(text)
	if len(groups) >= 4 && !slices.ContainsFunc(groups, func(group string) bool { return len(group) != len(groups[0]) }) {
		return true
	}
	consonants, rare := 0, 0
	for _, r := range strings.ToLower(text) {
		if strings.ContainsRune("jqxz", r) {
			rare++
		}
		switch {
		case strings.ContainsRune("bcdfghjklmnpqrstvwxz", r):
			consonants++
		case r != '-':
			consonants = 0
		}
		if unicode.IsDigit(r) || consonants == 5 || rare == 2 {
			return true
		}
	}
	return false
}
