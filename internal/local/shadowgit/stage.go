package shadowgit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/secret"
)

// unstaged is how a worktree's files differ from its index, by path.
type unstaged struct {
	removed, written []string
	// nested are the repositories that are new, or whose HEAD has moved.
	nested []string
	// secrets are the files of secrets that HEAD does not have, staged or not. They are in no other list.
	secrets []string
}

// unstaged finds what "git add --all" would. Of a nested repository it reads only the HEAD.
func (w checkout) unstaged(ctx context.Context) (u unstaged, err error) {
	if _, err := w.text(ctx, "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"); err != nil && !isExitOne(err) {
		return u, err
	}
	var lists [4][]string
	for i, args := range [][]string{
		{"diff-files", "-z", "--name-only", "--ignore-submodules=dirty", "--diff-filter=D"},
		{"diff-files", "-z", "--name-only", "--ignore-submodules=dirty", "--diff-filter=d"},
		{"ls-files", "-z", "--others", "--exclude-standard"},
		{"diff-index", "-z", "--name-only", "--ignore-submodules=dirty", "--diff-filter=A", "--cached", "HEAD", "--"},
	} {
		if lists[i], err = w.list(ctx, args...); err != nil {
			return u, err
		}
	}
	removed, modified, untracked, added := lists[0], lists[1], lists[2], lists[3]
	if u.secrets, err = w.untrackedSecrets(ctx, slices.Concat(untracked, added)); err != nil {
		return u, err
	}
	isSecret := func(path string) bool {
		_, found := slices.BinarySearch(u.secrets, path)
		return found
	}
	u.removed = slices.DeleteFunc(removed, isSecret)
	for _, path := range slices.DeleteFunc(slices.Concat(modified, untracked), isSecret) {
		if info, err := os.Lstat(filepath.Join(w.dir, path)); err == nil && info.IsDir() {
			u.nested = append(u.nested, strings.TrimSuffix(path, "/"))
		} else {
			u.written = append(u.written, path)
		}
	}
	return u, nil
}

// untrackedSecrets returns, sorted, the files of secrets among paths that are in neither HEAD nor a commit being merged.
func (w checkout) untrackedSecrets(ctx context.Context, paths []string) ([]string, error) {
	paths = slices.DeleteFunc(paths, func(path string) bool {
		file := filepath.Join(w.dir, path)
		info, err := os.Lstat(file)
		return !secret.IsFile(path) && (err != nil || !info.Mode().IsRegular() || !secret.FileHoldsPrivateKey(file))
	})
	if len(paths) == 0 {
		return nil, nil
	}
	merging, err := w.commitOf(ctx, "MERGE_HEAD")
	if err != nil {
		return nil, err
	}
	tracked, err := filesOf(ctx, w.git, "HEAD", merging)
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool { return tracked[path] }), err
}

// stage brings the index up to date, with the person's filters, and takes the files of secrets out of it.
func (w checkout) stage(ctx context.Context, u unstaged) error {
	update := func(paths []string, flags ...string) (err error) {
		if len(paths) > 0 {
			_, err = w.pipe(ctx, strings.Join(paths, "\x00")+"\x00", slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
		}
		return err
	}
	if err := update(slices.Concat(u.removed, u.secrets), "--force-remove"); err != nil {
		return err
	}
	return update(u.written, "--add", "--remove", "--replace")
}

// isDirty reports whether an operation is in progress, or there are changes to commit.
func (w *managedWorktree) isDirty(ctx context.Context) (bool, error) {
	if obstacle, err := w.unfinishedWork(ctx); err != nil || obstacle != "" {
		return true, err
	}
	u, err := w.unstaged(ctx)
	if err != nil || len(u.removed)+len(u.written) > 0 {
		return true, err
	}
	staged, err := w.list(ctx, "diff-index", "-z", "--name-only", "--ignore-submodules=dirty", "--cached", "HEAD", "--")
	return slices.ContainsFunc(staged, func(path string) bool { return !slices.Contains(u.secrets, path) }), err
}

// hasUnsavedWork reports whether removing the worktree would lose more than ignored files and untracked files of secrets.
func (w *managedWorktree) hasUnsavedWork(ctx context.Context) (bool, error) {
	if dirty, err := w.isDirty(ctx); err != nil || dirty {
		return true, err
	}
	if onlyHere, err := w.hasCommitsOnNoBranch(ctx); err != nil || onlyHere {
		return true, err
	}
	if hidden, err := w.hiddenChanges(ctx); err != nil || len(hidden) > 0 {
		return true, err
	}
	u, err := w.unstaged(ctx)
	if err != nil {
		return true, err
	}
	nested, moved, err := w.nestedWork(ctx, u)
	return len(nested)+len(moved) > 0 || !isMissingOrEmpty(filepath.Join(w.gitDir, "modules")), err
}
