package login_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/secret/vault"
)

func testKey(t testing.TB) vault.Key {
	t.Helper()
	identity, err := os.ReadFile("testdata/identity.txt")
	require.NoError(t, err)
	key, err := vault.ParseKey(string(identity))
	require.NoError(t, err)
	return key
}

func open(t testing.TB, dir string) *login.Cache {
	t.Helper()
	cache, err := login.Open(dir, testKey(t))
	require.NoError(t, err)
	return cache
}

func session(id int32) *login.State {
	state, err := login.ParseState(fmt.Appendf(nil, `{"cookies":[{"name":"sid","value":"session-%d"}]}`, id))
	if err != nil {
		panic(err)
	}
	return state
}

// A site knows only the session of its last sign-in.
type site struct {
	signIns, live atomic.Int32
	delay         time.Duration // of a sign-in
}

func (s *site) steps() login.Steps {
	return login.Steps{
		SignIn: func(context.Context) (*login.State, error) {
			time.Sleep(s.delay)
			s.live.Store(s.signIns.Add(1))
			return session(s.live.Load()), nil
		},
		Check: func(_ context.Context, state *login.State) (bool, error) {
			return string(state.Reveal()) == string(session(s.live.Load()).Reveal()), nil
		},
	}
}

// getAll has n callers ask at once, each through a Cache of its own.
func getAll(t *testing.T, dir string, n int, steps login.Steps) []error {
	t.Helper()
	errs := make([]error, n)
	var callers sync.WaitGroup
	for i := range errs {
		cache := open(t, dir)
		callers.Go(func() { _, errs[i] = cache.Get(t.Context(), "admin", steps) })
	}
	callers.Wait()
	return errs
}

func TestFiftyCallersCauseOneSignInEachTimeThatTheLoginEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, site := t.TempDir(), &site{delay: 100 * time.Millisecond}
		for _, round := range []struct {
			ended   bool
			signIns int32
		}{{false, 1}, {false, 1}, {true, 2}} {
			if round.ended {
				site.live.Store(0)
			}
			require.NoError(t, errors.Join(getAll(t, dir, 50, site.steps())...))
			assert.Equal(t, round.signIns, site.signIns.Load())
		}
	})
}

func TestAFailedSignInIsNotRepeatedByThoseWhoWaited(t *testing.T) {
	for name, tc := range map[string]struct {
		signIn func() (*login.State, error)
		cause  string
	}{
		"an error":        {func() (*login.State, error) { return nil, errors.New("wrong password") }, "wrong password"},
		"no state":        {func() (*login.State, error) { return nil, nil }, "no state"},
		"a refused login": {func() (*login.State, error) { return session(7), nil }, "did not pass the check"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, site := t.TempDir(), new(site)
				var tries atomic.Int32
				steps := site.steps()
				steps.SignIn = func(context.Context) (*login.State, error) {
					tries.Add(1)
					time.Sleep(100 * time.Millisecond)
					return tc.signIn()
				}
				for _, err := range getAll(t, dir, 20, steps) {
					assert.ErrorIs(t, err, login.ErrSignIn)
					assert.ErrorContains(t, err, tc.cause)
				}
				assert.EqualValues(t, 1, tries.Load())
				saved, err := open(t, dir).List()
				require.NoError(t, err)
				assert.Empty(t, saved)

				require.NoError(t, errors.Join(getAll(t, dir, 20, site.steps())...), "later callers try again")
				assert.EqualValues(t, 1, site.signIns.Load())
			})
		})
	}
}

func TestASignerThatStopsItsTestFailsTheWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, site := open(t, t.TempDir()), new(site)
		fatal := site.steps()
		fatal.SignIn = func(context.Context) (*login.State, error) {
			time.Sleep(time.Second)
			runtime.Goexit() // as t.Fatal does
			return nil, nil
		}
		go func() { _, _ = cache.Get(t.Context(), "admin", fatal) }()
		synctest.Wait()
		_, err := cache.Get(t.Context(), "admin", site.steps())
		assert.ErrorIs(t, err, login.ErrSignIn)
		assert.Zero(t, site.signIns.Load())
	})
}

