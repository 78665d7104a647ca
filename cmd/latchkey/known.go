package main

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

// A credentialSet holds credentials by the way in which they became known.
type credentialSet map[runfolder.Kind]map[string]bool

// add returns the values that are new.
func (c credentialSet) add(kind runfolder.Kind, values ...string) (added []string) {
	if c[kind] == nil {
		c[kind] = map[string]bool{}
	}
	for _, value := range values {
		if value != "" && !c[kind][value] {
			c[kind][value], added = true, append(added, value)
		}
	}
	return added
}

func (c credentialSet) values(kind runfolder.Kind) []string { return slices.Sorted(maps.Keys(c[kind])) }

// maskIn makes the store's scrubber mask credentials, without giving them a placeholder.
func maskIn(store *secret.Store, kind runfolder.Kind, values []string) {
	if kind != runfolder.Key {
		store.Scrubber().Add(values...)
		return
	}
	for _, key := range values {
		_ = store.Clone().SetTOTP("KEY", key) // a clone shares the scrubber, which masks even a key that is refused
	}
}

// mask keeps more credentials out of the output.
func (s *session) mask(credentials ...string) { s.learn(runfolder.Secret, credentials) }

func (s *session) learn(kind runfolder.Kind, values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maskIn(s.store, kind, s.known.add(kind, values...))
}

// scrubber masks all that the session knows.
func (s *session) scrubber() *scrub.Scrubber { return s.store.Scrubber() }

// ownScrubber returns a new scrubber, for all that the session knows but what was only recognised.
func (s *session) ownScrubber() *scrub.Scrubber {
	s.mu.Lock()
	defer s.mu.Unlock()
	store := secret.NewStore()
	maskIn(store, runfolder.Secret, s.known.values(runfolder.Secret))
	maskIn(store, runfolder.Key, s.known.values(runfolder.Key))
	return store.Scrubber()
}

// knowsAny reports whether the session has a secret or a key to mask.
func (s *session) knowsAny() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.known[runfolder.Secret])+len(s.known[runfolder.Key]) > 0
}

// record writes the session's secrets and keys into a run's journal.
func (s *session) record(folder runfolder.Folder) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(folder.Mask(s.known.values(runfolder.Secret)...), folder.Record(runfolder.Key, s.known.values(runfolder.Key)...))
}

// recall learns what the runs knew that may have left credentials in paths. It reports whether one of
// them is the run that the paths belong to.
func (s *session) recall(paths []string) (found bool, err error) {
	for _, run := range runfolder.Records() {
		if covers := run.Covers(paths); covers || run.IsNear(paths) {
			found, err = found || covers, errors.Join(err, run.Follow(s.learn).CatchUp())
		}
	}
	if s.folder.InRun() {
		found, err = true, errors.Join(err, s.folder.Follow(s.learn).CatchUp())
	}
	return found, err
}

// secretFlags say which secrets "run" and "scrub" know, besides those of every command.
type secretFlags struct {
	Secret    []string `help:"Mask the value of this variable too, whatever its name. May be repeated." placeholder:"NAME"`
	NoSecrets bool     `help:"There is no secret of your own: look only for the cookies, tokens and keys that are recognised."`
}

const howToSetSecrets = "set " + settings.SecretPrefix + "<NAME>, or use --secret, --env-file or --vault; if there are none, give --no-secrets"

// plainName matches what is surely a variable's name, and not a value that was given in its place.
var plainName = regexp.MustCompile(`^[A-Z]+(_[A-Z0-9]+)*$`)

// load loads the secrets, and masks the variables that --secret or their own names call credentials. It
// reports whether any secret was given on purpose: CI sets tokens of its own, which prove nothing.
func (f secretFlags) load(s *session) (given bool, err error) {
	if _, err := s.secrets(); err != nil {
		return false, err
	}
	for i, name := range f.Secret {
		if !slices.ContainsFunc(s.variables, func(v settings.Variable) bool { return v.Name == name && v.Value != "" }) {
			if !plainName.MatchString(name) {
				name = fmt.Sprint("number ", i+1)
			}
			return false, fmt.Errorf("--secret %s: no variable of that name is set; give the name, and never the value", name)
		}
	}
	given = s.knowsAny() || len(f.Secret) > 0

	var others []settings.Variable
	for _, v := range s.variables {
		if _, err := totp.Parse(v.Value); err == nil && credential.NamesTOTPKey(v.Name) {
			s.learn(runfolder.Key, []string{v.Value})
		}
		if slices.Contains(f.Secret, v.Name) {
			s.mask(v.Value)
		} else {
			others = append(others, v)
		}
	}
	values, passedOver := settings.Named(others)
	s.mask(values...)
	if !s.folder.InRun() { // or else the run has said it
		for _, name := range passedOver {
			s.say(fmt.Sprintf("%s is not masked, since its value is too plain: --secret %[1]s masks it all the same", name))
		}
	}
	return given, nil
}
