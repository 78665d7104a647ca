package page

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An element is a start tag. Its slices are the tokenizer's, and last until the next token.
type element struct {
	tag                    atom.Atom
	tagName                []byte
	id, class, name, style []byte
	role, kind, state, alt []byte
	url                    []byte // of a script, frame, form or refresh
	hidden, open           bool
	invisible              bool // data-size="invisible": a widget that shows nothing
}

func readElement(z *html.Tokenizer) element {
	name, more := z.TagName()
	e := element{tagName: name, tag: atom.Lookup(name)}
	for more {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "id":
			e.id = value
		case "class":
			e.class = value
		case "name":
			e.name = value
		case "style":
			e.style = value
		case "role":
			e.role = value
		case "type":
			e.kind = value
		case "alt":
			e.alt = value
		case "value", "state", "data-state":
			e.state = value
		case "src", "action":
			if e.tag == atom.Script || e.tag == atom.Iframe || e.tag == atom.Form {
				e.url = value
			}
		case "content":
			if i := bytes.IndexByte(value, '/'); i > 0 && value[0] >= '0' && value[0] <= '9' {
				e.url = value[i:] // a refresh: "0; url=/path"
			}
		case "hidden":
			e.hidden = true
		case "aria-hidden":
			e.hidden = e.hidden || string(value) == "true"
		case "open":
			e.open = true
		case "data-size":
			e.invisible = string(value) == "invisible"
		}
	}
	return e
}

// context returns what the element does to its content.
func (e *element) context() context {
	var c context
	switch e.tag {
	case atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Title, atom.Noembed, atom.Noframes:
		return hidden
	case atom.Html, atom.Body:
		return 0 // pages hide these until their scripts have run
	case atom.Dialog:
		c = urgent
		if !e.open {
			c = hidden
		}
	case atom.A, atom.Code, atom.Pre, atom.Blockquote, atom.Q, atom.Textarea, atom.Option, atom.Figcaption:
		c = quoted
	}
	if e.hidden || styleHides(e.style) {
		return hidden
	}
	switch string(e.role) {
	case "alert", "alertdialog", "dialog":
		c |= urgent
	}
	for class := range bytes.FieldsSeq(e.class) {
		switch string(class) {
		case "hidden", "hide", "d-none", "is-hidden", "ng-hide", "invisible":
			if !bytes.Contains(e.class, []byte(":")) { // "hidden md:block" is shown
				return hidden
			}
		case "fade": // Bootstrap's closed dialogs
			if !bytes.Contains(e.class, []byte(" show")) && !bytes.Contains(e.class, []byte(" in")) {
				return hidden
			}
		}
	}
	return c
}

func styleHides(style []byte) bool {
	for declaration := range strings.SplitSeq(strings.ToLower(string(style)), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!") // "!important"
		switch value = strings.TrimSpace(value); strings.TrimSpace(property) {
		case "display", "visibility", "opacity":
			if value == "none" || value == "hidden" || value == "0" {
				return true
			}
		case "top", "left":
			if len(value) >= len("-1000px") && value[0] == '-' && !strings.Contains(value, ".") {
				return true
			}
		}
	}
	return false
}

func namesCaptcha(values ...[]byte) bool {
	for _, value := range values {
		if bytes.Contains(value, []byte("aptcha")) || bytes.Contains(value, []byte("APTCHA")) {
			return true
		}
	}
	return false
}

// isField reports whether the element takes typed or chosen input, other than a site's search.
func (e *element) isField() bool {
	if e.tag != atom.Input && e.tag != atom.Textarea && e.tag != atom.Select {
		return false
	}
	switch string(e.kind) {
	case "hidden", "submit", "button", "image", "reset", "checkbox", "search":
		return false
	}
	return string(e.name) != "q"
}
