package scrub_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
)

func TestErrorMasksItsTextAndKeepsItsCause(t *testing.T) {
	s := scrub.New([]string{password})
	cause := &fs.PathError{Op: "open", Path: password, Err: fs.ErrPermission}
	err := s.Error(fmt.Errorf("sign in: %w", cause))

	assert.EqualError(t, err, "sign in: open ••••: permission denied")
	assert.ErrorIs(t, err, fs.ErrPermission)
	assert.NotErrorIs(t, err, fs.ErrNotExist)
	found, _ := errors.AsType[*fs.PathError](err)
	assert.Same(t, cause, found)
	assert.NoError(t, errors.Unwrap(err))
	testenv.AssertHidden(t, err, password)

	s.Add("sign in")
	doc, marshalErr := json.Marshal(err)
	require.NoError(t, marshalErr)
	assert.JSONEq(t, `"••••: open ••••: permission denied"`, string(doc))
}

func TestErrorOfNilIsNil(t *testing.T) {
	assert.NoError(t, scrub.New(nil).Error(nil))
}
