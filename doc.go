// Package latchkey gets test runners and agent harnesses through real sign-ins.
// It holds no code itself. A Go test starts with
// [github.com/latchkey/latchkey/latchkeytest], which puts the rest together; each of those also
// works alone.
//
//   - [github.com/latchkey/latchkey/login] signs in once for a whole suite.
//   - [github.com/latchkey/latchkey/totp] makes authenticator codes that the server
//     accepts, and [github.com/latchkey/latchkey/totp/qr] reads their keys from QR images.
//   - [github.com/latchkey/latchkey/inbox] waits for a mail, over IMAP, from Mailpit or in a
//     folder, and finds its code or link;
//     [github.com/latchkey/latchkey/inbox/inboxtest] is a mailbox in memory.
//   - [github.com/latchkey/latchkey/captcha] names the CAPTCHA wall that stopped a run.
//     It never solves or evades one.
//   - [github.com/latchkey/latchkey/secret] keeps secrets behind placeholders until they are
//     typed, and [github.com/latchkey/latchkey/secret/vault] keeps them in an encrypted file.
//   - [github.com/latchkey/latchkey/scrub] masks secrets, encoded ones too, in any output;
//     [github.com/latchkey/latchkey/scrub/scrubtest] does so for a test's log, and
//     [github.com/latchkey/latchkey/scrub/artifact] for its traces, reports and other files.
//   - [github.com/latchkey/latchkey/agent] puts these together for one run of an agent, which
//     signs up and signs in without seeing a credential.
//
// The command [github.com/latchkey/latchkey/cmd/latchkey] offers the same to a shell, a test in
// another language or an MCP client.
//
// Whatever waits takes a context, and once that ends the error matches its Err. Everything is
// safe for concurrent use unless its documentation says otherwise. No error, panic or printed
// value holds a secret.
package latchkey
