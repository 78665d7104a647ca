package artifact

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"
)

// A finder is the [use] of a walk that counts the secrets in each part.
type finder struct {
	*walk

	// firstOnly ends the search of a text at its first secret. It is for a file that is to be
	// rewritten, which finds and counts them all, and is known to have no damage further on.
	firstOnly bool
}

var errFound = errors.New("a secret was found")

func (f finder) text(p *part, src *bufio.Reader) error {
	m := f.textMasker(p, src, io.Discard)
	m.firstOnly = f.firstOnly
	err := f.maskText(p, src, m, func(*base64Run, *part) error {
		if f.firstOnly {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

// wideText searches the bytes as they stand too, since another program may have appended UTF-8. Such a
// mixture cannot be decoded and encoded again, so its secrets are overwritten where they stand.
func (f finder) wideText(p *part, src *bufio.Reader) error {
	inBytes, inUTF8 := f.binaryMasker(p, io.Discard), f.binaryMasker(p, io.Discard)
	decoded := decodeWide(wideEncoding(p, src), io.TeeReader(src, io.MultiWriter(inBytes, withoutControls(inUTF8))))
	lossy := false
	text := io.TeeReader(decoded, writerFunc(func(text []byte) (int, error) {
		lossy = lossy || bytes.Contains(text, []byte(string(utf8.RuneError)))
		return len(text), nil
	}))
	err := finder{walk: f.walk}.text(p, bufio.NewReaderSize(&stickyReader{r: text}, bufferSize))

	inText, all, narrow := p.secrets(), inBytes.finish(), inUTF8.finish()
	if lossy || narrow > 0 || all > inText {
		p.tally, p.members = tally{mixed: all > 0, maskable: all, unmaskable: max(0, inText+narrow-all)}, nil
	}
	if p.unmaskable > 0 {
		p.reason = Unfaithful
	} else if p.format == utf32Format {
		p.forbid(Unfaithful)
	}
	return err
}

func (f finder) binary(p *part, src *bufio.Reader) error {
	m := f.binaryMasker(p, io.Discard)
	var dst io.Writer = m
	if p.format != binaryFormat {
		dst = withoutControls(m)
	}
	_, err := src.WriteTo(dst)
	p.reason = p.format.unread()
	if endsAsZip(m.window) && p.format == binaryFormat {
		p.reason = Compressed
	}
	switch count := m.finish(); {
	case p.embedded, f.isLiveLog(p): // a log, or a body in a HAR, is only a record and may be overwritten
		p.maskable = count
		if p.reason == Opaque {
			p.reason = ""
		}
	case count > 0 && p.reason == Opaque:
		p.unmaskable, p.reason = count, Binary
	default:
		p.unmaskable = count
	}
	return err
}

// withoutControls turns control bytes into one that no text has. In a picture only a caption can hold a
// secret, and looking for one that line breaks, colour codes or zero bytes cut up would take longer
// than all other work on a trace.
func withoutControls(dst io.Writer) io.Writer {
	var buffer []byte
	return writerFunc(func(p []byte) (int, error) {
		buffer = append(buffer[:0], p...)
		for i, b := range buffer {
			if b < ' ' {
				buffer[i] = 0xff
			}
		}
		return dst.Write(buffer)
	})
}

func (f finder) archive(p *part, a archive) error {
	z, _ := a.(*zipArchive)
	sparse := false
	err := a.each(func(m member) error {
		if f.dropFrames && z.isFrame(m.name) {
			p.frames++
			return nil
		}
		for _, field := range m.header {
			_, count := f.secrets.maskName(field)
			p.maskable += count
		}
		inner := p.newMember(m)
		inner.inOffice, sparse = z.isOffice(), sparse || m.sparse
		err := f.search(f, inner, m.content)
		inner.reason = cmp.Or(m.reason, inner.reason)
		if m.name != "" && hasSourceName(m.name) {
			inner.forbid(Protected)
		}
		p.keep(m.index, inner)
		return err
	})
	if sparse {
		p.forbid(Unfaithful)
	}
	return err
}
