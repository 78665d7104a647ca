package artifact

import (
	"io"
	"os"
)

// maxInMemory is how much a spool holds before it moves to a temporary file.
const maxInMemory = 4 << 20

// A spool keeps content of any size that must be read again.
type spool struct {
	walk   *walk    // fails with the spool
	file   *os.File // has the start of the content, if there is much of it
	memory []byte   // the rest
	size   int64
}

func (s *spool) Write(p []byte) (int, error) {
	s.memory, s.size = append(s.memory, p...), s.size+int64(len(p))
	if len(s.memory) < maxInMemory {
		return len(p), nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "latchkey-*")
		if err != nil {
			return 0, s.walk.fail(err)
		}
		// The content is not masked, so it should not outlast a crash. Windows refuses until it is closed.
		_ = os.Remove(file.Name())
		s.file = file
	}
	_, err := s.file.Write(s.memory)
	s.memory = s.memory[:0]
	return len(p), s.walk.fail(err)
}

// ReadAt is for offsets within the content.
func (s *spool) ReadAt(p []byte, offset int64) (n int, err error) {
	inFile := s.size - int64(len(s.memory))
	if offset < inFile {
		if n, err = s.file.ReadAt(p[:min(int64(len(p)), inFile-offset)], offset); err != nil {
			return n, s.walk.fail(err)
		}
	}
	return n + copy(p[n:], s.memory[max(0, offset-inFile):]), nil
}

// reader returns a new reader of all that was written.
func (s *spool) reader() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

func (s *spool) copyTo(dst io.Writer) error {
	if s.file != nil {
		_, err := io.Copy(dst, s.reader())
		return err
	}
	_, err := dst.Write(s.memory)
	return err
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
