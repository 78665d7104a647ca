package mcpproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/latchkey/latchkey/internal/human"
)

// maxDepth is how deeply a message may nest.
const maxDepth = 1000

var errNotJSON = errors.New("not valid JSON") // the decoder's own errors quote the input

// A value is a piece of a JSON message whose shape is not known. Unlike a map it keeps the order of
// keys, which a model reads a tool's schema in. The methods take a nil value for one that is absent.
type value struct {
	token json.Token // a scalar, or the delimiter that opens an object or an array
	keys  []string   // of an object, one for each item
	items []*value
}

func parse(doc []byte) (*value, error) {
	decoder := json.NewDecoder(bytes.NewReader(doc))
	decoder.UseNumber()
	v, err := decode(decoder, maxDepth)
	if _, end := decoder.Token(); err != nil || end != io.EOF {
		return nil, errNotJSON
	}
	return v, nil
}

func decode(decoder *json.Decoder, depthLeft int) (*value, error) {
	token, err := decoder.Token()
	if err != nil || depthLeft == 0 {
		return nil, errNotJSON
	}
	v := &value{token: token}
	if _, opens := token.(json.Delim); !opens {
		return v, nil
	}
	for decoder.More() {
		if v.isObject() {
			token, _ := decoder.Token() // an error comes again with the key's value
			key, _ := token.(string)
			v.keys = append(v.keys, key)
		}
		item, err := decode(decoder, depthLeft-1)
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
	}
	_, err = decoder.Token()
	return v, err
}

// valueOf returns v as encoding/json writes it. It is for types that always have a JSON form.
func valueOf[T any](v T) *value {
	doc, _ := json.Marshal(v)
	tree, _ := parse(doc)
	return tree
}

// An object is a JSON object to be written.
type object map[string]*value

func objectOf(members object) *value {
	v := &value{token: json.Delim('{')}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		v.set(key, members[key])
	}
	return v
}

func stringOf(text string) *value    { return &value{token: text} }
func arrayOf(items ...*value) *value { return &value{token: json.Delim('['), items: items} }

// get follows the keys down through objects, and returns nil where one is missing. Of a key that is
// given twice the last counts, as it does in JavaScript.
func (v *value) get(keys ...string) *value {
	for _, key := range keys {
		var last *value
		for have, item := range v.members() {
			if have == key {
				last = item
			}
		}
		v = last
	}
	return v
}

func (v *value) isObject() bool { return v != nil && v.token == json.Delim('{') }
func (v *value) isTrue() bool   { return v != nil && v.token == true }

func (v *value) isString() bool {
	if v == nil {
		return false
	}
	_, ok := v.token.(string)
	return ok
}

// text returns the text of a string, and "" for any other value.
func (v *value) text() string {
	if !v.isString() {
		return ""
	}
	return v.token.(string)
}

// list returns the items of an array, and nothing for any other value.
func (v *value) list() []*value {
	if v == nil || v.isObject() {
		return nil
	}
	return v.items
}

// members yields the keys and values of an object.
func (v *value) members() iter.Seq2[string, *value] {
	return func(yield func(string, *value) bool) {
		for i := 0; v != nil && i < len(v.keys); i++ {
			if !yield(v.keys[i], v.items[i]) {
				return
			}
		}
	}
}

// strings yields each string in v, at any depth, with the key that it or its array stands under.
func (v *value) strings() iter.Seq2[string, *value] {
	return func(yield func(string, *value) bool) { v.walk("", yield) }
}

func (v *value) walk(key string, yield func(string, *value) bool) bool {
	if v == nil {
		return true
	}
	for i, item := range v.items {
		if v.isObject() {
			key = v.keys[i]
		}
		if !item.walk(key, yield) {
			return false
		}
	}
	return !v.isString() || yield(key, v)
}

// set gives a key of an object its value. It does nothing to any other value.
func (v *value) set(key string, item *value) {
	if v.isObject() {
		v.remove(key)
		v.keys, v.items = append(v.keys, key), append(v.items, item)
	}
}

// remove takes a key out of an object.
func (v *value) remove(key string) {
	for v != nil && slices.Contains(v.keys, key) {
		at := slices.Index(v.keys, key)
		v.keys, v.items = slices.Delete(v.keys, at, at+1), slices.Delete(v.items, at, at+1)
	}
}

// MarshalJSON implements [json.Marshaler].
func (v *value) MarshalJSON() ([]byte, error) { return v.appendTo(nil), nil }

// String returns v as JSON, on one line.
func (v *value) String() string { return string(v.appendTo(nil)) }

func (v *value) appendTo(doc []byte) []byte {
	if v == nil {
		return append(doc, "null"...)
	}
	opener, opens := v.token.(json.Delim)
	if !opens {
		scalar, _ := human.JSON(v.token)
		return append(doc, scalar...)
	}
	doc = append(doc, byte(opener))
	for i, item := range v.items {
		if i > 0 {
			doc = append(doc, ',')
		}
		if v.isObject() {
			doc = append(stringOf(v.keys[i]).appendTo(doc), ':')
		}
		doc = item.appendTo(doc)
	}
	if v.isObject() {
		return append(doc, '}')
	}
	return append(doc, ']')
}
