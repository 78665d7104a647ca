package forms

import (
	"encoding/json"
	"slices"
	"strings"
)

// A document is a secret that is made of named values: JSON, or the lines of YAML, TOML, INI or a
// .env file. Some of its values are secrets on their own, and much of the rest is the same in every
// document of its kind. Any other text is a document without secrets.
type document struct {
	isJSON  bool
	secrets []string
	random  []string // its other values that look random, of which only excerpts are looked for
}

const (
	minValue   = 6  // bytes of a value that is a secret on its own; a shorter one occurs by chance
	maxNameLen = 64 // bytes of a value's name
)

func readDocument(text string) document {
	var doc document
	if (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text)) {
		doc.isJSON = true
		doc.readJSON(text)
		return doc
	}
	if isMultiline(text) {
		for line := range lines(text) {
			if name, value, ok := cutMember(line); ok {
				doc.consider(name, value)
			}
		}
	}
	return doc
}

// readJSON considers each string of a valid document, by the name that was given last. A
// json.Decoder's tokens would take several times the memory, and not tell names from values.
func (doc *document) readJSON(text string) {
	var name string
	for {
		start := strings.IndexByte(text, '"')
		if start < 0 {
			return
		}
		end := start + 1
		for ; text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		value := unquote(text[start : end+1])
		if text = strings.TrimLeft(text[end+1:], " \t\r\n"); strings.HasPrefix(text, ":") {
			name = value
		} else {
			doc.consider(name, value)
		}
	}
}

func (doc *document) consider(name, value string) {
	if value = strings.TrimSpace(value); isSecret(name, value) {
		doc.secrets = append(doc.secrets, value)
	} else if isRandom(value) {
		doc.random = append(doc.random, value)
	}
}

// isSecret reports whether a value is a secret on its own, by its name or by its looks.
func isSecret(name, value string) bool {
	if len(value) < minValue {
		return false
	}
	if l, ok := parseURL(value); ok && strings.Contains(l.userinfo, ":") || namesSecret(name, value) {
		return true
	}
	for line := range lines(value) {
		if hasRandomPart(line) {
			return true
		}
	}
	return false
}

// holdsSecret reports whether a line of the document gives one of its secrets a name.
func (doc *document) holdsSecret(line string) bool {
	name, value, ok := cutMember(line)
	return ok && len(doc.secrets) > 0 && isSecret(name, value)
}

// isFreeText reports whether a line is more than the structure around the document's values, so that
// its excerpts are secret.
func (doc *document) isFreeText(line string) bool {
	_, _, isMember := cutMember(line)
	return !doc.isJSON && (len(doc.secrets) == 0 || !isMember && (isRandom(line) || hasRandomPart(line)))
}

// isOrdinary reports whether a line of the document gives nothing away: it only opens a part, or
// its value is a plain setting.
func (doc *document) isOrdinary(line string) bool {
	name, value, ok := cutMember(line)
	switch {
	case !ok && doc.isJSON:
		value = unquote(strings.TrimSuffix(line, ",")) // an item of a list
	case !ok && strings.HasPrefix(line, "- "):
		value = unquote(line[2:])
	case !ok:
		return strings.HasPrefix(line, "[") && isWords(strings.Trim(line, "[]")) // a section
	case strings.Trim(value, "{}[]|>-") == "":
		return true
	}
	return !namesSecret(name, value) && (isWords(value) || publicLen(value) == len(value))
}

// cutMember splits a line such as `name: value`, `- name: value`, `export NAME=value` or
// `"name": "value",`.
func cutMember(line string) (name, value string, ok bool) {
	line = strings.TrimPrefix(strings.TrimPrefix(line, "- "), "export ")
	at := strings.IndexAny(line[:min(len(line), maxNameLen)], ":=")
	if at < 0 {
		return "", "", false
	}
	name, value = unquote(strings.TrimSpace(line[:at])), line[at+1:]
	switch {
	case name == "" || strings.ContainsFunc(name, func(r rune) bool { return r > '~' || !isNameByte(byte(r)) }):
		return "", "", false
	case line[at] == '=' && strings.Trim(value, "=") == "": // the padding of base64
		return "", "", false
	case line[at] == ':' && value != "" && value[0] != ' ' && line[0] != '"': // a URL, or user:password
		return "", "", false
	}
	if value = strings.TrimSpace(value); line[0] == '"' {
		value = strings.TrimSuffix(value, ",")
	}
	return name, unquote(value), true
}

func isNameByte(b byte) bool { return Plain(b) || strings.IndexByte("_-./", b) >= 0 }

// unquote returns text without the quotes around it, if it has any.
func unquote(text string) string {
	last := len(text) - 1
	if last < 1 || text[0] != text[last] || text[0] != '"' && text[0] != '\'' {
		return text
	}
	if strings.Contains(text, `\`) {
		var decoded string
		if json.Unmarshal([]byte(text), &decoded) == nil {
			return decoded
		}
	}
	return text[1:last]
}

// namesSecret reports whether name ends in a word for a secret, as client_secret does and token_uri
// does not, and value is not one of the settings that such names have too.
func namesSecret(name, value string) bool {
	switch strings.ToLower(value[:min(len(value), maxNameLen)]) {
	case "enabled", "disabled", "required", "optional", "default", "string", "true", "false", "null":
		return false
	}
	word, alone := lastWord(name)
	switch word {
	case "pass", "pwd", "pw", "pin", "passcode", "passphrase", "apikey":
		return true
	case "key":
		return !alone || !isWords(value) // on its own it mostly names an entry
	case "auth", "authorization", "cookie", "credential", "credentials":
		return !isWords(value) // words name a method
	}
	return slices.ContainsFunc([]string{"password", "passwd", "secret", "token"}, func(ending string) bool {
		return strings.HasSuffix(strings.TrimSuffix(word, "s"), ending)
	})
}

// lastWord returns the last word of a name such as api_key or apiKey, in lower case, and whether it
// is the whole name.
func lastWord(name string) (word string, whole bool) {
	start := len(name)
	for start > 0 && isLetter(name[start-1]) {
		if start--; start > 0 && isUpper(name[start]) && !isUpper(name[start-1]) {
			break
		}
	}
	return strings.ToLower(name[start:]), start == 0
}
