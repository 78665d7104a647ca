package main

import (
	"errors"
	"strings"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/human"
)

// maxMasked is the most that "mask" reads, in bytes.
const maxMasked = 1 << 20

type maskCommand struct{}

func (*maskCommand) Help() string {
	return `It is for a credential that a test makes or reads off a page. Once it returns, the value is masked in all later output of "latchkey run", and in every cleaned file.

Example:

	printf %s "$token" | latchkey mask`
}

func (*maskCommand) Run(s *session) error {
	if !s.folder.InRun() {
		return errors.New(`nothing is masked, since this is not inside a "latchkey run"`)
	}
	value, err := readValue("Value to mask: ", maxMasked)
	if err != nil {
		return err
	}
	if strings.TrimSpace(value) == "" {
		return errors.New("standard input is empty: if the value comes from a variable, check that the variable is set")
	}
	switch scheme := human.Scheme(value); {
	case human.IsKeyURI(value):
		return s.folder.MaskKey(value)
	case scheme == "http" || scheme == "https": // a site shows a link's token in other addresses too
		return s.folder.Mask(append(credential.OfActionLink(human.Trim(value)), value)...)
	default:
		return s.folder.Mask(value)
	}
}
