package words

// judge says what the clause says of one wall in it.
func (c clause) judge(s span) Stance {
	switch {
	case c.supposes(s):
		return Supposed
	case c.isSubject(s):
		return Subject
	}
	stance := c.asserts(s)
	if c.has(Hedge) {
		stance = min(stance, Seen)
	}
	if c.has(Unable | Stall) {
		return stance
	}
	word := c[s.first].Quoted && c[s.last].Closed && c[s.first].Is(Wall) && s.vendor == nil // typed "captcha"
	topic, defect := c.has(Topic), c.has(Defect)
	if stance == Named && (word || topic || defect) || stance >= Seen && topic && (defect || c[s.last].Closed) && !c.has(Stop|Cause) {
		return Subject
	}
	return stance
}

// asserts goes by the nearest verb, unless a farther one says more.
func (c clause) asserts(s span) Stance {
	if stance, ok := c.denial(s); ok {
		return stance
	}
	stance := Named
	for _, i := range c.verbsNear(s) {
		if said := c.says(i); stance == Named || stance == Seen && c.saysMore(s, i, said) {
			stance = said
		}
	}
	return stance
}

// saysMore reports whether the verb at i tells what became of a wall that a nearer verb only saw.
func (c clause) saysMore(s span, i int, said Stance) bool {
	if said == Cleared {
		return i > s.last || c.distanceTo(s, i) == 0
	}
	return said == Blocking && c[i].Is(Stop|Solve|Passed)
}

// supposes reports whether the wall stands in an instruction, a condition or an expectation.
func (c clause) supposes(s span) bool {
	if c[:s.first].has(If) || c[s.last+1:].has(IfAfter) || c.isOrder() {
		return true
	}
	for i, t := range c {
		if t.Is(Expect) && c.distanceTo(s, i) <= 1 && !c.has(Unable|Cause) {
			return true
		}
	}
	return false
}

// isOrder reports whether the clause is an instruction: "Confirm the order", not "Confirm button is covered".
func (c clause) isOrder() bool {
	if c[0].Is(And | But) {
		c = c[1:]
	}
	if len(c) == 0 || !c[0].Is(Order) {
		return false
	}
	return c[0].Is(Not) || len(c) == 1 || c[1].Is(smallWords|nameWords) || !c[1:].has(Stop|Cause|Fail)
}

// isSubject reports whether the wall's name only qualifies another noun: "the captcha settings",
// "an article about captchas".
func (c clause) isSubject(s span) bool {
	for i := s.last + 1; i < len(c) && i <= s.last+2; i++ {
		if c[i].Is(Part) {
			// "due to a captcha script error", "the captcha section could not be completed"
			blamed := c[:s.first].has(Cause|Bar) || c.has(Unable) && c.has(Passed)
			return c[i].Is(Topic) || !blamed
		}
		if c[i].Class != 0 && !c[i].Is(Field|Possessive) {
			break
		}
	}
	tied := false
	for i := s.first - 1; i >= 0 && i >= s.first-7 && (!c[i].Is(verbs) || c[i].Quoted && c[s.last].Closed); i-- {
		tied = tied || c[i].Is(Of) || c[i+1].Quoted
		if c[i].Is(Part) && !c.negated(i) && (tied || i == s.first-1 && !c.has(Stop|Shown)) {
			return true
		}
	}
	return false
}
