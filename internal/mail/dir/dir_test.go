package dir_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/latchkey/latchkey/inbox"
)

// A folder is a real folder whose files are stamped by a bubble's clock, and an Inbox that reads it.
type folder struct {
	t    *testing.T
	path string
	in   *inbox.Inbox
}

func inFolder(t *testing.T, test func(t *testing.T, f folder)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(100 * time.Millisecond) // into a second
		test(t, folder{t: t, path: t.TempDir()}.again())
	})
}

// again returns the folder as another process sees it.
func (f folder) again() folder {
	in, err := inbox.Dir(f.path)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { in.Close() })
	return folder{f.t, f.path, in}
}

// both returns the folder as this process and a new one see it.
func (f folder) both() []folder { return []folder{f, f.again()} }

func (f folder) at(name string) string { return filepath.Join(f.path, name) }

func (f folder) stamp(name string, at time.Time) {
	require.NoError(f.t, os.Chtimes(f.at(name), time.Time{}, at))
}

// add appends to a file, which it makes if need be, and lets a millisecond pass.
func (f folder) add(name, text string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.at(name)), 0o700))
	file, err := os.OpenFile(f.at(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(f.t, err)
	_, err = file.WriteString(text)
	require.NoError(f.t, errors.Join(err, file.Close()))
	f.stamp(name, time.Now())
	f.stamp(filepath.Dir(name), time.Now())
	time.Sleep(time.Millisecond)
}

func (f folder) rewrite(name, text string) {
	require.NoError(f.t, os.Truncate(f.at(name), 0))
	f.add(name, text)
}

func (f folder) rename(from, to string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.at(to)), 0o700))
	require.NoError(f.t, os.Rename(f.at(from), f.at(to)))
	f.stamp(filepath.Dir(to), time.Now())
}

// mark takes a mark, and passes it through its text.
func (f folder) mark() (mark inbox.Mark) {
	taken, err := f.in.Mark(f.t.Context())
	require.NoError(f.t, err)
	require.NoError(f.t, mark.UnmarshalText([]byte(taken.String())))
	return mark
}

func (f folder) latest(q inbox.Query) (*inbox.Message, error) {
	q.Wait = inbox.NoWait
	return f.in.Latest(f.t.Context(), q)
}

// all returns the numbers of the mails in the folder, newest first.
func (f folder) all() (numbers []int) {
	_, err := f.latest(inbox.Query{Since: 100 * time.Hour, Match: func(m *inbox.Message) bool {
		numbers = append(numbers, numberOf(m))
		return false
	}})
	require.ErrorIs(f.t, err, inbox.ErrNoMessage)
	return numbers
}

// find returns the number of the mail that q finds, or none.
func (f folder) find(q inbox.Query) int {
	msg, err := f.latest(q)
	if errors.Is(err, inbox.ErrNoMessage) {
		return none
	}
	require.NoError(f.t, err)
	return numberOf(msg)
}

// isAfter reports whether a mail is found after a mark.
func (f folder) isAfter(mark inbox.Mark, n int) bool {
	return f.find(inbox.Query{After: mark, Body: strconv.Itoa(base + n)}) == n
}

func numberOf(m *inbox.Message) int {
	code, _ := m.Code()
	n, _ := strconv.Atoi(code) // a mail without a code shows as a wrong number
	return n - base
}

const none = -1

// base is added to the tests' small numbers to make codes of them.
const base = 481000

func mail(n int) string {
	return fmt.Sprintf("From: app@example.com\r\nTo: ann@example.com\r\n\r\nYour code is %d\r\n", base+n)
}

func multipart(n int) string {
	return "From: app@example.com\r\nTo: ann@example.com\r\nContent-Type: multipart/mixed;\r\n boundary=\"b\"\r\n\r\n" +
		fmt.Sprintf("--b\r\n\r\nYour code is %d\r\n--b--\r\n", base+n)
}

