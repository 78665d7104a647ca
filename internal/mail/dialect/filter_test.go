package dialect_test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/dialect"
)

const (
	greeting = "* OK [CAPABILITY IMAP4rev1] ready\r\n"
	fetch    = "T1 UID FETCH 7 (UID)"
	done     = "T1 OK done\r\n"
)

func newFilter(r io.Reader, w io.Writer) *dialect.Filter {
	return dialect.New(r, w, dialect.Events{Exists: func(uint32) {}, Expunge: func() {}, Status: func(_, _ string) {}})
}

// cases are what a server says after a command, and what imapclient is to see of it.
var cases = map[string]struct{ command, said, want string }{
	"a blank before the parenthesis (QQ)": {fetch, "* 5 FETCH (UID 7 )\r\n" + done, "* 5 FETCH (UID 7)\r\n" + done},
	"no blank before a literal (GreenMail)": {
		fetch, "* 5 FETCH (UID 7 BODY[]<0>{2}\r\nhi)\r\n" + done, "* 5 FETCH (UID 7 BODY[] {2}\r\nhi)\r\n" + done,
	},
	"a bracket in a keyword (Gmail)": {
		fetch, "* FLAGS (a[b]c)\r\n* 5 FETCH (FLAGS (Seen-[Gmail]/Trash \\deleted) UID 7)\r\n" + done, "* 5 FETCH (UID 7 FLAGS (\\Deleted))\r\n" + done,
	},
	"a parenthesis in a keyword": {fetch, "* 5 FETCH (FLAGS (:-)) UID 7)\r\n" + done, "* 5 FETCH (UID 7 FLAGS ())\r\n" + done},
	"a code that is no atom (Microsoft 365)": {
		"T1 LOGIN a b", "T1 OK [Error=\"x\" Proxy=y] AUTHENTICATE completed.\r\n", "T1 OK [CAPABILITY IMAP4rev1 X-UNLISTED] done\r\n",
	},
	"the year 1 (Gluon)": {fetch, "* 5 FETCH (UID 7 INTERNALDATE \"01-Jan-0001 00:00:00 +0000\")\r\n" + done, "* 5 FETCH (UID 7)\r\n" + done},
	"a loose date": {
		fetch, "* 5 FETCH (UID 7 INTERNALDATE \"Mon,  2 Mar 2026 9:04:05 +01:00 (CET)\")\r\n" + done,
		"* 5 FETCH (UID 7 INTERNALDATE \"02-Mar-2026 08:04:05 +0000\")\r\n" + done,
	},
	"lower case, bare line feeds and no blanks": {fetch, "*5 fetch(uid 7 rfc822.size 9)\nT1 ok\n", "* 5 FETCH (UID 7 RFC822.SIZE 9)\r\n" + done},
	"items that nobody asked for": {
		fetch, "* 5 FETCH (X-GM-MSGID 1 ENVELOPE (NIL (() {1}\r\n) MODSEQ (4)))) UID 7)\r\n" + done, "* 5 FETCH (UID 7)\r\n" + done,
	},
	"one message over several lines": {
		fetch, "* 5 FETCH (FLAGS ())\r\n* 6 FETCH (FLAGS ())\r\n* 5 FETCH (RFC822 \"hi\")\r\n* 5 FETCH (UID 7)\r\n" + done,
		"* 5 FETCH (UID 7 BODY[] {2}\r\nhi FLAGS ())\r\n" + done,
	},
	"a deletion between two answers": {
		fetch, "* 5 FETCH (UID 7)\r\n* 5 EXPUNGE\r\n* 5 FETCH (RFC822.SIZE 9)\r\n" + done, "* 5 FETCH (UID 7)\r\n" + done,
	},
	"position 0, for mail not yet announced (go-imap's server)": {
		"T1 UID FETCH 7:* (UID)", "* 5 FETCH (UID 7)\r\n* 0 FETCH (UID 8)\r\n" + done, "* 5 FETCH (UID 7)\r\n" + done,
	},
	"header fields, echoed oddly": {
		fetch, "* 5 FETCH (UID 7 BODY.PEEK[HEADER.FIELDS (\"\\\"To\\\"\")] {2}\r\nhi)\r\n" + done, "* 5 FETCH (UID 7 BODY[HEADER] {2}\r\nhi)\r\n" + done,
	},
	"a structure with fields missing": {
		fetch, "* 5 FETCH (UID 7 BODYSTRUCTURE ((\"TEXT\" \"PLAIN\" (\"a\") NIL NIL NIL -1) \"MIXED\"))\r\n" + done,
		"* 5 FETCH (UID 7 BODYSTRUCTURE ((\"text\" \"plain\" NIL NIL NIL \"\" 0 0 NIL NIL) \"MIXED\" NIL))\r\n" + done,
	},
	"a structure that is none":        {fetch, "* 5 FETCH (BODYSTRUCTURE (7) UID 7)\r\n" + done, "* 5 FETCH (UID 7)\r\n" + done},
	"a cut inside a literal":          {fetch, "* 5 FETCH (UID 7)\r\n* 6 FETCH (UID 8 BODY[] {9}\r\nhi", "* 5 FETCH (UID 7)\r\n"},
	"a fetch that nobody asked for":   {"T1 NOOP", "* 5 FETCH (UID 7 FLAGS ())\r\n" + done, done},
	"responses that nobody asked for": {"T1 NOOP", "* ID (\"version\" NIL)\r\n* XFOO {4}\r\nT1 N\r\n\r\n+ go\r\nT9 OK\r\nnoise\r\n" + done, done},
	"a brace in free text":            {"T1 NOOP", "* OK Hello {5}\r\n* 3 EXISTS\r\n" + done, "* 3 EXISTS\r\n" + done},
	"a refusal with a broken code":    {"T1 NOOP", "T1 BAD [CAPABILITY\r\n", "T1 NO reason: [CAPABILITY\r\n"},
	"IDLE that ends before it begins": {"T1 IDLE", "T1 OK Done\r\n", "T1 NO reason: Done\r\n"},
	"a prompt that is no challenge":   {"T1 AUTHENTICATE PLAIN", "+ Go ahead\r\n", "+ \r\n"},
	"numbers past 32 bits": {
		"T1 EXAMINE INBOX", "* OK [UIDVALIDITY 4294967301]\r\n* OK [UIDNEXT 4294967301]\r\n" + done, "* OK [UIDVALIDITY 5] ok\r\n" + done,
	},
	"folders with odd names": {
		`T1 LIST "" "*"`, "* LIST (\\Spam \\Odd) \"/\" Junk Mail\r\n* LIST () NIL \"R&D &APw-\" (\"X\" ())\r\n" + done,
		"* LIST (\\Junk) \"/\" \"Junk Mail\"\r\n* LIST () NIL \"R&-D ü\"\r\n" + done,
	},
	"a search in IMAP4rev2": {
		"T1 SEARCH ALL", "* ESEARCH (TAG \"T1\") COUNT 4 all 2,7:5,x,9:* MIN 2\r\n" + done, "* SEARCH 2 5 6 7\r\n" + done,
	},
	"a search in IMAP4rev2 that finds nothing": {"T1 SEARCH ALL", "* ESEARCH (TAG \"T1\")\r\n* ESEARCH ALL\r\n" + done, "* SEARCH\r\n" + done},
	"a search with extras":                     {"T1 SEARCH ALL", "* SEARCH 2  0 3 (MODSEQ 9)\r\n" + done, "* SEARCH 2 3\r\n" + done},
}

