package bench_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

// buildCommand returns the path of a new latchkey binary.
func buildCommand(b *testing.B) string {
	b.Helper()
	dir := b.TempDir()
	output, err := exec.Command("go", "build", "-C", "../..", "-o", dir, "./cmd/latchkey").CombinedOutput()
	require.NoError(b, err, string(output))
	return filepath.Join(dir, "latchkey")
}

func secretVariables(secrets []string) []string {
	var variables []string
	for i, secret := range secrets {
		variables = append(variables, fmt.Sprintf("LATCHKEY_SECRET_S%d=%s", i, secret))
	}
	return variables
}

// BenchmarkCommandTOTP times "latchkey totp" from its start to its end, with ten other secrets set.
func BenchmarkCommandTOTP(b *testing.B) {
	latchkey := buildCommand(b)
	env := append(secretVariables(scrubSecrets(10)), "LATCHKEY_SECRET_TOTP=MFRGGZDFMZTWQ2LKNNWG23TPOBYXE43U")
	var times []time.Duration
	var cpu time.Duration
	for b.Loop() {
		cmd := exec.Command(latchkey, "totp", "--min-validity", "0")
		cmd.Env = env
		start := time.Now()
		code, err := cmd.Output()
		times = append(times, time.Since(start))
		require.NoError(b, err)
		require.Len(b, code, len("123456\n"))
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*times[len(times)/2].Seconds(), "median-ms")
	b.ReportMetric(1000*cpu.Seconds()/float64(len(times)), "cpu-ms")
}

// BenchmarkCommandOutput passes 128 MiB of log with ten secrets through "latchkey run -- cat" and through
// "latchkey scrub" into a pipe, the command's start included. One peer is cat alone, which masks nothing.
// The other is the latchkey binary that BENCH_RELEASE names, if it is set.
func BenchmarkCommandOutput(b *testing.B) {
	latchkey := buildCommand(b)
	secrets := scrubSecrets(10)
	log := scrubLog(secrets)
	path := filepath.Join(b.TempDir(), "log")
	require.NoError(b, os.WriteFile(path, bytes.Repeat(log, 1+(128<<20)/len(log)), 0o600))

	var out bytes.Buffer
	pass := func(name string, args ...string) {
		file, err := os.Open(path)
		require.NoError(b, err)
		defer file.Close()
		out.Reset()
		cmd := exec.Command(name, args...)
		cmd.Env = append(secretVariables(secrets), "PATH="+os.Getenv("PATH"), "TMPDIR="+b.TempDir())
		cmd.Stdin, cmd.Stdout, cmd.Stderr = file, &out, os.Stderr
		require.NoError(b, cmd.Run())
	}
	for _, args := range [][]string{{"run", "--", "cat"}, {"scrub"}} {
		ours := func() { pass(latchkey, args...) }
		ours()
		require.Greater(b, out.Len(), 100<<20)
		require.False(b, slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(out.Bytes(), []byte(secret)) }))

		b.Run(args[0]+"/peer=cat", func(b *testing.B) { race(b, ours, func() { pass("cat") }) })
		if release := os.Getenv("BENCH_RELEASE"); release != "" {
			b.Run(args[0]+"/peer=release", func(b *testing.B) { race(b, ours, func() { pass(release, args...) }) })
		}
	}
}

// BenchmarkCommandRotatingCookies has a run print a new cookie on each line, and clean a log that repeats
// them without their header. The time for each cookie should not grow with their number.
func BenchmarkCommandRotatingCookies(b *testing.B) {
	latchkey := buildCommand(b)
	for _, n := range []int{2_000, 20_000} {
		var console, log bytes.Buffer
		for range n {
			cookie := rand.Text()
			fmt.Fprintf(&console, "  - cookie: sid=%s\n", cookie)
			fmt.Fprintf(&log, "served %s\n", cookie)
		}
		b.Run(fmt.Sprint("cookies=", n), func(b *testing.B) {
			for b.Loop() {
				path := filepath.Join(b.TempDir(), "server.log")
				require.NoError(b, os.WriteFile(path, log.Bytes(), 0o600))
				cmd := exec.Command(latchkey, "run", "--no-secrets", "--clean", path, "--", "cat")
				cmd.Env, cmd.Stdin = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + b.TempDir()}, bytes.NewReader(console.Bytes())
				require.NoError(b, cmd.Run())
				cleaned, err := os.ReadFile(path)
				require.NoError(b, err)
				require.Equal(b, n, bytes.Count(cleaned, []byte("served "+scrub.Mask+"\n")))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/cookie")
		})
	}
}
