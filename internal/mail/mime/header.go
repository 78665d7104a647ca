package mime

import (
	"bufio"
	"bytes"
	"mime"
	"net/mail"
	"strings"

	"github.com/emersion/go-message/textproto"
)

// ReadHeader returns the fields of a raw header block, unfolded but not decoded. It stops at the
// first empty line and skips lines that are not fields, such as an mbox "From " line.
func ReadHeader(raw []byte) mail.Header {
	header := readFields(raw)
	return header.Map()
}

// readFields gives go-message only the lines that are fields, since it refuses a whole header for
// one line that is not.
func readFields(raw []byte) textproto.Header {
	fields := make([]byte, 0, len(raw)+1)
	for !startsEmpty(raw) {
		var field []byte
		if field, raw = cutField(raw); isField(field) {
			fields = append(append(fields, bytes.TrimRight(field, " \t\r\n")...), '\n')
		}
	}
	header, _ := textproto.ReadHeader(bufio.NewReaderSize(bytes.NewReader(fields), len(fields))) // nothing is left to refuse
	return header
}

// SplitHeader separates a message or a MIME part into its header block and its body. When the empty
// line between them is missing, the body starts at the first line that is not a field.
func SplitHeader(raw []byte) (header, body []byte) {
	firstStray := len(raw)
	for rest := raw; len(rest) > 0; {
		at := len(raw) - len(rest)
		if startsEmpty(rest) {
			_, body, _ = bytes.Cut(rest, []byte("\n"))
			return raw[:at], body
		}
		var field []byte
		field, rest = cutField(rest)
		if !isField(field) {
			firstStray = min(firstStray, at)
		}
	}
	return raw[:firstStray], raw[firstStray:]
}

// startsEmpty reports whether the first line of raw is empty.
func startsEmpty(raw []byte) bool {
	raw = bytes.TrimLeft(raw, "\r")
	return len(raw) == 0 || raw[0] == '\n'
}

// cutField cuts raw after its first line and the lines that continue it.
func cutField(raw []byte) (field, rest []byte) {
	for end := 0; ; {
		n := bytes.IndexByte(raw[end:], '\n')
		if n < 0 {
			return raw, nil
		}
		end += n + 1
		if end == len(raw) || raw[end] != ' ' && raw[end] != '\t' {
			return raw[:end], raw[end:]
		}
	}
}

// isField is false for prose, and for markup, JSON or a URL whose colon makes it look like a field.
func isField(field []byte) bool {
	name, value, ok := bytes.Cut(field, []byte(":"))
	name = bytes.TrimRight(name, " \t")
	isForeign := func(c rune) bool { return c <= ' ' || c > '~' || c == '"' || c == '<' }
	return ok && len(name) > 0 && !bytes.ContainsFunc(name, isForeign) && !bytes.HasPrefix(value, []byte("//"))
}

// parseMediaType splits a Content-Type or Content-Disposition value into its lower-case type and its
// parameters. go-message drops them all when one is repeated or badly quoted; this keeps the others.
func parseMediaType(value string) (string, map[string]string) {
	if value == "" {
		return "", nil
	}
	if kind, params, err := mime.ParseMediaType(value); err == nil {
		return kind, params
	}
	end := strings.IndexAny(value+";", "; \t(")
	params := map[string]string{}
	for param := range strings.SplitSeq(value[end:], ";") {
		name, text, _ := strings.Cut(param, "=")
		name, text = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(text)
		if quoted, ok := strings.CutPrefix(text, `"`); ok {
			text, _, _ = strings.Cut(quoted, `"`)
		} else {
			text, _, _ = strings.Cut(text, " ")
		}
		if params[name] == "" {
			params[name] = text
		}
	}
	return strings.ToLower(value[:end]), params
}