func TestResponsesAreMadePlain(t *testing.T) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFilter(strings.NewReader(greeting+tc.said), io.Discard)
			_, err := io.WriteString(f, tc.command+"\r\n")
			require.NoError(t, err)
			seen, _ := io.ReadAll(f) // a cut is an error, and what came before it counts
			assert.Equal(t, greeting+tc.want, string(seen))
		})
	}
}

func TestCommandsAreMadePlain(t *testing.T) {
	for name, tc := range map[string]struct{ written, want string }{
		"field names lose their quotes": {"T1 FETCH 1 (BODY.PEEK[HEADER.FIELDS (\"To\" \"Cc\")])\r\n", "T1 FETCH 1 (BODY.PEEK[HEADER.FIELDS (To Cc)])\r\n"},
		"an empty response is empty":    {"T1 AUTHENTICATE XOAUTH2 abcd\r\n=\r\n", "T1 AUTHENTICATE XOAUTH2 abcd\r\n\r\n"},
		"DONE needs an IDLE":            {"DONE\r\nT1 IDLE\r\nDONE\r\n", "T1 IDLE\r\nDONE\r\n"},
		"a literal is left alone":       {"T1 LOGIN a {14+}\r\nDONE\r\n FETCH \"\r\n", "T1 LOGIN a {14+}\r\nDONE\r\n FETCH \"\r\n"},
	} {
		var sent bytes.Buffer
		f := newFilter(strings.NewReader(""), &sent)
		for _, b := range []byte(tc.written) {
			_, err := f.Write([]byte{b})
			require.NoError(t, err)
		}
		assert.Equal(t, tc.want, sent.String(), name)
	}
}

func TestHugeAnswerIsRefusedUnread(t *testing.T) {
	_, err := io.ReadAll(newFilter(strings.NewReader(greeting+"* 1 FETCH (BODY[] {999999999999}\r\n"), io.Discard))
	assert.ErrorContains(t, err, "too long")
}

// A scriptedConn is a filter over a server that greets, waits for a command, and then says its piece.
type scriptedConn struct {
	net.Conn
	filter *dialect.Filter
}

func (c scriptedConn) Read(p []byte) (int, error)     { return c.filter.Read(p) }
func (c scriptedConn) Write(p []byte) (int, error)    { return c.filter.Write(p) }
func (scriptedConn) Close() error                     { return nil }
func (scriptedConn) SetReadDeadline(time.Time) error  { return nil }
func (scriptedConn) SetWriteDeadline(time.Time) error { return nil }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// FuzzFilter checks that imapclient can read whatever a server says, once it has been filtered.
func FuzzFilter(f *testing.F) {
	for _, tc := range cases {
		f.Add(tc.said)
	}
	f.Fuzz(func(t *testing.T, said string) {
		var asked sync.WaitGroup
		asked.Add(1)
		pause := readerFunc(func([]byte) (int, error) {
			asked.Wait()
			return 0, io.EOF
		})
		server := io.MultiReader(strings.NewReader(greeting), pause, strings.NewReader(said+"\r\n"+done))
		filter := newFilter(server, io.Discard)
		client := imapclient.New(scriptedConn{filter: filter}, nil)
		require.NoError(t, client.WaitGreeting())
		command := client.Fetch(imap.UIDSet{{Start: 1}}, nil)
		asked.Done()
		_, _ = command.Collect() // the server may refuse it

		// Only a literal that is longer than the rest, or than any answer may be, is reason to stop early.
		if err := client.Close(); err != nil {
			require.Regexp(t, `EOF$|too long$`, err.Error())
			require.Contains(t, said, "{")
		}
	})
}
