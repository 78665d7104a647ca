package words

import "iter"

// A clause is the terms between two pauses or conjunctions.
type clause []Term

const (
	// maxTerms cuts a clause that never pauses, which keeps the time linear.
	maxTerms = 64

	wallWords = Wall | Label | Demand | Puzzle
	nameWords = wallWords | Homonym | Brand | Title
	// smallWords add no distance between the terms around them.
	smallWords = Filler | Article | Pronoun | Of | And | But | Check |
		Not | NotAfter | Able
)

// has reports whether any term has any of the classes.
func (c clause) has(classes Class) bool { return Classes(c)&classes != 0 }

func clauses(terms []Term) iter.Seq[clause] {
	return func(yield func(clause) bool) {
		start := 0
		for i := 1; i <= len(terms); i++ {
			if i < len(terms) && i-start < maxTerms && !breaksAt(terms, i) {
				continue
			}
			if !yield(terms[start:i]) {
				return
			}
			start = i
		}
	}
}

func breaksAt(terms []Term, i int) bool {
	t, prev := terms[i], terms[i-1]
	switch {
	case t.Pause == FullStop:
		return true
	case t.Pause == Colon:
		// "Imperva (Incapsula) bot check" is one name.
		return !prev.Is(nameWords) || !t.Is(nameWords|Check)
	case t.Pause == NoPause && t.Is(And) && t.Is(Filler):
		// Without its accent, "is" reads as "and" in Italian and Portuguese.
		return !prev.Is(Not) && i+1 < len(terms) && terms[i+1].Is(Article|Not)
	case t.Pause == Comma, t.Is(And):
		return !prev.Is(And|But) && !continuesList(terms, i)
	}
	return t.Is(But) && !prev.Is(And|But|Not)
}

// continuesList reports whether the comma or "or" at i only adds an item, as in "no login error,
// captcha or bot wall", so that the list shares one verb and one negation.
func continuesList(terms clause, i int) bool {
	rest := terms[i:min(i+4, len(terms))]
	for j, t := range rest {
		if t.Is(nameWords) {
			afterName := terms[i-1].Is(nameWords | Check)
			bare := !rest[:j].has(Article)
			goesOn := i+j+1 < len(terms) && terms[i+j+1].Is(And)
			return afterName && (bare || terms[i].Pause == NoPause) || bare && (goesOn || terms[i].Is(Or))
		}
		if !t.Is(And | Article | Filler) {
			break
		}
	}
	return false
}

// distance counts the words of substance between two terms.
func (c clause) distance(i, j int) int { return c.distanceSkipping(i, j, 0) }

// distanceSkipping is distance that leaves out further classes. The term at i comes first.
func (c clause) distanceSkipping(i, j int, skip Class) int {
	n := 0
	for k := i + 1; k < j; k++ {
		if !c[k].Is(smallWords | skip) {
			n++
		}
	}
	return n
}

func (c clause) distanceTo(s span, i int) int {
	if i < s.first {
		return c.distance(i, s.first)
	}
	return c.distance(s.last, i)
}
