package mailpit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/internal/mail/mailpit"
	"github.com/latchkey/latchkey/internal/mail/source"
	"github.com/latchkey/latchkey/internal/testkit/servers"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	m.Run()
}

func open(t *testing.T, url string) *mailpit.Mailbox {
	m, err := mailpit.New(url, mailpit.Config{Dial: new(net.Dialer).DialContext})
	require.NoError(t, err)
	t.Cleanup(func() { m.Close() })
	return m
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// top returns the IDs of the first n mails, or of all if n is negative.
func top(ctx context.Context, m *mailpit.Mailbox, n int) (ids []string, err error) {
	for entry, err := range m.List(ctx) {
		if err != nil {
			return nil, err
		}
		if ids = append(ids, entry.ID); len(ids) == n {
			break
		}
	}
	return ids, nil
}

// A model lists mail as Mailpit does, but lets a test choose the stamps.
type model struct {
	mu     sync.Mutex
	mail   []stamped // newest first
	stored int
	limits []int // of the requests so far
}

type stamped struct {
	ID      string
	Created time.Time
}

func (s *model) store(millisecond int) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored++
	m := stamped{strconv.Itoa(s.stored), time.UnixMilli(1e12 + int64(millisecond))}
	i := 0
	for i < len(s.mail) && s.mail[i].Created.After(m.Created) {
		i++
	}
	s.mail = slices.Insert(s.mail, i, m)
	return m.ID
}

func (s *model) remove(from, to int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mail = slices.Delete(s.mail, from, to)
}

func (s *model) ids() (ids []string) {
	for _, m := range s.mail {
		ids = append(ids, m.ID)
	}
	return ids
}

func (s *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	s.limits = append(s.limits, limit)
	_ = json.NewEncoder(w).Encode(struct {
		Total    int       `json:"total"`
		Messages []stamped `json:"messages"`
	}{len(s.mail), append([]stamped{}, s.mail[:min(limit, len(s.mail))]...)})
}

func filled(n int) *model {
	s := &model{}
	for i := range n {
		s.store(i / 3)
	}
	return s
}

func TestALookIsOneSmallRequest(t *testing.T) {
	for _, held := range []int{0, 30, 1000} {
		s := filled(held)
		m := open(t, serve(t, s.ServeHTTP))
		for look := range 6 {
			if look == 2 {
				s.limits = nil
			}
			if look == 4 {
				s.store(5000)
			}
			_, err := top(t.Context(), m, 16)
			require.NoError(t, err)
		}
		assert.Equal(t, []int{8, 8, 8, 8}, s.limits, "with %d mails", held)
	}
}

func TestNewMailComesFirstAndNoneIsSkipped(t *testing.T) {
	var s *model
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { s.ServeHTTP(w, r) })
	rapid.Check(t, func(r *rapid.T) {
		s = filled(rapid.SampledFrom([]int{0, 20, 100, 200}).Draw(r, "held"))
		m, now := open(t, url), 150
		defer m.Close()
		_, err := top(t.Context(), m, 1)
		require.NoError(r, err)

		for range 4 {
			var fresh []string
			late := 0 // by how much a mail's stamp may lag
			if rapid.Bool().Draw(r, "delete") {
				from := rapid.IntRange(0, len(s.mail)).Draw(r, "from")
				s.remove(from, rapid.IntRange(from, len(s.mail)).Draw(r, "to"))
			} else {
				late = 25
			}
			for range rapid.IntRange(0, 40).Draw(r, "arrivals") {
				now += rapid.IntRange(0, 1).Draw(r, "pause")
				fresh = append(fresh, s.store(now-rapid.IntRange(0, late).Draw(r, "lag")))
			}
			if len(fresh) > 0 {
				ids, err := top(t.Context(), m, len(fresh))
				require.NoError(r, err)
				require.ElementsMatch(r, fresh, ids)
			}
			_, err := top(t.Context(), m, 1)
			require.NoError(r, err)
		}
		ids, err := top(t.Context(), m, -1)
		require.NoError(r, err)
		require.Subset(r, ids, s.ids())
	})
}

func TestMailThatComesOrGoesBetweenPagesHidesNoOther(t *testing.T) {
	s := filled(900)
	want := s.ids()
	var got []string
	for entry, err := range open(t, serve(t, s.ServeHTTP)).List(t.Context()) {
		require.NoError(t, err)
		switch got = append(got, entry.ID); len(got) {
		case 50:
			s.remove(0, 40)
		case 300:
			s.store(5000)
		}
	}
	assert.Equal(t, want, got)
}

