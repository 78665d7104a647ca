package runfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A Kind says how a run came to know a credential.
type Kind string

// The kinds of credential.
const (
	Secret     Kind = "secret"     // registered, declared or handed out
	Key        Kind = "key"        // a 2FA key, which has several spellings
	Recognised Kind = "recognised" // found by its context or its form
)

// An entry is a line of the journal. Its values are bytes, since a JSON string cannot hold all of them.
type entry struct {
	Kind   Kind
	Values [][]byte
}

// Mask tells the run to mask values. Once it returns, they are masked in all later output and in every
// file that is cleaned. Outside a run it does nothing.
func (f Folder) Mask(values ...string) error { return f.Record(Secret, values...) }

// MaskKey is [Folder.Mask] for a 2FA key in any form that totp.Parse reads.
func (f Folder) MaskKey(key string) error { return f.Record(Key, key) }

// Record is [Folder.Mask] for any kind of credential.
func (f Folder) Record(kind Kind, values ...string) error {
	if !f.InRun() || len(values) == 0 {
		return nil
	}
	e := entry{Kind: kind}
	for _, value := range values {
		e.Values = append(e.Values, []byte(value))
	}
	line, _ := json.Marshal(e) // it holds only text and bytes
	file, err := os.OpenFile(f.journalPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		// One write, so that the lines of two processes never mix. The first line end closes a line
		// that a full disk has cut short.
		_, err = fmt.Fprintf(file, "\n%s\n", line)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("telling the run what to mask: %w", err)
	}
	return nil
}

func (f Folder) journalPath() string { return filepath.Join(f.about.shared, journalFile) }

// A Journal follows what the processes of a run record. It is safe for concurrent use.
type Journal struct {
	path  string
	learn func(Kind, []string)

	mu   sync.Mutex
	read int64 // bytes
}

// Follow returns a Journal that passes the run's credentials to learn. Outside a run there are none.
func (f Folder) Follow(learn func(kind Kind, values []string)) *Journal {
	if !f.InRun() {
		return new(Journal)
	}
	return &Journal{path: f.journalPath(), learn: learn}
}

// CatchUp returns once all that was recorded before the call has been learnt.
func (j *Journal) CatchUp() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	text, err := j.unread()
	if err != nil {
		return fmt.Errorf("reading what the run has to mask: %w", err)
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1] // the rest is still being written
	j.read += int64(len(text))

	byKind := map[Kind][]string{}
	for line := range bytes.Lines(text) {
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue // empty, or cut short; then its writer has failed, and handed nothing out
		}
		for _, value := range e.Values {
			byKind[e.Kind] = append(byKind[e.Kind], string(value))
		}
	}
	for kind, values := range byKind {
		j.learn(kind, values)
	}
	return nil
}

func (j *Journal) unread() ([]byte, error) {
	if j.path == "" {
		return nil, nil
	}
	info, err := os.Stat(j.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || info.Size() == j.read:
		return nil, err
	}
	file, err := os.Open(j.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, j.read, info.Size()-j.read))
}
