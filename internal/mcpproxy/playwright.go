package mcpproxy

import (
	"context"
	"crypto/rand"
	_ "embed" // the script
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/latchkey/latchkey/captcha"
)

// playwright is the server of the npm package @playwright/mcp.
type playwright struct{ server *child }

const inlineSnapshot = "### Snapshot\n```yaml\n"

var (
	//go:embed scripts/playwright.cjs
	playwrightScript string

	// A ref names one element of one document, such as "e7", or "f1e2" in a frame.
	wholeRef = pattern(`^(f\d+)?e\d+$`)
	// firstRef reads the ref of a snapshot's first element. It steps over the element's name, which the
	// page chooses, and which could hold the likeness of a ref.
	firstRef = pattern(`(?m)^- '?[\w-]+(?: "(?:[^"\\\n]|\\.)*")?(?: \[[^\]\n]*\])*? \[ref=((?:f\d+)?e\d+)\]`)
	pageLine = pattern(`(?m)^- (Page URL|Page Title|HTTP status): (.*)$`)
	// fileLine matches the lines that name a file of the server's. A download is named in another way.
	fileLine = pattern(`(?m)^- (?:\[(.*?)\]\((.+)\)|New console entries: (.+)#L.*)$`)
)

func (*playwright) arguments() (typed, opened []Argument) {
	return argumentsOf("browser_type:text", "browser_fill_form:fields.value", "browser_handle_dialog:promptText"),
		argumentsOf("browser_navigate:url", "browser_tabs:url")
}

// inspect first turns each selector into a ref. A selector could match in another document by the time of
// the typing. A ref cannot: it is void from a navigation until the next snapshot, and none is taken between
// the first check and the typing.
func (b *playwright) inspect(ctx context.Context, _ *call, entries []*entry) ([]field, error) {
	fields := make([]field, len(entries))
	needsSnapshot := false // refOf voids the refs outside its element
	for i, e := range entries {
		fields[i].ref = e.holder.get("target").text()
		if !wholeRef().MatchString(fields[i].ref) {
			ref, err := b.refOf(ctx, fields[i].ref)
			if err != nil {
				return nil, err
			}
			fields[i].ref, needsSnapshot = ref, true
			e.holder.set("target", stringOf(ref))
		}
	}
	for i, e := range entries {
		input := scriptInput{
			Source: asExpression(pageScript), Ref: fields[i].ref, Snapshot: needsSnapshot && i == 0,
			IsCode: e.needs.Code, PasswordLabel: passwordLabel,
		}
		if err := runScript(ctx, b, "describe", input, &fields[i]); err != nil {
			return nil, fmt.Errorf("%w. Close any dialog, take a new snapshot, and use a ref from it", err)
		}
	}
	return fields, nil
}

// refOf has the server resolve a selector, as it would for the typing.
func (b *playwright) refOf(ctx context.Context, selector string) (string, error) {
	if selector == "" {
		return "", errors.New("the call names no element")
	}
	reply, err := b.server.callTool(ctx, "browser_snapshot", objectOf(object{"target": stringOf(selector)}))
	if err != nil {
		return "", err
	}
	match := firstRef().FindStringSubmatch(b.read(textOf(reply)).page.PageText)
	if match == nil {
		return "", fmt.Errorf("%.80q does not match one visible element. Take a new snapshot, and use a ref from it", selector)
	}
	return match[1], nil
}

func (b *playwright) enter(ctx context.Context, c *call, e *entry) error {
	input := e.typing()
	input.Source, input.Ref = asExpression(pageScript), e.field.ref
	if err := runScript(ctx, b, "type", input, new(json.RawMessage)); err != nil {
		return err
	}
	switch {
	case e.form != nil:
	case c.args().get("submit").isTrue():
		c.become("browser_press_key", object{"key": stringOf("Enter")})
	default: // the page may go on by itself, and this waits for it and shows it
		c.become("browser_wait_for", object{"time": valueOf(0.5)})
	}
	return nil
}

func (b *playwright) look(ctx context.Context, _ *call) (v view, err error) {
	err = runScript(ctx, b, "look", scriptInput{Source: asExpression(pageScript)}, &v)
	return v, err
}

func (b *playwright) photograph(ctx context.Context, _ *call) (png []byte, err error) {
	err = runScript(ctx, b, "photograph", scriptInput{}, &png)
	return png, err
}

// runScript calls a function of playwright.cjs.
//
// The script answers by throwing, which spares the half second that the server waits after an action, and
// keeps the call out of the server's session log. The answer follows a random word, so that no text of the
// page can pass for it.
func runScript[T any](ctx context.Context, b *playwright, function string, input scriptInput, answer *T) error {
	word := rand.Text()
	code := fmt.Sprintf("async page => { const answer = await %s.%s(page, %s); throw new Error(%q + JSON.stringify(answer ?? null)); }",
		asExpression(playwrightScript), function, valueOf(input), word)
	reply, err := b.server.callTool(ctx, "browser_run_code_unsafe", objectOf(object{"code": stringOf(code)}))
	if err != nil {
		return err
	}
	text := textOf(reply)
	_, thrown, _ := strings.Cut(text, word)
	if json.NewDecoder(strings.NewReader(thrown)).Decode(answer) != nil {
		return errors.New(firstLine(text))
	}
	return nil
}

// read leaves out of the page the code that was run and the console, where "captcha" may stand on a
// healthy page.
func (*playwright) read(text string) report {
	var r report
	header, snapshot, _ := strings.Cut(text, inlineSnapshot)
	if end := strings.LastIndex(snapshot, "\n```"); end >= 0 {
		header, r.page.PageText = header+snapshot[end:], withoutWebMCP(snapshot[:end])
	}
	for _, line := range fileLine().FindAllStringSubmatch(ends(header, nameReach), -1) {
		if r.files = append(r.files, line[2]+line[3]); line[1] == "Snapshot" {
			r.snapshot = line[2]
		}
	}
	at := strings.LastIndex("\n"+header, "\n### Page\n")
	if at < 0 {
		return r
	}
	for _, line := range pageLine().FindAllStringSubmatch(header[at:], 3) {
		switch line[1] {
		case "Page URL":
			r.page.URL = line[2]
		case "Page Title":
			r.page.Title = line[2]
		default:
			code, _, _ := strings.Cut(line[2], " ")
			status, _ := strconv.Atoi(code)
			r.page.Network = []captcha.Request{{URL: r.page.URL, Status: status}}
		}
	}
	return r
}

// withoutWebMCP returns a snapshot without the list of the page's own tools that may stand before it. Their
// descriptions are not escaped, and so can imitate any line. An empty line ends the list, and the snapshot
// itself has none.
func withoutWebMCP(snapshot string) string {
	if !strings.HasPrefix(snapshot, "- webmcp tools") {
		return snapshot
	}
	return snapshot[strings.LastIndex(snapshot, "\n\n")+1:]
}