func dated(text string) string {
	return "Date: " + time.Now().Format(time.RFC1123Z) + "\r\nMessage-ID: <1@example.com>\r\nMime-Version: 1.0\r\n" + text
}

var rule = strings.Repeat("-", 79) + "\n"

// growing has the layouts of files that grow, by the files' names.
var growing = map[string]func(text string) string{
	"20000101-1.log":  func(text string) string { return dated(text) + "\n" + rule },
	"ann@example.com": func(text string) string { return dated(text) + "\r\n\r\n" },
	"qa@shop.md":      func(text string) string { return dated(strings.TrimSpace(text)) },
	"cy@example.com":  func(text string) string { return "Return-Path: <app@example.com>\r\n" + dated(text) },
	"dated":           func(text string) string { return "From MAILER-DAEMON Mon Jan  1 00:00:00 1990\n" + dated(text) + "\n" },
	"undated": func(text string) string {
		return "From app@example.com " + time.Now().In(time.FixedZone("", -5*3600)).Format(time.ANSIC) + "\n" + text + "\n"
	},
	"timeless": func(text string) string { return "\nFrom app@example.com Mon Jan  1 00:00:00 1990\n" + text },
}

// eachLayout runs a test with each kind of file that grows.
func eachLayout(t *testing.T, test func(t *testing.T, f folder, name string, layout func(string) string)) {
	for name, layout := range growing {
		t.Run(name, func(t *testing.T) { inFolder(t, func(t *testing.T, f folder) { test(t, f, name, layout) }) })
	}
}

func TestOrderIsByArrivalNotByName(t *testing.T) {
	for _, sub := range []string{".", "new", "cur"} {
		inFolder(t, func(t *testing.T, f folder) {
			var want []int
			for i := range 30 {
				f.add(filepath.Join(sub, fmt.Sprint(i*7%30)), mail(i))
				if want = append([]int{i}, want...); i == 20 {
					assert.Equal(t, want, f.all())
				}
			}
			assert.Equal(t, want, f.all())
			assert.Equal(t, want, f.again().all())
		})
	}
}

func TestAMaildirsNamesOrderTheMailOfOneTick(t *testing.T) {
	oldestFirst := []string{
		"new/1699999999.M999999P7Q1.host",      // as Python writes them
		"cur/1700000000.M90P7.host,S=61:2,S",   // Dovecot
		"new/1700000000.V801I2fM100.MAIL.host", // Postfix
		"new/1700000000.M1000P7Q4.host",
	}
	inFolder(t, func(t *testing.T, f folder) {
		for _, i := range []int{2, 0, 3, 1} {
			f.add(oldestFirst[i], mail(i))
		}
		for _, name := range oldestFirst {
			f.stamp(name, time.Now())
		}
		assert.Equal(t, []int{3, 2, 1, 0}, f.all())
		assert.Equal(t, 3, f.find(inbox.Query{}))
	})
}

func TestFilesOfOneTimeAreNotGuessedBetween(t *testing.T) {
	toBob := strings.ReplaceAll(mail(2), "ann@", "bob@")
	long := strings.Repeat("X-Padding: 0\r\n", 500) + mail(1)
	for name, tc := range map[string]struct {
		a, b string
		want int // or none, for an error
	}{
		"two codes":          {mail(1), mail(2), none},
		"two late codes":     {long, strings.Replace(long, "481001", "481002", 1), none},
		"one code":           {mail(1), multipart(1), 1},
		"another recipient":  {mail(1), toBob, 1},
		"dates that tell":    {"Date: 1 Jan 2000 00:00:00 +0000\n" + mail(1), "Date: 31 Dec 1999 23:59:59 +0000\n" + mail(2), 1},
		"dates that are one": {"Date: 1 Jan 2000 00:00:00 +0000\n" + mail(1), "Date: 1 Jan 2000 00:00:00 +0000\n" + mail(2), none},
	} {
		inFolder(t, func(t *testing.T, f folder) {
			mark := f.mark()
			f.add("a.eml", tc.a)
			f.add("b.eml", tc.b)
			f.stamp("a.eml", time.Now())
			f.stamp("b.eml", time.Now())
			for _, f := range f.both() {
				q := inbox.Query{Recipient: "ann@example.com", After: mark}
				if tc.want != none {
					assert.Equal(t, tc.want, f.find(q), name)
					continue
				}
				msg, err := f.latest(q)
				assert.Nil(t, msg, name)
				require.ErrorIs(t, err, inbox.ErrUnreachable, name)
				assert.ErrorContains(t, err, `"b.eml" and "a.eml" both match`, name)
				assert.Equal(t, 1, f.find(inbox.Query{Body: "481001"}), name)
			}
			f.add("c.eml", mail(3))
			assert.Equal(t, 3, f.find(inbox.Query{}), name)
		})
	}
}

