package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// checkPattern refuses a pattern that would miss files which its author meant.
func checkPattern(pattern string) error {
	if !isMissing(pattern) {
		return nil
	}
	if strings.Contains(pattern, "**") {
		return errors.New("** is not supported: name the folder, which is cleaned with all that is below it")
	}
	_, err := path.Match(filepath.ToSlash(pattern), "") // unlike filepath.Match, it checks all of the pattern
	return err
}

// expand returns the paths that the patterns name at this moment, and the patterns that name none. A shell
// cannot expand one for files that are yet to be written, so that is done here.
func expand(patterns []string) (paths, missing []string) {
	for _, pattern := range patterns {
		if !isMissing(pattern) {
			paths = append(paths, pattern)
		} else if matches, _ := filepath.Glob(pattern); matches != nil {
			paths = append(paths, matches...)
		} else {
			missing = append(missing, pattern)
		}
	}
	return paths, missing
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	// Windows calls a name with * or ? invalid.
	return errors.Is(err, fs.ErrNotExist) || err != nil && strings.ContainsAny(path, "*?")
}

// checkSearchable fails unless path is a file or a folder. Anything else would pass the gate unread.
func checkSearchable(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder: a stream goes to standard input, with no path", path)
	}
	return err
}

// refuseCheckouts fails for a project's own folder, whose source files masking would rewrite.
func refuseCheckouts(paths []string) error {
	for _, path := range paths {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return fmt.Errorf("the folder %s has a .git, and masking would rewrite the project's own files: name only the folders of the output", path)
		}
	}
	return nil
}
