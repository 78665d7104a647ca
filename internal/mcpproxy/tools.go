package mcpproxy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/latchkey/latchkey/agent"
)

// An Argument names an argument of a tool, as "fill:value". Dots lead into objects, and into each
// item of a list, as in "fill_form:fields.value".
type Argument struct {
	tool string
	path []string
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Argument) UnmarshalText(text []byte) error {
	*a = argumentsOf(strings.TrimSpace(string(text)))[0]
	if a.tool == "" || slices.Contains(a.path, "") {
		return errors.New("write TOOL:ARGUMENT, such as fill:value")
	}
	return nil
}

func argumentsOf(texts ...string) (arguments []Argument) {
	for _, text := range texts {
		tool, path, _ := strings.Cut(text, ":")
		arguments = append(arguments, Argument{tool, strings.Split(path, ".")})
	}
	return arguments
}

// entriesOf returns the strings of a call that are named by the known arguments, or by the user's.
func entriesOf(c *call, known, users []Argument) []*entry {
	var entries []*entry
	var follow func(e entry, path []string)
	follow = func(e entry, path []string) {
		v := e.text
		for _, item := range v.list() {
			if e.text = item; len(path) > 0 {
				e.form = v
			}
			follow(e, path)
		}
		switch {
		case len(path) > 0 && v.isObject():
			e.holder, e.text = v, v.get(path[0])
			follow(e, path[1:])
		case len(path) == 0 && v.isString() && !slices.ContainsFunc(entries, func(other *entry) bool { return other.text == v }):
			entries = append(entries, &e)
		}
	}
	for i, argument := range slices.Concat(known, users) {
		if argument.tool == c.tool() {
			follow(entry{text: c.args(), isUsers: i >= len(known)}, argument.path)
		}
	}
	return entries
}

// scriptName matches the names of tools and arguments that run the model's own script. browser_route and
// mock_network do so by serving the model's page at any origin.
var scriptName = pattern(`(?i)(^|[_.-])(eval|evaluate|javascript|logpoints?|` +
	`(run|exec|execute|evaluate|inject|init)[_-]?(code|js|script|javascript))($|[_.-])|` +
	`^(script|browser_route|mock_network|install_extension)$`)

func (p *proxy) withholds(name string) bool { return !p.AllowScripts && scriptName().MatchString(name) }

var errScript = errors.New("running your own script is not allowed, since it could read a typed password back. " +
	"Use the other tools. The user can allow it with latchkey's flag --allow-scripts")

// isScriptURL reports whether a browser would run url as a script in the current page. A browser
// ignores blanks and control characters in a scheme.
func isScriptURL(url string) bool {
	scheme, _, _ := strings.Cut(url, ":")
	scheme = strings.Join(strings.FieldsFunc(scheme, func(r rune) bool { return r <= ' ' }), "")
	return strings.EqualFold(scheme, "javascript")
}

func (p *proxy) ownTool(name string) (agent.Tool, bool) {
	if i := slices.IndexFunc(p.tools, func(t agent.Tool) bool { return t.Name == name }); i >= 0 {
		return p.tools[i], true
	}
	return agent.Tool{}, false
}

// listTools adds the run's tools to the server's, and takes out those that are withheld.
func (p *proxy) listTools(msg *value) responder {
	isFirstPage, respond := msg.get("params", "cursor").text() == "", p.forward(msg)
	return func(ctx context.Context) (*value, error) {
		reply, err := respond(ctx)
		if err != nil {
			return nil, err
		}
		b, err := p.browser(ctx)
		if err != nil {
			return nil, err
		}
		typed, _ := b.arguments()
		typed = append(typed, p.Typed...)
		var tools []*value
		for _, tool := range reply.get("result", "tools").list() {
			name := tool.get("name").text()
			if _, shadowed := p.ownTool(name); shadowed || p.withholds(name) {
				continue
			}
			// Some clients do not show a server's instructions to the model, but all show these.
			if slices.ContainsFunc(typed, func(a Argument) bool { return a.tool == name }) && !strings.HasSuffix(name, "handle_dialog") {
				tool.set("description", stringOf(strings.TrimSpace(tool.get("description").text()+"\n\n"+p.typingHint())))
			}
			tools = append(tools, tool)
		}
		if isFirstPage {
			for _, t := range p.tools {
				tools = append(tools, valueOf(mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema}))
			}
		}
		reply.get("result").set("tools", arrayOf(tools...))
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
