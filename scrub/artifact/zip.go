package artifact

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
)

// maxZipDirectory bounds a zip's list of members, which archive/zip holds in memory.
const maxZipDirectory = 32 << 20

const (
	zipStart = "PK\x03\x04" // begins each member
	zipEnd   = "PK\x05\x06" // begins the last record
)

// Bits of zip.FileHeader.Flags.
const (
	zipEncrypted   = 1
	zipSizeFollows = 8
	zipUTF8        = 0x800
)

// endsAsZip reports whether the last bytes of some content are those of a zip. If the content does
// not begin as one, it is a program with a zip behind it, whose members are not read.
func endsAsZip(tail []byte) bool {
	return bytes.Contains(last(tail, nearby), []byte(zipEnd))
}

// A zipArchive is a zip that is whole.
type zipArchive struct {
	*walk
	*zip.Reader
	isTrace, hasOfficeIndex bool
}

func (w *walk) openZip(src *io.SectionReader) archive {
	directory := &limitedReaderAt{walk: w, r: src, left: maxZipDirectory}
	r, err := zip.NewReader(directory, src.Size())
	directory.lifted = true
	if err == nil || errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked to disk
		err = cmp.Or(checkZipStart(r, src), checkZipEnd(r, src))
	}
	if err != nil {
		return brokenZip{w, bufio.NewReader(io.NewSectionReader(src, 0, src.Size())), err}
	}
	z := &zipArchive{walk: w, Reader: r}
	for _, f := range r.File {
		z.isTrace = z.isTrace || isTraceEvents(f.Name)
		z.hasOfficeIndex = z.hasOfficeIndex || f.Name == "[Content_Types].xml" || f.Name == "META-INF/manifest.xml"
	}
	return z
}

// isOffice reports whether z is a file of Microsoft Office or OpenDocument.
func (z *zipArchive) isOffice() bool { return z != nil && z.hasOfficeIndex }

// errNotOneZip is for a file that holds more than its list of members tells. archive/zip takes the last
// list that it finds, which in a zip that is cut short may be that of a zip inside it. The rest would
// not be searched, and a rewrite would lose it.
var errNotOneZip = errors.New("the zip is only a part of its file")

// A zipHeader begins each member. The name, an extra field and the data follow it.
type zipHeader [30]byte

func (h zipHeader) method() uint16 { return binary.LittleEndian.Uint16(h[8:]) }
func (h zipHeader) nameLen() int   { return int(binary.LittleEndian.Uint16(h[26:])) }
func (h zipHeader) extraLen() int  { return int(binary.LittleEndian.Uint16(h[28:])) }

