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
	"sync"
	"sync/atomic"

	"github.com/latchkey/latchkey/internal/human"
)

// A format is what is known of how an inner handler treats a value.
type format struct {
	text, json bool // it may print the value so
	inspects   bool // it may look at the value itself, to redact it by its type, say
}

func formatOf(h slog.Handler) format {
	switch h.(type) {
	case *slog.TextHandler:
		return format{text: true, inspects: mayReplaceAttrs(h)}
	case *slog.JSONHandler:
		return format{json: true, inspects: mayReplaceAttrs(h)}
	}
	return format{text: true, json: true, inspects: true}
}

// mayReplaceAttrs reports whether one of slog's handlers has a ReplaceAttr function, or does not tell.
// Without one it can be given each value as it was rendered, so that the value's methods run only once.
func mayReplaceAttrs(h slog.Handler) bool {
	opts := reflect.ValueOf(h).Elem().FieldByName("opts")
	return !opts.IsValid() || opts.Type() != reflect.TypeFor[slog.HandlerOptions]() || !opts.FieldByName("ReplaceAttr").IsNil()
}

// A rendering is how a value prints under slog's handlers, unmasked.
type rendering struct {
	original any
	json     []byte                 // nil if the handler prints none
	text     atomic.Pointer[string] // likewise
	lateText func() string          // if set, the text is left until the handler asks for it
}

func (f format) render(v any) *rendering {
	r := &rendering{original: v}
	var err error
	if f.json {
		r.json, err = renderJSON(v)
	}
	setText := func(text string) string {
		r.text.Store(&text)
		return text
	}
	_, hasJSON := v.(json.Marshaler)
	_, hasText := v.(encoding.TextMarshaler)
	_, isBytes := bytesOf(v)
	_, isPlainBytes := v.([]byte)
	switch {
	case !f.text && !isPlainBytes:
	case isCycle(err):
		setText(err.Error()) // fmt would overflow the stack
	case f.json && hasJSON && !hasText && !isBytes:
		// Its fields may be safe to read only inside MarshalJSON, under a lock.
		r.lateText = sync.OnceValue(func() string { return setText(renderText(v)) })
	default:
		setText(renderText(v))
	}
	return r
}

func (r *rendering) knownText() string {
	if text := r.text.Load(); text != nil {
		return *text
	}
	return ""
}

// masked returns the value to give the inner handler.
func (r *rendering) masked(s *Scrubber, f format, fresh bool) slog.Value {
	plain := r.knownText()
	text := s.String(plain)
	var doc []byte
	if f.json {
		doc, _ = s.JSON(r.json) // renderJSON makes it valid
	}
	clean := text == plain && bytes.Equal(doc, r.json) && r.lateText == nil
	_, isSource := r.original.(*slog.Source) // which handlers print in a way of their own
	_, isBytes := bytesOf(r.original)
	_, isPlainBytes := r.original.([]byte) // a short secret cannot be found in their base64
	switch {
	case clean && fresh && (f.inspects || isSource):
		return slog.AnyValue(r.original)
	case !f.json && isBytes:
		return slog.AnyValue([]byte(text)) // which the text handler always quotes
	case r.lateText != nil:
		return slog.AnyValue(standIn{func() string { return s.String(r.lateText()) }, doc})
	case !f.json || isPlainBytes && text != plain || bytes.Equal(doc, quoteJSON(text)):
		return slog.StringValue(text)
	case !f.text:
		text = string(doc)
	}
	return slog.AnyValue(standIn{func() string { return text }, doc})
}

// A standIn prints as some value would, masked.
type standIn struct {
	text func() string
	json []byte
}

func (s standIn) String() string               { return s.text() }
func (s standIn) MarshalJSON() ([]byte, error) { return s.json, nil }

// renderText returns what slog's text handler prints for v, before it adds quotes.
func renderText(v any) (text string) {
	defer func() {
		if p := recover(); p != nil {
			text = describePanic(v, p)
		}
	}()
	if marshaler, ok := v.(encoding.TextMarshaler); ok {
		marshaled, err := marshaler.MarshalText()
		if err != nil {
			return "!ERROR:" + err.Error()
		}
		return string(marshaled)
	}
	if b, ok := bytesOf(v); ok {
		return string(b)
	}
	return fmt.Sprintf("%+v", v)
}

// renderJSON returns what slog's JSON handler prints for v, also if that is for an error.
func renderJSON(v any) (doc []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			doc = quoteJSON(describePanic(v, p))
		}
	}()
	_, hasJSON := v.(json.Marshaler)
	if failure, ok := v.(error); ok && !hasJSON {
		return quoteJSON(failure.Error()), nil
	}
	if doc, err = human.JSON(v); err != nil {
		doc = quoteJSON("!ERROR:" + err.Error())
	}
	return doc, err
}

// describePanic words a panic in a method of v as slog does.
func describePanic(v, p any) string {
	if r := reflect.ValueOf(v); r.Kind() == reflect.Pointer && r.IsNil() {
		return "<nil>"
	}
	return fmt.Sprintf("!PANIC: %v", p)
}

// bytesOf returns the bytes of v if the text handler prints it as a slice of them.
func bytesOf(v any) ([]byte, bool) {
	_, hasText := v.(encoding.TextMarshaler)
	if r := reflect.ValueOf(v); !hasText && r.Kind() == reflect.Slice && r.Type().Elem().Kind() == reflect.Uint8 {
		return r.Bytes(), true
	}
	return nil, false
}

func isCycle(err error) bool {
	unsupported, ok := errors.AsType[*json.UnsupportedValueError](err)
	return ok && strings.Contains(unsupported.Str, "cycle")
}
