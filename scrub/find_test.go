package scrub_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/scrub"
)

func TestFindTellsWeakSpansFromStrongOnes(t *testing.T) {
	s := scrub.New([]string{"password", "0000", "Xk4mP9vQ", "password-Zq7", "qzxkvjwq", "пароль"}, scrub.WithMask("#"))
	for text, want := range map[string][]scrub.Span{
		"nothing":          nil,
		"a password.":      {{Start: 2, End: 10, Weak: true}},
		"passwords":        {{End: 8, Weak: true}},
		"пароль":           {{End: 12, Weak: true}},
		"password-Zq7":     {{End: 12}},
		"Xk4mP9vQ 0000":    {{End: 8}, {Start: 9, End: 13, Weak: true}},
		"qzxkvjwq":         {{End: 8}},
		"#000000":          {{Start: 1, End: 5, Weak: true}, {Start: 5, End: 7, Weak: true}},
		"cGFzc3dvcmQ=":     {{End: 12, Weak: true, Encoded: true}},
		"0\x000\x000\x000": {{End: 7, Weak: true}},
	} {
		for i := range want {
			want[i].Mask = "#"
		}
		spans, _ := s.Find([]byte(text))
		assert.Equal(t, want, spans, "%q", text)
	}
}

func TestFindLeavesTheBeginningOfASecretUnsettled(t *testing.T) {
	spans, settled := scrub.New([]string{"plum-otter-42"}).Find([]byte("typing plum-ot"))
	assert.Empty(t, spans)
	assert.Equal(t, len("typing "), settled)
}
