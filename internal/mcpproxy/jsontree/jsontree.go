// Package jsontree edits a JSON document whose shape is not known, and keeps the rest as it was
// written: the order of keys, the digits of numbers, the fields of a later protocol.
//
// Decoding into json.RawMessage does the same, but reads a long string twice for each level that it
// lies in, and again to write it. For a page's snapshot that is most of what a call would cost.
package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/latchkey/latchkey/internal/human"
)

// What may follow a backslash in a string, besides u, and what each stands for.
const (
	escapes = `"\/bfnrt`
	escaped = "\"\\/\b\f\n\r\t"
)

// special marks the bytes that a string cannot hold as they are.
var special = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\'
	}
	return table
}()

// plainLength returns how many bytes at the start of s are not special.
func plainLength[S string | []byte](s S) int {
	for i := range len(s) {
		if special[s[i]] {
			return i
		}
	}
	return len(s)
}

// A Value is an object, an array, a string or another scalar. The methods that read take a nil Value
// for one that is absent. A Value is not safe for concurrent use.
type Value struct {
	kind    byte     // the first character of its JSON
	written []byte   // of a scalar; nil for a string that was changed
	text    *string  // of a string, once decoded
	keys    []string // of an object, one for each item
	items   []*Value
}

// Parse reads one JSON value, which keeps pointing into doc. The error does not quote doc.
func Parse(doc []byte) (*Value, error) {
	if !valid(doc) {
		return nil, errors.New("not valid JSON")
	}
	v, _ := parse(doc)
	return v, nil
}

// valid is [json.Valid], several times quicker for a document that is mostly one string. It checks the
// strings itself, and has json.Valid look at the document with each of them emptied.
func valid(doc []byte) bool {
	var rest []byte
	inString := false
	for i := 0; i < len(doc); i++ {
		switch c := doc[i]; {
		case inString && !special[c]:
			i += plainLength(doc[i+1:])
		case c == '"', !inString:
			rest, inString = append(rest, c), inString != (c == '"')
		case c != '\\' || i+1 == len(doc):
			return false
		case doc[i+1] == 'u':
			if i+6 > len(doc) || len(bytes.TrimLeft(doc[i+2:i+6], "0123456789abcdefABCDEF")) > 0 {
				return false
			}
		case strings.IndexByte(escapes, doc[i+1]) < 0:
			return false
		default:
			i++
		}
	}
	return json.Valid(rest)
}

// From returns v as encoding/json writes it. It is for types that always have a JSON form.
func From[T any](v T) *Value {
	doc, _ := human.JSON(v)
	tree, _ := parse(doc)
	return tree
}

// parse reads the value that starts doc, which is valid, and returns what follows it.
func parse(doc []byte) (*Value, []byte) {
	const between = " \t\r\n,:"
	doc = bytes.TrimLeft(doc, between)
	v := &Value{kind: doc[0]}
	switch v.kind {
	case '{', '[':
		for doc = doc[1:]; ; {
			if doc = bytes.TrimLeft(doc, between); doc[0] == '}' || doc[0] == ']' {
				return v, doc[1:]
			}
			var item *Value
			if v.kind == '{' {
				item, doc = parse(doc)
				v.keys = append(v.keys, item.Text())
			}
			item, doc = parse(doc)
			v.items = append(v.items, item)
		}
	case '"':
		v.written = doc[:stringLength(doc)]
	default:
		v.written = doc[:len(doc)-len(bytes.TrimLeft(doc, "0123456789+-.Etruefalsn"))]
	}
	return v, doc[len(v.written):]
}

func stringLength(doc []byte) int {
	for end := 1; ; end++ {
		end += bytes.IndexByte(doc[end:], '"')
		backslashes := 0
		for doc[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end + 1
		}
	}
}

// Get follows the keys down through objects, and returns nil where one is missing. Of a key that is
// given twice the last counts, as it does in JavaScript.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		at := v.index(key)
		if at < 0 {
			return nil
		}
		v = v.items[at]
	}
	return v
}

func (v *Value) index(key string) int {
	if v != nil {
		for i, have := range slices.Backward(v.keys) {
			if have == key {
				return i
			}
		}
	}
	return -1
}

// IsObject reports whether v is an object.
func (v *Value) IsObject() bool { return v != nil && v.kind == '{' }

