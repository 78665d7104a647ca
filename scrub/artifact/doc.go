// Package artifact masks secrets in the files that a test run leaves behind: traces, reports, HARs
// and logs.
//
// [Clean] rewrites files, and [Check] only looks. Both return a [Report], which names files and
// counts, and never holds a secret:
//
//	report, err := artifact.Clean(ctx, scrubber, []string{"test-results", "playwright-report"})
//	if err != nil || report.Leaks() {
//		// Do not upload the folders.
//	}
//
// # What is searched
//
// Files are known by their content. Text is masked so that JSON and XML stay valid. Zip, gzip and tar
// archives are opened, as is base64, each inside any other. Binary files are searched as they stand,
// and never changed. [Report.Unread] lists what could not be read in full.
//
// Besides the Scrubber's secrets, the cookies, tokens and keys that are recognised in the files are
// masked, wherever else they stand in the same paths. [RegisteredOnly] turns this off.
//
// A secret that can occur by chance, one plain word or only digits, is masked only as a whole word or
// number, and never in code, styles or markup.
//
// # Guarantees
//
//   - A file with nothing to mask is not touched.
//   - A rewrite is atomic and keeps the file's mode. After a crash or an error, each file is whole:
//     either as it was, or clean.
//   - Env files, key files and logs that are still open are reported, and not replaced.
//   - Memory does not grow with the size of a file. Input past a limit is refused with [ErrLimit].
package artifact
