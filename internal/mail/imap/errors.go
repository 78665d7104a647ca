package imap

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/latchkey/latchkey/internal/mail/dialect"
	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	adviceServer = "Try again; if it lasts, check that IMAP is switched on for this mailbox."

	// longestPause bounds the pause that a server may ask for. It is also the pause after a refusal for
	// quota, since each further try can prolong the lock on the account.
	longestPause = 5 * time.Minute
)

// Servers agree on no code for these conditions, so their words count too.
var (
	busyWords = regexp.MustCompile(`(?i)^\[(LIMIT|UNAVAILABLE|INUSE)\]|throttl|too many|rate.?limit|connection limit|` +
		`maximum number of|try (again )?later|temporar|\bbusy\b|authenticated but not connected`)
	quotaWords      = regexp.MustCompile(`(?i)^\[OVERQUOTA\]|bandwidth limit`)
	credentialWords = regexp.MustCompile(`(?i)^\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED)\]|` +
		`(invalid|wrong|incorrect|bad) (credentials|password|user)|(?:^|\] )(login|authenticat\w+) failed\.?$|` +
		`too many (failed|invalid|(login|auth\w*) fail)`)
	backoffWords = regexp.MustCompile(`(?i)back-?off time:? *(\d{1,9}) *milli`)
)

func isBusy(reason string) bool {
	return (busyWords.MatchString(reason) || quotaWords.MatchString(reason)) && !credentialWords.MatchString(reason)
}

// quote makes the server's words fit for an error.
func (c *conn) quote(words string) string { return source.Quote(words, c.sent...) }

// serverReason returns what the server said as it refused a command or hung up, or else "".
func (c *conn) serverReason(err error) (reason string, refused bool) {
	status, ok := errors.AsType[*imap.Error](err)
	if !ok {
		return c.status().farewell, false
	}
	reason = strings.TrimSpace(strings.TrimPrefix(status.Text, strings.TrimSpace(dialect.ReasonPrefix)))
	return cmp.Or(reason, "no reason given"), status.Type != imap.StatusResponseTypeBye
}

// explain turns the failure of a command into a [source.Error], and closes the connection unless the
// command was merely refused. The original is not wrapped, because its text may quote the server,
// which may quote the password.
func (c *conn) explain(err error) error {
	if _, ok := errors.AsType[*source.Error](err); ok {
		return err
	}
	s, cut := c.source, c.status().cut
	reason, refused := c.serverReason(err)
	notIMAP, _ := errors.AsType[*dialect.NotIMAPError](err)

	var e *source.Error
	switch {
	case isBusy(reason):
		e = c.busyError(reason)
	case refused:
		e = s.unreadable("the server answered: " + c.quote(reason))
	case reason != "":
		e = s.unreadable("the server hung up: " + c.quote(reason))
	case c.watchdog.fired():
		if e = s.silence(); c.state >= ready {
			e.Fault = source.Passing
		}
		s.patience = min(2*s.patience, mostPatience)
	case notIMAP != nil && !s.answered.Load():
		e = source.Unreachable(source.Passing, s.settings.address(), "it does not speak IMAP, and says: "+c.quote(notIMAP.Line),
			"Check that this is the server's IMAP port.")
	case cut && s.answered.Load():
		e = source.Unreadable(source.Passing, s.settings.address(), "the connection was cut", source.NetworkAdvice(true))
	case cut:
		e = source.Unreachable(source.Passing, s.settings.address(), "the connection was cut", s.setupAdvice())
	default:
		e = s.unreadable("its answer made no sense: " + c.quote(err.Error()))
	}

	e.CostsLogin = c.state == loggingIn || c.state > loggingIn && !refused
	if !refused {
		c.close()
	}
	return e
}

func (c *conn) busyError(reason string) *source.Error {
	e := &source.Error{
		Fault:  source.Busy,
		Text:   "IMAP server is busy — " + c.quote(reason) + ". Share one Inbox among parallel tests, close other mail clients, or try again later.",
		Causes: []error{source.ErrBusy},
	}
	if quotaWords.MatchString(reason) {
		e.RetryAfter = longestPause
	} else if m := backoffWords.FindStringSubmatch(reason); m != nil {
		ms, _ := strconv.Atoi(m[1]) // the pattern admits only what fits
		e.RetryAfter = min(time.Duration(ms)*time.Millisecond, longestPause)
	}
	return e
}

func (s *Source) unreadable(cause string) *source.Error {
	return source.Unreadable(source.Passing, s.settings.address(), cause, adviceServer)
}

// withheld returns the error for a command that succeeded without giving what it was asked for.
func (s *Source) withheld() error { return s.unreadable("the server left a message out of its answer") }

// Silence implements [source.Source].
func (s *Source) Silence() error { return s.silence() }

func (s *Source) silence() *source.Error {
	if s.answered.Load() {
		return source.Unreadable(source.Silent, s.settings.address(), "no answer in time", "The server or the link is slow: try again, or wait longer.")
	}
	return source.Unreachable(source.Silent, s.settings.address(), "no answer in time", s.setupAdvice())
}

// setupAdvice is for a server that has never greeted.
func (s *Source) setupAdvice() string {
	advice := source.NetworkAdvice(false)
	if s.settings.Security != TLS {
		advice += " A port that expects TLS from the start behaves like this: for one, set the security to TLS."
	}
	return advice
}

func loginError(reason, advice string, causes ...error) *source.Error {
	return &source.Error{
		Text:   fmt.Sprintf("IMAP login failed — %s. %s", strings.TrimRight(reason, ". "), advice),
		Causes: append(causes, source.ErrLogin),
	}
}

func folderError(name string, have []string) *source.Error {
	const most = 50
	text := fmt.Sprintf("IMAP: folder “%s” not found. Check the folder setting", name)
	if len(have) > 0 {
		text += "; the mailbox has “" + strings.Join(have[:min(len(have), most)], "”, “") + "”"
	}
	if len(have) > most {
		text += fmt.Sprintf(" and %d more", len(have)-most)
	}
	return &source.Error{Fault: source.Missing, Text: text, Causes: []error{source.ErrFolderNotFound}}
}
