//go:build !linux

package atomicfile

import (
	"os"
	"runtime"
)

// hasWriter cannot ask the kernel here. On Windows there is no need, since the rename fails.
func hasWriter(*os.File) (open, known bool) { return false, runtime.GOOS == "windows" }
