package inbox

import (
	"fmt"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/mailpit"
)

// Mailpit returns an Inbox that reads a Mailpit through its HTTP API, without connecting yet. Mail
// stays unread.
//
// The URL is that of Mailpit's web page, with its web root if it has one, such as
// http://localhost:8025. A user:password@ in it is sent as basic auth, and never printed. A Mailpit on
// this machine or a private network needs [AllowInternalTargets], as any server there does.
//
// The error matches [ErrNotConfigured] when the URL is empty.
func Mailpit(baseURL string, opts ...Option) (*Inbox, error) {
	if unquote(baseURL) == "" {
		return nil, fmt.Errorf("%w: Mailpit's URL is empty", ErrNotConfigured)
	}
	in, err := newMailpit(baseURL, newOptions(opts))
	if err != nil {
		return nil, fmt.Errorf("inbox: Mailpit's URL %w", err)
	}
	return in, nil
}

// newMailpit's error is the rest of a sentence that starts with the URL's name.
func newMailpit(baseURL string, o options) (*Inbox, error) {
	server, err := mailpit.New(baseURL, mailpit.Config{Dial: o.dialer(), TLS: o.tls})
	if err != nil {
		return nil, err
	}
	return newPolled(server, "mailpit\x00"+strings.ToLower(server.URL()), server.Name(), o), nil
}
