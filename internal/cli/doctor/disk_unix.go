//go:build unix

package doctor

import "golang.org/x/sys/unix"

// freeBytes returns the disk space available to an unprivileged user in dir.
func freeBytes(dir string) (uint64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return stat.Bavail * uint64(stat.Bsize), err //nolint:gosec // A block's size is positive.
}
