package mcpproxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxMessage is the most bytes that one message may have.
const maxMessage = 64 << 20

// readLines gives each line that is not blank to handle, which may keep it.
func readLines(r io.Reader, handle func(line []byte)) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), maxMessage)
	searched := 0 // without this, a long line is searched again after each read
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			handle(bytes.Clone(line))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)
	}
	return lines.Err()
}

// An outlet writes to the client, one write at a time. Once the proxy is ending, it gives up on a
// client that does not read, which could otherwise keep it alive for good.
type outlet struct {
	w      io.Writer
	ending <-chan struct{}

	mu      sync.Mutex
	isStuck bool
}

func (o *outlet) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.isStuck {
		return 0, io.ErrClosedPipe
	}
	own, done := bytes.Clone(b), make(chan error, 1) // the write may outlast this call
	go func() {
		_, err := o.w.Write(own)
		done <- err
	}()
	select {
	case err := <-done:
		return len(b), err
	case <-o.ending:
	}
	select {
	case err := <-done:
		return len(b), err
	case <-time.After(patience):
		o.isStuck = true
		return 0, io.ErrClosedPipe
	}
}
