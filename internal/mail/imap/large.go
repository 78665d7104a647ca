package imap

import (
	"bytes"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	maxTextParts = 32
	maxSuffix    = 256 << 10
)

// fetchLarge fetches a message without its attachments: by its structure if that is of any use, and
// otherwise by its two ends.
func (f *folder) fetchLarge(c *conn, mail *source.Item) error {
	uid := uint32(mail.Cursor)
	if f.structureCuts[uid] < 2 { // a cut says nothing of the structure, unless it keeps happening
		err := fetchTextParts(c, mail)
		if c.state == closed {
			f.structureCuts[uid]++
		}
		if !mail.Failed || c.state == closed || source.Details(err).Fault == source.Busy {
			return err
		}
	}
	return fetchEnds(c, mail)
}

func fetchTextParts(c *conn, mail *source.Item) error {
	answers, err := c.fetchMails([]source.Item{*mail}, &imap.FetchOptions{
		Flags:         true,
		BodyStructure: &imap.FetchItemBodyStructure{Extended: true},
		BodySection:   []*imap.FetchItemBodySection{{Specifier: imap.PartSpecifierHeader, Peek: true}},
	})
	message := answers[mail.Cursor]
	header := message.section(imap.PartSpecifierHeader)
	if err != nil || len(bytes.TrimSpace(header)) == 0 {
		return err
	}

	plan := outline{budget: maxSection}
	plan.text.Write(header)
	if !plan.addBody(message.BodyStructure, nil, true) || len(plan.sections) == 0 {
		return nil
	}
	if answers, err = c.fetchMails([]source.Item{*mail}, &imap.FetchOptions{BodySection: plan.sections}); err != nil {
		return err
	}
	mail.Body = plan.fill(answers[mail.Cursor])
	mail.Failed, mail.Gone = mail.Body == nil, message.item().Gone
	return nil
}

// fetchEnds fetches the start and the end of a message, joined at line ends. What is left out is
// nearly always the inside of an attachment, so the rest still parses, and text on either side of the
// attachment is kept.
func fetchEnds(c *conn, mail *source.Item) error {
	whole := []source.Item{*mail}
	if err := fetchPrefixes(c, whole); err != nil || whole[0].Failed {
		return err
	}
	if start := whole[0].Body.Raw; len(start) == maxPrefix {
		offset := max(maxPrefix, mail.Size-maxSuffix)
		answers, err := c.fetchMails(whole, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{span(offset, 2*maxSuffix)}})
		if err != nil {
			return err
		}
		// An end that is empty or has no end shows that the size was wrong.
		if end := answers[mail.Cursor].section(imap.PartSpecifierNone); 0 < len(end) && len(end) < 2*maxSuffix {
			if offset > maxPrefix {
				start = start[:bytes.LastIndexByte(start, '\n')+1]
				_, end, _ = bytes.Cut(end, []byte("\n"))
			}
			whole[0].Body = &source.Body{Raw: slices.Concat(start, end)}
		}
	}
	*mail = whole[0]
	return nil
}

// An outline is a message's MIME skeleton, with gaps for the sections that hold its text.
type outline struct {
	text     bytes.Buffer
	sections []*imap.FetchItemBodySection
	gaps     []int // where in text each section goes
	budget   int64 // bytes that may still be fetched
}

// addBody adds what follows a part's header, and reports whether the structure was sound. The body
// of a message, whole or forwarded, is numbered differently from a part of a multipart.
func (o *outline) addBody(structure imap.BodyStructure, path []int, ofMessage bool) bool {
	switch part := structure.(type) {
	case *imap.BodyStructureMultiPart:
		return o.addChildren(part, path)
	case *imap.BodyStructureSinglePart:
		if ofMessage {
			path = slices.Concat(path, []int{1})
		}
		if forwarded := part.MessageRFC822; forwarded != nil && part.Size > smallMessage {
			if forwarded.Envelope != nil { // the code may be in the subject
				fmt.Fprintf(&o.text, "Subject: %s\r\n", mime.QEncoding.Encode("utf-8", forwarded.Envelope.Subject))
			}
			o.addHeader(forwarded.BodyStructure)
			return o.addBody(forwarded.BodyStructure, path, true)
		}
		if holdsText(part) && len(o.sections) < maxTextParts && o.budget > 0 {
			o.sections = append(o.sections, span(0, o.budget, path...))
			o.gaps = append(o.gaps, o.text.Len())
			o.budget -= int64(part.Size)
		}
		return true
	}
	return false
}

func (o *outline) addChildren(part *imap.BodyStructureMultiPart, path []int) bool {
	if part.Extended == nil || part.Extended.Params["boundary"] == "" {
		return false
	}
	boundary := part.Extended.Params["boundary"]
	for i, child := range part.Children {
		if single, ok := child.(*imap.BodyStructureSinglePart); ok && !holdsText(single) {
			continue
		}
		fmt.Fprintf(&o.text, "\r\n--%s\r\n", boundary)
		o.addHeader(child)
		if !o.addBody(child, slices.Concat(path, []int{i + 1}), false) {
			return false
		}
	}
	fmt.Fprintf(&o.text, "\r\n--%s--\r\n", boundary)
	return true
}

func (o *outline) addHeader(structure imap.BodyStructure) {
	switch part := structure.(type) {
	case *imap.BodyStructureMultiPart:
		if part.Extended != nil {
			o.addContentType(part.MediaType(), part.Extended.Params)
		}
	case *imap.BodyStructureSinglePart:
		o.addContentType(part.MediaType(), part.Params)
		fmt.Fprintf(&o.text, "Content-Transfer-Encoding: %s\r\n", part.Encoding)
	}
	o.text.WriteString("\r\n")
}

// addContentType keeps only the parameters that bear on decoding, since one that is malformed
// would cost them all.
func (o *outline) addContentType(mediaType string, params map[string]string) {
	kept := make(map[string]string)
	for _, name := range []string{"boundary", "charset", "format", "delsp"} {
		if value := params[name]; value != "" {
			kept[name] = value
		}
	}
	fmt.Fprintf(&o.text, "Content-Type: %s\r\n", mime.FormatMediaType(mediaType, kept))
}

func holdsText(part *imap.BodyStructureSinglePart) bool {
	switch part.MediaType() {
	case "message/rfc822":
		return true
	case "text/plain", "text/html":
		disposition := part.Disposition()
		attached := disposition != nil && strings.EqualFold(disposition.Value, "attachment")
		return !attached && (part.Filename() == "" || part.Size <= smallMessage)
	}
	return false
}

// fill returns the message with its gaps filled, or nil if a section is missing.
func (o *outline) fill(fetched answer) *source.Body {
	var raw []byte
	skeleton, done := o.text.Bytes(), 0
	for i, want := range o.sections {
		data := fetched.section(imap.PartSpecifierNone, want.Part...)
		if data == nil {
			return nil
		}
		raw = append(append(raw, skeleton[done:o.gaps[i]]...), data...)
		if int64(len(data)) >= want.Partial.Size {
			return &source.Body{Raw: raw, Cut: true}
		}
		done = o.gaps[i]
	}
	return &source.Body{Raw: append(raw, skeleton[done:]...)}
}
