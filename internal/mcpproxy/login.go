package mcpproxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/login"
)

// lastSaveTimeout is how long the browser gets to tell its state once the client has gone.
const lastSaveTimeout = 2 * time.Second

var errLoginServer = errors.New("--login works only with Playwright's server")

// A Login is where a browser's state is kept between tasks.
type Login struct {
	Cache *login.Cache
	Name  string
}

// load returns nil if no state is saved. It makes no check: the model meets the sign-in page if the login has ended.
func (l Login) load(ctx context.Context) ([]byte, error) {
	saved, err := l.Cache.List()
	if err != nil || !slices.ContainsFunc(saved, func(info login.Info) bool { return info.Name == l.Name }) {
		return nil, err
	}
	state, err := l.Cache.Get(ctx, l.Name, login.Steps{
		Check:  func(context.Context, *login.State) (bool, error) { return true, nil },
		SignIn: func(context.Context) (*login.State, error) { return new(login.State), nil }, // it was forgotten meanwhile
	})
	if err != nil {
		return nil, err
	}
	return state.Reveal(), nil
}

// savedLogin keeps the browser and the proxy's Login in step. Without a Login it does nothing.
type savedLogin struct {
	*proxy

	stepping sync.Mutex
	open     *playwright // nil while no browser is known to have the login
	last     string      // the browser's state when it was restored or last saved
}

// beforeCall restores the login into a browser that has just started. The server starts one for the first
// call, and again after browser_close, a crash or its idle timeout.
func (l *savedLogin) beforeCall(ctx context.Context, c *call) error {
	b, isPlaywright := c.browser.(*playwright)
	if l.Login.Cache == nil || !isPlaywright {
		return nil
	}
	if c.tool() == "browser_close" {
		l.close(ctx)
		return nil
	}
	l.stepping.Lock()
	defer l.stepping.Unlock()
	var hasLogin bool
	if runScript(ctx, b, "hasLogin", scriptInput{}, &hasLogin) != nil || hasLogin {
		return nil // a dialog is open, or the call will meet the same fault
	}
	state, err := l.Login.load(ctx)
	if err != nil {
		return fmt.Errorf("reading the saved login: %w", err)
	}
	l.hide(credential.Values(string(state))...)
	saved, _ := parse(state)
	if err := runScript(ctx, b, "restoreLogin", scriptInput{State: saved}, new(*struct{})); err != nil {
		l.say("the saved login could not be restored: " + err.Error())
	}
	l.open = b
	l.last = l.read(ctx)
	return nil
}

// afterCall saves the login if it has changed.
func (l *savedLogin) afterCall(ctx context.Context) {
	l.stepping.Lock()
	defer l.stepping.Unlock()
	l.save(ctx)
}

// close saves what has changed since the last call, before the browser ends.
func (l *savedLogin) close(ctx context.Context) {
	l.stepping.Lock()
	defer l.stepping.Unlock()
	l.save(ctx)
	l.open = nil
}

func (l *savedLogin) save(ctx context.Context) {
	state := l.read(ctx)
	if state == "" || state == l.last {
		return
	}
	l.hide(credential.Values(state)...)
	parsed, err := login.ParseState([]byte(state))
	if err == nil {
		err = l.Login.Cache.Save(ctx, l.Login.Name, parsed)
	}
	if err != nil {
		l.say("the login could not be saved: " + err.Error())
		return
	}
	l.last = state
}

// read returns the browser's state, or "" if it cannot be had now, as while a dialog is open.
func (l *savedLogin) read(ctx context.Context) string {
	var state json.RawMessage
	if l.open == nil || runScript(ctx, l.open, "readLogin", scriptInput{}, &state) != nil || string(state) == "null" {
		return ""
	}
	return string(state)
}
