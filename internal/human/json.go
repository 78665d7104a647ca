package human

import (
	"bytes"
	"encoding/json"
)

// JSON is [json.Marshal], but leaves &, < and > as they are, so that a link can be copied from
// the result.
func JSON[T any](v T) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
