package shadowgit

import (
	"io/fs"
	"syscall"
)

// safeOpenFlags keeps open from following a symlink or waiting on a FIFO that has just taken a file's place.
const safeOpenFlags = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

func changeTimeAndInode(info fs.FileInfo) (int64, uint64) {
	sys := info.Sys().(*syscall.Stat_t)
	return sys.Ctimespec.Nano(), sys.Ino
}
