package extract

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// A bystander is a value that is in a mail for another reason than signing in: a host, a date, a
// user's name. These are ruled out by how they are written, before anything is weighed, so that no
// amount of talk about codes can make one the answer.

var (
	endsInHost     = regexp.MustCompile(`(?:[A-Za-z0-9]|\[[0-9A-Fa-f]*:[0-9A-Fa-f:.]+\]):$`)
	startsWithPort = regexp.MustCompile(`^:\d{2,5}\b`)

	// A day or a time, and then a few words: "5 de junio de ", "5th, ", "10:12:33 UTC ".
	endsInDay = regexp.MustCompile(`(?:^|\D)\d\d?[^\s\d:]{0,3}(?: +[^\s\d:]+){0,3} +$`)
	// The rest of a date that starts with its year: "年6月", ". június 5.", " m. birželio 5".
	startsWithDay = regexp.MustCompile(`^(?: ?[年년]|\.?(?: +[^\s\d:]+){0,2} +\d\d?(?:\D|$))`)
	// A date in one token, such as "05-JUN-2026" and "20260605T101233Z".
	wholeDate = regexp.MustCompile(`^(?:\d\d?-?[A-Za-z]{3}-?20\d\d|20\d\d-?[01]\d-?[0-3]\dT\d+Z?)$`)
	// A time and its zone, before a year or an offset: "10:12:33 EST ", "10:12 -".
	endsInTime = regexp.MustCompile(`\d:\d\d(?: [A-Z]{3,4} | ?[A-Z]*[-−])$`)

	startsWithHonorific = regexp.MustCompile(`^ ?(?:様|さま|さん|殿|님|先生|女士|[,，]? ?[您你]好)`)
)

// isHostOrPort reports whether s is either half of "localhost:8000". In "code:4821" it is neither.
func (s *sighting) isHostOrPort() bool {
	const highestPort = "65535"
	isPort := isNumber(s.value) && (len(s.value) < len(highestPort) || len(s.value) == len(highestPort) && s.value <= highestPort)
	return startsWithPort.MatchString(s.right) || isPort && strings.HasSuffix(s.left, ":") && endsInHost.MatchString(s.left) &&
		!s.roleBefore(s.span).Has(anyCode|vocab.Is|vocab.State|vocab.Enter)
}

// isPartOfDate reports whether s is a date, its year or its time zone. Only English months are
// known by name: in any other language, a year is told by the day beside it.
func (s *sighting) isPartOfDate() bool {
	const aboutCode = anyCode | vocab.Enter | vocab.Expiry | action
	switch {
	case len(s.value) == len("2006") && endsInTime.MatchString(s.left[max(0, len(s.left)-len("15:04 CEST ")):]):
		return true
	case !isYear(s.value) && !wholeDate.MatchString(s.value), s.roleBefore(s.span).Has(anyCode | vocab.Is | vocab.Enter):
		return false
	case !isYear(s.value), isMonth(lastWord(strings.TrimRight(s.left, " ,."))):
		return true
	}
	before, after := endsInDay.FindString(s.left), startsWithDay.FindString(s.right)
	return before != "" && !s.roles(span{s.start - len(before), s.start}).Has(aboutCode) ||
		after != "" && !s.roles(span{s.end, s.end + len(after) + 1}).Has(aboutCode|vocab.Is)
}

func isMonth(word string) bool {
	return slices.ContainsFunc([]string{"January", "Jan"}, func(layout string) bool {
		_, err := time.Parse(layout, word)
		return err == nil
	})
}

