package inbox

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/dir"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// A Mark is a moment in a mailbox's own terms: a place in the order in which its mail arrived. This
// machine's clock is not involved, so [Query.After] tells exactly which mail came later. The zero Mark sets no limit.
//
// A Mark is good for any Inbox on the same mailbox and folder, in any process; it marshals as text
// of at most 800 characters, and holds no secret. Elsewhere, or once an IMAP server has renumbered the folder (a new
// UIDVALIDITY), it gives [ErrInvalidMark] and never a guess.
type Mark struct {
	mailbox  uint64
	position source.Position
	notes    string // in a folder of files, where those ended that can grow
}

// A mark with notes has the second format, where they follow the mailbox.
const (
	markFormat  = "v1.%x.%d.%d"
	notesFormat = "v2.%x.%s.%d"
)

// String returns the Mark as text, which is empty for the zero Mark.
func (m Mark) String() string {
	switch {
	case m == (Mark{}):
		return ""
	case m.notes != "":
		return fmt.Sprintf(notesFormat, m.mailbox, m.notes, m.position.Next)
	}
	return fmt.Sprintf(markFormat, m.mailbox, m.position.Epoch, m.position.Next)
}

// MarshalText returns the same as [Mark.String].
func (m Mark) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what [Mark.MarshalText] wrote.
func (m *Mark) UnmarshalText(text []byte) error {
	var read Mark
	s := trim(string(text))
	// Whatever is wrong with a part shows when the mark is written again.
	if parts := strings.Split(s, "."); len(parts) == 4 {
		read.mailbox, _ = strconv.ParseUint(parts[1], 16, 64)
		next, _ := strconv.ParseUint(parts[3], 10, 64)
		if read.position.Next = source.Cursor(next); parts[0] == "v2" {
			read.notes = parts[2]
		} else {
			epoch, _ := strconv.ParseUint(parts[2], 10, 32)
			read.position.Epoch = uint32(epoch)
		}
	}
	if _, ok := dir.ParseMark(read.position.Next, read.notes); !ok || read.String() != s || s != "" && read.position.Next == 0 {
		return fmt.Errorf("%w: the text is not one that a Mark wrote", ErrInvalidMark)
	}
	*m = read
	return nil
}

// mailboxID stands for a mailbox's identity in its marks. It is part of their text, and must not change.
func mailboxID(identity string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(identity))
	return h.Sum64()
}
