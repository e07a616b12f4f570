package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// SetWorktreeStart makes a worktree that does not exist yet begin at a commit of a base, and not at the project's HEAD.
func SetWorktreeStart(path, baseRef, commit string) error {
	path = resolve(path)
	state, err := loadWorktreeState(path, "")
	if err != nil || state.Head != "" {
		return err
	}
	state.BaseRef, state.Base = baseRef, commit
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return save(path+stateSuffix, state)
}

// SessionBranch is what is known of a worktree's branch without looking at its files.
type SessionBranch struct {
	Name string
	// Tip is its commit, or the last one that it had if it was deleted. It is empty if the repository has lost that.
	Tip string
	// StartedFrom is the branch that the project had checked out when the worktree was made, or empty.
	StartedFrom string
}

// FindSessionBranch returns the branch of the worktree at path, whose original name is branch. The folder need not exist.
func FindSessionBranch(ctx context.Context, projectDir, path, branch string) (found SessionBranch, err error) {
	state, err := loadWorktreeState(resolve(path), branch)
	if err != nil {
		return found, err
	}
	project := userGit(projectDir)
	found = SessionBranch{Name: state.Branch, StartedFrom: strings.TrimPrefix(state.BaseRef, branchPrefix)}
	if found.Tip, err = project.commitOf(ctx, branchPrefix+found.Name); err != nil || found.Tip != "" {
		return found, err
	}
	if renamed := renamedTo(ctx, project, found.Name); renamed != "" {
		found.Name = renamed
		found.Tip, err = project.commitOf(ctx, branchPrefix+renamed)
	} else if state.Tip != "" && project.hasCommit(ctx, state.Tip) {
		found.Tip = state.Tip
	}
	return found, err
}

// ErrStillMerging means that a merge which StartMerge began has not been committed.
var ErrStillMerging = errors.New("the merge of the base is not finished")

// RequireCommitted fails unless all the work in a worktree is committed on the session's branch, which is checked out.
func RequireCommitted(ctx context.Context, projectDir, path, branch string) error {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), branch)
	if err != nil {
		return err
	}
	if w.isMerging(ctx) {
		conflicts, err := w.conflicts(ctx)
		return cmp.Or(err, fmt.Errorf("%w: conflicts are left in %s", ErrStillMerging, FormatPaths(conflicts)))
	}
	if hidden, err := w.hiddenChanges(ctx); err != nil || len(hidden) > 0 {
		return cmp.Or(err, fmt.Errorf("git was told to overlook %s in %s, so the changes there are in no commit; "+
			"undo that with git update-index --no-assume-unchanged or --no-skip-worktree", FormatPaths(hidden), w.dir))
	}
	return w.requireCommitted(ctx)
}

func (w *managedWorktree) requireCommitted(ctx context.Context) error {
	if err := w.requireOwnBranch(ctx, false); err != nil {
		return fmt.Errorf("in %s, %w", w.dir, err)
	}
	if dirty, err := w.isDirty(ctx); err != nil || !dirty {
		return err
	}
	return fmt.Errorf("%s has changes that are not committed; commit or discard them there, or send another prompt, which commits them", w.dir)
}

// CheckOutDetached shows a commit in a clean worktree, and moves no branch. AddWorktree checks out the session's branch again.
func CheckOutDetached(ctx context.Context, projectDir, path, commit string) error {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), "")
	if err != nil {
		return err
	}
	// This is saved first, so that after a crash the commit does not pass for work that is on no branch.
	w.Released, w.Shown = commit, append(w.Shown, commit)
	if err := w.save(ctx); err != nil {
		return err
	}
	if _, err := w.text(context.WithoutCancel(ctx), "checkout", "--quiet", "--detach", "--no-recurse-submodules", "--no-overwrite-ignore", commit, "--"); err != nil {
		return err
	}
	return errors.Join(w.checkOutSubmodules(ctx, w.git, ""), w.save(ctx))
}

