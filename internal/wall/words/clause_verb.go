package words

import "slices"

const (
	// verbs are the terms that say something of a wall.
	verbs = Shown | Stop | Cause | Fail | Need | Solve | Passed | Absent |
		Unrelated | Again
	// negatable terms use up a negation: "did not load" denies nothing after "load".
	negatable = verbs | Goal | Stall | Defect
)

// verbsNear lists the verbs that may speak of the wall, nearest first, and a following one before
// a preceding one.
func (c clause) verbsNear(s span) []int {
	var near []int
	for i, t := range slices.Backward(c) {
		limit := 2
		if t.Is(Stop | Cause | Shown | Unrelated) {
			limit = 5
		}
		if t.Is(verbs) && (i < s.first || i > s.last) && c.distanceTo(s, i) <= limit {
			near = append(near, i)
		}
	}
	slices.SortStableFunc(near, func(a, b int) int { return c.distanceTo(s, a) - c.distanceTo(s, b) })
	return near
}

// says returns what the verb at i says of the wall that it speaks of.
func (c clause) says(i int) Stance {
	t, negated := c[i], c.negated(i)
	switch {
	case t.Is(Unrelated):
		return Denied
	case t.Is(Solve | Passed):
		return c.saysOfSolving(i)
	case t.Is(Absent):
		if negated {
			return Blocking
		}
		if g := c.modifier(i); g >= 0 && c[g].Is(Need) {
			return Seen // "must be disabled"
		}
		return Denied
	case negated && t.Is(Try):
		return Seen
	case negated:
		return Denied
	case t.Is(Stop | Cause | Fail | Again):
		return Blocking
	}
	return Seen
}

// saysOfSolving tells a wall that was passed from one that had to be, or could not be.
func (c clause) saysOfSolving(i int) Stance {
	g := c.modifier(i)
	switch {
	case g >= 0 && c[g].Is(Without):
		if g == 0 || c.hindered(g) {
			return Blocking
		}
		return Denied
	case g >= 0 && c[g].Is(Need):
		if c.has(Try | Unable) {
			return Blocking
		}
		if c.negated(g) {
			return Denied // "did not have to solve"
		}
		return Seen // "had to solve" leaves open how that went
	case c.negated(i),
		c[0].Is(Not) && c[0].Is(Or),                          // "nor did waiting clear it"
		c[len(c)-1].Is(Need) && c.distance(i, len(c)-1) == 0: // "gelöst werden muss"
		return Blocking
	case c[i].Is(Passed), g >= 0 && c[g].Is(Able), i+1 < len(c) && c[i+1].Is(Able):
		return Cleared
	}
	return Named
}

// modifier returns the nearest term before i that changes the sense of a verb there, or -1.
func (c clause) modifier(i int) int {
	for j := i - 1; j >= 0 && c.distanceSkipping(j, i, nameWords) <= 2; j-- {
		if c[j].Is(Need|Without|Able|Unable|negatable) && !c[j].Is(Filler) {
			return j
		}
	}
	return -1
}
