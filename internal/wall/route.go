package wall

import "github.com/latchkey/latchkey/internal/wall/words"

// A route follows the lines of a run's steps, to see whether they end far from any wall.
type route struct {
	lines    int
	wallEnd  int // lines up to the last that speaks of a wall
	ordinary int // later lines that are sentences about something else
}

// follow takes in the next line. Bare actions such as "click id: 3", and what a run does while it
// stands at a wall, show nothing.
func (r *route) follow(terms []words.Term, namesWall bool) {
	const atWall = words.Linger | words.Check | words.Solve | words.Try | words.Again | words.Medium |
		words.Motif | words.Bar | words.Stall | words.Unable
	r.lines++
	switch all := words.Classes(terms); {
	case namesWall:
		r.wallEnd, r.ordinary = r.lines, 0
	case all&words.Article != 0 && all&atWall == 0:
		r.ordinary++
	}
}

// An ending is what is known of the place where a run ended.
type ending uint8

const (
	unclear   ending = iota // nothing is known, or it has some sign of a wall
	clearURL                // its URL is no wall's, though many walls keep the URL of the page they guard
	clearPage               // the page shows no sign of a wall
)

// leftAt returns how many of the first lines speak of walls that the run has left behind. The
// clearer the ending, the fewer ordinary steps it takes to show that.
func (r *route) leftAt(end ending) int {
	if r.ordinary >= [...]int{unclear: 4, clearURL: 2, clearPage: 1}[end] {
		return r.wallEnd
	}
	return 0
}