func TestALoginThatOnlyItsSignerAcceptsIsNoReasonToSignInAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := &site{delay: 100 * time.Millisecond}
		steps := site.steps()
		steps.Check = func(context.Context, *login.State) (bool, error) { return site.live.Swap(0) != 0, nil }
		var failed int
		for _, err := range getAll(t, t.TempDir(), 10, steps) {
			if errors.Is(err, login.ErrSignIn) {
				failed++
			}
		}
		assert.Equal(t, 9, failed)
		assert.EqualValues(t, 1, site.signIns.Load())
	})
}

func TestACheckThatCannotTellHandsOutNothingAndCausesNoSignIn(t *testing.T) {
	cache, site := open(t, t.TempDir()), new(site)
	errDown := errors.New("the site is down")
	down := site.steps()
	down.Check = func(context.Context, *login.State) (bool, error) { return true, errDown }
	for range 2 {
		state, err := cache.Get(t.Context(), "admin", down)
		assert.Nil(t, state)
		assert.ErrorIs(t, err, errDown)
	}
	_, err := cache.Get(t.Context(), "admin", site.steps())
	require.NoError(t, err)
	assert.EqualValues(t, 1, site.signIns.Load())
}

func TestAContextEndsOnlyItsOwnCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, site := open(t, t.TempDir()), new(site)
		hanging := site.steps()
		hanging.SignIn = func(ctx context.Context) (*login.State, error) {
			<-ctx.Done()
			return nil, errors.New("the browser was closed")
		}
		for _, limit := range []time.Duration{2 * time.Second, time.Second} { // the signer, and a waiter
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), limit)
				defer cancel()
				_, err := cache.Get(ctx, "admin", hanging)
				assert.ErrorIs(t, err, context.DeadlineExceeded)
			}()
			synctest.Wait()
		}
		_, err := cache.Get(t.Context(), "other", site.steps())
		require.NoError(t, err, "another name does not wait")
		_, err = cache.Get(t.Context(), "admin", site.steps())
		require.NoError(t, err)
		assert.EqualValues(t, 2, site.signIns.Load())
	})
}

func TestAKilledSignerFreesTheRest(t *testing.T) {
	const variable = "LOGIN_TEST_SIGNER"
	site := new(site)
	if dir := os.Getenv(variable); dir != "" {
		steps := site.steps()
		steps.SignIn = func(context.Context) (*login.State, error) {
			fmt.Println("signing in")
			_, err := os.Stdin.Read(make([]byte, 1)) // nothing comes
			return nil, err
		}
		_, _ = open(t, dir).Get(t.Context(), "admin", steps)
		return
	}

	dir := t.TempDir()
	signer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	signer.Env = append(os.Environ(), variable+"="+dir)
	_, err := signer.StdinPipe()
	require.NoError(t, err)
	output, err := signer.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, signer.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)

	briefly, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = open(t, dir).Get(briefly, "admin", site.steps())
	require.ErrorIs(t, err, context.DeadlineExceeded, "the other process has the turn")

	require.NoError(t, signer.Process.Kill())
	_, err = open(t, dir).Get(t.Context(), "admin", site.steps())
	require.NoError(t, err)
	assert.Error(t, signer.Wait())
}

func TestGetNeedsANameAndBothSteps(t *testing.T) {
	cache, site := open(t, t.TempDir()), new(site)
	_, err := cache.Get(t.Context(), " ", site.steps())
	assert.ErrorContains(t, err, "needs a name")
	_, err = cache.Get(t.Context(), "admin", login.Steps{SignIn: site.steps().SignIn})
	assert.ErrorContains(t, err, "both steps are required")
	assert.Zero(t, site.signIns.Load())
}
