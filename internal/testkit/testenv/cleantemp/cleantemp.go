// Package cleantemp keeps the tests that import it independent of what lies above their temporary folders.
//
// Git, the agents and Errand all look upwards from a project for a repository and for instructions. If the system's
// temporary folder has those in it or above it, this package points TMPDIR at one that does not. Tests that import
// testenv have it already.
package cleantemp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// inherited are the file names that affect all folders below the one that they are in.
var inherited = []string{".git", "AGENTS.md", "CLAUDE.md", "CLAUDE.local.md"}

func init() {
	// A test binary that stands in for another program keeps the environment that its test gave it.
	if !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.") }) {
		return
	}
	if dir := os.Getenv("GOTMPDIR"); dir != "" && !isClean(dir) {
		_ = os.Unsetenv("GOTMPDIR") // T.TempDir prefers it to TMPDIR.
	}
	candidates := []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}
	if i := slices.IndexFunc(candidates, isClean); i > 0 {
		_ = os.Setenv("TMPDIR", candidates[i])
	}
}

// isClean reports whether a folder exists, and nothing in it or above it affects its subfolders.
func isClean(dir string) bool {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for ; err == nil; dir = filepath.Dir(dir) {
		for _, name := range inherited {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return false
			}
		}
		if dir == filepath.Dir(dir) {
			return true
		}
	}
	return false
}
