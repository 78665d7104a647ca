// Package placeholder is the grammar of placeholders: it writes them, finds and fills them in a text,
// and knows a model's failed attempts at one.
package placeholder

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A Kind is what a placeholder stands for.
type Kind int

// The kinds of placeholder.
const (
	Secret Kind = iota // {{secrets.NAME}}
	Code               // {{mail.CODE_1}}
	Link               // {{mail.LINK_1}}
)

// A Placeholder stands for a value that the model must not see.
type Placeholder struct {
	Kind    Kind
	Name    string // what follows the dot
	Written string // as [Find] found it, with any blanks inside the braces
}

// OfSecret returns the placeholder of a secret.
func OfSecret(name string) Placeholder { return Placeholder{Kind: Secret, Name: name} }

// Numbered returns the placeholder of the nth emailed code or link.
func Numbered(kind Kind, n int) Placeholder {
	if kind == Code {
		return Placeholder{Kind: kind, Name: fmt.Sprint("CODE_", n)}
	}
	return Placeholder{Kind: kind, Name: fmt.Sprint("LINK_", n)}
}

// String returns the placeholder as a model should write it.
func (p Placeholder) String() string {
	if p.Kind == Secret {
		return "{{secrets." + p.Name + "}}"
	}
	return "{{mail." + p.Name + "}}"
}

const blanks = `[\s\p{Zs}]*`

// wellFormed takes any name for a secret, so that a mistyped one is an error and is not typed into a page.
var wellFormed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{` + blanks + `(?:` +
		`secrets` + blanks + `\.` + blanks + `([^{}\s\p{Zs}][^{}]*?)|` +
		`mail` + blanks + `\.` + blanks + `((?:CODE|LINK)_\d+)` +
		`)` + blanks + `\}\}`)
})

// Find returns the well-formed placeholders in text, whether or not they stand for anything.
func Find(text string) []Placeholder {
	if !strings.Contains(text, "{{") {
		return nil
	}
	var found []Placeholder
	for _, match := range wellFormed().FindAllStringSubmatch(text, -1) {
		p := Placeholder{Kind: Secret, Name: match[1] + match[2], Written: match[0]}
		switch {
		case strings.HasPrefix(match[2], "CODE"):
			p.Kind = Code
		case strings.HasPrefix(match[2], "LINK"):
			p.Kind = Link
		}
		found = append(found, p)
	}
	return found
}

// Fill replaces each placeholder in text by its value, and leaves one that has none. The keys of
// values are as [Placeholder.String] writes them. A value is never searched for placeholders.
func Fill(text string, values map[string]string) string {
	return wellFormed().ReplaceAllStringFunc(text, func(written string) string {
		if value, ok := values[Find(written)[0].String()]; ok {
			return value
		}
		return written
	})
}
