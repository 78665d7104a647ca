package wall

import (
	"github.com/latchkey/latchkey/internal/wall/vendors"
	"github.com/latchkey/latchkey/internal/wall/words"
)

// An account is what a run's report says of its failure.
type account struct {
	ongoing bool                     // it has not failed, so there is nothing for a doubtful signal to explain
	stalled bool                     // it failed as it would at a wall
	defect  bool                     // it failed as it would not at a wall
	told    bool                     // it says something of substance
	denied  bool                     // there was no wall
	passed  map[*vendors.Vendor]bool // under nil when no vendor was named
}

// noteFailure takes in what one part of the report says went wrong. A driver's error says where the
// run ended and seldom why, and steps also tell of troubles on the way to a wall.
func (a *account) noteFailure(source Source, r *words.Reader, namesWall bool) {
	a.told = a.told || source == InSummary && r.Words >= 2
	a.stalled = a.stalled || r.Stalled && source != InSteps
	a.defect = a.defect || r.Defect && (source != InSteps || !namesWall)
}

// noteDismissals takes in the walls that one part of the report says were passed or not there.
func (a *account) noteDismissals(source Source, mentions []words.Mention) {
	for _, m := range mentions {
		if m.Stance == words.Cleared {
			a.passed[m.Vendor] = true
		}
		a.denied = a.denied || source == InSummary && (m.Stance == words.Denied || m.Stance == words.Subject)
	}
}

// allows reports whether the signal counts, given what the run says of its failure.
func (a *account) allows(s signal) bool {
	passed := a.passed[s.vendor] || a.passed[nil] || s.vendor == nil && len(a.passed) > 0
	if a.ongoing && s.weight < strong {
		return false
	}
	switch s.weight {
	case certain:
		return true
	case served:
		return !passed
	case strong, probable:
		return !passed && !a.denied && !a.defect
	case likely:
		return !passed && !a.denied && !a.defect && (a.stalled || !a.told)
	case possible:
		return !passed && !a.denied && !a.defect && a.stalled
	default:
		return false
	}
}
