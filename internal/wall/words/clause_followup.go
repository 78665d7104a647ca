package words

// inherit corrects a stance by the last term of the clause that leads up to this one: "Blocked:
// CAPTCHA", "Expected: a captcha is shown".
func (c clause) inherit(stance Stance, before clause) Stance {
	if len(before) == 0 {
		return stance
	}
	last, colon := len(before)-1, c[0].Pause == Colon
	switch t := before[last]; {
	case t.Is(Topic) && (c[0].Quoted || colon && stance == Named):
		return Subject // toHaveText("Captcha enabled")
	case t.Is(Expect|If) && colon && (stance == Named || stance == Seen && last == 0):
		return Supposed
	case stance != Named:
	case c[0].Is(Or) && before.has(Not|Without):
		return Denied // "I saw no error or a captcha"
	case t.Is(verbs) && colon && !c.has(Pronoun):
		return before.says(last)
	}
	return stance
}

// revise returns the stance on the last wall after a clause that names none, but may speak of it,
// such as "but there was none", "and cleared by itself" or "it came back".
func (c clause) revise(stance Stance) Stance {
	switch {
	case c.has(If):
		return stance // "to see if it goes away"
	case c.has(None) && stance != Blocking && stance != Cleared && c.onlyDenies():
		return Denied
	}
	for i, t := range c {
		switch {
		case t.Is(Again) && !c.negated(i) && stance != Subject && (stance != Denied || c[0].Pause != FullStop):
			return Blocking
		case t.Is(Detour) && !c.has(Not|Unable|Need|Earlier|Check|Medium):
			stance = Cleared
		case t.Is(verbs) && c.speaksOfWall(i):
			pointed := c.has(Pronoun|Check) || c[0].Is(But) && !c[0].Is(So) && stance == Supposed
			stance = revised(stance, c.says(i), t, pointed)
		}
	}
	return stance
}

// revised weighs what a verb says against what was said before. It is pointed if its clause has
// words that point at the wall, such as "it" or "the challenge".
func revised(was, says Stance, verb Term, pointed bool) Stance {
	switch {
	case was == Denied, was == Subject, says == Named,
		was == Seen && says == Denied && !pointed && verb.Is(Shown): // "I met one and saw nothing"
		return was
	case says == Cleared && (was != Blocking || pointed):
		return Cleared
	case says == Denied && was != Cleared && (was != Blocking || verb.Is(Unrelated)):
		return Denied
	case was == Supposed && pointed && says >= Seen && !verb.Is(Need|Solve|Order),
		was >= Named && says > was,
		was == Cleared && pointed && says == Blocking && verb.Is(Solve|Passed):
		return says
	}
	return was
}

// contradicts reports whether an earlier clause expected no wall, and this one says only that it was
// wrong: "It should be off. It isn't", "There should be none. There is".
func (c clause) contradicts(earlier Class) bool {
	if c.distanceSkipping(-1, len(c), None) > 0 || c[len(c)-1].Is(Pronoun|Check) || earlier&Need != 0 {
		return false
	}
	hoped := earlier&(Absent|Solve|Passed) != 0
	if earlier&Not != 0 {
		return !hoped && earlier&(Expect|Hedge) != 0 && len(c) > 1 && !c.has(Not|None)
	}
	return hoped && (c.has(Not) || c[0].Is(None) && c[0].Pause == Colon)
}

// onlyDenies reports whether the clause is no more than "none", "there was none" or "none appeared".
func (c clause) onlyDenies() bool {
	return c.distanceSkipping(-1, len(c), None|Shown) == 0 && (!c.has(Check) || !c[0].Is(Article))
}

// speaksOfWall reports whether the verb at i has the wall for its object, or has neither a subject
// nor an object of its own.
func (c clause) speaksOfWall(i int) bool {
	if i+2 == len(c) && c[i+1].Is(Pronoun) {
		return true // "the site did not show one"
	}
	if c.distanceSkipping(-1, i, Unable|Need|None|Shown) > 0 {
		return false
	}
	if c[i].Is(Stop|Unrelated|Absent) || c[:i].has(Check) {
		return true
	}
	for _, t := range c[i+1:] {
		if !t.Is(Article) || t.Is(Pronoun) {
			return t.Class != 0 && !t.Is(Field|Goal|Part|Defect)
		}
	}
	return true
}
