package artifact

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// A tarArchive has the members of a tar and then one without a name: whatever follows the tar, which
// may be another.
type tarArchive struct {
	*walk
	src *bufio.Reader
}

// entries calls do with each entry up to the end of the tar, and returns their number.
func (t tarArchive) entries(do func(index int, header *tar.Header, content io.Reader) error) (int, error) {
	for index, r := 0, tar.NewReader(t.src); ; index++ {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return index, nil
		}
		if err == nil || errors.Is(err, tar.ErrInsecurePath) { // nothing is unpacked to disk
			err = t.countMembers(1)
		}
		if err == nil {
			err = do(index, header, r)
		}
		if err != nil {
			return 0, err
		}
	}
}

func (t tarArchive) each(do func(member) error) error {
	count, err := t.entries(func(index int, header *tar.Header, content io.Reader) error {
		m := member{index: index, name: header.Name, content: content, sparse: header.Typeflag == tar.TypeGNUSparse}
		m.header = []string{header.Name, header.Linkname, header.Uname, header.Gname}
		for key, value := range header.PAXRecords {
			if m.sparse = m.sparse || strings.HasPrefix(key, "GNU.sparse."); !repeatsField(key) {
				m.header = append(m.header, value)
			}
		}
		if m.sparse {
			m.content = t.unpacking(content) // the reader fills in the holes
		}
		return do(m)
	})
	if err == nil {
		err = moveZeros(io.Discard, t.src)
	}
	if err != nil {
		return err
	}
	return do(member{index: count, content: t.src})
}

// repeatsField reports whether a PAX record says what a field of the header does.
func repeatsField(key string) bool {
	return key == "path" || key == "linkpath" || strings.HasSuffix(key, "name")
}

func (t tarArchive) repack(dst io.Writer, r repacker) error {
	out, renamed := tar.NewWriter(dst), names{}
	count, err := t.entries(func(index int, header *tar.Header, content io.Reader) error {
		maskTarHeader(header, renamed, r)
		if p := r.members[index]; p.needsRewrite() {
			masked := spool{walk: t.walk} // the header comes first, and gives the size
			defer masked.discard()
			if err := r.rewrite(p, content, &masked); err != nil {
				return err
			}
			header.Size, content = masked.size, masked.reader()
		}
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.Copy(out, content)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(out.Close(), moveZeros(dst, t.src), r.copyMember(count, t.src, dst))
}

func maskTarHeader(header *tar.Header, renamed names, r repacker) {
	mask := func(field string) string {
		masked := r.maskField(field)
		if masked != field {
			header.Format = tar.FormatPAX // the one that can spell any mask
		}
		return masked
	}
	header.Name = renamed.distinct(header.Name, mask(header.Name))
	header.Linkname = renamed.distinct(header.Linkname, mask(header.Linkname))
	header.Uname, header.Gname = mask(header.Uname), mask(header.Gname)

	header.Xattrs = nil //nolint:staticcheck // the reader copies some records here, and the writer would prefer them
	for key, value := range header.PAXRecords {
		if !repeatsField(key) {
			header.PAXRecords[key] = mask(value)
		}
	}
}

// moveZeros moves the zero bytes that come next in src to dst.
func moveZeros(dst io.Writer, src *bufio.Reader) error {
	for {
		next, err := src.Peek(max(1, src.Buffered()))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		zeros := len(next) - len(bytes.TrimLeft(next, "\x00"))
		if zeros == 0 {
			return nil
		}
		if err := move(dst, src, zeros); err != nil {
			return err
		}
	}
}
