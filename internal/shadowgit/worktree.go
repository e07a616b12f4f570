package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Why a worktree cannot be added or removed.
var (
	ErrNotRepository = errors.New("a worktree needs a git repository")
	ErrNoCommit      = errors.New("a worktree needs a commit to start from")
	ErrUnsavedWork   = errors.New("the worktree has unsaved work")
)

// Worktree is a checkout of a project's repository on a branch of its own.
type Worktree struct {
	Base    string // the commit at which the branch began
	Dir     string // the project's folder within the checkout
	Created bool   // the files were checked out just now, and so are not yet set up
}

// AddWorktree makes sure that path is a worktree of the repository that holds projectDir. A new branch starts at the
// project's HEAD, and one that exists is checked out as it is. It may be repeated, also after a crash or after the
// folder was deleted, and it never deletes a folder that it did not make.
func AddWorktree(ctx context.Context, projectDir, path, branch string) (Worktree, error) {
	project, path := userGit(projectDir), resolve(path)
	subfolder, err := startingFolder(ctx, project)
	if err != nil {
		return Worktree{}, err
	}
	if name, err := project.text(ctx, "check-ref-format", "--branch", branch); err != nil || name != branch {
		return Worktree{}, fmt.Errorf("%q is not a valid name for a git branch", branch)
	}

	// While this file exists, whatever is at path is an unfinished checkout that nobody has worked in.
	unfinished := path + ".unfinished"
	_, err = os.Lstat(unfinished)
	w := Worktree{Dir: filepath.Join(path, subfolder), Created: err == nil || vacant(path)}
	if w.Created {
		err = checkOut(ctx, project, path, branch, unfinished)
	} else {
		_, err = openCheckout(ctx, project, path)
	}
	if err != nil {
		return Worktree{}, err
	}
	if w.Base, err = branchBase(ctx, project, "refs/heads/"+branch); err != nil {
		return Worktree{}, err
	}
	if resolve(w.Dir) != w.Dir {
		return Worktree{}, fmt.Errorf("%s has become a symbolic link; make it a folder again", w.Dir)
	}
	return w, os.MkdirAll(w.Dir, 0o750) // the branch may have no files left in it
}

// startingFolder returns the project's path within its repository.
func startingFolder(ctx context.Context, project git) (string, error) {
	if _, err := os.Stat(project.dir); err != nil {
		return "", err
	}
	subfolder, err := project.text(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		if foundNoRepository(err) {
			err = fmt.Errorf("%w: %s is not in one; run git init there, or work without a worktree", ErrNotRepository, project.dir)
		}
		return "", err
	}
	if _, err = project.text(ctx, "rev-parse", "--quiet", "--verify", "HEAD:"+subfolder); saidNo(err) {
		err = fmt.Errorf("%w: nothing in %s is committed yet; commit it, or work without a worktree", ErrNoCommit, project.dir)
	}
	return subfolder, err
}

func vacant(path string) bool {
	entries, err := os.ReadDir(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

func checkOut(ctx context.Context, project git, path, branch, unfinished string) error {
	if _, err := sharedDirOf(ctx, project); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(unfinished, nil, 0o600); err != nil {
		return err
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	forget(ctx, project, path)
	_, err := project.text(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+branch)
	if saidNo(err) {
		_, err = project.text(ctx, "branch", "--create-reflog", "--no-track", branch, "HEAD")
	}
	if err != nil {
		return err
	}
	if _, err := project.text(ctx, "worktree", "add", "--quiet", path, branch); err != nil {
		return err
	}
	return os.Remove(unfinished)
}

// forget drops git's record of a worktree whose folder has gone. Pruning would drop the person's other worktrees too.
func forget(ctx context.Context, project git, path string) {
	_, _ = project.text(ctx, "worktree", "remove", "--force", "--force", path) // fails when there is no record
}

// branchBase returns the oldest commit in a branch's reflog, or else the one at which it leaves the project's HEAD.
func branchBase(ctx context.Context, project git, ref string) (string, error) {
	log, err := project.text(ctx, "rev-list", "--walk-reflogs", ref, "--")
	if err == nil && log != "" {
		return log[strings.LastIndexByte(log, '\n')+1:], nil
	}
	return project.text(ctx, "merge-base", "HEAD", ref)
}

// RemoveWorktree deletes a worktree's folder, with its ignored files and its untracked files of secrets, and keeps its
// branch. It returns ErrUnsavedWork if the folder has other changes that are not committed, commits that are on no
// branch, or a nested repository. It may be repeated.
func RemoveWorktree(ctx context.Context, projectDir, path string) error {
	project, path := userGit(projectDir), resolve(path)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		forget(ctx, project, path)
		return ctx.Err()
	}
	w, err := openCheckout(ctx, project, path)
	if err != nil {
		return err
	}
	if unsaved, err := w.hasUnsavedWork(ctx); err != nil {
		return err
	} else if unsaved {
		return fmt.Errorf("%w: commit it to a branch in %s, or discard it", ErrUnsavedWork, path)
	}
	// Without --force, git would run git status there, and stop at a file of secrets.
	_, err = project.text(ctx, "worktree", "remove", "--force", path)
	return err
}
