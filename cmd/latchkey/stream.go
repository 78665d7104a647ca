package main

import (
	"bufio"
	"cmp"
	"io"
	"sync"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/scrub"
)

// streamBuffer keeps the system calls few, and is small enough for the processor's cache.
const streamBuffer = 256 << 10

// A maskedStream masks all that its session and its run know, and what it recognises itself.
type maskedStream struct {
	journal *runfolder.Journal
	masked  io.WriteCloser
	err     error // from telling the run what was recognised
}

// maskedStream returns a stream to dst. Close it to have the last bytes written.
func (s *session) maskedStream(dst io.Writer, recognise bool) *maskedStream {
	m := &maskedStream{journal: s.folder.Follow(s.learn)}
	if !recognise {
		m.masked = newMasker(dst, s.ownScrubber())
		return m
	}
	m.masked = credential.NewWriterTo(newMasker(dst, s.scrubber()), s.scrubber(), func(found credential.Found) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		added := s.known.add(runfolder.Recognised, found.Value) // the Writer tells the scrubber
		m.err = cmp.Or(m.err, s.folder.Record(runfolder.Recognised, added...))
		return true
	})
	return m
}

// Write first reads what is new in the journal: a process records a credential before anyone can print it.
func (m *maskedStream) Write(p []byte) (int, error) {
	if err := m.journal.CatchUp(); err != nil {
		return 0, err
	}
	return m.masked.Write(p)
}

// Close leaves the destination open.
func (m *maskedStream) Close() error { return cmp.Or(m.masked.Close(), m.err) }

// A masker masks a large write in the background, while its caller searches the next for credentials.
// The error of such a write is returned by the next call.
type masker struct {
	masked *scrub.Writer
	out    *bufio.Writer // so that the result of each Write is passed on in one piece

	busy sync.WaitGroup
	text []byte // what is being masked
	err  error
}

func newMasker(dst io.Writer, scrubber *scrub.Scrubber) *masker {
	out := bufio.NewWriterSize(dst, streamBuffer)
	return &masker{masked: scrubber.Writer(out), out: out}
}

func (m *masker) Write(p []byte) (int, error) {
	const large = 16 << 10
	if m.busy.Wait(); m.err != nil {
		return 0, m.err
	}
	if len(p) < large {
		return len(p), m.pass(p)
	}
	m.text = append(m.text[:0], p...)
	m.busy.Go(func() { m.err = m.pass(m.text) })
	return len(p), nil
}

func (m *masker) pass(p []byte) error {
	_, err := m.masked.Write(p)
	return cmp.Or(err, m.out.Flush())
}

func (m *masker) Close() error {
	m.busy.Wait()
	return cmp.Or(m.err, m.masked.Close(), m.out.Flush())
}
