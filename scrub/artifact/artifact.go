package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/latchkey/latchkey/scrub"
)

// An Option configures [Clean] or [Check].
type Option struct{ apply func(*job) }

// RegisteredOnly masks only the Scrubber's secrets, and not the cookies, tokens and keys that are
// recognised in the files themselves.
func RegisteredOnly() Option {
	return Option{func(j *job) { j.registeredOnly = true }}
}

// DropFrames makes [Clean] remove the screen frames from Playwright traces, and blank the images that
// a text embeds, such as a QR code in a snapshot, since a picture may show a secret. The trace still
// opens, without its film strip. [Check] ignores it.
func DropFrames() Option {
	return Option{func(j *job) { j.dropFrames = true }}
}

// AllowUnread accepts the archives and encrypted files that cannot be read. They are still listed in
// [Report.Unread], and do not count in [Report.Leaks].
func AllowUnread() Option {
	return Option{func(j *job) { j.allowUnread = true }}
}

// Protect names files that [Clean] must never rewrite, by whatever path it reaches them. One that
// holds a secret is a finding. Env files and key files of the usual kinds are protected without it.
func Protect(paths ...string) Option {
	return Option{func(j *job) { j.protected = append(j.protected, paths...) }}
}

// InPlace makes [Clean] mask a log that a program is still writing, which it would otherwise leave
// and report. Each secret is overwritten where it stands, with a mask of its own length, so that no
// line is lost. This is done to a text file that is open for writing, grows, or is named *.log.
func InPlace() Option {
	return Option{func(j *job) { j.inPlace = true }}
}

// WithLearned has learned called once with the credentials that were recognised in the files, if there
// are any, before a file is rewritten. Keep them if a clean that fails is to be finished later: by
// then the HAR that told of a cookie is masked, and the log that repeats it may not be.
func WithLearned(learned func(credentials []string)) Option {
	return Option{func(j *job) { j.learned = learned }}
}

// WithProgress has report called with the share of the work that is done, which rises to 1. It is
// called at most a thousand times, never twice at once, and the work waits for it.
func WithProgress(report func(done float64)) Option {
	return Option{func(j *job) { j.progress.report = report }}
}

// Clean masks the secrets of s, and the run's own credentials, in the files and folders at paths.
// Give all of a run's paths in one call, so that a cookie found in one is masked in the others.
// Nothing is added to s, which may be nil.
//
// A file that fails, or a path that does not exist, does not stop the others: the errors are
// joined, and the Report holds all the same. A nil error does not mean that every secret is gone;
// ask [Report.Leaks]. Once ctx ends, the error matches ctx.Err().
//
// Some files are searched and reported, but never rewritten: env files and key files, what a link
// leads to outside the paths, and a file that a program has open for writing; see [InPlace].
func Clean(ctx context.Context, s *scrub.Scrubber, paths []string, opts ...Option) (Report, error) {
	j := newJob(s, opts)
	j.rewrite = true
	return j.run(ctx, paths)
}

// Check reports what [Clean] would find, and changes nothing.
func Check(ctx context.Context, s *scrub.Scrubber, paths []string, opts ...Option) (Report, error) {
	j := newJob(s, opts)
	j.dropFrames = false
	return j.run(ctx, paths)
}

// A job is one call of Clean or Check. It makes up to three walks over a file: one over every file to
// learn the run's credentials, then one to find the secrets, and one to rewrite the parts that hold any.
type job struct {
	rewrite        bool
	registeredOnly bool
	dropFrames     bool
	allowUnread    bool
	inPlace        bool
	protected      []string
	learned        func([]string) // may be nil

	secrets  secrets
	progress progress
}

func newJob(s *scrub.Scrubber, opts []Option) *job {
	j := &job{secrets: secrets{cmp.Or(s, new(scrub.Scrubber))}}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(j)
		}
	}
	return j
}

func (j *job) run(ctx context.Context, paths []string) (Report, error) {
	files := j.list(paths)
	j.progress.expect(files, j.passes())
	if !j.registeredOnly {
		j.learnAll(ctx, files)
	}
	inParallel(files, func(f *file) { j.clean(ctx, f) })

	var report Report
	var errs []error
	for _, f := range files {
		j.addFile(&report, f)
		if f.err != nil && (ctx.Err() == nil || !errors.Is(f.err, ctx.Err())) {
			errs = append(errs, fmt.Errorf("artifact: %s: %w", place(f.name, ""), f.err))
		}
	}
	err := errors.Join(append(errs, ctx.Err())...)
	for _, s := range j.secrets {
		err = s.Error(err)
	}
	j.progress.finish()
	return report, err
}

// passes returns how often the job may read a file.
func (j *job) passes() int64 {
	passes := int64(1)
	if !j.registeredOnly {
		passes++
	}
	if j.rewrite {
		passes++
	}
	return passes
}

// inParallel calls do for each regular file. The largest go first, so that no processor is left
// with one at the end.
func inParallel(files []*file, do func(*file)) {
	files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.info == nil })
	slices.SortFunc(files, func(a, b *file) int { return cmp.Compare(b.info.Size(), a.info.Size()) })

	queue := make(chan *file)
	var workers sync.WaitGroup
	for range min(len(files), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for f := range queue {
				do(f)
			}
		})
	}
	for _, f := range files {
		queue <- f
	}
	close(queue)
	workers.Wait()
}

// progressSteps is the most reports that a job makes.
const progressSteps = 1000

// A progress counts the bytes of files that have been read, over all passes.
type progress struct {
	report func(done float64) // may be nil

	mu          sync.Mutex
	done, total int64
	step        int // the last that was reported
}

func (p *progress) expect(files []*file, passes int64) {
	for _, f := range files {
		if f.info != nil {
			p.total += f.info.Size() * passes
		}
	}
}

func (p *progress) add(bytes int64) {
	if p.report == nil || bytes == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()

	p.done += bytes
	if step := int(float64(p.done) / float64(p.total) * progressSteps); step > p.step && step < progressSteps {
		p.step = step
		p.report(float64(step) / progressSteps)
	}
}

func (p *progress) finish() {
	if p.report != nil {
		p.report(1)
	}
}
