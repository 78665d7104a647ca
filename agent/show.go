package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/scrub"
)

// Show returns what the model may be told of a result, an error or a page. It is [Run.Enrol] and then
// [Run.Mask], with Enrol's note at the end.
func (r *Run) Show(result string) string { return r.state().show(result) }

func (r *run) show(text string) string {
	note := r.enrol(text)
	return joinNotes(r.mask(text), note)
}

// Mask returns text without the secrets and all that the run has learnt so far, also where a code stands
// in one box for each character. A recovery code or a temporary password becomes its placeholder. The
// origin of an emailed link stays readable, and so do a snapshot's references to elements.
//
// For a result in several parts, pass each to [Run.Enrol] and then each to Mask.
func (r *Run) Mask(text string) string { return r.state().mask(text) }

// Scrubber returns the run's own scrubber, for its files and logs. What is added to it is also masked
// in what the model is shown.
func (r *Run) Scrubber() *scrub.Scrubber { return r.state().store.Scrubber() }

func (r *run) mask(text string) string {
	text = r.maskBoxes(text)
	spans, _ := r.store.Scrubber().Find([]byte(text))
	var out strings.Builder
	copied := 0
	for _, span := range spans {
		if !r.isInName(text, span) {
			out.WriteString(text[copied:span.Start])
			out.WriteString(r.standIn(text[span.Start:span.End]))
			copied = span.End
		}
	}
	return out.String() + text[copied:]
}

// standIn returns what the model is shown in place of a masked text.
func (r *run) standIn(masked string) string {
	if name := r.nameOf(masked); name != "" {
		return placeholder.OfSecret(name).String()
	}
	if site := origin.Describe(masked); strings.HasPrefix(site, "http") && r.mailed.hasLinkTo(site) {
		return r.store.Scrubber().String(site) + "/" + scrub.Mask
	}
	return scrub.Mask
}

func (r *run) nameOf(value string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shownAs[value]
}

// reference matches what Playwright's and Chrome DevTools' snapshots call an element.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[ref=(?:f\d+)?e\d+\]|\buid=\d+_\d+`)
})

// isInName reports whether span lies within a reference or a placeholder. A short secret is there only
// by chance, and the model must be able to copy those.
func (r *run) isInName(text string, span scrub.Span) bool {
	const reach = 64 // more than either is long
	from := max(0, span.Start-reach)
	around := text[from:min(len(text), span.End+reach)]
	names := reference().FindAllString(around, -1)
	for _, p := range placeholder.Find(around) {
		if r.has(p) {
			names = append(names, p.Written)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		// Any occurrence within these bounds covers the span.
		start, end := max(0, span.End-len(name)), min(len(text), span.Start+len(name))
		return len(name) > span.End-span.Start && strings.Contains(text[start:end], name)
	})
}
