// Package credential knows what a credential looks like.
package credential
