package dir

import (
	"os"
	"syscall"
)

// writersOf asks for a read lease, which Linux refuses while anyone has the file open for writing, and
// gives it back at once. That takes the file's owner or root.
func writersOf(f *os.File) writers {
	conn, err := f.SyscallConn()
	if err != nil {
		return writersUnknown
	}
	found := writersUnknown
	_ = conn.Control(func(fd uintptr) { // fails only on a closed file
		// A writer that comes during the lease makes Linux send a signal. SIGURG is one that Go programs
		// are sent all the time, and that does nothing by default.
		if !isLocal(fd) || fcntl(fd, syscall.F_SETSIG, uintptr(syscall.SIGURG)) != 0 {
			return
		}
		switch fcntl(fd, syscall.F_SETLEASE, syscall.F_RDLCK) {
		case 0:
			found = noWriter
			_ = fcntl(fd, syscall.F_SETLEASE, syscall.F_UNLCK) // closing the file would also end it
		case syscall.EAGAIN:
			found = someWriter
		}
	})
	return found
}

// isLocal reports whether this kernel knows of all the file's writers. Network file systems refuse
// leases for other reasons, and a folder that is shared with a virtual machine has writers outside it.
func isLocal(fd uintptr) bool {
	const ext4, xfs, btrfs, zfs, f2fs, tmpfs, overlay = 0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630
	var fs syscall.Statfs_t
	if syscall.Fstatfs(int(fd), &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case ext4, xfs, btrfs, zfs, f2fs, tmpfs, overlay:
		return true
	}
	return false
}

func fcntl(fd, command, arg uintptr) syscall.Errno {
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, fd, command, arg)
	return errno
}
