package artifact

import (
	"bufio"
	"io"

	"github.com/latchkey/latchkey/internal/credential"
)

// A learner is the [use] of a walk that collects the credentials which nobody registered.
type learner struct {
	*walk
	found func(credential.Found)
}

func (l learner) text(_ *part, src *bufio.Reader) error {
	recogniser := credential.NewFinder(l.found)
	defer recogniser.Close()
	return l.splitText(src, recogniser, func(run *base64Run) error {
		if err := l.nested(func() error { return l.search(l, &part{embedded: true}, run.content.reader()) }); err != nil {
			return err
		}
		return run.written.copyTo(recogniser)
	})
}

func (l learner) wideText(p *part, src *bufio.Reader) error {
	recogniser := credential.NewFinder(l.found) // for any UTF-8 that another program appended
	defer recogniser.Close()
	return l.text(p, decodeWide(wideEncoding(p, src), io.TeeReader(src, recogniser)))
}

func (l learner) binary(p *part, src *bufio.Reader) error {
	if p.format != binaryFormat {
		return nil
	}
	recogniser := credential.NewFinder(l.found)
	defer recogniser.Close()
	_, err := src.WriteTo(recogniser)
	return err
}

func (l learner) archive(p *part, a archive) error {
	return a.each(func(m member) error { return l.search(l, p.newMember(m), m.content) })
}
