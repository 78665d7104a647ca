package source

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/mail/dialguard"
)

// The errors that package inbox exports under the same names.
var (
	ErrLogin          = errors.New("login failed")
	ErrBusy           = errors.New("the mail server is busy")
	ErrUnreachable    = errors.New("the mailbox cannot be read")
	ErrFolderNotFound = errors.New("folder not found")
)

// A Fault is a kind of failure, told apart by what is worth doing next.
type Fault int

// The faults.
const (
	Permanent Fault = iota // wrong settings: another try would fail in the same way
	Missing                // the folder is not there, though it may be made again
	Busy                   // the server asks for less traffic
	Silent                 // no connection came about, even after a long wait
	Passing                // anything else: the server is down, refuses a request or hangs up
)

// An Error is a failure in words for the user. It holds no credential.
type Error struct {
	Fault      Fault
	RetryAfter time.Duration // the pause that a busy server asks for, if it does
	CostsLogin bool          // a connection went with it, so that the next try must log in
	Text       string
	Causes     []error // one of the errors above, and whatever else a program may want to test for
}

func (e *Error) Error() string   { return e.Text }
func (e *Error) Unwrap() []error { return e.Causes }

// Details returns the [Error] in err. An error of another type counts as Permanent.
func Details(err error) Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return *e
	}
	return Error{}
}

// Unreachable returns the error for a server to which there is no connection.
func Unreachable(fault Fault, server, cause, advice string, causes ...error) *Error {
	text := fmt.Sprintf("Could not reach %s (%s). %s", server, cause, advice)
	return &Error{Fault: fault, Text: text, Causes: append(causes, ErrUnreachable)}
}

// Unreadable returns the error for a mailbox that is where it should be, but did not give what was asked.
func Unreadable(fault Fault, mailbox, cause, advice string, causes ...error) *Error {
	text := fmt.Sprintf("Could not read %s (%s). %s", mailbox, cause, advice)
	return &Error{Fault: fault, Text: text, Causes: append(causes, ErrUnreachable)}
}

// NetworkAdvice says what to do about a connection that fails. Once the server has answered, the
// settings cannot be the cause.
func NetworkAdvice(answered bool) string {
	if answered {
		return "It has answered before, so the server or the network is failing: try again."
	}
	return "Check the host, the port and that the network lets this machine connect to it."
}

// Untrusted returns the error for a certificate that does not verify, and names the variable that cures it.
func Untrusted(server, variable string, err error) *Error {
	advice := "Use the host name on the certificate; for a private one, set " + variable + " or pass inbox.WithTLSConfig."
	return Unreachable(Permanent, server, err.Error(), advice, err)
}

// ConnectError explains why dialling a server, or the TLS handshake with it, has failed.
func ConnectError(server string, answered bool, err error) *Error {
	if errors.Is(err, dialguard.ErrRefused) {
		return &Error{Text: err.Error(), Causes: []error{err}}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Untrusted(server, "INBOX_CA_FILE", err)
	}
	cause := err
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Err != nil {
		cause = op.Err // without a repeat of the address
	}
	// A time-out here is not the caller's, and must not match context.DeadlineExceeded.
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return Unreachable(Silent, server, "no answer in time", NetworkAdvice(answered))
	}
	fault := Passing
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound && !answered {
		fault = Permanent
	}
	return Unreachable(fault, server, cause.Error(), NetworkAdvice(answered), err)
}

// Quote makes a server's words fit for an error: one short line, without the credentials that it was
// sent, in any spelling in which it might echo them.
func Quote(words string, credentials ...string) string {
	const (
		longest    = 500
		echoLength = 12 // this much of a longer credential counts as an echo, for servers cut what they quote
	)
	text := []rune(words[:min(len(words), 8*longest)])
	lower := []rune(strings.ToLower(string(text)))
	hidden := make([]bool, len(text))
	for _, spelling := range spellings(credentials) {
		spelling = strings.ToLower(spelling)
		n := min(len([]rune(spelling)), echoLength)
		for i := 0; i+n <= len(lower); i++ {
			if strings.Contains(spelling, string(lower[i:i+n])) {
				for j := range n {
					hidden[i+j] = true
				}
			}
		}
	}

	var out strings.Builder
	for i, r := range text[:min(len(text), longest)] {
		switch {
		case !hidden[i] && !unicode.IsGraphic(r):
			out.WriteByte(' ')
		case !hidden[i]:
			out.WriteRune(r)
		case i == 0 || !hidden[i-1]:
			out.WriteString(human.Mask)
		}
	}
	return strings.TrimRight(strings.Join(strings.Fields(out.String()), " "), ". ")
}

func spellings(credentials []string) (all []string) {
	for _, c := range credentials {
		quoted := strconv.Quote(c)
		all = append(all, c, quoted[1:len(quoted)-1], strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(c),
			url.QueryEscape(c), base64.RawStdEncoding.EncodeToString([]byte(c)))
	}
	return all
}
