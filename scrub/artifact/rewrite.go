package artifact

import (
	"bufio"
	"errors"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/transform"
)

// A rewriter is the [use] of a walk that writes a part to dst with its secrets masked. It follows what
// a [finder] has recorded, so that it unpacks and packs only what must change.
type rewriter struct {
	*walk
	dst        io.Writer
	sameLength bool // each mask is as long as what it hides
}

// rewrite writes the masked content of p to dst.
func (r rewriter) rewrite(p *part, content io.Reader, dst io.Writer) error {
	r.dst = dst
	return r.visit(r, p, content)
}

func (r rewriter) text(p *part, src *bufio.Reader) error {
	counted := *p
	counted.tally, counted.members, counted.sums = tally{}, nil, nil
	m := r.textMasker(p, src, r.dst)
	m.sameLength = r.sameLength
	err := r.maskText(&counted, src, m, r.base64)
	if err == nil {
		*p = counted
	}
	return err
}

var notLineBreak = regexp.MustCompile(`[^\r\n]`)

// base64 writes a run whose content, body, must change.
func (r rewriter) base64(run *base64Run, body *part) error {
	dst, spooled := r.dst, spool{walk: r.walk}
	defer spooled.discard()
	if r.sameLength {
		dst = &spooled
	}
	var err error
	encoder := run.encoder(dst)
	if run.blank != "" {
		_, err = io.WriteString(encoder, run.blank)
	} else {
		err = r.nested(func() error { return r.rewrite(body, run.content.reader(), encoder) })
	}
	if err = errors.Join(err, encoder.Close()); err != nil || !r.sameLength {
		return err
	}
	if spooled.size == run.written.size {
		return spooled.copyTo(r.dst)
	}
	// It is wrapped, or an archive. All of it goes but its line breaks.
	return run.written.copyTo(writerFunc(func(digits []byte) (int, error) {
		return r.dst.Write(notLineBreak.ReplaceAll(digits, []byte("*")))
	}))
}

func (r rewriter) wideText(p *part, src *bufio.Reader) error {
	if p.mixed || r.sameLength {
		return r.binary(p, src)
	}
	encoding := wideEncoding(p, src)
	encoder := transform.NewWriter(r.dst, encoding.NewEncoder())
	r.dst = encoder
	return errors.Join(r.text(p, decodeWide(encoding, src)), encoder.Close())
}

func (r rewriter) binary(p *part, src *bufio.Reader) error {
	m := r.binaryMasker(p, r.dst)
	_, err := src.WriteTo(m)
	m.finish()
	return errors.Join(err, m.err)
}

func (r rewriter) archive(p *part, a archive) error {
	return a.repack(r.dst, repacker{r, p.members})
}

// A repacker is a rewriter inside an archive.
type repacker struct {
	rewriter
	members map[int]*part
}

// copyMember writes the content of the member at index to dst, masked if it needs to be.
func (r repacker) copyMember(index int, content io.Reader, dst io.Writer) error {
	if p := r.members[index]; p.needsRewrite() {
		return r.rewrite(p, content, dst)
	}
	_, err := io.Copy(dst, content)
	return err
}

// maskField returns a name or a comment from a member's header, masked.
func (r repacker) maskField(field string) string {
	masked, _ := r.secrets.maskName(field)
	return masked
}

// overwriter returns a writer that makes file begin with what is written. It writes only the bytes
// that differ, so it does no harm to what another program appends, and a crash leaves the rest whole.
func overwriter(file *os.File) io.Writer {
	var offset int64
	return writerFunc(func(p []byte) (int, error) {
		old := make([]byte, len(p))
		if _, err := file.ReadAt(old, offset); err != nil {
			return 0, err
		}
		for start := 0; start < len(p); start++ {
			end := start
			for end < len(p) && p[end] != old[end] {
				end++
			}
			if end > start {
				if _, err := file.WriteAt(p[start:end], offset+int64(start)); err != nil {
					return 0, err
				}
			}
			start = end
		}
		offset += int64(len(p))
		return len(p), nil
	})
}
