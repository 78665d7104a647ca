package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/captcha"
)

// A flow is one user's way through the shop. Like a model, its steps know only placeholders.
type flow struct {
	shop, email string
	run         *agent.Run
	browser     visitor
	out         io.Writer
}

func (f *flow) walk(ctx context.Context) error {
	for i, step := range []struct {
		name string
		do   func(context.Context) error
	}{
		{"Sign up", f.signUp},
		{"Open the emailed link", f.openLink},
		{"Set up the authenticator", f.enrol},
		{"Sign in", f.signIn},
		{"Type the emailed code", f.typeEmailedCode},
		{"Type the authenticator code", f.typeAuthenticatorCode},
		{"Check out", f.checkOut},
	} {
		fmt.Fprintf(f.out, "%d. %s\n", i+1, step.name)
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

func (f *flow) signUp(ctx context.Context) error { return f.submitCredentials(ctx, "/signup") }
func (f *flow) signIn(ctx context.Context) error { return f.submitCredentials(ctx, "/login") }

func (f *flow) submitCredentials(ctx context.Context, path string) error {
	if err := f.open(ctx, f.shop+path); err != nil {
		return err
	}
	return f.submit(ctx, map[string]string{"email": f.email, "password": "{{secrets.PASSWORD}}"})
}

func (f *flow) openLink(ctx context.Context) error {
	mail, err := f.nextMail(ctx)
	if err != nil {
		return err
	}
	return f.open(ctx, mail.Link)
}

func (f *flow) enrol(ctx context.Context) error {
	f.log("%s", f.run.Enrol(f.browser.HTML))
	return f.typeAuthenticatorCode(ctx)
}

func (f *flow) typeEmailedCode(ctx context.Context) error {
	mail, err := f.nextMail(ctx)
	if err != nil {
		return err
	}
	return f.submit(ctx, map[string]string{"code": mail.Code})
}

func (f *flow) typeAuthenticatorCode(ctx context.Context) error {
	return f.submit(ctx, map[string]string{"code": "{{secrets.NEW_TOTP}}"})
}

// checkOut is meant to fail, and the example passes when it can say why.
func (f *flow) checkOut(ctx context.Context) error {
	if err := f.open(ctx, f.shop+"/checkout"); err != nil {
		return err
	}
	block, blocked := f.run.Wall(captcha.Run{Ongoing: true, HTML: f.browser.HTML})
	if !blocked {
		return errors.New("the wall was not recognised")
	}
	f.log("%v", block)
	return nil
}

// A shownMail is the result of read_latest_email. Its code and link are placeholders.
type shownMail struct {
	Found                        bool
	Subject, Code, Link, Message string
}

func (f *flow) nextMail(ctx context.Context) (mail shownMail, err error) {
	result, err := f.run.Tools()[0].Call(ctx, json.RawMessage(`{"newer": true}`))
	if err != nil {
		return mail, err
	}
	if err := json.Unmarshal([]byte(result), &mail); err != nil {
		return mail, err
	}
	if !mail.Found {
		return mail, errors.New(mail.Message)
	}
	f.log("mail: %s", mail.Subject)
	return mail, nil
}

func (f *flow) open(ctx context.Context, address string) error {
	f.log("open %s", address)
	address, err := f.run.Open(address)
	if err != nil {
		return err
	}
	return f.browser.Open(ctx, address)
}

// submit puts in the real values only now, for the page that the browser is really at.
func (f *flow) submit(ctx context.Context, fields map[string]string) error {
	form := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f.log("type %s", fields[name])
		value, err := f.run.Type(ctx, f.browser.URL, fields[name])
		if err != nil {
			return err
		}
		form.Set(name, value)
	}
	f.log("post %s", form.Encode()) // the password is masked in its encoded form too
	if err := f.browser.Submit(ctx, form); err != nil {
		return err
	}
	f.log("page: %s", f.browser.Title())
	return nil
}

func (f *flow) log(format string, args ...any) {
	fmt.Fprintln(f.out, "  ", f.run.Show(fmt.Sprintf(format, args...)))
}
