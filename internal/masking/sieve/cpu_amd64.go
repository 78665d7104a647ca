//go:build !purego

package sieve

import "sync"

var (
	detected sync.Once
	hasAVX2  bool
)

// HasAVX2 reports whether the processor has AVX2, and BMI1 and BMI2, which came with it. It stands in
// for golang.org/x/sys/cpu, since package scrub imports only the standard library.
func HasAVX2() bool {
	detected.Do(func() { hasAVX2 = detect() }) // unlike sync.OnceValue, this is inlined
	return hasAVX2
}

func detect() bool
