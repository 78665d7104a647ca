package wall

import (
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/wall/page"
	"github.com/latchkey/latchkey/internal/wall/vendors"
	"github.com/latchkey/latchkey/internal/wall/words"
)

// A wording is a line's talk of a wall.
type wording struct {
	page.Line
	kind   wordingKind
	vendor *vendors.Vendor
	focus  string
}

type wordingKind uint8

const (
	signature wordingKind = iota // a vendor's name
	aside                        // a complaint that is buried in prose
	title                        // "Just a moment..."
	label                        // "I'm not a robot"
	request                      // "Please complete the captcha"
	complaint                    // "The captcha has expired"
	demand                       // "We have detected unusual traffic from your network"
	puzzle                       // "Select all images with bridges"
)

// asksOrComplains reports whether the site names its CAPTCHA, to ask for it or to say that it failed.
func (w wording) asksOrComplains() bool { return w.kind == request || w.kind == complaint }

const (
	wallPhrases = words.Label | words.Demand | words.Puzzle
	// noticeTerms is the length of the longest line that is a notice, not prose.
	noticeTerms = 16
	// fieldTerms is the length of the longest line that is a field's label.
	fieldTerms = 4
)

// weigh says how much a wall's words mean on this page.
func (v *view) weigh(w wording) weight {
	switch {
	case w.kind == title && w.vendor != nil && w.Text == v.Title && (v.Size <= emptyPage || v.signedBy(w.vendor)):
		return strong
	case w.kind == title && v.Size <= emptyPage && w.vendor != nil:
		return likely
	case w.kind == title && v.bare() && slices.ContainsFunc(v.Marks, func(m page.Mark) bool { return m.Vendor.Widget }):
		return likely
	case w.kind == aside && v.bare() && v.topics == 0:
		return likely
	case w.kind <= title:
		return named
	case w.Quoted, v.article() && !w.Urgent:
		return loaded
	case w.kind == puzzle && w.vendor != nil && w.vendor.OwnPhrases != nil:
		return certain // a user's own phrase, which by the contract of Marks no healthy page has
	case v.topics > 0 && w.asksOrComplains() && !v.form:
		return possible
	case v.topics > 0:
		return likely
	case v.bare() && w.kind <= complaint:
		return strong
	case v.bare():
		return certain
	case w.kind == label && v.source == InHTML && (v.form || !v.small()):
		return possible
	case w.kind == label:
		return likely
	case w.kind == request && v.form && v.small() && !w.Urgent:
		return probable // a form may say so before anything went wrong
	case w.Urgent, v.small() && (!v.form || w.kind != demand):
		return served
	case v.small(), v.source == InPageText && !w.asksOrComplains():
		return likely
	}
	return possible
}

// signedBy reports whether the page is small, has no form and names the vendor, as with "Ray ID".
func (v *view) signedBy(vendor *vendors.Vendor) bool {
	return v.small() && !v.form &&
		slices.ContainsFunc(v.words, func(w wording) bool { return w.kind == signature && w.vendor == vendor })
}

// readWords finds the page's talk of walls, and counts the signs that it is only about them.
func (q *analysis) readWords(v *view) {
	editorial := false
	for i, line := range append([]page.Line{{Text: v.Title}}, v.Lines...) {
		terms := q.scanner.Scan(line.Text)
		all := words.Classes(terms)
		heading := i == 0 || i == 1 && v.Title == ""
		isHost := strings.Contains(line.Text, ".") && !strings.Contains(line.Text, " ")
		editorial = editorial || all&words.Editorial != 0 || heading && !isHost && all&words.Topic != 0 && len(terms) <= fieldTerms
		v.form = v.form || v.source != InHTML && all&words.Field != 0 && len(terms) <= fieldTerms ||
			line.Field && all&(wallPhrases|words.Wall|words.Medium|words.Check|words.Part) == 0
		if all&(wallPhrases|words.Wall|words.Homonym|words.Brand|words.Title|words.Sign) != 0 {
			v.readMentions(line, terms)
			v.readPhrases(line, terms, heading)
		}
	}
	if editorial {
		v.topics++
	}
}

// readMentions notes what a line says of a wall that it names.
func (v *view) readMentions(line page.Line, terms []words.Term) {
	var r words.Reader
	r.Read(terms)
	all := words.Classes(terms)
	for _, m := range r.Mentions {
		asks := all&(words.Fail|words.Need|words.Solve|words.Not|words.Unable) != 0 && all&words.If == 0
		switch {
		case all&words.Demand != 0: // a wall's own sentence, which may begin "support.shop.example needs to"
		case m.Stance == words.Subject, m.Stance == words.Supposed && all&words.Expect != 0:
			v.topics++
		case asks && all&words.Wall != 0 && m.Stance >= words.Named:
			w := wording{line, complaint, m.Vendor, line.Text[m.Start:m.End]}
			if len(terms) > noticeTerms {
				w.kind = aside
			} else if all&(words.Fail|words.Not|words.Unable) == 0 {
				w.kind = request
			}
			v.words = append(v.words, w)
		}
	}
}

// readPhrases notes the wall's own phrases in a line, which may be the page's heading.
func (v *view) readPhrases(line page.Line, terms []words.Term, heading bool) {
	for _, t := range terms {
		w := wording{Line: line, vendor: t.Vendor, focus: line.Text[t.Start:t.End]}
		switch {
		case t.Is(wallPhrases) && t.Quoted && len(terms) > fieldTerms:
			v.topics++
			continue
		case t.Is(words.Puzzle):
			w.kind = puzzle
		case t.Is(words.Demand):
			w.kind = demand
		case t.Is(words.Label), t.Is(words.Wall) && t.Vendor == nil && heading && len(terms) <= 2:
			w.kind = label
		case t.Is(words.Title) && heading && (len(terms) == 1 || t.Vendor == nil && len(terms) <= fieldTerms):
			w.kind = title
		case t.Is(words.Sign), t.Is(words.Wall|words.Homonym|words.Brand) && t.Vendor != nil:
			w.kind = signature
		default:
			continue
		}
		v.words = append(v.words, w)
	}
}
