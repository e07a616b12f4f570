package shadowgit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const branchPrefix = "refs/heads/"

// followRename updates the session's branch after a rename, or after the agent has continued it on a new branch.
// It returns the branch that is checked out, or "" for a detached HEAD.
func (w *managedWorktree) followRename(ctx context.Context) (current string, err error) {
	if current, err = w.currentBranch(ctx); err != nil {
		return "", err
	}
	tip, err := w.commitOf(ctx, branchPrefix+w.Branch)
	if err != nil {
		return "", err
	}
	if tip == "" && (w.Tip != "" || w.Released == "") {
		w.Branch = cmp.Or(renamedTo(ctx, w.project, w.Branch), w.Branch)
		if tip, err = w.commitOf(ctx, branchPrefix+w.Branch); err != nil {
			return "", err
		}
	}
	if w.Tip = cmp.Or(tip, w.Tip); current != "" && current != w.Branch && w.isContinuation(ctx, current) {
		w.Branch = current
		w.Tip, err = w.commitOf(ctx, "HEAD")
	}
	return current, err
}

// renamedTo returns the current name of a branch that was renamed, or "". It finds the rename in the reflog, which moves
// with the branch.
func renamedTo(ctx context.Context, g git, branch string) string {
	entry, _ := g.text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1", "--format=%gD", "--fixed-strings",
		"--grep-reflog=renamed "+branchPrefix+branch+" to ", "--branches", "--")
	name, _, _ := strings.Cut(entry, "@{")
	return strings.TrimPrefix(name, branchPrefix)
}

// isContinuation reports whether a branch was made from the session's own during the prompt, as by "git switch -c".
func (w *managedWorktree) isContinuation(ctx context.Context, branch string) bool {
	if len(w.Existing) == 0 || slices.Contains(w.Existing, branchPrefix+branch) || !w.isAncestor(ctx, w.Tip, "HEAD") {
		return false
	}
	log, _ := w.text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", branchPrefix+branch, "--")
	return strings.HasSuffix(log, "Created from HEAD") || strings.HasSuffix(log, "Created from "+w.Branch)
}

// checkOutBranch checks out the session's branch at its current commit, and keeps uncommitted changes. If an operation is in
// progress, or HEAD has commits that would be lost, it does nothing and leaves that for the prompt to fix.
func (w *managedWorktree) checkOutBranch(ctx context.Context) error {
	current, err := w.followRename(ctx)
	if err != nil || current == w.Branch {
		return err
	}
	if obstacle, err := w.unfinishedWork(ctx); err != nil || obstacle != "" {
		return err
	}
	head, err := w.commitOf(ctx, "HEAD")
	if err != nil || head == "" {
		return err
	}
	target, err := w.commitToResumeFrom(ctx, head)
	if err != nil || target == "" {
		return err
	}
	if err := w.switchFiles(ctx, head, target); err != nil {
		if head != w.Released {
			return ctx.Err()
		}
		return fmt.Errorf("the branch %s has moved, and changes in %s are in the way: %w; commit them to the branch, or discard them", w.Branch, w.dir, err)
	}
	if err := w.setBranch(ctx, target); err != nil {
		return err
	}
	if current != "" {
		w.notify("The worktree was on the branch %s, and is back on %s.", current, w.Branch)
	}
	w.Tip = target
	_, err = w.text(ctx, "symbolic-ref", "HEAD", branchPrefix+w.Branch)
	return err
}

// commitToResumeFrom returns the commit from which the session continues, or "" if HEAD and the branch have diverged.
func (w *managedWorktree) commitToResumeFrom(ctx context.Context, head string) (string, error) {
	tip, err := w.commitOf(ctx, branchPrefix+w.Branch)
	if err != nil {
		return "", err
	}
	switch onlyHere, err := w.hasCommitsOnNoBranch(ctx); {
	case err != nil:
		return "", err
	case onlyHere && (tip == "" || w.isAncestor(ctx, tip, head)):
		return head, nil
	case onlyHere:
		return "", nil
	case tip != "":
		return tip, nil
	}
	// The branch is new, or was deleted.
	if w.Tip == "" {
		return head, nil
	}
	if !w.hasCommit(ctx, w.Tip) { // The files that were checked out for it are still here.
		return head, nil
	}
	if w.BaseRef != "" && w.isAncestor(ctx, w.Tip, w.BaseRef) {
		return w.commitOf(ctx, w.BaseRef)
	}
	return w.Tip, nil
}

