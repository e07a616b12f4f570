package gitguard

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

// searchOnly opens a folder in order to reach what is in it, which needs no permission to list it.
const searchOnly = unix.O_PATH

func identityAt(dir int, name string) (identity, error) {
	var st unix.Statx_t
	err := unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &st)
	return identity{Inode: st.Ino, Born: st.Btime.Sec*1e9 + int64(st.Btime.Nsec)}, err
}

// chmodAt goes through /proc because fchmodat follows symbolic links before Linux 6.6.
func chmodAt(dir int, name string, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
}

func modeOf(st *unix.Stat_t) uint32 { return st.Mode }

// openDirNoSymlinks is openDir in one system call. It returns errors.ErrUnsupported where openat2 is unavailable.
func openDirNoSymlinks(path string, flags int) (int, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS}) //nolint:gosec // flags are not negative
	if err != nil && !isNotFound(err) {
		return fd, errors.ErrUnsupported // before Linux 5.6, in some containers, or past PATH_MAX
	}
	return fd, err
}