func TestTheRealProgramListsABurstInOrder(t *testing.T) {
	server := servers.StartMailpit(t, servers.MailpitOptions{})
	const mails = 120
	for i := range mails {
		require.NoError(t, server.Send(fmt.Appendf(nil, "Subject: s\r\n\r\nmail %d\r\n", i), "ann@example.com"))
	}
	m := open(t, server.URL)
	ids, err := top(t.Context(), m, -1)
	require.NoError(t, err)
	require.Len(t, ids, mails)
	for i, id := range ids {
		r, err := m.Open(t.Context(), id)
		require.NoError(t, err)
		raw, err := io.ReadAll(r)
		require.NoError(t, err)
		require.NoError(t, r.Close())
		assert.Contains(t, string(raw), fmt.Sprintf("mail %d\r\n", mails-1-i))
	}

	server.Delete(ids[0])
	_, err = m.Open(t.Context(), ids[0])
	assert.ErrorIs(t, err, fs.ErrNotExist)
	n, err := m.Count(t.Context())
	require.NoError(t, err)
	assert.Equal(t, mails-1, n)
}

func TestAProxyThatStandsInDoesNotMakeMailLookDeleted(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusBadGateway} {
		s, requests := filled(1), 0
		m := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if requests++; requests == 1 {
				s.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>Back soon</html>")
		}))
		ids, err := top(t.Context(), m, 1)
		require.NoError(t, err)
		_, err = m.Open(t.Context(), ids[0])
		assert.NotErrorIs(t, err, fs.ErrNotExist)
		assert.Equal(t, source.Passing, source.Details(err).Fault)
		assert.NotContains(t, err.Error(), "port")
	}
}

func TestAnotherServerIsNamedAsSuch(t *testing.T) {
	for body, want := range map[string]string{
		"<html>Welcome</html>":                "not a list of mail",
		"":                                    "not a list of mail",
		`{"status":"ok"}`:                     "not a list of mail",
		`{"total":1,"messages":[{"text":1}]}`: "another form",
		`[{"ID":"a@mailhog.example"}]`:        "MailHog",
	} {
		_, err := top(t.Context(), open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })), 1)
		assert.ErrorContains(t, err, "is not a Mailpit")
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, source.ErrUnreachable)
		assert.Equal(t, source.Permanent, source.Details(err).Fault)
	}
}

func TestAHostThatIsNotAllowedIsNoFailedLogin(t *testing.T) {
	_, err := top(t.Context(), open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Blocked due to disallowed Host header", http.StatusForbidden)
	})), 1)
	assert.ErrorIs(t, err, source.ErrUnreachable)
	assert.NotErrorIs(t, err, source.ErrLogin)
	assert.ErrorContains(t, err, "host name 127.0.0.1). Add that name to Mailpit's --allowed-hosts")
	assert.Equal(t, source.Permanent, source.Details(err).Fault)
}

func TestABusyServerSaysWhenToTryAgain(t *testing.T) {
	_, err := top(t.Context(), open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	})), 1)
	assert.ErrorIs(t, err, source.ErrBusy)
	assert.Equal(t, 7*time.Second, source.Details(err).RetryAfter)
}

func TestCredentialsFollowARedirectOnTheSameServerOnly(t *testing.T) {
	guarded := func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		filled(1).ServeHTTP(w, r)
	}
	other := serve(t, guarded)
	own := strings.Replace(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch first, rest, _ := strings.Cut(r.URL.RequestURI()[1:], "/"); first {
		case "here":
			http.Redirect(w, r, "/"+rest, http.StatusFound)
		case "away":
			http.Redirect(w, r, other+"/"+rest, http.StatusFound)
		case "loop":
			http.Redirect(w, r, r.URL.RequestURI(), http.StatusFound)
		default:
			guarded(w, r)
		}
	}), "//", "//ann:sesame@", 1)

	_, err := top(t.Context(), open(t, own+"/here"), 1)
	assert.NoError(t, err)
	_, err = top(t.Context(), open(t, own+"/away"), 1)
	assert.ErrorIs(t, err, source.ErrLogin)
	assert.ErrorContains(t, err, "redirect to "+other)
	_, err = top(t.Context(), open(t, own+"/loop"), 1)
	assert.ErrorContains(t, err, "is not a Mailpit (HTTP 302")
}

func TestAFrozenServerTimesOut(t *testing.T) {
	for _, sent := range []string{"", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"} {
		synctest.Test(t, func(t *testing.T) {
			m, err := mailpit.New("mailpit", mailpit.Config{Dial: func(context.Context, string, string) (net.Conn, error) {
				client, server := net.Pipe()
				go func() {
					_, _ = server.Read(make([]byte, 4096))
					_, _ = io.WriteString(server, sent)
					_, _ = io.Copy(io.Discard, server)
				}()
				return client, nil
			}})
			require.NoError(t, err)
			_, err = top(t.Context(), m, 1)
			assert.ErrorContains(t, err, "no answer in time")
			assert.NotErrorIs(t, err, context.DeadlineExceeded)
		})
	}
}
