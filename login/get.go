package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/runfolder"
)

// ErrSignIn reports a sign-in that failed, or whose new login failed its check. The callers that were
// waiting for that sign-in get it too.
var ErrSignIn = errors.New("the sign-in failed")

var errFreshLoginRefused = errors.New("its new login did not pass the check: the sign-in stops too early, " +
	"the check is wrong, or a test has signed out")

// Steps say how to make a login, and how to tell whether it still works. Both are required, and both run
// on the goroutine that calls [Cache.Get], with its context.
type Steps struct {
	// SignIn signs in from nothing, and returns the state that results.
	SignIn func(context.Context) (*State, error)

	// Check reports whether the site takes the state as signed in. Ask the site: a cookie's expiry proves
	// nothing. An error means that it could not tell, and causes no sign-in.
	Check func(context.Context, *State) (bool, error)
}

// Get returns the named login, once steps.Check has passed it. If none is saved, its file is damaged or
// has another key, or it fails the check, one caller signs in while all others wait. If that caller is
// killed or its context ends, the next takes over.
//
// A call causes at most one sign-in. When that fails, so do the calls that waited for it, with
// [ErrSignIn]; a later call tries again. If ctx ends first, the error matches ctx.Err().
//
// Under "latchkey run", the state's cookies and tokens are masked from before the check on.
func (c *Cache) Get(ctx context.Context, name string, steps Steps) (*State, error) {
	state, err := c.get(ctx, name, steps)
	if err == nil {
		return state, nil
	}
	if ended := ctx.Err(); ended != nil && !errors.Is(err, ended) {
		err = fmt.Errorf("%w: %w", ended, err)
	}
	return nil, fmt.Errorf("login %q: %w", name, err)
}

func (c *Cache) get(ctx context.Context, name string, steps Steps) (*State, error) {
	if steps.SignIn == nil || steps.Check == nil {
		return nil, errors.New("both steps are required: SignIn and Check")
	}
	if err := errors.Join(checkName(name), ctx.Err()); err != nil {
		return nil, err
	}
	atStart, err := c.read(c.path(name))
	if err != nil {
		return nil, err
	}

	// Checks run outside the lock, and so side by side. A further round comes only when another caller has
	// saved a state in the meantime.
	for saved := atStart; ; {
		if saved.State != "" {
			state := newState([]byte(saved.State))
			if good, err := check(ctx, steps, state); good || err != nil {
				return state, err
			}
			if saved.SignIn != atStart.SignIn {
				return nil, fmt.Errorf("%w: %w", ErrSignIn, errFreshLoginRefused)
			}
		}

		var fresh *State
		err := c.locked(ctx, name, func() error {
			ended := saved
			if saved, err = c.read(c.path(name)); err != nil {
				return err
			}
			switch {
			case saved.Failure.SignIn != "" && saved.Failure != atStart.Failure:
				return fmt.Errorf("%w for another caller: %s", ErrSignIn, saved.Failure.Cause)
			case saved.State == "" || saved.State == ended.State && saved.SignIn == ended.SignIn:
				fresh, err = c.signIn(ctx, name, steps, saved)
			}
			return err
		})
		if fresh != nil || err != nil {
			return fresh, err
		}
	}
}

// signIn makes, checks and saves a login in place of old, or leaves word of its failure for the callers
// that wait. The caller holds the lock.
func (c *Cache) signIn(ctx context.Context, name string, steps Steps, old record) (_ *State, err error) {
	failed := errors.New("it stopped its test, or panicked") // unless a step returns
	defer func() {
		if failed != nil && ctx.Err() == nil {
			old.Failure = failure{SignIn: rand.Text(), Cause: failed.Error()}
			err = errors.Join(fmt.Errorf("%w: %w", ErrSignIn, failed), c.write(name, old))
		}
	}()

	state, err := steps.SignIn(ctx)
	if err == nil && state == nil {
		err = errors.New("SignIn returned no state")
	}
	if err != nil {
		failed = err
		return nil, err
	}
	good, checkErr := check(ctx, steps, state)
	if !good && checkErr == nil {
		failed = errFreshLoginRefused
		return nil, failed
	}

	// A login that could not be checked is saved too, which spares the next caller a sign-in. And one that
	// cannot be saved is a failure, or each waiter would sign in to learn the same.
	if failed = c.write(name, record{State: string(state.Reveal()), SignIn: rand.Text(), Saved: time.Now()}); failed != nil {
		return nil, failed
	}
	return state, checkErr
}

// check runs steps.Check, once the run above this process, if any, knows what to mask.
func check(ctx context.Context, steps Steps, state *State) (good bool, err error) {
	run, err := runfolder.Current()
	if err == nil && run.InRun() {
		err = run.Mask(credential.Values(string(state.Reveal()))...)
	}
	if err != nil {
		return false, err
	}
	if good, err = steps.Check(ctx, state); err != nil {
		return false, fmt.Errorf("checking it: %w", err)
	}
	return good, nil
}
