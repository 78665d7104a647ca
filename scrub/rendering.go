package scrub

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
)

// maskAny returns v if no handler would print a secret for it, and otherwise a masked stand-in.
func (s *Scrubber) maskAny(v any) slog.Value {
	plain := render(v)
	text := s.String(plain.text)
	doc, _ := s.JSON(plain.json) // render makes it valid
	inText, inJSON := text != plain.text, !bytes.Equal(doc, plain.json)
	switch {
	case !inText && !inJSON:
		return slog.AnyValue(v)
	case inText && (!inJSON || doc[0] == '"'):
		// The JSON is no more than a string, or may hold the secret in a form not looked for.
		return slog.StringValue(text)
	default:
		return slog.AnyValue(rendering{text, doc})
	}
}

// A rendering is how a value prints under slog's two handlers. It prints the same way itself.
type rendering struct {
	text string
	json []byte
}

func (r rendering) String() string               { return r.text }
func (r rendering) MarshalJSON() ([]byte, error) { return r.json, nil }

func render(v any) rendering {
	doc, err := renderJSON(v)
	if isCycle(err) {
		return rendering{err.Error(), quoteJSON(err.Error())} // fmt would overflow the stack
	}
	text := renderText(v)
	if err != nil {
		// The JSON handler would print the error, which may quote the value.
		return rendering{text, quoteJSON("!ERROR:" + err.Error())}
	}
	return rendering{text, doc}
}

func renderText(v any) (text string) {
	defer func() {
		if p := recover(); p != nil {
			text = fmt.Sprint("!PANIC:", p)
		}
	}()
	if marshaler, ok := v.(encoding.TextMarshaler); ok {
		marshaled, err := marshaler.MarshalText()
		if err != nil {
			return "!ERROR:" + err.Error()
		}
		return string(marshaled)
	}
	if r := reflect.ValueOf(v); r.Kind() == reflect.Slice && r.Type().Elem().Kind() == reflect.Uint8 {
		return string(r.Bytes())
	}
	return fmt.Sprintf("%+v", v)
}

// renderJSON, like renderText, survives a method that panics, as slog's handlers do.
func renderJSON(v any) (doc []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	if failure, ok := v.(error); ok {
		if _, ok := v.(json.Marshaler); !ok {
			return quoteJSON(failure.Error()), nil
		}
	}
	return human.JSON(v)
}

func isCycle(err error) bool {
	unsupported, ok := errors.AsType[*json.UnsupportedValueError](err)
	return ok && strings.Contains(unsupported.Str, "cycle")
}
