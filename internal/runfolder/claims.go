package runfolder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// pruneEvery keeps most processes from reading all the standing claims.
const pruneEvery = time.Hour

// claimPath names the empty file that says that id was handed out, and shows nothing of id.
func (f Folder) claimPath(id string) string {
	return filepath.Join(f.about.shared, claimsDir, fmt.Sprintf("%x", sha256.Sum256([]byte(id))))
}

// ClaimedAt returns when id was claimed, or false if it was not.
func (f Folder) ClaimedAt(id string) (time.Time, bool) {
	if f.about.shared == "" {
		return time.Time{}, false
	}
	info, err := os.Lstat(f.claimPath(id))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// Claim reports whether the caller is the first to ask for id, among all who share the folder.
func (f Folder) Claim(id string) (bool, error) {
	if f.about.shared == "" {
		return true, nil
	}
	path := f.claimPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}

// pruneClaims removes old claims. It ignores errors: other processes prune too, and a claim that stays
// does no harm.
func pruneClaims(dir string) {
	stamp := filepath.Join(dir, "pruned")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < pruneEvery {
		return
	}
	_ = os.WriteFile(stamp, []byte("\n"), 0o600)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); isExpired(path) {
			_ = os.Remove(path)
		}
	}
}
