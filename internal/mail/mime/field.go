package mime

import (
	"encoding/base64"
	"net/mail"
	"strings"
	"time"
)

// Date returns the time in a Date field, or the zero time when it is missing or malformed.
func Date(value string) time.Time {
	date, _ := mail.ParseDate(value)
	return date
}

// DecodeField returns the value of a field such as Subject as a reader sees it: decoded, and on one
// line even if the sender encoded a line break in it.
func DecodeField(value string) string {
	text := decodeWords(value)
	if !strings.ContainsFunc(text, isLineBreak) {
		return text
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

func isLineBreak(c rune) bool {
	return '\n' <= c && c <= '\r' || c == '\u0085' || c == '\u2028' || c == '\u2029'
}

// decodeWords turns encoded words (RFC 2047) into text, and leaves damaged ones as they are. Unlike
// go-message it accepts unpadded base64, and a character whose bytes are spread over two words.
func decodeWords(value string) string {
	var (
		text    strings.Builder
		pending encodedWord // adjacent words in one charset, decoded together
	)
	flush := func() {
		text.WriteString(decodeCharset(pending.charset, pending.data))
		pending = encodedWord{}
	}
	for {
		start := strings.Index(value, "=?")
		if start < 0 {
			break
		}
		word, rest, ok := cutWord(value[start+len("=?"):])
		if !ok {
			flush()
			text.WriteString(value[:start+len("=?")])
			value = value[start+len("=?"):]
			continue
		}
		if gap := value[:start]; pending.charset == "" || strings.TrimSpace(gap) != "" {
			flush()
			text.WriteString(gap)
		} else if !strings.EqualFold(word.charset, pending.charset) {
			flush()
		}
		pending = encodedWord{word.charset, append(pending.data, word.data...)}
		value = rest
	}
	if pending.charset != "" {
		flush()
	}
	return strings.ToValidUTF8(text.String()+value, "\ufffd")
}

type encodedWord struct {
	charset string
	data    []byte
}

// cutWord reads "charset?encoding?text?=" from the start of s.
func cutWord(s string) (word encodedWord, rest string, ok bool) {
	label, s, _ := strings.Cut(s, "?")
	encoding, s, _ := strings.Cut(s, "?")
	text, s, _ := strings.Cut(s, "?")
	rest, ok = strings.CutPrefix(s, "=")
	word.charset, _, _ = strings.Cut(label, "*") // a language may follow
	if !ok || word.charset == "" {
		return word, "", false
	}
	switch encoding {
	case "B", "b":
		var err error
		word.data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.ReplaceAll(text, " ", ""), "="))
		return word, rest, err == nil
	case "Q", "q":
		word.data, ok = decodeQuotedPrintable([]byte(strings.ReplaceAll(text, "_", "=20")))
		return word, rest, ok
	}
	return word, "", false
}

// Addresses returns the bare addresses in the raw value of a field such as To, as written. It
// accepts what go-message refuses: unquoted punctuation in names, and semicolons or blanks between
// addresses. An address that is only a display name or a comment is left out.
func Addresses(value string) []string {
	var (
		found []string
		bare  []string // of the current entry: display name, if a bracketed address follows
	)
	for value != "" {
		var token string
		switch token, value = cutToken(value); token[0] {
		case '<':
			bare = nil
			if address := strings.Trim(token, "<> \t"); strings.Contains(address, "@") {
				found = append(found, address)
			}
		case ',', ';':
			found, bare = append(found, bare...), nil
		case '(':
		default:
			if isAddress(token) {
				bare = append(bare, strings.Trim(token, "'"))
			}
		}
	}
	return append(found, bare...)
}

func isAddress(word string) bool {
	return strings.LastIndexByte(word, '@') > max(0, strings.LastIndexByte(word, '"')) &&
		!strings.HasSuffix(word, "?=")
}

// cutToken cuts off a bracketed address, a comment, a separator or a word. A quote or a bracket
// that never closes counts as an ordinary character.
func cutToken(s string) (token, rest string) {
	const separators = " \t\r\n,;:"
	end := 1
	switch s[0] {
	case '<':
		end = closing(s, "<>")
	case '(':
		end = closing(s, "()")
	default:
		if strings.IndexByte(separators, s[0]) >= 0 {
			break
		}
		if s[0] == '"' {
			end = closing(s, `""`)
		}
		for end < len(s) && strings.IndexByte(separators+"<(", s[end]) < 0 {
			end++
		}
	}
	return s[:end], s[end:]
}

// closing returns the offset after the closer of the pair that opens s, or 1 when another opener
// or the end comes first.
func closing(s, pair string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			if i+1 < len(s) && (s[i+1] == '"' || s[i+1] == '\\') {
				i++
			}
		case pair[1]:
			return i + 1
		case pair[0]:
			return 1
		}
	}
	return 1
}
