package page

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// Lines yields the lines of text that are not empty, however they end.
func Lines(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// FromText outlines a page's visible text, or its accessibility snapshot. Of a long snapshot, as
// of long HTML, only the start and what stands in alerts, dialogs and frames is kept as text.
func FromText(text string, known *vendors.Set) *Page {
	p := &Page{}
	urgentAt := -1 // the indentation of the alert, dialog or frame that the line stands in
	for indented := range Lines(text) {
		line := strings.TrimSpace(indented)
		if title, ok := strings.CutPrefix(strings.TrimPrefix(line, "- "), "Page Title:"); ok {
			p.Title = strings.TrimSpace(title)
			continue
		}
		n, isNode := parseNode(line)
		if !isNode {
			if !strings.HasPrefix(line, "- Page URL:") {
				p.addLine(Line{Text: line}, true)
			}
			continue
		}
		if indent := strings.IndexByte(indented, '-'); urgentAt < 0 || indent <= urgentAt {
			urgentAt = -1
			if n.role == "alert" || n.role == "alertdialog" || n.role == "dialog" || n.role == "iframe" {
				urgentAt = indent
			}
		}
		l := p.readNode(n, known)
		l.Urgent = urgentAt >= 0
		p.addLine(l, l.Urgent || p.Size < maxText)
	}
	return p
}

func (p *Page) addLine(l Line, keep bool) {
	p.Size += utf8.RuneCountInString(l.Text)
	if keep && l.Text != "" {
		p.Lines = append(p.Lines, l)
	}
}

// A node is a line of an accessibility snapshot: `- role "name" [state] [state]: text`, of which
// all but the role may be missing. A property, such as "/url", stands in the place of a role.
type node struct{ role, name, states, text string }

func parseNode(line string) (n node, ok bool) {
	rest, ok := strings.CutPrefix(line, "- ")
	rest = strings.TrimPrefix(rest, "'") // YAML quotes a key that holds a colon
	if !ok || rest == "" || rest[0] != '/' && (rest[0] < 'a' || rest[0] > 'z') {
		return node{}, false
	}
	end := strings.IndexAny(rest, " :'")
	if end < 0 {
		return node{role: rest}, true
	}
	n.role, rest = rest[:end], rest[end:]
	if name, named := strings.CutPrefix(rest, ` "`); named {
		n.name, rest = cutQuoted(name)
	}
	key, text, _ := strings.Cut(rest, ":")
	n.states, n.text = strings.TrimSuffix(key, "'"), strings.Trim(text, `" `)
	return n, n.states == "" || strings.HasPrefix(n.states, " [")
}

// cutQuoted cuts at the first quotation mark that has no backslash before it.
func cutQuoted(text string) (quoted, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func (p *Page) readNode(n node, known *vendors.Set) Line {
	l := Line{Text: strings.TrimSpace(n.name + " " + n.text)}
	switch n.role {
	case "/baseURI": // a frame's address
		if m, ok := known.MatchURL(vendors.Split(n.text)); ok {
			p.addMark(Mark{Mark: m, Tag: "iframe"})
		}
		return Line{}
	case "/url", "/placeholder":
		return Line{}
	case "checkbox":
		if strings.Contains(n.states, "[checked]") {
			return Line{} // a ticked "I'm not a robot" asks for nothing
		}
	case "textbox", "combobox", "spinbutton":
		l.Field = true
	case "link":
		p.Links++
		l.Quoted = true
	case "code", "blockquote", "cell", "row", "option":
		l.Quoted = true
	}
	return l
}
