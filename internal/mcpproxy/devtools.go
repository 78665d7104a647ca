package mcpproxy

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// devtools is the server of the npm package chrome-devtools-mcp.
//
// It runs a script only inside a page, which can forge the answer, and can forge a snapshot's lines too.
// But no page can change what location.origin is. So a script that must be in a frame of a certain origin
// stands in one branch of a test of that, which a page of another origin can neither run nor read.
type devtools struct{ server *child }

var (
	rootLine     = pattern(`^uid=\S+ RootWebArea(?: "(.*?)")?(?: [a-z]+)* url="(.*)"`)
	focusedField = pattern(`(?m)^ *uid=(\S+) (?:textbox|searchbox|spinbutton|combobox)\b.* focused\b`)
	savedFile    = pattern(`(?m)^Saved (snapshot|screenshot) to (.+)\.$`)
)

func (*devtools) arguments() (typed, opened []Argument) {
	return argumentsOf("fill:value", "fill_form:elements.value", "type_text:text", "handle_dialog:promptText"),
		argumentsOf("navigate_page:url", "new_page:url", "navigate:url", "launch_pwa:url", "install_pwa:installUrlOrBundleUrl")
}

func (b *devtools) inspect(ctx context.Context, c *call, entries []*entry) ([]field, error) {
	fields := make([]field, len(entries))
	for i, e := range entries {
		f := &fields[i]
		f.ref = e.holder.get("uid").text()
		if c.tool() == "type_text" {
			snapshot, err := b.snapshot(ctx, c)
			if err != nil {
				return nil, err
			}
			if match := focusedField().FindStringSubmatch(snapshot); match != nil {
				f.ref = match[1]
			}
		}
		if f.ref == "" {
			return nil, errors.New("the call is for no text box. Use fill, with the uid of one")
		}
		input := scriptInput{IsCode: e.needs.Code, PasswordLabel: passwordLabel}
		describe := fmt.Sprintf("element => %s.describe(element, %s)", asExpression(pageScript), valueOf(input))
		if err := evaluate(ctx, b, c, describe, f.ref, f); err != nil {
			return nil, err
		}
		if err := b.runAt(ctx, c, *f, ""); err != nil {
			return nil, err
		}
		f.HasOtherFrames = true // a script cannot count them
	}
	return fields, nil
}

func (b *devtools) enter(ctx context.Context, c *call, e *entry) error {
	if err := b.runAt(ctx, c, e.field, fmt.Sprintf("await %s.type(element, %s);", asExpression(pageScript), valueOf(e.typing()))); err != nil {
		return err
	}
	switch key := c.args().get("submitKey"); {
	case e.form != nil:
	case key.text() != "":
		c.become("press_key", onPage(c, object{"key": key}))
	default:
		c.become("fill_form", onPage(c, object{"elements": arrayOf(), "includeSnapshot": valueOf(c.args().get("includeSnapshot").isTrue())}))
	}
	return nil
}

// runAt runs statements in a field's frame, if that has the origin which it has claimed.
func (b *devtools) runAt(ctx context.Context, c *call, f field, statements string) error {
	word, answer := rand.Text(), ""
	function := fmt.Sprintf("location.origin === %s ? async element => { %s return %q; } : () => ''", stringOf(f.URL), statements, word)
	if err := evaluate(ctx, b, c, function, f.ref, &answer); err != nil {
		return err
	}
	if answer != word {
		return errors.New("the field's frame gives a false account of its origin")
	}
	return nil
}

// look reads other frames in a snapshot, since a script cannot. That is also all there is when the server
// runs no scripts.
func (b *devtools) look(ctx context.Context, c *call) (v view, err error) {
	if evaluate(ctx, b, c, "() => "+asExpression(pageScript)+".look()", "", &v) == nil && !v.HasFrames {
		return v, nil
	}
	snapshot, err := b.snapshot(ctx, c)
	return view{Text: v.Text + "\n" + snapshot, HasSquare: true}, err
}

