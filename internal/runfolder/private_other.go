//go:build !unix

package runfolder

import "io/fs"

// isPrivate trusts Windows, where the temporary folder is the user's own.
func isPrivate(fs.FileInfo) bool { return true }
