// Package runfolder keeps what the processes of one "latchkey run" share, in a private folder:
//
//	$TMPDIR/latchkey-UID/
//		run-123/
//			about.json   where the run worked, and where the mail stood at its start
//			lock         held for as long as the run lasts
//			journal      the credentials that it has met
//			ledger/      the 2FA codes that were handed out
//			claims/      the emailed codes and links that were handed out
//		standing/        a ledger and claims for the user's processes outside any run
//
// A run inside another has only the first two, and shares the rest with the outer one.
package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/latchkey/latchkey/totp"
)

// Variable names the folder of the run that a process belongs to.
const Variable = "LATCHKEY_RUN"

// keepFor is how long a journal outlives its run, and how long a claim is kept outside a run.
const keepFor = 24 * time.Hour

const (
	runPattern  = "run-*"
	aboutFile   = "about.json"
	lockFile    = "lock"
	journalFile = "journal"
	ledgerDir   = "ledger"
	claimsDir   = "claims"
)

// A Folder is a run's folder, or the user's standing one. The zero Folder remembers nothing. All three
// are safe for concurrent use.
type Folder struct {
	run   string // the run's own folder; empty outside a run
	about about
}

// about is what a run writes down at its start.
type about struct {
	Outer    string   // the folder of the outermost run, if this one is inside another
	WorkDir  string   // absolute, as are the paths
	Paths    []string // what was to be cleaned; some may be patterns
	Began    time.Time
	MailMark string // empty if the mailbox gave none

	shared string // where the journal, the ledger and the claims are
}

// Current returns the folder of the run above this process, or the zero Folder if there is none.
func Current() (Folder, error) {
	dir := os.Getenv(Variable)
	if dir == "" {
		return Folder{}, nil
	}
	f, err := read(dir)
	if err != nil {
		return Folder{}, fmt.Errorf(`%s does not name the folder of a "latchkey run": unset it or, in a container, mount that folder: %w`, Variable, err)
	}
	return f, nil
}

// CurrentOrStanding is [Current], but outside a run it returns the user's standing folder, which has
// a ledger and claims, and no journal.
func CurrentOrStanding() (Folder, error) {
	if f, err := Current(); err != nil || f.InRun() {
		return f, err
	}
	home, err := makeHome(nil)
	if err != nil {
		return Folder{}, err
	}
	dir := filepath.Join(home, "standing")
	pruneClaims(filepath.Join(dir, claimsDir))
	return Folder{about: about{shared: dir}}, nil
}

func read(dir string) (Folder, error) {
	text, err := os.ReadFile(filepath.Join(dir, aboutFile))
	if err != nil {
		return Folder{}, err
	}
	f := Folder{run: dir, about: about{shared: dir}}
	if err := json.Unmarshal(text, &f.about); err != nil {
		return Folder{}, err
	}
	if f.about.Outer != "" {
		f.about.shared = f.about.Outer
	}
	return f, nil
}

// InRun reports whether f is the folder of a run, so that what it is told to mask is masked.
func (f Folder) InRun() bool { return f.run != "" }

// Began returns when the run began, and the mailbox's mark at that time if it gave one.
func (f Folder) Began() (at time.Time, mailMark string) { return f.about.Began, f.about.MailMark }

// Ledger returns the record of the 2FA codes that were handed out. The zero Folder has none.
func (f Folder) Ledger() totp.Ledger {
	if f.about.shared == "" {
		return nil
	}
	return totp.DirLedger(filepath.Join(f.about.shared, ledgerDir))
}

// homes returns the user's private part of the temporary folder and, for a TMPDIR that is itself among
// the files to upload, the same in /tmp. They may not exist.
func homes() []string {
	uid := os.Getuid()
	if uid < 0 { // Windows, which gives each user a temporary folder
		return []string{resolved(filepath.Join(os.TempDir(), "latchkey"))}
	}
	name := "latchkey-" + strconv.Itoa(uid)
	return slices.Compact([]string{filepath.Join(resolved(os.TempDir()), name), filepath.Join(resolved("/tmp"), name)})
}

// makeHome makes the first of the homes that lies in none of the paths, which are absolute. Its name is
// easy to guess, so another user may have put a folder or a link there first.
func makeHome(paths []string) (string, error) {
	for _, home := range homes() {
		if slices.ContainsFunc(paths, func(path string) bool { return holds(path, home) }) {
			continue
		}
		if err := os.Mkdir(home, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("TMPDIR must name a folder that can be written: %w", err)
		}
		return home, checkPrivate(home)
	}
	return "", errors.New("the temporary folder is among the files to clean: set TMPDIR to another place")
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || !isPrivate(info)) {
		return fmt.Errorf("%s is not a folder that only this user can open: remove it, or set TMPDIR to another place", dir)
	}
	return err
}

func isExpired(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > keepFor
}
