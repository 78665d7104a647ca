// Package toolcall reads a tool call's arguments as models write them, and encodes its result.
package toolcall

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
)

// Decode reads args into a T. Empty arguments and null give the zero T. The error says what to
// send and quotes no value, since a value may hold a secret.
func Decode[T any](args json.RawMessage) (T, error) {
	var v T
	if len(bytes.TrimSpace(args)) == 0 {
		return v, nil
	}
	err := json.Unmarshal(args, &v)
	if err == nil {
		return v, nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		want := "a string"
		switch wrong.Type {
		case reflect.TypeFor[Number]():
			want = "a number"
		case reflect.TypeFor[Bool]():
			want = "true or false"
		}
		return v, fmt.Errorf("the argument %s must be %s", wrong.Field, want)
	}
	return v, errors.New("the arguments must be a JSON object")
}

// Encode returns result as one line of JSON. It leaves &, < and > as they are, so that a model can
// copy a link from it.
func Encode[T any](result T) (string, error) {
	doc, err := human.JSON(result)
	if err != nil {
		return "", fmt.Errorf("encoding the result: %w", err)
	}
	return string(doc), nil
}

// A Number is an optional numeric argument, sent as a JSON number or as a string that holds one.
type Number struct {
	value float64
	given bool
}

// UnmarshalJSON implements [json.Unmarshaler]. Null and an empty string count as not given.
func (n *Number) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `" `)
	if text == "" || text == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || math.IsNaN(value) {
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[Number]()}
	}
	*n = Number{value: value, given: true}
	return nil
}

// Clamp returns the number held to the range from lowest to highest, or fallback when none was given.
func (n Number) Clamp(lowest, highest, fallback float64) float64 {
	if !n.given {
		return fallback
	}
	return min(max(n.value, lowest), highest)
}

// A Bool is an optional yes-or-no argument, sent as a JSON boolean or as a string that holds one.
type Bool bool

// UnmarshalJSON implements [json.Unmarshaler]. Null and an empty string count as false.
func (b *Bool) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `" `)
	if text == "" || text == "null" {
		return nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[Bool]()}
	}
	*b = Bool(value)
	return nil
}
