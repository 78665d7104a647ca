package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/latchkey/latchkey/internal/cli/settings"
)

// A duration is a flag's length of time, which is not negative.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return errors.New("give a length of time with its unit, such as 30s or 2m")
	}
	*d = duration(parsed)
	return nil
}

// refuseEmpty fails for a flag or an argument that was given as empty text. That comes from a variable
// that was not set, and --to "$ADDRESS" must not go on to match everybody's mail. The arguments of a
// command to run may be empty, and so may a flag that is a pointer.
func refuseEmpty(command *kong.Context) error {
	for _, step := range command.Path {
		value := step.Positional
		if step.Flag != nil {
			value = step.Flag.Value
		}
		if value == nil || value.Passthrough {
			continue
		}
		var texts []string
		switch given := value.Target.Interface().(type) {
		case string:
			texts = []string{given}
		case []string:
			texts = given
		}
		if slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
			return fmt.Errorf("%s is empty: if it comes from a variable, check that the variable is set", value.ShortSummary())
		}
	}
	return nil
}

// usageError points to the help of the command that was misused. It leaves out a stray argument,
// which may be a secret that someone tried to pass.
func usageError(root *kong.Node, err error) error {
	command := root
	if parseErr, ok := errors.AsType[*kong.ParseError](err); ok && parseErr.Context != nil {
		command = cmp.Or(parseErr.Context.Selected(), root)
	}
	text := err.Error()
	stray := strings.HasPrefix(text, "unexpected argument")
	_, guess, guessed := strings.Cut(text, ", did you mean")
	switch {
	case stray && guessed:
		text = "unknown command, did you mean" + guess
	case len(command.Children) > 0 && (stray || strings.HasPrefix(text, "expected one of")):
		var names []string
		for _, child := range command.Children {
			if !child.Hidden {
				names = append(names, child.Name)
			}
		}
		text = "give one of the commands " + strings.Join(names, ", ")
	case stray:
		text = "unexpected argument, not shown in case it is a secret; a secret is never an argument"
	}
	return fmt.Errorf("%s\nSee \"%s --help\"", text, command.FullPath())
}

// readFile returns what read makes of the file that an argument names, where "-" is standard input.
func readFile[T any](path string, read func(io.Reader) (T, error)) (result T, err error) {
	if path == "-" {
		return read(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	return read(file)
}

// readValue asks for a secret on a terminal. Otherwise it reads up to limit bytes of standard input,
// without the last line end that an editor or echo adds.
func readValue(prompt string, limit int) (string, error) {
	if isTerminal(os.Stdin) {
		return ask(prompt)
	}
	data, err := io.ReadAll(io.LimitReader(settings.Decoded(os.Stdin), int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("the value is over the limit of %d KiB", limit>>10)
	}
	value, ok := strings.CutSuffix(string(data), "\r\n")
	if !ok {
		value = strings.TrimSuffix(value, "\n")
	}
	return value, nil
}

// afterDashes returns another command's words without the "--" that the parser leaves before them.
func afterDashes(words []string) []string {
	if len(words) > 0 && words[0] == "--" {
		return words[1:]
	}
	return words
}
