package inbox

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/latchkey/latchkey/internal/mail/dialguard"
)

// An Option configures an [Inbox]. Of two that set the same thing, the later counts.
type Option struct{ apply func(*options) }

type options struct {
	guard    dialguard.Guard
	tls      *tls.Config
	dial     func(ctx context.Context, network, addr string) (net.Conn, error)
	interval time.Duration
}

func newOptions(opts []Option) (o options) {
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	return o
}

// dialer returns the user's dial function, or else the guarded one.
func (o options) dialer() func(ctx context.Context, network, addr string) (net.Conn, error) {
	if o.dial != nil {
		return o.dial
	}
	return o.guard.Dial
}

// AllowInternalTargets lets the Inbox connect to loopback, private and link-local addresses, which
// it otherwise refuses with [ErrInternalTarget]. Cloud metadata addresses are refused even so.
func AllowInternalTargets() Option {
	return Option{func(o *options) { o.guard.AllowInternal = true }}
}

// WithTLSConfig sets the TLS configuration, to trust a private certificate for example. It is
// copied, and an empty ServerName stands for the host.
func WithTLSConfig(c *tls.Config) Option {
	return Option{func(o *options) { o.tls = c.Clone() }}
}

// WithDialer opens connections with dial, to go through a proxy for example; TLS is added on top.
// It replaces the guard against internal addresses too: where to connect is then up to dial.
func WithDialer(dial func(ctx context.Context, network, addr string) (net.Conn, error)) Option {
	return Option{func(o *options) { o.dial = dial }}
}

// WithPollInterval looks for mail at a fixed pace while anyone waits. The default, which a d of zero
// or less keeps, suits the server: often for a test server nearby, and seldom for a provider. Either way,
// mail that the server announces is read without waiting for the next look.
func WithPollInterval(d time.Duration) Option {
	return Option{func(o *options) { o.interval = d }}
}
