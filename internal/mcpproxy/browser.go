package mcpproxy

import (
	"context"
	_ "embed" // the scripts
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/internal/credential"
)

// A browser is what the proxy knows of one kind of browser server. The methods that ask the server are
// called during a tool call, and are about that call's page.
type browser interface {
	// arguments returns those whose text is typed, and those that are an address to open.
	arguments() (typed, opened []Argument)
	// inspect returns, for each entry, the field that it is to be typed into.
	inspect(ctx context.Context, c *call, entries []*entry) ([]field, error)
	// enter types an entry by a script. If the entry is no item of a form, it also turns the call
	// into one that does the rest, such as pressing Enter.
	enter(ctx context.Context, c *call, e *entry) error
	// look returns what the page shows.
	look(ctx context.Context, c *call) (view, error)
	// photograph returns a PNG of the whole page.
	photograph(ctx context.Context, c *call) ([]byte, error)
	// read returns what the text of a result says.
	read(text string) report
}

// A field is an element that the model types into.
type field struct {
	URL        string // of its frame
	IsField    bool
	IsPassword bool
	Boxes      []int // the lengths of the rows of one-character boxes that it is part of
	Place      int   // how many of the document's boxes come before it
	MaxLength  int   // -1 or 0 if it has none
	// HasOtherFrames says that the page may have a frame of another origin. The server's own typing goes to
	// whichever frame has the focus, and such a frame can take it.
	HasOtherFrames bool

	ref string
}

// A view is what a picture of the page would show.
type view struct {
	Text      string
	HasSquare bool // a picture that may be a QR code
	HasFrames bool
}

// A report is what a result says.
type report struct {
	page     captcha.Run // for the search for a wall
	snapshot string      // the name of a file that holds the page's text
	files    []string    // whatever may be the name of a file that the server wrote, downloads aside
}

// passwordLabel matches the label of an input that takes a password. It is a pattern for JavaScript.
const passwordLabel = credential.PasswordWords + `|\bpass\b|password|parol`

// scriptInput is what a function of a script is given. Each takes the members that it needs.
type scriptInput struct {
	Source        string `json:"source,omitempty"`
	Ref           string `json:"ref,omitempty"`
	Snapshot      bool   `json:"snapshot"`
	PasswordLabel string `json:"passwordLabel,omitempty"`
	Text          string `json:"text"`
	IsCode        bool   `json:"isCode"`
	InBoxes       bool   `json:"inBoxes"`
	State         *value `json:"state"`
}

//go:embed scripts/page.cjs
var pageScript string

// asExpression returns an expression of JavaScript whose value is what a script exports.
func asExpression(script string) string {
	return "(module => {\n" + script + "\nreturn module.exports; })({})"
}

// browserNamed returns what is known of the server that introduces itself so.
func browserNamed(name string, server *child) browser {
	switch name {
	case "Playwright":
		return &playwright{server}
	case "chrome_devtools":
		return &devtools{server}
	}
	return &unknown{}
}

func isKnown(b browser) bool {
	_, isUnknown := b.(*unknown)
	return !isUnknown
}

var errUnknownServer = errors.New("latchkey can ask that only of Playwright's and Chrome DevTools' servers. " +
	"With another, the user can allow typing on every site with latchkey's flag --site '*'")

// unknown is any other server. It cannot be asked anything, so its last result stands for the page.
type unknown struct {
	mu   sync.Mutex
	last string
}

func (*unknown) arguments() (typed, opened []Argument)             { return nil, nil }
func (*unknown) enter(context.Context, *call, *entry) error        { return errUnknownServer }
func (*unknown) photograph(context.Context, *call) ([]byte, error) { return nil, errUnknownServer }

func (*unknown) inspect(context.Context, *call, []*entry) ([]field, error) {
	return nil, errUnknownServer
}

func (u *unknown) look(context.Context, *call) (view, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return view{Text: u.last}, nil
}

func (u *unknown) read(text string) report {
	return report{page: captcha.Run{PageText: text}, files: fileNames(text)}
}

// remember notes the text of a result that has no picture.
func (u *unknown) remember(text string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.last = text
}

// pattern returns a regular expression that is compiled when it is first used, so that the other
// commands start no slower for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// firstLine returns the first line of a server's error that says something.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimPrefix(text, "### Error\n"), "\n")
	return strings.TrimPrefix(line, "Error: ")
}
