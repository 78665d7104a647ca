// Package htmltext renders a mail's HTML as the text that its reader sees, and notes where the
// links and the emphasis are.
//
// It works on tokens and builds no tree: html.Parse refuses documents with a few hundred unclosed
// tags, which old mail programs write, and is quadratic on some others.
package htmltext

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/latchkey/latchkey/internal/text"
)

// A Page is a rendered document. Its text has a line break between blocks, an empty line between
// paragraphs and a tab between table cells.
type Page struct {
	Text     string
	Base     string     // the href of <base>
	Quote    int        // where the first <blockquote> after some text starts, or 0
	Anchors  []Anchor   // in reading order
	Emphases []Emphasis // in reading order, not overlapping
}

// An Anchor is a link around Text[Start:End].
type Anchor struct {
	Start, End int
	Href       string
	Alt        string // what stands for the link when it has no text: an image's alt text or a title
	Button     bool
}

// An Emphasis is a stretch of Text that is set apart.
type Emphasis struct {
	Start, End int
	Level      Level
}

// A Level says how strongly text is set apart.
type Level uint8

// The levels, weakest first.
const (
	Plain   Level = iota
	Bold          // bold or monospaced
	Display       // large or letter-spaced
)

// Render renders a document, however malformed, in time proportional to its length.
func Render(source string) Page {
	return render(source, false)
}

func render(source string, inComment bool) Page {
	r := renderer{open: map[atom.Atom]int{}, stack: []element{{}}, inComment: inComment}
	z := html.NewTokenizer(strings.NewReader(source))
	for {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			r.closeAnchor()
			r.page.Text = string(r.out.text)
			r.page.Emphases = r.out.emphases
			return r.page
		case html.TextToken:
			r.text(z)
		case html.StartTagToken, html.SelfClosingTagToken:
			r.start(z, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			r.end(atom.Lookup(name))
		case html.CommentToken:
			r.comment(z.Raw())
		}
	}
}

// An element is an open tag, with what it inherits from those around it.
type element struct {
	tag    atom.Atom // zero for any unknown tag
	gap    gap
	level  Level
	hidden bool
	tiny   bool // its own text is too small to see; not inherited, since layouts reset it
	pre    bool
	filled bool // it has a background, and a link that it wraps looks like a button
	anchor bool
}

type renderer struct {
	page      Page
	out       writer
	stack     []element
	open      map[atom.Atom]int // how many of each tag the stack holds
	sheet     stylesheet
	inAnchor  bool // the last of page.Anchors is still open
	inComment bool
	comments  int // how many have been searched for links
}

func (r *renderer) top() *element { return &r.stack[len(r.stack)-1] }

func (r *renderer) text(z *html.Tokenizer) {
	switch e := r.top(); {
	case e.tag == atom.Style:
		r.sheet.add(string(z.Raw()))
	case !e.hidden && !e.tiny:
		r.out.write(z.Text(), e.level, e.pre)
	}
}

func (r *renderer) start(z *html.Tokenizer, selfClosing bool) {
	name, hasAttrs := z.TagName()
	tag, isVML := atom.Lookup(name), bytes.HasPrefix(name, []byte("v:"))
	if selfClosing || tag == atom.Noscript { // mail programs run no scripts
		z.NextIsNotRawText()
	}
	r.closeImplied(tag)
	var attrs attributes
	if hasAttrs && !r.top().hidden {
		attrs = readAttributes(z, &r.sheet)
	}
	e := newElement(tag, *r.top(), attrs.style)
	if !e.hidden {
		r.out.separate(e.gap)
		switch {
		case tag == atom.Br:
			r.out.lineBreak()
		case tag == atom.Base && r.page.Base == "":
			r.page.Base = attrs.href
		case tag == atom.Blockquote && r.page.Quote == 0:
			r.page.Quote = len(r.out.text)
		case tag == atom.Img && r.inAnchor && attrs.alt != "":
			r.page.Anchors[len(r.page.Anchors)-1].Alt = attrs.alt
		case attrs.href != "" && (tag == atom.A || tag == atom.Area || isVML):
			r.openAnchor(attrs, isVML || e.filled)
			e.anchor = true
		}
	}
	if !text.IsVoid(tag) && (!selfClosing || e.anchor) {
		r.stack = append(r.stack, e)
		r.open[tag]++
	} else if e.anchor {
		r.closeAnchor()
	}
}

// closeImplied closes an element whose end tag may be left out, when tag takes its place.
func (r *renderer) closeImplied(tag atom.Atom) {
	if r.top().tag == atom.P && gapOf(tag) >= lineGap {
		r.end(atom.P)
	}
	if top := r.top().tag; isCell(top) && (isCell(tag) || tag == atom.Tr) {
		r.end(top)
	}
	if r.top().tag == tag && (tag == atom.Tr || tag == atom.Li || tag == atom.A) {
		r.end(tag)
	}
}

// end closes the innermost open tag of a kind, and those left open inside it.
func (r *renderer) end(tag atom.Atom) {
	if r.open[tag] == 0 {
		return
	}
	for {
		e := *r.top()
		r.stack = r.stack[:len(r.stack)-1]
		r.open[e.tag]--
		if e.anchor {
			r.closeAnchor()
		}
		if !e.hidden {
			r.out.separate(e.gap)
		}
		if e.tag == tag {
			return
		}
	}
}

func (r *renderer) openAnchor(attrs attributes, button bool) {
	r.closeAnchor()
	r.inAnchor = true
	r.page.Anchors = append(r.page.Anchors, Anchor{Start: len(r.out.text), Href: attrs.href, Alt: attrs.alt, Button: button})
}

func (r *renderer) closeAnchor() {
	if !r.inAnchor {
		return
	}
	r.inAnchor = false
	a := &r.page.Anchors[len(r.page.Anchors)-1]
	a.End = len(r.out.text)
	a.Start = a.End - len(bytes.TrimLeft(r.out.text[a.Start:], " \t\n"))
}

// comment takes the links, but not the text, from a conditional comment. Outlook's buttons live
// there, usually beside a copy for other programs.
func (r *renderer) comment(raw []byte) {
	const maxComments = 200 // each costs a tokenizer of its own
	markup, ok := bytes.CutPrefix(raw, []byte("<!--[if"))
	if !ok || r.inComment || r.inAnchor || r.top().hidden || !bytes.Contains(markup, []byte("href")) {
		return
	}
	if r.comments++; r.comments > maxComments {
		return
	}
	inner := render(string(markup), true)
	for _, a := range inner.Anchors {
		if a.Start < a.End {
			a.Alt = inner.Text[a.Start:a.End]
		}
		a.Start, a.End = len(r.out.text), len(r.out.text)
		r.page.Anchors = append(r.page.Anchors, a)
	}
}