// Merge is the result of merging two commits, which no branch or file has yet.
type Merge struct {
	// Tree has conflict markers where git would write them.
	Tree string
	// Conflicts are the paths that have them or are otherwise unmerged, and Stages their entries for git update-index --index-info.
	Conflicts, Stages []string
}

// pendingMerge is a merge that StartMerge has begun. The field names are part of the stored format.
type pendingMerge struct{ Into, From, Tree string }

// StartMerge puts a worktree in the state in which git merge --no-commit would leave it. The next Commit ends the merge, once
// its conflicts are resolved. merge returns the result for the branch's commit, or nil if there is nothing to merge. It may be repeated.
//
// It does not run git merge, which can start git in a nested repository.
func StartMerge(ctx context.Context, projectDir, path, branch, from, message string, merge func(tip string) (*Merge, error)) (conflicts []string, err error) {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), branch)
	if err != nil {
		return nil, err
	}
	if w.isMerging(ctx) {
		return w.conflicts(ctx)
	}
	head, err := w.commitOf(ctx, "HEAD")
	if isRepeat := w.Merging != nil && w.Merging.Into == head && w.Merging.From == from; err == nil && !isRepeat {
		err = w.requireCommitted(ctx)
	}
	if err != nil {
		return nil, err
	}
	m, err := merge(head)
	if err != nil || m == nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	w.Merging, w.Conflicts = &pendingMerge{Into: head, From: from, Tree: m.Tree}, m.Conflicts
	if err := w.save(ctx); err != nil {
		return nil, err
	}
	if err := w.switchFiles(ctx, head, m.Tree); err != nil {
		return nil, err
	}
	var entries strings.Builder
	for _, path := range m.Conflicts {
		entries.WriteString("0 " + strings.Repeat("0", len(head)) + "\t" + path + "\x00")
	}
	for _, stage := range m.Stages {
		entries.WriteString(stage + "\x00")
	}
	if _, err := w.pipe(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	// MERGE_HEAD comes last. With it and without the merged files, a commit would drop the base's changes.
	for _, file := range [][2]string{{"MERGE_MSG", message}, {"MERGE_HEAD", from}} {
		if err := os.WriteFile(filepath.Join(w.gitDir, file[0]), []byte(file[1]+"\n"), 0o600); err != nil {
			return nil, err
		}
	}
	return m.Conflicts, nil
}

// HasPendingMerge reports whether StartMerge has begun a merge in the worktree at path since its last commit. It runs no git.
func HasPendingMerge(path string) bool {
	state, err := loadWorktreeState(resolve(path), "")
	return err == nil && state.Merging != nil
}

func (w *managedWorktree) isMerging(ctx context.Context) bool {
	if w.Merging == nil {
		return false
	}
	from, err := w.commitOf(ctx, "MERGE_HEAD")
	return err == nil && from == w.Merging.From
}

// stageResolved marks the conflicts of a pending merge as resolved whose files have been edited or deleted since, and have no markers.
// A file that is still as the merge wrote it stays unmerged, also if its conflict has no markers.
func (w *managedWorktree) stageResolved(ctx context.Context) error {
	unmerged, err := w.indexPaths(ctx, "--unmerged")
	if err != nil {
		return err
	}
	var resolved strings.Builder
	for _, path := range unmerged {
		written, _ := w.commitOf(ctx, w.Merging.Tree+":"+path)
		var now string
		content, mode, err := readFile(filepath.Join(w.dir, path), DefaultMaxFileSize)
		if err == nil && mode == modeSymlink {
			now, _ = w.pipe(ctx, string(content), "hash-object", "--stdin")
		} else if !errors.Is(err, os.ErrNotExist) {
			now, _ = w.text(ctx, "hash-object", "--", path)
		}
		if strings.TrimSpace(now) != written && !conflictMarkers.Match(content) && (now != "" || errors.Is(err, os.ErrNotExist)) {
			resolved.WriteString(path + "\x00")
		}
	}
	_, err = w.pipe(ctx, resolved.String(), "update-index", "--add", "--remove", "-z", "--stdin")
	return err
}
