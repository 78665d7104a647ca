package main

import (
	"os"
	"sync/atomic"
)

// watchCaller returns a function that reports whether the parent has died.
func watchCaller() (isGone func() bool) {
	var gone atomic.Bool
	if parent, err := os.FindProcess(os.Getppid()); err == nil {
		go func() {
			_, err := parent.Wait() // Windows lets any process be waited for
			gone.Store(err == nil)
		}()
	}
	return gone.Load
}
