package mime

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// AsSent undoes what saving a message to a file can do to it.
func AsSent(raw []byte) []byte {
	if len(raw) > 0 && raw[0] >= utf8.RuneSelf { // no header starts so, and any other mail is spared a copy
		raw, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // these decoders replace bad bytes, and cannot fail
	}
	raw = bytes.TrimLeft(raw, " \t\r\n")
	switch first, _, hasLF := bytes.Cut(raw, []byte("\n")); {
	case !hasLF, bytes.Contains(bytes.TrimRight(first, "\r"), []byte("\r\r")): // the header's lines end in CR alone
		return bytes.ReplaceAll(bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	case bytes.HasSuffix(first, []byte("\r\r")): // written in text mode on Windows
		return bytes.ReplaceAll(raw, []byte("\r\r\n"), []byte("\r\n"))
	}
	return raw
}
