package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/internal/cli/settings"
)

// maxPage is as much of a page as [captcha.Detect] reads.
const maxPage = 32 << 20

type wallCommand struct {
	HTML    string  `name:"html" help:"The last page of the run; - is standard input." placeholder:"FILE"`
	HAR     string  `name:"har" help:"The run's network log." placeholder:"FILE"`
	Summary *string `help:"What the test or the agent said when it failed." placeholder:"TEXT"`
	JSON    bool    `name:"json" help:"Print the wall as JSON, or null if there is none."`
}

func (*wallCommand) Help() string {
	return `Give it whatever you have of a run that failed. For a wall, it prints whose it is and what the site's owner can do, and exits with 1. It never solves or evades one.

Example:

	latchkey wall --html last-page.html --har network.har`
}

// Validate is called by the parser.
func (c *wallCommand) Validate() error {
	if c.HTML == "" && c.HAR == "" && c.Summary == nil {
		return errors.New("give at least one of --html, --har and --summary")
	}
	return nil
}

func (c *wallCommand) Run(ctx context.Context, s *session) error {
	store, err := s.secrets() // to mask them
	if err != nil {
		return err
	}
	masker, err := agent.Start(ctx, store)
	if err != nil {
		return err
	}
	run, err := c.read()
	if err != nil {
		return err
	}
	block, blocked := masker.Wall(run)
	switch {
	case c.JSON:
		err = printJSON(block)
	case blocked:
		err = printLine(s.forPeople(block.Error()))
	default:
		err = printLine("No wall was found.")
	}
	if blocked {
		return &exitError{statusBadNews, err}
	}
	return err
}

func (c *wallCommand) read() (run captcha.Run, err error) {
	if c.Summary != nil {
		run.Summary = *c.Summary
	}
	if c.HTML != "" {
		if run.HTML, err = readFile(c.HTML, readPage); err != nil {
			return run, fmt.Errorf("--html: %w", err)
		}
	}
	if c.HAR != "" {
		if run.Network, err = readFile(c.HAR, captcha.ReadHAR); err != nil {
			return run, fmt.Errorf("--har: %w", err)
		}
	}
	return run, nil
}

func readPage(r io.Reader) (string, error) {
	page, err := io.ReadAll(io.LimitReader(settings.Decoded(r), maxPage))
	return string(page), err
}
