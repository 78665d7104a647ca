package wall

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/internal/wall/page"
	"github.com/latchkey/latchkey/internal/wall/vendors"
	"github.com/latchkey/latchkey/internal/wall/words"
)

// A reportPart is a run's summary, error, steps or console, with the weight of a wall that it only
// names, has seen, or was blocked by. A summary weighs most, since it is the run's conclusion. Steps also
// tell of walls that were passed, and vendors' scripts write to the console on healthy pages too.
type reportPart struct {
	source                Source
	text                  string
	named, seen, blocking weight
}

func (q *analysis) readReport(run Run) {
	quotes := q.quoteBlanker(run.Extracted)
	for _, v := range []reportPart{
		{InSummary, run.Summary, certain, certain, certain},
		{InError, run.Error, strong, served, served},
		{InSteps, strings.Join(run.Steps, "\n"), likely, strong, served},
		{InConsole, strings.Join(run.Console, "\n"), loaded, likely, strong},
	} {
		q.readReportPart(v, quotes)
	}
}

// readReportPart reads one part of the report, apart from the site's words that quotes blanks out.
func (q *analysis) readReportPart(v reportPart, quotes *strings.Replacer) {
	var r words.Reader
	var lines []string
	var signals [][]signal // by line
	var route route
	for line := range page.Lines(clip(v.text)) {
		line = colours().ReplaceAllString(line, "")
		if sourceCode().MatchString(line) {
			continue
		}
		prose, found := q.takeOutAddresses(line, quotes.Replace(line), v)
		if v.source == InError {
			found = append(found, q.findQuotedMarkup(line)...)
		}
		terms, mentions := q.scanner.Scan(prose), len(r.Mentions)
		r.Read(terms)
		route.follow(terms, len(r.Mentions) > mentions || slices.ContainsFunc(found, signal.counts))
		lines, signals = append(lines, line), append(signals, found)
	}
	standing := r.Standing()
	for _, m := range standing {
		line := lines[m.Line]
		w := v.weigh(m, &r, len(lines)-1-m.Line)
		signals[m.Line] = append(signals[m.Line], signal{w, m.Vendor, v.source, line, line[m.Start:m.End]})
	}
	leftAt := 0
	if v.source == InSteps {
		leftAt = max(r.Onward, route.leftAt(q.ending))
	}
	for i, found := range signals {
		for _, s := range found {
			if i < leftAt {
				s.weight = min(s.weight, named)
			}
			q.add(s)
		}
	}
	if v.source == InConsole {
		return // every page logs errors, so they explain nothing
	}
	q.account.noteFailure(v.source, &r, len(standing) > 0)
	if len(standing) == 0 && !q.wallIsReported() {
		q.account.noteDismissals(v.source, r.Mentions)
	}
}

// passingWords is the length from which a text that tells of no trouble, and says nothing of the
// wall that it names, only names it in passing.
const passingWords = 16

// weigh gives a mention its weight. A wall that the story moved on from weighs less.
func (v reportPart) weigh(m words.Mention, r *words.Reader, linesAfter int) weight {
	switch {
	case m.Stance == words.Blocking:
		return v.blocking
	case m.Overtaken,
		m.Incidental && v.source == InSummary && (r.Lapsed || r.Words >= passingWords && !r.Stalled),
		m.Stance == words.Named && v.source == InSteps && linesAfter >= 2:
		return min(v.named, named) // it may still name the vendor
	case v.source == InSteps && linesAfter > 0:
		return likely
	case m.Stance == words.Seen:
		return v.seen
	}
	return v.named
}

// wallIsReported reports whether a part read so far insists on a wall, which outranks a later part's
// "passed": the steps may have passed one wall and ended at another.
func (q *analysis) wallIsReported() bool {
	return slices.ContainsFunc(q.signals, func(s signal) bool { return s.weight >= served && s.source.inWords() })
}

var (
	colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })
	// sourceCode matches stack frames, code frames and test titles, whose names prove nothing.
	sourceCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(` + strings.Join([]string{
			`at \S+( \[as \w+\])? ?\(.*\)\s*$`, // JavaScript, Java
			`at (async |new )?\S+:\d+`,         // JavaScript
			`File ".*", line \d`,               // Python
			`>? ?\d+ \|`,                       // a numbered line of source
			`--- FAIL|=== RUN`,                 // go test
			`.*\.(spec|test|cy)\.\w+\S* ›`,     // Playwright
		}, "|") + `)`)
	})
	// address matches URLs, paths and file names.
	address = sync.OnceValue(func() *regexp.Regexp {
		const tail = `[^\s"'<>\x{2000}-\x{D7FF}\x{FF00}-\x{FFEF}]*[\w/=]`
		return regexp.MustCompile(`[a-z]+://` + tail + `|\B/[\w.]` + tail + `|[\w.-]+/[\w.-]+[/.]\w` + tail +
			`|[\w.-]+\.(com|net|org|io|js|mjs|ts|tsx|jsx|go|py|rb|java|php|png|jpg|svg|css|json|html|md|ya?ml)\b(/` + tail + `)?`)
	})
)

// takeOutAddresses judges the URLs in the prose of a line by the vendors' rules, and returns the prose
// with blanks in their place, so that "/captcha/config.go" is not read as words.
func (q *analysis) takeOutAddresses(line, prose string, v reportPart) (rest string, found []signal) {
	if !strings.ContainsAny(prose, "/.") {
		return prose, nil
	}
	rest = address().ReplaceAllStringFunc(prose, func(url string) string {
		if m, ok := q.known.MatchURL(vendors.Split(url)); ok {
			w := loaded
			switch m.Role {
			case vendors.Served:
				w = max(v.seen, strong)
			case vendors.Frame:
				w = min(v.seen, strong)
			}
			found = append(found, signal{w, m.Vendor, v.source, line, m.Text})
		}
		return blanks(url)
	})
	return rest, found
}

// blanks returns as many blanks as text has bytes, so that offsets after it stay right.
func blanks(text string) string { return strings.Repeat(" ", len(text)) }

// findQuotedMarkup looks for an open puzzle in the tags that a driver quotes when a click lands on
// something else.
func (q *analysis) findQuotedMarkup(line string) (found []signal) {
	if !strings.Contains(line, "<") {
		return nil
	}
	for _, m := range page.FromHTML(line, q.known).Marks {
		if m.Role == vendors.Served && !m.Hidden {
			found = append(found, signal{served, m.Vendor, InError, line, m.Text})
		}
	}
	return found
}

// clip shortens text to its start and its end, where a run's story is told.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	// The end begins at a blank, so that no URL is left without the part that marks it as one.
	end := text[len(text)-maxText/2:]
	if i := strings.IndexByte(end, '\n'); i >= 0 {
		end = end[i:]
	} else {
		_, end, _ = strings.Cut(end, " ")
	}
	return text[:maxText/2] + "\n" + end
}
