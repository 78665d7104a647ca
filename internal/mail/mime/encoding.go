package mime

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeTransfer undoes the named Content-Transfer-Encoding, and passes the data through for any other
// name. It reports whether the result is whole.
func decodeTransfer(name string, data []byte) (decoded []byte, whole bool) {
	switch name = strings.ToLower(strings.Trim(name, `" `)); {
	case strings.HasPrefix(name, "base64"):
		return decodeBase64(data)
	case strings.HasPrefix(name, "quoted-printable"):
		return decodeQuotedPrintable(data)
	}
	return data, true
}

// decodeQuotedPrintable decodes lines of any length, and keeps an "=" that starts no escape. The
// result is whole unless the data ends inside an escape.
func decodeQuotedPrintable(data []byte) (decoded []byte, whole bool) {
	decoded = make([]byte, 0, len(data))
	for {
		literal, rest, found := bytes.Cut(data, []byte("="))
		decoded = append(decoded, literal...)
		if !found {
			return decoded, true
		}
		var b [1]byte
		if after := bytes.TrimLeft(rest, " \t\r"); len(after) == 0 || after[0] == '\n' {
			data = bytes.TrimPrefix(after, []byte("\n")) // a soft line break
		} else if len(rest) == 1 {
			return decoded, false
		} else if _, err := hex.Decode(b[:], rest[:2]); err == nil {
			decoded, data = append(decoded, b[0]), rest[2:]
		} else {
			decoded, data = append(decoded, '='), rest
		}
	}
}

// decodeBase64 decodes data that may lack its padding, hold stray bytes, or consist of several padded
// chunks. Where digits have gone missing it returns what precedes the damage, and false.
func decodeBase64(data []byte) (decoded []byte, whole bool) {
	if decoded, err := base64.StdEncoding.AppendDecode(nil, data); err == nil {
		return decoded, true
	}
	for data = trimFooter(data); len(data) > 0; {
		chunk, rest, _ := bytes.Cut(data, []byte("="))
		data = bytes.TrimLeft(rest, "= \t\r\n")
		padding := bytes.Count(rest[:len(rest)-len(data)], []byte("="))
		if rest != nil {
			padding++
		}
		digits, clean := base64Digits(chunk)
		// Strict decoding checks the spare bits of the last digit, which a cut rarely leaves zero.
		more, err := base64.RawStdEncoding.Strict().AppendDecode(decoded, digits)
		// A stray byte may stand where a digit was, and only the length can tell.
		if err != nil || clean < len(digits) && (len(digits)+padding)%4 != 0 {
			decoded, _ = base64.RawStdEncoding.AppendDecode(decoded, digits[:clean-clean%4])
			return decoded, false
		}
		decoded = more
	}
	return decoded, true
}

// base64Digits returns the digits in chunk, and how many of them precede the first stray byte.
func base64Digits(chunk []byte) (digits []byte, clean int) {
	digits, clean = make([]byte, 0, len(chunk)), len(chunk)
	for _, c := range chunk {
		switch {
		case isBase64Digit(c):
			digits = append(digits, c)
		case c != ' ' && c != '\t' && c != '\r' && c != '\n':
			clean = min(clean, len(digits))
		}
	}
	return digits, min(clean, len(digits))
}

// trimFooter removes the plain text that a mailing list or a mail gateway added after base64 data.
func trimFooter(data []byte) []byte {
	var last []byte // the last line that was not empty
	end, afterGap := 0, false
	for line := range bytes.Lines(data) {
		text := bytes.TrimSpace(line)
		if len(text) > 0 && end > 0 && startsFooter(text, bytes.HasSuffix(last, []byte("=")), afterGap) {
			break
		}
		if afterGap = len(text) == 0; !afterGap {
			last = text
		}
		end += len(line)
	}
	return data[:end]
}

// startsFooter tells plain text from a line of base64, which may be damaged. When in doubt it says
// no: to take data for a footer would leave half a code looking whole.
func startsFooter(line []byte, afterPadding, afterGap bool) bool {
	switch {
	case bytes.HasPrefix(line, []byte("--")), bytes.Contains(line, []byte("://")):
		return true
	case bytes.HasSuffix(line, []byte("=")):
		return false
	case afterPadding && bytes.ContainsRune(line, ' '):
		return true
	}
	// Over half of base64 is capitals and figures, which often come straight after a small letter.
	// Neither holds for a sentence or a ruled line.
	var capitalsAndFigures, afterSmall, foreign int
	for i, c := range line {
		switch {
		case 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
			if capitalsAndFigures++; i > 0 && 'a' <= line[i-1] && line[i-1] <= 'z' {
				afterSmall++
			}
		case !isBase64Digit(c) && c != '=' && c != '\r':
			foreign++
		}
	}
	readsAsText := len(line) > 4 && capitalsAndFigures*4 < len(line) && afterSmall*10 < len(line)
	return readsAsText && (afterPadding || afterGap || foreign > 1)
}

func isBase64Digit(c byte) bool {
	return 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

// decodeCharset returns b as valid UTF-8. A byte order mark outranks the label. Text
// with no label, or an unknown one, is read as UTF-8.
func decodeCharset(label string, b []byte) string {
	enc, err := htmlindex.Get(webLabel(label))
	if err != nil || enc == encoding.Replacement {
		enc = unicode.UTF8
	}
	b, _, _ = transform.Bytes(unicode.BOMOverride(enc.NewDecoder()), b) // decoders replace bad bytes, and cannot fail
	return strings.ToValidUTF8(string(b), "\ufffd")
}

// webLabel translates the labels that mail programs and browsers use differently.
func webLabel(label string) string {
	switch label = strings.ToLower(label); label {
	case "us-ascii", "ascii":
		return "utf-8"
	case "cp932":
		return "shift_jis"
	case "cp936":
		return "gbk"
	case "cp949":
		return "euc-kr"
	case "cp950":
		return "big5"
	case "cp874":
		return "windows-874"
	}
	return label
}
