package hub_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/hub"
	"github.com/latchkey/latchkey/internal/mail/source"
)

const ann, bob = "ann@x.example", "bob@x.example"

func TestMatchesComeNewestFirstFromAnyDepth(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.file(ann, time.Hour)
		var want []source.Cursor
		for range 5 {
			want = slices.Insert(want, 0, f.file(ann, 0))
			f.fill(3*page, 0)
		}
		assert.Equal(t, want, all(t, f.hub.Watch(to(ann), 0)))
		assert.ElementsMatch(t, want, f.fetched("text"), "only their texts are downloaded")
		assert.NotContains(t, f.fetched("header"), source.Start, "it is outside the window")
	})
}

func TestAnnouncedMailIsServedAtOnceAndOtherMailAtTheNextLook(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		announced, polled := f.await(t.Context(), to(ann), patience), f.await(t.Context(), to(bob), patience)
		time.Sleep(time.Second)
		assert.Equal(t, outcome{cursor: f.deliver(ann), took: time.Second}, <-announced)
		assert.Equal(t, outcome{cursor: f.file(bob, 0), took: time.Second + interval}, <-polled)
	})
}

func TestWaitEndsWithAThoroughLook(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		found, missed := f.await(t.Context(), to(ann), 5*time.Second), f.await(t.Context(), to(bob), 5*time.Second)
		time.Sleep(5*time.Second - 1)
		assert.Equal(t, outcome{cursor: f.file(ann, 0), took: 5 * time.Second}, <-found)
		assert.Equal(t, outcome{took: 5 * time.Second}, <-missed)
		looks := f.asked("look")
		assert.Equal(t, source.Thorough, looks[len(looks)-1].depth)
	})
}

func TestLookThatWasUnderWayDoesNotCountForANewCaller(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.link.RoundTrip = time.Second
		f.file(ann, 0)
		f.await(t.Context(), to(bob), patience)
		resent := f.file(ann, 0)

		marked := make(chan source.Position)
		go func() {
			end, err := f.hub.End(t.Context())
			assert.NoError(t, err)
			marked <- end
		}()
		assert.Equal(t, resent, f.first(t.Context(), to(ann), patience).cursor)
		assert.Equal(t, resent+1, (<-marked).Next)
	})
}

func TestCachedMailIsServedOnlyIfItIsStillThere(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		older, newer := f.file(ann, 0), f.file(ann, 0)
		for range 3 {
			assert.Equal(t, newer, f.first(t.Context(), to(ann), 0).cursor)
		}
		f.delete(newer)
		assert.Equal(t, older, f.first(t.Context(), to(ann), 0).cursor)
		assert.Equal(t, []source.Cursor{newer, older}, f.fetched("text"))
	})
}

func TestMailThatComesWhileTheCallerJudgesGoesFirst(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		oldest := f.file(ann, 0)
		f.file(ann, 0)
		f.await(t.Context(), to(bob), patience)
		w := f.hub.Watch(to(ann), time.Second)
		_, _, err := w.Next(t.Context())
		require.NoError(t, err)
		newest := f.deliver(ann)
		time.Sleep(time.Second)
		assert.Equal(t, []source.Cursor{newest, oldest}, all(t, w))
	})
}

func TestReplacedFolderEndsOnlyTheWaitsWithAMark(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.fill(3, 0)
		mark, err := f.hub.End(t.Context())
		require.NoError(t, err)
		afterMark := to(ann)
		afterMark.Window = hub.Window{After: mark}
		marked, unmarked := f.await(t.Context(), afterMark, patience), f.await(t.Context(), to(ann), patience)

		f.replace()
		assert.Equal(t, f.deliver(ann), (<-unmarked).cursor)
		assert.ErrorIs(t, (<-marked).err, hub.ErrInvalidMark)
	})
}

func TestThousandCallersShareTheWork(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		const callers = 1000
		f.link.RoundTrip, f.link.Frugal = 50*time.Millisecond, true
		questions := 0 // asked under the hub's lock
		waiters := map[source.Cursor]*hub.Waiter{}
		for i := range callers {
			address := fmt.Sprintf("user%d@x.example", i)
			filter := to(address)
			filter.Accept = func(*hub.Mail) bool { questions++; return true }
			waiters[f.file(address, 0)] = f.hub.Watch(filter, patience)
		}
		for want, w := range waiters {
			m, _, err := w.Next(t.Context())
			require.NoError(t, err)
			require.Equal(t, want, m.Cursor)
			w.Close()
		}
		assert.Equal(t, callers, questions, "a caller who names its recipient is asked only about its own mail")
		assert.Len(t, f.fetched("header"), callers)
		assert.Len(t, f.fetched("text"), callers)
		assert.LessOrEqual(t, len(f.asked("look")), 2)
	})
}

