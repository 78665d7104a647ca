package dir_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/latchkey/latchkey/internal/mail/dir"
	"github.com/latchkey/latchkey/internal/mail/mime"
	"github.com/latchkey/latchkey/internal/mail/source"
)

// A folder is a real folder whose files are stamped by a bubble's clock.
type folder struct {
	*dir.Mailbox
	t    *testing.T
	path string
}

func inFolder(t *testing.T, test func(t *testing.T, f folder)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Microsecond) // a stamp on the full second would pass for that of a coarse clock
		path := t.TempDir()
		f := folder{dir.New(path), t, path}
		f.stamp(".", 0)
		test(t, f)
	})
}

// again returns the folder as another process sees it.
func (f folder) again() folder { return folder{dir.New(f.path), f.t, f.path} }

func (f folder) at(name string) string { return filepath.Join(f.path, name) }

func (f folder) stamp(name string, age time.Duration) {
	require.NoError(f.t, os.Chtimes(f.at(name), time.Time{}, time.Now().Add(-age)))
}

// add appends to a file, which it makes if need be, and lets a millisecond pass.
func (f folder) add(name, text string) {
	_, err := os.Stat(f.at(name))
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.at(name)), 0o700))
	file, openErr := os.OpenFile(f.at(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(f.t, openErr)
	f.write(file, text)
	require.NoError(f.t, file.Close())
	if err != nil {
		f.stamp(filepath.Dir(name), 0)
	}
	time.Sleep(time.Millisecond)
}

func (f folder) write(file *os.File, text string) {
	_, err := file.WriteString(text)
	require.NoError(f.t, err)
	require.NoError(f.t, os.Chtimes(file.Name(), time.Time{}, time.Now()))
}

func (f folder) rename(from, to string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.at(to)), 0o700))
	require.NoError(f.t, os.Rename(f.at(from), f.at(to)))
	f.stamp(filepath.Dir(from), 0)
	f.stamp(filepath.Dir(to), 0)
}

func (f folder) entries() (entries []source.Entry) {
	for entry, err := range f.List(f.t.Context()) {
		require.NoError(f.t, err)
		entries = append(entries, entry)
	}
	return entries
}

func (f folder) read(entry source.Entry) string {
	r, err := f.Open(f.t.Context(), entry.ID)
	require.NoError(f.t, err)
	defer r.Close()
	raw, err := io.ReadAll(r)
	require.NoError(f.t, err)
	return string(raw)
}

// mails returns the text of every mail, newest first.
func (f folder) mails() (mails []string) {
	for _, entry := range f.entries() {
		mails = append(mails, f.read(entry))
	}
	return mails
}

// newest reads no further than the top of the list.
func (f folder) newest() source.Entry {
	for entry, err := range f.List(f.t.Context()) {
		require.NoError(f.t, err)
		return entry
	}
	return source.Entry{}
}

func mail(code any) string {
	return fmt.Sprintf("From: app@example.com\r\nTo: ann@example.com\r\n\r\nYour code is %v\r\n", code)
}

func multipart(code any) string {
	return "From: app@example.com\r\nTo: ann@example.com\r\nContent-Type: multipart/mixed;\r\n boundary=\"b\"\r\n\r\n" +
		fmt.Sprintf("--b\r\n\r\nYour code is %v\r\n--b--\r\n", code)
}

func TestOrderIsByArrivalNotByName(t *testing.T) {
	for _, sub := range []string{".", "new", "cur"} {
		inFolder(t, func(t *testing.T, f folder) {
			var want []string
			for i := range 150 { // more than the first look reads
				f.add(filepath.Join(sub, fmt.Sprint(i*37%150)), mail(i))
				want = append([]string{mail(i)}, want...)
				if i == 100 {
					assert.Equal(t, want, f.mails())
				}
			}
			assert.Equal(t, want, f.mails())
			assert.Equal(t, want, f.again().mails())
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
	for _, lookFirst := range []bool{false, true} {
		inFolder(t, func(t *testing.T, f folder) {
			if lookFirst {
				require.Empty(t, f.entries())
			}
			for _, i := range []int{2, 0, 3, 1} { // so that the inodes mislead
				f.add(oldestFirst[i], mail(i))
			}
			for _, name := range oldestFirst {
				f.stamp(name, 0)
			}
			assert.Equal(t, []string{mail(3), mail(2), mail(1), mail(0)}, f.mails())
		})
	}
}

func TestMailWrittenAfterALookHasALaterTime(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("new/b", multipart(1))
		newest := f.entries()[0].Received
		assert.Greater(t, time.Since(newest), 16*time.Millisecond, "the longest tick, that of Windows")
	})
}

func TestAFileMovedInIsNewWhateverItsTime(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("a.eml", mail(1))
		f.add("drafts/b.eml", mail(2))
		f.stamp("drafts/b.eml", 24*time.Hour)
		require.Equal(t, []string{mail(1)}, f.mails())

		moved := time.Now()
		f.rename("drafts/b.eml", "b.eml")
		assert.Equal(t, []string{mail(2), mail(1)}, f.mails())
		assert.WithinDuration(t, moved, f.entries()[0].Received, 0)
	})
}

