package totp

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
)

const (
	defaultMinValidity = 3 * time.Second

	// maxMisses is how many time steps may go by with too little left before Code gives up. Waking
	// and claiming take time, so a margin just under the period may never be met.
	maxMisses = 3
)

// An Option changes how [Key.Code] picks its code. Of two options of one kind, the later counts.
type Option func(*options)

type options struct {
	minValidity time.Duration
	offset      time.Duration
	ledger      Ledger
}

// WithMinValidity sets how long a code must still be valid when it is returned. The default is three
// seconds; zero never waits. A margin as long as the key's period makes [Key.Code] fail at once.
func WithMinValidity(d time.Duration) Option {
	return func(o *options) { o.minValidity = d }
}

// WithClockOffset makes codes for a server whose clock is d ahead of this machine's, or behind it if d
// is negative. [ClockOffset] measures d. Check NTP on both machines first: that cures the cause.
func WithClockOffset(d time.Duration) Option {
	return func(o *options) { o.offset = d }
}

// WithLedger hands out each time step's code only once among all who share l; the others wait for
// the next step. Use it when the server refuses a code that it has seen. A nil l means no ledger.
func WithLedger(l Ledger) Option {
	return func(o *options) { o.ledger = l }
}

// Code returns a code to type right away. When the current one has under three seconds left (see
// [WithMinValidity]) or was already handed out (see [WithLedger]), it sleeps until the next.
// Once ctx has ended, the error matches ctx.Err().
func (k *Key) Code(ctx context.Context, opts ...Option) (Code, error) {
	if k.isZero() {
		return Code{}, fmt.Errorf("%w: the Key did not come from Parse", ErrInvalidKey)
	}
	o := options{minValidity: defaultMinValidity}
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	for misses := 0; misses < maxMisses && o.minValidity < k.period; {
		if err := ctx.Err(); err != nil {
			return Code{}, fmt.Errorf("waiting for a 2FA code: %w", err)
		}
		code := k.At(time.Now().Add(o.offset))
		code.Expires = code.Expires.Add(-o.offset)

		taken := false
		if o.ledger != nil && o.lastsLongEnough(code) {
			ours, err := k.claim(ctx, code, o)
			if err != nil {
				return Code{}, fmt.Errorf("claiming a 2FA code in the ledger: %w", errors.Join(err, ctx.Err()))
			}
			taken = !ours
			code.ValidFor = time.Until(code.Expires) // the ledger may be slow
		}
		switch {
		case taken:
			misses = 0
		case o.lastsLongEnough(code):
			return code, nil
		default:
			misses++
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(code.Expires)):
		}
	}
	return Code{}, fmt.Errorf("no 2FA code has %v left when it is ready, as the key's period is %v: lower WithMinValidity", o.minValidity, k.period)
}

func (o options) lastsLongEnough(code Code) bool {
	return code.ValidFor > 0 && code.ValidFor >= o.minValidity
}

// claim reports whether the caller is the first to ask for code.
func (k *Key) claim(ctx context.Context, code Code, o options) (bool, error) {
	stepEnd := code.Expires.Add(o.offset) // by the server's clock, and so the same for every caller
	id := hmac.New(sha256.New, k.seedBytes())
	fmt.Fprintf(id, "latchkey ledger %d %d", k.period/time.Second, stepEnd.Unix())

	// The entry outlives the code, for callers whose clock or offset is a little behind this one's.
	keepUntil := code.Expires.Add(max(o.offset, 0) + k.period)
	return o.ledger.Claim(ctx, hex.EncodeToString(id.Sum(nil)), keepUntil)
}
