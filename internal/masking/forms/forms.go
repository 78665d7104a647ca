// Package forms lists what a secret is recognized by: the secret itself, the parts of it that are
// secrets on their own, the encodings that rewrite it whole, and the ways to write each character.
//
// Encoders disagree on which characters they escape, so no list of whole escaped secrets is ever
// complete. They do agree on leaving ASCII letters and digits alone, and they share a few notations
// for the rest. So each [Form] has a [Style], which gives the spellings of one character at a time.
package forms

import (
	"bytes"
	"encoding/json"
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Secret is all that is to be looked for on account of one secret.
type Secret struct {
	Text      string   // without the blanks around it
	Forms     []Form   // some may be listed twice
	Tokens    []string // its stretches of which any excerpt is a secret too
	Values    []Value  // itself and the values in it, but for addresses and very long ones
	Breakable bool     // its forms are also to be found where a tool has broken them up
}

// A Form is a text to look for, and the liberties that an occurrence may take with it.
type Form struct {
	Text   string
	Style  Style
	OneRow bool // it is not followed over a line break

	// Whole, if set, makes Text only the opening of long forms, which are not worked out until it
	// turns up. They are those of the result that have this style and this opening.
	Whole func() []Form
}

// A Value is a secret as written.
type Value struct {
	Text   string
	Public int // how many of its first bytes are the ordinary part of a URL
}

const (
	// MaxLen is the length past which a secret is looked for only as written.
	MaxLen = 1 << 20

	// largeLen is the length past which a secret's lines, and all but its first few values, are
	// looked for on their own only as written and with the usual escapes.
	largeLen       = 4 << 10
	maxLargeValues = 4

	// The encoded forms of a text over eagerLen are known at first by those of its opening.
	eagerLen, openingLen = 256, 96

	// byteOrderMark is what some editors put before a secret that is saved in a file.
	byteOrderMark = "\ufeff"
)

// Literal returns the forms of secret that no encoder has touched. The blanks around a secret are
// not part of it, so a blank secret has none.
func Literal(secret string) Secret {
	s := Secret{Text: trim(secret)}
	if s.Text == "" {
		return s
	}
	if isMultiline(s.Text) {
		for line := range lines(s.Text) {
			if isTelling(line) {
				s.Forms = append(s.Forms, Form{Text: line})
			}
		}
	}
	s.Forms = append(s.Forms, layouts(s.Text)...)
	return s
}

// All returns the literal and the encoded forms of secret, and those of the secrets inside it.
func All(secret string) Secret {
	s := Secret{Text: trim(secret), Breakable: true}
	switch {
	case len(s.Text) > MaxLen:
		s.Forms = slicesOf(s.Text)
	case s.Text != "":
		lines := min(strings.Count(s.Text, "\n"), len(s.Text)/16) // growing these slices would cost more than a large secret's text
		s.Forms, s.Tokens = make([]Form, 0, lines), make([]string, 0, lines)
		s.addValue(s.Text, true)
	}
	return s
}

func trim(secret string) string { return strings.TrimSpace(strings.TrimPrefix(secret, byteOrderMark)) }

// addValue adds the secret itself, or a value inside it.
func (s *Secret) addValue(text string, encoded bool) {
	large := len(s.Text) > largeLen
	for _, form := range layouts(text) {
		s.add(form, encoded)
	}
	if len(text) <= largeLen && encoded && !isAddress(text) {
		s.Values = append(s.Values, Value{text, publicLen(text)})
	}

	doc := readDocument(text)
	for i, value := range doc.secrets {
		s.addValue(value, encoded && (!large || i < maxLargeValues))
	}
	for _, value := range doc.random {
		s.addTokens(value)
	}
	for line := range lines(text) {
		if len(doc.secrets) > 0 && doc.isOrdinary(line) {
			continue
		}
		// What is masked through a value or as a token needs no form of its own in a large secret.
		covered := doc.holdsSecret(line)
		if doc.isFreeText(line) {
			covered = s.addTokens(line)
		}
		if line != text && isTelling(line) && (!large || !covered) {
			s.add(Form{Text: line}, !large)
		}
	}
}

// add adds form with all its encodings, or else only as written and with the usual escapes.
func (s *Secret) add(form Form, encoded bool) {
	if len(form.Text) < minEscaped {
		s.Forms = append(s.Forms, form)
		return
	}
	if !encoded {
		s.Forms = append(s.Forms, form)
		for escaped := range usualEscapes(form.Text) {
			s.Forms = append(s.Forms, Form{Text: escaped, Style: form.Style})
		}
		return
	}
	parts, plain := withoutLongRepeats(form.Text)
	switch {
	case len(parts) > 1 && plain:
		s.Forms = append(s.Forms, Form{Text: form.Text, Style: form.Style | Escaped})
	case len(parts) > 1:
		s.Forms = append(s.Forms, Form{Text: form.Text})
	}
	for _, part := range parts {
		if len(parts) == 1 || !plain {
			s.Forms = append(s.Forms, Form{Text: part, Style: form.Style | escapable})
		}
		s.Forms = append(s.Forms, openings(Form{Text: part, Style: form.Style})...)
	}
}

// openings returns the rewritings of form, or for a long one how they begin. Together they are a
// hundred times as long as the secret, and most never turn up.
func openings(form Form) []Form {
	if len(form.Text) <= eagerLen {
		return rewritings(form)
	}
	whole := func() []Form { return rewritings(form) }
	opening := Form{Text: wholeChars(form.Text, openingLen), Style: form.Style}
	forms := rewritings(opening)
	if strings.ContainsFunc(form.Text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`\"'`, r) }) {
		// Some forms rewrite only such characters. If the opening has none, they begin as the text does.
		forms = append(forms,
			Form{Text: opening.Text, Style: form.Style | escapable},
			Form{Text: opening.Text, Style: escapable},
			Form{Text: opening.Text})
	}
	for i, f := range forms {
		const unsure = 16 // bytes at the end, which depend on what follows
		forms[i] = Form{Text: wholeChars(f.Text, len(f.Text)-unsure), Style: f.Style, Whole: whole}
	}
	return forms
}

