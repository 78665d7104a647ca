package artifact_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

func stat(t *testing.T, name string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(name)
	require.NoError(t, err)
	return info
}

func entries(t *testing.T) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS("."), "*")
	require.NoError(t, err)
	return names
}

func TestCheckFindsWhatCleanMasks(t *testing.T) {
	folder(t, "a/run.log", password+"\n"+password, "b.zip", zipOf(t, "in", password), "empty", "")

	report, err := artifact.Check(t.Context(), scrubber(), []string{"."})
	require.NoError(t, err)
	assert.Equal(t, []string{"a/run.log: 2 found", "b.zip > in: 1 found"}, lines(report.Findings))
	assert.Equal(t, 3, report.Files)
	assert.True(t, report.Leaks())

	report = clean(t)
	assert.Equal(t, artifact.Finding{File: "b.zip", Member: "in", Count: 1, Masked: true}, report.Findings[1])
	assert.Equal(t, []string{"a/run.log: 2 masked", "b.zip > in: 1 masked"}, lines(report.Findings))
	assert.False(t, report.Leaks())
	assert.Equal(t, artifact.Report{Files: 3}, clean(t))
}

func TestACleanFileIsNotTouched(t *testing.T) {
	folder(t, "a.zip", zipOf(t, "in", "fine"))
	before, folderBefore := stat(t, "a.zip"), stat(t, ".")
	clean(t)
	assert.True(t, os.SameFile(before, stat(t, "a.zip")))
	assert.Equal(t, before.ModTime(), stat(t, "a.zip").ModTime())
	assert.Equal(t, folderBefore.ModTime(), stat(t, ".").ModTime(), "not even a temporary file")
}

func TestARewriteKeepsTheModeAndLeavesNothingBehind(t *testing.T) {
	name := strings.Repeat("n", 255)
	folder(t, name, password)
	require.NoError(t, os.Chmod(name, 0o754))
	mode := stat(t, name).Mode()
	clean(t)
	assert.Equal(t, "••••", read(t, name))
	assert.Equal(t, mode, stat(t, name).Mode())
	assert.Equal(t, []string{name}, entries(t))
}

func TestWhatALinkLeadsToIsSearchedAndRewrittenOnlyIfItIsInThePaths(t *testing.T) {
	folder(t, "outside/log", password, "outside/fine", "fine", "far/log", password, "inside/log", password)
	for link, target := range map[string]string{
		"named": "inside", "inside/a-log": "log", "inside/to-file": "../outside/log", "inside/to-fine": "../outside/fine",
		"inside/to-folder": "../far", "inside/nowhere": "missing", "inside/circle": "circle", "far/back": "../inside",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	report, err := artifact.Clean(t.Context(), scrubber(), []string{"named", "inside/log"}, artifact.AllowUnread())
	require.NoError(t, err)
	assert.Equal(t, []string{"named/log: 1 masked", "named/to-file: 1 found", "named/to-folder/log: 1 found"}, lines(report.Findings))
	assert.Equal(t, []string{"named/to-file: link, not followed", "named/to-folder/log: link, not followed"}, lines(report.Unread))
	assert.True(t, report.Leaks())
	assert.Equal(t, password, read(t, "outside/log"))

	assert.False(t, clean(t).Leaks(), "with the targets among the paths")
}

func TestAMissingPathDoesNotStopTheOthers(t *testing.T) {
	folder(t, "log", password, "unnamed", password)
	report, err := artifact.Clean(t.Context(), scrubber(), []string{"missing", "", "log"})
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "artifact: missing: ")
	assert.Equal(t, []string{"log: 1 masked"}, lines(report.Findings))
}

func TestNamesInReportsAndErrorsAreMasked(t *testing.T) {
	folder(t, "tern-9.log", "fine", "a.zip", zipOf(t, "tern-9\n.log", "tern-9"))
	report, err := artifact.Clean(t.Context(), scrub.New([]string{"tern-9"}), []string{".", "no/tern-9"})
	require.ErrorContains(t, err, "no/••••")
	assert.NotContains(t, fmt.Sprintf("%v %#v", err, report), "tern-9")
	assert.Contains(t, lines(report.Unread), "••••.log: the name holds a secret")
	assert.Equal(t, `"a.zip > ••••\n.log": 1 masked`, report.Findings[1].String())
	assert.True(t, report.Leaks())
}

func TestASecretInTheGivenPathIsNoLeak(t *testing.T) {
	folder(t, "home/tern-9/out/log", "fine")
	report, err := artifact.Check(t.Context(), scrub.New([]string{"tern-9"}), []string{"home/tern-9/out"})
	require.NoError(t, err)
	assert.Equal(t, artifact.Report{Files: 1}, report)
}

// duringRewrite returns options under which do is called once, midway through the only file's rewrite.
func duringRewrite(do func()) []artifact.Option {
	return []artifact.Option{artifact.RegisteredOnly(), artifact.WithProgress(func(done float64) {
		if done > 0.75 && do != nil {
			do()
			do = nil
		}
	})}
}

func TestARewriteThatIsStoppedLosesNothing(t *testing.T) {
	log := strings.Repeat(password+"\n", 100_000)
	folder(t, "log", log)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	report, err := artifact.Clean(ctx, scrubber(), []string{"."}, duringRewrite(func() {
		assert.Len(t, entries(t), 2, "the new file is being written")
		assert.Len(t, read(t, "log"), len(log), "what a crash would leave")
		cancel()
	})...)
	require.ErrorIs(t, err, context.Canceled)
	assert.True(t, report.Leaks())
	assert.Len(t, read(t, "log"), len(log))
	assert.Equal(t, []string{"log"}, entries(t))
}

func TestAFileThatGrowsMeanwhileIsLeft(t *testing.T) {
	log := strings.Repeat(password+"\n", 100_000)
	folder(t, "log", log)
	report, err := cleanWith(t, scrubber(), duringRewrite(func() {
		assert.NoError(t, os.Truncate("log", int64(len(log))+1))
	})...)
	require.ErrorContains(t, err, "log: it changed while it was being read")
	assert.True(t, report.Leaks())
	assert.Len(t, read(t, "log"), len(log)+1)
}

func TestProgressRisesToOne(t *testing.T) {
	folder(t, "a", strings.Repeat(password+"\n", 20_000), "b", strings.Repeat("fine\n", 50_000), "c.zip", zipOf(t, "in", password))
	var shares []float64
	clean(t, artifact.WithProgress(func(done float64) { shares = append(shares, done) }))
	assert.Greater(t, len(shares), 10)
	assert.True(t, slices.IsSorted(shares))
	assert.Equal(t, len(shares)-1, slices.Index(shares, 1))
}
