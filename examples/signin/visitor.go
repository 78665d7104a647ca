package main

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
)

var title = regexp.MustCompile(`<title>([^<]*)`)

// A visitor stands in for a browser: it opens the example app's pages, keeps its cookies and submits its
// forms. It is at one page at a time, and the zero visitor is ready to open its first.
type visitor struct {
	URL, HTML string // of the current page

	client http.Client
}

// Open goes to the page at address. A status other than 200 is an error.
func (v *visitor) Open(ctx context.Context, address string) error {
	return v.request(ctx, http.MethodGet, address, nil)
}

// Submit posts the current page's form, and goes where that leads.
func (v *visitor) Submit(ctx context.Context, fields url.Values) error {
	return v.request(ctx, http.MethodPost, v.URL, fields)
}

// Title returns the current page's title.
func (v *visitor) Title() string {
	if match := title.FindStringSubmatch(v.HTML); match != nil {
		return html.UnescapeString(match[1])
	}
	return ""
}

func (v *visitor) request(ctx context.Context, method, address string, fields url.Values) error {
	if v.client.Jar == nil {
		v.client.Jar, _ = cookiejar.New(nil) // it never fails
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(fields.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := v.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	v.URL, v.HTML = resp.Request.URL.String(), string(body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s: %s", method, resp.Request.URL.Path, resp.Status, v.Title())
	}
	return nil
}
