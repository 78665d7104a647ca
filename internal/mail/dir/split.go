package dir

import (
	"bytes"
	"hash/crc32"
	stdmime "mime"
	"net/mail"
	"regexp"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/mail/mime"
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

var (
	djangoRule = []byte(strings.Repeat("-", 79))
	// mboxLine has a time or nothing, unlike a line of text that its writer has failed to escape.
	mboxLine = regexp.MustCompile(`^From (.*\d:\d\d|\s*$)`)
	// mailStart matches a header's first field, or mbox's line before it.
	mailStart = regexp.MustCompile(`^(From |[!-9;-~]+[ \t]*:)`)
	// mailFields are the fields of which two make a header that of a mail.
	mailFields = []string{"From", "To", "Cc", "Bcc", "Subject", "Date", "Message-Id", "Mime-Version", "Received", "Return-Path", "Delivered-To"}
)

// A span is the place of one mail in its file, and what the mail says about itself.
type span struct {
	start, end int64
	sum        uint32
	date       time.Time // from its header; zero if it has none
	envelope   time.Time // from mbox's line, which names no time zone; zero if it has none
}

// split returns the mails in data, which lies at an offset in its file, and for how long the file must
// be left alone before the last of them counts as complete.
func (f format) split(data []byte, offset int64) (spans []span, wait time.Duration) {
	h := readHeader(data)
	if !h.isMail() && h.cut && len(data) < 4<<10 { // it may yet become one
		return nil, quiet
	}
	for h.isMail() {
		stop, next, following := f.endOf(h, data)
		spans = append(spans, span{offset, offset + int64(stop), f.sum(h, data[:stop]), mime.Date(h.Get("Date")), envelopeTime(data)})
		if stop == len(data) {
			return spans, h.wait(data)
		}
		data, offset, h = data[next:], offset+int64(next), following
	}
	return spans, tick // a separator follows the last mail
}

// sum is the same however much of a single mail has been read. In a file of several, it leaves out
// what appending to the file or a mail reader's flags change.
func (f format) sum(h header, raw []byte) uint32 {
	if f == single {
		return crc32.ChecksumIEEE(raw[:min(len(raw), headSize)])
	}
	sum := crc32.ChecksumIEEE([]byte(h.Get("Message-Id") + h.Get("Date") + h.Get("To") + h.Get("Subject")))
	return crc32.Update(sum, crc32.IEEETable, bytes.TrimSpace(raw[h.body:]))
}

// endOf returns where the first mail in data stops, where the next begins, and that one's header.
func (f format) endOf(h header, data []byte) (stop, next int, following header) {
	at, afterBlank := h.body, true
	for line := range bytes.Lines(data[h.body:]) {
		stop, next = at, -1
		switch {
		case f == single:
			return len(data), len(data), header{}
		case f == mbox && afterBlank && bytes.HasPrefix(line, []byte("From ")) && mboxLine.Match(line):
			next = at
		case f == django && bytes.Equal(bytes.TrimRight(line, "\r\n"), djangoRule):
			next = at + len(line)
		case f == rails: // it starts a mail with one of these fields
			if i := max(bytes.LastIndex(line, []byte("Return-Path: ")), bytes.LastIndex(line, []byte("Date: "))); i >= 0 {
				stop, next = at+i, at+i
			}
		}
		if next >= 0 {
			following = readHeader(data[next:])
			justBegun := following.cut && !bytes.Contains(data[next:], djangoRule)
			if f == rails && h.isFollowedInRails(data[:stop], following) || f != rails && (following.isMail() || justBegun) {
				return stop, next, following
			}
		}
		at, afterBlank = at+len(line), isBlank(line)
	}
	return len(data), len(data), header{}
}

// A header is the top of what may be a mail.
type header struct {
	mail.Header      // empty if other text comes first
	body        int  // where the header ends
	cut         bool // the data ends within it
}

func readHeader(data []byte) (h header) {
	for line := range bytes.Lines(data[:min(len(data), source.MaxHeader)]) {
		if h.body += len(line); isBlank(line) && bytes.HasSuffix(line, []byte("\n")) {
			break
		}
	}
	top := data[:h.body]
	if mailStart.Match(top[:min(len(top), 100)]) {
		h.Header = mime.ReadHeader(top)
	}
	h.cut = h.body == len(data) && !bytes.HasSuffix(top, []byte("\n\n")) && !bytes.HasSuffix(top, []byte("\n\r\n"))
	return h
}

func (h header) isMail() bool {
	n := 0
	for _, name := range mailFields {
		n += min(len(h.Header[name]), 1)
	}
	return n >= 2
}

// isFollowedInRails tells the header of the next mail from one that a mail quotes or forwards.
func (h header) isFollowedInRails(raw []byte, next header) bool {
	return next.Get("Message-Id") != "" && next.Get("Mime-Version") != "" &&
		!strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "message/") && h.wait(raw) != abandoned
}

// wait returns for how long a file must be left alone that ends with this mail.
func (h header) wait(raw []byte) time.Duration {
	mediaType, params, _ := stdmime.ParseMediaType(h.Get("Content-Type")) // a faulty one promises no structure
	isMultipart := strings.HasPrefix(mediaType, "multipart/") && params["boundary"] != ""
	switch {
	case isMultipart && bytes.Contains(raw, []byte("\n--"+params["boundary"]+"--")):
		return tick
	case isMultipart, h.cut:
		return abandoned
	case bytes.HasSuffix(raw[h.body:], []byte("\n")):
		return quiet
	}
	return patience
}

// envelopeTime reads the time in a first line such as "From qa@x.example Fri Jun  5 09:15:00 2026".
func envelopeTime(raw []byte) (at time.Time) {
	if line, _, _ := bytes.Cut(raw, []byte("\n")); bytes.HasPrefix(line, []byte("From ")) {
		words := strings.Fields(string(line))
		at, _ = time.Parse(time.ANSIC, strings.Join(words[max(0, len(words)-5):], " ")) // zero will do
	}
	return at
}

func isBlank(line []byte) bool { return len(bytes.TrimRight(line, "\r\n")) == 0 }
