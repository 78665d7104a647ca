// Package wall decides whether a bot wall stopped a run, and whose it is.
//
// Each part of a run is read on its own, and yields signals: report.go reads what was written
// about the run, route.go where its steps led, shown.go and wording.go its last page, extracted.go
// what it read off the site, and traffic.go its requests. A signal has a weight, which says how much
// it takes to explain it away, and account.go sets that against the run's own account of its failure.
package wall

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	"github.com/latchkey/latchkey/internal/wall/vendors"
	"github.com/latchkey/latchkey/internal/wall/words"
)

// Limits on what is read of a run. Of longer text, the start and the end are read.
const (
	maxHTML     = 32 << 20
	maxText     = 256 << 10 // for each of the summary, error, steps, console and page text
	maxEvidence = 5
)

// A Run is a run that failed, or is still going on.
type Run struct {
	Ongoing                    bool
	Summary, Error             string
	Steps, Console, Extracted  []string
	URL, Title, PageText, HTML string
	Network                    []Request
}

// A Request is one request and its answer.
type Request struct {
	URL    string
	Status int
	Header http.Header
}

// A Source is a part of a run, by its name in JSON.
type Source string

// The parts of a run.
const (
	InSummary   Source = "summary"
	InError     Source = "error"
	InSteps     Source = "steps"
	InConsole   Source = "console"
	InExtracted Source = "extracted"
	InURL       Source = "url"
	InTitle     Source = "title"
	InPageText  Source = "page_text"
	InHTML      Source = "html"
	InNetwork   Source = "network"
)

// inWords reports whether the source is written about the run, as opposed to met by it.
func (s Source) inWords() bool {
	return s == InSummary || s == InError || s == InSteps || s == InConsole
}

// Evidence is a signal that counted.
type Evidence struct {
	Source  Source
	Excerpt string
}

// A Confidence says what a finding rests on.
type Confidence string

// The levels of confidence, surest first.
const (
	Observed Confidence = "observed"
	Reported Confidence = "reported"
	Inferred Confidence = "inferred"
)

// A Finding is a wall that stopped a run.
type Finding struct {
	Vendor     *vendors.Vendor
	Confidence Confidence
	Evidence   []Evidence // strongest first
}

// A weight says when a signal counts.
type weight uint8

const (
	loaded   weight = iota // never; it names the vendor of a wall that other signals prove
	named                  // never; it names that vendor more surely
	possible               // if the run stalled
	likely                 // unless the run tells of another failure, or denies the wall
	probable               // unless the run tells of a defect, or denies the wall
	strong                 // the same; from here on, healthy pages do not show the signal
	served                 // unless the run says that it was passed
	certain                // always
)

type signal struct {
	weight      weight
	vendor      *vendors.Vendor // nil when unknown
	source      Source
	line, focus string // what to quote, and the part of it that matters
}

// counts reports whether the signal can prove a wall, as opposed to only naming its vendor.
func (s signal) counts() bool { return s.weight > named }

// An analysis collects what the parts of one run show.
type analysis struct {
	known       *vendors.Set
	scanner     words.Scanner
	signals     []signal
	account     account
	ending      ending
	idlePuzzles map[*vendors.Vendor]bool // the page shows the vendor's puzzle hidden or solved
}

// A Finder looks for the walls of a set of vendors. It is safe for concurrent use.
type Finder struct {
	known      func() *vendors.Set
	vocabulary *words.Vocabulary
}

// NewFinder returns a Finder for the known vendors and a user's own. It loads nothing until it is used.
func NewFinder(own ...*vendors.Vendor) *Finder {
	return &Finder{sync.OnceValue(func() *vendors.Set { return vendors.NewSet(own...) }), words.NewVocabulary(own...)}
}

// Find reports whether a wall stopped the run.
func (f *Finder) Find(run Run) (Finding, bool) {
	q := analysis{
		known:       f.known(),
		scanner:     words.Scanner{Vocabulary: f.vocabulary},
		account:     account{ongoing: run.Ongoing, passed: map[*vendors.Vendor]bool{}},
		idlePuzzles: map[*vendors.Vendor]bool{},
	}
	q.readLastPage(run)
	q.readReport(run)
	q.readTraffic(run.Network, run.URL)

	slices.SortStableFunc(q.signals, func(a, b signal) int { return cmp.Compare(b.weight, a.weight) })
	counted := slices.DeleteFunc(slices.Clone(q.signals), func(s signal) bool { return !q.account.allows(s) })
	if len(counted) == 0 {
		return Finding{}, false
	}
	found := Finding{Vendor: vendors.ByID(vendors.Generic), Confidence: confidenceOf(counted)}
	if byVendor, ok := q.pickVendor(counted); ok {
		found.Vendor = byVendor.vendor
		if !slices.Contains(counted[:min(len(counted), maxEvidence)], byVendor) {
			counted = slices.Insert(counted, 1, byVendor)
		}
	}
	found.Evidence = quote(counted[:min(len(counted), maxEvidence)], newQuoter(cookies(run.Network)))
	return found, true
}

// confidenceOf returns the surest level that any of the signals reaches.
func confidenceOf(counted []signal) Confidence {
	level := Inferred
	for _, s := range counted {
		if s.source.inWords() {
			level = Reported
		} else if s.weight >= strong {
			return Observed
		}
	}
	return level
}

func (q *analysis) add(s signal) {
	if s.vendor != nil && s.vendor.ID == vendors.Generic {
		s.vendor = nil
	}
	q.signals = append(q.signals, s)
}

// pickVendor picks the signal that names the vendor: a wall's owner before a widget, and a signal that
// counted before one that did not.
func (q *analysis) pickVendor(counted []signal) (signal, bool) {
	for _, pick := range []struct {
		among  []signal
		widget bool
	}{{counted, false}, {counted, true}, {q.signals, true}} {
		for _, s := range pick.among {
			if s.vendor != nil && s.vendor.Widget == pick.widget {
				return s, true
			}
		}
	}
	return signal{}, false
}

func quote(signals []signal, q *quoter) []Evidence {
	var evidence []Evidence
	for _, s := range signals {
		if e := (Evidence{s.source, q.around(s.line, s.focus)}); !slices.Contains(evidence, e) {
			evidence = append(evidence, e)
		}
	}
	return evidence
}
