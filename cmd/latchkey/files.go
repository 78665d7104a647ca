package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

// fileFlags say how files are masked.
type fileFlags struct {
	KeepCookies bool `help:"In files, mask only the secrets that were given or handed out, and not the cookies, tokens and keys that are recognised."`
	DropFrames  bool `help:"Remove the screen frames and embedded images from traces, since no image can be masked."`
	AllowUnread bool `help:"Accept archives and encrypted files that cannot be read."`
}

// clean masks the files in place. It first adds what it recognises in them to record, and changes nothing
// if it cannot: once a HAR is masked, only the record tells that a cookie in another file is one.
func (f fileFlags) clean(ctx context.Context, s *session, paths []string, record runfolder.Folder) (artifact.Report, error) {
	if err := refuseCheckouts(paths); err != nil {
		return artifact.Report{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	report, err := f.visit(ctx, s, paths, "Cleaning", artifact.Clean, artifact.WithLearned(func(values []string) {
		if err := record.Record(runfolder.Recognised, values...); err != nil {
			cancel(err)
		}
	}))
	if ctx.Err() != nil {
		return artifact.Report{}, fmt.Errorf("the files are not all cleaned: %w", context.Cause(ctx))
	}
	masked := slices.DeleteFunc(slices.Clone(report.Findings), func(finding artifact.Finding) bool { return !finding.Masked })
	if len(masked) > 0 {
		s.say("masked secrets in " + count(len(filesOf(masked)), "file"))
	}
	return report, errors.Join(err, judge(s, report, "keep what could not be masked out of the upload"))
}

// check changes nothing, and fails unless the files are fit to publish.
func (f fileFlags) check(ctx context.Context, s *session, paths []string) (artifact.Report, error) {
	report, err := f.visit(ctx, s, paths, "Checking", artifact.Check)
	if ctx.Err() != nil {
		return artifact.Report{}, fmt.Errorf("the files are not all checked: %w", context.Cause(ctx))
	}
	return report, errors.Join(err, judge(s, report, `"latchkey scrub" without --check masks all that can be masked`))
}

// A visitor is [artifact.Clean] or [artifact.Check].
type visitor func(context.Context, *scrub.Scrubber, []string, ...artifact.Option) (artifact.Report, error)

func (f fileFlags) visit(ctx context.Context, s *session, paths []string, activity string, visit visitor, opts ...artifact.Option) (artifact.Report, error) {
	var percent atomic.Int32
	opts = append(opts, artifact.Protect(s.protected()...), artifact.WithProgress(func(done float64) { percent.Store(int32(100 * done)) }))
	scrubber := s.scrubber
	if f.KeepCookies {
		scrubber, opts = s.ownScrubber, append(opts, artifact.RegisteredOnly())
	}
	if f.DropFrames {
		opts = append(opts, artifact.DropFrames())
	}
	if f.AllowUnread {
		opts = append(opts, artifact.AllowUnread())
	}
	stop := showProgress(func(time.Duration) string { return fmt.Sprintf("%s: %d%%", activity, percent.Load()) })
	defer stop()
	return visit(ctx, scrubber(), paths, opts...)
}

// protected returns the files that must never be rewritten, besides those that are known by their kind.
func (s *session) protected() []string {
	paths := slices.Clone(s.envFiles)
	if s.vaultPath != "" {
		paths = append(paths, s.vaultPath)
	}
	for _, run := range runfolder.Records() {
		paths = append(paths, run.Files()...)
	}
	return paths
}

// judge says what is wrong with each file, and gives the report's verdict as an error.
func judge(s *session, report artifact.Report, cure string) error {
	for _, line := range faults(report) {
		s.say(line)
	}
	if n := len(slices.DeleteFunc(slices.Clone(report.Unread), artifact.Unread.Fails)); n > 0 {
		s.say("not searched: " + count(n, "image or other binary file") + ", except for text in the raw bytes")
	}
	switch {
	case !report.Leaks():
		return nil
	case slices.ContainsFunc(report.Findings, func(finding artifact.Finding) bool { return !finding.Masked }):
		return &exitError{statusBadNews, errors.New("the files hold secrets: " + cure)}
	default:
		return &exitError{statusBadNews, errors.New("what could not be read may hold secrets: delete it, or accept an archive with --allow-unread")}
	}
}

// faults returns one line for each file that is unfit to publish, however many of its members are. It
// leaves out a file that failed, which has its line in the error.
func faults(report artifact.Report) []string {
	first := map[string]string{}            // by file
	members := map[string]map[string]bool{} // by file
	note := func(file, member, fault string) {
		if first[file] == "" {
			first[file], members[file] = fault, map[string]bool{}
		}
		members[file][member] = true
	}
	for _, unread := range report.Unread { // a reason says more than a count, so these come first
		if unread.Fails() {
			note(unread.File, unread.Member, unread.String())
		}
	}
	for _, finding := range report.Findings {
		if !finding.Masked {
			note(finding.File, finding.Member, finding.String())
		}
	}
	for _, unread := range report.Unread {
		if unread.Reason == artifact.Failed {
			delete(first, unread.File)
		}
	}

	var lines []string
	for _, file := range slices.Sorted(maps.Keys(first)) {
		line := first[file]
		if more := len(members[file]) - 1; more > 0 {
			line += ", and " + count(more, "more member")
		}
		lines = append(lines, line)
	}
	return lines
}

func filesOf(findings []artifact.Finding) []string {
	var files []string
	for _, finding := range findings {
		files = append(files, finding.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
