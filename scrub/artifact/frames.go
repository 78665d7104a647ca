package artifact

import (
	"bufio"
	"bytes"
	"errors"
	"path"
	"regexp"
	"strings"
)

// isTraceEvents reports whether a zip's member is the list of events of a Playwright trace.
func isTraceEvents(name string) bool { return path.Ext(name) == ".trace" }

// isFrame reports whether z is a trace, and its member of that name a screen frame. Older versions of
// Playwright keep them among the page's resources.
func (z *zipArchive) isFrame(name string) bool {
	return z != nil && z.isTrace && (strings.HasPrefix(name, "screencast/") || strings.HasPrefix(name, "screenshots/") ||
		strings.HasPrefix(name, "resources/page@") && path.Ext(name) == ".jpeg")
}

// isFrameEvent reports whether a line of a trace's events tells the viewer of a screen frame: one of
// the film strip, or one that was taken for an action.
func isFrameEvent(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"type":"screencast-frame"`)) || bytes.HasPrefix(line, []byte(`{"type":"screenshot"`))
}

// withoutFrameEvents reads a trace's events but for those of screen frames, and notes if there were any.
func withoutFrameEvents(src *bufio.Reader, dropped *bool) *bufio.Reader {
	var (
		rest              []byte // of the last part of a line that src gave
		midLine, skipping bool
		err               error
	)
	return bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		for len(rest) == 0 && err == nil {
			rest, err = src.ReadSlice('\n')
			if !midLine {
				skipping = isFrameEvent(rest)
			}
			if midLine = errors.Is(err, bufio.ErrBufferFull); midLine {
				err = nil
			}
			if skipping {
				rest, *dropped = nil, true
			}
		}
		if len(rest) == 0 {
			return 0, err
		}
		n := copy(p, rest)
		rest = rest[n:]
		return n, nil
	}), bufferSize)
}

// Images that show nothing. A browser tells one kind of bitmap from another by itself.
const (
	blankSVG = `<svg xmlns="http://www.w3.org/2000/svg"/>`
	blankPNG = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89" +
		"\x00\x00\x00\x0bIDATx\xdac`\x00\x02\x00\x00\x05\x00\x01\xe9\xfa\xdc\xd8\x00\x00\x00\x00IEND\xaeB`\x82"
)

// blankFor returns what takes the place of body, the content of run, if that is an image to be blanked.
func (w *walk) blankFor(run *base64Run, body *part) string {
	if !w.dropFrames {
		return ""
	}
	head := make([]byte, min(run.content.size, nearby))
	_, _ = run.content.ReadAt(head, 0) // an error fails the walk
	switch {
	case body.format == imageFormat && string(head) != blankPNG:
		return blankPNG
	case svgStart.Match(head) && string(head) != blankSVG:
		return blankSVG
	default:
		return ""
	}
}

var svgStart = regexp.MustCompile(`^\s*(?:<[?!][^>]*>\s*)*<svg[\s:>]`)
