// Package dialguard keeps a host name that somebody else typed from reaching this machine, its
// private network or a cloud's metadata service.
package dialguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
)

// ErrRefused is matched by every refusal.
var ErrRefused = errors.New("refused to connect to an internal address")

// A Guard dials public addresses only.
type Guard struct {
	// AllowInternal admits loopback, private and link-local addresses too, but never a metadata service.
	AllowInternal bool
}

// Check judges an IP address or a name, without any look-up. A name that passes may still resolve
// to an address that does not.
func (g Guard) Check(host string) error {
	kind := nameClass(host)
	if addr, err := netip.ParseAddr(host); err == nil {
		kind = addressClass(addr)
	}
	switch {
	case kind == metadata:
		return fmt.Errorf("%w: %s is a cloud metadata service, which is never allowed; check the host", ErrRefused, host)
	case kind == internal && !g.AllowInternal:
		return fmt.Errorf("%w: %s is on this machine or a private network; "+
			"if that is meant, pass inbox.AllowInternalTargets() or set ALLOW_INTERNAL_TARGETS=true", ErrRefused, host)
	}
	return nil
}

// Dial is [net.Dialer.DialContext] with a check of each resolved address just before it is dialled,
// so that neither an odd spelling nor a changing DNS answer gets round the guard.
func (g Guard) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if err := g.checkHostPort(address); err != nil {
		return nil, err
	}
	// The dialer reports only the first address's error, which could hide a refusal.
	var refusal atomic.Pointer[error]
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		if strings.HasPrefix(resolved, ":") {
			resolved = "0.0.0.0" + resolved // an empty host means this machine
		}
		err := g.checkHostPort(resolved)
		if err != nil {
			refusal.Store(&err)
		}
		return err
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if refused := refusal.Load(); err != nil && refused != nil {
		return nil, *refused
	}
	return conn, err
}

func (g Guard) checkHostPort(address string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	return g.Check(host)
}
