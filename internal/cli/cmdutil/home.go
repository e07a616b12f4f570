package cmdutil

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome expands a leading "~/". A shell does not expand it in the middle of an argument, as in NAME=~/dir.
// Without a home folder, it returns the path as it is, and the reason.
func ExpandHome(path string) (string, error) {
	rest, isInHome := strings.CutPrefix(path, "~/")
	if !isInHome {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return filepath.Join(home, rest), nil
}
