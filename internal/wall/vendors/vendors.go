// Package vendors is the table of CAPTCHA and bot-wall providers: what each is called, the marks
// it leaves in traffic and markup, and what a site's owner can do about it. Adding a provider is
// adding a row to table.go.
package vendors

import (
	"slices"
	"sync"
)

// Generic is the ID of the row that stands for every vendor not in the table.
const Generic = "generic"

// A Vendor is one provider.
type Vendor struct {
	ID, Name string
	Advice   string
	Docs     string // the page that the advice rests on
	TestKeys []TestKey

	// Widget is set for a product that sits inside somebody else's page, healthy forms included.
	// The other vendors own their wall, and outrank a widget inside it.
	Widget bool
	// OnForms is the ID of the widget that the vendor's name stands for on a page with a form.
	OnForms string

	// How prose names the vendor, in the pattern language of package words.
	Names    string // always mean the wall
	Homonyms string // mean the wall unless the text is about something else
	Brands   string // mean the wall only beside a word such as "challenge"

	// A user's own vendor has plain text in place of those patterns.
	OwnNames   []string // what reports call it
	OwnPhrases []string // what its wall says

	Headers  []Header
	URLs     []URL
	Elements []Element
	Scripts  []Script
}

// A TestKey is a site key that a vendor publishes for tests, with its secret.
type TestKey struct{ SiteKey, Secret, Effect string }

// A Role says what a mark proves.
type Role uint8

// The roles of a mark.
const (
	Passive Role = iota + 1 // the vendor is in use, as on any healthy page
	Idle                    // a widget is shown: a wall only on a page that holds nothing else
	Lone                    // a sensor script: a wall only on a page with nothing else, or with status 428 or 429
	Gate                    // a challenge's script: like Lone, and a wall on a page with a few words too
	Frame                   // a puzzle's frame, which is also loaded hidden ahead of need
	Served                  // a challenge was served
	Solved                  // an answer was handed in
)

// A Header is a response header that marks a served challenge.
type Header struct {
	Name     string
	Value    string // contained in the value, in lower case; empty for any
	Statuses []int  // empty for any
}

// A URL matches addresses that are requested, framed, posted to or quoted. Empty fields match all.
type URL struct {
	Host  string // the host or a parent domain
	Path  string // contained in the path and fragment
	Param string // begins the name of a query parameter
	Role  Role
}

// An Element matches a shown element, or a hidden input, by its tag, id, name or one of its classes.
type Element struct {
	Name   string
	States []string // if set, its value or state attribute must be one of these
	Role   Role
}

// A Script is text near the start of a vendor's inline challenge bootstrap or JSON refusal,
// written without blanks.
type Script string

// All returns every vendor, the generic one last. Callers must not change the rows.
var All = sync.OnceValue(table)

// ByID returns the vendor with that ID, or nil.
func ByID(id string) *Vendor {
	i := slices.IndexFunc(All(), func(v *Vendor) bool { return v.ID == id })
	if i < 0 {
		return nil
	}
	return All()[i]
}

// A Mark is a rule that matched.
type Mark struct {
	Vendor *Vendor
	Role   Role
	Text   string // the rule's own text, which holds nothing from the input
}
