package testenv

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"

	"github.com/stretchr/testify/assert"
)

// AssertHidden fails t if any of the secrets shows, as text, hex or a list of bytes, when value is
// printed: under any fmt verb, by slog, as JSON or in a failed testify comparison, and whether it
// stands alone, behind a pointer, or in an exported or unexported field.
func AssertHidden[T any](t assert.TestingT, value T, secrets ...string) {
	type exported struct{ Field T }
	type unexported struct {
		field   T
		pointer *T
	}
	var out transcript
	render(&out, value)
	render(&out, &value)
	render(&out, exported{value})
	render(&out, unexported{value, &value})
	render(&out, &unexported{value, &value})
	render(&out, map[string][]T{"key": {value}})

	for _, secret := range secrets {
		assert.NotContains(t, out.String(), secret)
		assert.NotContains(t, strings.ToLower(out.String()), hex.EncodeToString([]byte(secret)))
		assert.NotContains(t, out.String(), strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]"))
	}
}

// A transcript collects output, that of a failed assertion too.
type transcript struct{ strings.Builder }

func (o *transcript) Errorf(format string, args ...any) { fmt.Fprintf(o, format, args...) }

func render[T any](out *transcript, value T) {
	for _, verb := range "vTtbcdoOqxXUeEfFgGsp" {
		for _, flag := range []string{"", "+", "#"} {
			fmt.Fprintf(out, "%"+flag+string(verb)+"\n", value)
		}
	}
	slog.New(slog.NewTextHandler(out, nil)).Info("text", "value", value)
	slog.New(slog.NewJSONHandler(out, nil)).Info("json", "value", value)
	if err := json.NewEncoder(out).Encode(value); err != nil {
		fmt.Fprintln(out, err)
	}
	var zero T
	assert.Equal(out, zero, value)
}
