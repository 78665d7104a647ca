package secret

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/placeholder"
)

// ExpandJSON is [Store.ExpandAt] for every string in doc, such as a tool call's arguments. The result
// is valid JSON whatever characters the secrets hold, and the rest of doc stays byte for byte. An empty
// doc is returned as it is. A secret that is not UTF-8 has no JSON form, and is an error.
func (s *Store) ExpandJSON(ctx context.Context, pageURL string, doc json.RawMessage) (json.RawMessage, error) {
	if len(bytes.TrimSpace(doc)) == 0 {
		return doc, nil
	}
	literals, err := literalsWithPlaceholders(doc)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, l := range literals {
		names = append(names, namesIn(l.text)...)
	}
	values, err := s.resolve(ctx, pageURL, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !utf8.ValidString(values[placeholder.OfSecret(name).String()]) {
			return nil, fmt.Errorf("secret %s is not UTF-8, so JSON cannot carry it", name)
		}
	}

	var out json.RawMessage
	copied := 0
	for _, l := range literals {
		quoted, err := human.JSON(placeholder.Fill(l.text, values))
		if err != nil {
			return nil, err
		}
		out = append(append(out, doc[copied:l.start]...), quoted...)
		copied = l.end
	}
	return append(out, doc[copied:]...), nil
}

// A literal is a JSON string: its place in the document, quotes included, and its decoded text.
type literal struct {
	start, end int
	text       string
}

func literalsWithPlaceholders(doc []byte) ([]literal, error) {
	// The decoder's own errors quote the document.
	errInvalid := errors.New("the document to expand is not valid JSON; a placeholder must stand inside a string")
	if !json.Valid(doc) {
		return nil, errInvalid
	}
	dec := json.NewDecoder(bytes.NewReader(doc))
	dec.UseNumber()
	var literals []literal
	for {
		before := int(dec.InputOffset())
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return literals, nil
		}
		if err != nil {
			return nil, errInvalid
		}
		if text, ok := token.(string); ok && namesIn(text) != nil {
			start := before + bytes.IndexByte(doc[before:], '"')
			literals = append(literals, literal{start: start, end: int(dec.InputOffset()), text: text})
		}
	}
}
