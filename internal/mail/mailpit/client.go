package mailpit

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	answerTimeout  = 10 * time.Second // until an answer begins
	requestTimeout = 30 * time.Second // until it ends; Mailpit itself gives up then
	maxRedirects   = 5
	maxListBytes   = 256 << 20
	maxErrorBytes  = 1 << 10

	useWebAddress = "Use the address of Mailpit's web page (port " + defaultPort + " by default), with its web root if it has one."
)

// A client calls the two endpoints of Mailpit's API that change nothing, and explains its failures.
type client struct {
	root     *url.URL
	user     func() *url.Userinfo // in a closure, so that it never prints; it returns nil if there is none
	http     *http.Client
	answered atomic.Bool // a Mailpit has answered here, so the address is right
}

func newClient(root *url.URL, user *url.Userinfo, cfg Config) *client {
	c := &client{root: root, user: func() *url.Userinfo { return user }}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, answerTimeout)
			defer cancel()
			return cfg.Dial(ctx, network, address)
		},
		TLSClientConfig:       cfg.TLS.Clone(),
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       requestTimeout / 2, // before Mailpit hangs up
		MaxIdleConnsPerHost:   8,
		DisableCompression:    true, // compressing a short answer costs Mailpit more than making it
	}
	if transport.TLSClientConfig != nil {
		transport.TLSClientConfig.NextProtos = nil // the transport speaks HTTP/1.1 only
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: c.redirect, Timeout: requestTimeout}
	return c
}

// name says which Mailpit this is, without the credentials.
func (c *client) name() string { return "Mailpit at " + c.root.String() }

// A page is the top of Mailpit's list.
type page struct {
	entries []source.Entry // newest first
	total   int            // of the whole list, counted a moment after entries were read
	whole   bool           // there is nothing below entries
}

// list returns the newest mails, at most limit of them.
func (c *client) list(ctx context.Context, limit int) (page, error) {
	resp, err := c.get(ctx, "messages?limit="+strconv.Itoa(limit))
	if err != nil {
		return page{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return page{}, c.refusal(resp)
	}

	var answer struct {
		Total    *int
		Messages *[]struct {
			ID      string
			Created time.Time
		}
	}
	err = json.NewDecoder(io.LimitReader(resp.Body, maxListBytes)).Decode(&answer)
	if failed, ok := errors.AsType[*source.Error](err); ok {
		return page{}, failed
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Value == "array" && wrong.Field == "" {
		return page{}, c.notMailpit("it answers as MailHog does, whose API differs", "Mailpit can take its place on the same ports.")
	}
	if err != nil || answer.Total == nil || answer.Messages == nil {
		return page{}, c.notMailpit("its answer is not a list of mail"+c.redirection(resp), useWebAddress)
	}
	p := page{total: *answer.Total, whole: len(*answer.Messages) < limit}
	for _, m := range *answer.Messages {
		if m.ID == "" || m.Created.IsZero() {
			return page{}, c.notMailpit("its list of mail has another form", useWebAddress)
		}
		p.entries = append(p.entries, source.Entry{ID: m.ID, Received: m.Created})
	}
	c.answered.Store(true)
	return p, nil
}

// raw returns a mail as Mailpit stores it, and leaves it unread.
func (c *client) raw(ctx context.Context, id string) (io.ReadCloser, error) {
	resp, err := c.get(ctx, "message/"+url.PathEscape(id)+"/raw")
	if err != nil {
		return nil, err
	}
	isWebPage := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html")
	if resp.StatusCode == http.StatusOK && !isWebPage {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		return nil, c.notMailpit("it sent a web page in place of a mail"+c.redirection(resp), useWebAddress)
	case http.StatusNotFound:
		_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBytes) // lets the connection be used again
		return nil, fs.ErrNotExist
	}
	return nil, c.refusal(resp)
}

func (c *client) get(ctx context.Context, endpoint string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.root.String()+"/api/v1/"+endpoint, nil)
	if err != nil {
		return nil, c.failure(ctx, err)
	}
	c.authorize(req)
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.failure(ctx, err)
	}
	resp.Body = body{resp.Body, func(err error) error { return c.failure(ctx, err) }}
	return resp, nil
}

// A body is an answer whose read errors are explained.
type body struct {
	io.ReadCloser
	explain func(error) error
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (c *client) redirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	c.authorize(req)
	return nil
}

