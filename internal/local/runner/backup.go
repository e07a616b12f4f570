package runner

import "strings"

// IsBackedUp reports whether a path in a runner's folder belongs in a backup. Caches and checkouts are made again.
// Claims name processes, which a restored runner must not look for.
func IsBackedUp(path string, isDir bool) bool {
	switch top, below, _ := strings.Cut(path, "/"); top {
	case "bin", "claims", "lock", "safecopy", "sandbox":
		return false
	case "worktrees":
		return below == "" || !isDir
	}
	return !strings.HasSuffix(path, ".lock") || !strings.HasPrefix(path, "shadows/")
}
