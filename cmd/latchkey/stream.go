package main

import (
	"bufio"
	"cmp"
	"io"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/runfolder"
)

// streamBuffer keeps the system calls few, and is small enough for the processor's cache.
const streamBuffer = 256 << 10

// A maskedStream masks all that its session and its run know, and what it recognises itself.
type maskedStream struct {
	session *session
	journal *runfolder.Journal
	masked  io.WriteCloser
	out     *bufio.Writer // so that the result of each Write is passed on in one piece
	err     error         // from telling the run what was recognised
}

// maskedStream returns a stream to dst. Close it to have the last bytes written.
func (s *session) maskedStream(dst io.Writer, recognise bool) *maskedStream {
	m := &maskedStream{session: s, journal: s.folder.Follow(s.learn), out: bufio.NewWriterSize(dst, streamBuffer)}
	if !recognise {
		m.masked = s.ownScrubber().Writer(m.out)
		return m
	}
	m.masked = credential.NewWriter(m.out, s.scrubber(), func(found credential.Found) bool {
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
	m.session.scrubber()
	n, err := m.masked.Write(p)
	return n, cmp.Or(err, m.out.Flush())
}

// Close leaves the destination open.
func (m *maskedStream) Close() error { return cmp.Or(m.masked.Close(), m.out.Flush(), m.err) }
