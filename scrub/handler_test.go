package scrub_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"testing/slogtest"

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
	lazy       func() slog.Value
	marshaling func() ([]byte, error)
)

func (f lazy) LogValue() slog.Value               { return f() }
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
		"unexported field":  {session{password}, "v={token:••••}", `"{token:••••}"`},
		"Stringer":          {&url.URL{Host: "h", User: url.UserPassword("ada", password)}, "v=//ada:••••@h", `"//ada:••••@h"`},
		"LogValuer":         {lazy(func() slog.Value { return slog.GroupValue(slog.String("pw", password)) }), "v.pw=••••", `{"pw":"••••"}`},
		"TextMarshaler":     {marshaling(func() ([]byte, error) { return []byte(password), nil }), "v=••••", `"••••"`},
		"marshaler's error": {marshaling(func() ([]byte, error) { return nil, errors.New(password) }), "v=!ERROR:••••", `"!ERROR:••••"`},
		"marshaler's panic": {marshaling(func() ([]byte, error) { panic(password) }), "v=!PANIC:••••", `"!PANIC:••••"`},
	} {
		t.Run(name, func(t *testing.T) {
			text, doc := logged(s, func(l *slog.Logger) { l.Info("m", "v", tc.value) })
			assert.Equal(t, "msg=m "+tc.text, text)
			assert.JSONEq(t, `{"msg":"m","v":`+tc.doc+"}", doc)
		})
	}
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
