package main

import (
	"context"
	"errors"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

// The exit statuses besides 0.
const (
	statusBadNews = 1 // no mail, no code, a leak, a wall
	statusUsage   = 2 // wrong use or settings
	statusServer  = 3 // a server that fails

	statusInterrupted = 130 // what a shell reports after Ctrl-C
)

// An exitError ends the command with the given status. Its err is nil when all has been said.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Unwrap() error { return e.err }

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

// statusOf returns the exit status for a command's result.
func statusOf(err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	if stopped, ok := errors.AsType[signalError](err); ok {
		return 128 + int(stopped.signal)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return statusInterrupted
	case errors.Is(err, inbox.ErrNoMessage), errors.Is(err, runmail.ErrMailCame):
		return statusBadNews
	case errors.Is(err, inbox.ErrUnreachable), errors.Is(err, inbox.ErrBusy):
		return statusServer
	default:
		return statusUsage
	}
}
