// Package credential knows what a credential looks like.
//
// Its recogniser finds the credentials that nobody registered, in any text and at any offset: [Find]
// for a text in memory, [Finder] for a stream, and [Writer] for a console. What it finds gets masked
// wherever else it stands, so a false alarm spoils a report. A value is therefore taken only if its own
// form gives it away, or if its context calls it a credential and it also looks like one.
//
// The text is searched for the trigger words of table.go, and only what surrounds one is read:
//
//	{"body":"{\"refresh_token\": \"Zk3v…\"}"}
//
// Here "token" is the trigger. The scanner widens it to the name refresh_token, whose last word
// says what the value is (name.go), reads on through the escapes (read.go), and takes the value
// since it looks random (value.go).
package credential
