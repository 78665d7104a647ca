package words

import (
	"cmp"
	"slices"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// A span is the terms of a clause, from first to last, that name one wall.
type span struct {
	first, last int
	vendor      *vendors.Vendor
}

// A lineContext is what a whole line says that helps to judge an ambiguous name in it.
type lineContext struct {
	has       Class // every class in the line
	suspect   bool  // the line speaks of a vendor or of bots, and names no wall outright
	described bool  // it tells of being set a puzzle, and names none
	brand     *vendors.Vendor
}

func contextOf(line clause) lineContext {
	in := lineContext{has: Classes(line)}
	for c := range clauses(line) {
		if len(c.mentions(in)) > 0 {
			return in
		}
	}
	in.suspect = in.has&(Brand|Bots) != 0 && in.has&Elsewhere == 0
	if i := slices.IndexFunc(line, func(t Term) bool { return t.Is(Need) && !t.Is(Try) }); i >= 0 {
		asked := line[i:] // "asked me to pick the photos with a bus"
		in.described = asked.has(Medium) && asked.has(Motif|Trial) && in.has&(Topic|Defect|Elsewhere) == 0
	}
	in.brand = line.firstVendor(Brand)
	return in
}

// mentions finds the walls that the clause names. Names side by side are one: "Cloudflare bot check".
func (c clause) mentions(in lineContext) []span {
	var found []span
	for i := 0; i < len(c); i++ {
		barred := c[i].Is(Bar) && c[i:].has(Bots) && in.has&(Innocent|Defect) == 0 // "closed to bots"
		if len(found) == 0 && (in.suspect && (barred || c[i].Is(Trial)) || in.described && c[i].Is(Medium)) {
			found = append(found, span{i, i, in.brand})
		}
		if !c[i].Is(nameWords) {
			continue
		}
		s := span{first: i, last: i}
		for j := i + 1; j < len(c) && j <= s.last+3 && c[j].Is(nameWords|Check|Filler|Of|Article|And); j++ {
			if c[j].Is(nameWords) || c[j].Is(Check) && j <= s.last+2 && !c[j-1].Is(Article|And) {
				s.last = j
			}
		}
		i = s.last
		if s.vendor = c.vendorOf(s); c.namesWall(s, in) {
			found = append(found, s)
		}
	}
	return found
}

// namesWall sorts out the names that mean other things too.
func (c clause) namesWall(s span, in lineContext) bool {
	own := Classes(c[s.first : s.last+1])
	checked := c[max(s.first-3, 0) : s.last+1].has(Check)
	switch {
	case own&wallWords != 0, own&Brand != 0 && (checked || own&(Title|Homonym) != 0):
		return true
	case own&Brand != 0 && in.has&(Innocent|Defect) != 0:
		return false
	case own&Brand != 0 && s.vendor == nil: // a reason, which may stand anywhere in the line
		return in.has&(Bar|Unable) != 0 && in.has&Topic == 0
	case own&Brand != 0: // not "the Akamai image is blocked"
		return slices.ContainsFunc(c.verbsNear(s), func(i int) bool { return c[i].Is(Bar) && c.distanceTo(s, i) == 0 })
	case own&Homonym != 0:
		other := Elsewhere
		if s.vendor == nil {
			other = Innocent
		}
		return in.has&other == 0 && (checked || slices.ContainsFunc(c.verbsNear(s), func(i int) bool {
			return c[i].Is(Stop|Cause|Solve) || c.distanceTo(s, i) == 0
		}))
	}
	// A title counts when it is given whole: not in "Just a moment, saving".
	t := c[s.first]
	return t.Closed && (checked || in.has&Heading != 0 && (t.Quoted || t.Vendor != nil))
}

// vendorOf prefers a wall's owner to a widget, and takes a brand from elsewhere in the clause when
// the name has none: "Akamai served a bot check".
func (c clause) vendorOf(s span) *vendors.Vendor {
	var vendor *vendors.Vendor
	for _, t := range c[s.first : s.last+1] {
		if t.Vendor != nil && (vendor == nil || vendor.Widget && !t.Vendor.Widget && !t.Is(Brand)) {
			vendor = t.Vendor
		}
	}
	return cmp.Or(vendor, c.firstVendor(Brand|Homonym))
}

// addedVendor returns the vendor that a clause adds to the mention before it: "a bot check (Akamai)".
func (c clause) addedVendor() *vendors.Vendor {
	if c[0].Pause == FullStop {
		return nil
	}
	return c.firstVendor(Brand | Homonym | Sign)
}

func (c clause) firstVendor(classes Class) *vendors.Vendor {
	for _, t := range c {
		if t.Is(classes) && t.Vendor != nil {
			return t.Vendor
		}
	}
	return nil
}
