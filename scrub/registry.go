package scrub

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/match"
)

// keptOfChildren is how many of its children's secrets a Scrubber is sure to mask. It forgets the
// older ones in one go, when it has twice as many.
const keptOfChildren = 1000

// A registry holds a Scrubber's secrets. A child may lock its parent's, but never the reverse.
type registry struct {
	parent  *registry
	formsOf func(secret string) forms.Secret
	all     *match.Set
	weak    *match.Set // only the secrets that can occur by chance

	mu         sync.Mutex
	given      []string // to this Scrubber or to an ancestor
	isGiven    map[string]bool
	ofChildren map[string]int // for each secret, the value of clock when it last came
	clock      int

	// These are atomic so that a child can tell without a lock that it has nothing to catch up on.
	count     atomic.Int64 // the length of given
	compiled  atomic.Int64 // how many of those are in the sets
	inherited atomic.Int64 // how many of the parent's given secrets are here too
}

func newRegistry(parent *registry, formsOf func(string) forms.Secret) *registry {
	return &registry{
		parent: parent, formsOf: formsOf, all: match.NewSet(), weak: match.NewSet(),
		isGiven: make(map[string]bool), ofChildren: make(map[string]int),
	}
}

// add takes secrets for good, and tells each ancestor of them.
func (r *registry) add(secrets []string) {
	r.mu.Lock()
	r.keep(secrets)
	r.mu.Unlock()

	for ancestor := r.parent; ancestor != nil; ancestor = ancestor.parent {
		ancestor.addOfChild(secrets)
	}
}

// catchUp puts the secrets that came since the last call in the sets. That takes long, and so is left
// until something is to be masked.
func (r *registry) catchUp() {
	if r.inherit(); r.compiled.Load() == r.count.Load() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()

	r.compile(r.given[r.compiled.Load():], r.all, r.weak)
	r.compiled.Store(int64(len(r.given)))
}

// inherit takes the secrets that the ancestors were given since the last call.
func (r *registry) inherit() {
	if r.parent == nil {
		return
	}
	if r.parent.inherit(); r.inherited.Load() == r.parent.count.Load() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()

	r.parent.mu.Lock()
	given := r.parent.given
	r.parent.mu.Unlock()

	r.keep(given[r.inherited.Load():])
	r.inherited.Store(int64(len(given)))
}

// keep adds to the given secrets. It needs the lock.
func (r *registry) keep(secrets []string) {
	for _, secret := range secrets {
		if !r.isGiven[secret] {
			r.given, r.isGiven[secret] = append(r.given, secret), true
		}
	}
	r.count.Store(int64(len(r.given)))
}

func (r *registry) addOfChild(secrets []string) {
	r.mu.Lock()
	defer r.mu.Unlock()

	var unknown []string
	for _, secret := range secrets {
		if r.ofChildren[secret] == 0 {
			unknown = append(unknown, secret)
		}
		r.clock++
		r.ofChildren[secret] = r.clock
	}
	if len(r.ofChildren) <= 2*keptOfChildren {
		r.compile(unknown, r.all, r.weak)
		return
	}

	times := slices.Sorted(maps.Values(r.ofChildren))
	oldestKept := times[len(times)-keptOfChildren]
	maps.DeleteFunc(r.ofChildren, func(_ string, time int) bool { return time < oldestKept })

	all, weak := match.NewSet(), match.NewSet()
	r.compile(slices.AppendSeq(slices.Clone(r.given), maps.Keys(r.ofChildren)), all, weak)
	r.all.Replace(all)
	r.weak.Replace(weak)
}

// compile puts the forms of secrets in all, and those of the weak ones in weak too. It takes a few
// at a time, since the forms of a secret are many times its size.
func (r *registry) compile(secrets []string, all, weak *match.Set) {
	for batch := range slices.Chunk(secrets, 256) {
		compiled := make([]forms.Secret, len(batch))
		for i, secret := range batch {
			compiled[i] = r.formsOf(secret)
		}
		all.Add(compiled...)
		weak.Add(slices.DeleteFunc(compiled, func(s forms.Secret) bool { return !forms.IsWeak(s.Text) })...)
	}
}