func TestMailWithinAnothersSecondIsNotGuessedAt(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		layout := growing["20000101-1.log"]
		f.add("1.log", layout(mail(1)))
		f.add("2.log", layout(mail(2))+layout(strings.ReplaceAll(mail(3), "ann@", "bob@")))
		_, err := f.latest(inbox.Query{Recipient: "ann@example.com"})
		assert.ErrorContains(t, err, "nothing tells which came last")
	})
}

func TestAFileMovedInIsNewWhateverItsTime(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("a.eml", mail(1))
		f.add("drafts/b.eml", mail(2))
		f.stamp("drafts/b.eml", time.Now().Add(-24*time.Hour))
		mark := f.mark()
		f.rename("drafts/b.eml", "b.eml")
		assert.Equal(t, 2, f.find(inbox.Query{}))
		assert.True(t, f.isAfter(mark, 2))
	})
}

func TestARenamedMailStaysTheSameMail(t *testing.T) {
	for text, names := range map[string][]string{
		mail(1):      {"new/1.M2P3.host", "cur/1.M2P3.host:2,", "cur/1.M2P3.host:2,S", "new/1.M2P3.host"},
		multipart(1): {"a.eml", "a.eml.done", "z.eml"},
		mail(1) + strings.Repeat("More.\r\n", 20_000): {"a.eml", "z.eml"},
		"From app@example.com 00:00\n" + mail(1):      {"inbox", "inbox.1"},
	} {
		inFolder(t, func(t *testing.T, f folder) {
			f.add(names[0], text)
			f.add("later.eml", mail(2))
			mark := f.mark()
			for i := range names[1:] {
				time.Sleep(time.Minute)
				f.rename(names[i], names[i+1])
				for _, f := range f.both() {
					assert.Equal(t, []int{2, 1}, f.all(), names)
					assert.False(t, f.isAfter(mark, 1), names)
				}
			}
		})
	}
}

func TestAMailThatIsRenamedDuringASearchIsFound(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("new/1", mail(1)+strings.Repeat("More.\r\n", 50_000)) // too long to come with its header
		f.add("new/2", mail(2))
		assert.Equal(t, 1, f.find(inbox.Query{Match: func(m *inbox.Message) bool {
			if numberOf(m) == 2 {
				f.rename("new/1", "cur/1:2,S")
			}
			return numberOf(m) == 1
		}}))
	})
}

func TestDeletedMailIsGone(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		for i := range 4 {
			f.add(fmt.Sprint("new/", i), mail(i))
		}
		require.Equal(t, []int{3, 2, 1, 0}, f.all())
		require.NoError(t, os.Remove(f.at("new/3")))
		f.rename("new/2", "cur/2:2,ST")
		f.rename("new/1", "cur/1.TEST:2,S")
		for _, f := range f.both() {
			assert.Equal(t, []int{1, 0}, f.all())
		}
	})
}

