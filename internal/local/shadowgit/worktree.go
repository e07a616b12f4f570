package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Why a worktree cannot be added or removed.
var (
	ErrNotRepository = errors.New("a worktree needs a git repository")
	ErrNoCommit      = errors.New("a worktree needs a commit to start from")
	ErrUnsavedWork   = errors.New("the worktree has unsaved work")
)

// Worktree is a checkout of a project's repository on a branch of its own.
type Worktree struct {
	Branch  string // the session's, which may have been renamed
	Base    string // the latest commit that the branch shares with the one it started from
	Dir     string // the project's folder within the checkout
	Created bool   // the files were checked out just now, and so are not yet set up
	Notices []string
	// NeedsRestore is whether the repository has lost the session's commits and the folder lacks their work.
	// The caller must restore that work from the snapshots, and then call FinishRestore.
	NeedsRestore bool
}

// AddWorktree makes sure that path is a worktree of the repository that contains projectDir, on the session's branch, whose
// original name is branch. A new branch starts at the project's HEAD, and an existing one is checked out as it is. It may be
// repeated, also after a crash or after the folder was moved or deleted. It never deletes a folder that it did not create.
func AddWorktree(ctx context.Context, projectDir, path, branch string) (Worktree, error) {
	project, path := userGit(projectDir), resolve(path)
	subfolder, err := startingFolder(ctx, project)
	if err != nil {
		return Worktree{}, err
	}
	if name, err := project.text(ctx, "check-ref-format", "--branch", branch); err != nil || name != branch {
		return Worktree{}, fmt.Errorf("%q is not a valid name for a git branch", branch)
	}
	notices, err := restartBranch(ctx, project, path, branch)
	if err != nil {
		return Worktree{}, err
	}
	if _, err := os.Lstat(path + unfinishedSuffix); err == nil || isMissingOrEmpty(path) {
		if err := checkOut(ctx, project, path, branch); err != nil {
			return Worktree{}, err
		}
	}
	w, err := openWorktree(ctx, project, path, branch)
	if err != nil {
		return Worktree{}, err
	}
	if err := w.prepare(ctx); err != nil {
		return Worktree{}, errors.Join(err, w.save(ctx))
	}
	tree := Worktree{Branch: w.Branch, Base: w.Base, Dir: filepath.Join(path, subfolder), Created: w.NeedsSetup}
	tree.Notices, tree.NeedsRestore = slices.Concat(notices, w.notices), w.NeedsRestore
	if resolve(tree.Dir) != tree.Dir {
		return Worktree{}, fmt.Errorf("%s has become a symbolic link; make it a folder again", tree.Dir)
	}
	w.NeedsSetup = false
	return tree, errors.Join(w.save(ctx), os.MkdirAll(tree.Dir, 0o750)) // the branch may have no files left in it
}

// prepare readies the worktree for a prompt.
func (w *managedWorktree) prepare(ctx context.Context) error {
	if err := w.checkOutBranch(ctx); err != nil {
		return err
	}
	w.Released, w.Shown = "", nil
	_, noPatterns := os.Lstat(filepath.Join(w.gitDir, "info", "sparse-checkout"))
	w.Sparse = noPatterns == nil
	if w.Base == "" {
		started, err := w.project.currentBranch(ctx)
		if err != nil {
			return err
		}
		if started != "" {
			w.BaseRef = branchPrefix + started
		}
		if w.Base, err = branchBase(ctx, w.project, cmp.Or(w.Tip, "HEAD"), branchPrefix+w.Branch); err != nil {
			return err
		}
	}
	branches, err := w.text(ctx, "for-each-ref", "--format=%(refname)", branchPrefix)
	if err != nil {
		return err
	}
	w.Existing = strings.Split(branches, "\n")
	if err := w.checkOutSubmodules(ctx, w.git, ""); err != nil {
		return err
	}
	return w.restoreKeptFiles()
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
	if _, err = project.text(ctx, "rev-parse", "--quiet", "--verify", "HEAD:"+subfolder); isExitOne(err) {
		err = fmt.Errorf("%w: nothing in %s is committed yet; commit it, or work without a worktree", ErrNoCommit, project.dir)
	}
	return subfolder, err
}

