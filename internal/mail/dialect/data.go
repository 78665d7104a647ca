package dialect

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// fetches gathers the FETCH responses to one command, and gives one for each message. Servers spread a
// message's items over several lines and slip notices of changed flags between them, while
// imapclient keeps only the first line for each message, and only if its UID comes first.
type fetches struct {
	messages []*message
	bySeq    map[uint32]*message
	byUID    map[uint32]*message
}

type message struct {
	seq, uid uint32
	items    map[string]string // in the plainest form, by name
}

func (fs *fetches) add(seq uint32, values []value) {
	if len(values) > 0 && values[0].kind == listValue {
		values = append(values[0].items, values[1:]...) // a parenthesis in a keyword ends the list early
	}
	uid, items := readItems(values)
	if fs.bySeq == nil {
		fs.bySeq, fs.byUID = make(map[uint32]*message), make(map[uint32]*message)
	}
	m := cmp.Or(fs.byUID[uid], fs.bySeq[seq])
	if m == nil || uid != 0 && m.uid != 0 && m.uid != uid {
		m = &message{seq: seq, items: make(map[string]string)}
		fs.messages = append(fs.messages, m)
	}
	if fs.bySeq[seq] = m; uid != 0 {
		m.uid, fs.byUID[uid] = uid, m
	}
	for name, item := range items {
		if name == "FLAGS" || len(item) > len(m.items[name]) {
			m.items[name] = item
		}
	}
}

// renumber forgets the sequence numbers, which a deletion has shifted.
func (fs *fetches) renumber() { clear(fs.bySeq) }

func (fs *fetches) flush(out *bytes.Buffer) {
	for _, m := range fs.messages {
		if m.uid == 0 {
			continue
		}
		fmt.Fprintf(out, "* %d FETCH (UID %d", m.seq, m.uid)
		for _, name := range slices.Sorted(maps.Keys(m.items)) {
			out.WriteString(" " + name + " ")
			out.WriteString(m.items[name])
		}
		out.WriteString(")\r\n")
	}
	*fs = fetches{}
}

// readItems picks out the items that are needed and make sense.
func readItems(values []value) (uid uint32, items map[string]string) {
	items = make(map[string]string)
	values = slices.DeleteFunc(values, func(v value) bool { return strings.HasPrefix(v.word(), "<") }) // an origin, set apart
	for i := 0; i+1 < len(values); i++ {
		name, v := values[i].word(), values[i+1]
		switch name {
		case "UID":
			if n, ok := number(v.text); ok {
				uid = n
			}
		case "FLAGS":
			items[name] = "()"
			if slices.ContainsFunc(v.items, func(flag value) bool { return strings.EqualFold(flag.text, `\Deleted`) }) {
				items[name] = `(\Deleted)`
			}
		case "RFC822.SIZE":
			if n, err := strconv.ParseUint(v.text, 10, 63); err == nil {
				items[name] = strconv.FormatUint(n, 10)
			}
		case "INTERNALDATE":
			if t, ok := parseDate(v.text); ok {
				items[name] = t.UTC().Format(`"02-Jan-2006 15:04:05 -0700"`)
			}
		case "BODYSTRUCTURE":
			if plain, ok := plainStructure(v); ok {
				items[name] = plain
			}
		default:
			if section, ok := sectionName(name); ok && v.kind == stringValue {
				items[section] = "{" + strconv.Itoa(len(v.text)) + "}\r\n" + v.text
			}
		}
	}
	return uid, items
}

var partNumber = regexp.MustCompile(`^([1-9]\d{0,5}(\.[1-9]\d{0,5})*)?$`)

// sectionName returns BODY[] for the whole message, BODY[HEADER] for all or some of its header, or
// the like of BODY[1.2] for a part.
func sectionName(item string) (string, bool) {
	switch item {
	case "RFC822":
		item = "BODY[]"
	case "RFC822.HEADER":
		item = "BODY[HEADER]"
	}
	name, section, found := strings.Cut(item, "[")
	if !found || !isBody(name) {
		return "", false
	}
	section, _, _ = strings.Cut(section, "]")
	if section = strings.TrimSpace(section); strings.HasPrefix(section, "HEADER") {
		return "BODY[HEADER]", true
	}
	return "BODY[" + section + "]", partNumber.MatchString(section)
}

// parseDate reports false for a date that stands for "unknown", such as the year 1 or 1970.
func parseDate(text string) (time.Time, bool) {
	text, _, _ = strings.Cut(text, "(") // a comment that names the zone
	if _, after, hasWeekday := strings.Cut(text, ","); hasWeekday {
		text = after
	}
	text = strings.Join(strings.Fields(text), " ")
	for _, zone := range []string{"GMT", "UTC", "UT"} {
		if before, found := strings.CutSuffix(text, " "+zone); found {
			text = before + " Z"
		}
	}
	for _, day := range []string{"2-Jan-2006 ", "2 Jan 2006 ", "2-Jan-06 ", "2006-01-02T"} {
		for _, clock := range []string{"15:4:5 Z0700", "15:4:5 Z07:00", "15:4:5Z07:00", "15:4 Z0700", "15:4:5"} {
			if t, err := time.Parse(day+clock, text); err == nil {
				return t, t.UTC().Year() > 1970 && t.UTC().Year() <= 9999
			}
		}
	}
	return time.Time{}, false
}

