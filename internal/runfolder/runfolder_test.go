package runfolder_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/runfolder"
)

// isolate gives the test a temporary folder and a working directory of its own, outside any run.
func isolate(t *testing.T) (tmp string) {
	t.Helper()
	tmp = t.TempDir()
	t.Setenv("TMPDIR", tmp)
	t.Setenv("TMP", tmp)
	t.Setenv(runfolder.Variable, "")
	t.Chdir(t.TempDir())
	return tmp
}

func begin(t *testing.T, paths ...string) *runfolder.Run {
	t.Helper()
	run, err := runfolder.Begin(paths, time.Now(), "")
	require.NoError(t, err)
	t.Cleanup(run.Discard)
	return run
}

// follow returns a function that gives the values which are new in the folder's journal.
func follow(t *testing.T, f runfolder.Folder) func() []string {
	t.Helper()
	var learnt []string
	journal := f.Follow(func(_ runfolder.Kind, values []string) { learnt = append(learnt, values...) })
	return func() []string {
		learnt = nil
		require.NoError(t, journal.CatchUp())
		return learnt
	}
}

func age(t *testing.T, dir string, by time.Duration) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(path, time.Time{}, time.Now().Add(-by))
	}))
}

func TestTheJournalGivesEveryValueOnceAndWhole(t *testing.T) {
	isolate(t)
	run := begin(t)
	news := follow(t, run.Folder)
	var want, got []string
	var writers sync.WaitGroup
	for i := range 50 {
		value := fmt.Sprintf("two\nlines \xff\"%d%9000s", i, "")
		want = append(want, value)
		writers.Go(func() { assert.NoError(t, run.Mask(value)) })
		got = append(got, news()...)
	}
	writers.Wait()
	assert.ElementsMatch(t, want, append(got, news()...))
	assert.Empty(t, news())
}

func TestALineThatWasCutShortSpoilsNoOther(t *testing.T) {
	isolate(t)
	run := begin(t)
	require.NoError(t, run.Mask("plum-otter-42"))
	require.NoError(t, os.Truncate(filepath.Join(run.Path(), "journal"), 20))
	require.NoError(t, run.Mask("quince-heron-7"))
	assert.Equal(t, []string{"quince-heron-7"}, follow(t, run.Folder)())
}

func TestARunInsideAnotherSharesItsJournalAndClaims(t *testing.T) {
	isolate(t)
	outer := begin(t)
	t.Setenv(runfolder.Variable, outer.Path())
	inner := begin(t)
	require.NoError(t, inner.Mask("plum-otter-42"))
	assert.Equal(t, []string{"plum-otter-42"}, follow(t, outer.Folder)())
	for i, run := range []*runfolder.Run{inner, outer} {
		first, err := run.Claim("a code")
		require.NoError(t, err)
		assert.Equal(t, i == 0, first)
	}
	require.NoError(t, inner.End())
	assert.True(t, inner.Ended())
	assert.False(t, outer.Ended())
}

func TestARecordOutlivesItsRunByADay(t *testing.T) {
	tmp := isolate(t)
	run := begin(t)
	isKept := func() bool {
		return slices.ContainsFunc(runfolder.Records(), func(f runfolder.Folder) bool { return f.Covers(nil) })
	}
	age(t, tmp, 48*time.Hour)
	assert.True(t, isKept(), "while it lasts")
	require.NoError(t, run.End())
	assert.True(t, isKept())
	age(t, tmp, 23*time.Hour)
	assert.True(t, isKept())
	age(t, tmp, 25*time.Hour)
	assert.False(t, isKept())
	assert.NoDirExists(t, run.Path())
}

func TestARunCoversItsDirectoryAndItsPaths(t *testing.T) {
	isolate(t)
	project, err := os.Getwd()
	require.NoError(t, err)
	run := begin(t, "results", "junit-*.xml")
	assert.True(t, run.Covers([]string{"anything"}))

	t.Chdir(t.TempDir())
	for path, want := range map[string]bool{"results": true, "results/a.log": true, ".": true, "junit-1.xml": true, "results2": false} {
		paths := []string{filepath.Join(project, path)}
		assert.Equal(t, want, run.Covers(paths), path)
		assert.True(t, run.IsNear(paths), path)
	}
	assert.False(t, run.IsNear([]string{"results"}))
}

func TestTheRecordIsNeverAmongTheFilesToClean(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no other temporary folder")
	}
	tmp := isolate(t)
	run := begin(t, tmp)
	assert.NotContains(t, run.Path(), tmp)
	assert.True(t, slices.ContainsFunc(runfolder.Records(), func(f runfolder.Folder) bool { return f.WasToClean([]string{tmp}) }))
}

func TestAFolderThatOthersCouldReadIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the temporary folder is the user's own")
	}
	plants := map[string]func(home string) error{
		"open": func(home string) error { _ = os.Mkdir(home, 0o700); return os.Chmod(home, 0o755) },
		"link": func(home string) error { return os.Symlink(".", home) },
	}
	if os.Getuid() == 0 {
		plants["another's"] = func(home string) error { _ = os.Mkdir(home, 0o700); return os.Chown(home, 65534, 65534) }
	}
	for name, plant := range plants {
		require.NoError(t, plant(filepath.Join(isolate(t), fmt.Sprint("latchkey-", os.Getuid()))))
		_, err := runfolder.CurrentOrStanding()
		assert.ErrorContains(t, err, "only this user", name)
		_, err = runfolder.Begin(nil, time.Now(), "")
		assert.ErrorContains(t, err, "only this user", name)
	}
}

func TestTheStandingFolderKeepsClaimsForADayAndNoJournal(t *testing.T) {
	tmp := isolate(t)
	for _, step := range []struct {
		age   time.Duration
		first bool
	}{{0, true}, {23 * time.Hour, false}, {25 * time.Hour, true}} {
		age(t, tmp, step.age)
		standing, err := runfolder.CurrentOrStanding()
		require.NoError(t, err)
		first, err := standing.Claim("a code")
		require.NoError(t, err)
		assert.Equal(t, step.first, first, step.age)
		require.NoError(t, standing.Mask("plum-otter-42"))
		assert.Empty(t, follow(t, standing)())
	}
}