func TestARenamedMailStaysTheSameMail(t *testing.T) {
	for _, names := range [][]string{
		{"new/1.M2P3.host", "cur/1.M2P3.host:2,", "cur/1.M2P3.host:2,S", "new/1.M2P3.host"},
		{"a.eml", "a.eml.done", "z.eml"},
	} {
		inFolder(t, func(t *testing.T, f folder) {
			f.add(names[0], mail(1))
			f.add("later.eml", mail(2))
			before := f.entries()
			for i := range names[1:] {
				f.rename(names[i], names[i+1])
				if i%2 == 0 {
					assert.Equal(t, mail(1), f.read(before[1]), "before any look has seen the new name")
				}
				assert.Equal(t, before, f.entries())
			}
		})
	}
}

func TestOtherFilesArePassedOver(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("mail.txt", mail(1))
		require.Len(t, f.entries(), 1)
		for _, name := range []string{".a.eml", "a.eml.tmp", "a.eml~", "a.eml.part", "tmp/a", ".Trash/cur/a", "sub/a.eml"} {
			f.add(name, mail(2))
		}
		for name, text := range map[string]string{
			"empty.eml": "", "word": "hello", "notes.txt": "Subject: lunch\n\nYour code is 3\n", "page.html": "<p>To: a\nFrom: b\n\n",
			"logo.png": "\x89PNG\r\n\x1a\n\x00", "dovecot-uidlist": "3 V1 N2\n1 :a\n", "app.log": "INFO: started\nWARN: slow\n",
			"compose.yml": "from: a\nto: b\n\n", "dump": "Date: today\r\nContent-Type: text/plain\r\n\r\nok\n",
		} {
			f.add(name, text)
		}
		for _, f := range []folder{f, f.again()} {
			assert.Equal(t, []string{mail(1)}, f.mails())
			n, err := f.Count(t.Context())
			require.NoError(t, err)
			assert.Equal(t, 1, n)
		}
	})
}

func TestAFileAsAnEditorSavesItIsRead(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(multipart(1))
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"BOM": "\uFEFF" + multipart(1), "UTF-16": utf16, "blank lines": "\r\n\r\n" + multipart(1),
		"CR CR LF": strings.ReplaceAll(multipart(1), "\r", "\r\r"), "CR": strings.ReplaceAll(multipart(1), "\n", ""),
		"mbox line": "From app@example.com Sat Jan  1 00:00:00 2000\r\n" + multipart(1),
	} {
		inFolder(t, func(t *testing.T, f folder) {
			f.add("a.eml", saved)
			mails := f.mails()
			require.Len(t, mails, 1, name)
			assert.Equal(t, strings.Fields(multipart(1)), strings.Fields(string(mime.AsSent([]byte(mails[0])))), name)
		})
	}
}

func TestALookWaitsForAFileThatGrows(t *testing.T) {
	for _, text := range []string{mail(123456), multipart(123456)} {
		for cut := range len(text) - 2 {
			inFolder(t, func(t *testing.T, f folder) {
				f.add("old.eml", mail(1))
				f.add("new.eml", text[:cut])
				go func() {
					time.Sleep(55 * time.Millisecond)
					f.add("new.eml", text[cut:])
				}()
				assert.Equal(t, []string{text, mail(1)}, f.mails(), "cut at %d", cut)
				time.Sleep(time.Second)
			})
		}
	}
}

func TestAnUnfinishedFileHoldsUpOtherMailOnlyOnce(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		text := multipart(123456)
		cut := strings.Index(text, "456")
		f.add("slow.eml", text[:cut])
		assert.Empty(t, f.mails())

		f.add("quick.eml", multipart(2))
		start := time.Now()
		assert.Equal(t, []string{multipart(2)}, f.mails())
		assert.Less(t, time.Since(start), 100*time.Millisecond)

		time.Sleep(5 * time.Second)
		assert.Equal(t, []string{multipart(2)}, f.again().mails())
		f.add("slow.eml", text[cut:])
		assert.Equal(t, []string{text, multipart(2)}, f.mails())
	})
}

func TestAFileThatStaysAsItIsIsReadInTheEnd(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		noLineBreak, noBoundary := strings.TrimSpace(mail(1)), strings.TrimSuffix(multipart(2), "--b--\r\n")
		f.add("a.eml", noLineBreak)
		f.add("b.eml", noBoundary)
		assert.Equal(t, []string{noLineBreak}, f.mails())
		time.Sleep(10 * time.Second)
		assert.Equal(t, []string{noBoundary, noLineBreak}, f.mails())
	})
}

func TestAFileWrittenAfreshHoldsANewMail(t *testing.T) {
	for _, name := range []string{"last.eml", "last.log", "ann@example.com"} {
		for _, code := range []string{"1", "222", "33333"} {
			inFolder(t, func(t *testing.T, f folder) {
				f.add(name, mail(999))
				old := f.entries()[0]
				require.NoError(t, os.Truncate(f.at(name), 0))
				f.add(name, mail(code))

				_, err := f.Open(t.Context(), old.ID)
				assert.ErrorIs(t, err, fs.ErrNotExist)
				assert.Equal(t, []string{mail(code)}, f.mails())
				assert.NotEqual(t, old.ID, f.entries()[0].ID)
			})
		}
	}
}

