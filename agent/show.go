package agent

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/totp"
)

const (
	newKeyName = "NEW_TOTP"
	// maxNewKeys is how many keys a run stores. A page that shows more has them masked, and no more.
	maxNewKeys = 100
)

// enrolled is the record of the 2FA keys that pages have shown.
type enrolled struct {
	mu    sync.Mutex
	count int
}

// Show returns what the model may be told of a result, an error or a page. Every secret is masked,
// and so are the emailed codes and links that the run has read. If the text shows a 2FA key, it is
// stored as by [Run.Enrol], whose note is added at the end.
func (r *Run) Show(result string) string { return r.state().show(result) }

func (r *run) show(text string) string {
	note := r.enrol(text)
	text = r.store.Scrubber().String(text)
	if note == "" {
		return text
	}
	return text + "\n\n" + note
}

// maskAsPagesShow also masks each secret as a page's text or a snapshot has it: with one space for any
// run of blanks, and without soft hyphens and zero-width spaces.
func (r *run) maskAsPagesShow() {
	invisible := strings.NewReplacer("\u00ad", "", "\u200b", "")
	for _, info := range r.store.List() {
		if value, ok := r.store.Get(info.Name); ok {
			r.store.Scrubber().Add(strings.Join(strings.Fields(invisible.Replace(value.Reveal())), " "))
		}
	}
}

// Enrol stores the 2FA keys that page shows, so that they are masked from then on. A key is an otpauth
// URI, or base32 text near words that speak of setting up an authenticator. The first is named
// NEW_TOTP, the next NEW_TOTP_2, and none replaces a secret. The note tells the model the placeholder,
// and is empty when there is no key.
//
// [Run.Show] calls Enrol. Call it yourself for what reaches the model by another way, such as a file,
// or the URI in a QR code.
func (r *Run) Enrol(page string) (note string) { return r.state().enrol(page) }

func (r *run) enrol(page string) string {
	found := credential.FindSetupKeys(page)
	if len(found) == 0 {
		return ""
	}
	r.enrolled.mu.Lock()
	defer r.enrolled.mu.Unlock()
	var placeholders []string
	for _, shown := range found {
		name := r.storeKey(shown)
		r.store.Scrubber().Add(shown.Spellings...)
		if name != "" && !slices.Contains(placeholders, secretPlaceholder(name)) {
			placeholders = append(placeholders, secretPlaceholder(name))
		}
	}
	switch len(placeholders) {
	case 0:
		return ""
	case 1:
		return "The authenticator key shown here has been stored and hidden. Whenever this site asks for " +
			"the code from the authenticator app, type " + placeholders[0] + "."
	default:
		return "The authenticator keys shown here have been stored and hidden. To enter the code of one, " +
			"type its placeholder: " + strings.Join(placeholders, ", ") + "."
	}
}

// storeKey returns the name of a key, which it stores if it is new. It returns "" for text that makes
// no codes or is another kind of secret.
func (r *run) storeKey(shown credential.SetupKey) string {
	key, err := totp.Parse(shown.Text)
	if err != nil || r.enrolled.count == maxNewKeys {
		return ""
	}
	taken := map[string]bool{}
	for _, info := range r.store.List() {
		if have, ok := r.store.TOTPKey(info.Name); ok && have.Equal(key) {
			return info.Name
		}
		taken[info.Name] = true
	}
	// Bare text that is masked already is a password, or the key of a URI that says more about it.
	if !shown.IsURI && r.store.Scrubber().String(shown.Text) == scrub.Mask {
		return ""
	}
	name := newKeyName
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", newKeyName, n)
	}
	if r.store.SetTOTP(name, shown.Text) != nil {
		return ""
	}
	r.enrolled.count++
	if r.keepKey != nil {
		r.keepKey(name, key)
	}
	return name
}

// Wall is [captcha.Detect], with no secret in the block's text. To ask about the page that the model
// is looking at, and not about a run that has failed, set the field Ongoing. Tell the model the
// block's Error, and do not retry.
func (r *Run) Wall(run captcha.Run) (*captcha.Block, bool) {
	block, blocked := captcha.Detect(run)
	if !blocked {
		return nil, false
	}
	// An excerpt may cut a secret short, so the evidence is taken again from the masked run.
	block.Evidence = nil
	if again, ok := captcha.Detect(r.state().maskRun(run)); ok {
		for _, evidence := range again.Evidence {
			evidence.Excerpt = r.state().store.Scrubber().String(evidence.Excerpt) // it may quote a header
			block.Evidence = append(block.Evidence, evidence)
		}
	}
	return block, true
}

// maskRun returns a copy of run with its texts masked.
func (r *run) maskRun(run captcha.Run) captcha.Run {
	mask := func(text string) string {
		r.enrol(text)
		return r.store.Scrubber().String(text)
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
