package secret

import (
	"maps"
	"slices"

	"github.com/latchkey/latchkey/internal/human"
)

// A Kind says what a secret's placeholder becomes.
type Kind string

// The kinds of secret.
const (
	KindText Kind = "text" // its value
	KindTOTP Kind = "totp" // the current code of its 2FA key
)

// An Info describes a secret without revealing it, for a settings page.
type Info struct {
	Name    string   `json:"name"`
	Kind    Kind     `json:"kind"`
	Hint    string   `json:"hint"`              // as by [Value.Hint]; for a 2FA key, •••• alone
	Origins []string `json:"origins,omitempty"` // of [OnlyAt], as a browser writes them; nil means anywhere
}

// List describes every secret, in the order of their names.
func (s *Store) List() []Info {
	s.mu.RLock()
	defer s.mu.RUnlock()
	infos := make([]Info, 0, len(s.entries))
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[name]
		info := Info{Name: name, Kind: KindTOTP, Hint: human.Mask, Origins: e.originTexts()}
		if e.key == nil {
			info.Kind, info.Hint = KindText, e.text.Hint()
		}
		infos = append(infos, info)
	}
	return infos
}

func (e entry) originTexts() []string {
	var texts []string
	for _, pattern := range e.origins {
		texts = append(texts, pattern.String())
	}
	return texts
}
