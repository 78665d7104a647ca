package dir_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
)

func TestAMarkIsExactInAFileThatGrows(t *testing.T) {
	eachLayout(t, func(t *testing.T, f folder, name string, layout func(string) string) {
		f.add(name, layout(mail(1))+layout(mail(2)))
		mark := f.again().mark()
		f.add(name, layout(mail(3))+layout(mail(4)))
		f.add("new-"+name, layout(mail(5))+layout(mail(6)))
		for _, f := range f.both() {
			for n := 1; n <= 6; n++ {
				assert.Equal(t, n > 2, f.isAfter(mark, n), "mail %d", n)
			}
			third, err := f.latest(inbox.Query{Body: "481003"})
			require.NoError(t, err)
			for _, f := range f.both() {
				for n := 1; n <= 4; n++ {
					assert.Equal(t, n > 3, f.isAfter(third.Mark, n), "mail %d", n)
				}
			}
		}
	})
}

func TestMarksAreExactWhateverIsWrittenAndWhen(t *testing.T) {
	names := []string{"20000101-1.log", "ann@example.com", "qa@shop.md", "undated", "timeless"}
	for seed := range uint64(8) {
		inFolder(t, func(t *testing.T, f folder) {
			random := rand.New(rand.NewPCG(seed, 0))
			const mails = 12
			firstAfter := map[inbox.Mark]int{}
			for n := range mails {
				if random.IntN(3) == 0 {
					firstAfter[f.both()[random.IntN(2)].mark()] = n
				}
				if i := random.IntN(len(names) + 1); i < len(names) {
					f.add(names[i], growing[names[i]](mail(n)))
				} else {
					f.add(fmt.Sprint(n, ".eml"), mail(n))
				}
				time.Sleep(time.Duration(random.IntN(3)) * 300 * time.Millisecond)
			}
			for _, f := range f.both() {
				for mark, first := range firstAfter {
					for n := range mails {
						assert.Equal(t, n >= first, f.isAfter(mark, n), "seed %d, mail %d", seed, n)
					}
				}
			}
		})
	}
}

func TestMailFromBeforeAMarkIsANearMiss(t *testing.T) {
	eachLayout(t, func(t *testing.T, f folder, name string, layout func(string) string) {
		f.add(name, layout(mail(1)))
		mark := f.mark()
		f.add(name, layout(strings.ReplaceAll(mail(2), "ann@", "bob@")))
		_, err := f.again().latest(inbox.Query{Recipient: "ann@example.com", After: mark})
		var nothing *inbox.NoMessageError
		require.ErrorAs(t, err, &nothing)
		require.Len(t, nothing.NearMisses, 1)
		assert.Equal(t, inbox.MissTooOld, nothing.NearMisses[0].Reason)
	})
}

func TestAMarkStaysShortAndExactAmongManyFiles(t *testing.T) {
	eachLayout(t, func(t *testing.T, f folder, name string, layout func(string) string) {
		for n := range 100 {
			f.add(fmt.Sprint(n, name), layout(mail(n)))
		}
		mark := f.mark()
		assert.LessOrEqual(t, len(mark.String()), 800)
		f.add("0"+name, layout(mail(100))+layout(mail(101)))
		f.add("99"+name, layout(mail(102))+layout(mail(103)))
		for i, f := range f.both() {
			for _, n := range []int{0, 1, 99, 100, 101, 102, 103} {
				if name == "timeless" && (n == 0 || n == 100) && i == 1 {
					_, err := f.latest(inbox.Query{After: mark, Body: fmt.Sprint(base + n)})
					assert.ErrorContains(t, err, "the mark does not tell")
				} else {
					assert.Equal(t, n >= 100, f.isAfter(mark, n), "mail %d", n)
				}
			}
		}
	})
}

func TestAFileWrittenAfreshHoldsNewMail(t *testing.T) {
	check := func(t *testing.T, f folder, name string, layout func(string) string) {
		f.add(name, layout(mail(1)))
		mark := f.mark()
		f.rewrite(name, layout(mail(2)))
		for _, f := range f.both() {
			assert.Equal(t, []int{2}, f.all())
			assert.True(t, f.isAfter(mark, 2))
		}
	}
	eachLayout(t, check)
	inFolder(t, func(t *testing.T, f folder) { check(t, f, "last.eml", dated) })
}

