package inboxtest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"github.com/latchkey/latchkey/internal/mail/mime"
)

const (
	inboxFolder = "INBOX"
	spamFolder  = "Spam"

	// Of the mail that comes by SMTP, the newest is kept, up to both of these.
	keptMails = 10_000
	keptBytes = 32 << 20

	maxMail = 64 << 20 // one that is larger than keptBytes is kept until the next comes
)

// A store is the mailbox.
type store struct {
	user *imapmemserver.User
	// imapmemserver counts UIDVALIDITY from 1, so a mark from one server would pass on the next.
	validityBase uint32

	mu      sync.Mutex
	changed chan struct{} // nil while nobody listens

	receiving    sync.Mutex   // guards the next two
	received     []copyOfMail // oldest first
	receivedSize int
}

// A copyOfMail is one recipient's copy of a mail that came by SMTP.
type copyOfMail struct {
	uid  imap.UID
	size int
}

func newStore() *store {
	s := &store{user: imapmemserver.NewUser(username, ""), validityBase: rand.Uint32N(1 << 30)}
	s.ensureFolder(inboxFolder)
	s.ensureFolder(spamFolder)
	return s
}

func (s *store) ensureFolder(name string) {
	_ = s.user.Create(name, nil) // it fails only if the folder exists
}

// deliver files a message, in a new folder if need be. The zero time means now.
func (s *store) deliver(folder string, raw []byte, received time.Time) error {
	if folder == "" || strings.EqualFold(folder, inboxFolder) {
		folder = inboxFolder
	}
	s.ensureFolder(folder)
	_, err := s.append(folder, raw, &imap.AppendOptions{Time: received})
	return err
}

// receive files a mail that came by SMTP, and deletes the oldest of those that are past the limits.
func (s *store) receive(raw []byte) error {
	s.receiving.Lock()
	defer s.receiving.Unlock()
	s.ensureFolder(inboxFolder)
	filed, err := s.append(inboxFolder, raw, &imap.AppendOptions{})
	if err != nil {
		return err
	}
	s.received, s.receivedSize = append(s.received, copyOfMail{filed.UID, len(raw)}), s.receivedSize+len(raw)
	var old imap.UIDSet
	for len(s.received) > keptMails || s.receivedSize > keptBytes && len(s.received) > 1 {
		old.AddNum(s.received[0].uid)
		s.received, s.receivedSize = s.received[1:], s.receivedSize-s.received[0].size
	}
	if len(old) == 0 {
		return nil
	}
	session := imapmemserver.NewUserSession(s.user)
	defer session.Close()
	if _, err := session.Select(inboxFolder, nil); err != nil {
		return err
	}
	deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}
	return errors.Join(session.Store(nil, old, deleted, nil), session.Expunge(nil, &old))
}

func (s *store) append(folder string, raw []byte, options *imap.AppendOptions) (*imap.AppendData, error) {
	data, err := s.user.Append(folder, bytes.NewReader(mendHeader(raw)), options)
	if err == nil {
		data.UIDValidity += s.validityBase
		s.announce()
	}
	return data, err
}

// nextChange returns a channel that is closed when the mailbox may next have changed.
func (s *store) nextChange() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

func (s *store) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

var fieldStart = regexp.MustCompile(`^[!-9;-~]+[ \t]*:`)

// mendHeader makes a field of each header line that is not one. imapmemserver serves a message with
// such a line as empty, where real servers serve it whole.
func mendHeader(raw []byte) []byte {
	header, body := mime.SplitHeader(raw)
	mended := make([]byte, 0, len(raw))
	for line := range bytes.Lines(header) {
		continues := len(mended) > 0 && (line[0] == ' ' || line[0] == '\t')
		if !continues && !fieldStart.Match(line) {
			mended = append(mended, "X-Malformed-Line: "...)
		}
		mended = append(mended, bytes.ReplaceAll(bytes.TrimRight(line, "\r\n"), []byte("\r"), []byte(" "))...)
		mended = append(mended, "\r\n"...)
	}
	return append(append(mended, "\r\n"...), body...)
}
