package artifact

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
)

// gzipLevel takes half the time of the default level, and gives about a tenth more bytes.
const gzipLevel = 2

// A gzipArchive has one member, which has no name apart from the file's.
type gzipArchive struct {
	*walk
	src *bufio.Reader
}

func (g gzipArchive) each(do func(member) error) error {
	first, err := gzip.NewReader(g.src)
	if err != nil {
		return err
	}
	return do(member{header: []string{first.Name, first.Comment, string(first.Extra)}, content: g.unpacking(gzipParts{first, g.src})})
}

func (g gzipArchive) repack(dst io.Writer, r repacker) error {
	first, err := gzip.NewReader(g.src)
	if err != nil {
		return err
	}
	out, _ := gzip.NewWriterLevel(dst, gzipLevel) // the level is valid
	out.Header, out.Extra = first.Header, nil     // extra fields describe the old content
	for _, field := range []*string{&out.Name, &out.Comment} {
		if r.maskField(*field) != *field {
			*field = "" // these are Latin-1, which cannot spell the mask
		}
	}
	return errors.Join(r.copyMember(0, g.unpacking(gzipParts{first, g.src}), out), out.Close())
}

// gzipParts reads the parts of a gzip file as one. Unlike a gzip.Reader, it lets zeros follow a part,
// as the tar of macOS writes them.
type gzipParts struct {
	part *gzip.Reader
	src  *bufio.Reader
}

func (g gzipParts) Read(p []byte) (int, error) {
	for {
		g.part.Multistream(false)
		n, err := g.part.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if n > 0 {
			return n, nil // the next call meets the part's end again
		}
		if err := moveZeros(io.Discard, g.src); err != nil {
			return 0, err
		}
		if err := g.part.Reset(g.src); err != nil {
			return 0, err // io.EOF after the last part
		}
	}
}
