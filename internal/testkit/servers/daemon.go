// Package servers runs real servers and applications on loopback, for as long as a test lasts.
package servers

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// Host is where every server listens.
const Host = "127.0.0.1"

// patience is how long a server may take to start on a busy machine.
const patience = 2 * time.Minute

// A TB is the part of testing.TB that this package needs.
type TB interface {
	testenv.TB
	Cleanup(func())
	TempDir() string
}

// FreePorts returns n loopback ports that nothing listens on.
func FreePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		ports[i] = l.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

// retry calls start until it succeeds, and fails the test after a few tries. Another process may take
// a port between its choice and the server's start.
func retry[Server any](t TB, name string, start func() (Server, error)) (s Server) {
	t.Helper()
	var err error
	for range 3 {
		if s, err = start(); err == nil {
			return s
		}
	}
	t.Fatal("starting ", name, ": ", err)
	return s
}

// launch starts cmd, and returns once ready succeeds. The program ends with the test, or when stop is
// called. An error includes what the program has printed.
func launch(t TB, cmd *exec.Cmd, ready func() error) (stop func(), err error) {
	output, err := os.CreateTemp("", "daemon")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	t.Cleanup(func() { os.Remove(output.Name()) })
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the output tells more
		close(exited)
	}()
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // fails if it has ended
		<-exited
	}
	t.Cleanup(stop)

	if err := await(ready, exited); err != nil {
		printed, _ := os.ReadFile(output.Name())
		return nil, fmt.Errorf("%w: %s", err, printed)
	}
	return stop, nil
}

func await(ready func() error, exited <-chan struct{}) error {
	timeout := time.After(patience)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return errors.New("it exited")
		case <-timeout:
			return err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Handshake succeeds once the server at address shows a certificate that config trusts.
func Handshake(address string, config *tls.Config) error {
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: patience}, "tcp", address, config)
	if err != nil {
		return err
	}
	return conn.Close()
}
