package mcpproxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/mcpproxy/jsontree"
	"github.com/latchkey/latchkey/internal/origin"
)

// This file holds what is known of Playwright's MCP server, the npm package @playwright/mcp.

const (
	playwrightName   = "Playwright" // as it introduces itself
	playwrightFolder = ".playwright-mcp"
	playwrightDialog = "browser_handle_dialog"
	inlineSnapshot   = "### Snapshot\n```yaml\n"
)

var (
	playwrightTyped = []Argument{
		{"browser_type", []string{"text"}},
		{"browser_fill_form", []string{"fields", "value"}},
		{playwrightDialog, []string{"promptText"}},
	}
	playwrightOpened = []Argument{
		{"browser_navigate", []string{"url"}},
		{"browser_tabs", []string{"url"}},
	}

	// A ref names one element of one document, such as "e7", or "f1e2" in a frame.
	wholeRef = lazy(`^(f\d+)?e\d+$`)
	// firstRef reads the ref of a snapshot's first element. It steps over the element's name, which the
	// page chooses, and which could hold the likeness of a ref.
	firstRef = lazy(`(?m)^- '?[\w-]+(?: "(?:[^"\\\n]|\\.)*")?(?: \[[^\]\n]*\])*? \[ref=((?:f\d+)?e\d+)\]`)
	pageLine = lazy(`(?m)^- (Page URL|Page Title|HTTP status): (.*)$`)
	// playwrightFile matches the files and folders that the server names itself.
	playwrightFile = lazy(`^([a-z-]+-\d{4}-\d\d-\d\dT|session-\d+|traces\b)`)
	snapshotLink   = lazy(`(?m)^- \[Snapshot\]\((.+)\)$`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isChoice reports whether a form's field is ticked or chosen from a list, and not typed into.
func isChoice(f field) bool {
	kind := f.holder.Get("type").Text()
	return kind == "checkbox" || kind == "radio" || kind == "combobox"
}

// isPartialSnapshot reports whether a call shows only a part of the page, which must not be judged as
// the whole: a page that is nothing but a CAPTCHA is a wall, and a CAPTCHA in a form is not.
func isPartialSnapshot(tool string, args *jsontree.Value) bool {
	return tool == "browser_snapshot" && args.Get("target").Text() != ""
}

// frameScript runs in the server's own process, where no page can reach, and reads the frame's address
// from the browser's record. A script in the page could be made to return any address.
//
// It answers by throwing, which spares the half second that the server waits after an action. The
// answer follows a random word, so that no text of the page can pass for it.
const frameScript = `async page => {
  const { word, ref, snapshot, slowly } = %s;
  if (snapshot) await page.ariaSnapshot({ mode: 'ai' });
  const locator = page.locator('aria-ref=' + ref);
  if (!await locator.count()) throw new Error('no such element');
  const element = await locator.elementHandle({ timeout: 30000 });
  const url = (await element.ownerFrame()).url();
  const isField = !(await element.contentFrame()) &&
    (!slowly || await element.isVisible() && await element.isEditable().catch(() => false));
  await element.dispose();
  throw new Error(word + JSON.stringify({ url, isField }));
}`

// pinToFrames returns, for each field, the address of the frame that holds its "target".
//
// It first turns each selector into a ref. A selector could match in another document by the time of the
// typing. A ref cannot: it is void from a navigation until the next snapshot, and none is taken between
// the first check and the typing.
func (p *proxy) pinToFrames(ctx context.Context, tool string, fields []field) ([]string, error) {
	if !p.isPlaywright.Load() || tool != "browser_type" && tool != "browser_fill_form" {
		return nil, errors.New("that is possible only with browser_type and browser_fill_form of Playwright's server")
	}
	needsSnapshot := false // refOf voids the refs outside its element
	for _, f := range fields {
		if target := f.holder.Get("target").Text(); !wholeRef().MatchString(target) {
			ref, err := p.refOf(ctx, target)
			if err != nil {
				return nil, err
			}
			f.holder.Set("target", jsontree.From(ref))
			needsSnapshot = true
		}
	}
	var frames []string
	for i, f := range fields {
		frame, err := p.frameOf(ctx, f.holder.Get("target").Text(), needsSnapshot && i == 0, f.holder.Get("slowly").IsTrue())
		if err != nil {
			return nil, err
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

// frameOf runs frameScript.
func (p *proxy) frameOf(ctx context.Context, ref string, snapshotFirst, slowly bool) (string, error) {
	word := rand.Text()
	input := jsontree.From(struct {
		Word     string `json:"word"`
		Ref      string `json:"ref"`
		Snapshot bool   `json:"snapshot"`
		Slowly   bool   `json:"slowly"`
	}{word, ref, snapshotFirst, slowly})
	text, err := p.ask(ctx, "browser_run_code_unsafe", "code", fmt.Sprintf(frameScript, input))
	if err != nil {
		return "", err
	}
	var frame struct {
		URL     string
		IsField bool
	}
	_, answer, _ := strings.Cut(text, word)
	if json.NewDecoder(strings.NewReader(answer)).Decode(&frame) != nil {
		return "", fmt.Errorf("the browser did not find %s. Close any dialog, take a new snapshot, and use a ref from it", ref)
	}
	// Keys that are pressed on anything else go to whichever frame has the focus.
	if !frame.IsField {
		return "", fmt.Errorf("%s is not a field to type in. Use the ref of the text box itself", ref)
	}
	return frame.URL, nil
}

// refOf has the server resolve a selector, as it would for the typing.
func (p *proxy) refOf(ctx context.Context, selector string) (string, error) {
	if selector == "" {
		return "", errors.New("the call has no target")
	}
	text, err := p.ask(ctx, "browser_snapshot", "target", selector)
	if err != nil {
		return "", err
	}
	_, snapshot, _ := strings.Cut(text, inlineSnapshot)
	match := firstRef().FindStringSubmatch(snapshot)
	if match == nil {
		return "", fmt.Errorf("%.80q does not match one visible element. Take a new snapshot, and use a ref from it", selector)
	}
	return match[1], nil
}

// ask calls one of the server's tools for the proxy's own use, and returns the text of the result.
func (p *proxy) ask(ctx context.Context, tool, argument, value string) (string, error) {
	reply, err := p.server.start(message("tools/call", struct {
		Name      string            `json:"name"`
		Arguments map[string]string `json:"arguments"`
	}{tool, map[string]string{argument: value}})).wait(ctx)
	return textOf(reply), err
}

// playwrightPage returns what a result says of the current page. It leaves out the code that was run
// and the console, where "captcha" may stand on a healthy page.
func playwrightPage(text string, readFile func(name string) string) captcha.Run {
	var page captcha.Run
	header, snapshot, _ := strings.Cut(text, inlineSnapshot)
	at := strings.LastIndex("\n"+header, "\n### Page\n")
	if at < 0 {
		return page
	}
	header = header[at:]
	for _, line := range pageLine().FindAllStringSubmatch(header, 3) {
		switch line[1] {
		case "Page URL":
			page.URL = line[2]
		case "Page Title":
			page.Title = line[2]
		default:
			code, _, _ := strings.Cut(line[2], " ")
			status, _ := strconv.Atoi(code)
			page.Network = []captcha.Request{{URL: page.URL, Status: status}}
		}
	}
	if link := snapshotLink().FindStringSubmatch(header); link != nil {
		page.PageText = readFile(link[1])
	} else if end := strings.LastIndex(snapshot, "\n```"); end >= 0 {
		page.PageText = snapshot[:end]
	}
	return page
}

// maskLanding masks the tokens in the address to which an emailed link has led, if that is on another
// site. A mailer's click tracker hides the real link, which the mail therefore could not give away.
func (p *proxy) maskLanding(link string, reply *jsontree.Value) {
	landing := playwrightPage(textOf(reply), func(string) string { return "" }).URL
	from, _ := origin.Of(link)
	if to, _ := origin.Of(landing); to != from {
		p.Scrubber.Add(credential.OfOtherLink(landing)...)
	}
}

// outputFolder returns the folder that the server is told to write to, or "" if it is told of none.
func outputFolder(args, env []string) string {
	setting := func(flag, variable string) (value string) {
		for _, pair := range env {
			if v, ok := strings.CutPrefix(pair, variable+"="); ok {
				value = v
			}
		}
		for i, arg := range args {
			if v, ok := strings.CutPrefix(arg, flag+"="); ok {
				value = v
			} else if arg == flag && i+1 < len(args) {
				value = args[i+1]
			}
		}
		return value
	}
	if folder := setting("--output-dir", "PLAYWRIGHT_MCP_OUTPUT_DIR"); folder != "" {
		return folder
	}
	// It is for the server to complain of a file that cannot be read.
	data, _ := os.ReadFile(setting("--config", "PLAYWRIGHT_MCP_CONFIG"))
	config, _ := jsontree.Parse([]byte(strings.TrimPrefix(string(data), "\ufeff")))
	return config.Get("outputDir").Text()
}
