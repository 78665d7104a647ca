package hub_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/source"
)

func TestMailThatComesDuringAnOutageIsNotMissed(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		done := f.await(t.Context(), to(ann), patience)
		f.failing("look", errDown)
		wanted := f.deliver(ann)
		f.fill(2*page, 0)
		time.Sleep(20 * time.Second)
		assert.InDelta(t, 10, len(f.asked("look")), 3, "it backs off")
		f.failing("look", nil)
		assert.Equal(t, wanted, (<-done).cursor)
	})
}

func TestLookThatIsCutShortYieldsNoOutdatedMail(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.brittle = true
		done := f.await(t.Context(), to(ann), patience)
		f.file(ann, 0)
		assert.Equal(t, outcome{cursor: f.deliver(ann)}, <-done)
	})
}

func TestLastingFailureIsTriedAsItsKindDeserves(t *testing.T) {
	for name, tc := range map[string]struct {
		err   *source.Error
		wait  time.Duration
		tries int
		took  time.Duration
	}{
		"wrong settings":            {errLogin, patience, 1, 0},
		"a missing folder":          {&source.Error{Fault: source.Missing}, patience, 1, 0},
		"each try costs a login":    {errCut, patience, 5, patience},
		"a busy server":             {&source.Error{Fault: source.Busy}, patience, 5, patience},
		"a pause within the wait":   {&source.Error{Fault: source.Busy, RetryAfter: 20 * time.Second}, patience, 2, 20 * time.Second},
		"a pause beyond the wait":   {&source.Error{Fault: source.Busy, RetryAfter: time.Minute}, patience, 1, 0},
		"a cut, with no wait":       {errCut, 0, 5, 600 * time.Millisecond},
		"a busy server and no wait": {&source.Error{Fault: source.Busy}, 0, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fake) {
				f.failing("look", tc.err)
				assert.Equal(t, outcome{err: tc.err, took: tc.took}, f.first(t.Context(), to(ann), tc.wait))
				assert.Len(t, f.asked("look"), tc.tries)
			})
		})
	}
}

func TestCallersShareTheTriesOfALastingFailure(t *testing.T) {
	for err, tries := range map[error]int{errLogin: 2, errCut: 5} {
		bubble(t, func(t *testing.T, f *fake) {
			f.failing("look", err)
			var calls []<-chan outcome
			for range 50 {
				calls = append(calls, f.await(t.Context(), to(ann), patience))
				time.Sleep(10 * time.Millisecond)
			}
			for _, done := range calls {
				assert.Equal(t, err, (<-done).err)
			}
			assert.Len(t, f.asked("look"), tries)
		})
	}
}

func TestWaitOutlivesAFolderThatItHasSeen(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		done, missing := f.await(t.Context(), to(ann), patience), &source.Error{Fault: source.Missing}
		f.failing("look", missing)
		_, err := f.hub.Count(t.Context())
		assert.Equal(t, missing, err)
		f.failing("look", nil)
		f.replace()
		assert.Equal(t, f.deliver(ann), (<-done).cursor)
	})
}

func TestMailThatCannotBeReadHoldsUpOnlyOlderMatches(t *testing.T) {
	for _, part := range []string{"header", "text"} {
		bubble(t, func(t *testing.T, f *fake) {
			f.file(ann, 0)
			f.fill(5, 0)
			damaged, bobs := f.file(ann, 0), f.file(bob, 0)
			f.intercept(func(r request) error {
				if r.name == part && slices.Contains(r.mails, damaged) {
					return errDown
				}
				return nil
			})
			err := f.first(t.Context(), to(ann), 0).err
			assert.ErrorIs(t, err, errDown)
			assert.ErrorContains(t, err, "may be the newest match could not be read")

			stuck := f.await(t.Context(), to(ann), patience)
			time.Sleep(5 * time.Second)
			assert.Equal(t, outcome{cursor: bobs}, f.first(t.Context(), to(bob), 0))
			assert.Equal(t, outcome{cursor: f.deliver(ann), took: 5 * time.Second}, <-stuck, "a resend gets past it")
		})
	}
}

func TestFailedSurveyIsNobodyElsesFailure(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		done := f.await(t.Context(), to(ann), patience)
		f.failing("spam", errLogin)
		assert.Equal(t, errLogin, f.hub.SurveySpam(t.Context()))
		assert.Len(t, f.asked("spam"), 1)
		assert.Equal(t, outcome{cursor: f.deliver(ann)}, <-done)
	})
}

func TestObstacleTellsAFailingSourceFromAnEmptyOne(t *testing.T) {
	freeze := func(name string) func(request) error {
		return func(r request) error {
			if r.name == name {
				time.Sleep(time.Minute)
			}
			return nil
		}
	}
	for name, tc := range map[string]struct {
		address string
		before  func(request) error
		want    string
	}{
		"no match":             {bob, nil, "<nil>"},
		"down":                 {ann, func(request) error { return errDown }, "down"},
		"no first look":        {bob, freeze("look"), "silent"},
		"no text of the match": {ann, freeze("text"), "silent"},
	} {
		bubble(t, func(t *testing.T, f *fake) {
			f.file(ann, 0)
			f.intercept(tc.before)
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			w := f.hub.Watch(to(tc.address), patience)
			defer w.Close()
			_, _, err := w.Next(ctx)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, tc.want, fmt.Sprint(w.Obstacle(true)), name)
		})
	}
}

// Each of several callers sends itself mail, deletes some, and knows which is its newest.
func TestRandomCallersAndFailuresNeverYieldAWrongMail(t *testing.T) {
	const callers, calls = 6, 40
	for seed := range uint64(8) {
		bubble(t, func(t *testing.T, f *fake) {
			f.link.RoundTrip, f.link.Frugal = time.Duration(seed%2)*70*time.Millisecond, seed%4 >= 2
			flaky, failures := seed >= 4, rand.New(rand.NewPCG(seed, 0))
			f.intercept(func(request) error {
				if flaky && failures.IntN(10) == 0 {
					return []error{errDown, errCut}[failures.IntN(2)]
				}
				return nil
			})
			var running sync.WaitGroup
			for i := range uint64(callers) {
				running.Go(func() {
					random, address := rand.New(rand.NewPCG(seed, i+1)), fmt.Sprintf("user%d@x.example", i)
					filter, mine, answered := to(address), []source.Cursor{0}, 0
					for range calls {
						switch n := len(mine); random.IntN(5) {
						case 0:
							mine = append(mine, f.deliver(address))
						case 1:
							mine = append(mine, f.file(address, 0))
							f.fill(random.IntN(2*page), 0)
						case 2:
							f.delete(mine[n-1])
							mine = mine[:max(n-1, 1)]
						case 3:
							time.Sleep([]time.Duration{time.Second, 11 * time.Second, 17 * time.Minute}[random.IntN(3)])
						case 4: // as after a wait in vain
							_ = f.hub.Survey(t.Context(), hub.Window{Since: time.Now()})
						}
						if got := f.first(t.Context(), filter, time.Duration(random.IntN(2))*time.Second); got.err == nil || !flaky {
							answered++
							assert.Equal(t, outcome{cursor: mine[len(mine)-1], took: got.took}, got, "seed %d", seed)
						}
					}
					assert.Greater(t, answered, calls/2, "seed %d", seed)
				})
			}
			running.Wait()
		})
	}
}
