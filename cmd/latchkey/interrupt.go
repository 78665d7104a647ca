package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// watchEvery is how often a waiter looks whether it is still wanted.
const watchEvery = 100 * time.Millisecond

var (
	errCallerGone = &exitError{statusInterrupted, errors.New("stopped waiting, since the caller has gone")}
	errRunEnded   = &exitError{statusInterrupted, errors.New(`stopped waiting, since its "latchkey run" has ended`)}
)

// A signalError is the cause of a context that a signal has ended.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return "stopped by a signal (" + e.signal.String() + ")" }
func (signalError) Unwrap() error   { return context.Canceled }

// untilInterrupted returns a context that Ctrl-C or a request to stop ends, with a [signalError] as its
// cause. It is for a command that has something to tidy or to say; any other just dies of the signal.
func untilInterrupted(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case sig := <-signals:
			number, _ := sig.(syscall.Signal)
			cancel(signalError{number})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

// whileWanted is [untilInterrupted] for a wait, which also ends with its caller and with its run. The
// context's cause says which it was.
func (s *session) whileWanted(ctx context.Context) (_ context.Context, stop func()) {
	ctx, stop = untilInterrupted(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	wanted := watchedContext{ctx, func() {
		if s.callerIsGone() {
			cancel(errCallerGone)
		} else if s.folder.Ended() {
			cancel(errRunEnded)
		}
	}}
	go func() {
		for wanted.Err() == nil {
			time.Sleep(watchEvery)
		}
	}()
	return wanted, stop
}

// A watchedContext looks whether it should end each time that it is asked. Whoever asks before claiming a
// code so claims none for a caller that has just died.
type watchedContext struct {
	context.Context
	look func()
}

func (c watchedContext) Err() error {
	c.look()
	return c.Context.Err()
}
