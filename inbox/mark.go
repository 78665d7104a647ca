package inbox

import (
	"fmt"
	"hash/fnv"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A Mark is a moment in a mailbox's own terms: a place in the order in which its mail arrived. This
// machine's clock is not involved, so [Query.After] tells exactly which mail came later. The zero Mark sets no limit.
//
// A Mark is good for any Inbox on the same mailbox and folder, in any process; it marshals as text
// and holds no secret. Elsewhere, or once an IMAP server has renumbered the folder (a new
// UIDVALIDITY), it gives [ErrInvalidMark] and never a guess.
type Mark struct {
	mailbox  uint64
	position source.Position
}

const markFormat = "v1.%x.%d.%d"

// String returns the Mark as text, which is empty for the zero Mark.
func (m Mark) String() string {
	if m == (Mark{}) {
		return ""
	}
	return fmt.Sprintf(markFormat, m.mailbox, m.position.Epoch, m.position.Next)
}

// MarshalText returns the same as [Mark.String].
func (m Mark) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what [Mark.MarshalText] wrote.
func (m *Mark) UnmarshalText(text []byte) error {
	var read Mark
	if s := trim(string(text)); s != "" {
		_, err := fmt.Sscanf(s, markFormat, &read.mailbox, &read.position.Epoch, &read.position.Next)
		if err != nil || read.String() != s || read.position.Next == 0 {
			return fmt.Errorf("%w: the text is not one that a Mark wrote", ErrInvalidMark)
		}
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
