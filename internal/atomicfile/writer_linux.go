package atomicfile

import (
	"os"
	"syscall"
)

// The kinds of file system that refuse a lease unless their server has granted one.
const (
	nfs  = 0x6969
	cifs = 0xff534d42
	smb2 = 0xfe534d42
)

// hasWriter reports whether any process has file open for writing, in which case the kernel refuses a
// lease. It answers only the file's owner.
func hasWriter(file *os.File) (open, known bool) {
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_SETLEASE, syscall.F_RDLCK)
	if errno == 0 {
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_SETLEASE, syscall.F_UNLCK)
		return false, true
	}
	var system syscall.Statfs_t
	if errno != syscall.EAGAIN || syscall.Fstatfs(int(file.Fd()), &system) != nil {
		return false, false
	}
	kind := uint32(system.Type)
	known = kind != nfs && kind != cifs && kind != smb2
	return known, known
}
