package match

import (
	"io"
	"slices"

	"github.com/latchkey/latchkey/internal/masking/layout"
)

const (
	chunkLen = 64 << 10                // the most that is scanned at once, which bounds a stream's buffers
	seamLen  = layout.Lookbehind + 256 // how much of a long chunk is copied, to join it to the text before
	longLen  = 4 << 10                 // a chunk or a piece of output this long is not worth copying
)

// A Span is the bytes of a text from Start up to End.
type Span = layout.Span

// Find returns the parts of text that are to be masked, in order. Those that overlap are merged.
func Find[Text string | []byte](set *Set, text Text) []Span {
	spans, _ := FindSoFar(set, text)
	return spans
}

// FindSoFar is like [Find], and also returns the offset before which no further span could begin
// if more text followed.
func FindSoFar[Text string | []byte](set *Set, text Text) (spans []Span, settled int) {
	s := set.scanner()
	defer s.release()

	s.text = slices.Grow(s.text, len(text))
	for i := 0; i < len(text); i += chunkLen {
		s.text = append(s.text, text[i:min(i+chunkLen, len(text))]...)
		s.scan()
	}
	settled = s.settled
	s.finish()
	return slices.Clone(s.spans), settled
}

// A Stream masks one text on its way to a writer. It is not safe for concurrent use.
type Stream struct {
	*scanner
	out     output
	mask    []byte
	done    int // how much of the text has been written or masked
	maskEnd int // where the last mask written ends; a match that begins before it extends it
}

// Open returns a Stream that writes to dst, with mask in place of the set's patterns, later ones too.
func (s *Set) Open(dst io.Writer, mask string) *Stream {
	return &Stream{scanner: s.scanner(), out: output{dst: dst}, mask: []byte(mask)}
}

// Write takes more text, and writes as much of the masked text as is certain. Once the destination
// has failed, it only returns that error.
func (s *Stream) Write(p []byte) (n int, err error) {
	for {
		chunk := p[n:min(len(p), n+chunkLen)]
		if s.take(chunk); s.out.err != nil {
			return n, s.out.err
		}
		if n += len(chunk); n == len(p) {
			return n, nil
		}
	}
}

// Close writes the rest of the text. The Stream must not be used again.
func (s *Stream) Close() error {
	s.finish()
	s.emit(len(s.text))
	s.release()
	return s.out.err
}

// take scans chunk and writes what that settles. It copies only the start of a long chunk if it
// can, since copying takes about as long as scanning.
func (s *Stream) take(chunk []byte) {
	if len(chunk) >= longLen {
		s.scanCopy(chunk[:seamLen])
		if before := len(s.text) - seamLen; s.unneeded() >= before {
			s.emit(before)
			s.takeInPlace(chunk, before)
			return
		}
		s.emit(s.settled)
		chunk = chunk[seamLen:]
	}
	s.scanCopy(chunk)
	s.emit(s.settled)
}

// takeInPlace borrows chunk, which begins at the given offset of the text, as the text.
func (s *Stream) takeInPlace(chunk []byte, offset int) {
	defer s.compactInto(s.text)
	s.shift(chunk, offset)
	s.scan()
	s.emit(s.settled)
}

func (s *Stream) scanCopy(chunk []byte) {
	if s.worthCompacting() {
		s.compactInto(s.text)
	}
	s.text = append(s.text, chunk...)
	s.scan()
}

func (s *Stream) compactInto(buffer []byte) {
	spent := s.unneeded()
	s.shift(append(buffer[:0], s.text[spent:]...), spent)
}

func (s *Stream) shift(text []byte, n int) {
	s.scanner.shift(text, n)
	s.done, s.maskEnd = s.done-n, max(0, s.maskEnd-n)
}

// emit writes the masked text up to end, before which no further match begins. A mask that begins
// at end is certain too: later matches can only make it cover more.
func (s *Stream) emit(end int) {
	n := 0
	for ; n < len(s.spans) && (s.spans[n].Start <= end || s.spans[n].Start < s.maskEnd); n++ {
		span := s.spans[n]
		if span.Start >= s.maskEnd {
			s.out.add(s.text[s.done:span.Start])
			s.out.add(s.mask)
		}
		s.maskEnd = max(s.maskEnd, span.End)
		s.done = s.maskEnd
	}
	if n > 0 {
		s.dropSpans(n)
	}
	end = max(end, s.done)
	s.out.finish(s.text[s.done:end])
	s.done = end
}

// dropSpans forgets the first n spans, and moves the others only when that costs no more.
func (s *Stream) dropSpans(n int) {
	if 2*n >= len(s.spans) {
		s.spans = slices.Delete(s.spans, 0, n)
	} else {
		s.spans = s.spans[n:]
	}
}

// An output gathers short pieces of masked text, so that a line reaches the destination in one
// write. Unlike a bufio.Writer it copies nothing when there is only one piece, as there mostly is.
type output struct {
	dst      io.Writer
	gathered []byte
	err      error // the destination's first; nothing is written after it
}

func (o *output) add(piece []byte) {
	if len(o.gathered)+len(piece) < longLen {
		o.gathered = append(o.gathered, piece...)
		return
	}
	o.flush()
	o.write(piece)
}

// finish writes all that was added, and then last.
func (o *output) finish(last []byte) {
	if len(o.gathered) == 0 {
		o.write(last)
		return
	}
	o.add(last)
	o.flush()
}

func (o *output) flush() {
	o.write(o.gathered)
	o.gathered = o.gathered[:0]
}

func (o *output) write(p []byte) {
	if len(p) == 0 || o.err != nil {
		return
	}
	var n int
	if n, o.err = o.dst.Write(p); o.err == nil && n < len(p) {
		o.err = io.ErrShortWrite
	}
}
