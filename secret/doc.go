// Package secret lets passwords and 2FA codes reach a page without reaching a log or a model.
//
// Call [NewStore], and fill the store with [Store.Set], [Store.SetTOTP] or [Store.LoadEnv]. Test steps
// and prompts then hold only placeholders such as {{secrets.PASSWORD}}. At the moment of typing,
// [Store.ExpandAt] puts in the values, and whatever comes back goes through [Store.Scrubber].
//
// For a model that drives a browser, use package [github.com/latchkey/latchkey/agent].
// Package [github.com/latchkey/latchkey/secret/vault] keeps a store in an encrypted file.
package secret
