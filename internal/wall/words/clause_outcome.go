package words

// tellsOfStall reports whether the clause tells of a failure that a wall would explain: "could not
// sign in", "the dashboard never appeared".
func (c clause) tellsOfStall() bool {
	for i, t := range c {
		switch {
		case t.Is(Stall | Unable),
			t.Is(Goal|Solve|Passed) && c.negated(i),
			t.Is(Shown) && c.negated(i) && Classes(c)&(nameWords|Goal) == Goal,
			t.Is(Fail) && c[max(i-2, 0):min(i+3, len(c))].has(Goal):
			return true
		}
	}
	return false
}

// tellsOfDefect reports whether it tells of a failure that a wall would not explain: "the total is wrong".
func (c clause) tellsOfDefect() bool {
	for i, t := range c {
		if t.Is(Defect) && !c.negated(i) && (!t.Is(Fail) || !c.has(nameWords)) {
			return true
		}
	}
	return false
}

// tellsOfProgress reports whether it tells of getting further: "the sign-in succeeded".
func (c clause) tellsOfProgress() bool {
	return (c.has(Onward) || c.has(Goal) && c.has(Passed|Able)) &&
		!c.has(Not|NotAfter|Unable|Need|If|Expect|Fail|Stall|Check|Medium) && !c[0].Is(Able|Earlier|Or)
}

// tellsOfOtherFailure reports whether it turns to something else that went wrong: "The menu is empty".
func (c clause) tellsOfOtherFailure() bool {
	return (c[0].Pause >= Colon || c[0].Is(But)) && c.distance(-1, len(c)) >= 2 &&
		c.has(Fail|Not|NotAfter) && !c.has(So|Stop|Need|Solve|Pronoun|Check)
}