func TestEditingAnMboxMakesNoOldMailNew(t *testing.T) {
	for name, kept := range map[string][]int{"all": {0, 1, 2}, "not the first": {1, 2}, "not the last": {0, 1}} {
		inFolder(t, func(t *testing.T, f folder) {
			var mails []string
			for n := range 3 {
				mails = append(mails, growing["undated"](mail(n)))
			}
			f.add("inbox", strings.Join(mails, ""))
			mark := f.mark()
			var text string
			for _, n := range kept {
				text += strings.Replace(mails[n], "\nTo:", "\nStatus: RO\r\nTo:", 1)
			}
			f.rewrite("inbox", text)
			for _, f := range f.both() {
				assert.Equal(t, none, f.find(inbox.Query{After: mark}), name)
			}
		})
	}
}

func TestAFileWithTheTimeOfAMarkBringsNoOldMailBack(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		second := time.Now().Truncate(time.Second) // as on FAT
		f.add("b.eml", mail(1))
		f.stamp("b.eml", second)
		mark := f.mark()
		f.add("a.eml", mail(2))
		f.stamp("a.eml", second)
		assert.Equal(t, 2, f.find(inbox.Query{After: mark}))
		assert.False(t, f.again().isAfter(mark, 1))
	})
}

func TestAMarkThatWasCutShortIsRefused(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		f.add("dated", growing["dated"](mail(1)))
		parts := strings.Split(f.mark().String(), ".")
		for _, notes := range []string{"", parts[2][1:], parts[2] + "!"} {
			text := strings.Join([]string{parts[0], parts[1], notes, parts[3]}, ".")
			assert.ErrorIs(t, new(inbox.Mark).UnmarshalText([]byte(text)), inbox.ErrInvalidMark)
		}
	})
}

// The marks in these two tests were printed by "latchkey mail mark" of the release that wrote "v1." for folders.

func TestAReleasedMarkNamesTheSameFolder(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("the mark is of a Unix path")
	}
	in, err := inbox.Dir("/latchkey-has-no/such/folder")
	require.NoError(t, err)
	defer in.Close()
	var mark inbox.Mark
	require.NoError(t, mark.UnmarshalText([]byte("v1.a20625fa574e7914.0.1")))
	_, err = in.Latest(t.Context(), inbox.Query{After: mark, Wait: inbox.NoWait})
	assert.ErrorIs(t, err, inbox.ErrFolderNotFound)
}

func TestReleasedMarksKeepTheirMeaning(t *testing.T) {
	released := func(f folder, position string) (mark inbox.Mark) {
		mailbox := strings.Split(f.again().mark().String(), ".")[1] // which stands for the folder's path
		require.NoError(t, mark.UnmarshalText([]byte("v1."+mailbox+position)))
		return mark
	}
	inFolder(t, func(t *testing.T, f folder) {
		written := time.Now()
		for n, name := range []string{"a.eml", "b.eml"} {
			f.add(name, mail(n))
			f.stamp(name, written)
		}
		empty, mark := released(f, ".0.1"), released(f, ".0.946684800100002")
		f.add("0.eml", mail(2))
		for n := range 3 {
			assert.True(t, f.isAfter(empty, n))
			assert.Equal(t, n == 2, f.isAfter(mark, n))
		}
	})
	eachLayout(t, func(t *testing.T, f folder, name string, layout func(string) string) {
		f.add(name, layout(mail(0)))
		empty, mark := released(f, ".0.1"), released(f, ".0.946684800100001")
		assert.False(t, f.isAfter(mark, 0))
		time.Sleep(time.Second)
		f.add(name, layout(mail(1))+layout(mail(2)))
		for i, f := range f.both() {
			for n := range 3 {
				assert.True(t, f.isAfter(empty, n))
				if name == "timeless" && n < 2 && i == 1 {
					_, err := f.latest(inbox.Query{After: mark, Body: fmt.Sprint(base + n)})
					assert.ErrorContains(t, err, "Take a new mark")
				} else {
					assert.Equal(t, n > 0, f.isAfter(mark, n), "mail %d", n)
				}
			}
		}
	})
}

// This pins the form of the notes and of a mail's ID, which stored marks depend on.
func TestAStoredMarkWithNotesKeepsItsMeaning(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		layout := growing["timeless"]
		f.add("inbox", layout(mail(0))+layout(mail(1)))
		mailbox := strings.Split(f.mark().String(), ".")[1]
		var mark inbox.Mark
		require.NoError(t, mark.UnmarshalText([]byte("v2."+mailbox+".AAAAAAAAAADgAkZ7fhHzOZcFdu1-EfM5.946684800101002")))
		f.add("inbox", layout(mail(2))+layout(mail(3)))
		for n := range 4 {
			assert.Equal(t, n > 1, f.again().isAfter(mark, n), "mail %d", n)
		}
	})
}
