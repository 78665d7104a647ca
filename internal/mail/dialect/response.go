package dialect

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
)

const (
	maxLiteral = 8 << 20   // bytes that are kept of one literal, whatever the server sends
	maxAnswer  = 128 << 20 // bytes in answer to one command
	maxDepth   = 100       // of lists within lists

	literalMark = "\x00"
)

var errAnswerTooLong = errors.New("the answer is too long")

// A response is one line from the server, with any literals that interrupt it.
type response struct {
	text     string // with a literalMark in the place of each literal
	literals []string
}

// words splits off the tag and, in upper case, the word after it.
func (r response) words() (first, second, rest string) {
	first, rest, _ = strings.Cut(strings.TrimSpace(r.text), " ")
	if len(first) > 1 && first[0] == '*' {
		first, rest = "*", first[1:]+" "+rest
	}
	rest = strings.TrimSpace(rest)
	end := strings.IndexAny(rest+" ", " [(")
	return first, strings.ToUpper(rest[:end]), strings.TrimSpace(rest[end:])
}

func isStatus(word string) bool {
	return word == "OK" || word == "NO" || word == "BAD" || word == "BYE" || word == "PREAUTH"
}

type responseReader struct {
	in   *bufio.Reader
	size int64 // of the answer so far
}

func (rr *responseReader) next() (response, error) {
	line, err := rr.line()
	r := response{text: line}
	if first, second, _ := r.words(); err != nil || first != "*" || isStatus(second) {
		return r, err // free text, in which "{5}" means nothing
	}
	var text strings.Builder
	for {
		before, size, found := cutLiteral(line)
		if text.WriteString(before); !found {
			r.text = text.String()
			return r, nil
		}
		literal, err := rr.literal(size)
		if err != nil {
			return r, err
		}
		text.WriteString(literalMark)
		r.literals = append(r.literals, literal)
		if line, err = rr.line(); err != nil {
			return r, err
		}
	}
}

// line returns the next line without its end, and with blanks for its control characters.
func (rr *responseReader) line() (string, error) {
	var line []byte
	for {
		part, err := rr.in.ReadSlice('\n')
		if rr.size += int64(len(part)); rr.size > maxAnswer {
			return "", errAnswerTooLong
		}
		line = append(line, part...)
		if err == nil {
			break
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
	}
	for i, c := range line {
		line[i] = max(c, ' ')
	}
	return strings.TrimRight(string(line), " "), nil
}

func (rr *responseReader) literal(size int64) (string, error) {
	if size > maxAnswer-rr.size {
		return "", errAnswerTooLong
	}
	rr.size += size
	kept := make([]byte, min(size, maxLiteral))
	if _, err := io.ReadFull(rr.in, kept); err != nil {
		return "", err
	}
	_, err := rr.in.Discard(int(size) - len(kept))
	return string(kept), err
}

// cutLiteral finds the announcement of a literal, such as {12}, at the end of a line.
func cutLiteral(line string) (before string, size int64, found bool) {
	open := strings.LastIndexByte(line, '{')
	if open < 0 || !strings.HasSuffix(line, "}") {
		return line, 0, false
	}
	n, err := strconv.ParseUint(strings.TrimRight(line[open+1:], "+}"), 10, 63)
	if err != nil {
		return line, 0, false
	}
	return strings.TrimSuffix(line[:open], "~"), int64(n), true
}

// A value is an atom, a string or a list of values.
type value struct {
	kind  valueKind
	text  string
	items []value
}

type valueKind int

const (
	atomValue valueKind = iota
	stringValue
	listValue
)

// word returns an atom in upper case, and "" for any other value.
func (v value) word() string {
	if v.kind != atomValue {
		return ""
	}
	return strings.ToUpper(v.text)
}

// string returns the text of a string or an atom, and "" for NIL.
func (v value) string() string {
	if v.word() == "NIL" {
		return ""
	}
	return v.text
}

// at returns an item of a list, or an empty atom if there is none.
func (v value) at(i int) value {
	if i < len(v.items) {
		return v.items[i]
	}
	return value{}
}

func number(digits string) (uint32, bool) {
	n, err := strconv.ParseUint(digits, 10, 32)
	return uint32(n), err == nil
}

// parseValues never fails. Blanks may be missing or doubled, the end of the text closes whatever is
// open, and a parenthesis that closes nothing is passed over.
func parseValues(text string, literals []string) []value {
	open := [][]value{nil} // the lists being read, the innermost last
	add := func(v value) { open[len(open)-1] = append(open[len(open)-1], v) }
	closeList := func() {
		items := open[len(open)-1]
		open = open[:len(open)-1]
		add(value{kind: listValue, items: items})
	}
	for text != "" && len(open) <= maxDepth {
		length := 1
		switch text[0] {
		case ' ':
		case '(':
			open = append(open, nil)
		case ')':
			if len(open) > 1 {
				closeList()
			}
		case literalMark[0]:
			if len(literals) > 0 {
				add(value{kind: stringValue, text: literals[0]})
				literals = literals[1:]
			}
		case '"':
			var content string
			content, length = unquote(text)
			add(value{kind: stringValue, text: content})
		default:
			length = atomLength(text)
			add(value{text: text[:length]})
		}
		text = text[length:]
	}
	for len(open) > 1 {
		closeList()
	}
	return open[0]
}

func unquote(text string) (content string, length int) {
	var out strings.Builder
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '"':
			return out.String(), i + 1
		case text[i] == '\\' && i+1 < len(text):
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String(), len(text)
}

// atomLength takes the name of a section, such as BODY[HEADER.FIELDS (To)]<0>, for one atom.
func atomLength(text string) int {
	const ends = " ()" + literalMark
	n := strings.IndexAny(text, ends)
	if n < 0 {
		return len(text)
	}
	name, _, hasSection := strings.Cut(text[:n], "[")
	if !hasSection || !isBody(name) {
		return n
	}
	closing := strings.IndexAny(text, "]"+literalMark)
	if closing < 0 {
		return len(text)
	}
	if n = strings.IndexAny(text[closing:], ends+`"`); n < 0 {
		return len(text)
	}
	return closing + n
}

func isBody(name string) bool {
	return strings.EqualFold(name, "BODY") || strings.EqualFold(name, "BODY.PEEK")
}

// quote writes any text as a string for imapclient, which takes every byte between quotes.
func quote(text string) string {
	if strings.ContainsAny(text, "\r\n"+literalMark) {
		return "{" + strconv.Itoa(len(text)) + "}\r\n" + text
	}
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}
