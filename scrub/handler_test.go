package scrub_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"testing"
	"testing/slogtest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
)

func TestHandlerKeepsSlogsContract(t *testing.T) {
	var out bytes.Buffer
	slogtest.Run(t, func(*testing.T) slog.Handler {
		out.Reset()
		return scrub.New([]string{password}).Handler(slog.NewJSONHandler(&out, nil))
	}, func(t *testing.T) (record map[string]any) {
		require.NoError(t, json.Unmarshal(out.Bytes(), &record))
		return record
	})
}

// logged returns what log writes through s as text and as JSON, without the time and level.
func logged(s *scrub.Scrubber, log func(*slog.Logger)) (text, doc string) {
	opts := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
			return slog.Attr{}
		}
		return a
	}}
	var asText, asJSON strings.Builder
	log(slog.New(s.Handler(slog.NewMultiHandler(slog.NewTextHandler(&asText, opts), slog.NewJSONHandler(&asJSON, opts)))))
	return strings.TrimSpace(asText.String()), strings.TrimSpace(asJSON.String())
}

type (
	account    struct{ User, Password string }
	session    struct{ token string }
	valuer     func() slog.Value
	marshaling func() ([]byte, error)
)

func (f valuer) LogValue() slog.Value             { return f() }
func (f marshaling) MarshalText() ([]byte, error) { return f() }

func TestHandlerMasksValuesOfEveryKind(t *testing.T) {
	s := scrub.New([]string{password, "481516"})
	for name, tc := range map[string]struct {
		value     any
		text, doc string
	}{
		"string":            {"is " + password, `v="is ••••"`, `"is ••••"`},
		"number":            {481516, "v=••••", `"••••"`},
		"other number":      {42, "v=42", "42"},
		"nil":               {nil, "v=<nil>", "null"},
		"error":             {errors.New("bad " + password), `v="bad ••••"`, `"bad ••••"`},
		"bytes":             {[]byte(password), "v=••••", `"••••"`},
		"struct":            {account{"ada", password}, `v="{User:ada Password:••••}"`, `{"User":"ada","Password":"••••"}`},
		"innocent struct":   {account{"ada", "x"}, `v="{User:ada Password:x}"`, `{"User":"ada","Password":"x"}`},
		"unexported field":  {session{password}, "v={token:••••}", `{}`},
		"Stringer":          {&url.URL{Host: "h", User: url.UserPassword("ada", password)}, "v=//ada:••••@h", toJSON(&url.URL{Host: "h", User: url.User("")})},
		"LogValuer":         {valuer(func() slog.Value { return slog.GroupValue(slog.String("pw", password)) }), "v.pw=••••", `{"pw":"••••"}`},
		"TextMarshaler":     {marshaling(func() ([]byte, error) { return []byte(password), nil }), "v=••••", `"••••"`},
		"marshaler's error": {marshaling(func() ([]byte, error) { return nil, errors.New(password) }), "v=!ERROR:••••", `"!ERROR:json: error calling MarshalText for type scrub_test.marshaling: ••••"`},
		"marshaler's panic": {marshaling(func() ([]byte, error) { panic(password) }), `v="!PANIC: ••••"`, `"!PANIC: ••••"`},
	} {
		t.Run(name, func(t *testing.T) {
			text, doc := logged(s, func(l *slog.Logger) { l.Info("m", "v", tc.value) })
			assert.Equal(t, "msg=m "+tc.text, text)
			assert.JSONEq(t, `{"msg":"m","v":`+tc.doc+"}", doc)
		})
	}
}

func toJSON(v any) string {
	doc, _ := json.Marshal(v)
	return string(doc)
}

// A spy counts the calls of the methods by which a value may be printed.
type spy struct {
	Password string
	Hidden   string `json:"-"`
	calls    map[string]int
}

func (s spy) call(method string) []byte {
	s.calls[method]++
	return []byte(`"` + method + " " + s.Password + `"`)
}

type (
	stringSpy struct{ spy }
	jsonSpy   struct{ stringSpy }
	textSpy   struct{ jsonSpy }
	spyError  struct{ stringSpy }
)

func (s stringSpy) String() string             { return string(s.call("String")) }
func (s jsonSpy) MarshalJSON() ([]byte, error) { return s.call("MarshalJSON"), nil }
func (s textSpy) MarshalText() ([]byte, error) { return s.call("MarshalText"), nil }
func (s spyError) Error() string               { return string(s.call("Error")) }

