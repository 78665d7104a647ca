package login

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/human"
)

const maxState = 32 << 20 // bytes

// A State is what a browser holds once it is signed in: cookies, local storage and whatever else
// Playwright's storage state has. It never changes, and it prints, logs and marshals as ••••. The zero
// State is signed in nowhere.
type State struct {
	text func() string // no printer can look into a closure
}

// ParseState reads Playwright's storage state, of up to 32 MiB. Members that it does not know are kept.
// The error never quotes the text.
func ParseState(storageState []byte) (*State, error) {
	if len(storageState) > maxState {
		return nil, fmt.Errorf("the storage state is over the limit of %d MiB", maxState>>20)
	}
	storageState = bytes.TrimFunc(storageState, human.IsBlank)
	switch {
	case len(storageState) == 0:
		return nil, errors.New("the storage state is empty")
	case !utf8.Valid(storageState):
		return nil, errors.New("the storage state is not UTF-8")
	case !json.Valid(storageState):
		return nil, errors.New("the storage state is not JSON: it is cut short, or has other text around it")
	}
	var shape struct {
		Cookies []cookie
		Origins []struct{ Origin string }
	}
	if json.Unmarshal(storageState, &shape) != nil || shape.Cookies == nil && shape.Origins == nil {
		return nil, errors.New(`this JSON is not a storage state, which is an object with the lists "cookies" and "origins"`)
	}
	return newState(storageState), nil
}

func newState(storageState []byte) *State {
	text := string(storageState)
	return &State{text: func() string { return text }}
}

// Reveal returns the state as Playwright's JSON.
func (s *State) Reveal() []byte {
	if s == nil || s.text == nil {
		return []byte(`{"cookies":[],"origins":[]}`)
	}
	return []byte(s.text())
}

// String returns ••••.
func (State) String() string { return human.Mask }

// Format prints •••• under every verb.
func (State) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, human.Mask) }

// MarshalText returns ••••.
func (State) MarshalText() ([]byte, error) { return []byte(human.Mask), nil }