// plainStructure rewrites a BODYSTRUCTURE with only what it takes to find and decode the text.
func plainStructure(v value) (string, bool) {
	children := 0
	for v.at(children).kind == listValue {
		children++
	}
	if children == 0 {
		return plainSinglePart(v)
	}
	var parts strings.Builder
	for _, child := range v.items[:children] {
		part, ok := plainStructure(child)
		if !ok {
			return "", false
		}
		parts.WriteString(part)
	}
	subtype := cmp.Or(v.at(children).string(), "mixed")
	return fmt.Sprintf("(%s %s %s)", parts.String(), quote(subtype), plainParameters(v.at(children+1))), true
}

func plainSinglePart(v value) (string, bool) {
	const fixedFields = 7 // type, subtype, parameters, ID, description, encoding and size
	kind, subtype := strings.ToLower(v.at(0).string()), strings.ToLower(v.at(1).string())
	if len(v.items) < fixedFields || !plainAtom.MatchString(kind) {
		return "", false
	}
	size, _ := number(v.at(6).text)
	plain := fmt.Sprintf("(%s %s %s NIL NIL %s %d", quote(kind), quote(subtype), plainParameters(v.at(2)), quote(v.at(5).string()), size)

	extras := v.items[fixedFields:]
	switch {
	case kind == "message" && (subtype == "rfc822" || subtype == "global"):
		inner, ok := plainStructure(v.at(fixedFields + 1))
		if !ok {
			return plain + ")", true
		}
		plain += fmt.Sprintf(" (NIL %s NIL NIL NIL NIL NIL NIL NIL NIL) %s 0", quote(v.at(fixedFields).at(1).string()), inner)
		extras = extras[2:]
	case kind == "text":
		plain += " 0" // lines
	}
	disposition := "NIL"
	if i := slices.IndexFunc(extras, func(v value) bool { return v.kind == listValue }); i >= 0 {
		disposition = fmt.Sprintf("(%s %s)", quote(extras[i].at(0).string()), plainParameters(extras[i].at(1)))
	}
	return plain + " NIL " + disposition + ")", true
}

func plainParameters(v value) string {
	var words []string
	for pair := range slices.Chunk(v.items, 2) {
		if len(pair) == 2 && pair[0].string() != "" {
			words = append(words, quote(pair[0].string()), quote(pair[1].string()))
		}
	}
	if len(words) == 0 {
		return "NIL"
	}
	return "(" + strings.Join(words, " ") + ")"
}

// writeSearch takes numbers, and the sets of IMAP4rev2, such as 2,5:7.
func writeSearch(out *bytes.Buffer, values []value) {
	out.WriteString("* SEARCH")
	for _, v := range values {
		for run := range strings.SplitSeq(v.text, ",") {
			from, to, _ := strings.Cut(run, ":")
			a, okA := number(from)
			b, okB := number(cmp.Or(to, from))
			for n := uint64(max(min(a, b), 1)); okA && okB && n <= uint64(max(a, b)) && out.Len() < maxLiteral; n++ {
				fmt.Fprint(out, " ", n)
			}
		}
	}
	out.WriteString("\r\n")
}

// writeList reports whether the folder's name has an "&" that is not escaped.
func writeList(out *bytes.Buffer, values []value) (bareAmpersand bool) {
	if len(values) < 3 {
		return false
	}
	var attributes []string
	for _, attribute := range values[0].items {
		switch attribute.word() {
		case `\JUNK`, `\SPAM`:
			attributes = append(attributes, `\Junk`)
		case `\NOSELECT`, `\NONEXISTENT`:
			attributes = append(attributes, `\Noselect`)
		}
	}
	delimiter := "NIL"
	if d := values[1].string(); len(d) == 1 && ' ' <= d[0] && d[0] <= '~' {
		delimiter = quote(d)
	}
	words := []string{values[2].text}
	for _, v := range values[3:] {
		if v.kind == atomValue {
			words = append(words, v.text) // a name with blanks and no quotes
		}
	}
	name := strings.Join(words, " ")
	plain := plainFolderName(name)
	fmt.Fprintf(out, "* LIST (%s) %s %s\r\n", strings.Join(attributes, " "), delimiter, quote(plain))
	return strings.Count(plain, "&-") > strings.Count(name, "&-")
}

var utf7Run = regexp.MustCompile(`&([A-Za-z0-9+,]*-)?`)

// plainFolderName makes valid modified UTF-7 of a name. An "&" that starts no valid run stands for itself.
func plainFolderName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < ' ' || r == '\x7f' {
			return ' '
		}
		return r
	}, name)
	return utf7Run.ReplaceAllStringFunc(name, func(run string) string {
		if run == "&-" {
			return run
		}
		raw, err := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(strings.Trim(run, "&-"), ",", "/"))
		var units []uint16
		for pair := range slices.Chunk(raw[:len(raw)&^1], 2) {
			units = append(units, uint16(pair[0])<<8|uint16(pair[1]))
		}
		runes := utf16.Decode(units)
		if err != nil || len(runes) == 0 || slices.Min(runes) < utf8.RuneSelf {
			return "&-" + run[1:]
		}
		return string(runes) // imapclient takes UTF-8 as it is
	})
}
