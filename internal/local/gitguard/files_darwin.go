package gitguard

import (
	"errors"

	"golang.org/x/sys/unix"
)

// searchOnly opens a folder in order to reach what is in it. It is O_SEARCH without O_DIRECTORY.
const searchOnly = 0x40000000

func identityAt(dir int, name string) (identity, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return identity{Inode: st.Ino}, err // APFS does not reuse inode numbers
}

func chmodAt(dir int, name string, mode uint32) error {
	return unix.Fchmodat(dir, name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func modeOf(st *unix.Stat_t) uint32 { return uint32(st.Mode) }

func openDirNoSymlinks(string, int) (int, error) { return -1, errors.ErrUnsupported }
