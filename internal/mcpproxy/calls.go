package mcpproxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/internal/mcpproxy/jsontree"
	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/secret"
)

// An Argument names an argument of a tool, as "fill:value". Dots lead into objects, and into each
// item of a list, as in "fill_form:fields.value".
type Argument struct {
	tool string
	path []string
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Argument) UnmarshalText(text []byte) error {
	tool, path, _ := strings.Cut(strings.TrimSpace(string(text)), ":")
	*a = Argument{tool, strings.Split(path, ".")}
	if tool == "" || slices.Contains(a.path, "") {
		return errors.New("write TOOL:ARGUMENT, such as fill:value")
	}
	return nil
}

// A field is a string among a call's arguments, and the object that holds it.
type field struct{ text, holder *jsontree.Value }

// fieldsOf returns the strings that the arguments name in a call of the tool.
func fieldsOf(tool string, args *jsontree.Value, arguments []Argument) []field {
	var fields []field
	var follow func(holder, v *jsontree.Value, path []string)
	follow = func(holder, v *jsontree.Value, path []string) {
		for _, item := range v.Items() {
			follow(holder, item, path)
		}
		switch {
		case len(path) > 0 && v.IsObject():
			follow(v, v.Get(path[0]), path[1:])
		case len(path) == 0 && v.IsString() && !slices.Contains(fields, field{v, holder}):
			fields = append(fields, field{v, holder})
		}
	}
	for _, argument := range arguments {
		if argument.tool == tool {
			follow(nil, args, argument.path)
		}
	}
	return fields
}

// arguments returns those that are typed, and those that are opened.
func (p *proxy) arguments() (typed, opened []Argument) {
	if p.isPlaywright.Load() {
		return slices.Concat(p.Typed, playwrightTyped), slices.Concat(p.Opened, playwrightOpened)
	}
	return p.Typed, p.Opened
}

// scriptName matches the names of tools and arguments that run the model's own script. Playwright's
// browser_route does so by serving the model's page at any origin.
var scriptName = lazy(`(?i)(^|[_.-])(eval|evaluate|javascript|logpoints?|` +
	`(run|exec|execute|evaluate|inject|init)[_-]?(code|js|script|javascript))($|[_.-])|^(script|browser_route)$`)

func (p *proxy) withholds(name string) bool { return !p.AllowScripts && scriptName().MatchString(name) }

var errScript = errors.New("running your own script is not allowed, since it could read a typed password back. " +
	"Use the other tools. The user can allow it with latchkey's flag --allow-scripts")

func (p *proxy) ownTool(name string) (agent.Tool, bool) {
	if i := slices.IndexFunc(p.tools, func(t agent.Tool) bool { return t.Name == name }); i >= 0 {
		return p.tools[i], true
	}
	return agent.Tool{}, false
}

// listTools adds the run's tools to the server's, and takes out those that are withheld.
func (p *proxy) listTools(msg *jsontree.Value) func(context.Context) (*jsontree.Value, error) {
	isFirstPage := msg.Get("params", "cursor").Text() == ""
	wait, handshake := p.forward(msg), p.handshake
	return func(ctx context.Context) (*jsontree.Value, error) {
		reply, err := wait(ctx)
		if err == nil && handshake != nil {
			err = waitFor(ctx, handshake)
		}
		if err != nil {
			return nil, err
		}
		typed, _ := p.arguments()
		var tools []*jsontree.Value
		for _, tool := range reply.Get("result", "tools").Items() {
			name := tool.Get("name").Text()
			if _, shadowed := p.ownTool(name); shadowed || p.withholds(name) {
				continue
			}
			// Some clients do not show a server's instructions to the model, but all show these.
			if slices.ContainsFunc(typed, func(a Argument) bool { return a.tool == name }) && name != playwrightDialog {
				tool.Set("description", jsontree.From(strings.TrimSpace(tool.Get("description").Text()+"\n\n"+p.typingHint())))
			}
			tools = append(tools, tool)
		}
		if isFirstPage {
			for _, t := range p.tools {
				tools = append(tools, jsontree.From(mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema}))
			}
		}
		reply.Get("result").Set("tools", jsontree.Array(tools...))
		return reply, nil
	}
}

