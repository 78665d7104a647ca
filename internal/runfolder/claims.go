package runfolder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/latchkey/latchkey/inbox"
)

// pruneEvery keeps most processes from reading all the standing claims.
const pruneEvery = time.Hour

// claimPath names the empty file that says that a part of msg was handed out. The mark alone would
// not tell mails apart, since a fake server that starts again numbers its mail anew.
func (f Folder) claimPath(msg *inbox.Message, part Part) string {
	id := sha256.Sum256(fmt.Appendf(nil, "%s %v %d %q %q %q", part, msg.Mark, msg.Received.Unix(), msg.Header.Get("Message-Id"), msg.To, msg.Text))
	return filepath.Join(f.about.shared, claimsDir, fmt.Sprintf("%x", id))
}

func (f Folder) isClaimed(msg *inbox.Message, part Part) bool {
	if f.about.shared == "" {
		return false
	}
	_, err := os.Lstat(f.claimPath(msg, part))
	return err == nil
}

// claim reports whether the caller is the first to ask for this part of msg.
func (f Folder) claim(msg *inbox.Message, part Part) (bool, error) {
	if f.about.shared == "" {
		return true, nil
	}
	path := f.claimPath(msg, part)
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
