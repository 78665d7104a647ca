// Package login signs in once for a whole suite. A [Cache] keeps each login in an encrypted file that
// all goroutines and processes share:
//
//	state, err := cache.Get(ctx, "admin", login.Steps{SignIn: signIn, Check: isSignedIn})
//
// [Cache.Get] checks the saved login before it hands it out. If there is none, or it has ended, one
// caller signs in while the others wait.
//
// A [State] is Playwright's storage state, so a browser can load it as it is. For net/http it converts
// to and from a cookie jar.
//
// Two things end a login for everyone who shares it: a test that signs out, and a site that rotates
// its refresh tokens. Give such a test, or each worker, a name of its own.
package login
