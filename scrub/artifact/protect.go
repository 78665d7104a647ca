package artifact

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sourceName matches the names of the files in which people keep secrets. One may be the only copy.
var sourceName = regexp.MustCompile(`(?i)(?:^\.env(?:$|rc$|[._-])|\.env(?:\.(?:local|json|dev|test|ci|prod)\w*)?$|^\.(?:dev\.vars|netrc|npmrc|pypirc|pgpass|git-credentials)$` +
	`|\.(?:pem|key|p12|pfx|jks|ppk)$|^id_(?:rsa|ecdsa|ed25519)$)`)

func hasSourceName(path string) bool { return sourceName.MatchString(filepath.Base(path)) }

// keyStart matches the beginning of a key file of any name: an age identity, a private key in PEM, or
// a service account.
var keyStart = regexp.MustCompile(`^(?:(?:#.*)?\r?\n)*(?:AGE-(?:SECRET-KEY|PLUGIN)-|-----BEGIN [A-Z ]*PRIVATE KEY|\{\s*"type": ?"service_account")`)

// isProtected reports whether f must never be rewritten: it is an env file or a key file, lies in
// Git's own folder, or was named with [Protect].
func (j *job) isProtected(f *file) bool {
	if hasSourceName(f.name) || hasSourceName(f.path) || slices.Contains(strings.Split(filepath.ToSlash(f.path), "/"), ".git") {
		return true
	}
	for _, path := range j.protected {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, f.info) {
			return true
		}
	}
	content, err := os.Open(f.path)
	if err != nil {
		return false // the search fails too
	}
	defer content.Close()
	head, _ := io.ReadAll(transform.NewReader(io.LimitReader(content, sniffLen), unicode.BOMOverride(transform.Nop)))
	return keyStart.Match(trimStart(head)) && filepath.Ext(f.path) != ".log"
}