// snapshot takes a verbose one, since the uids that a snapshot leaves out become void.
func (b *devtools) snapshot(ctx context.Context, c *call) (string, error) {
	reply, err := b.ask(ctx, c, "take_snapshot", object{"verbose": valueOf(true)})
	return textOf(reply), err
}

func (b *devtools) photograph(ctx context.Context, c *call) ([]byte, error) {
	reply, err := b.ask(ctx, c, "take_screenshot", object{"fullPage": valueOf(true), "format": stringOf("png")})
	if err != nil {
		return nil, err
	}
	if saved := savedFile().FindStringSubmatch(textOf(reply)); saved != nil { // a large one goes to a temporary file
		defer os.Remove(saved[2])
		return os.ReadFile(saved[2])
	}
	for _, image := range imagesIn(reply.get("result")) {
		return base64.StdEncoding.DecodeString(image.get("data").text())
	}
	return nil, errors.New("the server sent no picture")
}

// evaluate calls a function with the element that uid names, in its frame. Without a uid it runs in the top frame.
func evaluate[T any](ctx context.Context, b *devtools, c *call, function, uid string, answer *T) error {
	args := object{"function": stringOf(function), "waitForStableDom": valueOf(false), "dialogAction": stringOf("dismiss")}
	if uid != "" {
		args["args"] = arrayOf(stringOf(uid))
	}
	reply, err := b.ask(ctx, c, "evaluate_script", args)
	if err != nil {
		return err
	}
	_, returned, _ := strings.Cut(textOf(reply), "```json\n")
	if json.NewDecoder(strings.NewReader(returned)).Decode(answer) != nil {
		return errors.New("the page gave no answer")
	}
	return nil
}

// ask calls a tool on the page of c, and fails if the tool does.
func (b *devtools) ask(ctx context.Context, c *call, tool string, args object) (*value, error) {
	reply, err := b.server.callTool(ctx, tool, objectOf(onPage(c, args)))
	if err != nil {
		return nil, err
	}
	return reply, errorIn(reply)
}

func onPage(c *call, args object) object {
	if id := c.args().get("pageId"); id != nil {
		args["pageId"] = id
	}
	return args
}

func (*devtools) read(text string) report {
	header, snapshot, _ := strings.Cut(text, "## Latest page snapshot\n")
	r := report{files: fileNames(header)}
	if saved := savedFile().FindStringSubmatch(ends(header, nameReach)); saved != nil && saved[1] == "snapshot" {
		r.snapshot = saved[2]
	}
	root, _, _ := strings.Cut(snapshot, "\n")
	if match := rootLine().FindStringSubmatch(root); match != nil {
		r.page.Title, r.page.URL = match[1], match[2]
	}
	r.page.PageText = snapshot
	return r
}

// asOutline rewrites the lines of this server's snapshot as those of Playwright's, which package captcha
// reads: `uid=1_4 link "Help" url="…"` becomes `- link "Help"`.
func asOutline(snapshot string) string {
	var outline strings.Builder
	for line := range strings.Lines(snapshot) {
		indent, node, isNode := strings.Cut(strings.TrimSuffix(line, "\n"), "uid=")
		if !isNode || strings.TrimSpace(indent) != "" {
			outline.WriteString(line)
			continue
		}
		_, node, _ = strings.Cut(node, " ")
		role, _, _ := strings.Cut(node, " ")
		name, states := "", node
		if _, quoted, ok := strings.Cut(node, `"`); ok && !strings.HasSuffix(node[:len(node)-len(quoted)], `="`) {
			name, states, _ = strings.Cut(quoted, `"`)
		}
		switch {
		case role == "RootWebArea":
			_, url, _ := strings.Cut(states, `url="`)
			outline.WriteString(indent + "- /baseURI: " + strings.TrimSuffix(url, `"`) + "\n")
		case role == "StaticText" || strings.HasPrefix(role, `"`):
			outline.WriteString(indent + "- text: " + name + "\n")
		case role == "checkbox" && strings.Contains(states, " checked"):
		default:
			outline.WriteString(indent + "- " + strings.ToLower(role) + ` "` + name + "\"\n")
		}
	}
	return outline.String()
}
