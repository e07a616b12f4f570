package shadowgit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// operations are the git commands that can be left in progress, with the file that each leaves in the git directory.
var operations = []struct{ marker, name, advice string }{
	{"rebase-apply/applying", "git am", "git am --continue or --abort"},
	{"rebase-merge", "rebase", "git rebase --continue or --abort"},
	{"rebase-apply", "rebase", "git rebase --continue or --abort"},
	{"MERGE_HEAD", "merge", "git merge --continue or --abort"},
	{"CHERRY_PICK_HEAD", "cherry-pick", "git cherry-pick --continue or --abort"},
	{"REVERT_HEAD", "revert", "git revert --continue or --abort"},
	{"sequencer", "cherry-pick or revert", "that command's --continue or --abort"},
	{"BISECT_LOG", "bisect", "git bisect reset"},
}

// unfinishedWork describes an operation in progress or an unresolved conflict, and what to do about it. It returns "" if
// there is neither.
func (w *managedWorktree) unfinishedWork(ctx context.Context) (string, error) {
	conflicts, err := w.conflicts(ctx)
	if err != nil {
		return "", err
	}
	for _, op := range operations {
		switch {
		case !w.hasMarker(ctx, op.marker):
		case len(conflicts) > 0:
			return fmt.Sprintf("a %s is under way, with conflicts in %s; resolve them and end it with %s", op.name, FormatPaths(conflicts), op.advice), nil
		default:
			return fmt.Sprintf("a %s is under way; end it with %s", op.name, op.advice), nil
		}
	}
	if len(conflicts) > 0 {
		return fmt.Sprintf("there are unresolved conflicts in %s; resolve them and git add the files", FormatPaths(conflicts)), nil
	}
	return "", nil
}

func (w checkout) hasMarker(ctx context.Context, name string) bool {
	if _, err := os.Lstat(filepath.Join(w.gitDir, name)); err == nil {
		return true
	}
	// A repository with reftables has no file for these.
	return strings.HasSuffix(name, "_HEAD") && !isMissingOrEmpty(filepath.Join(w.gitDir, "reftable")) && w.hasCommit(ctx, name)
}

// clearOperation deletes git's record of an operation in progress, which belongs to a newer copy of the worktree.
func (w checkout) clearOperation() {
	for _, op := range slices.Backward(operations) {
		top, _, _ := strings.Cut(op.marker, "/")
		_ = os.RemoveAll(filepath.Join(w.gitDir, top)) // If it stays, the next commit reports it.
	}
}

// conflicts returns the unmerged paths, and those that were marked as resolved with their conflict markers still in them.
func (w *managedWorktree) conflicts(ctx context.Context) ([]string, error) {
	unmerged, err := w.indexPaths(ctx, "--unmerged")
	if err != nil {
		return nil, err
	}
	resolved, err := w.indexPaths(ctx, "--resolve-undo")
	for _, path := range slices.Concat(resolved, w.Conflicts) {
		if content, _, err := readFile(filepath.Join(w.dir, path), DefaultMaxFileSize); err == nil && conflictMarkers.Match(content) {
			if committed, _ := w.text(ctx, "cat-file", "blob", "HEAD:"+path); !conflictMarkers.MatchString(committed) {
				unmerged = append(unmerged, path)
			}
		}
	}
	slices.Sort(unmerged)
	w.Conflicts = slices.Compact(unmerged)
	return w.Conflicts, err
}

// indexPaths returns the paths that git ls-files lists with a flag that prints one line for each merge stage.
func (w checkout) indexPaths(ctx context.Context, flag string) ([]string, error) {
	entries, err := w.list(ctx, "ls-files", "-z", flag)
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\t")
	}
	return slices.Compact(entries), err
}

// hiddenChanges returns the changed files that have skip-worktree or assume-unchanged set, which git does not report.
func (w checkout) hiddenChanges(ctx context.Context) (paths []string, err error) {
	entries, err := w.list(ctx, "ls-files", "-z", "-v", "--stage")
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if !strings.ContainsAny(about[:1], "Ssh") {
			continue
		}
		if info, err := os.Lstat(filepath.Join(w.dir, path)); err == nil && info.Mode().IsRegular() {
			if id, err := w.text(ctx, "hash-object", "--", path); err != nil || !strings.Contains(about, id) {
				paths = append(paths, path)
			}
		}
	}
	return paths, err
}

// FormatPaths lists the first few of some paths for a message.
func FormatPaths(paths []string) string {
	const most = 10
	return FormatFirstPaths(paths, most)
}

// FormatFirstPaths lists at most that many paths, and counts the rest.
func FormatFirstPaths(paths []string, most int) string {
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		names = append(names, fmt.Sprintf("%q", path))
	}
	if len(paths) > most {
		names = append(names, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(names, ", ")
}

// Unmerged returns the paths that had unresolved conflicts at the latest snapshot. It runs no git.
func (r *Repo) Unmerged() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if project := r.ignores[""]; project != nil {
		return project.unmerged
	}
	return nil
}

// Unmerged returns the paths under a folder that have unresolved conflicts. Outside a repository there are none.
func Unmerged(ctx context.Context, dir string) []string {
	paths, _ := checkout{git: userGit(dir)}.indexPaths(ctx, "--unmerged")
	return paths
}
