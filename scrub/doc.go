// Package scrub masks secrets in text, streams, JSON, errors and logs.
//
// Call [New] with the secrets, then pass whatever a person or a model will read through the
// [Scrubber]:
//
//	s := scrub.New([]string{password})
//	out := s.Writer(os.Stdout)
//	defer out.Close()
//	cmd.Stdout, cmd.Stderr = out, out
//
// # Guarantees
//
//   - Every byte inside any occurrence of any secret is hidden. Occurrences that overlap become
//     one mask.
//   - The output does not depend on how the input is cut into writes or reads.
//   - A stream holds back only a tail that could still become a secret, so a prompt without a
//     newline shows at once.
//   - Time is linear in the text, and a stream's memory does not grow with its length.
//
// # What is masked
//
// A secret is masked as written, however short; the blanks around it are not part of it. An email address
// is masked in any letter case. A secret of several lines is masked however it is indented, and so
// is each line that gives part of it away.
//
// Unless [LiteralOnly] is given, so are the forms that encoders make of it: percent and form
// encoding, string escapes, HTML and XML entities, shell, CSV and SQL quoting and quoted-printable,
// in up to three layers; base64 at any alignment; hexadecimal; and printed lists of bytes. Forms
// short enough to occur by chance are left alone.
//
// So is a secret that a tool has broken up, by colour codes, a line break, the columns of a hex dump
// or the zero bytes of UTF-16: no eight of its characters in a row stay readable, and what stands
// between its parts is kept. So are the secret values in a secret that is a JSON, YAML or similar document.
//
// So are any eight or more characters in a row of a secret, as written or escaped for a URL or JSON,
// unless they are plain words, a run such as 12345678, an email address, a URL's host and path, or a
// JWT's header. Where they begin inside a word, up to three stay visible.
//
// A secret over 1 MiB is masked only as written. One that is compressed, encrypted, hashed or shown
// in an image is not caught.
// Masking guards against accidents, not against a program that means to leak.
package scrub