// hasCommitsOnNoBranch reports whether only HEAD has some commit. Commits that the branch had when it was released do not
// count, because a person has dropped them on purpose.
func (w *managedWorktree) hasCommitsOnNoBranch(ctx context.Context) (bool, error) {
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags", "--remotes"}
	if w.Released != "" {
		args = append(args, w.Released)
	}
	commit, err := w.text(ctx, slices.Concat(args, w.Shown, []string{"--"})...)
	return commit != "", err
}

// setBranch points the session's branch at a commit. If a person has that branch checked out, the session continues on a new
// one, since a commit would change the branch that they are working on.
func (w *managedWorktree) setBranch(ctx context.Context, commit string) error {
	_, err := w.project.text(ctx, "branch", "--force", "--create-reflog", "--no-track", w.Branch, commit)
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), "cannot force update") {
		return err
	}
	name, err := unusedBranchName(ctx, w.project, w.Branch)
	if err != nil {
		return err
	}
	w.notify("The branch %s is checked out elsewhere, so the session continues it on %s.", w.Branch, name)
	w.Branch = name
	_, err = w.project.text(ctx, "branch", "--create-reflog", "--no-track", name, commit)
	return err
}

// unusedBranchName returns the first of NAME, NAME-2, NAME-3 and so on that is not a branch.
func unusedBranchName(ctx context.Context, g git, wanted string) (string, error) {
	for n, name := 2, wanted; ; n, name = n+1, fmt.Sprintf("%s-%d", wanted, n) {
		if taken, err := g.commitOf(ctx, branchPrefix+name); err != nil || taken == "" {
			return name, err
		}
	}
}

// switchFiles updates the files from one commit to another, and keeps uncommitted changes. If it cannot, it changes no file.
func (w checkout) switchFiles(ctx context.Context, from, to string) error {
	if from == to {
		return nil
	}
	changes, err := w.unstaged(ctx)
	if err == nil {
		err = w.stage(ctx, changes)
	}
	if err == nil {
		_, err = w.text(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", from, to)
	}
	return err
}

// advanceBase moves Base to the latest commit that HEAD shares with the branch that the session started from.
func (w *managedWorktree) advanceBase(ctx context.Context) {
	args := []string{"merge-base", "HEAD"}
	for _, name := range []string{w.BaseRef, w.MergedBase} {
		if name != "" && w.hasCommit(ctx, name) {
			args = append(args, name)
		}
	}
	if len(args) == 2 {
		return
	}
	if upstream, err := w.commitOf(ctx, strings.TrimPrefix(w.BaseRef, branchPrefix)+"@{upstream}"); err == nil && upstream != "" {
		args = append(args, upstream)
	}
	base, err := w.text(ctx, args...)
	if err == nil && base != w.Base && (!w.isAncestor(ctx, base, w.Base) || !w.isAncestor(ctx, w.Base, "HEAD")) {
		w.Base = base
	}
}

// HoldsBranch reports whether there is a worktree at path that has not released its branch. It runs no git.
func HoldsBranch(path string) bool {
	state, err := loadWorktreeState(resolve(path), "")
	return err == nil && state.Released == "" && !isMissingOrEmpty(path)
}

// ReleaseBranch detaches a clean worktree from its branch, so that a person can check the branch out or delete it.
// AddWorktree checks it out again.
func ReleaseBranch(ctx context.Context, projectDir, path, branch string) error {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), branch)
	if err != nil {
		return err
	}
	if current, err := w.followRename(ctx); err != nil || current != w.Branch {
		return err
	}
	if dirty, err := w.isDirty(ctx); err != nil || dirty {
		return err
	}
	w.Released = w.Tip
	if err := w.save(ctx); err != nil {
		return err
	}
	_, err = w.text(ctx, "update-ref", "--no-deref", "-m", "errand: release the branch", "HEAD", w.Released)
	return err
}
