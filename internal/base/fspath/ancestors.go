package fspath

import "path/filepath"

// Ancestors returns path followed by each folder above it, ending with the root.
func Ancestors(path string) []string {
	all := []string{path}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		all = append(all, parent)
	}
	return all
}
