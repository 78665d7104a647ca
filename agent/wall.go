package agent

import (
	"cmp"
	"slices"

	"github.com/latchkey/latchkey/captcha"
)

// Wall is [captcha.Detect], or the Detect of [WithDetector], with no secret in the block's text. To ask
// about the page that the model is looking at, and not about a run that has failed, set the field
// Ongoing. Tell the model the block's Error, and do not retry.
func (r *Run) Wall(run captcha.Run) (*captcha.Block, bool) {
	s := r.state()
	detector := cmp.Or(s.detector, new(captcha.Detector))
	block, blocked := detector.Detect(run)
	if !blocked {
		return nil, false
	}
	// An excerpt may cut a secret short, so the evidence is taken again from the masked run.
	block.Evidence = nil
	if again, ok := detector.Detect(s.maskRun(run)); ok && again.Provider.ID == block.Provider.ID {
		for _, evidence := range again.Evidence {
			evidence.Excerpt = s.mask(evidence.Excerpt) // it may quote a header
			block.Evidence = append(block.Evidence, evidence)
		}
	}
	return block, true
}

// maskRun returns a copy of run with its texts masked.
func (r *run) maskRun(run captcha.Run) captcha.Run {
	mask := func(text string) string {
		r.enrol(text)
		return r.mask(text)
	}
	for _, text := range []*string{&run.Summary, &run.Error, &run.PageText, &run.HTML, &run.URL, &run.Title} {
		*text = mask(*text)
	}
	for _, list := range []*[]string{&run.Steps, &run.Console, &run.Extracted} {
		*list = slices.Clone(*list)
		for i, text := range *list {
			(*list)[i] = mask(text)
		}
	}
	run.Network = slices.Clone(run.Network)
	for i, request := range run.Network {
		run.Network[i].URL = mask(request.URL)
	}
	return run
}
