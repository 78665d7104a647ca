package wall

import (
	"cmp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/wall/page"
	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// Sizes of shown text, in characters.
const (
	emptyPage = 40   // as much as a spinner says
	barePage  = 700  // room for a wall and its explanation
	smallPage = 2500 // room for a wall inside the site's header and footer
	bareLinks = 12
)

// bootstrapLead is how near the start of its script a bootstrap stands on a large page, in bytes.
const bootstrapLead = 100

// A view is a page being judged.
type view struct {
	*page.Page
	source Source
	form   bool // it has fields of its own
	topics int  // how often it treats CAPTCHAs as a subject
	words  []wording
}

// article reports whether the page is about CAPTCHAs.
func (v *view) article() bool { return v.topics >= 2 || v.topics == 1 && v.Size > barePage }

// bare reports whether the page could be a wall and nothing else.
func (v *view) bare() bool {
	return v.Size <= barePage && v.Links <= bareLinks && !v.form && !v.article()
}

func (v *view) small() bool { return v.Size <= smallPage && !v.article() }

// readLastPage reads the page where the run ended, in each form that was given.
func (q *analysis) readLastPage(run Run) {
	if run.HTML != "" {
		q.readPage(page.FromHTML(run.HTML[:min(len(run.HTML), maxHTML)], q.known), InHTML, InHTML)
	}
	if p := page.FromText(clip(run.PageText), q.known); run.Title != "" && (run.PageText != "" || run.HTML == "") {
		p.Title = clip(run.Title)
		q.readPage(p, InPageText, InTitle)
	} else {
		q.readPage(p, InPageText, InPageText)
	}
	shown := run.HTML != "" || run.PageText != ""
	if !shown && len(run.Extracted) > 0 {
		q.readExtracted(run.Extracted[len(run.Extracted)-1])
	}
	q.readURL(run.URL, shown)
	switch {
	case slices.ContainsFunc(q.signals, func(s signal) bool { return s.weight >= named }):
	case shown:
		q.ending = clearPage
	case run.URL != "":
		q.ending = clearURL
	}
}

// readURL judges the last page's address. A doubtful one counts only when the page is not shown.
func (q *analysis) readURL(url string, shown bool) {
	address := vendors.Split(url)
	m, _ := q.known.MatchURL(address)
	switch {
	case m.Role == vendors.Served && m.Text != "":
		q.add(signal{served, m.Vendor, InURL, escapeURL(url), ""})
	case shown:
	case m.Role == vendors.Served, // a parameter that stays when the challenge has been cleared
		strings.HasPrefix(strings.ToLower(address.Path), "/captcha"):
		q.add(signal{likely, m.Vendor, InURL, escapeURL(url), ""})
	}
}

func (q *analysis) readPage(p *page.Page, source, titleSource Source) {
	v := &view{Page: p, source: source, form: p.Fields > 0}
	q.readWords(v)
	before := len(q.signals)
	for _, m := range p.Marks {
		if m.Role == vendors.Solved || m.Role == vendors.Frame && m.Hidden {
			q.idlePuzzles[m.Vendor] = true
		}
		if w := v.weighMark(m); w > loaded || m.Vendor.Widget {
			q.add(signal{w, m.Vendor, source, "<" + cmp.Or(m.Tag, "element") + "> " + m.Text, ""})
		}
	}
	q.readBootstraps(v)
	for _, w := range v.words {
		if v.form && w.kind == signature && w.vendor.OnForms != "" {
			w.vendor = vendors.ByID(w.vendor.OnForms)
		}
		s := signal{v.weigh(w), w.vendor, source, w.Text, w.focus}
		if w.Text == p.Title {
			s.source = titleSource
		}
		q.add(s)
	}
	v.creditOwner(q.signals[before:])
}

// weighMark says how much a vendor's markup means on this page.
func (v *view) weighMark(m page.Mark) weight {
	switch {
	case v.Size == 0 && (m.Role == vendors.Lone && v.Scripts == 0 || m.Role == vendors.Served && !m.Vendor.Widget):
		return certain // the page holds nothing else, so it does not matter if this is hidden
	case m.Role == vendors.Gate && v.bare() && (v.Scripts == 0 || v.Size > 0):
		return certain
	case m.Hidden && m.Role == vendors.Served && !m.Vendor.Widget:
		return named // an owner may hide its own form, and show a widget in its place
	case m.Hidden:
		return loaded
	case m.Role == vendors.Served && (m.Tag == "script" || m.Tag == "form") && (v.Size > smallPage || m.Text == "" && v.form):
		return loaded // a healthy form may post to the URL that a cleared challenge left behind
	case m.Role == vendors.Frame && v.source != InHTML:
		return likely // a snapshot also lists frames that wait off the screen
	case m.Role == vendors.Served, m.Role == vendors.Frame, m.Role == vendors.Lone && m.Tag == "iframe":
		return certain
	case m.Role != vendors.Idle:
		return loaded
	case v.form, v.Size == 0 && v.Scripts > 1: // a form, or an application that has yet to draw one
		return named
	case v.bare():
		return strong
	case v.small() && v.Links <= bareLinks:
		return likely
	}
	return named
}

// readBootstraps looks for a wall's own script, or its refusal in JSON.
func (q *analysis) readBootstraps(v *view) {
	sources := v.Inline
	if len(v.Lines) > 0 && strings.HasPrefix(v.Lines[0].Text, "{") {
		for _, line := range v.Lines {
			sources = append(sources, line.Text)
		}
	}
	for _, source := range sources {
		if v.Size > smallPage { // among real content, it could be a bundle's or an article's text
			source = source[:min(len(source), bootstrapLead)]
		}
		if m, ok := q.known.MatchScript(source); ok {
			q.add(signal{certain, m.Vendor, v.source, "challenge script: " + strings.Trim(m.Text, `={"':`), ""})
			return
		}
		if v.Size <= emptyPage && v.Scripts == 0 && !v.form &&
			strings.Contains(source, "document.cookie") && strings.Contains(source, "location.reload(") {
			q.add(signal{probable, nil, v.source, "a blank page whose script sets a cookie and reloads", ""})
		}
	}
}

// creditOwner gives a signal that only names a wall's owner, such as "Ray ID", the weight of the page's
// strongest signal, so that the wall counts as that vendor's. On a form, words are not enough for that: it
// takes the vendor's markup, whose signals have no focus.
func (v *view) creditOwner(signals []signal) {
	top := loaded
	for _, s := range signals {
		top = max(top, s.weight)
	}
	for i, s := range signals {
		if s.weight == named && s.vendor != nil && !s.vendor.Widget && v.small() && (!v.form || s.focus == "") {
			signals[i].weight = top
		}
	}
}
