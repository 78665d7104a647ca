package testenv

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An Output collects what a running program prints. It may be read while it is written.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

// Write adds p to the text.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

// String returns the text so far.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await waits until the text contains want, and fails t if that takes a minute.
func (o *Output) Await(t *testing.T, want string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, o.String(), want) }, time.Minute, time.Millisecond)
}
