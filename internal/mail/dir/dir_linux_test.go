package dir_test

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatAWriterHasOpenIsNotRead(t *testing.T) {
	text := mail("123456") + "It lasts five minutes.\r\n"
	for cut, pause := range map[int]time.Duration{strings.Index(text, "456"): time.Hour, strings.Index(text, "It"): 5 * time.Second} {
		for _, name := range []string{"a.eml", "new/a"} {
			inFolder(t, func(t *testing.T, f folder) {
				f.add(name, "")
				file, err := os.OpenFile(f.at(name), os.O_WRONLY, 0)
				require.NoError(t, err)
				f.write(file, text[:cut])
				assert.Empty(t, f.mails())
				time.Sleep(pause)
				assert.Empty(t, f.mails())
				assert.Empty(t, f.again().mails())

				f.write(file, text[cut:])
				require.NoError(t, file.Close())
				assert.Equal(t, []string{text}, f.mails())
			})
		}
	}
}

func TestPipesAndLinksArePassedOver(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		require.NoError(t, syscall.Mkfifo(f.at("pipe.eml"), 0o600))
		require.NoError(t, os.Symlink("a.eml", f.at("latest.eml")))
		require.NoError(t, os.Symlink("loop.eml", f.at("loop.eml")))
		f.add("a.eml", mail(1))
		entries := f.entries()
		require.Len(t, entries, 1)

		f.rename("pipe.eml", "a.eml")
		_, err := f.Open(t.Context(), entries[0].ID)
		assert.ErrorIs(t, err, fs.ErrNotExist)
	})
}
