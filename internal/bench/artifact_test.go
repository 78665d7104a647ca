package bench_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

// artifactTrace returns a zip laid out as a Playwright trace is: events and requests as JSON lines, a
// script, and screen frames. Its events hold the password, and each request a cookie of its own run.
func artifactTrace(b *testing.B, seed uint64, password string, frames int) []byte {
	b.Helper()
	var archive bytes.Buffer
	s, w := newScrubSource(seed), zip.NewWriter(&archive)
	create := func(name string) io.Writer {
		member, err := w.Create(name)
		require.NoError(b, err)
		return member
	}

	events := create("0-trace.trace")
	for i := range 4000 {
		fmt.Fprintf(events, `{"type":"log","callId":"call@%d","time":%.3f,"message":%q}`+"\n", i, s.Float64()*1e5, s.line())
		if i%100 == 0 {
			fmt.Fprintf(events, `{"type":"before","callId":"call@%d","method":"fill","params":{"selector":"#pw","value":%q}}`+"\n", i, password)
		}
	}
	network, cookie := create("0-trace.network"), s.from(scrubAlnum, 32)
	for range 1000 {
		fmt.Fprintf(network, `{"type":"resource-snapshot","snapshot":{"time":%f,"request":{"method":"GET","url":"https://app.example/orders/%d",`+
			`"cookies":[{"name":"sid","value":"%s"},{"name":"lang","value":"en"}],"headers":[{"name":"Accept","value":"*/*"},`+
			`{"name":"Cookie","value":"sid=%[3]s; lang=en"},{"name":"sec-ch-ua-platform","value":"\"Linux\""}]},"response":{"status":200,`+
			`"headers":[{"name":"ETag","value":"%s"}],"content":{"size":%d,"mimeType":"text/html","_file":"resources/%s.html"}}}}`+"\n",
			s.Float64()*100, s.IntN(1e6), cookie, s.from(scrubAlnum, 20), s.IntN(1e5), s.from(scrubHex, 40))
	}
	if frames > 0 {
		script := create("resources/app.js")
		for range 10_000 {
			fmt.Fprintf(script, "function %s(e,t){return e.%s(t,%d)}", s.from(scrubAlnum[10:], 3), s.oneOf("map push slice render"), s.IntN(100))
		}
	}
	for i := range frames {
		frame := []byte("\xff\xd8\xff")
		for range 20 << 10 {
			frame = append(frame, byte(s.Uint32()))
		}
		_, _ = create(fmt.Sprintf("screencast/page@1-%d.jpeg", i)).Write(frame)
	}
	require.NoError(b, w.Close())
	return archive.Bytes()
}

// repack unpacks each member of the zip at path, and packs it into a file that takes the zip's place.
func repack(path string) error {
	in, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	defer file.Close()

	out := zip.NewWriter(file)
	for _, f := range in.File {
		src, err := f.Open()
		if err != nil {
			return err
		}
		dst, err := out.Create(f.Name)
		if err != nil {
			return err
		}
		if _, err := io.Copy(dst, src); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// The peer only unpacks and repacks the same eight traces, on as many processors. Without frames
// and scripts, every member must be rewritten, which is the worst case.
func BenchmarkArtifactClean(b *testing.B) {
	for name, frames := range map[string]int{"traces": 50, "only-members-with-secrets": 0} {
		b.Run(name, func(b *testing.B) {
			secrets, dir, traces := scrubSecrets(10), b.TempDir(), map[string][]byte{}
			for i := range uint64(8) {
				traces[filepath.Join(dir, fmt.Sprint(i, ".zip"))] = artifactTrace(b, i, secrets[0], frames)
			}
			timed := func(job func()) time.Duration {
				for path, trace := range traces {
					require.NoError(b, os.WriteFile(path, trace, 0o600))
				}
				start := time.Now()
				job()
				return time.Since(start)
			}

			s, ours, peer := scrub.New(secrets), time.Hour, time.Hour
			for b.Loop() {
				ours = min(ours, timed(func() {
					report, err := artifact.Clean(b.Context(), s, []string{dir})
					require.NoError(b, err)
					require.Len(b, report.Findings, 2*len(traces))
				}))
				peer = min(peer, timed(func() {
					var all sync.WaitGroup
					for path := range traces {
						all.Go(func() { assert.NoError(b, repack(path)) })
					}
					all.Wait()
				}))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(ours.Milliseconds()), "latchkey-ms")
			b.ReportMetric(float64(peer.Milliseconds()), "repack-ms")
			b.ReportMetric(ours.Seconds()/peer.Seconds(), "times-as-long")
		})
	}
}

// Each request of a HAR has a cookie of its own, and a log repeats them all. The time for each should
// not grow with their number.
func BenchmarkArtifactRotatingCookies(b *testing.B) {
	for _, cookies := range []int{2_000, 20_000, 200_000} {
		b.Run(fmt.Sprint(cookies), func(b *testing.B) {
			var har, log bytes.Buffer
			s, dir := newScrubSource(1), b.TempDir()
			for range cookies {
				cookie := s.from(scrubAlnum, 32)
				fmt.Fprintf(&har, `{"url":"/orders","headers":[{"name":"Cookie","value":"sid=%s; lang=en"}]}`+"\n", cookie)
				fmt.Fprintln(&log, "renewed", cookie)
			}
			var stats runtime.MemStats
			peak := uint64(0)
			for b.Loop() {
				require.NoError(b, os.WriteFile(filepath.Join(dir, "network.har"), har.Bytes(), 0o600))
				require.NoError(b, os.WriteFile(filepath.Join(dir, "app.log"), log.Bytes(), 0o600))
				report, err := artifact.Clean(b.Context(), nil, []string{dir}, artifact.WithProgress(func(float64) {
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapAlloc)
				}))
				require.NoError(b, err)
				require.Equal(b, cookies, report.Findings[0].Count)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*cookies), "µs/cookie")
			b.ReportMetric(float64(peak>>20), "peak-heap-MB")
		})
	}
}

// The heap should not depend on the size of the file, which is one line of JSON inside a gzip.
func BenchmarkArtifactMemory(b *testing.B) {
	secrets := scrubSecrets(10)
	element := fmt.Appendf(nil, "%q,", scrubLog(secrets))
	for _, mb := range []int{16, 256} {
		b.Run(fmt.Sprint(mb, "MB"), func(b *testing.B) {
			path, peak := filepath.Join(b.TempDir(), "log.json.gz"), uint64(0)
			for b.Loop() {
				file, err := os.Create(path)
				require.NoError(b, err)
				w, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
				fmt.Fprint(w, "[")
				for range mb / 4 {
					_, _ = w.Write(element)
				}
				fmt.Fprint(w, "0]")
				require.NoError(b, w.Close())
				require.NoError(b, file.Close())

				var stats runtime.MemStats
				_, err = artifact.Clean(b.Context(), scrub.New(secrets), []string{path}, artifact.WithProgress(func(float64) {
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapAlloc)
				}))
				require.NoError(b, err)
			}
			b.ReportMetric(float64(peak>>20), "peak-heap-MB")
		})
	}
}