// wholeChars returns the first n bytes of text, or a few less so as to cut no character.
func wholeChars(text string, n int) string {
	for end := n; end > 0 && end > n-utf8.UTFMax; end-- {
		if end == len(text) || utf8.RuneStart(text[end]) {
			return text[:end]
		}
	}
	return text[:n]
}

// slicesOf returns overlapping slices of a very long text. They hide it as one form would, and a
// matcher needs memory for only one of them at a time.
func slicesOf(text string) []Form {
	const length, step = 4 << 10, 4<<10 - 4*utf8.UTFMax
	var forms []Form
	for start := 0; ; start += step {
		start = len(wholeChars(text, min(start, len(text)-length)))
		if len(text)-start < length+utf8.UTFMax {
			return append(forms, Form{Text: text[start:]})
		}
		forms = append(forms, Form{Text: wholeChars(text[start:], length)})
	}
}

// withoutLongRepeats returns text in overlapping parts, none of which begins with one unit repeated
// more than maxRepeats times, and whether the units are only letters and digits. A matcher has one
// match under way for each repeat, and pays for all of them at each spelling that it has not seen.
func withoutLongRepeats(text string) (parts []string, plain bool) {
	const maxRepeats, kept = 32, 20
	plain = true
	for unit := 1; (maxRepeats+1)*unit <= len(text); unit++ {
		end := unit
		for end < len(text) && text[end] == text[end-unit] {
			end++
		}
		if repeats := end / unit; repeats > maxRepeats {
			plain = plain && !strings.ContainsFunc(text[:unit], func(r rune) bool { return r > unicode.MaxASCII || !Plain(byte(r)) })
			parts = append(parts, text[:kept*unit])
			text = text[(repeats-kept)*unit:]
		}
	}
	return append(parts, text), plain
}

// layouts returns text as written and, if it has several lines, as it is laid out anew.
func layouts(text string) []Form {
	if isAddress(text) {
		return []Form{{Text: text, Style: AnyCase}}
	}
	forms := []Form{{Text: text}}
	if !isMultiline(text) {
		return forms
	}
	var joined strings.Builder
	joined.Grow(len(text) + 1)
	for line := range lines(text) {
		joined.WriteByte('\n')
		joined.WriteString(line)
	}
	forms = append(forms, Form{Text: joined.String()[1:], Style: Lines})

	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil && isTelling(compact.String()) {
		forms = append(forms, Form{Text: compact.String()})
	}
	return forms
}

func isMultiline(text string) bool { return strings.ContainsAny(text, "\r\n") }

// lines yields the lines of text that are not blank, without the blanks around them.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if line = strings.TrimSpace(line); line != "" && !yield(line) {
				return
			}
		}
	}
}

// isTelling reports whether a line gives away part of its secret. Short lines, punctuation, a key's
// armor and the line that opens a JSON member also stand in innocent text.
func isTelling(line string) bool {
	const minLength = 6
	switch {
	case len(line) < minLength:
		return false
	case strings.HasPrefix(line, "-----") && strings.HasSuffix(line, "-----"):
		return false
	case strings.Count(line, `"`) == 2 && (strings.HasSuffix(line, `": {`) || strings.HasSuffix(line, `": [`)):
		return false
	}
	return strings.ContainsFunc(line, func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(`{}[](),;"'-=#*/`, r)
	})
}

// address wants a real top-level domain, so that a password with an @ in it keeps its case.
var address = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\s"(),:;<>@\[\\\]]+@(?:[\pL\pM\pN_-]+\.)+(?:[\pL\pM]{2,}|(?i:xn--[a-z0-9-]+))$`)
})

func isAddress(text string) bool { return strings.Contains(text, "@") && address().MatchString(text) }
