package dir

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"net/mail"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A format is the way in which a file holds mail.
type format int

const (
	single format = iota // one mail
	mbox                 // a line that starts with "From " stands before each mail
	django               // a *.log file of Django's file back end: a line of dashes follows each mail
	rails                // a file that Rails names after the recipient: a mail may start in the last line of another
)

const (
	mboxLine = "From "
	tailSize = 8 << 10 // how near to a mail's end its closing boundary is looked for
)

var (
	djangoRule = strings.Repeat("-", 79) + "\n"
	// railsFirstFields are those with which Rails starts a mail.
	railsFirstFields = []string{"Return-Path: ", "Date: "}
	// mboxSeparator has a time or nothing, unlike a line of text that its writer has failed to escape.
	mboxSeparator = regexp.MustCompile(`^From (.*\d:\d\d|\s*$)`)
	// A field's name, and what may yet become one.
	fieldName = regexp.MustCompile(`^([!-9;-~]+)[ \t]*:`)
	nameSoFar = regexp.MustCompile(`^[A-Za-z-]*$`)
	// mailFields are the fields of which two make a header that of a mail.
	mailFields = []string{
		"from", "to", "cc", "bcc", "subject", "date", "message-id", "mime-version", "received", "return-path", "delivered-to",
	}
)

// An ending is what the end of a file says about whether its last mail is complete.
type ending int

const (
	notMail    ending = iota // there is no mail to end
	unclear                  // too little is there to tell a mail from any other file
	unfinished               // the header or a multipart body stops halfway
	abrupt                   // the text stops within a line, or has yet to begin
	plausible                // the text stops after a line
	sealed                   // the mail ends with its closing boundary, or with its format's separator
)

// A span is the place of one mail in a file.
type span struct {
	start, end int64
	date       time.Time // from its header; zero if it has none
}

// A content is the bytes of a file. A read that fails looks like the end, and is noted in err.
type content struct {
	r      io.ReaderAt
	size   int64
	format format
	err    error
}

// ReadAt implements [io.ReaderAt].
func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.r.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		c.err = err
	}
	return n, err
}

// text returns as much of a stretch as the file has.
func (c *content) text(start, end int64) string {
	start, end = max(start, 0), min(end, c.size)
	p := make([]byte, max(end-start, 0))
	n, _ := c.ReadAt(p, start)
	return string(p[:n])
}

func (c *content) lines(start, end int64) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(c, start, end-start))
}

// formatOf tells the format of a file outside a Maildir. Separators count only where their mailer
// would write them, since the text of any other mail may hold the same.
func formatOf(name, head string) format {
	switch {
	case strings.HasPrefix(head, mboxLine) && !fieldName.MatchString(head):
		return mbox
	case filepath.Ext(name) == ".log":
		return django
	case strings.Contains(name, "@"):
		return rails
	}
	return single
}

// continuesAt reports whether what lies before offset ends, and what follows begins, as two mails do.
func (c *content) continuesAt(offset int64) bool {
	before := c.text(offset-int64(len(djangoRule))-1, offset)
	after := c.text(offset, offset+32)
	mayStartWith := func(first string) bool { return strings.HasPrefix(after, first) || strings.HasPrefix(first, after) }
	switch c.format {
	case mbox:
		after = strings.TrimLeft(after, "\r\n")
		return strings.HasSuffix(before, "\n") && mayStartWith(mboxLine)
	case django:
		return before == "\n"+djangoRule
	case rails:
		return slices.ContainsFunc(railsFirstFields, mayStartWith)
	}
	return false
}

// split returns the mails that lie between two offsets, and how the last of them ends.
func (c *content) split(start, end int64) ([]span, ending) {
	h := c.header(start, end)
	switch {
	case !h.isMail() && h.cut:
		return nil, unclear
	case !h.isMail():
		return nil, notMail
	}

	var spans []span
	for c.format != single {
		boundary, next, ok := c.nextMail(h, end)
		if !ok {
			break
		}
		spans, h = append(spans, c.spanOf(h, boundary)), next
	}
	last := c.spanOf(h, end)
	if last.end < end {
		return append(spans, last), sealed
	}
	return append(spans, last), c.ending(h, end)
}