// typingHint is the part of the instructions that names the placeholders.
func (p *proxy) typingHint() string {
	lines := []string{"To enter a credential, type its placeholder exactly as written; the real value is put in for you."}
	for line := range strings.SplitSeq(p.Run.Instructions(), "\n") {
		if strings.HasPrefix(line, "- {{") || strings.HasPrefix(line, "Your email address") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (p *proxy) callTool(msg *jsontree.Value) func(context.Context) (*jsontree.Value, error) {
	name, args := msg.Get("params", "name").Text(), msg.Get("params", "arguments")
	if tool, ok := p.ownTool(name); ok {
		return func(ctx context.Context) (*jsontree.Value, error) {
			text, err := tool.Call(ctx, json.RawMessage(args.String()))
			p.files.sweepAgain() // a page may have shown the mail's code or link already
			return toolResult(text, false), err
		}
	}

	turn := p.queue.join()
	return func(ctx context.Context) (*jsontree.Value, error) {
		defer turn.leave()
		if err := waitFor(ctx, turn.ahead); err != nil {
			return nil, p.server.orFailure(err)
		}
		call := p.files.beginCall(args)
		defer call.end()
		opensMail := holdsLink(args.Get("url").Text())
		if err := p.expand(ctx, name, args); err != nil {
			return nil, err
		}
		request := p.server.start(msg)
		// Playwright's calls go one at a time, so that none comes between the check of a frame and the typing.
		if !p.isPlaywright.Load() {
			turn.leave()
		}
		reply, err := request.wait(ctx)
		if err != nil {
			call.abandon()
			return nil, err
		}
		if opensMail {
			p.maskLanding(args.Get("url").Text(), reply)
		}
		return reply, p.showResult(reply, call, isPartialSnapshot(name, args))
	}
}

func holdsLink(text string) bool {
	return slices.ContainsFunc(placeholder.Find(text), func(p placeholder.Placeholder) bool { return p.Kind == placeholder.Link })
}

// expand puts the real values into a call's arguments, or says why the call must not be made.
func (p *proxy) expand(ctx context.Context, tool string, args *jsontree.Value) error {
	if p.withholds(tool) {
		return errScript
	}
	for name, value := range args.Members() {
		if p.withholds(name) && value.Text() != "" {
			return errScript
		}
	}
	typedArguments, openedArguments := p.arguments()
	typed, opened := fieldsOf(tool, args, typedArguments), fieldsOf(tool, args, openedArguments)
	if p.isPlaywright.Load() {
		args.Delete("_meta") // it can move the server's files out of sight
		typed = slices.DeleteFunc(typed, isChoice)
	}
	if err := p.refuseStray(tool, args, slices.Concat(typed, opened)); err != nil {
		return err
	}
	for _, f := range opened {
		url, err := p.Run.Open(f.text.Text())
		if err != nil {
			return err
		}
		if !p.AllowScripts && isScriptURL(url) {
			return errScript
		}
		f.text.SetText(url)
	}
	return p.expandTyped(ctx, tool, typed)
}

// refuseStray refuses a placeholder in an argument that is neither typed nor opened. The server would
// use it as it stands, and the model would not know.
func (p *proxy) refuseStray(tool string, args *jsontree.Value, expanded []field) error {
	for key, text := range args.Strings() {
		isLabel := key == "element" || key == "name" && len(expanded) > 0 // words for the user's eyes
		if isLabel || !strings.Contains(text.Text(), "{{") || slices.ContainsFunc(expanded, func(f field) bool { return f.text == text }) {
			continue
		}
		found := placeholder.Find(text.Text())
		if len(found) == 0 {
			if _, err := p.Run.Open(text.Text()); errors.Is(err, secret.ErrNotFound) {
				return err // a mistyped one
			}
			continue
		}
		cure := "Placeholders work only in text that is typed into a field, and a link's only as an address to open"
		if !p.isPlaywright.Load() {
			cure = fmt.Sprintf("If that argument is text to type or an address to open, the user can say so with "+
				"latchkey's flag --type-in %[1]s:%[2]s or --open-in %[1]s:%[2]s", tool, key)
		}
		return fmt.Errorf("%s is not expanded in the argument %s of %s, so nothing was done. %s", found[0], key, tool, cure)
	}
	return nil
}

// expandTyped asks the browser for a field's frame only when its text holds a secret that is bound to
// an origin.
func (p *proxy) expandTyped(ctx context.Context, tool string, fields []field) error {
	var bound []field
	for _, f := range fields {
		switch typed, err := p.Run.Type(ctx, "", f.text.Text()); {
		case errors.Is(err, secret.ErrWrongOrigin):
			bound = append(bound, f)
		case err != nil:
			return err
		default:
			f.text.SetText(typed)
		}
	}
	if len(bound) == 0 {
		return nil
	}
	frames, err := p.pinToFrames(ctx, tool, bound)
	if err != nil {
		return fmt.Errorf("nothing was typed. The secret may be typed only at its own origin, "+
			"and the origin of this field could not be learnt: %w", err)
	}
	for i, f := range bound {
		typed, err := p.Run.Type(ctx, frames[i], f.text.Text())
		if err != nil {
			return err
		}
		f.text.SetText(typed)
	}
	return nil
}

// isScriptURL reports whether a browser would run url as a script in the current page. A browser
// ignores blanks and control characters in a scheme.
func isScriptURL(url string) bool {
	scheme, _, _ := strings.Cut(url, ":")
	scheme = strings.Join(strings.FieldsFunc(scheme, func(r rune) bool { return r <= ' ' }), "")
	return strings.EqualFold(scheme, "javascript")
}
