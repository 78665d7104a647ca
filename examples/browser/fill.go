package browser

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/latchkey/latchkey/agent"
)

// Fill is an agent's tool for typing: it puts the model's text, with its placeholders filled in, into the
// first field that has the given name, in any frame. Pass its error through [agent.Run.Show].
func Fill(tab context.Context, run *agent.Run, name, text string) error {
	f, err := findField(tab, name)
	if err != nil {
		return err
	}
	if run.Needs(text).PasswordField && f.kind != "password" {
		return fmt.Errorf("a password goes only into a password field, which %q is not", name)
	}
	typed, err := run.Type(tab, f.origin, text)
	if err != nil {
		return err
	}
	_, err = f.call(tab, `(name, text) => {
		document.getElementsByName(name)[0].select();
		document.execCommand("insertText", false, text);
		return "";
	}`, name, typed)
	return err
}

// A field is an input, and the frame that holds it.
type field struct {
	origin string // of the frame, as the browser tells it: a page's script could lie
	kind   string // the input's type

	// world is a context for scripts that the page's own cannot touch. It ends when the frame navigates, so
	// what is typed cannot reach a later page.
	world runtime.ExecutionContextID
}

// findField asks each frame of the tab in turn. With site isolation, which chromedp turns off, a frame of
// another site would be a target of its own.
func findField(tab context.Context, name string) (field, error) {
	top, err := chromedp.Call(tab, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return field{}, err
	}
	for frames := []*page.FrameTree{top.FrameTree}; len(frames) > 0; frames = append(frames[1:], frames[0].ChildFrames...) {
		frame := frames[0].Frame
		world, err := chromedp.Call(tab, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: frame.ID})
		if err != nil {
			return field{}, err
		}
		f := field{origin: frame.SecurityOrigin, world: world.ExecutionContextID}
		if f.kind, err = f.call(tab, `name => document.getElementsByName(name)[0]?.type ?? ""`, name); f.kind != "" || err != nil {
			return f, err
		}
	}
	return field{}, fmt.Errorf("no field is named %q", name)
}

// call runs a function in the field's frame. The arguments go as values, and never as script.
func (f field) call(tab context.Context, function string, args ...any) (string, error) {
	inFrame := func(p *runtime.CallFunctionOnParams) { p.ExecutionContextID = f.world }
	return chromedp.Run(tab, chromedp.CallFunctionOn[string](function, inFrame, args...))
}