func TestOtherFilesArePassedOver(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("mail.txt", mail(1))
		require.Len(t, f.all(), 1)
		for _, name := range []string{".a.eml", "a.eml.tmp", "a.eml~", "a@b.example.lock", "README.md", "tmp/a", ".Trash/cur/a", "sub/a.eml"} {
			f.add(name, mail(2))
		}
		for name, text := range map[string]string{
			"empty.eml": "", "word": "hello", "notes.txt": "Subject: lunch\n\nYour code is 3\n", "page.html": "<p>To: a\nFrom: b\n\n",
			"logo.png": "\x89PNG\r\n\x1a\n\x00", "dovecot-uidlist": "3 V1 N2\n1 :a\n", "app.log": "INFO: started\nWARN: slow\n",
			"compose.yml": "from: a\nto: b\n\n", "dump": "Date: today\r\nContent-Type: text/plain\r\n\r\nok\n", "new": "",
		} {
			f.add(name, text)
		}
		for _, f := range f.both() {
			assert.Equal(t, []int{1}, f.all())
			status, err := f.in.Check(t.Context())
			require.NoError(t, err)
			assert.Equal(t, 1, status.Messages)
		}
	})
}

func TestAFileAsAnEditorSavesItIsRead(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for way, save := range map[string]func(string) string{
		"BOM":         func(s string) string { return "\uFEFF" + s },
		"UTF-16":      func(s string) string { s, _ = utf16.NewEncoder().String(s); return s },
		"blank lines": func(s string) string { return "\r\n\r\n" + s },
		"CR LF":       strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace,
		"CR CR LF":    strings.NewReplacer("\r\n", "\r\r\n", "\n", "\r\r\n").Replace,
		"CR":          strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace,
	} {
		inFolder(t, func(t *testing.T, f folder) {
			f.add("a.eml", save("From app@example.com Sat Jan  1 00:00:00 2000\r\n"+multipart(1)))
			for i, name := range []string{"20000101-1.log", "undated"} {
				time.Sleep(time.Second)
				f.add(name, save(growing[name](mail(2*i+2))+growing[name](mail(2*i+3))))
			}
			assert.Equal(t, []int{5, 4, 3, 2, 1}, f.all(), way)
		})
	}
}

func TestAPickupFoldersDoubledDotsAreUndone(t *testing.T) {
	const text = "From: app@example.com\r\nTo: ann@example.com\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n" +
		"Confirm your address: https://shop=\r\n..example/confirm?token=3Dk3v9q2m7xw4h\r\n....and enjoy\r\n"
	inFolder(t, func(t *testing.T, f folder) {
		f.add("a.eml", "X-Sender: app@example.com\r\nX-Receiver: ann@example.com\r\nX-Receiver: bcc@example.com\r\n"+text)
		msg, err := f.latest(inbox.Query{Recipient: "bcc@example.com"})
		require.NoError(t, err)
		link, _ := msg.Link()
		assert.Equal(t, "https://shop.example/confirm?token=k3v9q2m7xw4h", link)
		assert.Contains(t, msg.Text, "\n...and")

		f.add("b.eml", "X-Sender: app@example.com\r\n"+text) // as many other mailers write
		msg, err = f.latest(inbox.Query{})
		require.NoError(t, err)
		assert.Contains(t, msg.Text, "\n....and")
	})
}

func TestALookWaitsForAFileThatIsBeingWritten(t *testing.T) {
	for _, text := range []string{mail(2), multipart(2)} {
		for cut := range len(text) - 2 {
			inFolder(t, func(t *testing.T, f folder) {
				f.add("old.eml", mail(1))
				f.add("new.eml", text[:cut])
				go func() {
					time.Sleep(150 * time.Millisecond)
					f.add("new.eml", text[cut:])
				}()
				assert.Equal(t, []int{2, 1}, f.all(), "cut at %d", cut)
				time.Sleep(time.Second)
			})
		}
	}
}

