// Package fspath has the operations on file system paths that path/filepath lacks. It never reads the disk.
package fspath

import "path/filepath"

// Contains reports whether path is dir or lies inside it. Both must be absolute, or relative to the same folder.
// It compares the names only, so resolve symbolic links first where they matter.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// JoinEach returns the path of each name in dir.
func JoinEach(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}
