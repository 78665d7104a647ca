// Package agent lets a model sign up and sign in without ever seeing a credential.
//
// A [Run] stands between the model and the browser. The model knows only placeholders:
//
//	{{secrets.PASSWORD}}             a secret of the store; for a 2FA key, its current code
//	{{secrets.NEW_PASSWORD}}         a strong password, made for a sign-up or a reset
//	{{secrets.NEW_TOTP}}             the code of a key that a page has shown
//	{{secrets.RECOVERY_CODE_1}}      a recovery code that a page has shown
//	{{secrets.TEMPORARY_PASSWORD}}   a password that came by mail
//	{{mail.CODE_1}}                  a code that came by mail
//	{{mail.LINK_1}}                  a link that came by mail
//
// A harness calls [Start] with [WithSites], gives the model [Run.Instructions] and [Run.Tools], and then passes
//
//   - text to type through [Run.Type],
//   - an address to open through [Run.Open], and
//   - whatever the browser answers, errors included, through [Run.Show].
//
// It keeps the model's own arguments in the transcript, and never what Type and Open return.
// [Run.Needs] says what kind of field a text asks for, [Run.Exposes] whether a screenshot would show
// a credential, and [Run.Wall] whether a CAPTCHA stands in the way.
//
// The package depends on no model's SDK. For a client of the Model Context Protocol, the command
// "latchkey mcp" does all of the above.
//
// The guard is against a page's or a mail's text that talks a well-behaved model into something, and
// against frames of other origins. A tool that runs the model's own script can read a typed password
// back in any disguise, so offer none.
package agent