func TestAnUnfinishedFileHoldsUpOtherMailOnlyOnce(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		text := multipart(1)
		cut := strings.Index(text, "01\r")
		f.add("slow.eml", text[:cut])
		assert.Empty(t, f.all())

		f.add("quick.eml", multipart(2))
		start := time.Now()
		assert.Equal(t, 2, f.find(inbox.Query{}))
		assert.Less(t, time.Since(start), 100*time.Millisecond)

		time.Sleep(5 * time.Second)
		assert.Equal(t, []int{2}, f.again().all())
		f.add("slow.eml", text[cut:])
		assert.Equal(t, []int{1, 2}, f.all())
	})
}

func TestAFileThatStaysAsItIsIsReadInTheEnd(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("a.eml", strings.TrimSpace(mail(1)))
		f.add("b.eml", strings.TrimSuffix(multipart(2), "--b--\r\n"))
		assert.Equal(t, []int{1}, f.all())
		time.Sleep(10 * time.Second)
		assert.Equal(t, []int{2, 1}, f.all())
	})
}

func TestAFileThatNeverRestsHidesNoMail(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		done := make(chan struct{})
		f.add("inbox", growing["undated"](mail(1)))
		go func() {
			defer close(done)
			for range 100 {
				time.Sleep(70 * time.Millisecond)
				f.add("inbox", growing["undated"](strings.ReplaceAll(mail(2), "ann@", "bob@")))
			}
		}()
		start := time.Now()
		assert.Equal(t, 1, f.find(inbox.Query{Recipient: "ann@example.com"}))
		assert.Less(t, time.Since(start), time.Second)
		<-done
	})
}

func TestAFileOfSeveralMailsIsSplit(t *testing.T) {
	eachLayout(t, func(t *testing.T, f folder, name string, layout func(string) string) {
		const decoys = "Date: today\r\n\r\nFrom here on\r\n\r\nFrom: a\r\nTo: b\r\n\r\nquoted\r\n"
		f.add(name, layout(mail(1)+rule+"Note: not a mail\n\n"+decoys))
		f.add(name, layout(multipart(2)))
		require.Equal(t, []int{2, 1}, f.all())
		f.add(name, layout(mail(3)+rule+"Note: the end\n"))
		f.add(name, layout(mail(3)+rule+"Note: the end\n"))
		for _, f := range f.both() {
			assert.Equal(t, []int{3, 3, 2, 1}, f.all())
			assert.Equal(t, 1, f.find(inbox.Query{Body: "quoted"}))
			assert.Equal(t, 3, f.find(inbox.Query{Body: "the end"}))
		}
	})
}

func TestMailInTheMiddleOfAFileIsAsOldAsItSays(t *testing.T) {
	eachLayout(t, func(t *testing.T, f folder, name string, layout func(string) string) {
		if name == "timeless" {
			return
		}
		f.add(name, layout(mail(1)))
		time.Sleep(time.Hour)
		f.add("between.eml", mail(2))
		time.Sleep(time.Hour)
		f.add(name, layout(mail(3)))
		assert.Equal(t, []int{3, 2, 1}, f.all())
		assert.Equal(t, none, f.find(inbox.Query{Body: "481001"}))
	})
}

func TestAForwardedMailIsNotSplitOff(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("ann@example.com", strings.Replace(multipart(1), "--b--", "--b\r\nContent-Type: message/rfc822\r\n\r\n"+dated(mail(1))+"--b--", 1))
		assert.Len(t, f.all(), 1)
	})
}

func TestAFolderThatCannotBeReadSaysWhy(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("a.eml", mail(1))
		for _, path := range []string{"a.eml", "a.eml/mail"} {
			_, err := folder{t: t, path: f.at(path)}.again().in.Check(t.Context())
			assert.ErrorIs(t, err, inbox.ErrFolderNotFound)
			assert.ErrorContains(t, err, "not a folder")
		}

		f.add("inbox", growing["dated"](mail(2)))
		require.NoError(t, os.Truncate(f.at("inbox"), 257<<20))
		f.stamp("inbox", time.Now())
		_, err := f.latest(inbox.Query{})
		assert.ErrorIs(t, err, inbox.ErrUnreachable)
		assert.ErrorContains(t, err, "inbox is larger than 256 MiB")
	})
}
