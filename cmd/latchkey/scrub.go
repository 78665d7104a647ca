package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/internal/runfolder"
	"github.com/latchkey/latchkey/scrub/artifact"
)

type scrubCommand struct {
	Check   bool        `help:"Change nothing: list the files that hold a secret, and exit with 1 unless all are fit to publish."`
	Secrets secretFlags `embed:""`
	Files   fileFlags   `embed:""`
	Paths   []string    `arg:"" optional:"" name:"path" help:"Files and folders to mask in place. Without one, standard input goes to standard output."`
}

func (*scrubCommand) Help() string {
	return `It finds secrets in their encoded forms too, and inside archives, traces and HTML reports. It knows what "latchkey run" met here in the last day. It cannot see into images or video.

Examples:

	npm test 2>&1 | latchkey scrub
	latchkey scrub --check test-results playwright-report`
}

func (c *scrubCommand) Run(ctx context.Context, s *session) error {
	if slices.Equal(c.Paths, []string{"-"}) {
		c.Paths = nil
	}
	given, err := c.Secrets.load(s)
	if err != nil {
		return err
	}
	recalled, err := s.recall(c.Paths)
	if err != nil {
		return err
	}
	if !given && !recalled && !c.Secrets.NoSecrets {
		if c.Check {
			return errors.New("no secrets are set, so a check would prove little: " + howToSetSecrets)
		}
		s.say("no secrets are set: " + howToSetSecrets)
	}
	if len(c.Paths) == 0 {
		return c.input(ctx, s)
	}

	paths, err := c.existingPaths(s)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	work := c.clean
	if c.Check {
		work = c.Files.check
	}
	report, err := work(ctx, s, paths)
	for _, file := range filesOf(report.Findings) {
		err = errors.Join(err, printLine(plainLine(file)))
	}
	return err
}

// existingPaths passes over a folder that the runner did not make. If there is none at all, the names or
// the working directory are wrong, unless a run was given the same.
func (c *scrubCommand) existingPaths(s *session) ([]string, error) {
	paths, missing := expand(c.Paths)
	wasToClean := func(run runfolder.Folder) bool { return run.WasToClean(missing) }
	if len(paths) == 0 && !slices.ContainsFunc(runfolder.Records(), wasToClean) {
		return nil, fmt.Errorf("there is no such file or folder: %s", strings.Join(missing, ", "))
	}
	for _, pattern := range missing {
		if err := checkPattern(pattern); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		s.say(pattern + " does not exist, and is passed over")
	}
	for _, path := range paths {
		if err := checkSearchable(path); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// clean leaves the same record as a run, unless it succeeds.
func (c *scrubCommand) clean(ctx context.Context, s *session, paths []string) (artifact.Report, error) {
	if err := refuseCheckouts(paths); err != nil {
		return artifact.Report{}, err
	}
	record, err := s.begin(c.Paths, time.Now(), "")
	if err != nil {
		return artifact.Report{}, err
	}
	report, err := c.Files.clean(ctx, s, paths, record.Folder)
	if err != nil {
		return report, errors.Join(err, record.End())
	}
	record.Discard()
	return report, nil
}

// documentStart matches a HAR and a storage state. They may show a credential long before they say that it
// is one, so they are masked whole, as files are.
var documentStart = regexp.MustCompile(`^\W*\{\s*(?:"log"\s*:\s*\{|"cookies"\s*:\s*\[)`)

// isCompressed knows zip, gzip, xz, zstd and bzip2, whose secrets would pass through a stream unseen.
func isCompressed(head []byte) bool {
	return slices.ContainsFunc([]string{"PK\x03\x04", "\x1f\x8b", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh91AY"},
		func(signature string) bool { return bytes.HasPrefix(head, []byte(signature)) })
}

// input masks or checks standard input.
func (c *scrubCommand) input(ctx context.Context, s *session) error {
	if info, err := os.Stdin.Stat(); c.Check && err == nil && info.Mode()&os.ModeCharDevice != 0 {
		// A terminal or the null device: the paths were in a variable that is not set.
		return errors.New("there is nothing to check: name files or folders, or pipe text in")
	}
	input := bufio.NewReaderSize(os.Stdin, streamBuffer)
	if _, err := input.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch head, _ := input.Peek(input.Buffered()); { // one read only, so that a prompt is not held up
	case isCompressed(head):
		return errors.New("standard input is an archive, and a stream is read only as text: name its file instead")
	case c.Check || documentStart.Match(head):
		return c.asFile(ctx, s, input)
	}
	out := s.maskedStream(os.Stdout, !c.Files.KeepCookies)
	// The struct hides the WriteTo of the reader, which would copy with a smaller buffer.
	_, err := io.CopyBuffer(out, struct{ io.Reader }{input}, make([]byte, streamBuffer))
	return cmp.Or(err, out.Close())
}

// asFile checks or masks a private copy of the input, and so gives it the verdict that a file would get.
func (c *scrubCommand) asFile(ctx context.Context, s *session, input io.Reader) error {
	dir, err := runfolder.Scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "input"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, input)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if _, err := s.recall(nil); err != nil { // a run that wrote the input has met more by its end
		return err
	}

	ctx, stop := untilInterrupted(ctx)
	defer stop()
	visit := artifact.Clean
	if c.Check {
		visit = artifact.Check
	}
	report, err := c.Files.visit(ctx, s, []string{file.Name()}, "Reading", visit)
	switch {
	case err != nil:
		return cmp.Or(context.Cause(ctx), err)
	case report.Leaks() && len(report.Findings) > 0:
		return &exitError{statusBadNews, errors.New("standard input holds a secret")}
	case report.Leaks():
		return &exitError{statusBadNews, errors.New("standard input could not all be read, and may hold a secret")}
	case c.Check:
		return nil
	}
	stop()
	_, err = readFile(file.Name(), func(masked io.Reader) (int64, error) { return io.Copy(os.Stdout, masked) })
	return err
}
