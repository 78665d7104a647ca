package artifact

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"net/url"
	"slices"
	"sync"

	"github.com/latchkey/latchkey/internal/credential"
	"github.com/latchkey/latchkey/scrub"
)

// maxInAllForms is how many learned credentials are looked for in all their forms, at some 20 KB each.
// A site that renews its cookie with each request makes far more.
const maxInAllForms = 1000

// learnAll adds the credentials in the files to the job's secrets.
func (j *job) learnAll(ctx context.Context, files []*file) {
	var mu sync.Mutex
	weights := map[string]int{} // how often each was met; tokens and keys come before any cookie
	found := func(c credential.Found) {
		mu.Lock()
		defer mu.Unlock()
		if weights[c.Value]++; c.Kind != credential.Cookie {
			weights[c.Value] = max(weights[c.Value], 1<<30)
		}
	}
	inParallel(files, func(f *file) {
		f.err = j.read(ctx, f, func(w *walk, content io.Reader) error {
			err := w.search(learner{w, found}, &part{name: f.name}, content)
			f.isWhole = !w.metDamage
			return err
		})
	})
	if len(weights) == 0 {
		return
	}
	values := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b))
	})
	n := min(len(values), maxInAllForms)
	j.secrets = append(j.secrets, scrub.New(values[:n]))
	if rest := values[n:]; len(rest) > 0 {
		// The walk itself decodes JSON and base64, so only the form of a URL is added.
		literal := scrub.New(rest, scrub.LiteralOnly())
		for _, value := range rest {
			if escaped := url.QueryEscape(value); escaped != value {
				literal.Add(escaped)
			}
		}
		j.secrets = append(j.secrets, literal)
	}
	if j.learned != nil {
		j.learned(values)
	}
}

// A learner is the [use] of a walk that collects the credentials which nobody registered.
type learner struct {
	*walk
	found func(credential.Found)
}

func (l learner) text(_ *part, src *bufio.Reader) error {
	recogniser := credential.NewFinder(l.found)
	defer recogniser.Close()
	return l.splitText(src, recogniser, nil, func(run *base64Run) error {
		if err := l.nested(func() error { return l.search(l, &part{embedded: true}, run.content.reader()) }); err != nil {
			return err
		}
		return run.written.copyTo(recogniser)
	})
}

func (l learner) wideText(p *part, src *bufio.Reader) error {
	recogniser := credential.NewFinder(l.found) // for any UTF-8 that another program appended
	defer recogniser.Close()
	return l.text(p, decodeWide(wideEncoding(p, src), io.TeeReader(src, recogniser)))
}

func (l learner) binary(p *part, src *bufio.Reader) error {
	if p.format != binaryFormat {
		return nil
	}
	recogniser := credential.NewFinder(l.found)
	defer recogniser.Close()
	_, err := src.WriteTo(recogniser)
	return err
}

func (l learner) archive(p *part, a archive) error {
	return a.each(func(m member) error { return l.search(l, p.newMember(m), m.content) })
}
