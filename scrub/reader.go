package scrub

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/latchkey/latchkey/internal/masking/match"
)

// Reader returns a reader of r's text with every secret masked. It reads no further ahead than it
// must, and waits for more only while all that it has could still become a secret.
//
// An error from r ends the text: what was held back is returned first, and then the error, for
// good. The exception is [os.ErrDeadlineExceeded], after which reading may go on.
func (s *Scrubber) Reader(r io.Reader) io.Reader {
	masking := &reader{src: r, secrets: s.secrets()}
	masking.stream = s.patterns().Open(&masking.masked, s.maskText())
	return readFunc(masking.read)
}

// A readFunc keeps its reader in a closure, so that printing it shows no text that is held back.
type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

// maxRead bounds the buffers of a reader whose caller brings a huge one.
const maxRead = 64 << 10

type reader struct {
	mu      sync.Mutex
	src     io.Reader
	secrets *registry
	stream  *match.Stream
	raw     []byte       // the caller's buffer never sees unmasked text
	masked  bytes.Buffer // not yet returned
	err     error        // to return after that
}

func (r *reader) read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	for len(p) > 0 && r.masked.Len() == 0 && r.err == nil {
		size := min(len(p), maxRead)
		r.raw = slices.Grow(r.raw[:0], size)[:size]
		var n int
		if n, r.err = r.src.Read(r.raw); n == 0 && r.err == nil {
			return 0, nil // whether to try again is for the caller to say
		}
		r.secrets.catchUp()
		_, _ = r.stream.Write(r.raw[:n]) // a bytes.Buffer does not fail
		if r.err != nil && !isPause(r.err) {
			_ = r.stream.Close()
		}
	}
	if r.masked.Len() > 0 {
		return r.masked.Read(p)
	}
	err := r.err
	if isPause(err) {
		r.err = nil
	}
	return 0, err
}

func isPause(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }
