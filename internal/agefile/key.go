package agefile

import (
	"errors"
	"fmt"
	"strings"

	"filippo.io/age"

	"github.com/latchkey/latchkey/internal/human"
)

// A Key encrypts and decrypts a file. A vault.Key converts to one.
type Key struct {
	open func() (keyPair, error) // no printer can look into a closure
}

type keyPair struct {
	recipient  age.Recipient
	identities []age.Identity
}

// Passphrase returns the Key for p, taken byte for byte.
func Passphrase(p string) Key {
	return Key{open: func() (keyPair, error) {
		recipient, err := age.NewScryptRecipient(p)
		if err != nil {
			return keyPair{}, err
		}
		identity, err := age.NewScryptIdentity(p)
		return keyPair{recipient: recipient, identities: []age.Identity{identity}}, err
	}}
}

// ParseKey reads one or more age identities, as pasted. The error never quotes the text.
func ParseKey(ageIdentity string) (Key, error) {
	var lines []string
	for line := range strings.Lines(ageIdentity) {
		lines = append(lines, strings.ToUpper(human.Trim(line)))
	}
	identities, err := age.ParseIdentities(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		if strings.HasPrefix(human.Trim(ageIdentity), "age1") {
			return Key{}, errors.New("this is an age public key, and a vault needs the identity, which starts with AGE-SECRET-KEY-")
		}
		return Key{}, errors.New("this is not a whole age identity, which starts with AGE-SECRET-KEY-; age-keygen makes one")
	}

	pair := keyPair{identities: identities}
	switch first := identities[0].(type) {
	case *age.X25519Identity:
		pair.recipient = first.Recipient()
	case *age.HybridIdentity:
		pair.recipient = first.Recipient()
	default:
		return Key{}, fmt.Errorf("age identities of type %T are not supported", first)
	}
	return Key{open: func() (keyPair, error) { return pair, nil }}, nil
}

func (k Key) pair() (keyPair, error) {
	if k.open == nil {
		return keyPair{}, errors.New("no key was given: use vault.Passphrase or vault.ParseKey")
	}
	return k.open()
}

// Check returns an error for a key that can encrypt nothing.
func (k Key) Check() error {
	_, err := k.pair()
	return err
}
