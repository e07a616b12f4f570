//go:build !linux && !darwin

package shadowgit

import "io/fs"

const safeOpenFlags = 0

// changeTimeAndInode returns the modification time instead, and no inode, which this system does not provide.
func changeTimeAndInode(info fs.FileInfo) (int64, uint64) {
	return info.ModTime().UnixNano(), 0
}
