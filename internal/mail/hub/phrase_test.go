package hub_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/mail/hub"
)

func TestContains(t *testing.T) {
	for _, tc := range []struct {
		text, phrase string
		want         bool
	}{
		{"Your Code", "your CODE", true},
		{"Straße", "STRASSE", true},
		{"ΚΩΔΙΚΌΣ", "κωδικός", true},
		{"cafe\u0301", "CAFÉ", true},
		{"café", "cafe", false},
		{"sign\r\n\tin", "sign in", true},
		{"sign\u00a0in", "sign  in", true},
		{"user 1", " user 1 ", true},
		{"user 10", "user 1 ", false},
		{"", "", true},
	} {
		assert.Equal(t, tc.want, hub.NewText(tc.text).Contains(hub.NewPhrase(tc.phrase)), "%q in %q", tc.phrase, tc.text)
	}
}
