package bench_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/coregx/ahocorasick"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

// scrubWrites times a Writer that takes text in writes of the given size, its output being copied.
func scrubWrites(s *scrub.Scrubber, text []byte, size int) func(*testing.B) {
	return func(b *testing.B) {
		var out bytes.Buffer
		out.Grow(len(text))
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			out.Reset()
			w := s.Writer(&out)
			for chunk := range slices.Chunk(text, size) {
				_, _ = w.Write(chunk)
			}
			require.NoError(b, w.Close())
		}
	}
}

// The peer only finds literal secrets, and writes nothing.
func BenchmarkScrubLog(b *testing.B) {
	for _, n := range []int{1, 10, 100, 1000} {
		secrets := scrubSecrets(n)
		log := scrubLog(secrets)
		b.Run(fmt.Sprintf("secrets=%d/ahocorasick", n), func(b *testing.B) {
			peer, err := ahocorasick.NewBuilder().AddStrings(secrets).Build()
			require.NoError(b, err)
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				peer.FindAll(log, -1)
			}
		})
		b.Run(fmt.Sprintf("secrets=%d/literal", n), scrubWrites(scrub.New(secrets, scrub.LiteralOnly()), log, 32<<10))
		b.Run(fmt.Sprintf("secrets=%d/default", n), scrubWrites(scrub.New(secrets), log, 32<<10))
		if n == 10 {
			b.Run("secrets=10/default+6digits", scrubWrites(scrub.New(append(secrets, "481516")), log, 32<<10))
		}
	}
}

// The peer misses a secret that spans two writes.
func BenchmarkScrub100ByteWrites(b *testing.B) {
	for _, n := range []int{10, 100} {
		b.Run(fmt.Sprintf("secrets=%d", n), func(b *testing.B) {
			secrets := scrubSecrets(n)
			var pairs []string
			for _, secret := range secrets {
				pairs = append(pairs, secret, scrub.Mask)
			}
			ours, peer := scrub.New(secrets), strings.NewReplacer(pairs...)
			log := scrubLog(secrets)[:1_000_000]
			text := string(log)
			var out bytes.Buffer
			race(b, func() {
				out.Reset()
				w := ours.Writer(&out)
				for i := 0; i < len(log); i += 100 {
					_, _ = w.Write(log[i : i+100])
				}
				_ = w.Close()
			}, func() {
				out.Reset()
				for i := 0; i < len(text); i += 100 {
					_, _ = peer.WriteString(&out, text[i:i+100])
				}
			})
		})
	}
}

func BenchmarkScrubWriteWithoutMatch(b *testing.B) {
	w := scrub.New(scrubSecrets(100)).Writer(io.Discard)
	line := []byte("2031-05-17T14:03:11.250Z GET https://app.example/orders/5521?tab=all&back=%2Forders 200\n")
	b.ReportAllocs()
	for b.Loop() {
		_, _ = w.Write(line)
	}
}

// The secret is aaa…ab and the text aaaa…: the speed should not depend on the secret's length.
func BenchmarkScrubWorstCase(b *testing.B) {
	text := bytes.Repeat([]byte("a"), 1<<20)
	for _, length := range []int{64, 4096} {
		s := scrub.New([]string{strings.Repeat("a", length-1) + "b"})
		for _, size := range []int{1, 32 << 10} {
			b.Run(fmt.Sprintf("length=%d/write=%d", length, size), scrubWrites(s, text, size))
		}
	}
}

// What a stream keeps alive should not depend on how much has gone through it.
func BenchmarkScrubStreamMemory(b *testing.B) {
	liveBytes := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	secrets := scrubSecrets(100)
	s, log := scrub.New(secrets), scrubLog(secrets)
	for b.Loop() {
		before := liveBytes() // before the Writer, which would take up an earlier one's buffers
		w := s.Writer(io.Discard)
		for mb := 4; mb <= 256; mb += 4 {
			_, _ = w.Write(log)
			if mb == 4 || mb == 256 {
				b.ReportMetric((liveBytes()-before)/1024, fmt.Sprintf("KB-after-%dMB", mb))
			}
		}
		require.NoError(b, w.Close())
	}
}

// Each request has a new cookie. The time for one should hardly depend on how many came before.
func BenchmarkScrubRotatingCookies(b *testing.B) {
	for _, n := range []int{2000, 20_000} {
		b.Run(fmt.Sprintf("cookies=%d", n), func(b *testing.B) {
			for b.Loop() {
				source, s := newScrubSource(5), scrub.New(nil)
				w := s.Writer(io.Discard)
				for range n {
					cookie := source.from(scrubAlnum, 32)
					s.Add(cookie)
					fmt.Fprintln(w, "> cookie: sid="+cookie)
				}
				require.NoError(b, w.Close())
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/cookie")
		})
	}
}

func BenchmarkScrub1000Secrets(b *testing.B) {
	secrets := scrubSecrets(1000)
	b.Run("New", func(b *testing.B) {
		for b.Loop() {
			scrub.New(secrets).String("text")
		}
	})
	b.Run("AddBetweenWrites", func(b *testing.B) {
		for b.Loop() {
			s := scrub.New(nil)
			w := s.Writer(io.Discard)
			for _, secret := range secrets {
				s.Add(secret)
				fmt.Fprintln(w, "signing in with", secret)
			}
			require.NoError(b, w.Close())
		}
	})
}
