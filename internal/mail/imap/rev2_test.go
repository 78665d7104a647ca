package imap_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
)

func TestOnIMAP4rev2(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		revisions []imap.Cap
		opening   []string // the commands that open the folder
	}{
		"alone":       {[]imap.Cap{imap.CapIMAP4rev2}, []string{"ENABLE IMAP4rev2", `EXAMINE "Büro &- QA"`}},
		"beside rev1": {[]imap.Cap{imap.CapIMAP4rev1, imap.CapIMAP4rev2}, []string{`EXAMINE "B&APw-ro &- QA"`}},
	} {
		t.Run(name, func(t *testing.T) {
			inboxtest.TestSource(t, func(t *testing.T) inboxtest.Mailbox { return imaptest.OnGoIMAP(t, tc.revisions...).Mailbox() })

			t.Run("a folder's name is spelt as the server expects", func(t *testing.T) {
				b, p := officeFolder(t, tc.revisions...), new(imaptest.Proxy)
				assert.Equal(t, "Filed", imaptest.Latest(t, p.Inbox(b), inbox.Query{}).Subject)
				assert.Equal(t, tc.opening, slices.Concat(p.Sent("ENABLE"), p.Sent("EXAMINE")[:1]))
			})

			t.Run("a search finds mail under an import", func(t *testing.T) {
				b := imaptest.OnGoIMAP(t, tc.revisions...)
				b.Deliver(imaptest.Letter{Subject: "First"}, imaptest.Letter{Subject: "Second"}, imaptest.Letter{Subject: "Third"})
				b.Deliver(imaptest.Filler(400, 1000*time.Hour)...)
				assert.Equal(t, "Second", imaptest.Latest(t, b.Inbox(), inbox.Query{Subject: "second"}).Subject)
			})
		})
	}
}

// officeFolder returns a mailbox whose one mail is in a folder with an accent and an ampersand.
func officeFolder(t *testing.T, revisions ...imap.Cap) *imaptest.Backend {
	b := imaptest.OnGoIMAP(t, revisions...)
	b.Config.Folder = "Büro & QA"
	require.NoError(t, b.Other().Create(b.Config.Folder, nil).Wait())
	b.Deliver(imaptest.Letter{Subject: "Filed", Folder: b.Config.Folder})
	return b
}

// RFC 9051 escapes nothing in a folder's name, though go-imap's server does.
func TestAmpersandIsSentAsTheServerListsIt(t *testing.T) {
	b := officeFolder(t, imap.CapIMAP4rev2)
	p := &imaptest.Proxy{
		Rewrite: imaptest.Replacing(`^(\* LIST .*)"B[^"]* QA"`, `$1"Büro & QA"`),
		Answer: func(command string) string {
			switch {
			case command == `EXAMINE "Büro & QA"`:
				return "* 0 EXISTS\r\nTAG OK Done\r\n"
			case strings.HasPrefix(command, "EXAMINE"):
				return "TAG NO [NONEXISTENT] No such folder\r\n"
			}
			return ""
		},
	}
	_, err := p.Inbox(b).Check(t.Context())
	assert.NoError(t, err)
}
