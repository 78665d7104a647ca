package words

import (
	"slices"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// A Stance is what a text says of a wall that it mentions.
type Stance uint8

// The stances. Those from Named on speak for a wall, ever more strongly.
const (
	Supposed Stance = iota + 1 // in an instruction, a condition or an expectation
	Subject                    // as the thing under test
	Denied                     // it was not there, or played no part
	Cleared                    // it was there, and the run went on
	Named                      // nothing is said of it
	Seen                       // it was there
	Blocking                   // it stopped the run, failed or stayed unsolved
)

// A Mention is one place where a text speaks of a wall.
type Mention struct {
	Stance Stance
	Vendor *vendors.Vendor // nil when none is named
	Line   int             // counts the calls to Read, from 0
	Start  int             // byte offsets in that line
	End    int

	Incidental bool  // only named, or told of as a detail: "the form has a captcha"
	Overtaken  bool  // a success follows, or a failure of another kind
	clause     Class // the classes in its clause
}

// A Reader reads the lines of one text in order, since a later clause can take back an earlier
// one. Its zero value is ready.
type Reader struct {
	Mentions []Mention
	Stalled  bool // the text tells of a failure that a wall would explain
	Defect   bool // it tells of a failure that a wall would not explain
	Lapsed   bool // it tells of a task that failed on its merits
	Onward   int  // the last line that tells of being on an ordinary page, or 0
	Words    int  // how many terms it has, apart from those of grammar

	lines int
	since int // clauses since the last mention
}

// reach is how many clauses after a mention an "it" can still mean the wall.
const reach = 3

// Read judges the next line.
func (r *Reader) Read(terms []Term) {
	in := contextOf(terms)
	var before clause
	for c := range clauses(terms) {
		r.Stalled = r.Stalled || c.tellsOfStall()
		r.Defect = r.Defect || c.tellsOfDefect()
		r.Lapsed = r.Lapsed || c.has(Lapse) && !c.has(nameWords)
		if c.has(Onward) && c.tellsOfProgress() {
			r.Onward = r.lines
		}
		r.Words += c.distance(-1, len(c))
		r.since++
		found := c.mentions(in)
		for _, m := range found {
			stance := c.inherit(c.judge(m), before)
			r.Mentions = append(r.Mentions, Mention{
				Stance: stance, Vendor: m.vendor, Line: r.lines, Start: c[m.first].Start, End: c[m.last].End,
				Incidental: stance == Named || stance == Seen && c.has(Incidental) && !c[0].Is(Earlier),
				clause:     Classes(c),
			})
			r.since = 0
		}
		if len(found) == 0 && len(r.Mentions) > 0 {
			r.followUp(c, &r.Mentions[len(r.Mentions)-1])
		}
		before = c
	}
	r.lines++
}

// followUp applies a clause that names no wall to the last one that was named.
func (r *Reader) followUp(c clause, last *Mention) {
	switch isValue := len(c) == 1 && c[0].Is(None) && c[0].Pause == Colon; {
	case r.since > reach, isValue && r.since > 1: // the value of something else: "click id: 0"
	case c.contradicts(last.clause):
		last.Stance = Blocking
	case isValue:
		last.Stance = Denied // "blocked by captcha: no"
	default:
		last.Stance = c.revise(last.Stance)
	}
	if r.since == 1 && last.Vendor == nil {
		last.Vendor = c.addedVendor()
	}
	switch {
	case c.tellsOfDefect(), c.tellsOfProgress():
		last.Overtaken = true
	case c.tellsOfStall():
		last.Overtaken = false
	case last.Incidental && c.tellsOfOtherFailure():
		last.Overtaken = true
	}
}

// Standing returns the mentions that speak for a wall and that no later one takes back.
func (r *Reader) Standing() []Mention {
	var standing []Mention
	passed := map[*vendors.Vendor]bool{}
	deniedIn := map[*vendors.Vendor]int{} // the line of the next denial
	for _, m := range slices.Backward(r.Mentions) {
		line, denied := deniedIn[m.Vendor]
		denied = denied && (line > m.Line || m.clause&(Hedge|Need) != 0) // it was claimed or asked for
		cleared := passed[m.Vendor] || m.Stance != Blocking && (denied || passed[nil] || m.Vendor == nil && len(passed) > 0)
		switch {
		case m.Stance == Cleared:
			passed[m.Vendor] = true
		case m.Stance == Denied:
			deniedIn[m.Vendor] = m.Line
		case m.Stance >= Named && !cleared:
			standing = append(standing, m)
		}
	}
	slices.Reverse(standing)
	return standing
}