func TestWrappedHandlersShowAndCallWhatTheyDoAlone(t *testing.T) {
	values := func(pw string, calls map[string]int) []any {
		s := stringSpy{spy{pw, "not for JSON", calls}}
		return []any{
			spy{Password: pw, Hidden: "not for JSON"},
			s,
			jsonSpy{s},
			textSpy{jsonSpy{s}},
			spyError{s},
			[]any{jsonSpy{s}},
			struct{ hidden, other string }{pw, "not for JSON"},
			map[string]any{"pw": pw, "f": 1.5},
			json.RawMessage(`["` + pw + `"]`),
			[]byte("bytes"), net.IPv4(192, 0, 2, 1), nil, (*url.URL)(nil), (*textSpy)(nil), (chan int)(nil), time.Unix(0, 0), time.Second,
			&slog.Source{File: "main.go", Line: 7}, slog.LevelWarn, errors.New(""),
			marshaling(func() ([]byte, error) { return nil, errors.New(pw) }), marshaling(func() ([]byte, error) { panic(pw) }),
		}
	}
	for name, newHandler := range map[string]func(io.Writer) slog.Handler{
		"JSON": func(w io.Writer) slog.Handler { return slog.NewJSONHandler(w, nil) },
		"text": func(w io.Writer) slog.Handler { return slog.NewTextHandler(w, nil) },
	} {
		for _, pw := range []string{password, "innocent"} {
			s := scrub.New([]string{password})
			log := func(wrap func(slog.Handler) slog.Handler) (string, map[string]int) {
				var out strings.Builder
				calls := make(map[string]int)
				for i, v := range values(pw, calls) {
					h := wrap(newHandler(&out)).WithAttrs([]slog.Attr{slog.Any("with", v)})
					s.Add(fmt.Sprint("a later secret ", i, out.Len()))
					record := slog.NewRecord(time.Time{}, slog.LevelInfo, "m", 0)
					record.Add("v", v)
					require.NoError(t, h.Handle(t.Context(), record))
				}
				return out.String(), calls
			}
			alone, callsAlone := log(func(h slog.Handler) slog.Handler { return h })
			wrapped, callsWrapped := log(s.Handler)
			assert.Equal(t, strings.ReplaceAll(alone, password, scrub.Mask), wrapped, name)
			assert.Equal(t, callsAlone, callsWrapped, name)
		}
	}
}

func TestAValueIsNotFormattedOutsideItsMarshalJSON(t *testing.T) {
	opts := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr { return a }}
	var out strings.Builder
	for _, h := range []slog.Handler{slog.NewJSONHandler(&out, opts), slog.NewMultiHandler(slog.NewJSONHandler(&out, nil))} {
		calls := make(map[string]int)
		v := jsonSpy{stringSpy{spy{Password: password, calls: calls}}}
		slog.New(scrub.New([]string{password}).Handler(h)).With("with", v).Info("m", "v", v)
		assert.Equal(t, map[string]int{"MarshalJSON": 2}, calls)
	}
	assert.NotContains(t, out.String(), password)
}

func TestReplaceAttrStillSeesAValuesType(t *testing.T) {
	var out strings.Builder
	s := scrub.New(nil)
	logger := slog.New(s.Handler(slog.NewJSONHandler(&out, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if _, ok := a.Value.Any().(account); ok {
				return slog.String(a.Key, "redacted")
			}
			return a
		},
	}))).With("with", account{"ada", "x"})
	s.Add(password)
	logger.Info("m", "v", account{"ada", "x"})
	assert.Contains(t, out.String(), `"with":"redacted","v":"redacted"`)
}

func TestHandlerMasksWhatOnlyJSONShows(t *testing.T) {
	_, doc := logged(scrub.New([]string{password}), func(l *slog.Logger) {
		l.Info("m", "v", []*account{{"ada", password}})
	})
	assert.JSONEq(t, `{"msg":"m","v":[{"User":"ada","Password":"••••"}]}`, doc)
}

func TestHandlerSurvivesAValueThatHoldsItself(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	var out strings.Builder
	slog.New(scrub.New(nil).Handler(slog.NewJSONHandler(&out, nil))).Info("m", "v", cycle)
	assert.Contains(t, out.String(), "cycle")
}

func TestHandlerMasksMessageKeysAndGroups(t *testing.T) {
	text, _ := logged(scrub.New([]string{password}), func(l *slog.Logger) {
		l.With("a", password).WithGroup(password).Info(password, slog.Group("g", password, 1))
		l.Debug("not enabled")
	})
	assert.Equal(t, "msg=•••• a=•••• ••••.g.••••=1", text)
}

func TestALaterSecretIsMaskedInALoggersAttributesAsTheyWere(t *testing.T) {
	s := scrub.New(nil)
	text, _ := logged(s, func(l *slog.Logger) {
		roles := map[string]string{"ada": "kiwi"}
		l = l.WithGroup("plum").With("pw", "kiwi", slog.Group("g", "roles", roles))
		roles["bob"] = "fig"
		l.Info("before")
		s.Add("kiwi", "plum")
		l.Info("after")
	})
	assert.Equal(t, "msg=before plum.pw=kiwi plum.g.roles=map[ada:kiwi]\n"+
		"msg=after ••••.pw=•••• ••••.g.roles=map[ada:••••]", text)
}

func TestPrintingALoggerShowsNoSecret(t *testing.T) {
	h := scrub.New([]string{password}).Handler(slog.DiscardHandler)
	testenv.AssertHidden(t, h.WithGroup("").WithAttrs([]slog.Attr{slog.String("pw", password)}), password)
}