func dated(body string) string {
	return "Date: " + time.Now().Format(time.RFC1123Z) + "\r\nFrom: app@example.com\r\nMessage-ID: <1@example.com>\r\nMime-Version: 1.0\r\n\r\n" + body
}

func TestAFileOfSeveralMailsIsSplit(t *testing.T) {
	const returnPath = "Return-Path: <app@example.com>\r\n"
	rule := strings.Repeat("-", 79) + "\n"
	for name, layout := range map[string]string{
		"20000101-1.log":  "%s\n" + rule,
		"ann@example.com": "%s\r\n\r\n",
		"bob@example.com": "%s",
		"cy@example.com":  returnPath + "%s",
		"inbox":           "From app@example.com Sat Jan  1 00:00:00 2000\n%s\n\n",
	} {
		inFolder(t, func(t *testing.T, f folder) {
			var want []string
			send := func(name, layout, body string) {
				time.Sleep(2 * time.Second)
				f.add(name, fmt.Sprintf(layout, dated(body)))
				want = append([]string{strings.TrimSpace(dated(body))}, want...)
			}
			trimmed := func(f folder) (mails []string) {
				for _, m := range f.mails() {
					mails = append(mails, strings.TrimSpace(strings.TrimPrefix(m, returnPath)))
				}
				return mails
			}
			send(name, layout, "1\n"+rule+"Note: not a mail\n\nFrom here on\r\n\r\nFrom: a\r\nTo: b\r\n\r\nquoted")
			send("between.eml", "%s", "2")
			send(name, layout, "3")
			require.Equal(t, want, trimmed(f), name)
			before := f.entries()

			send(name, layout, "4")
			send(name, layout, "5")
			assert.Equal(t, want, trimmed(f), name)
			assert.Equal(t, before, f.entries()[2:], name)
			assert.Equal(t, want, trimmed(f.again()), name)
		})
	}
}

func TestAForwardedMailIsNotSplitOff(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		outer := strings.Replace(multipart(1), "--b--", "--b\r\nContent-Type: message/rfc822\r\n\r\n"+dated("2")+"\r\n--b--", 1) + "\r\n\r\n"
		f.add("ann@example.com", outer)
		assert.Equal(t, []string{outer}, f.mails())
	})
}

func TestAWriteToAnOldFileOfALargeFolderIsFound(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		const files = 400
		for i := range files {
			f.add(fmt.Sprint(i, "@example.com"), dated("old")+"\r\n\r\n")
		}
		f.newest() // most files stay unread
		f.add("7@example.com", dated("new"))
		f.entries()
		f.entries()
		entries := f.entries()
		assert.Len(t, entries, files+1)
		assert.Contains(t, f.read(entries[0]), "new")
	})
}

func TestAnIdleLookDoesNoMoreWorkInALargeFolder(t *testing.T) {
	allocations := func(files int) (n float64) {
		inFolder(t, func(_ *testing.T, f folder) {
			for i := range files {
				f.add(fmt.Sprint(i), mail(i))
			}
			n = testing.AllocsPerRun(10, func() { f.newest() })
		})
		return n
	}
	assert.InDelta(t, allocations(300), allocations(1500), 100)
}

func TestAChangeThatTheFoldersTimeHidesIsFound(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		unchanged := time.Now()
		assert.Empty(t, f.entries())
		f.add("a.eml", mail(1))
		f.stamp(".", time.Since(unchanged))
		time.Sleep(time.Second)
		assert.Equal(t, []string{mail(1)}, f.mails())
	})
}

func TestAFolderMayBeDeletedAndMadeAgain(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		for code := range 3 {
			require.NoError(t, os.RemoveAll(f.path))
			assert.Empty(t, f.entries())
			_, err := f.Count(t.Context())
			assert.ErrorIs(t, err, source.ErrFolderNotFound)
			assert.Equal(t, source.Missing, source.Details(err).Fault)
			f.add("a.eml", mail(code))
			assert.Equal(t, []string{mail(code)}, f.mails())
		}
	})
}

func TestDeletedMailIsGone(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		for i := range 100 {
			f.add(fmt.Sprint(i), mail(i))
		}
		newest := f.newest()
		for i := 1; i < 100; i++ {
			require.NoError(t, os.Remove(f.at(fmt.Sprint(i))))
		}
		_, err := f.Open(t.Context(), newest.ID)
		assert.ErrorIs(t, err, fs.ErrNotExist)
		for range 4 {
			assert.Equal(t, []string{mail(0)}, f.mails())
		}
	})
}

func TestAFileIsNotAFolder(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("a.eml", mail(1))
		_, err := dir.New(f.at("a.eml")).Count(t.Context())
		assert.ErrorContains(t, err, "not a folder")
		assert.Equal(t, source.Permanent, source.Details(err).Fault)
	})
}
