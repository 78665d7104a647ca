package artifact

import (
	"bufio"
	"bytes"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/latchkey/latchkey/scrub"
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

// blankFor returns what takes the place of body, the content of run, if that is an image.
func blankFor(run *base64Run, body *part) string {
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

// Limits on the drawings that are blanked. An icon is shorter, and a QR code is not.
const (
	minDrawing = 600
	maxDrawing = 1 << 20
)

var (
	svgURL    = regexp.MustCompile(`(?i)^data:image/svg\+xml(?:;utf[^,]*|;charset=[^,;]*)?,\s*(?:<|%3C|&lt;|\\u003C)`)
	svgURLEnd = regexp.MustCompile(`(?i)(?:/|%2F)svg(?:>|%3E|&gt;|\\u003E)`)
	// straightPath matches the outline of a shape without curves, as in <path d="M0 0h7v1z">.
	straightPath = regexp.MustCompile(`^M ?\d[\d ,.-]*[HhVvLl][MmHhVvLlZz\d ,.-]*`)
)

// findDrawings returns the places in text where SVG that is not in base64 may draw a QR code: a data
// URL, or one long path. More text could not add one that begins before settled.
func findDrawings(text []byte) (spans []span, settled int) {
	for at := 1; at < len(text); at++ {
		end, blank, isOpen := at, "M0", false
		switch rest := text[at:min(len(text), at+maxDrawing)]; {
		case rest[0] == 'M' && (text[at-1] == '"' || text[at-1] == '\''):
			end += len(straightPath.Find(rest))
			isOpen = end == len(text)
		case rest[0] == 'd' && bytes.HasPrefix(rest, []byte("data:")) && svgURL.Match(rest):
			blank, isOpen = "data:image/svg+xml,%3Csvg%3E%3C/svg%3E", len(rest) < maxDrawing
			if found := svgURLEnd.FindIndex(rest); found != nil {
				end, isOpen = at+found[1], false
			}
		}
		if end-at >= minDrawing {
			spans = append(spans, span{Span: scrub.Span{Start: at, End: end, Mask: blank}, exact: true, picture: true})
		}
		if isOpen {
			return spans, at
		}
		at = max(at, end-1)
	}
	return spans, len(text)
}
