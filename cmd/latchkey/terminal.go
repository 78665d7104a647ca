package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

const redrawEvery = 250 * time.Millisecond

// isTerminal reports whether file is a terminal.
func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// askHidden prints prompt on standard error, and reads a line from standard input, which must be a
// terminal, without showing it. If ctx ends first, it leaves the terminal as it found it.
func askHidden(ctx context.Context, prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	// Raw mode comes before the prompt, so that an answer which is pasted at once is not shown either.
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }()

	type answer struct {
		line string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		line, err := term.NewTerminal(console{}, "").ReadPassword(prompt)
		answered <- answer{line, err}
	}()
	select {
	case a := <-answered:
		return a.line, a.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// A console reads standard input and writes to standard error.
type console struct{}

// Read takes one byte, so that what is typed ahead stays for the next prompt.
func (console) Read(p []byte) (int, error)  { return os.Stdin.Read(p[:min(1, len(p))]) }
func (console) Write(p []byte) (int, error) { return os.Stderr.Write(p) }

// showProgress keeps the result of describe on the last line of standard error until stop is called,
// which erases it. It shows nothing for work that ends at once, or when standard error is no terminal.
func showProgress(describe func(elapsed time.Duration) string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		start, width := time.Now(), 0
		for redraw := time.Tick(redrawEvery); ; {
			select {
			case <-redraw:
				line := describe(time.Since(start).Truncate(time.Second))
				width = max(width, utf8.RuneCountInString(line))
				fmt.Fprintf(os.Stderr, "\r%-*s", width, line)
			case <-stopping:
				if width > 0 {
					fmt.Fprintf(os.Stderr, "\r%*s\r", width, "")
				}
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// plainText returns text without the control characters that a terminal would obey, but for line feeds
// and tabs.
func plainText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// plainLine is [plainText] for text that must stay on one line.
func plainLine(text string) string { return strings.ReplaceAll(plainText(text), "\n", " ") }