// checkZipStart checks that the member with which src begins is in the archive's list.
func checkZipStart(archive *zip.Reader, src *io.SectionReader) error {
	var header zipHeader
	if _, err := src.ReadAt(header[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(archive.File) == 0 && bytes.HasPrefix(header[:], []byte(zipEnd)) {
		return nil
	}
	data := len(header) + header.nameLen() + header.extraLen()
	for _, f := range archive.File {
		if offset, err := f.DataOffset(); err == nil && offset == int64(data) {
			return nil
		}
	}
	return errNotOneZip
}

// checkZipEnd checks that only zeros follow the archive's last record.
func checkZipEnd(archive *zip.Reader, src *io.SectionReader) error {
	const (
		recordSize = 22       // without the comment
		searched   = 65 << 10 // by archive/zip, for that record
	)
	tail := make([]byte, min(src.Size(), searched))
	if n, err := src.ReadAt(tail, src.Size()-int64(len(tail))); n < len(tail) {
		return err
	}
	end := bytes.LastIndex(tail, []byte(zipEnd)) + recordSize + len(archive.Comment)
	if len(bytes.TrimRight(tail, "\x00")) > end {
		return errNotOneZip
	}
	return nil
}

// A limitedReaderAt holds the reading of a zip's directory to its limit.
type limitedReaderAt struct {
	*walk
	r      io.ReaderAt
	left   int
	lifted bool
}

func (l *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if !l.lifted {
		if l.left -= len(p); l.left < 0 {
			return 0, l.overLimit("the list of a zip's members is longer than %d MiB", maxZipDirectory>>20)
		}
	}
	return l.r.ReadAt(p, offset)
}

func (z *zipArchive) each(do func(member) error) error {
	if err := z.countMembers(len(z.File)); err != nil {
		return err
	}
	for i, f := range z.File {
		m := member{index: i, name: f.Name, header: []string{f.Name, f.Comment, string(f.Extra)}, content: failingReader(io.EOF)}
		content, err := f.Open()
		switch {
		case f.Flags&zipEncrypted != 0:
			m.reason = Encrypted
		case errors.Is(err, zip.ErrAlgorithm):
			m.reason = Compressed
		case err != nil:
			m.reason = Damaged
		default:
			m.content = z.unpacking(content)
		}
		if err = do(m); content != nil {
			_ = content.Close() // it only returns a buffer
		}
		if err != nil {
			return err
		}
	}
	return do(member{index: len(z.File), header: []string{z.Comment}, content: failingReader(io.EOF)})
}

func failingReader(err error) io.Reader {
	return readerFunc(func([]byte) (int, error) { return 0, err })
}

func (z *zipArchive) repack(dst io.Writer, r repacker) error {
	out := zip.NewWriter(dst)
	deflater, _ := flate.NewWriter(nil, flate.BestSpeed) // a valid level; any other would take longer than the search
	out.RegisterCompressor(zip.Deflate, func(dst io.Writer) (io.WriteCloser, error) {
		deflater.Reset(dst)
		return deflater, nil
	})
	if err := out.SetComment(r.maskField(z.Comment)); err != nil {
		return err
	}
	renamed := names{}
	for i, f := range z.File {
		if z.dropFrames && z.isFrame(f.Name) {
			continue
		}
		header := maskZipHeader(f.FileHeader, r)
		header.Name = renamed.distinct(f.Name, header.Name)

		var err error
		if p := r.members[i]; p.needsRewrite() {
			err = repackZipMember(f, &header, out, func(content io.Reader, dst io.Writer) error {
				return r.rewrite(p, z.unpacking(content), dst)
			})
		} else {
			err = copyZipMember(f, &header, out)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

func maskZipHeader(header zip.FileHeader, r repacker) zip.FileHeader {
	name, comment := r.maskField(header.Name), r.maskField(header.Comment)
	if name != header.Name || comment != header.Comment || r.maskField(string(header.Extra)) != string(header.Extra) {
		header.Name, header.Comment = name, comment
		header.Flags, header.NonUTF8 = header.Flags|zipUTF8, false
		if header.Flags&zipEncrypted == 0 { // otherwise it is needed to decrypt
			header.Extra = nil // it may repeat the name
		}
	}
	return header
}

// copyZipMember copies a member without unpacking it.
func copyZipMember(f *zip.File, header *zip.FileHeader, out *zip.Writer) error {
	packed, err := f.OpenRaw()
	if err != nil {
		return err
	}
	if header.FileInfo().IsDir() && header.UncompressedSize64 == 0 {
		// Java compresses a folder's empty content, for which a zip.Writer has no room.
		header.Method, header.CompressedSize64, packed = zip.Store, 0, failingReader(io.EOF)
		header.Flags &^= zipSizeFollows
	}
	dst, err := out.CreateRaw(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, packed)
	return err
}

func repackZipMember(f *zip.File, header *zip.FileHeader, out *zip.Writer, rewrite func(io.Reader, io.Writer) error) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()

	// The size follows the content, and some readers allow that only for compressed members.
	header.Method, header.Extra = zip.Deflate, nil
	dst, err := out.CreateHeader(header)
	if err != nil {
		return err
	}
	return rewrite(content, dst)
}

// A brokenZip has no list of members that can be trusted, as when it is cut short. Its members are
// found by their headers.
type brokenZip struct {
	*walk
	src   *bufio.Reader
	fault error
}

func (b brokenZip) repack(io.Writer, repacker) error { return b.fault }

func (b brokenZip) each(do func(member) error) error {
	for index := 0; ; index++ {
		next, _ := b.src.Peek(nearby) // an error fails the walk
		if len(next) == 0 {
			return b.fault
		}
		m := member{index: index, content: readerFunc(b.readUpToHeader)}
		if len(next) >= len(zipHeader{}) && bytes.HasPrefix(next, []byte(zipStart)) {
			header := zipHeader(next)
			m.name = string(next[len(header):min(len(next), len(header)+header.nameLen())])
			_, _ = b.src.Discard(len(header) + header.nameLen() + header.extraLen())
			if header.method() == zip.Deflate {
				m.content = b.unpacking(flate.NewReader(b.src))
			}
		} else if bytes.HasPrefix(next, []byte("PK")) { // some other record, which begins no zip
			_, _ = b.src.Discard(len("PK"))
		}
		if err := cmp.Or(b.countMembers(1), do(m)); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, m.content); b.err() != nil { // what do has not read
			return err
		}
	}
}

func (b brokenZip) readUpToHeader(p []byte) (int, error) {
	next, err := b.src.Peek(max(nearby, b.src.Buffered()))
	if at := bytes.Index(next, []byte(zipStart)); at >= 0 {
		next = next[:at]
	} else if err == nil {
		next = next[:len(next)-len(zipStart)] // a header may begin there
	}
	if len(next) == 0 {
		return 0, io.EOF
	}
	return b.src.Discard(copy(p, next))
}

// A names keeps the members of an archive apart when masking makes their names the same.
// For each masked name, it numbers the originals.
type names map[string]map[string]int

// distinct returns masked, with a number before the extension if another name has become it already.
func (n names) distinct(original, masked string) string {
	if masked == original {
		return masked
	}
	if n[masked] == nil {
		n[masked] = map[string]int{}
	}
	numbers := n[masked]
	if numbers[original] == 0 {
		numbers[original] = len(numbers) + 1
	}
	if numbers[original] == 1 || masked == "" || masked[len(masked)-1] == '/' {
		return masked
	}
	ext := path.Ext(masked)
	return fmt.Sprintf("%s-%d%s", masked[:len(masked)-len(ext)], numbers[original], ext)
}
