package wall

import (
	"strings"

	"github.com/latchkey/latchkey/internal/wall/page"
	"github.com/latchkey/latchkey/internal/wall/words"
)

const (
	// minQuote is the length in terms of the shortest extracted sentence that a report is taken to
	// quote. A shorter one, such as "CAPTCHA required", could as well be the report's own.
	minQuote = 4
	// maxQuote cuts a sentence that never ends, in bytes, which keeps the time linear.
	maxQuote = 256
)

// quoteBlanker returns a replacer that blanks out the extracted sentences that could pass for talk of
// a wall, so that a report which repeats one is not judged by it.
func (q *analysis) quoteBlanker(extracted []string) *strings.Replacer {
	const wallTalk = wallPhrases | words.Wall | words.Homonym | words.Brand
	var pairs []string
	for line := range page.Lines(clip(strings.Join(extracted, "\n"))) {
		terms := q.scanner.Scan(line)
		for first, i := 0, 1; i <= len(terms); i++ {
			if i < len(terms) && terms[i].Pause != words.FullStop && terms[i].End-terms[first].Start <= maxQuote {
				continue
			}
			if sentence := terms[first:i]; len(sentence) >= minQuote && words.Classes(sentence)&wallTalk != 0 {
				text := line[terms[first].Start:terms[i-1].End]
				pairs = append(pairs, text, blanks(text))
			}
			first = i
		}
	}
	return strings.NewReplacer(pairs...)
}

// readExtracted looks for a wall's own words in the last text that was read off the site. That is
// a piece of a page at best, so what it says about CAPTCHAs counts for nothing.
func (q *analysis) readExtracted(text string) {
	v := &view{Page: page.FromText(clip(text), q.known), source: InExtracted}
	q.readWords(v)
	for _, w := range v.words {
		if w.kind >= demand && v.bare() && v.topics == 0 && !w.Quoted {
			q.add(signal{probable, w.vendor, InExtracted, w.Text, w.focus})
		}
	}
}
