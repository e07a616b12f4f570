//go:build !linux && !darwin

package shadowgit

import "io/fs"

const plainOpen = 0

// changeTimeAndInode makes do with the time of the last write.
func changeTimeAndInode(info fs.FileInfo) (int64, uint64) {
	return info.ModTime().UnixNano(), 0
}
