// Package browser shows latchkey in a real browser: its tests drive Chromium, with chromedp, through
// the example app. The rest is meant to be copied: [State] and [Restore] for a saved login, [Fill] for an
// agent, and the [Collector] for naming a wall.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/latchkey/latchkey/captcha"
)

// A Collector records a tab's console and network log, for [captcha.Detect].
type Collector struct {
	mu      sync.Mutex
	console []string
	network []captcha.Request
}

// Collect starts to record the tab of ctx.
func Collect(ctx context.Context) (*Collector, error) {
	c := &Collector{}
	return c, chromedp.Listen(ctx, c.record)
}

// Failed describes a run that ended with failure, on the page that the tab now shows.
func (c *Collector) Failed(ctx context.Context, failure error) (captcha.Run, error) {
	page, err := chromedp.Run(ctx, chromedp.Evaluate[[2]string](`[document.documentElement.outerHTML, document.body.innerText]`))
	c.mu.Lock()
	defer c.mu.Unlock()
	return captcha.Run{
		Status: captcha.Failed, Error: failure.Error(), HTML: page[0], PageText: page[1],
		Console: slices.Clone(c.console), Network: slices.Clone(c.network),
	}, err
}

func (c *Collector) record(event any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := event.(type) {
	case *network.EventResponseReceived:
		header := http.Header{}
		for name, value := range e.Response.Headers {
			header.Add(name, fmt.Sprint(value))
		}
		c.network = append(c.network, captcha.Request{URL: e.Response.URL, Status: int(e.Response.Status), Header: header})
	case *runtime.EventConsoleAPICalled:
		var words []string
		for _, arg := range e.Args {
			words = append(words, cmp.Or(arg.Description, string(arg.Value)))
		}
		c.console = append(c.console, strings.Join(words, " "))
	case *runtime.EventExceptionThrown:
		c.console = append(c.console, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		c.console = append(c.console, e.Entry.Text)
	}
}
