package page

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/latchkey/latchkey/internal/text"
	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// Walls are small, so of a long page only the start and the alerts and dialogs are kept as text.
// Marks are found wherever they stand.
const (
	maxText       = 8 << 10
	maxUrgentText = 8 << 10
	maxScripts    = 32
	scriptStart   = 4 << 10
	maxDepth      = 256
)

// A context is what an element's ancestors do to it.
type context uint8

const (
	hidden context = 1 << iota
	urgent
	quoted
)

type openElement struct {
	tag atom.Atom // zero for every custom element
	context
}

// outliner reads tokens in one pass. Building a tree would take several times as long.
type outliner struct {
	Page
	known        *vendors.Set
	open         []openElement
	line         []byte
	lineContext  context // what all of the line's text has in common
	kept, urgent int     // bytes of text in Lines
}

// FromHTML outlines a document. It runs no script and reads no style sheet: an element is hidden
// if it or an ancestor says so in its own attributes.
func FromHTML(document string, known *vendors.Set) *Page {
	o := outliner{known: known, open: []openElement{{}}}
	z := html.NewTokenizer(strings.NewReader(document))
	for {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			o.endLine()
			return &o.Page
		case html.TextToken:
			o.text(z)
		case html.StartTagToken, html.SelfClosingTagToken:
			o.start(readElement(z), kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			o.end(atom.Lookup(name))
		}
	}
}

func (o *outliner) top() openElement { return o.open[len(o.open)-1] }

func (o *outliner) text(z *html.Tokenizer) {
	switch top := o.top(); {
	case top.tag == atom.Script:
		if raw := z.Raw(); len(o.Inline) < maxScripts {
			o.Inline = append(o.Inline, string(raw[:min(len(raw), scriptStart)]))
		}
	case top.tag == atom.Title:
		if o.Title == "" && o.Size == 0 { // later ones are the titles of drawings
			shown := z.Text()
			o.Title = string(shown[:min(len(shown), maxText)])
		}
	case top.context&hidden == 0:
		size := len(bytes.TrimSpace(z.Raw()))
		if o.Size < maxText { // beyond it, a page is large by any count
			size = utf8.RuneCount(bytes.TrimSpace(z.Raw()))
		}
		o.Size += size
		if room := o.room(top.context); room > 0 && (size > 0 || len(o.line) > 0) {
			if len(o.line) == 0 {
				o.lineContext = top.context
			} else if size > 0 {
				o.lineContext &= top.context
			}
			shown := z.Text()
			o.line = append(o.line, shown[:min(len(shown), room)]...)
		}
	}
}

func (o *outliner) room(c context) int {
	if c&urgent != 0 {
		return maxUrgentText - o.urgent - len(o.line)
	}
	return maxText - o.kept - len(o.line)
}

func (o *outliner) endLine() {
	if len(o.line) == 0 {
		return
	}
	shown := strings.Join(strings.Fields(string(o.line)), " ")
	l := Line{Text: shown, Urgent: o.lineContext&urgent != 0, Quoted: o.lineContext&quoted != 0}
	o.Lines = append(o.Lines, l)
	if l.Urgent {
		o.urgent += len(shown) + 1
	} else {
		o.kept += len(shown) + 1
	}
	o.line = o.line[:0]
}

func (o *outliner) start(e element, selfClosing bool) {
	if !text.IsInline(e.tag) {
		o.endLine()
	}
	if o.top().tag == e.tag && text.ClosesItself(e.tag) {
		o.open = o.open[:len(o.open)-1]
	}
	inherited := o.top().context
	c := inherited | e.context()
	o.findMarks(&e, inherited, c)
	if c&hidden == 0 {
		o.count(&e)
	}
	// HTML ignores the slash of <script/>, and so does the tokenizer.
	opens := !text.IsVoid(e.tag) && (!selfClosing || e.tag == atom.Script)
	if opens && (len(o.open) < maxDepth || (c&^inherited)&hidden != 0) {
		o.open = append(o.open, openElement{e.tag, c})
	}
}

func (o *outliner) end(tag atom.Atom) {
	if !text.IsInline(tag) {
		o.endLine()
	}
	for i, e := range slices.Backward(o.open[1:]) {
		if e.tag == tag {
			o.open = o.open[:i+1]
			return
		}
	}
}

// count notes a shown link or field, or a part of a CAPTCHA that is no known vendor's.
func (o *outliner) count(e *element) {
	var role vendors.Role
	switch {
	case e.tag == atom.A:
		o.Links++
	case (e.isField() || e.tag == atom.Img || e.tag == atom.Iframe) && namesCaptcha(e.id, e.name, e.class, e.alt):
		role = vendors.Idle
	case e.isField():
		o.Fields++
	case namesCaptcha(e.id):
		role = vendors.Passive
	}
	if role != 0 {
		o.addMark(Mark{vendors.Mark{Vendor: vendors.ByID(vendors.Generic), Role: role, Text: "captcha"}, e.tag.String(), false})
	}
}

func (o *outliner) findMarks(e *element, inherited, own context) {
	// Scripts and hidden inputs are never shown, and do their work all the same.
	isHidden := own&hidden != 0 && e.tag != atom.Script && (e.tag != atom.Input || inherited&hidden != 0)
	add := func(m vendors.Mark, ok bool) {
		if !ok {
			return
		}
		if m.Role == vendors.Idle && (e.invisible || e.tag == atom.Button) {
			m.Role = vendors.Passive
		}
		o.addMark(Mark{m, e.tag.String(), isHidden})
	}
	if e.tag == 0 {
		add(o.known.MatchElement(e.tagName, e.state))
	}
	add(o.known.MatchElement(e.id, e.state))
	add(o.known.MatchElement(e.name, e.state))
	for class := range bytes.FieldsSeq(e.class) {
		add(o.known.MatchElement(class, e.state))
	}
	if len(e.url) > 0 {
		m, ok := o.known.MatchURL(vendors.Split(string(e.url)))
		if e.tag == atom.Script && m.Role != vendors.Lone && m.Role != vendors.Gate {
			o.Scripts++
		}
		add(m, ok)
	}
}
