// Package dialect lets imapclient talk to any server.
//
// imapclient ends the connection at the first response that it does not know or cannot parse, and
// real servers send many of both. A [Filter] therefore stands between the two. It reads each
// response leniently, keeps only what a reader of mail needs, and writes that out in the plainest
// form. All knowledge of how servers stray from the grammar belongs in this package.
package dialect

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Unlisted is among the capabilities while the server has not listed them since the greeting or the
// login. Given a list, imapclient does not ask for one behind its caller's back.
const Unlisted = "X-UNLISTED"

// A NotIMAPError reports a server whose first line is no IMAP greeting.
type NotIMAPError struct{ Line string }

func (*NotIMAPError) Error() string { return "the server does not speak IMAP" }

// Events are what imapclient would drop, or report out of order. They are called as the response is
// read, before imapclient sees it, and must not block.
type Events struct {
	Exists  func(count uint32)
	Expunge func()
	Status  func(kind, text string) // OK, NO, BAD or BYE; the text starts with the code, if there is one
}

// A Filter is the connection as imapclient is to see it. One goroutine may read while another writes.
type Filter struct {
	server io.Writer
	events Events

	// Read uses these.
	responses    responseReader
	out          bytes.Buffer
	err          error
	greeted      bool
	capabilities []string
	listed       bool // since the greeting or the last tagged response
	fetched      fetches

	// Write uses these.
	line        []byte // so far
	literalLeft int
	midCommand  bool // the line follows a literal

	mu            sync.Mutex
	pending       []*command
	bareAmpersand bool // the server has listed a folder whose "&" is not escaped, as IMAP4rev2 has it
}

// A command has been sent and not yet completed.
type command struct {
	tag, name  string
	awaitsPlus bool // it cannot go on without a continuation request
}

// New returns a Filter over the stream to a server. Every field of events must be set.
func New(r io.Reader, w io.Writer, events Events) *Filter {
	return &Filter{server: w, events: events, responses: responseReader{in: bufio.NewReader(r)}}
}

// Write passes imapclient's commands on, a line at a time.
func (f *Filter) Write(p []byte) (int, error) {
	var send []byte
	for rest := p; len(rest) > 0; {
		if n := min(f.literalLeft, len(rest)); n > 0 {
			send, rest, f.literalLeft = append(send, rest[:n]...), rest[n:], f.literalLeft-n
			continue
		}
		part, after, whole := bytes.Cut(rest, []byte("\n"))
		if f.line, rest = append(f.line, part...), after; whole {
			send = append(send, f.outgoing(strings.TrimSuffix(string(f.line), "\r"))...)
			f.line = nil
		}
	}
	if len(send) > 0 {
		if _, err := f.server.Write(send); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// outgoing notes a line from imapclient, and returns what to send for it.
func (f *Filter) outgoing(line string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	tag, rest, isCommand := strings.Cut(line, " ")
	switch {
	case f.midCommand:
	case line == "DONE" && !f.isPending("IDLE"):
		return "" // the server has ended IDLE by itself
	case isCommand:
		name, _, _ := strings.Cut(strings.TrimPrefix(rest, "UID "), " ")
		f.pending = append(f.pending, &command{tag: tag, name: name, awaitsPlus: name == "IDLE" || name == "AUTHENTICATE"})
		if name == "FETCH" {
			line = strings.ReplaceAll(line, `"`, "") // GreenMail takes the quotes for part of a field's name
		}
		if name == "EXAMINE" && f.bareAmpersand {
			line = strings.ReplaceAll(line, "&-", "&")
		}
	case f.isPending("AUTHENTICATE"):
		f.pending[len(f.pending)-1].awaitsPlus = true
		if line == "=" {
			line = "" // "=" stands for an empty response only on the command's own line
		}
	}

	var size int64
	if _, size, f.midCommand = cutLiteral(line); f.midCommand {
		f.literalLeft = int(size)
		if len(f.pending) > 0 && !strings.HasSuffix(line, "+}") {
			f.pending[len(f.pending)-1].awaitsPlus = true
		}
	}
	return line + "\r\n"
}

func (f *Filter) isPending(name string) bool {
	return slices.ContainsFunc(f.pending, func(c *command) bool { return c.name == name })
}

// Read gives imapclient whole responses only, even when the connection is cut in the middle of one.
func (f *Filter) Read(p []byte) (int, error) {
	for f.out.Len() == 0 {
		if f.err != nil {
			return 0, f.err
		}
		if f.out.Cap() > maxLiteral {
			f.out = bytes.Buffer{} // one large answer should not keep its memory
		}
		var r response
		if r, f.err = f.responses.next(); f.err == nil {
			f.err = f.incoming(r)
		} else {
			f.fetched.flush(&f.out)
		}
	}
	return f.out.Read(p)
}

// incoming writes out what imapclient needs of a response, which is often nothing.
func (f *Filter) incoming(r response) error {
	first, second, rest := r.words()
	switch {
	case first == "":
	case !f.greeted:
		return f.greeting(r)
	case first[0] == '+':
		f.continuation(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(r.text), "+")))
	case first != "*":
		f.completion(first, second, rest)
	case isStatus(second):
		f.status(second, rest)
		f.folderCode(rest)
	case second == "CAPABILITY":
		f.noteCapabilities(rest)
		fmt.Fprintf(&f.out, "* %s\r\n", f.capabilityList())
	case second == "LIST":
		bare := writeList(&f.out, parseValues(rest, r.literals))
		f.mu.Lock()
		defer f.mu.Unlock()
		f.bareAmpersand = f.bareAmpersand || bare
	case second == "SEARCH":
		writeSearch(&f.out, parseValues(rest, r.literals))
	case second == "ESEARCH": // of its results, only the set after ALL is wanted
		values := parseValues(rest, r.literals)
		if i := slices.IndexFunc(values, func(v value) bool { return v.word() == "ALL" }); i >= 0 {
			writeSearch(&f.out, values[i+1:min(i+2, len(values))])
		}
	default:
		if n, ok := number(second); ok {
			f.messageData(n, parseValues(rest, r.literals))
		}
	}
	return nil
}