func TestLongSearchTakesFewCallsAndHoldsUpNoOtherCaller(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.link.RoundTrip = time.Second
		f.fill(1000, 0)
		searched := make(chan []source.Cursor)
		go func() { searched <- all(t, f.hub.Watch(to("other@x.example"), 0)) }()
		time.Sleep(10 * time.Second)

		mine := f.deliver(ann)
		got := f.first(t.Context(), to(ann), 0)
		assert.Equal(t, mine, got.cursor)
		assert.LessOrEqual(t, got.took, 6*f.link.RoundTrip)
		assert.Len(t, <-searched, 1000)
		assert.Less(t, len(f.asked("text")), 1000/10)
	})
}

func TestFrugalSourceIsNotAskedMoreForNewCallersOrOthersMail(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.link.Frugal = true
		for i := range 60 {
			f.await(t.Context(), to(fmt.Sprintf("user%d@x.example", i)), time.Hour)
			f.deliver("other@x.example")
			time.Sleep(time.Second)
		}
		assert.LessOrEqual(t, len(f.asked("look")), 10)

		// A caller who has a candidate does not wait for the next look, and does not do without one.
		f.file(ann, 0)
		time.Sleep(time.Minute)
		resent, got := f.file(ann, 0), f.first(t.Context(), to(ann), patience)
		assert.Equal(t, resent, got.cursor)
		assert.Less(t, got.took, time.Second)
	})
}

func TestSourceRestsWhileNobodyWaits(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		time.Sleep(time.Hour)
		assert.Empty(t, f.asked(""))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, f.first(ctx, to(ann), patience).err, context.DeadlineExceeded)
		before := f.asked("")
		time.Sleep(9 * time.Second)
		assert.Equal(t, before, f.asked(""))
		time.Sleep(24 * time.Hour)
		assert.Equal(t, append(before, request{name: "release"}), f.asked(""))
	})
}

func TestHeadersAreForgottenOnceNobodyWantsThem(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		mine, filter := f.file(ann, 0), to(ann)
		fetchesAfter := func(pause time.Duration) int {
			time.Sleep(pause)
			assert.Equal(t, mine, f.first(t.Context(), filter, 0).cursor)
			return len(f.asked("header"))
		}
		assert.Equal(t, 1, fetchesAfter(0))
		assert.Equal(t, 1, fetchesAfter(14*time.Minute))
		assert.Equal(t, 1, fetchesAfter(14*time.Minute))
		assert.Equal(t, 2, fetchesAfter(16*time.Minute))

		// A hub that never rests forgets too, but nothing in a window that is still open.
		f.await(t.Context(), to(bob), 2*time.Hour)
		recent := f.deliver(ann)
		time.Sleep(time.Hour)
		found := f.hub.Find(filter, 2)
		require.Len(t, found, 1)
		assert.Equal(t, recent, found[0].Cursor)
	})
}

func TestSurveysReadJustBeyondTheWindow(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.file(ann, time.Hour)
		deepest, deleted := f.file(ann, time.Hour), f.file(ann, time.Hour)
		f.fill(198, time.Hour)
		f.fill(50, 0)
		f.spam = newFake()
		f.spam.file(ann, 0)
		filter := to(ann)
		require.Equal(t, outcome{}, f.first(t.Context(), filter, 0))

		require.NoError(t, f.hub.Survey(t.Context(), filter.Window))
		filter.Window = hub.Window{}
		found := f.hub.Find(filter, 5)
		assert.Len(t, found, 2)
		f.delete(deleted)
		_, err := f.hub.End(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []source.Cursor{deepest}, all(t, f.hub.Examine(found, false)))

		require.NoError(t, f.hub.SurveySpam(t.Context()))
		assert.Equal(t, []source.Cursor{1}, all(t, f.hub.Examine(f.hub.FindSpam(filter, 5), true)))
		assert.Empty(t, f.asked("text"))
	})
}

func TestCallerLeavesWhileTheSourceIsBusyWithItsCall(t *testing.T) {
	bubble(t, func(t *testing.T, f *fake) {
		f.link.RoundTrip = time.Minute
		ctx, cancel := context.WithCancel(t.Context())
		quitter, stayer := f.await(ctx, to(ann), time.Hour), f.await(t.Context(), to(bob), time.Hour)
		cancel()
		assert.Equal(t, outcome{err: context.Canceled}, <-quitter)
		assert.Equal(t, f.deliver(bob), (<-stayer).cursor)

		last := f.await(t.Context(), to(ann), time.Hour)
		go f.hub.Close()
		synctest.Wait()
		assert.Equal(t, outcome{err: hub.ErrClosed}, <-last)
		_, err := f.hub.Count(t.Context())
		assert.ErrorIs(t, err, hub.ErrClosed)
	})
}