// nextMail finds the mail after the one whose header is h, and the offset at which that one stops.
func (c *content) nextMail(h header, end int64) (boundary int64, next header, ok bool) {
	lines, offset := c.lines(h.body, end), h.body
	for afterBlank := true; ; {
		line, _ := lines.ReadSlice('\n') // a long line comes in pieces, and c notes any other error
		if len(line) == 0 {
			return 0, header{}, false
		}
		if i := c.boundaryIn(line, afterBlank); i >= 0 {
			boundary = offset + int64(i)
			next = c.header(boundary, end)
			if next.isMail() && c.continuesAt(boundary) && (c.format != rails || c.followsInRails(h, next)) {
				return boundary, next, true
			}
		}
		offset, afterBlank = offset+int64(len(line)), isBlank(line)
	}
}

// boundaryIn returns where in a line another mail may begin, or -1.
func (c *content) boundaryIn(line []byte, afterBlank bool) int {
	switch {
	case c.format == mbox && afterBlank && mboxSeparator.Match(line):
		return 0
	case c.format == django && string(line) == djangoRule:
		return len(line)
	case c.format == rails:
		for _, first := range railsFirstFields {
			if i := bytes.LastIndex(line, []byte(first)); i >= 0 {
				return i
			}
		}
	}
	return -1
}

// followsInRails tells the next mail from one that the mail before it quotes or forwards.
func (c *content) followsInRails(h, next header) bool {
	mediaType, _ := h.contentType()
	return next.fields["message-id"] != "" && next.fields["mime-version"] != "" &&
		!strings.HasPrefix(mediaType, "message/") && c.ending(h, next.start) != unfinished
}

// spanOf returns the place of the mail whose header is h and which stops at end, less its separator.
func (c *content) spanOf(h header, end int64) span {
	if c.format == django && c.continuesAt(end) {
		end -= int64(len(djangoRule))
	}
	date, _ := mail.ParseDate(h.fields["date"]) // zero will do
	return span{h.start, end, date}
}

// ending judges the mail whose header is h, if it stops at end.
func (c *content) ending(h header, end int64) ending {
	tail := c.text(max(h.body, end-tailSize), end)
	mediaType, boundary := h.contentType()
	isMultipart := strings.HasPrefix(mediaType, "multipart/") && boundary != ""
	switch {
	case isMultipart && strings.Contains(tail, "\n--"+boundary+"--"):
		return sealed
	case isMultipart, h.cut:
		return unfinished
	case strings.HasSuffix(tail, "\n"):
		return plausible
	}
	return abrupt
}

// A header is what is needed of the top of a mail to tell where the mail ends.
type header struct {
	start, body int64
	fields      map[string]string // by name in lower case
	cut         bool              // the file ends within it
}

// header reads the header at start, passing over blank lines and mbox's line before it. It has no
// fields if other text stands there.
func (c *content) header(start, end int64) header {
	h := header{start: start, body: start, fields: map[string]string{}}
	limit := min(end, start+source.MaxHeader)
	var name string
	for lines := c.lines(start, limit); ; {
		line, err := lines.ReadBytes('\n')
		h.body += int64(len(line))
		begun := len(h.fields) > 0
		switch match := fieldName.FindSubmatch(line); {
		case match != nil:
			name = strings.ToLower(string(match[1]))
			h.fields[name] = string(bytes.TrimSpace(line[len(match[0]):]))
		case begun && isBlank(line) && err == nil:
			return h
		case begun && name == "content-type": // the only folded field that matters
			h.fields[name] += " " + string(bytes.TrimSpace(line))
		case begun:
		case isBlank(line), bytes.HasPrefix(line, []byte(mboxLine)):
			h.start = h.body
		case !nameSoFar.Match(line):
			return h
		}
		if err != nil {
			h.cut = limit == end
			return h
		}
	}
}

func (h header) isMail() bool {
	n := 0
	for name := range h.fields {
		if slices.Contains(mailFields, name) {
			n++
		}
	}
	return n >= 2
}

func (h header) contentType() (mediaType, boundary string) {
	mediaType, params, _ := mime.ParseMediaType(h.fields["content-type"]) // a faulty one promises no structure
	return mediaType, params["boundary"]
}

func isBlank(line []byte) bool { return len(bytes.TrimRight(line, "\r\n")) == 0 }