func (f *Filter) greeting(r response) error {
	first, kind, text := r.words()
	if first != "*" || !isStatus(kind) {
		return &NotIMAPError{Line: r.text}
	}
	f.greeted = true
	f.status(kind, text)
	if kind == "OK" || kind == "PREAUTH" {
		fmt.Fprintf(&f.out, "* %s [%s] ready\r\n", kind, f.capabilityList())
	} else {
		fmt.Fprintf(&f.out, "* BYE %s\r\n", plainReason(text))
	}
	f.listed = false
	return nil
}

func (f *Filter) continuation(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.pending, func(c *command) bool { return c.awaitsPlus })
	if i < 0 {
		return
	}
	f.pending[i].awaitsPlus = false
	if _, err := base64.StdEncoding.DecodeString(text); err != nil {
		text = "" // a prompt, such as "Ready", and no challenge
	}
	fmt.Fprintf(&f.out, "+ %s\r\n", text)
}

func (f *Filter) completion(tag, kind, text string) {
	f.mu.Lock()
	var done *command
	if i := slices.IndexFunc(f.pending, func(c *command) bool { return c.tag == tag }); i >= 0 {
		done = f.pending[i]
		f.pending = slices.Delete(f.pending, i, i+1)
	}
	f.mu.Unlock()
	if done == nil {
		return
	}

	f.status(kind, text)
	if done.name == "FETCH" {
		f.fetched.flush(&f.out)
	}
	switch {
	case kind != "OK" || done.name == "IDLE" && done.awaitsPlus:
		fmt.Fprintf(&f.out, "%s NO %s\r\n", tag, plainReason(text))
	case done.name == "LOGIN" || done.name == "AUTHENTICATE":
		fmt.Fprintf(&f.out, "%s OK [%s] done\r\n", tag, f.capabilityList())
	default:
		fmt.Fprintf(&f.out, "%s OK done\r\n", tag)
	}
	f.listed, f.responses.size = false, 0
}

func (f *Filter) status(kind, text string) {
	if name, arguments := code(text); name == "CAPABILITY" {
		f.noteCapabilities(arguments)
	}
	f.events.Status(kind, text)
}

// folderCode passes on the two codes that describe a folder as it is opened.
func (f *Filter) folderCode(text string) {
	name, argument := code(text)
	n, err := strconv.ParseUint(argument, 10, 64)
	switch {
	case err != nil:
	case name == "UIDVALIDITY": // some servers use a time in milliseconds, which is too large
		fmt.Fprintf(&f.out, "* OK [UIDVALIDITY %d] ok\r\n", uint32(n))
	case name == "UIDNEXT" && n == uint64(uint32(n)):
		fmt.Fprintf(&f.out, "* OK [UIDNEXT %d] ok\r\n", n)
	}
}

func (f *Filter) messageData(n uint32, values []value) {
	if len(values) == 0 {
		return
	}
	switch values[0].word() {
	case "EXISTS":
		f.events.Exists(n)
		fmt.Fprintf(&f.out, "* %d EXISTS\r\n", n)
	case "EXPUNGE":
		f.events.Expunge()
		f.fetched.renumber()
	case "FETCH":
		f.mu.Lock()
		asked := f.isPending("FETCH")
		f.mu.Unlock()
		if asked && n > 0 {
			f.fetched.add(n, values[1:])
		}
	}
}

// noteCapabilities hides IMAP4rev2 where IMAP4rev1 is offered too. Such a server speaks rev1 until it is
// asked not to, while imapclient would send it folder names in rev2's UTF-8 at once.
func (f *Filter) noteCapabilities(list string) {
	names := strings.Fields(list)
	hasRev1 := slices.ContainsFunc(names, func(c string) bool { return strings.EqualFold(c, "IMAP4rev1") })
	f.listed, f.capabilities = true, slices.DeleteFunc(names, func(c string) bool {
		return !plainAtom.MatchString(c) || hasRev1 && strings.EqualFold(c, "IMAP4rev2")
	})
}

func (f *Filter) capabilityList() string {
	words := append([]string{"CAPABILITY"}, f.capabilities...)
	if !f.listed {
		words = append(words, Unlisted)
	}
	return strings.Join(words, " ")
}

var plainAtom = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9=+._-]*$`)

// code returns the name and the arguments of the code that a status text starts with, if any.
func code(text string) (name, arguments string) {
	inside, ok := strings.CutPrefix(text, "[")
	if !ok {
		return "", ""
	}
	inside, _, _ = strings.Cut(inside, "]")
	name, arguments, _ = strings.Cut(strings.TrimSpace(inside), " ")
	return strings.ToUpper(name), strings.TrimSpace(arguments)
}

// ReasonPrefix starts the text of every refusal, and keeps imapclient from parsing the code after it.
const ReasonPrefix = "reason: "

func plainReason(text string) string { return ReasonPrefix + text }
