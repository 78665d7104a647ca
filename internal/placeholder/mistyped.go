package placeholder

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	name   = `[\pL\pN\pM_.-]+`
	opener = `(?:[{｛]|%7B|\[\[|<)`
	closer = `(?:[}｝]|%7D|\]\]|>)`
)

// attempt matches what can only be meant as a placeholder, whatever the name in it.
var attempt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` +
		`(?:\{\{|%7B%7B)` + blanks + `secrets?(?:[^\pL{}][^{}]{0,80}\}*|\}+|$)|` + // {{secret.X}}, {{secrets['X']}}
		opener + `+` + blanks + `secrets?[.:/]` + name + blanks + closer + `+|` + // {secrets.X}, [[secrets.X]]
		`secrets?\.` + name + blanks + `\}\}|<secret>[^<]{1,80}</secret>|` + // secrets.X}}, <secret>X</secret>
		opener + `+` + blanks + `e?mail` + blanks + `[.:_ ]?` + blanks + `(?:code|link)[\w-]*` + blanks + closer + `*|` + // {{email.code}}
		`\{\{` + blanks + `['".]?s[ecrts]*c[ecrts]{2,}\.[^{}]{0,80}\}*|` + // {{screts.X}}
		`(?-i:\{\{` + blanks + `(?:e?mail|inbox)\.[A-Z][A-Z\d_]+` + blanks + `\}\})|` + // {{mail.OTP}}
		`\bmail\.(?:CODE|LINK)_\d+`)
})

// inText matches what is meant as a placeholder if the name in it is a known one, letter for letter.
var inText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{` + blanks + `(?:\w*[.:])?(` + name + `)` + blanks + `\}\}|` + // {{X}}, {{env.X}}
		`\b(?i:secrets?)\.(` + name + `)`) // secrets.X
})

// wholeText matches a text that is nothing but a name, marked as some language marks a variable:
// {{x}}, ${X}, $X, %X%, <X>, [X], secrets.x. The name may be a known one in any letter case.
var wholeText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:[$#%<\[{]+` + blanks + `(?:(?:env|vault|credentials?|inbox)[.:]|\w*SECRET_)?|secrets?\.)` +
		`(` + name + `)` + blanks + `[%>\]}]*$`)
})

// usualNames are those that a model makes up, or uses before it has been given them.
var usualNames = []string{"CODE", "LINK", "OTP", "TOTP", "NEW_TOTP", "PASSWORD"}

// Mistyped returns the first piece of text that looks like a placeholder and is not well formed.
// Text for a template of the site's own, such as {{user.name}}, does not.
func Mistyped(text string, known []Placeholder) (string, bool) {
	text = strings.TrimSpace(text)
	if found, ok := withStrayMark(text); ok {
		return found, true
	}
	rest := wellFormed().ReplaceAllLiteralString(text, "\x00")
	if found := attempt().FindString(rest); found != "" {
		return found, true
	}
	var names []string
	for _, p := range known {
		names = append(names, p.Name)
	}
	for _, match := range inText().FindAllStringSubmatch(rest, -1) {
		if slices.Contains(names, strings.TrimRight(match[1]+match[2], ".")) {
			return match[0], true
		}
	}
	if match := wholeText().FindStringSubmatch(text); match != nil {
		if strings.HasPrefix(text, "{{") {
			names = append(names, usualNames...)
		}
		isHashtag := text == "#"+match[1]
		if !isHashtag && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, match[1]) }) {
			return text, true
		}
	}
	return "", false
}

// withStrayMark returns a well-formed placeholder with the marks around it that would be typed with its
// value, as in ${{secrets.X}}, {{secrets.X}}} or a text that is only `{{secrets.X}}`.
func withStrayMark(text string) (string, bool) {
	for _, at := range wellFormed().FindAllStringIndex(text, -1) {
		before, after := text[:at[0]], text[at[1]:]
		switch {
		case strings.HasSuffix(before, "$"), strings.HasSuffix(before, "{"):
			return text[at[0]-1 : at[1]], true
		case before == "" && after == "}", before == after && slices.Contains([]string{"`", `"`, "'"}, before):
			return text, true
		}
	}
	return "", false
}
