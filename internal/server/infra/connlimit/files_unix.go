//go:build unix

package connlimit

import "syscall"

// openFileLimit returns how many files and sockets the process may have open.
func openFileLimit() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return noFileLimit
	}
	return int64(min(limit.Cur, noFileLimit)) //nolint:gosec // It is at most noFileLimit.
}
