package testenv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

type failures int

func (f *failures) Errorf(string, ...any) { *f++ }

// A guarded text hides behind a String method, which fmt cannot call on an unexported field.
type guarded struct{ text string }

func (guarded) String() string { return "hidden" }

func TestOnlyAClosureHidesASecret(t *testing.T) {
	var leaky, tight failures
	testenv.AssertHidden(&leaky, guarded{"walnut"}, "walnut")
	testenv.AssertHidden(&tight, func() string { return "walnut" }, "walnut")
	assert.Positive(t, leaky)
	assert.Zero(t, tight)
}
