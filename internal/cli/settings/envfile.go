package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/human"
)

const (
	maxEnvFile = 1 << 20 // bytes; about what a process's whole environment may take
	blanks     = " \t\u00a0"
)

var (
	assignment = regexp.MustCompile(`^(?:export[ \t]+)?([\pL_][\pL\pM\pN_.-]*)[ \t]*=`)
	comment    = regexp.MustCompile(`[` + blanks + `]#`)

	// These match an escape too, so that the $ of \${NAME} starts nothing. The name is group 1, and a
	// shell's default value is group 2.
	bareSpecial   = regexp.MustCompile(`\\\$|` + reference)
	quotedSpecial = regexp.MustCompile(`\\[\\"$nr` + "`]|" + reference)

	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", `\n`, "\n", `\r`, "\r")
	escape   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")

	errComment   = errors.New("the # may start a comment or be part of the secret: put the value in quotes")
	errReference = errors.New("${…} is not expanded in a secret: write the value out, or put it in single quotes if it is meant as it stands")
	errTooLarge  = fmt.Errorf("it is over the limit of %d MiB", maxEnvFile>>20)
)

const reference = `\$\{([A-Za-z_]\w*)(:?[-+?][^}]*)?\}`

// ReadEnvFiles adds the variables of the files to this process's environment. A later file overrides an
// earlier one, and a variable that the environment already has overrides both. It returns every
// assignment, overridden or not. The variables that secrets names are read as latchkey's own secrets are.
//
// The usual dotenv libraries damage passwords: they expand $word, cut a value at #, and quote the file in
// their errors. Here a secret that could be meant in two ways is refused, and no error holds a value.
func ReadEnvFiles(paths, secrets []string) ([]Variable, error) {
	p := envParser{secrets: secrets, values: map[string]string{}}
	for _, path := range paths {
		if err := p.readFile(path); err != nil {
			return p.variables, err
		}
	}
	for name, value := range p.values {
		if _, set := os.LookupEnv(name); set {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return p.variables, fmt.Errorf("%s: %w", name, err)
		}
	}
	return p.variables, nil
}

// An envParser gathers the assignments of several files.
type envParser struct {
	secrets   []string
	variables []Variable
	values    map[string]string // the last of each name
	expanded  int               // how many bytes references have added
}

// readFile reads UTF-8, or UTF-16 with a byte order mark, with any line ends.
func (p *envParser) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(Decoded(file), maxEnvFile+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxEnvFile:
		err = errTooLarge
	case !utf8.Valid(data) || slices.Contains(data, 0):
		err = errors.New("it is not UTF-8 text: save it as UTF-8")
	default:
		err = p.parse(lineEnds.Replace(string(data)))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Decoded reads text that may start with a byte order mark, as Windows programs write it.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func (p *envParser) parse(text string) error {
	for rest := text; ; {
		if rest = strings.TrimLeftFunc(rest, human.IsBlank); rest == "" {
			return nil
		}
		if rest[0] == '#' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		v, after, err := p.cutAssignment(rest)
		if err != nil {
			return fmt.Errorf("line %d: %w", 1+strings.Count(text[:len(text)-len(rest)], "\n"), err)
		}
		p.variables, p.values[v.Name], rest = append(p.variables, v), v.Value, after
	}
}

func (p *envParser) cutAssignment(text string) (v Variable, rest string, err error) {
	match := assignment.FindStringSubmatch(text)
	if match == nil {
		return v, "", errors.New("it is not NAME=value; a value of several lines needs quotes")
	}
	v.Name, rest = match[1], text[len(match[0]):]
	if start := strings.TrimLeft(rest, blanks); strings.HasPrefix(start, `"`) || strings.HasPrefix(start, "'") {
		v.Value, rest, err = p.cutQuoted(v.Name, start)
	} else {
		v.Value, rest, err = p.cutBare(v.Name, rest)
	}
	if err != nil {
		return v, "", fmt.Errorf("%s: %w", v.Name, err)
	}
	return v, rest, nil
}

// cutBare takes the rest of the line, up to a comment and without the blanks at its ends.
func (p *envParser) cutBare(name, text string) (value, rest string, err error) {
	value, rest, _ = strings.Cut(text, "\n")
	if at := comment.FindStringIndex(value); at != nil {
		if p.isSecret(name) && !p.isRemark(name, value[:at[0]], value[at[1]:]) {
			return "", "", errComment
		}
		value = value[:at[0]]
	}
	value = strings.Trim(value, blanks)
	if strings.IndexAny(value, "“‘„") == 0 && p.isSecret(name) {
		return "", "", errors.New("the value starts with a curly quote: put it in straight quotes")
	}
	value, err = p.expand(name, value, false)
	return value, rest, err
}

// cutQuoted takes the value whose opening quote is the first byte of text. It may span lines, and in
// single quotes it is taken as it stands.
func (p *envParser) cutQuoted(name, text string) (value, rest string, err error) {
	quote, end := text[0], 1
	for ; end < len(text) && text[end] != quote; end++ {
		if quote == '"' && text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return "", "", errors.New("the quote is never closed")
	}
	value = text[1:end]
	tail, rest, _ := strings.Cut(text[end+1:], "\n")
	if strings.Trim(tail, blanks) != "" && (!comment.MatchString(tail) || strings.TrimLeft(tail, blanks)[0] != '#') {
		return "", "", errors.New("text follows the closing quote: put a value that holds quotes in the other kind")
	}
	if quote == '"' {
		value, err = p.expand(name, value, true)
	}
	return value, rest, err
}

// expand replaces each ${NAME} in the value of the named variable, and in double quotes each escape.
func (p *envParser) expand(name, value string, quoted bool) (_ string, err error) {
	special := bareSpecial
	if quoted {
		special = quotedSpecial
	}
	value = special.ReplaceAllStringFunc(value, func(text string) string {
		match := special.FindStringSubmatch(text)
		other := p.lookup(match[1])
		switch isEscape := text[0] == '\\'; {
		case isEscape && quoted:
			return unescape.Replace(text)
		case isEscape:
		case p.isSecret(name):
			err = errReference
		case match[2] != "": // only ${NAME} expands
		case p.expanded+len(other) > maxEnvFile:
			err = errTooLarge
		default:
			p.expanded += len(other)
			return other
		}
		return text
	})
	return value, err
}

func (p *envParser) lookup(name string) string {
	if value, isSet := os.LookupEnv(name); isSet {
		return value
	}
	return p.values[name]
}

// isSecret reports whether the variable is latchkey's own secret, was declared one, or is named like one.
func (p *envParser) isSecret(name string) bool {
	masked, _ := credential.OfVariable(name, "any-value-1")
	return len(masked) > 0 || p.isDeclared(name)
}

func (p *envParser) isDeclared(name string) bool {
	return isOwnCredential(name) || slices.Contains(p.secrets, name)
}

// isRemark reports whether a comment follows a value that is no secret whatever its name, as in
// "DB_PASSWORD=postgres # local" or "API_TOKEN= # fill this in".
func (p *envParser) isRemark(name, value, comment string) bool {
	masked, _ := credential.OfVariable(name, strings.Trim(value, blanks))
	return len(masked) == 0 && !p.isDeclared(name) && strings.TrimLeft(comment, blanks) != comment
}

// Line returns the assignment in a form that both [ReadEnvFiles] and a POSIX shell read.
func (v Variable) Line() string {
	if strings.Contains(v.Value, "'") {
		return fmt.Sprintf(`export %s="%s"`, v.Name, escape.Replace(v.Value))
	}
	return fmt.Sprintf("export %s='%s'", v.Name, v.Value)
}
