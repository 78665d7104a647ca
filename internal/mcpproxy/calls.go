package mcpproxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/placeholder"
	"github.com/latchkey/latchkey/secret"
)

// progressEvery is how often a client is told that a call which the proxy holds is still under way. Clients
// give up on a silent one after a minute.
const progressEvery = 5 * time.Second

// A call is a call of one of the server's tools.
type call struct {
	browser browser
	params  *value
	began   time.Time
	files   []string // that the arguments ask for
	notes   []string // for the model, after the result
}

func (c *call) tool() string { return c.params.get("name").text() }
func (c *call) args() *value { return c.params.get("arguments") }

func (c *call) become(tool string, args object) {
	c.params.set("name", stringOf(tool))
	c.params.set("arguments", objectOf(args))
}

func (c *call) note(notes ...string) {
	for _, note := range notes {
		if note != "" && !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	}
}

func (p *proxy) callTool(msg *value) responder {
	params := msg.get("params")
	if tool, ok := p.ownTool(params.get("name").text()); ok {
		return func(ctx context.Context) (*value, error) {
			defer p.sendProgress(params)()
			text, err := tool.Call(ctx, json.RawMessage(params.get("arguments").String()))
			return toolResult(text, false), err
		}
	}

	turn := p.queue.join()
	return func(ctx context.Context) (*value, error) {
		defer turn.leave()
		stopProgress := p.sendProgress(params)
		c, err := p.prepare(ctx, turn, params)
		if stopProgress(); err != nil {
			return nil, err
		}
		if reason := p.reasonNotToTake(ctx, c); reason != "" {
			reply := toolResult(withheld(reason), false)
			return reply, p.showResult(ctx, c, reply, reply.get("result"))
		}
		defer p.files.watch(c)()
		request := p.server.start(msg)
		// A known server's calls go one at a time, so that none comes between a check and the typing.
		if !isKnown(c.browser) {
			turn.leave()
		}
		reply, err := request.wait(ctx)
		if err != nil {
			p.files.abandon(c)
			return nil, err
		}
		if id := reply.get("result", "task", "taskId").text(); id != "" {
			p.mu.Lock()
			p.tasks[id] = c
			p.mu.Unlock()
		}
		p.login.afterCall(ctx)
		return reply, p.showResult(ctx, c, reply, reply.get("result"))
	}
}

// prepare waits for a call's turn, and makes it ready for the server or says why it must not be made.
func (p *proxy) prepare(ctx context.Context, turn *turn, params *value) (*call, error) {
	if err := waitFor(ctx, turn.ahead); err != nil {
		return nil, p.server.orFailure(err)
	}
	b, err := p.browser(ctx)
	if err != nil {
		return nil, err
	}
	c := &call{browser: b, params: params, began: time.Now()}
	if isKnown(b) {
		c.args().remove("_meta") // it can move Playwright's files out of sight
		params.remove("task")    // the call must be over when its turn ends
	}
	for key, text := range c.args().strings() {
		if key = strings.ToLower(key); strings.HasSuffix(key, "filename") || strings.HasSuffix(key, "path") {
			c.files = append(c.files, text.text())
		}
	}
	typed, err := p.expandOpened(c)
	if err != nil {
		return nil, err
	}
	if err := p.login.beforeCall(ctx, c); err != nil {
		return nil, err
	}
	return c, p.expandTyped(ctx, c, typed)
}

// expandOpened checks a call and puts in its links. It returns the entries that are to be typed.
func (p *proxy) expandOpened(c *call) (typed []*entry, err error) {
	if p.withholds(c.tool()) {
		return nil, errScript
	}
	for name, arg := range c.args().members() {
		if p.withholds(name) && arg.text() != "" {
			return nil, errScript
		}
	}
	knownTyped, knownOpened := c.browser.arguments()
	typed, opened := entriesOf(c, knownTyped, p.Typed), entriesOf(c, knownOpened, p.Opened)
	typed = slices.DeleteFunc(typed, isChoice)
	if err := p.refuseStray(c, slices.Concat(typed, opened)); err != nil {
		return nil, err
	}
	for _, e := range opened {
		url, err := p.Run.Open(e.text.text())
		if err != nil {
			return nil, err
		}
		if !p.AllowScripts && isScriptURL(url) {
			return nil, errScript
		}
		e.text.token = url
	}
	return typed, nil
}

// isChoice reports whether a field of Playwright's form is ticked or chosen from a list, and not typed into.
func isChoice(e *entry) bool {
	return !e.isUsers && slices.Contains([]string{"checkbox", "radio", "combobox"}, e.holder.get("type").text())
}

// refuseStray refuses a placeholder in an argument that is neither typed nor opened. The server would
// use it as it stands, and the model would not know.
func (p *proxy) refuseStray(c *call, expanded []*entry) error {
	for key, text := range c.args().strings() {
		isLabel := key == "element" || key == "name" && len(expanded) > 0 // words for the user's eyes
		if isLabel || !strings.Contains(text.text(), "{{") || slices.ContainsFunc(expanded, func(e *entry) bool { return e.text == text }) {
			continue
		}
		found := placeholder.Find(text.text())
		if len(found) == 0 {
			if _, err := p.Run.Open(text.text()); errors.Is(err, secret.ErrNotFound) {
				return err // a mistyped one
			}
			continue
		}
		cure := "Placeholders work only in text that is typed into a field, and a link's only as an address to open"
		if !isKnown(c.browser) {
			cure = fmt.Sprintf("If that argument is text to type or an address to open, the user can say so with "+
				"latchkey's flag --type-in %[1]s:%[2]s or --open-in %[1]s:%[2]s", c.tool(), key)
		}
		return fmt.Errorf("%s is not expanded in the argument %s of %s, so nothing was done. %s", found[0], key, c.tool(), cure)
	}
	return nil
}

// sendProgress tells the client from time to time that a call is under way, if it has asked for that,
// until stop is called.
func (p *proxy) sendProgress(params *value) (stop func()) {
	token := params.get("_meta", "progressToken")
	if token == nil {
		return func() {}
	}
	return tickProgress(func(progress float64) {
		p.write(message("notifications/progress", object{"progressToken": token, "progress": valueOf(progress), "message": stringOf("Waiting")}))
	})
}

// tickProgress calls tell from time to time, until stop is called.
func tickProgress(tell func(progress float64)) (stop func()) {
	done := make(chan struct{})
	go func() {
		for n, ticks := 1, time.Tick(progressEvery); ; n++ {
			select {
			case <-ticks:
				tell(float64(n) / 1000) // progress must rise, and that of the server may follow
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// taskResult relays a request about a task, which is a call whose result is fetched later.
func (p *proxy) taskResult(msg *value) responder {
	id, request := msg.get("params", "taskId").text(), p.server.start(msg)
	return func(ctx context.Context) (*value, error) {
		reply, err := request.wait(ctx)
		if err != nil {
			return nil, err
		}
		b, err := p.browser(ctx)
		if err != nil {
			return nil, err
		}
		c := &call{browser: b, began: time.Now()}
		p.mu.Lock()
		if begun, ok := p.tasks[id]; ok {
			c = &call{browser: b, params: begun.params, began: begun.began, files: begun.files}
		}
		p.mu.Unlock()
		result := reply.get("result")
		if inner := result.get("result"); inner != nil { // as tasks/get has it
			result = inner
		}
		return reply, p.showResult(ctx, c, reply, result)
	}
}
