package scrub_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWriterHoldsBackOnlyWhatMayBecomeASecret(t *testing.T) {
	s := scrub.New([]string{password})
	for text, want := range map[string]string{
		"Password: ":        "Password: ",
		"100% done, 5 left": "100% done, 5 left",
		"type Heron#t":      "type ",
		"type Heron%2":      "type ",
		"type Heron%f":      "type Heron%f",
		"type " + password:  "type ••••",
		"ends in Heron\n":   "ends in Heron\n",
		"ends in SGVyb2\n":  "ends in SGVyb2\n",
		"bytes 72\n":        "bytes 72\n",

		"sha256:" + strings.Repeat("04", 32) + "\n": "sha256:" + strings.Repeat("04", 32) + "\n",
	} {
		var out strings.Builder
		fmt.Fprint(s.Writer(&out), text)
		assert.Equal(t, want, out.String())
	}
}

func TestAnEndlessSecretIsNotHeldBack(t *testing.T) {
	var out strings.Builder
	w := scrub.New([]string{"zzz"}).Writer(&out)
	for range 3 {
		fmt.Fprint(w, strings.Repeat("z", 100_000))
		assert.Equal(t, scrub.Mask, out.String())
	}
}

func TestWriterSeesAnAddedSecretInWhatItHolds(t *testing.T) {
	s := scrub.New([]string{"kiwi-pear"})
	var out strings.Builder
	w := s.Writer(&out)

	fmt.Fprint(w, "plum kiwi-")
	s.Add("plum", "kiwi-fig")
	fmt.Fprint(w, "fig plum kiwi-pe")
	s.Add("wi-p")
	require.NoError(t, w.Close())
	assert.Equal(t, "plum •••• •••• ki••••e", out.String())
}

func TestCloseWritesTheRestOnce(t *testing.T) {
	var out strings.Builder
	w := scrub.New([]string{password}).Writer(&out)
	n, err := w.Write([]byte("a Heron"))
	require.NoError(t, err)
	assert.Equal(t, len("a Heron"), n)

	require.NoError(t, w.Close())
	require.NoError(t, w.Close())
	_, err = w.Write([]byte("#tulip-77"))
	assert.ErrorIs(t, err, fs.ErrClosed)
	assert.Equal(t, "a Heron", out.String())
}

func TestCloseLeavesTheDestinationOpen(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/log")
	require.NoError(t, err)
	require.NoError(t, scrub.New(nil).Writer(file).Close())
	assert.NoError(t, file.Close())
}

func TestALineReachesTheDestinationInOneWrite(t *testing.T) {
	var writes []string
	w := scrub.New([]string{password}).Writer(writerFunc(func(p []byte) (int, error) {
		writes = append(writes, string(p))
		return len(p), nil
	}))
	fmt.Fprintln(w, "old", password, "new", password)
	require.NoError(t, w.Close())
	assert.Equal(t, []string{"old •••• new ••••\n"}, writes)
}

func TestAFailedDestinationGetsNothingMore(t *testing.T) {
	errFull := errors.New("disk full")
	for want, returned := range map[error]error{errFull: errFull, io.ErrShortWrite: nil} {
		for _, size := range []int{1, 10_000} {
			calls := 0
			w := scrub.New([]string{password}).Writer(writerFunc(func(p []byte) (int, error) {
				calls++
				assert.NotContains(t, string(p), "Heron")
				return 1, returned
			}))
			n, err := w.Write([]byte(strings.Repeat("ab ", size) + password + " Heron#tul"))
			assert.Zero(t, n)
			assert.ErrorIs(t, err, want)
			_, err = w.Write([]byte("ip-77"))
			assert.ErrorIs(t, err, want)
			assert.ErrorIs(t, w.Close(), want)
			assert.Equal(t, 1, calls)
		}
	}
}

func TestAWriteWithoutAMatchAllocatesNothing(t *testing.T) {
	w := scrub.New([]string{password, "481516"}).Writer(io.Discard)
	for _, lines := range []int{1, 500} {
		text := []byte(strings.Repeat("GET /a?next=%2Fhome&bird=Heron 200\r\n", lines) + "Her")
		assert.Zero(t, testing.AllocsPerRun(20, func() { _, _ = w.Write(text) }))
	}
}

func TestOneWriterServesAsStdoutAndStderr(t *testing.T) {
	const child = "SCRUB_TEST_CHILD"
	if os.Getenv(child) != "" {
		fmt.Fprint(os.Stdout, "out "+password[:5])
		fmt.Fprintln(os.Stdout, password[5:])
		fmt.Fprintln(os.Stderr, "err", password)
		return
	}
	var out strings.Builder
	w := scrub.New([]string{password}).Writer(&out)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	cmd.Stdout, cmd.Stderr = w, w

	require.NoError(t, cmd.Run())
	require.NoError(t, w.Close())
	assert.Contains(t, out.String(), "out ••••\nerr ••••\n")
}
