package words

import "slices"

// denial judges a negation of the name itself: "no captcha", "without a captcha". It reports
// false when there is none.
func (c clause) denial(s span) (Stance, bool) {
	for i := s.first - 1; i >= 0 && c.distance(i, s.first) <= 2; i-- {
		switch t := c[i]; {
		case t.Is(Rather) && c.distance(i, s.first) == 0:
			return Denied, true
		case t.Is(Without):
			if c.hindered(i) {
				return Blocking, true // "cannot continue without the captcha"
			}
			return Denied, true
		case t.Is(Not):
			// The negation is the verb's in "no captcha could be solved" and "did not turn the captcha off".
			removes := func(v int) bool { return v > i && c[v].Is(Solve|Passed|Absent) }
			return Denied, !slices.ContainsFunc(c.verbsNear(s), removes) || c[i:].has(Need)
		case c[i+1].Is(Or), c[i+1].Pause == Comma: // "no login or captcha"
		case t.Is(negatable | Part): // "no test key for the captcha" denies the key
			return Denied, c.deniedAfter(s)
		}
	}
	return Denied, c.deniedAfter(s)
}

// deniedAfter reports whether a bare denial follows the name: "captcha_detected=false".
func (c clause) deniedAfter(s span) bool {
	for i := s.last + 1; i < len(c) && c[i].Is(smallWords|None|Shown); i++ {
		if c[i].Is(None) && (!c[i].Is(Not) || i == len(c)-1) {
			return true
		}
	}
	return false
}

// hindered reports whether the clause, apart from the term at skip, says that something cannot be done.
func (c clause) hindered(skip int) bool {
	for i, t := range c {
		switch {
		case t.Is(Unable),
			i < skip && t.Is(Not|Fail),
			i > skip && t.Is(Goal) && c[skip+1:i].has(Not):
			return true
		}
	}
	return false
}

// negated reports whether a negation applies to the term at i.
func (c clause) negated(i int) bool {
	limit := 2
	if c[i].Is(Cause) {
		limit = 0 // "not because of", but not "did not open because of"
	}
	for j := i - 1; j >= 0 && c.distanceSkipping(j, i, nameWords) <= limit; j-- {
		if c[j].Is(Not) {
			return true
		}
		if c[j].Is(Without | Unable) {
			// "could not see a captcha", but not "cannot test with the captcha enabled"
			return !c[i].Is(Cause|Stop) && (!c[i].Is(Shown) || c.distance(j, i) == 0)
		}
		if c[j].Is(negatable) && (!c[j].Is(Shown) || c[i].Is(Cause)) {
			break
		}
	}
	for j := i + 1; j < len(c) && c.distanceSkipping(i, j, nameWords) == 0 && !c[i].Is(Cause); j++ {
		if c[j].Is(NotAfter) {
			return true
		}
		if c[j].Is(negatable) {
			break
		}
	}
	return false
}
