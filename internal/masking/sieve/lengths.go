package sieve

// The lengths that masking depends on, in all of its packages. Two are chosen, and the others follow
// from those. A sieve that is told a wrong one misses secrets and reports no error.
const (
	// MinHidden is how many characters in a row of a secret never stay readable. It is the length of
	// the shortest excerpt, and of the shortest secret that is followed over a line break.
	MinHidden = 8

	// GramLen is the length of a gram: what one lookup reads.
	GramLen = 4

	// HiddenStride, which is 5, is the number of grams in MinHidden bytes. A sieve that looks up one
	// gram in so many bytes cannot pass over them.
	HiddenStride = MinHidden - GramLen + 1

	// MaxStub, which is 3, is the most bytes that hold no gram. So short a beginning of a secret cannot
	// be told from ordinary text, and a stream never holds back a line or a word for it.
	MaxStub = GramLen - 1

	// HeadLen is the length of a head. It is that of a one-time code: shorter patterns cost a
	// second pass over the text.
	HeadLen = 6

	// Reach is how many bytes of an occurrence a sieve may need to see unbroken.
	Reach = maxStride + GramLen - 1

	// A pattern of HeadLen has one gram too few for minStride; see [Sieve.AddGram].
	minStride, maxStride = HeadLen - GramLen + 2, 20
)

// What the code takes for granted. Each line fails to compile unless its difference is zero.
var (
	_ = [1]int{}[GramLen-4]         // a gram is loaded as a uint32
	_ = [1]int{}[MinHidden-WordLen] // an excerpt in ASCII is loaded as a uint64

	// Without any stub but the longest, the shortest secret still has a whole head, and at most two
	// grams too few for a run. See addShortSpellings in package match.
	_ = [1]int{}[MinHidden-(MaxStub-1)-HeadLen]
)
