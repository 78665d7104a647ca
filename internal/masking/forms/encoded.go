package forms

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// The encoded forms of anything shorter than these would turn up by chance.
const (
	minEscaped = 3 // bytes of a secret that is looked for with escapes
	minEncoded = 4 // bytes of a secret that is looked for in base64, hexadecimal or decimal
	minBase64  = 6 // base64 digits
	minDotted  = 8 // printable bytes of a secret whose others are shown as dots
)

// escapable is the style of a text that encoders may have gone over.
const escapable = Escaped | Wrapped

// rewritings returns the forms that encoders and quoting make of form by rewriting it whole.
func rewritings(form Form) []Form {
	var forms []Form
	for _, text := range doublings(form.Text)[1:] {
		forms = append(forms, Form{Text: text, Style: form.Style | escapable})
	}
	if len(form.Text) < minEncoded {
		return forms
	}
	for _, text := range usualCases(form) {
		forms = append(forms, byteForms(text)...)
		forms = append(forms, base64Forms(text)...)
	}
	return append(forms, charsetForms(form.Text)...)
}

// usualCases returns the letter cases in which form is likely to have been encoded. Once it is
// base64 or a list of bytes, a matcher can no longer ignore case.
func usualCases(form Form) []string {
	if !form.Style.Has(AnyCase) {
		return []string{form.Text}
	}
	return slices.Compact([]string{form.Text, strings.ToLower(form.Text)})
}

// doublings returns text, and what becomes of it where a character is escaped by writing it twice:
// a backslash in up to three layers of quoting, and a quote in up to two of CSV or SQL.
func doublings(text string) []string {
	texts := append([]string{text}, repeated(text, `\`, 2, 4, 8)...)
	for _, quote := range []string{`"`, `'`} {
		for _, text := range texts {
			// Doubling a quote at either end would take in the one that encloses the secret.
			last := len(text) - 1
			for _, inside := range repeated(text[1:last], quote, 2, 4) {
				texts = append(texts, text[:1]+inside+text[last:])
			}
		}
	}
	return texts
}

// repeated returns text with each char in it written each of the numbers of times, if it has any.
func repeated(text, char string, times ...int) []string {
	if !strings.Contains(text, char) {
		return nil
	}
	texts := make([]string, len(times))
	for i, n := range times {
		texts[i] = strings.ReplaceAll(text, char, strings.Repeat(char, n))
	}
	return texts
}

// charsetForms returns a text that is not all printable ASCII as UTF-16 and as a trace show it.
// The matcher reads UTF-16 by passing over zero bytes, which leaves Latin-1.
func charsetForms(text string) []Form {
	var forms []Form
	dotted, printable := []byte(text), 0
	for i, b := range dotted {
		if b < ' ' || b > '~' {
			dotted[i] = '.'
		} else {
			printable++
		}
	}
	if printable == len(text) {
		return nil
	}
	if printable >= minDotted {
		forms = append(forms, Form{Text: string(dotted), Style: escapable})
	}
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) < minEncoded {
		return forms
	}
	var latin1 []byte
	for _, r := range text {
		if r > unicode.MaxLatin1 {
			return append(forms, Form{Text: inUTF16(text, binary.LittleEndian)}, Form{Text: inUTF16(text, binary.BigEndian)})
		}
		latin1 = append(latin1, byte(r))
	}
	return append(forms, Form{Text: string(latin1)})
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

// blob is the style of a long run of digits, which tools wrap at whatever width they like.
const blob = Wrapped | Blob

// byteForms returns text in hexadecimal, and as a printed list of bytes.
func byteForms(text string) []Form {
	return []Form{
		{Text: hex.EncodeToString([]byte(text)), Style: blob | AnyCase},
		{Text: fmt.Sprintf("% x", text), Style: blob | AnyCase | HexList},
		{Text: decimals[uint8](text), Style: blob | DecimalList},
		{Text: decimals[int8](text), Style: blob | DecimalList}, // Java's bytes are signed
	}
}

func decimals[Byte uint8 | int8](text string) string {
	list := make([]byte, 0, 4*len(text))
	for _, b := range []byte(text) {
		list = strconv.AppendInt(append(list, ' '), int64(Byte(b)), 10)
	}
	return string(list[1:])
}

// base64Forms returns text as it stands in base64 of any payload that holds it. Escapes inside the
// payload cannot be seen from outside, so the usual ones are applied first: JSON's, as in a JWT,
// and a form's, as in OAuth's Basic header.
func base64Forms(text string) []Form {
	payloads := append(jsonStrings(text), text, url.QueryEscape(text))
	slices.Sort(payloads)

	var digits []string
	for _, payload := range slices.Compact(payloads) {
		for _, e := range alignments(payload) {
			digits = append(digits, e.certain, e.padded)
		}
	}
	// Base64 of base64 is how a Kubernetes secret holds a registry's credentials.
	for _, inner := range alignments(text) {
		for _, outer := range alignments(inner.certain) {
			if len(inner.certain) >= minBase64 {
				digits = append(digits, outer.certain)
			}
		}
	}

	forms := make([]Form, 0, 2*len(digits))
	for _, standard := range slices.Compact(digits) {
		if len(standard) < minBase64 {
			continue
		}
		forms = append(forms, Form{Text: standard, Style: blob | Escaped})
		if strings.ContainsAny(standard, "+/") {
			urlSafe := strings.Map(toURLAlphabet, standard)
			forms = append(forms, Form{Text: urlSafe, Style: blob | Escaped})
		}
	}
	return forms
}

func toURLAlphabet(digit rune) rune {
	switch digit {
	case '+':
		return '-'
	case '/':
		return '_'
	}
	return digit
}

// A share is the part of a payload's base64 that belongs to one text in it.
type share struct {
	certain string // the digits that the bytes around the text do not affect
	padded  string // those and the rest, for when the payload ends with the text
}

// alignments returns the shares for text at each of the three offsets in a group of bytes.
func alignments(text string) [3]share {
	var shares [3]share
	payload := append(make([]byte, 2, 2+len(text)), text...)
	buffer := make([]byte, 0, base64.StdEncoding.EncodedLen(len(payload)))
	for offset := range shares {
		encoded := string(base64.StdEncoding.AppendEncode(buffer, payload[2-offset:]))
		start, end := (8*offset+5)/6, 8*(offset+len(text))/6
		shares[offset] = share{encoded[start:end], encoded[start:]}
	}
	return shares
}

// usualEscapes yields text as a form and as Go's and JavaScript's JSON have it, where that differs.
func usualEscapes(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, escaped := range slices.Compact([]string{url.QueryEscape(text), jsonString(text, true), jsonString(text, false)}) {
			if escaped != text && !yield(escaped) {
				return
			}
		}
	}
}

// jsonStrings returns text as Go, JavaScript and Python write it between the quotes of a JSON string.
func jsonStrings(text string) []string {
	var python strings.Builder
	javaScript := jsonString(text, false)
	for _, unit := range utf16.Encode([]rune(javaScript)) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&python, `\u%04x`, unit)
		} else {
			python.WriteByte(byte(unit))
		}
	}
	return []string{jsonString(text, true), javaScript, python.String()}
}

func jsonString(text string, escapeHTML bool) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }) {
		return text
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // every string has an encoding
	return quoted.String()[len(`"`) : quoted.Len()-len("\"\n")]
}
