package scrub

import (
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/latchkey/latchkey/internal/masking/match"
)

var errClosed = fmt.Errorf("scrub: write to a closed Writer: %w", fs.ErrClosed)

// A Writer masks what is written to it, and passes it on. It is safe for concurrent use, so one
// Writer can be both Stdout and Stderr of an exec.Cmd. Sources that write independently should
// each have their own, or one's bytes may land inside the other's secret.
type Writer struct {
	mu     sync.Mutex
	stream func() *match.Stream // nil once closed; in a closure, since it holds unmasked text
	err    error                // from Close
}

// Writer returns a Writer that passes masked text on to w. Close it to have the last bytes written.
func (s *Scrubber) Writer(w io.Writer) *Writer {
	stream := s.patterns().Open(w, s.maskText())
	return &Writer{stream: func() *match.Stream {
		s.secrets().catchUp()
		return stream
	}}
}

// Write masks p and passes it on, but for a tail that could still become a secret. The count is of
// bytes taken from p, not of bytes passed on.
//
// If the destination fails, or writes short ([io.ErrShortWrite]), this and all later calls return
// its error and write nothing more. After Close the error matches [fs.ErrClosed].
func (w *Writer) Write(p []byte) (n int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.stream == nil {
		return 0, errClosed
	}
	return w.stream().Write(p)
}

// Close writes what is held back, and leaves the destination open. A second Close does nothing but
// return the same result.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.stream != nil {
		w.stream, w.err = nil, w.stream().Close()
	}
	return w.err
}
