package settings

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/human"
)

// The variables that unlock a vault.
const (
	VaultKey        = "LATCHKEY_VAULT_KEY"
	VaultPassphrase = "LATCHKEY_VAULT_PASSPHRASE"
)

// Ledger is the variable that stands in for the --ledger flag.
const Ledger = "LATCHKEY_LEDGER"

// IsMailbox reports whether the variable is one of those that inbox.FromEnv reads.
func IsMailbox(name string) bool {
	return strings.HasPrefix(name, "IMAP_") || strings.HasPrefix(name, "INBOX_") || name == "ALLOW_INTERNAL_TARGETS"
}

// IsOurs reports whether the variable configures the command: a secret, its origins, the vault's key
// or the mailbox. A child that must not know the secrets gets none of these.
func IsOurs(name string) bool {
	return strings.HasPrefix(name, "LATCHKEY_") || IsMailbox(name)
}

// A Variable is one assignment.
type Variable struct{ Name, Value string }

// Environment returns this process's variables.
func Environment() []Variable {
	var all []Variable
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		all = append(all, Variable{name, value})
	}
	return all
}

// Credentials is [CredentialsIn] this process's environment.
func Credentials() []string { return CredentialsIn(Environment()) }

// CredentialsIn returns the credentials in latchkey's own variables: the secrets, the vault's key, and the
// mailbox's password and tokens.
func CredentialsIn(variables []Variable) []string {
	var all []string
	for _, v := range variables {
		all = append(all, ownCredentials(v.Name, v.Value)...)
	}
	return all
}

// Named returns the credentials in all other variables, such as DB_PASSWORD. It also returns the
// variables whose password is too plain to be masked, each once.
func Named(variables []Variable) (values, passedOver []string) {
	for _, v := range variables {
		if isOwnCredential(v.Name) {
			continue
		}
		found, isPlain := credential.OfVariable(v.Name, v.Value)
		if values = append(values, found...); isPlain && !slices.Contains(passedOver, v.Name) {
			passedOver = append(passedOver, v.Name)
		}
	}
	return values, passedOver
}

func isOwnCredential(name string) bool {
	return strings.HasPrefix(name, SecretPrefix) || name == VaultKey || name == VaultPassphrase || IsMailbox(name) && isCredentialName(name)
}

// ownCredentials returns what must be masked of a variable's value.
func ownCredentials(name, value string) []string {
	switch {
	case value == "":
		return nil
	case name == "INBOX_MAILPIT_URL":
		return urlPassword(human.Trim(value))
	case IsMailbox(name) && isCredentialName(name):
		// The inbox logs in without the quotes and blanks that a password was pasted with.
		bare := human.Trim(value)
		return []string{value, bare, strings.Join(strings.Fields(bare), "")}
	case isOwnCredential(name):
		return []string{value}
	}
	return nil
}

func isCredentialName(name string) bool {
	return strings.HasSuffix(name, "_PASSWORD") || strings.HasSuffix(name, "_SECRET") || strings.HasSuffix(name, "_TOKEN")
}

// urlPassword returns the password in a URL, as written and decoded. It does not parse the URL,
// which a password with # or / in it makes invalid.
func urlPassword(address string) []string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	at := strings.LastIndex(address, "@")
	if at < 0 {
		return nil
	}
	_, written, _ := strings.Cut(address[:at], ":")
	decoded, _ := url.PathUnescape(written) // empty, and so ignored, if it is not encoded
	return []string{written, decoded}
}
