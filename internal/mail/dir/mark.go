package dir

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// maxNoted is how many files a mark notes. It keeps a mark's text under 800 characters.
const maxNoted = 32

// A Mark is a moment in a folder, which means the same to every process.
//
// A time is enough for a file of one mail. A file that grows has only the time of its last mail, so the
// Mark also notes where the most recently written of those ended. Mail in the others goes by the time
// that it states.
//
// Users store the notes, so neither a mailID nor their form may change: base64url of the horizon and
// then of each note, in big-endian order.
type Mark struct {
	next    source.Cursor
	horizon source.Cursor // the files without a note had no mail from here up; 0 if there were none
	notes   []note
}

// A note holds the first and the last mail that one file had.
type note struct{ First, Last mailID }

func (f *file) isNoted(n note) bool { return uint32(n.Last) == f.key }

// ParseMark returns the mark that lies before a cursor. Notes are from [Source.Notes] or
// [Source.NotesAfter], or empty for a mark that is only a time.
func ParseMark(next source.Cursor, notes string) (mark Mark, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(notes)
	if err != nil || len(raw)%16 != 8 || len(raw)/16 > maxNoted {
		return Mark{next: next, horizon: next}, notes == ""
	}
	mark = Mark{next, source.Cursor(binary.BigEndian.Uint64(raw)), make([]note, len(raw)/16)}
	_, err = binary.Decode(raw[8:], binary.BigEndian, mark.notes)
	return mark, err == nil
}

// Notes returns the notes for a mark after all the mail listed so far. The mark is exact for mail that
// is sent from the returned time on, which is in the future only if very many files were just written.
func (s *Source) Notes() (notes string, exactFrom time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, horizon := s.notesOf(s.list)
	// Mail states its time in whole seconds, so the horizon's second has to be over.
	return notes, time.UnixMicro(int64(horizon)).Add(tick).Truncate(time.Second).Add(time.Second)
}

// NotesAfter returns the notes for a mark just after the mail at a cursor, which are the same each time.
func (s *Source) NotesAfter(cursor source.Cursor) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, l := s.find(cursor)
	if l.notes == "" {
		l.notes, _ = s.notesOf(s.list[:i+1])
	}
	return l.notes
}

func (s *Source) notesOf(list []*letter) (text string, horizon source.Cursor) {
	var notes []note
	for _, l := range slices.Backward(list) {
		if l.file.format == single || slices.ContainsFunc(notes, l.file.isNoted) || !s.has(l) {
			continue
		}
		if len(notes) == maxNoted {
			horizon = l.cursor + 1
			break
		}
		notes = append(notes, note{l.file.ids[0], l.id})
	}
	raw := binary.BigEndian.AppendUint64(nil, uint64(horizon))
	raw, _ = binary.Append(raw, binary.BigEndian, notes) // a note has a fixed size
	return base64.RawURLEncoding.EncodeToString(raw), horizon
}

// A Side is where a mail lies, seen from a mark.
type Side int

// The sides.
const (
	Before Side = iota
	After
	Unknown // it states no time, and the mark has no note of its file
)

// Side tells whether the mail at a cursor came after a mark.
func (s *Source) Side(mark Mark, cursor source.Cursor) Side {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, l := s.find(cursor)
	return s.side(mark, l)
}

// Floor returns a cursor below which no mail lies after a mark, now or later. It is 0 before the first look.
func (s *Source) Floor(mark Mark) source.Cursor {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.list {
		if s.side(mark, l) != Before {
			return l.cursor
		}
	}
	return s.end
}

func (s *Source) side(mark Mark, l *letter) Side {
	if l.file.format == single {
		return afterIf(l.cursor >= mark.next)
	}
	noted := slices.IndexFunc(mark.notes, l.file.isNoted)
	if noted >= 0 {
		if last := s.known[mark.notes[noted].Last]; last != nil && last.file == l.file {
			return afterIf(l.index > last.index)
		}
	}
	switch {
	case l.batch >= mark.next: // this process saw it come
		return After
	case l.cursor < mark.next && cursorOf(l.file.written)+gap < mark.next: // the file has not been written since
		return Before
	case noted >= 0 && mark.notes[noted].First == l.file.ids[0]: // a mail reader has deleted the noted mail
		return afterIf(cursorOf(l.stated.Add(-tick)) >= mark.next)
	case noted >= 0: // the file was written afresh
		return afterIf(l.stated.IsZero() || cursorOf(l.stated.Add(time.Second)) >= mark.next)
	case mark.horizon <= source.Start: // the file is new
		return After
	case l.earliest.Equal(l.latest): // it has its file's time
		return afterIf(l.cursor >= mark.next)
	case l.earliest.IsZero() && cursorOf(l.latest) >= mark.next:
		return Unknown
	}
	// A file's time may lie a tick behind the clock that its mail was dated by.
	return afterIf(cursorOf(l.earliest.Add(-tick)) >= mark.horizon)
}

func afterIf(after bool) Side {
	if after {
		return After
	}
	return Before
}
