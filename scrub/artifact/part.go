package artifact

import (
	"cmp"
	"strings"
)

// A part is a file or something inside one, with what was found in it.
type part struct {
	name     string // its extension tells what kind of text it is
	label    string // what a report calls it; empty if it goes by the name of the part around it
	embedded bool   // it is base64 inside a text
	inOffice bool   // it is a member of a workbook, a document or the like
	format   format

	tally
	members map[int]*part    // by index; only those with something to say
	sums    map[Reason]*part // the members to which addEmbedded adds
}

// A tally is what was found in a part, not counting its members.
type tally struct {
	maskable   int  // secrets that a rewrite masks, those in the names of members included
	unmaskable int  // secrets that a rewrite leaves
	frames     int  // screen frames that a rewrite drops
	pictures   bool // a rewrite blanks embedded images, or drops the events that tell of frames
	mixed      bool // it is UTF-16 only in places
	reason     Reason
}

// newMember returns the part for a member of p.
func (p *part) newMember(m member) *part {
	return &part{name: cmp.Or(m.name, strings.TrimSuffix(p.name, ".gz")), label: m.name}
}

// keep makes member one of the members of p, if there is something to say of it.
func (p *part) keep(index int, member *part) bool {
	if member.tally == (tally{}) && len(member.members) == 0 {
		return false
	}
	if p.members == nil {
		p.members = map[int]*part{}
	}
	p.members[index] = member
	return true
}

// addEmbedded makes what was found in some base64 a member of p, the text around it. All that is no
// archive is added up, so that the thousands of bodies in a HAR take one line of a report.
func (p *part) addEmbedded(body *part) {
	if sum := p.sums[body.reason]; sum != nil && len(body.members) == 0 {
		sum.maskable += body.maskable
		sum.unmaskable += body.unmaskable
		sum.pictures = sum.pictures || body.pictures
		return
	}
	if p.keep(len(p.members), body) {
		if p.sums == nil {
			p.sums = map[Reason]*part{}
		}
		p.sums[body.reason] = body
	}
}

// needsRewrite reports whether a rewrite would change p, and may. It is false for nil.
func (p *part) needsRewrite() bool {
	if p == nil || p.reason == Damaged || p.reason == Protected || p.reason == Unfaithful {
		return false
	}
	for _, member := range p.members {
		if member.needsRewrite() {
			return true
		}
	}
	return p.maskable > 0 || p.frames > 0 || p.pictures
}

// secrets returns how many there are in p, and in all that is inside it.
func (p *part) secrets() int {
	n := p.maskable + p.unmaskable
	for _, member := range p.members {
		n += member.secrets()
	}
	return n
}

// forbid gives the reason why p must not be rewritten, if it would be.
func (p *part) forbid(reason Reason) {
	if p.needsRewrite() {
		p.reason = reason
	}
}
