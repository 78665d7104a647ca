package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/corpus"
	"github.com/latchkey/latchkey/internal/mail/extract"
)

// The fit is a support vector machine. It looks for the weights nearest to their starting values
// with which every right answer leads every wrong one by extract.Margin, and gives way where cases
// contradict each other. It gives way far more readily where the price is no answer than where it
// is a wrong one: a user who gets none sees why, and one who gets a wrong code does not. A weight never takes the sign that its feature rules out. All arithmetic
// is on integers, so every machine gets the same table.
const (
	unit         = 1000 // sizes are in thousandths of a point
	startFor     = 50 * unit
	startAgainst = 200 * unit // a doubt is heavy until a case shows otherwise
	give         = 500        // in ten-thousandths: how readily a demand is left unmet to keep the weights near their start
	wrongCost    = 10         // of a wrong answer, where that of no answer is 1
	mostCases    = 10         // a demand that more cases make counts for no more
	rounds       = 3
	passes       = 500
)

// A model has the size of each feature's weight, without its sign. A size may be negative while it
// is being fitted, and then counts as zero.
type model struct {
	features []extract.Feature
	index    map[extract.Feature]int // into features
	sizes    []int64
}

// A demand is that one candidate lead another. Its terms are the features that only one of them has.
type demand struct {
	terms []term
	lead  int64 // in points, that the terms must add up to
	cost  int64 // of failing it
	cases int64 // how many make it
	pull  int64 // how far it has moved each of their sizes
}

// A term is a feature that widens the lead (+1) or narrows it (-1).
type term struct{ feature, sign int }

func fit(cases []corpus.Case) model {
	questions := make([][]corpus.Question, len(cases))
	index := map[extract.Feature]int{}
	for i, c := range cases {
		questions[i] = c.Questions()
		for _, q := range questions[i] {
			for _, candidate := range q.Candidates {
				for _, f := range candidate.Features {
					index[f] = 0
				}
			}
		}
	}
	m := model{index: index}
	m.features = slices.SortedFunc(maps.Keys(index), func(a, b extract.Feature) int { return cmp.Compare(a.Name, b.Name) })
	for i, f := range m.features {
		index[f] = i
	}
	m.sizes = make([]int64, len(m.features))
	m.reset()
	// The right answer may occur several times, and only its best occurrence has to lead. Which
	// that is depends on the weights, so each round starts from the choice of the one before.
	for range rounds {
		m.solve(m.demands(questions))
	}
	return m
}

// demands returns the different demands that the cases make, in a fixed order.
func (m model) demands(cases [][]corpus.Question) []*demand {
	var all []*demand
	index := map[string]*demand{}
	for _, questions := range cases {
		counted := map[*demand]bool{}
		for _, q := range questions {
			for _, d := range m.demandsOf(q) {
				key := d.key()
				if index[key] == nil {
					index[key], all = &d, append(all, &d)
				}
				counted[index[key]] = true
			}
		}
		for d := range counted {
			d.cases = min(d.cases+1, mostCases)
		}
	}
	// Like demands in a row would pull the sizes far one way and then back.
	random := rand.NewPCG(0, 0)
	for i := range all {
		j := random.Uint64() % uint64(i+1)
		all[i], all[j] = all[j], all[i]
	}
	return all
}

func (m model) demandsOf(q corpus.Question) []demand {
	var right []term
	var rivals [][]term
	for _, c := range q.Candidates {
		terms := m.termsOf(c)
		if c.Value != q.Answer {
			rivals = append(rivals, terms)
		} else if right == nil || m.sum(terms) > m.sum(right) {
			right = terms
		}
	}
	var demands []demand
	lead := int64(extract.Margin)
	switch {
	case q.Answer == "":
		lead -= extract.Threshold
	case right == nil:
		return nil // no weights can find it
	default:
		demands = append(demands, demand{terms: right, lead: extract.Margin + extract.Threshold, cost: 1})
	}
	for _, rival := range rivals {
		demands = append(demands, demand{terms: difference(right, rival), lead: lead, cost: wrongCost})
	}
	return demands
}

func (d demand) key() string {
	key := binary.AppendVarint(nil, d.lead)
	for _, t := range d.terms {
		key = binary.AppendVarint(key, int64(t.sign*(t.feature+1)))
	}
	return string(key)
}

func (m model) termsOf(c extract.Candidate) []term {
	terms := make([]term, len(c.Features))
	for i, f := range c.Features {
		terms[i] = term{m.index[f], signOf(f)}
	}
	return terms
}

func signOf(f extract.Feature) int {
	if f.Against {
		return -1
	}
	return 1
}

func difference(right, rival []term) []term {
	var terms []term
	for _, t := range right {
		if !slices.Contains(rival, t) {
			terms = append(terms, t)
		}
	}
	for _, t := range rival {
		if !slices.Contains(right, t) {
			terms = append(terms, term{t.feature, -t.sign})
		}
	}
	return terms
}

func (m model) sum(terms []term) (sum int64) {
	for _, t := range terms {
		sum += int64(t.sign) * max(0, m.sizes[t.feature])
	}
	return sum
}

func (m model) reset() {
	for i, f := range m.features {
		if m.sizes[i] = startFor; f.Against {
			m.sizes[i] = startAgainst
		}
	}
}

// solve meets the demands by dual coordinate descent: again and again, each pulls on its features'
// sizes just as much as it needs to.
func (m model) solve(demands []*demand) {
	m.reset()
	for range passes {
		for _, d := range demands {
			shortfall, yield := d.lead*unit-m.sum(d.terms), give/(d.cost*d.cases)
			step := max(-d.pull, (10_000*shortfall-yield*d.pull)/(10_000*int64(len(d.terms))+yield))
			d.pull += step
			for _, t := range d.terms {
				m.sizes[t.feature] += int64(t.sign) * step
			}
		}
	}
}

// table returns the text of weights.txt.
func (m model) table() string {
	var b strings.Builder
	b.WriteString("# The weight of each feature. Do not edit: \"go generate\" fits them to the corpus.\n")
	for i, f := range m.features {
		fmt.Fprintf(&b, "%+5d %s\n", int64(signOf(f))*((max(0, m.sizes[i])+unit/2)/unit), f.Name)
	}
	return b.String()
}
