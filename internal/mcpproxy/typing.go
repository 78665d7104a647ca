package mcpproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/secret"
)

// An entry is a string among a call's arguments that is typed or opened.
type entry struct {
	text   *value
	holder *value // the object that it stands in
	form   *value // the list that holder is an item of, if any

	isUsers bool // named by a flag, in a tool that the proxy cannot stand in for
	needs   agent.Needs
	field   field
	inBoxes bool
}

func (e *entry) typing() scriptInput {
	return scriptInput{Text: e.text.text(), IsCode: e.needs.Code, InBoxes: e.inBoxes}
}

// covers reports whether other is for a further box of the row that e fills. A model may give each of those
// the same code, or nothing. A second row, as for "repeat your PIN", needs the code again.
func (e *entry) covers(other *entry) bool {
	isInRow := len(other.field.Boxes) > 0 && other.field.Place-e.field.Place < utf8.RuneCountInString(e.text.text())
	return isInRow || other.text.text() == ""
}

var codeShape = pattern(`^[[:alnum:]]{2,6}[ -]?[[:alnum:]]{2,6}$`)

// mayBeCode reports whether text may be a code that the model was given in clear, as in its prompt.
func mayBeCode(text string) bool {
	return codeShape().MatchString(text) && (strings.ContainsAny(text, "0123456789") || text == strings.ToUpper(text))
}

// expandTyped puts the real values into the entries. It checks every field before it types into any.
func (p *proxy) expandTyped(ctx context.Context, c *call, entries []*entry) error {
	var toInspect []*entry
	for _, e := range entries {
		e.needs = p.Run.Needs(e.text.text())
		if e.needs.Frame || e.needs.PasswordField || !e.isUsers && mayBeCode(e.text.text()) {
			toInspect = append(toInspect, e)
		}
	}
	var blind error // why the fields are not known
	if len(toInspect) > 0 {
		var fields []field
		fields, blind = c.browser.inspect(ctx, c, toInspect)
		for i, f := range fields {
			toInspect[i].field = f
		}
	}
	if errors.Is(blind, ErrServer) || ctx.Err() != nil {
		return cmp.Or(blind, ctx.Err())
	}

	var spread *entry // the latest that fills a row of boxes
	for _, e := range entries {
		if spread != nil && e.form != nil && spread.covers(e) {
			e.form.items = slices.DeleteFunc(e.form.items, func(item *value) bool { return item == e.holder })
			e.field = field{}
			continue
		}
		if err := p.expandEntry(ctx, c, e, blind); err != nil {
			return err
		}
		if e.inBoxes {
			spread = e
		}
	}
	for _, e := range entries {
		if !e.isUsers && (e.inBoxes || e.needs.Frame && e.field.HasOtherFrames) {
			if err := p.enter(ctx, c, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *proxy) expandEntry(ctx context.Context, c *call, e *entry, blind error) error {
	f := e.field
	// Keys that are pressed on anything else go to whichever frame has the focus.
	if e.needs.Frame && blind == nil && !f.IsField && !e.isUsers && len(f.Boxes) == 0 {
		return fmt.Errorf("%s is not a field to type in, so nothing was typed. Use the text box itself", f.ref)
	}
	// An unknown server is reached only with every site allowed, and can tell nothing of its fields.
	if e.needs.PasswordField && !f.IsPassword && isKnown(c.browser) {
		if blind != nil {
			return fmt.Errorf("nothing was typed. A password goes only into a password field, and this field's kind could not be learnt: %w", blind)
		}
		return fmt.Errorf("nothing was typed. A password goes only into an input whose type or label says password, "+
			"and %s is none. Do not look for another way to enter it there", f.ref)
	}
	typed, err := p.Run.Type(ctx, f.URL, e.text.text())
	if errors.Is(err, secret.ErrWrongOrigin) && blind != nil {
		return fmt.Errorf("nothing was typed. That may be typed only on the run's sites, and the origin of this field could not be learnt: %w", blind)
	}
	if err != nil {
		return err
	}
	e.text.token = typed
	return e.fit()
}

// fit decides whether the text is spread over boxes. It takes out a code's hyphens where they have no room.
func (e *entry) fit() error {
	f, typed := e.field, e.text.text()
	bare := strings.Map(alphanumericOnly, typed)
	if e.needs.Code && len(bare) == f.MaxLength {
		e.text.token = bare
	}
	if len(f.Boxes) == 0 || e.isUsers {
		return nil
	}
	for _, code := range []string{typed, bare} {
		if slices.Contains(f.Boxes, utf8.RuneCountInString(code)) {
			e.text.token, e.inBoxes = code, true
			return nil
		}
	}
	if e.needs.Frame {
		return fmt.Errorf("nothing was typed. The page has %d boxes, and the code has %d characters, so it is not the one that the page asks for. "+
			"Give a code's placeholder whole, and to the first box only",
			f.Boxes[0], utf8.RuneCountInString(typed))
	}
	return nil
}

func alphanumericOnly(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return -1
}

// enter types an entry in the server's place. In a form, the server first fills the fields that come before
// it, since a page may go on as soon as it has the last character of a code.
func (p *proxy) enter(ctx context.Context, c *call, e *entry) error {
	if e.form != nil {
		items := e.form.items
		at := slices.Index(items, e.holder)
		if e.form.items = items[:at]; at > 0 {
			reply, err := p.server.callTool(ctx, c.tool(), c.args())
			if err != nil {
				return err
			}
			if err := errorIn(reply); err != nil {
				return err
			}
		}
		e.form.items = items[at+1:]
	}
	if err := c.browser.enter(ctx, c, e); err != nil {
		return fmt.Errorf("the text could not be typed into %s: %w", e.field.ref, err)
	}
	if e.inBoxes {
		c.note("The code was typed into its boxes, one character in each.")
	} else {
		c.note("The text was typed into " + e.field.ref + ".")
	}
	return nil
}
