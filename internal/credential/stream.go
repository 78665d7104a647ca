package credential

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/latchkey/latchkey/scrub"
)

// A Finder finds the credentials in a stream of any length, in bounded memory. It finds what [Find]
// would, however the stream is cut into writes. It is not safe for concurrent use.
type Finder struct {
	scanner scanner
	report  func(Found)
	dropped int // how much of the stream lies before the scanner's text
	settled int // the offset in the stream before which no unfinished credential starts
	unread  int // how much was written since the last scan
}

// NewFinder returns a Finder that calls report each time it meets a credential, with its span in the
// stream. Close it to have the last one reported.
func NewFinder(report func(Found)) *Finder { return &Finder{report: report} }

// Write takes more of the stream. It never fails.
func (f *Finder) Write(p []byte) (int, error) {
	s := &f.scanner
	for rest := p; len(rest) > 0; {
		f.dropped += s.forget()
		piece := rest[:min(len(rest), maxReach)]
		s.text, rest = append(s.text, piece...), rest[len(piece):]
		f.unread += len(piece)
		// An unfinished value is read from its start each time, so a long one waits for a share of new text.
		if unfinished := f.dropped + len(s.text) - f.settled; unfinished < lookback || f.unread > unfinished/8 || bytes.Contains(piece, []byte("\n")) {
			f.scan()
		}
	}
	return len(p), nil
}

// Close ends the stream. It never fails.
func (f *Finder) Close() error {
	f.scanner.isWhole = true
	f.scan()
	return nil
}

func (f *Finder) scan() {
	s := &f.scanner
	f.settled, f.unread = f.dropped+s.scan(), 0
	for _, found := range s.found {
		found.Start += f.dropped
		found.End += f.dropped
		f.report(found)
	}
	s.found = s.found[:0]
}

var errClosed = fmt.Errorf("credential: write to a closed Writer: %w", fs.ErrClosed)

// A Writer masks a console. It adds the credentials in what is written to a Scrubber, and only then
// passes the text on through that Scrubber. It is safe for concurrent use.
//
// It holds back nothing but a value that may be a credential and has not ended yet. A prompt such as
// "Password: " shows at once, and no pause between two writes lets a part of a credential through.
type Writer struct {
	mu       sync.Mutex
	scrubber *scrub.Scrubber
	masked   io.WriteCloser
	learn    func(Found) bool
	finder   *Finder // nil once closed
	known    map[string]bool
	fresh    []string // the values that the Scrubber has yet to get
	held     []byte
	passed   int // how much of the stream lies before held
}

// NewWriter returns a Writer to dst. It calls learn once for each value, before any text that holds the
// value is passed on, and adds the value to scrubber if learn returns true. A nil learn takes all.
func NewWriter(dst io.Writer, scrubber *scrub.Scrubber, learn func(Found) bool) *Writer {
	return NewWriterTo(scrubber.Writer(dst), scrubber, learn)
}

// NewWriterTo is [NewWriter] for a destination that masks with scrubber by itself. Close closes it.
func NewWriterTo(masked io.WriteCloser, scrubber *scrub.Scrubber, learn func(Found) bool) *Writer {
	w := &Writer{scrubber: scrubber, masked: masked, learn: learn, known: map[string]bool{}}
	w.finder = NewFinder(w.meet)
	return w
}

func (w *Writer) meet(found Found) {
	isTaken, isKnown := w.known[found.Value]
	if !isKnown {
		isTaken = w.learn == nil || w.learn(found)
		if w.known[found.Value] = isTaken; isTaken {
			w.fresh = append(w.fresh, found.Value)
		}
	}
	// The first letters of a well-known prefix are no reason to hold text back, so they may be gone.
	if gone := w.passed - found.Start; isTaken && gone > 0 && gone < len(found.Value)/2 {
		w.fresh = append(w.fresh, found.Value[gone:])
	}
}

// Write passes p on masked. It fails as a [scrub.Writer] does.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.finder == nil {
		return 0, errClosed
	}
	_, _ = w.finder.Write(p)
	if err := w.pass(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close writes what is held back, and leaves the destination open.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.finder != nil {
		_ = w.finder.Close()
		_ = w.pass(nil) // the masking Writer keeps its error for Close
		w.finder = nil
	}
	return w.masked.Close()
}

// pass writes what is settled of the held text and p, and holds the rest.
func (w *Writer) pass(p []byte) error {
	if len(w.fresh) > 0 {
		w.scrubber.Add(w.fresh...)
		w.fresh = w.fresh[:0]
	}
	if len(w.held) > 0 {
		w.held = append(w.held, p...)
		p = w.held
	}
	n := max(0, w.finder.settled-w.passed)
	_, err := w.masked.Write(p[:n])
	w.passed += n
	if n > 0 || len(w.held) == 0 {
		w.held = append(w.held[:0], p[n:]...)
	}
	return err
}