// isGreeted reports whether s is the name in "Hello qa7tester,". It takes no word list: the name ends
// a short opening that says nothing else.
func (s *sighting) isGreeted() bool {
	const harmless = vocab.Neutral | vocab.English | vocab.Proceed | vocab.Account
	if startsWithHonorific.MatchString(s.right) {
		return true
	}
	opening, next := s.before(s.span, 0), firstRune(strings.TrimLeft(s.right, " "))
	if s.words(opening) > longestGreeting || s.roles(opening).Has(^harmless) || followsColon(s.slice(opening)) {
		return false
	}
	isCalled, hasGreeting := strings.ContainsRune(commas+"!！", next), hasText(s.slice(opening))
	switch {
	case !hasGreeting:
		return isCalled && !hasText(s.right) && s.couldBeName() && !followsColon(s.slice(s.leadIn))
	case isNumber(s.value):
		return isCalled && !hasText(s.right)
	}
	return isCalled || endsClause(s.right) && s.couldBeName() && (!s.isEmphasised() || s.opensMail(s.span))
}

// isCalledUser reports whether the words before s call it an account or a user, or treat it as
// one: "user patlee77", "Login: patlee77", "a new password for patlee77", "@patlee77".
func (s *sighting) isCalledUser() bool {
	const longestLabel = 3 // words
	lead, before := s.before(s.span, 0), s.roleBefore(s.span)
	switch {
	case lastRune(s.left) == '@':
		return true
	case isNumber(s.value) || !hasText(s.slice(lead)):
		return false
	case followsColon(s.slice(lead)) || before.Has(vocab.Is):
		said := s.roles(lead)
		return said.Has(vocab.Account|vocab.Login) && !said.Has(anyCode|vocab.Once|vocab.Enter|approval) &&
			(said.Has(vocab.Account) && s.couldBeName() || s.words(lead) <= longestLabel)
	}
	return before.Has(vocab.Account|vocab.Preposition) && !strings.ContainsAny(s.left[max(0, len(s.left)-len("，")):], commas+"-") ||
		slices.Contains([]string{"for", "as"}, strings.ToLower(lastWord(strings.TrimRight(s.left, ` "'“*`))))
}

// isCalledUserAfter reports whether s is the name in "Enter patlee77 as your user name".
func (s *sighting) isCalledUserAfter() bool {
	const farthest = 2 // words
	hit, ok := s.first(vocab.Account, s.after(s.span, 0))
	return ok && (strings.HasPrefix(s.right, " as ") || s.roleAfter(s.span).Has(vocab.Is)) &&
		s.words(span{s.end, hit.Start}) <= farthest && !s.roles(s.ownSentence()).Has(vocab.Code|vocab.Number)
}

// findNames returns the parts of the recipients' addresses, and each value that is somebody's name
// at one of its sightings, in lower case.
func findNames(to []string, all []sighting) map[string]bool {
	names := map[string]bool{}
	for _, separators := range []string{"@,", "@,+", "@,+.", "@,+.-_"} {
		isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
		for part := range strings.FieldsFuncSeq(strings.ToLower(strings.Join(to, ",")), isSeparator) {
			names[part] = true
		}
	}
	for i := range all {
		if s := &all[i]; s.isGreeted() || s.isCalledUser() || s.isCalledUserAfter() {
			names[strings.ToLower(s.value)] = true
		}
	}
	return names
}

// isSpent reports whether the mail says that s no longer works: "Code K7P2QX has expired".
func (s *sighting) isSpent(m *mail) bool {
	if s.roles(s.leadIn).Has(vocab.Enter) {
		return false
	}
	if hit, ok := s.first(vocab.Spent, s.after(s.span, 0)); ok {
		gap := span{s.end, hit.Start}
		return !strings.ContainsAny(s.slice(gap), commas+"(（;:") && !s.roles(gap).Has(anyCode|vocab.Click)
	}
	return m.about.Has(vocab.Spent) && !s.noun.Has(vocab.Once)
}

// isField reports whether s is the value in a line such as "Time: 1780654321", whose short label has
// no known word. Six digits there may still be a code, under a name that no word list has.
func (s *sighting) isField() bool {
	const longestLabel = 2 // words
	label := s.before(s.span, 0)
	return followsColon(s.left) && hasText(s.left) && s.shape != sixDigits && s.words(label) <= longestLabel &&
		!s.roles(label).Has(^(vocab.English | vocab.Neutral)) && !s.opensMail(label)
}
