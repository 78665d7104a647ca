// Package extract finds the one-time code and the action link in a mail.
//
// Both go the same way. Everything that could be the answer is a candidate, unless its structure
// rules it out, as it does a port or the name in a greeting. A candidate has named features: its
// shape, its place on the page, the words near it, and what the mail as a whole is about. Its score
// is the sum of their weights, and the best candidate is the answer if its score is above a
// threshold.
//
// The features are listed in code.go and link.go. Their weights are in weights.txt, which
// "go generate" fits to the mails of package corpus. Words come from package vocab.
//
// Nothing here uses the network.
package extract

//go:generate go run ../fit weights.txt

import (
	"cmp"
	_ "embed" // for the weights
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/internal/mail/htmltext"
)

const (
	maxCodes = 5
	maxLinks = 10
)

// A Link is a URL and the text that stands for it.
type Link struct{ URL, Text string }

// A Result holds a mail's candidates, likeliest first, and the answers, which may be empty.
type Result struct {
	Codes      []string
	Links      []Link
	Code, Link string
}

// A Message is what there is to read of a mail.
type Message struct {
	To            []string // bare addresses
	Subject, Text string
	Page          htmltext.Page // its HTML
}

// Find returns a mail's codes and links.
func Find(message Message) Result {
	m := newMail(message)
	var r Result

	codes := slices.DeleteFunc(m.codes(evidence{}), func(c Candidate) bool { return !c.isWorthListing() })
	codes = best(codes, maxCodes)
	for _, c := range codes {
		r.Codes = append(r.Codes, c.Value)
	}
	// Between two that are equally likely, to pick one would be a guess.
	if len(codes) > 0 && codes[0].Score > Threshold && (len(codes) == 1 || codes[0].Score > codes[1].Score) {
		r.Code = codes[0].Value
	}

	links, harmful := m.links(evidence{}, r.Code)
	if len(links) == 0 {
		return r // a caller who opens the first link must come to no harm
	}
	links = best(links, maxLinks)
	if links[0].Score > Threshold {
		r.Link = links[0].Value
	}
	for _, c := range append(links, best(harmful, maxLinks-len(links))...) {
		r.Links = append(r.Links, Link{URL: c.Value, Text: c.text})
	}
	return r
}

// Explain returns every occurrence of a candidate, with its features. A link's features depend on
// the mail's code, which the caller gives so that they do not depend on the weights.
func Explain(message Message, code string) (codes, links []Candidate) {
	m := newMail(message)
	links, _ = m.links(evidence{explains: true}, code)
	return m.codes(evidence{explains: true}), links
}

// A Candidate is one occurrence of a possible code or link.
type Candidate struct {
	Value    string
	Score    int
	Features []Feature // only from [Explain]

	text string // that stands for a link
}

// isWorthListing reports whether a possible code belongs in [Result.Codes]. Plain numbers do
// whatever their score; other words would be noise unless they come close.
func (c Candidate) isWorthListing() bool {
	return c.Score > Threshold-Margin/2 || len(c.Value) <= longestPlain && isNumber(c.Value)
}

// best returns the best occurrences of the n best values. Of equals, the first wins.
func best(all []Candidate, n int) []Candidate {
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	var top []Candidate
	for _, c := range all {
		if len(top) < n && !slices.ContainsFunc(top, func(have Candidate) bool { return have.Value == c.Value }) {
			top = append(top, c)
		}
	}
	return top
}

// These two set the scale of the weights.
const (
	// Threshold is the score of giving no answer, which a candidate has to beat.
	Threshold = 150
	// Margin is the lead that the weights are fitted to give the right answer over any other.
	Margin = 100
)

// A Feature is one piece of evidence. Whether it speaks for or against a candidate is stated in
// the code, and only how much is fitted.
type Feature struct {
	Name    string
	Against bool
}

// Weight returns the points that f adds to a score, as weights.txt has them.
func (f Feature) Weight() int { return weights()[f.Name] }

//go:embed weights.txt
var weightTable string

// weights reads the table's lines of a number and a name.
var weights = sync.OnceValue(func() map[string]int {
	table := map[string]int{}
	for line := range strings.Lines(weightTable) {
		number, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if weight, err := strconv.Atoi(number); err == nil { // any other line is a comment
			table[strings.TrimSpace(name)] = weight
		}
	}
	return table
})

// evidence adds up features. Adding to a copy does not change the original.
type evidence struct {
	score    int
	features []Feature
	explains bool // keep the features, and not only their sum
}

// pro adds a feature that speaks for the candidate, if it is present.
func (e *evidence) pro(name string, present bool) {
	if present {
		e.add(Feature{Name: name})
	}
}

// con adds a feature that speaks against the candidate, if it is present.
func (e *evidence) con(name string, present bool) {
	if present {
		e.add(Feature{Name: name, Against: true})
	}
}

func (e *evidence) add(f Feature) {
	e.score += f.Weight()
	if e.explains {
		e.features = append(slices.Clip(e.features), f)
	}
}

func (e *evidence) candidate(value string) Candidate {
	return Candidate{Value: value, Score: e.score, Features: e.features}
}
