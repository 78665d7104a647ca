package agent

import (
	"crypto/rand"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// isNewPassword reports whether name is NEW_PASSWORD, or that with a number after it.
func isNewPassword(name string) bool {
	number, _ := strconv.Atoi(strings.TrimPrefix(name, newPasswordName+"_"))
	return name == newPasswordName || 2 <= number && number <= maxOfAKind && name == newPasswordName+"_"+strconv.Itoa(number)
}

// makePassword makes the secret of that name, if it is a new password's and there is none.
func (r *run) makePassword(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if isNewPassword(name) && !r.hasSecret(name) {
		password := strongPassword()
		_ = r.store.Set(name, password) // neither is empty
		r.gained[name] = &gain{kind: newPasswordName}
		r.hideLocked(password)
	}
}

// strongPassword returns 16 random characters, about 90 bits, that the usual rules accept: a letter first,
// every class of character, only the commonest symbols, and no character twice.
func strongPassword() string {
	const length = 16
	classes := []string{"abcdefghijkmnopqrstuvwxyz", "ABCDEFGHJKLMNPQRSTUVWXYZ", "23456789", "!@#*"}
	for {
		unused, password := strings.Join(classes, ""), ""
		for range length {
			n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(unused)))) // the system's reader does not fail
			i := n.Int64()
			password, unused = password+unused[i:i+1], unused[:i]+unused[i+1:]
		}
		lacks := func(class string) bool { return !strings.ContainsAny(password, class) }
		if unicode.IsLetter(rune(password[0])) && !slices.ContainsFunc(classes, lacks) {
			return password
		}
	}
}
