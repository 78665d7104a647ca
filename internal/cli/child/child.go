// Package child runs a command as if it had been started in this process's place, but with its
// output masked.
package child

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const (
	// grace is how long output is awaited after the command has ended. A process that it left behind
	// may hold its streams open for good.
	grace = 2 * time.Second

	// pipeSize is the most that a pipe holds.
	pipeSize = 1 << 20
)

// Signals are the signals that this process has caught for its child.
type Signals chan os.Signal

// CatchSignals keeps this process alive through the signals that would end it, until Release is
// called, so that it can pass them on and tidy up afterwards.
func CatchSignals() Signals {
	signals := make(Signals, 8)
	signal.Notify(signals, caught()...)
	return signals
}

// Release gives the signals their usual effect again.
func (s Signals) Release() { signal.Stop(s) }

// Run runs cmd with this process's standard input, and passes the signals on to it. Each of its two
// streams goes through a writer from masked, which is closed at the stream's end.
//
// It returns the exit status: 128 plus the signal's number, if one ended the command. The error says
// that it could not be started, or that some of its output could not be written.
func Run(cmd *exec.Cmd, masked func(dst io.Writer) io.WriteCloser, signals Signals) (status int, err error) {
	exited := make(chan struct{})
	relayed := make(chan error, 2)
	var ends []*os.File
	for _, dst := range []*os.File{os.Stdout, os.Stderr} {
		r, w, err := standIn(dst, cmd, exited)
		if err != nil {
			return 0, err
		}
		ends = append(ends, w)
		go func() { relayed <- relay(masked(dst), r, exited) }()
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, ends[0], ends[1]
	forward := prepare(cmd)
	if err := errors.Join(cmd.Start(), ends[0].Close(), ends[1].Close()); err != nil {
		return 0, fmt.Errorf("starting the command: %w", err)
	}

	go func() {
		for {
			select {
			case sig := <-signals:
				forward(sig)
			case <-exited:
				return
			}
		}
	}()
	err = cmd.Wait()
	close(exited)
	if cmd.ProcessState == nil {
		return 0, err
	}
	return statusOf(cmd.ProcessState), errors.Join(<-relayed, <-relayed)
}

func statusOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// relay copies a stream of the command to dst, and closes both. When the reader of dst has gone, the
// command meets a broken pipe in its turn, as it would have without this process between them.
func relay(dst io.WriteCloser, src *os.File, exited <-chan struct{}) error {
	err := cmp.Or(copyUntilOverdue(dst, readChunks(src), exited), dst.Close())
	go src.Close() // on Windows, this waits for a read that is under way
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("passing on the output: %w", err)
	}
	return nil
}

// copyUntilOverdue writes the chunks to dst until they end, or the command has ended and what it left
// behind has had its time.
func copyUntilOverdue(dst io.Writer, chunks <-chan []byte, exited <-chan struct{}) error {
	for {
		select {
		case chunk, ok := <-chunks:
			if !ok {
				return nil
			}
			if _, err := dst.Write(chunk); err != nil {
				return err
			}
		case <-exited:
			return drain(dst, chunks)
		}
	}
}

// drain copies the last chunks. However slow dst is, it gets all that the command itself wrote: the time
// spent writing counts against the grace only once more has passed than the command can have left.
func drain(dst io.Writer, chunks <-chan []byte) error {
	deadline, owed := time.Now().Add(grace), 2*pipeSize // a chunk that was already read, and a full pipe
	for time.Now().Before(deadline) {
		select {
		case chunk, ok := <-chunks:
			if !ok {
				return nil
			}
			began := time.Now()
			if _, err := dst.Write(chunk); err != nil {
				return err
			}
			if owed -= len(chunk); owed > 0 {
				deadline = deadline.Add(time.Since(began))
			}
		case <-time.After(time.Until(deadline)):
		}
	}
	return nil
}

// readChunks sends what each read of r gives. A chunk is good until the next has been received.
func readChunks(r io.Reader) <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for this, next := make([]byte, pipeSize), make([]byte, pipeSize); ; this, next = next, this {
			n, err := r.Read(this)
			if err != nil {
				return
			}
			chunks <- this[:n]
		}
	}()
	return chunks
}
