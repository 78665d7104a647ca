package artifact

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/scrub/artifact/internal/syntax"
)

// A format says how content is searched and rewritten. Those after binaryFormat are known by a
// signature, and those after fontFormat are mostly random bytes.
type format uint8

const (
	textFormat format = iota
	utf16Format
	utf32Format
	binaryFormat
	fontFormat   // or compiled code
	packedFormat // a PDF, or random bytes, as a token or a file that a test has uploaded
	imageFormat
	videoFormat
	encryptedFormat
	compressedFormat // and cannot be opened
	zipFormat
	gzipFormat
	tarFormat
)

// unread returns why binary content of that format is not searched in full.
func (f format) unread() Reason {
	switch f {
	case imageFormat:
		return Image
	case videoFormat:
		return Video
	case encryptedFormat:
		return Encrypted
	case compressedFormat:
		return Compressed
	default:
		return Opaque
	}
}

// sniffLen is how much of the content decides its format.
const sniffLen = 8 << 10

// signatures lists the formats that are known by their first bytes. Those that a text could begin
// with as well count only if the content is not text.
var signatures = []struct {
	offset     int
	magic      string
	format     format
	evenIfText bool
}{
	{0, zipStart, zipFormat, true},
	{0, zipEnd, zipFormat, false},
	{0, "\x1f\x8b\x08", gzipFormat, true},
	{257, "ustar", tarFormat, false},
	{0, "\xff\xfe\x00\x00", utf32Format, true},
	{0, "\x00\x00\xfe\xff", utf32Format, true},
	{0, "\xff\xfe", utf16Format, true},
	{0, "\xfe\xff", utf16Format, true},

	{0, "\x89PNG", imageFormat, true},
	{0, "\xff\xd8\xff", imageFormat, true},
	{0, "GIF8", imageFormat, false},
	{0, "\x00\x00\x01\x00", imageFormat, false}, // an icon
	{8, "WEBP", imageFormat, false},
	{4, "ftypavif", imageFormat, false},
	{4, "ftyp", videoFormat, false},
	{0, "\x1a\x45\xdf\xa3", videoFormat, true}, // WebM
	{0, "%PDF-", packedFormat, true},
	{0, "wOF", fontFormat, false},
	{0, "OTTO", fontFormat, false},
	{0, "\x00\x01\x00\x00\x00", fontFormat, false}, // TrueType
	{0, "\x00asm", fontFormat, false},

	{0, "age-encryption.org/", encryptedFormat, true},
	{0, "-----BEGIN AGE ENCRYPTED", encryptedFormat, true},
	{0, "-----BEGIN PGP MESSAGE", encryptedFormat, true},
	{0, "\x8c\x0d\x04", encryptedFormat, false}, // OpenPGP with a passphrase
	{0, "Salted__", encryptedFormat, true},      // OpenSSL

	{0, "\x28\xb5\x2f\xfd", compressedFormat, true}, // Zstandard
	{0, "\x04\x22\x4d\x18", compressedFormat, true}, // LZ4
	{0, "\xfd7zXZ", compressedFormat, true},
	{4, "1AY&SY", compressedFormat, true}, // bzip2
	{0, "7z\xbc\xaf", compressedFormat, true},
	{0, "Rar!\x1a", compressedFormat, true},
}

// formatsByName is for what has a rare signature or none, as the middle of a video has none.
var formatsByName = map[string]format{
	".bmp": imageFormat, ".tif": imageFormat, ".tiff": imageFormat, ".jxl": imageFormat,
	".eot": fontFormat, ".pyc": fontFormat, ".class": fontFormat,
	".mp3": videoFormat, ".mp4": videoFormat, ".m4s": videoFormat, ".ogg": videoFormat, ".wav": videoFormat,
	".webm": videoFormat, ".avi": videoFormat, ".br": compressedFormat, ".lzma": compressedFormat, ".gpg": encryptedFormat,
	".pgp": encryptedFormat, ".enc": encryptedFormat, ".aes": encryptedFormat,
}

// sniff returns the format of p, which begins with head.
func sniff(p *part, head []byte) format {
	text := isText(head)
	for _, s := range signatures {
		if (s.evenIfText || !text) && bytes.HasPrefix(head[min(s.offset, len(head)):], []byte(s.magic)) {
			if p.embedded && len(head) < 24 && (s.format == compressedFormat || s.format == encryptedFormat) {
				break // source code that quotes a signature
			}
			return s.format
		}
	}
	switch named, isNamed := formatsByName[strings.ToLower(path.Ext(p.name))]; {
	case isNamed && (!text || named == compressedFormat):
		return named
	case text:
		return textFormat
	case !p.embedded && isZlib(head):
		return compressedFormat
	case looksRandom(head):
		return packedFormat
	default:
		return binaryFormat
	}
}

// isText reports whether head has no zero byte, and hardly any controls that terminals do not use.
func isText(head []byte) bool {
	if bytes.IndexByte(head, 0) >= 0 {
		return false
	}
	head = head[:min(len(head), 1<<10)]
	odd := 0
	for _, b := range head {
		if b < ' ' && (b < '\a' || b > '\r') && b != '\x1b' {
			odd++
		}
	}
	return odd <= len(head)/50
}

func isZlib(head []byte) bool {
	return len(head) > 2 && head[0] == 0x78 && (0x7800+int(head[1]))%31 == 0
}

// looksRandom reports whether no byte is frequent in head, as in compressed or encrypted data.
func looksRandom(head []byte) bool {
	var counts [256]int
	for _, b := range head {
		counts[b]++
	}
	return len(head) >= 128 && slices.Max(counts[:]) < max(8, len(head)/40)
}

var (
	codeExtensions = strings.Fields(".js .mjs .cjs .jsx .ts .mts .cts .tsx .map .css .scss .py .rb .go .java .kt .cs .php")
	pageStart      = regexp.MustCompile(`(?is)^(?:<!--.*?-->\s*)*<(?:!doctype html|html|head|body|meta|link|script|style|div|form)[\s>]`)
)

func isCode(name string) bool {
	return slices.Contains(codeExtensions, strings.ToLower(path.Ext(name)))
}

// lexerFor returns a lexer for the text p, which begins with head.
func lexerFor(p *part, head []byte) syntax.Lexer {
	switch extension := strings.ToLower(path.Ext(p.name)); {
	case isCode(p.name):
		return new(syntax.Code)
	case !bytes.HasPrefix(head, []byte("<")):
		return &syntax.JSON{IsTrace: extension == ".trace" || extension == ".network" || extension == ".stacks"}
	case p.inOffice:
		return &syntax.XML{IsOffice: true}
	case extension == ".html" || pageStart.Match(head):
		return new(syntax.HTML)
	default:
		return new(syntax.XML)
	}
}

func trimStart(text []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(text, []byte(syntax.BOM)), " \t\r\n")
}