func isMissingOrEmpty(path string) bool {
	entries, err := os.ReadDir(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

func checkOut(ctx context.Context, project git, path, branch string) error {
	unfinished := path + unfinishedSuffix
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
	unregister(ctx, project, path)
	state, err := loadWorktreeState(path, branch)
	if err != nil {
		return err
	}
	start := "HEAD"
	for _, name := range []string{state.Base, state.Tip, branchPrefix + state.Branch} {
		if name != "" && project.hasCommit(ctx, name) {
			start = name
		}
	}
	if start, err = project.commitOf(ctx, start); err != nil {
		return err
	}
	if _, err := project.text(ctx, "worktree", "add", "--quiet", "--detach", path, start); err != nil {
		return err
	}
	state.Head, state.Released, state.DotGit, state.NeedsSetup = start, start, dotGitStat(path), true
	if err := save(path+stateSuffix, state); err != nil {
		return err
	}
	return os.Remove(unfinished)
}

// unregister deletes git's record of a worktree whose folder is gone. git worktree prune would also affect the person's
// other worktrees.
func unregister(ctx context.Context, project git, path string) {
	_, _ = project.text(ctx, "worktree", "remove", "--force", "--force", path) // fails when there is no record
}

// branchBase returns the oldest commit in a branch's reflog, or else the branch's merge base with the project's HEAD.
func branchBase(ctx context.Context, project git, tip, ref string) (string, error) {
	log, err := project.text(ctx, "rev-list", "--walk-reflogs", ref, "--")
	if err == nil && log != "" {
		return log[strings.LastIndexByte(log, '\n')+1:], nil
	}
	return project.text(ctx, "merge-base", "HEAD", tip)
}

// RemoveWorktree deletes a worktree's folder, with its ignored files and its untracked files of secrets, and keeps its
// branch. It returns ErrUnsavedWork if the folder has other changes that are not committed, commits that are on no
// branch, work in a nested repository, or any file that was written after the last prompt. It may be repeated.
func RemoveWorktree(ctx context.Context, projectDir, path string) error {
	path = resolve(path)
	if state, err := loadWorktreeState(path, ""); err == nil && !state.PromptEnd.IsZero() {
		if err := requireNoneModifiedAfter(state.PromptEnd, path+keptSuffix); err != nil {
			return err
		}
	}
	if err := removeFolder(ctx, userGit(projectDir), path, false); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(path+keptSuffix), os.RemoveAll(path+unfinishedSuffix), os.RemoveAll(path+stateSuffix))
}

// RemoveIdleWorktree is RemoveWorktree for a session that may continue. The only uncommitted things that it deletes are
// ignored folders. Other ignored files and the files of secrets are kept, and AddWorktree puts them back.
func RemoveIdleWorktree(ctx context.Context, projectDir, path string) error {
	return removeFolder(ctx, userGit(projectDir), resolve(path), true)
}

func removeFolder(ctx context.Context, project git, path string, keepFiles bool) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		unregister(ctx, project, path)
		return ctx.Err()
	}
	w, err := openWorktree(ctx, project, path, "")
	if err != nil {
		return err
	}
	if unsaved, err := w.hasUnsavedWork(ctx); err != nil {
		return err
	} else if unsaved {
		return fmt.Errorf("%w: commit it to a branch in %s, or discard it", ErrUnsavedWork, path)
	}
	if err := w.requireNoLaterFiles(ctx, keepFiles); err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(w.gitDir, "locked")); err == nil {
		return fmt.Errorf("%s is locked; run git worktree unlock on it", path)
	}
	if keepFiles {
		if err := w.keepFiles(ctx); err != nil {
			return err
		}
	}
	// The folder is first renamed, because a partly deleted one would look like a person's deletions after a crash.
	scratch, err := scratchBeside(path)
	if err != nil {
		return err
	}
	if err := os.Rename(path, filepath.Join(scratch, "removed")); err != nil {
		return errors.Join(err, os.Remove(scratch))
	}
	unregister(ctx, project, path)
	return os.RemoveAll(scratch)
}

const scratchPrefix = "scratch-"

// scratchBeside creates a temporary folder on a worktree's file system, where its agent cannot write. The caller removes it.
func scratchBeside(path string) (string, error) {
	return os.MkdirTemp(filepath.Dir(path), scratchPrefix)
}

// RemoveScratch deletes what a crash left in a folder of worktrees more than a day ago.
func RemoveScratch(dir string) (err error) {
	entries, _ := os.ReadDir(dir) // It is made with the first worktree.
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && strings.HasPrefix(entry.Name(), scratchPrefix) && time.Since(info.ModTime()) > 24*time.Hour {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// keepFiles moves the untracked files of secrets, and the ignored files outside ignored folders, beside the worktree.
func (w *managedWorktree) keepFiles(ctx context.Context) error {
	files, _, err := w.leftOut(ctx)
	if err != nil {
		return err
	}
	return moveFiles(w.dir, w.dir+keptSuffix, files)
}

// leftOut returns what commits leave out. files has the untracked files of secrets and the ignored files that are not in an
// ignored folder. folders has the ignored folders.
func (w *managedWorktree) leftOut(ctx context.Context) (files, folders []string, err error) {
	u, err := w.unstaged(ctx)
	if err != nil {
		return nil, nil, err
	}
	ignored, err := w.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	files = u.secrets
	for _, path := range ignored {
		if strings.HasSuffix(path, "/") {
			folders = append(folders, path)
		} else {
			files = append(files, path)
		}
	}
	return files, folders, err
}

func (w *managedWorktree) restoreKeptFiles() error {
	kept := w.dir + keptSuffix
	var paths []string
	err := filepath.WalkDir(kept, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, strings.TrimPrefix(path, kept))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = moveFiles(kept, w.dir, paths)
	}
	if err != nil {
		w.notify("Some ignored files could not be put back in the worktree, and are in %s: %v.", kept, err)
		return nil
	}
	return os.RemoveAll(kept)
}

// moveFiles moves files between two folders. It never replaces a file or follows a link.
func moveFiles(from, to string, paths []string) (err error) {
	for _, path := range paths {
		source, target := filepath.Join(from, path), filepath.Join(to, path)
		if _, missing := os.Lstat(source); missing != nil {
			continue
		}
		if _, missing := os.Lstat(target); missing == nil || resolve(target) != target {
			err = errors.Join(err, fmt.Errorf("%s is in the way", target))
			continue
		}
		err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(source, target))
	}
	return err
}
