package inboxtest

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	stdmime "mime"
	"net/mail"
	nettextproto "net/textproto"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"

	"github.com/latchkey/latchkey/internal/mail/mime"
)

// A Mail is a message to deliver. Every field is optional, and is plain text: it is encoded as
// needed. With both Text and HTML the message is multipart/alternative.
type Mail struct {
	From, To, Subject, Text, HTML string
	// Header holds more fields, and takes the place of any that the Mail would have had, such as Date.
	Header   mail.Header
	Folder   string    // default INBOX; made if it is missing
	Received time.Time // default now
}

// Deliver puts a mail in the mailbox. It is there when Deliver returns.
func (s *Server) Deliver(m Mail) error {
	raw, err := m.encode()
	if err != nil {
		return fmt.Errorf("inboxtest: %w", err)
	}
	return s.state().deliver(m.Folder, raw, m.Received)
}

// DeliverRaw puts a raw message, such as an .eml file, in INBOX. A malformed header line is kept
// as the value of an X-Malformed-Line field.
func (s *Server) DeliverRaw(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return fmt.Errorf("inboxtest: reading the message: %w", err)
	}
	return s.state().deliver(inboxFolder, mime.AsSent(raw), time.Time{})
}

func (s *server) deliver(folder string, raw []byte, received time.Time) error {
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if closed {
		return errors.New("inboxtest: the server is closed")
	}
	if err := s.store.deliver(folder, raw, received); err != nil {
		return fmt.Errorf("inboxtest: %w", err)
	}
	return nil
}

// encode returns the mail as it would be sent.
func (m Mail) encode() ([]byte, error) {
	var entity bytes.Buffer
	if err := m.writeEntity(&entity); err != nil {
		return nil, err
	}
	// The Mail's fields are added afterwards, so that they may say what go-message would refuse to write.
	body := bufio.NewReader(&entity)
	header, err := textproto.ReadHeader(body)
	if err != nil {
		return nil, err
	}
	for _, fields := range []mail.Header{m.defaultFields(), m.Header} {
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(fields))) {
			if err := setField(&header, name, fields[name]); err != nil {
				return nil, err
			}
		}
	}

	var raw bytes.Buffer
	if err := textproto.WriteHeader(&raw, header); err != nil {
		return nil, err
	}
	_, err = body.WriteTo(&raw)
	return raw.Bytes(), err
}

func (m Mail) defaultFields() mail.Header {
	return mail.Header{
		"From":       {cmp.Or(m.From, "sender@example.test")},
		"To":         {cmp.Or(m.To, username)},
		"Subject":    {m.Subject},
		"Date":       {cmp.Or(m.Received, time.Now()).Format(time.RFC1123Z)},
		"Message-Id": {"<" + rand.Text() + "@example.test>"},
	}
}

// writeEntity writes the text and the HTML, under the header fields that describe them.
func (m Mail) writeEntity(w io.Writer) error {
	alone := func(header message.Header) (*message.Writer, error) { return message.CreateWriter(w, header) }
	switch {
	case m.HTML == "":
		return writeText(alone, "text/plain", m.Text)
	case m.Text == "":
		return writeText(alone, "text/html", m.HTML)
	}
	var header message.Header
	header.SetContentType("multipart/alternative", nil)
	parts, err := message.CreateWriter(w, header)
	if err != nil {
		return err
	}
	return errors.Join(
		writeText(parts.CreatePart, "text/plain", m.Text),
		writeText(parts.CreatePart, "text/html", m.HTML),
		parts.Close(),
	)
}

func writeText(create func(message.Header) (*message.Writer, error), mediaType, text string) error {
	var header message.Header
	header.SetContentType(mediaType, map[string]string{"charset": "utf-8"})
	header.Set("Content-Transfer-Encoding", "quoted-printable")
	w, err := create(header)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, text)
	return errors.Join(err, w.Close())
}

// setField replaces a field. It does not fold the values, since that may add or remove blanks.
func setField(header *textproto.Header, name string, values []string) error {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' }) {
		return fmt.Errorf("%q cannot be the name of a header field", name)
	}
	name = nettextproto.CanonicalMIMEHeaderKey(name)
	header.Del(name)
	for _, value := range slices.Backward(values) { // each is added above the last
		header.AddRaw([]byte(name + ": " + encodeValue(name, value) + "\r\n"))
	}
	return nil
}

// encodeValue makes plain text fit for a field, so that no line break in it starts another.
func encodeValue(name, value string) string {
	encoded := stdmime.QEncoding.Encode("utf-8", value)
	if encoded == value || !slices.Contains([]string{"From", "To", "Cc", "Reply-To", "Delivered-To", "X-Original-To"}, name) {
		return encoded
	}
	// Only the name beside an address may be encoded.
	addresses, err := mail.ParseAddressList(value)
	if err != nil {
		return strings.Join(strings.Fields(value), " ")
	}
	var each []string
	for _, address := range addresses {
		each = append(each, address.String())
	}
	return strings.Join(each, ", ")
}
