package shadowgit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// packageFolders hold what a package manager installs from a committed list. They work only as a whole.
var packageFolders = []string{"node_modules", ".venv", "venv", ".tox", ".gradle", ".terraform", "Pods", "deps", "vendor"}

// SetAsideIgnored moves ignored files and folders out of a worktree if the project's own checkout lacks them, or has other
// content. No commit would bring them there, so a check must not depend on them. If PutBack is never called, AddWorktree returns them.
//
// A folder goes as a whole, so that a build starts afresh. With keepShared, installed packages stay, and so does each file that the project has too.
func SetAsideIgnored(ctx context.Context, projectDir, path string, keepShared bool) (paths []string, err error) {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), "")
	if err != nil {
		return nil, err
	}
	top, err := w.project.text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	ignored, err := w.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	var outer string
	for _, name := range ignored {
		if name = strings.TrimSuffix(name, "/"); outer != "" && strings.HasPrefix(name, outer+"/") {
			continue
		}
		outer = name
		own := ownPaths(w.dir, top, name, keepShared)
		if len(own) > 0 && !keepShared {
			own = []string{name}
		}
		for _, moved := range own {
			if err := moveFiles(w.dir, w.dir+keptSuffix, []string{moved}); err != nil {
				return paths, fmt.Errorf("cannot set aside %q, which git ignores: %w", moved, err)
			}
			paths = append(paths, moved)
		}
	}
	return paths, err
}

// ownPaths returns what a worktree has at or under a name, and its project lacks or has with other content.
func ownPaths(worktree, project, name string, keepPackages bool) (own []string) {
	here, _ := os.Lstat(filepath.Join(worktree, name))
	there, _ := os.Stat(filepath.Join(project, name))
	switch {
	case here == nil, slices.Contains(packageFolders, filepath.Base(name)) && (keepPackages || there != nil):
		return nil
	case !here.IsDir():
		if there != nil && haveSameContent(filepath.Join(worktree, name), filepath.Join(project, name)) {
			return nil
		}
		return []string{name}
	case there == nil && !keepPackages:
		return []string{name}
	}
	entries, err := os.ReadDir(filepath.Join(worktree, name))
	if err != nil {
		return []string{name}
	}
	for _, entry := range entries {
		own = append(own, ownPaths(worktree, project, name+"/"+entry.Name(), keepPackages)...)
	}
	return own
}

// haveSameContent reports whether two paths lead to the same file, or to regular files with the same bytes.
func haveSameContent(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	switch {
	case firstErr != nil || secondErr != nil:
		return false
	case os.SameFile(first, second):
		return true
	case !first.Mode().IsRegular() || !second.Mode().IsRegular() || first.Size() != second.Size():
		return false
	}
	digest := digestOfFile(a)
	return digest != "" && digest == digestOfFile(b)
}

// digestOfFile returns "" if the file cannot be read.
func digestOfFile(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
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
