package shadowgit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SetAsideIgnored moves the ignored files and folders that only a worktree has, and the project's own checkout lacks, out of
// it. No commit would bring them there, so a check must not depend on them. If PutBack is never called, AddWorktree returns them.
func SetAsideIgnored(ctx context.Context, projectDir, path string) (paths []string, err error) {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), "")
	if err != nil {
		return nil, err
	}
	top, err := w.project.text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	ignored, err := w.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range ignored {
		name = strings.TrimSuffix(name, "/")
		_, notInProject := os.Lstat(filepath.Join(top, name))
		isInside := len(paths) > 0 && strings.HasPrefix(name, paths[len(paths)-1]+"/")
		if notInProject != nil && !isInside && moveFiles(w.dir, w.dir+keptSuffix, []string{name}) == nil {
			paths = append(paths, name)
		}
	}
	return paths, err
}

// PutBack returns what SetAsideIgnored moved, in place of whatever has been made under the same names since.
func PutBack(path string, paths []string) error {
	dir := resolve(path)
	for _, name := range paths {
		if target := filepath.Join(dir, name); resolve(filepath.Dir(target)) == filepath.Dir(target) {
			if err := os.RemoveAll(target); err != nil {
				return err
			}
		}
	}
	err := moveFiles(dir+keptSuffix, dir, paths)
	for _, name := range paths {
		for _, folder := range append(slices.Collect(pathAndParents(name))[1:], "") {
			_ = os.Remove(filepath.Join(dir+keptSuffix, folder)) // It stays if it is not empty.
		}
	}
	return err
}
