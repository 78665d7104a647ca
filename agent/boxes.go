package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/scrub"
)

// hideInBoxes has [run.maskBoxes] mask a code from now on. It needs r.mu.
func (r *run) hideInBoxes(code string) {
	const shortest = 4 // fewer characters would be spelled by chance
	chars := strings.ToLower(strings.Join(strings.FieldsFunc(code, func(r rune) bool { return !isAlphanumeric(r) }), ""))
	if len(chars) >= shortest {
		r.inBoxes[chars] = true
	}
	for i := 0; i < len(chars) && len(chars) > shortest+1; i++ {
		r.inBoxes[chars[:i]+chars[i+1:]] = true
	}
}

// isAlphanumeric knows only ASCII, in which codes are written.
func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// maskBoxes masks the codes that text shows with one character in each field or element. Such a code
// is spelled by the characters that stand alone, or by every second one: a box may have a number as its
// label, and a snapshot may give its value twice. One box may be empty. It also masks the groups of a
// recovery code that stand alone.
func (r *run) maskBoxes(text string) string {
	r.mu.Lock()
	codes, groups := slices.Collect(maps.Keys(r.inBoxes)), maps.Clone(r.groups)
	r.mu.Unlock()
	if len(codes) == 0 {
		return text
	}
	var all, masked []int
	var everySecond [2][]int
	for i := 0; i < len(text); i++ {
		if i > 0 && text[i-1] == '\\' && text[i] == 'n' { // a line's end within JSON
			continue
		}
		start := i
		for i < len(text) && isAlphanumeric(rune(text[i])) {
			i++
		}
		switch {
		case i == start+1 && standsAlone(text, start, i):
			everySecond[len(all)%2], all = append(everySecond[len(all)%2], start), append(all, start)
		case groups[text[start:i]] && standsAlone(text, start, i):
			masked = append(masked, start)
		}
	}
	masked = slices.Concat(masked, spelling(codes, text, all), spelling(codes, text, everySecond[0]), spelling(codes, text, everySecond[1]))
	slices.Sort(masked)

	var out strings.Builder
	copied := 0
	for _, at := range slices.Compact(masked) {
		out.WriteString(text[copied:at] + scrub.Mask)
		copied = len(text) - len(strings.TrimLeftFunc(text[at:], isAlphanumeric))
	}
	return out.String() + text[copied:]
}

// spelling returns those of the offsets whose characters in text, read in a row, spell one of the codes.
func spelling(codes []string, text string, offsets []int) (found []int) {
	chars := make([]byte, len(offsets))
	for i, at := range offsets {
		chars[i] = text[at]
	}
	row := strings.ToLower(string(chars))
	for _, code := range codes {
		for from := 0; strings.Contains(row[from:], code); {
			from += strings.Index(row[from:], code) + len(code)
			found = append(found, offsets[from-len(code):from]...)
		}
	}
	return found
}

// standsAlone reports whether text[start:end] is the whole value of a field or a parameter, or the
// whole text of an element or a line, as the 8 is in each of these:
//
//	textbox "Digit 1" [ref=e4]: "8"      uid=1_4 textbox value="8"      <input value="8">
//	generic: "8"                         uid=1_5 StaticText "8"         <div>8</div>
//	&digit1=8&                           {"digit1":"8",                 ["8",
func standsAlone(text string, start, end int) bool {
	const padding = ` "'\` // a snapshot within JSON has a backslash before each quote
	before, after := strings.TrimRight(text[:start], padding), strings.TrimLeft(text[end:], padding)
	follows := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasSuffix(before, mark) })
	}
	if follows("value=", "StaticText", "fill(") || strings.HasSuffix(strings.TrimRight(before, "0123456789_"), "uid=") {
		return end < len(text) && strings.ContainsAny(text[end:end+1], `"'\`)
	}
	isLast := after == "" || strings.ContainsAny(after[:1], "\r\n\t<") || strings.HasSuffix(text[:len(text)-len(after)], `\`)
	switch {
	case follows("="):
		return text[start-1] == '=' && (isLast || after[0] == '&' || text[end] == '"')
	case follows(`":`, "[", ",") && (isLast || strings.ContainsAny(after[:1], ",]}")), follows("\n") && strings.HasPrefix(after, ","):
		return true
	}
	return isLast && (before == "" || follows(":", ">", "\n", "\t", `\n`)) && !follows("/placeholder:")
}
