package captcha

import (
	"cmp"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/latchkey/latchkey/internal/wall"
)

// A Status is how a run ended. Letter case does not matter, and any status other than [Passed],
// "pass", "ok", "success" and "skipped" counts as failed, the empty one included.
type Status string

// The ways a run can end.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Errored Status = "error"
)

func (s Status) failed() bool {
	switch Status(strings.ToLower(strings.TrimSpace(string(s)))) {
	case Passed, "pass", "ok", "success", "skipped":
		return false
	default:
		return true
	}
}

// A Run is what is known of one test run. Every field is optional.
type Run struct {
	Status   Status    `json:"status"`
	Summary  string    `json:"summary"`   // what the agent or the tester concluded
	Error    string    `json:"error"`     // the driver's or the assertion's message
	Steps    []string  `json:"steps"`     // oldest first
	Console  []string  `json:"console"`   // the browser's console, oldest first
	PageText string    `json:"page_text"` // the last page's visible text, or an accessibility snapshot
	HTML     string    `json:"html"`      // the last page
	Network  []Request `json:"network"`   // oldest first: a later answer can clear a challenge

	URL   string `json:"url,omitempty"`   // of the last page
	Title string `json:"title,omitempty"` // of the last page; not needed beside HTML

	// Extracted is text that the agent read off the site, oldest first. It is the site speaking, so
	// it is never judged as the run's own report, not even where the summary or a step repeats it.
	Extracted []string `json:"extracted,omitempty"`

	// Ongoing says that the run has not failed: the question is whether a wall stands in its way at
	// this moment. Signs that healthy pages have too do not count then, so no block is [Inferred].
	Ongoing bool `json:"ongoing,omitempty"`
}

// A Request is an entry in a run's network log.
type Request struct {
	URL    string      `json:"url"`
	Status int         `json:"status"` // zero when no answer came
	Header http.Header `json:"header"` // of the response; names in any case
}

// Detect reports whether a CAPTCHA or bot wall is what stopped the run. A run that passed is never
// blocked, nor is one that left its wall behind and went on to ordinary pages. The run is not changed.
//
// Time is linear in the input. Detect reads the first 32 MiB of HTML, the whole network log, and
// the first and last 128 KiB of each other field.
func Detect(run Run) (*Block, bool) { return new(Detector).Detect(run) }

// Detect is like the function [Detect], and knows the detector's own providers too.
func (d *Detector) Detect(run Run) (*Block, bool) {
	if !run.Status.failed() {
		return nil, false
	}
	network := make([]wall.Request, len(run.Network))
	for i, r := range run.Network {
		network[i] = wall.Request(r)
	}
	pageText, _ := unicode.UTF8BOM.NewDecoder().String(run.PageText) // it mends bad UTF-8, and cannot fail
	found, ok := cmp.Or(d.finder, defaultFinder).Find(wall.Run{
		Ongoing: run.Ongoing, Summary: run.Summary, Error: run.Error,
		Steps: run.Steps, Console: run.Console, Extracted: run.Extracted,
		URL: run.URL, Title: run.Title, PageText: pageText, HTML: run.HTML, Network: network,
	})
	if !ok {
		return nil, false
	}
	block := &Block{Provider: newProvider(found.Vendor), Confidence: Confidence(found.Confidence)}
	for _, e := range found.Evidence {
		block.Evidence = append(block.Evidence, Evidence{Source: string(e.Source), Excerpt: e.Excerpt})
	}
	return block, true
}
