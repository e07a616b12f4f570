package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A session's commits are in the project's repository only. If a fresh clone replaces that repository, the work survives
// as files: in the worktree's folder, and in the session's snapshots.

// hasLostCommits reports whether the project's repository lacks the session's latest commit, or the one that is checked out.
func hasLostCommits(ctx context.Context, project git, path string, state worktreeState) (bool, error) {
	needed := []string{state.Tip}
	if !isMissingOrEmpty(path) {
		shared, err := sharedDirOf(ctx, project)
		if err != nil || gitDirOf(shared, path) != "" { // A registered worktree keeps its commits from being pruned.
			return false, err
		}
		needed = append(needed, state.Head)
	}
	for _, commit := range needed {
		if commit == "" {
			continue
		}
		if found, err := project.commitOf(ctx, commit+"^{commit}"); err != nil || found == "" {
			return err == nil, err
		}
	}
	return false, nil
}

func lostCommitsError(path, branch string) error {
	return fmt.Errorf("%w: the repository no longer has the commits of %s, as after a fresh clone, so %s may be the only copy of that work; "+
		"the session's next prompt commits it again, and if the session is deleted, copy the files to a safe place", ErrUnsavedWork, branch, path)
}

// restartBranch starts the session's branch again if its commits are lost, and returns notices that say so.
// If possible, the worktree keeps its files, which become uncommitted changes to the session's base.
// Otherwise the folder is moved aside, and the state records that the work must be restored from the snapshots.
func restartBranch(ctx context.Context, project git, path, branch string) (notices []string, err error) {
	state, err := loadWorktreeState(path, branch)
	if err != nil {
		return nil, err
	}
	if lost, err := hasLostCommits(ctx, project, path, state); err != nil || !lost {
		return nil, err
	}
	lostBranch := state.Branch
	// A branch of the same name is the person's, and may have only part of the work.
	if state.Branch, err = unusedBranchName(ctx, project, lostBranch); err != nil {
		return nil, err
	}
	notices = append(notices, fmt.Sprintf("The repository no longer has the commits of %s, as after a fresh clone. "+
		"The earlier prompts' work is committed again, as one commit on %s.", lostBranch, state.Branch))
	if !project.hasCommit(ctx, state.Base) {
		state.Base, state.BaseRef = "", ""
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	state.Head, state.Tip, state.Released = state.Base, "", ""
	// The files that a sparse checkout lacks would be taken for deletions.
	if isMissingOrEmpty(path) || state.Base == "" || state.Sparse {
		state.Head, state.NeedsRestore = "", true
		if !isMissingOrEmpty(path) {
			aside, err := moveAside(path)
			if err != nil {
				return nil, err
			}
			notices = append(notices, "The old worktree is kept in "+aside+". It is the only copy of its ignored files, and of any edits made there since the last prompt.")
		}
	}
	return notices, save(path+stateSuffix, state)
}

// moveAside gives a worktree's folder a name that Errand never deletes, and makes it a plain folder.
func moveAside(path string) (aside string, err error) {
	aside = path + ".restored-" + time.Now().Format("20060102-150405")
	if err := os.Rename(path, aside); err != nil {
		return "", err
	}
	if err := os.Remove(filepath.Join(aside, ".git")); !errors.Is(err, os.ErrNotExist) {
		return aside, err
	}
	return aside, nil
}

// FinishRestore records that the work of a worktree with [Worktree.NeedsRestore] is back in its folder.
func FinishRestore(path string) error {
	path = resolve(path)
	state, err := loadWorktreeState(path, "")
	if err != nil {
		return err
	}
	state.NeedsRestore = false
	return save(path+stateSuffix, state)
}

// Reapply makes a span's changes in the current files, by a three-way merge. It fails as [Repo.Revert] does.
func (r *Repo) Reapply(ctx context.Context, s Span) error { return r.Revert(ctx, s.To, s.From) }
