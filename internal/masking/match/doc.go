// Package match finds the forms of secrets in a stream, and masks them.
//
// # An example
//
// The secret is "fig&heron/77", and a stream gets two writes:
//
//	POST /login pw=fig%26he
//	ron%2F77&next=home
//
// [Set.Add] has put the secret in a tree of patterns, beside its base64 and its other forms (set.go).
// It has also told the sieve each way in which those can begin: "fig&", "fig%", "ig%2" and so on
// (register.go).
//
//  1. The sieve looks at four bytes in every five of the first write. It finds nothing that it knows
//     until "fig%26he", so the scanner jumps to there (scanner.go).
//  2. A thread follows the text through the tree. It takes "fig" as written, "%26" as one of the
//     spellings of "&", and then "he" (thread.go).
//  3. The write ends with the thread still alive. The text before "fig" is settled, which means that no
//     match can begin in it any more. The stream writes "POST /login pw=" and holds back the rest
//     (stream.go).
//  4. In the second write the thread reaches the end of the pattern. The stream writes a mask, and
//     then "&next=home".
//
// Threads alone decide what matches. The sieve only saves time, and so does the automaton, which
// remembers each step of the threads so that a byte costs the same however many matches are under
// way (automaton.go). It is Aho and Corasick's, but built as the text explores it, since a pattern
// has too many spellings to build it beforehand.
//
// # Secrets that are broken up or cut short
//
//   - Had a line break followed "fig%26he", a bridge would have kept the automaton's state, and tried it
//     at each place on the next row at which the text may go on (bridge.go). After only "fig" the bridge is
//     built later, once the sieve has found the remainder (stub.go).
//   - Had a colour code stood there, a view would have read the text again without it (view.go). The same
//     goes for the zero bytes of UTF-16, and much the same for a hex dump (dump.go).
//   - Had the stream ended after "fig%26heron", those nine characters would still have been masked, as
//     an excerpt (excerpt.go).
//
// Each of these reports how far the text is settled, and the stream writes up to the least.
//
// The lengths that all this depends on, such as the four and the five above, are derived in
// ../sieve/lengths.go.
package match
