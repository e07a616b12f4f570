package claudehook

import (
	"os"
	"path/filepath"
)

// maxLinks is where a chain of symlinks counts as a loop.
const maxLinks = 40

// resolveLink returns the file that a symlink leads to, even if that does not exist yet.
func resolveLink(path string) string {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}