// authorize gives the credentials to a request for the server that they were meant for, and to no other.
// Left to itself, net/http would send them on to other ports and to subdomains.
func (c *client) authorize(req *http.Request) {
	req.Header.Del("Authorization")
	if user := c.user(); user != nil && c.isOwn(req.URL) {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
}

// isOwn reports whether u is on the configured server, or on the HTTPS side of it.
func (c *client) isOwn(u *url.URL) bool {
	return strings.EqualFold(u.Host, c.root.Host) && (u.Scheme == c.root.Scheme || u.Scheme == "https")
}

// redirection names the other server that an answer came from, if there is one.
func (c *client) redirection(resp *http.Response) string {
	if u := resp.Request.URL; !c.isOwn(u) {
		return ", after a redirect to " + c.quote(u.Scheme+"://"+u.Host)
	}
	return ""
}

// failure explains a request that got no answer, or only a part of one.
func (c *client) failure(ctx context.Context, err error) *source.Error {
	if ctx.Err() != nil {
		return source.Unreadable(source.Passing, c.name(), "no answer in time", "Try again.", ctx.Err())
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, which after a redirect may hold a token
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return c.wrongAddress("it speaks HTTP, not HTTPS", "Start the URL with http://.")
	case notTLS, strings.Contains(err.Error(), "malformed HTTP"): // net/http has no type for this error
		return c.notMailpit("it does not speak HTTP: this may be the SMTP port", useWebAddress)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return source.Unreachable(source.Passing, c.name(), "it hung up", source.NetworkAdvice(c.answered.Load()))
	}
	return source.ConnectError(c.name(), c.answered.Load(), err)
}

// refusal explains an answer whose status is not 200.
func (c *client) refusal(resp *http.Response) *source.Error {
	words, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status says enough without them
	status := fmt.Sprintf("HTTP %d %s%s", resp.StatusCode, http.StatusText(resp.StatusCode), c.redirection(resp))
	switch code := resp.StatusCode; {
	case code == http.StatusForbidden && strings.Contains(string(words), "Host header"):
		return source.Unreachable(source.Permanent, c.name(), status+": it does not allow the host name "+c.quote(resp.Request.URL.Hostname()),
			"Add that name to Mailpit's --allowed-hosts, or use one that is there.")
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return &source.Error{
			Text:   fmt.Sprintf("Login to %s failed (%s). %s", c.name(), status, c.loginAdvice(resp)),
			Causes: []error{source.ErrLogin},
		}
	case code == http.StatusTooManyRequests:
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16) // 0 leaves the pause to the caller
		return &source.Error{
			Fault: source.Busy, RetryAfter: time.Duration(seconds) * time.Second,
			Text:   fmt.Sprintf("%s is busy (%s). Try again later.", c.name(), status),
			Causes: []error{source.ErrBusy},
		}
	case code == http.StatusBadRequest && strings.Contains(string(words), "HTTPS"):
		return c.wrongAddress("it speaks HTTPS, not HTTP", "Start the URL with https://.")
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout:
		return source.Unreadable(source.Passing, c.name(), status, "Check that it is running, and try again.")
	case code == http.StatusBadRequest && c.answered.Load(): // how Mailpit reports a failure of its database
		status += ": " + c.quote(string(words))
	}
	return c.notMailpit(status, useWebAddress)
}

func (c *client) loginAdvice(resp *http.Response) string {
	switch {
	case c.user() == nil:
		return "Put the user name and the password in the URL, as in " + c.root.Scheme + "://user:password@" + c.root.Host + "."
	case !c.isOwn(resp.Request.URL):
		return "The password does not follow a redirect to another server: use that server's URL."
	}
	return "Check the user name and the password in the URL; write a % in them as %25."
}

// notMailpit returns the error for an answer that no Mailpit gives. Where one has answered before,
// it comes from a proxy that stands in while Mailpit restarts.
func (c *client) notMailpit(cause, advice string) *source.Error {
	if c.answered.Load() {
		return c.wrongAddress(cause, advice)
	}
	return &source.Error{
		Text:   fmt.Sprintf("%s is not a Mailpit (%s). %s", c.root, cause, advice),
		Causes: []error{source.ErrUnreachable},
	}
}

// wrongAddress returns the error for an answer that only another URL can mend, unless this one has worked.
func (c *client) wrongAddress(cause, advice string) *source.Error {
	if c.answered.Load() {
		return source.Unreadable(source.Passing, c.name(), cause, source.NetworkAdvice(true))
	}
	return source.Unreachable(source.Permanent, c.name(), cause, advice)
}

func (c *client) quote(words string) string {
	password, _ := c.user().Password()
	if password == "" {
		return source.Quote(words)
	}
	return source.Quote(words, password, c.user().Username()+":"+password)
}