// IsString reports whether v is a string.
func (v *Value) IsString() bool { return v != nil && v.kind == '"' }

// IsTrue reports whether v is true.
func (v *Value) IsTrue() bool { return v != nil && v.kind == 't' }

// Items returns the items of an array, and nothing for any other value.
func (v *Value) Items() []*Value {
	if v == nil || v.kind != '[' {
		return nil
	}
	return v.items
}

// Members yields the keys and values of an object.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for i := 0; v != nil && i < len(v.keys); i++ {
			if !yield(v.keys[i], v.items[i]) {
				return
			}
		}
	}
}

// Strings yields each string in v, at any depth, with the key that it or its array stands under.
func (v *Value) Strings() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) { v.walk("", yield) }
}

func (v *Value) walk(key string, yield func(string, *Value) bool) bool {
	if v == nil {
		return true
	}
	for i, item := range v.items {
		if v.kind == '{' {
			key = v.keys[i]
		}
		if !item.walk(key, yield) {
			return false
		}
	}
	return v.kind != '"' || yield(key, v)
}

// Text returns the text of a string, and "" for any other value.
func (v *Value) Text() string {
	if !v.IsString() {
		return ""
	}
	if v.text == nil {
		v.text = new(unescape(v.written[1 : len(v.written)-1]))
	}
	return *v.text
}

func unescape(s []byte) string {
	var text strings.Builder
	text.Grow(len(s))
	for {
		at := bytes.IndexByte(s, '\\')
		if at < 0 {
			text.Write(s)
			return text.String()
		}
		text.Write(s[:at])
		s = s[at:]
		if s[1] != 'u' {
			text.WriteByte(escaped[strings.IndexByte(escapes, s[1])])
			s = s[2:]
			continue
		}
		var units []uint16
		for ; bytes.HasPrefix(s, []byte(`\u`)); s = s[6:] {
			unit, _ := strconv.ParseUint(string(s[2:6]), 16, 16)
			units = append(units, uint16(unit))
		}
		text.WriteString(string(utf16.Decode(units)))
	}
}

// SetText changes a string.
func (v *Value) SetText(text string) {
	if text != v.Text() {
		*v = Value{kind: '"', text: &text}
	}
}

// Set gives a key of an object its value. It does nothing to any other value.
func (v *Value) Set(key string, value *Value) {
	if at := v.index(key); at >= 0 {
		v.items[at] = value
	} else if v.IsObject() {
		v.keys, v.items = append(v.keys, key), append(v.items, value)
	}
}

// Delete removes a key from an object.
func (v *Value) Delete(key string) {
	for at := v.index(key); at >= 0; at = v.index(key) {
		v.keys, v.items = slices.Delete(v.keys, at, at+1), slices.Delete(v.items, at, at+1)
	}
}

// Array returns an array of the items.
func Array(items ...*Value) *Value { return &Value{kind: '[', items: items} }

// MarshalJSON implements [json.Marshaler].
func (v *Value) MarshalJSON() ([]byte, error) { return v.Append(nil), nil }

// String returns v as JSON, on one line.
func (v *Value) String() string { return string(v.Append(nil)) }

// Append appends v to doc as JSON, on one line.
func (v *Value) Append(doc []byte) []byte {
	switch {
	case v == nil:
		return append(doc, "null"...)
	case v.written != nil:
		return append(doc, v.written...)
	case v.kind == '"':
		return appendString(doc, *v.text)
	}
	doc = append(doc, v.kind)
	for i, item := range v.items {
		if i > 0 {
			doc = append(doc, ',')
		}
		if v.kind == '{' {
			doc = append(appendString(doc, v.keys[i]), ':')
		}
		doc = item.Append(doc)
	}
	if v.kind == '{' {
		return append(doc, '}')
	}
	return append(doc, ']')
}

func appendString(doc []byte, text string) []byte {
	doc = append(slices.Grow(doc, len(text)+len(text)/8), '"')
	for {
		plain := plainLength(text)
		if doc = append(doc, text[:plain]...); plain == len(text) {
			return append(doc, '"')
		}
		switch c := text[plain]; c {
		case '"', '\\':
			doc = append(doc, '\\', c)
		case '\n':
			doc = append(doc, `\n`...)
		default:
			doc = fmt.Appendf(doc, `\u%04x`, c)
		}
		text = text[plain+1:]
	}
}
