//go:build unix

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// watchCaller returns a function that reports whether nobody is left to take the answer: the parent has
// died or, with a shell between the two, the reader of standard output.
func watchCaller() (isGone func() bool) {
	parent := os.Getppid()
	return func() bool {
		output := []unix.PollFd{{Fd: int32(unix.Stdout)}}
		_, _ = unix.Poll(output, 0) // a failure reports no event
		return os.Getppid() != parent || output[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	}
}
