package bench_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/latchkey/latchkey/scrub"
)

// Each password is 20 random printable characters, a third of them punctuation, in a new Scrubber.
func BenchmarkScrubAddPassword(b *testing.B) {
	s := newScrubSource(3)
	for b.Loop() {
		scrub.New([]string{s.from(scrubAlnum+"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", 20)}).String("text") // it compiles on first use
	}
}

func BenchmarkScrubAddLarge(b *testing.B) {
	for _, size := range []int{16 << 10, 64 << 10, 960 << 10} {
		digits := newScrubSource(4).from(scrubAlnum+"+/", size)
		var pem strings.Builder
		for line := range slices.Chunk([]byte(digits), 64) {
			fmt.Fprintf(&pem, "%s\n", line)
		}
		for _, value := range []struct{ kind, text string }{{"base64", digits}, {"PEM", pem.String()}} {
			b.Run(fmt.Sprintf("%s/%dKB", value.kind, size>>10), func(b *testing.B) {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					scrub.New([]string{value.text}).String("text") // it compiles on first use
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*len(value.text)), "times-its-size")
			})
		}
	}
}
