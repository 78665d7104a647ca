package runmail

import (
	"fmt"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/scrub"
)

// A Part is what a caller wants of a mail.
type Part int

// The parts of a mail. A whole mail is one of which nothing has been handed out, and takes its code and
// its link with it.
const (
	Whole Part = iota
	Code
	Link
)

func (p Part) String() string { return [...]string{"mail", "code", "link"}[p] }

// Of returns the code or the link of msg, and whether it has one. Every mail has a [Whole], which is "".
func (p Part) Of(msg *inbox.Message) (string, bool) {
	switch p {
	case Code:
		return msg.Code()
	case Link:
		return msg.Link()
	default:
		return "", true
	}
}

// claimIDs returns what must be claimed to hand out this part of msg.
func (p Part) claimIDs(msg *inbox.Message) []string {
	if p == Whole {
		return append(Code.claimIDs(msg), Link.claimIDs(msg)...)
	}
	return []string{p.String() + " " + idOf(msg)}
}

func (p Part) claimedAt(f runfolder.Folder, msg *inbox.Message) (time.Time, bool) {
	for _, id := range p.claimIDs(msg) {
		if at, claimed := f.ClaimedAt(id); claimed {
			return at, true
		}
	}
	return time.Time{}, false
}

func (p Part) claim(f runfolder.Folder, msg *inbox.Message) (bool, error) {
	for _, id := range p.claimIDs(msg) {
		if first, err := f.Claim(id); !first {
			return false, err
		}
	}
	return true, nil
}

// idOf tells mails apart, in the same way in every process.
func idOf(msg *inbox.Message) string {
	// An application may send the very same bytes twice, so the place of arrival counts too.
	var arrival string
	switch mark := msg.Mark.String(); {
	case strings.HasPrefix(mark, "v1."): // a server's; a fake one that starts again numbers its mail anew
		arrival = fmt.Sprint(mark, " ", msg.Received.Unix())
	case msg.Header.Get("Message-Id") == "": // a folder's marks differ by process
		arrival = fmt.Sprint(msg.Received.UnixNano())
	}
	return fmt.Sprintf("%s %q %s", arrival, msg.Header, msg.Text)
}

// Giveaways returns the texts that give away the code and the links of msg, to be masked.
func Giveaways(msg *inbox.Message) []string {
	var texts []string
	tokensOf := credential.OfOtherLink
	if code, ok := msg.Code(); ok {
		texts, tokensOf = credential.OfCode(code, msg.Subject+"\n"+msg.Text), credential.OfSiblingLink
	}
	if link, ok := msg.Link(); ok {
		texts, tokensOf = append(texts, credential.OfActionLink(link)...), credential.OfSiblingLink
	}
	for _, link := range msg.Links {
		texts = append(texts, tokensOf(link.URL)...)
	}
	return texts
}

// hideCodes masks the codes in the subjects of near misses. Nobody was given those, so no run knows them.
func hideCodes(misses []inbox.NearMiss) {
	for i, miss := range misses {
		misses[i].Subject = scrub.New(Giveaways(&inbox.Message{Subject: miss.Subject})).String(miss.Subject)
	}
}
