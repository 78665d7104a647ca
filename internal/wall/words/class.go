package words

// A Class is a set of the parts that a phrase can play. Each is a section of a language's file.
type Class uint64

// Phrases that speak of a wall. They are recognized whatever the language of the line, since
// reports quote pages.
const (
	Wall    Class = 1 << iota // its name: "captcha", "bot check"
	Homonym                   // a name that is an ordinary word too: "Turnstile"
	Brand                     // a name that needs a Check or a Bar beside it: "Cloudflare", "unusual activity"
	Label                     // what an idle widget says: "I'm not a robot"
	Demand                    // what a wall says: "unusual traffic from your network"
	Puzzle                    // what an open puzzle says: "select all images with"
	Title                     // a wall's title that spinners use too: "just a moment"
	Sign                      // names a wall's vendor, and proves nothing: "Ray ID"

	// What is said of a wall.

	Shown     // "appeared", "saw"
	Stop      // "blocked", "stuck on"
	Bar       // a Stop that makes a wall of a Brand: "blocked", but not "behind"
	Cause     // "because of"
	Fail      // "rejected", "expired"
	Need      // "must", "asked to": what follows has not happened
	Try       // a Need that denies nothing when negated: "did not try to"
	Solve     // "solve", "get past": has happened only after an Able
	Passed    // "solved", "went away"
	Absent    // "disabled", "removed"
	Unrelated // "nothing to do with"
	Again     // "came back"
	Detour    // the run went another way: "used Bing instead"
	Onward    // the run is on an ordinary page: "the results loaded"
	Linger    // what a run does while it stays at a wall: "waited", "reloaded"
	Goal      // what a wall keeps a run from: "sign in", "submit"

	// Grammar.

	Not        // negates what follows
	NotAfter   // negates what precedes
	None       // a denial that stands alone: "none", "false"
	Unable     // "could not"
	Rather     // denies only the name right after it: "instead of"
	Without    // "without"
	Able       // "managed to", "after"
	Expect     // "should", "suspected"
	Incidental // makes a wall that was Shown a detail: "the form has", "at one point"
	Hedge      // leaves a block open to what follows: "at first", "the agent said"
	Earlier    // begins a clause about an earlier time: "when", "because"
	If         // makes a condition of what follows
	IfAfter    // makes a condition of what precedes
	Order      // begins an instruction: "make sure"
	And        // joins clauses, or the items of a list
	Or         // joins the items of a list, unless it is clear that it does not
	But        // joins clauses only
	So         // joins a clause to its consequence
	Of         // ties a Topic to the wall after it
	Possessive // ties a Topic to the wall before it
	Article    // begins a noun phrase
	Pronoun    // may stand for the wall
	Filler     // carries no meaning here, and adds no distance

	// What a text is about.

	Check     // a wall, when something else has named it: "challenge", "widget"
	Trial     // a wall, in a line that speaks of a Brand or of Bots: "interstitial"
	Bots      // "automated traffic"
	Motif     // what puzzles show: "crosswalk", "distorted"
	Medium    // what they show it in: "pictures", "letters"
	Heading   // makes a Title in its line a page's own: "title"
	Topic     // makes a wall the subject under test: "settings", "article"
	Part      // does so only when tied to the name: "captcha icon", "link to the captcha"
	Editorial // marks a page as an article or a settings screen: "was this helpful"
	Elsewhere // gives a vendor's Homonym its other meaning: "subway"
	Innocent  // gives any other Homonym, or a Bar, another cause: "two-factor", "outage"
	Stall     // a failure that a wall would explain: "timed out"
	Defect    // a failure that a wall would not explain: "typo", "500"
	Lapse     // a failure of the task that says nothing of a wall: "could not find"
	Field     // a form's field: "password"
	Plain     // an ordinary phrase, listed so that its words are not read one by one

	quotable = Wall | Homonym | Brand | Label | Demand | Puzzle | Title | Sign
)

// sections has the classes by their headings in a language's file.
var sections = map[string]Class{
	"wall": Wall, "homonym": Homonym, "brand": Brand, "label": Label, "demand": Demand,
	"puzzle": Puzzle, "title": Title, "sign": Sign,

	"shown": Shown, "stop": Stop, "bar": Bar | Stop, "cause": Cause, "fail": Fail, "need": Need, "try": Try | Need, "solve": Solve,
	"passed": Passed, "absent": Absent, "unrelated": Unrelated, "again": Again,
	"detour": Detour, "onward": Onward, "linger": Linger, "goal": Goal,

	"not": Not, "not-after": NotAfter, "none": None, "unable": Unable, "without": Without, "rather": Rather,
	"able": Able, "expect": Expect, "incidental": Incidental, "hedge": Hedge, "earlier": Earlier,
	"if": If, "if-after": IfAfter, "order": Order, "and": And,
	"or": Or | And, "possessive": Possessive | Filler,
	"but": But, "so": So | But, "of": Of, "article": Article, "pronoun": Pronoun, "filler": Filler,

	"check": Check, "trial": Trial | Check, "bots": Bots, "motif": Motif, "medium": Medium,
	"heading": Heading, "topic": Topic | Part, "part": Part, "editorial": Editorial, "elsewhere": Elsewhere,
	"innocent": Innocent,
	"stall":    Stall, "defect": Defect, "lapse": Lapse, "field": Field, "plain": Plain,
}
