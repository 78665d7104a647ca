//go:build unix

package artifact_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub/artifact"
)

func openLog(t *testing.T, name string) *os.File {
	t.Helper()
	log, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	return log
}

func TestALogThatIsOpenIsLeftAndReported(t *testing.T) {
	folder(t, "out", password+"\n", "fine", "fine\n")
	log, fine := openLog(t, "out"), openLog(t, "fine")
	defer fine.Close()

	report := clean(t)
	assert.Equal(t, []artifact.Unread{{File: "out", Reason: artifact.InUse}}, report.Unread)
	assert.True(t, report.Leaks())

	put(t, log, "later\n")
	require.NoError(t, log.Close())
	assert.False(t, clean(t).Leaks())
	assert.Equal(t, "••••\nlater\n", read(t, "out"))
}

func TestInPlaceMasksALogThatIsOpen(t *testing.T) {
	folder(t, "out", `{"pw":"fig\u0026heron/77","body":"`+encoded("pw="+password)+`"}`+"\n", "closed", password+"!", "odd.log", "\x00"+password+"!")
	log := openLog(t, "out")
	defer log.Close()

	assert.False(t, clean(t, artifact.InPlace()).Leaks())
	put(t, log, "later\n")
	assert.Equal(t, `{"pw":"•••••**","body":"`+encoded("pw=••••")+`"}`+"\nlater\n", read(t, "out"))
	assert.Equal(t, "••••!", read(t, "closed"))
	assert.Equal(t, "\x00************!", read(t, "odd.log"))
}

func TestNoLineIsLostWhileALogIsCleaned(t *testing.T) {
	for name, opts := range map[string][]artifact.Option{"by default": nil, "in place": {artifact.InPlace()}} {
		t.Run(name, func(t *testing.T) {
			const count = 1500
			folder(t, "out", "")
			done := make(chan struct{})
			var cleaner sync.WaitGroup
			cleaner.Go(func() {
				for {
					select {
					case <-done:
						return
					default:
						_, _ = cleanWith(t, scrubber(), opts...) // it may find that the file has changed
					}
				}
			})
			for i := range count { // as a logger that opens its file for each line
				log := openLog(t, "out")
				put(t, log, fmt.Sprintln("line", i, password))
				require.NoError(t, log.Close())
				if i%20 == 0 {
					time.Sleep(3 * time.Millisecond) // so that some cleans get as far as the rename
				}
			}
			close(done)
			cleaner.Wait()

			assert.False(t, clean(t).Leaks())
			assert.Equal(t, count, strings.Count(read(t, "out"), " ••••\n"))
		})
	}
}

func TestAPipeIsNamedAndNotOpened(t *testing.T) {
	folder(t)
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	assert.Equal(t, []string{"pipe: not a regular file"}, lines(clean(t).Unread))
}
