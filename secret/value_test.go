package secret_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/secret"
)

func TestValueNeverPrints(t *testing.T) {
	value := secret.New(password)
	testenv.AssertHidden(t, value, password[:6])
	assert.Equal(t, password, value.Reveal())

	doc, err := json.Marshal(value)
	require.NoError(t, err)
	assert.Equal(t, `"••••" •••• ••••`, fmt.Sprintf("%s %x %s", doc, value, value.String()))
}

func TestHintShowsFourCharactersOfALongValue(t *testing.T) {
	assert.Equal(t, "••••", secret.New("ääääääääöüß").Hint())
	assert.Equal(t, "••••äöüß", secret.New("äääääääääöüß").Hint())
}

func TestEqualComparesTheText(t *testing.T) {
	assert.True(t, secret.New("a").Equal(secret.New("a")))
	assert.False(t, secret.New("a").Equal(secret.New("A")))
	assert.True(t, secret.Value{}.Equal(secret.New("")))
}
