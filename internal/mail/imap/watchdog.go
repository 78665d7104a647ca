package imap

import (
	"sync"
	"time"
)

// longestCommand ends a command whose server keeps talking but never finishes.
const longestCommand = 5 * time.Minute

// A watchdog cuts a connection whose server owes an answer and stays silent. That is the only way
// to end a command: imapclient takes no context.
type watchdog struct {
	cut func()

	mu       sync.Mutex
	timer    *time.Timer // nil between commands
	patience time.Duration
	deadline time.Time
	expired  bool
}

// guard runs command, and cuts the connection if patience passes without a call of progress.
func (d *watchdog) guard(patience time.Duration, command func() error) error {
	d.mu.Lock()
	d.patience, d.deadline = patience, time.Now().Add(longestCommand)
	d.timer = time.AfterFunc(patience, d.fire)
	d.mu.Unlock()

	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.timer.Stop()
		d.timer = nil
	}()
	return command()
}

func (d *watchdog) progress() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil && !d.expired {
		d.timer.Reset(min(d.patience, time.Until(d.deadline)))
	}
}

func (d *watchdog) fire() {
	d.mu.Lock()
	d.expired = true
	d.mu.Unlock()
	d.cut()
}

func (d *watchdog) fired() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.expired
}
