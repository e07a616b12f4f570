package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
)

// worktreeState is what Errand remembers of a worktree. It is stored beside the folder, so an agent cannot write it, and a
// copy of the data folder has the state that matches the copied files. The field names are part of the stored format.
type worktreeState struct {
	Branch string // the session's own, by its latest name
	Tip    string // that branch's commit when it was last seen
	// BaseRef is the branch that the project was on at the start, and Base the latest of its commits that Branch has.
	BaseRef, Base string
	Head          string   // the commit that was last known to be checked out
	Released      string   // the commit at which the worktree was detached from its branch; empty while it is on it
	Shown         []string // the commits that a landing has checked out since the last prompt
	Merging       *pendingMerge
	MergedBase    string   // the base's commit that Errand last merged into Branch
	Existing      []string // the repository's branches before the prompt
	Submodules    map[string]string
	NestedWork    string // a digest of the work in nested repositories at the last commit
	NeedsSetup    bool
	NeedsRestore  bool      // see [Worktree.NeedsRestore]
	Sparse        bool      // whether it is a sparse checkout
	Conflicts     []string  // the files that last had unresolved conflicts, which git forgets at the next reset
	PromptEnd     time.Time // when the last prompt's work was committed; later files are a person's
	// Version grows with each save, and is also written to the git directory. If that has a later one, this folder is an
	// older copy.
	Version int64
	DotGit  stat // of the folder's .git file, which differs in any copy
}

// The suffixes of the files that Errand keeps beside a worktree's folder.
const (
	stateSuffix      = ".state"
	unfinishedSuffix = ".unfinished" // while this file exists, the folder is a checkout that nobody has worked in
	keptSuffix       = ".kept"       // the files that no commit holds, while the folder is removed
)

const versionFile = "errand-version"

// managedWorktree is a session's worktree with its state.
type managedWorktree struct {
	checkout
	worktreeState
	project git
	notices []string
}

func loadWorktreeState(path, branch string) (state worktreeState, err error) {
	if err := load(path+stateSuffix, &state); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return state, fmt.Errorf("read %s: %w; delete that file", path+stateSuffix, err)
	}
	state.Branch = cmp.Or(state.Branch, branch)
	if state.Submodules == nil {
		state.Submodules = map[string]string{}
	}
	return state, nil
}

// openWorktree opens a worktree, also if it or the project has moved, or if it was restored from an older copy.
func openWorktree(ctx context.Context, project git, path, branch string) (*managedWorktree, error) {
	state, err := loadWorktreeState(path, branch)
	if err != nil {
		return nil, err
	}
	if lost, err := hasLostCommits(ctx, project, path, state); err != nil {
		return nil, err
	} else if lost {
		return nil, lostCommitsError(path, state.Branch)
	}
	copied := state.Head != "" && dotGitStat(path) != state.DotGit
	registered, err := repairLinks(ctx, project, path, state.Head)
	if err != nil {
		return nil, err
	}
	w := &managedWorktree{worktreeState: state, project: project}
	if w.checkout, err = openCheckout(ctx, project, path); err != nil {
		return nil, err
	}
	if err := w.removeStaleLock(ctx); err != nil {
		return nil, err
	}
	head, err := w.commitOf(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	content, _, _ := readFile(filepath.Join(w.gitDir, versionFile), 64)
	version, _ := strconv.ParseInt(string(content), 10, 64)
	if registered {
		w.Released = head
	}
	if older := version > w.Version; older || registered || copied && head != w.Head {
		if w.Version = max(w.Version, version); older {
			w.clearOperation()
		}
		if err := w.updateOlderCopy(ctx); err != nil {
			return nil, err
		}
		return w, w.save(ctx)
	}
	return w, nil
}

func dotGitStat(path string) stat {
	info, err := os.Lstat(filepath.Join(path, ".git"))
	if err != nil {
		return stat{}
	}
	return statOf(info)
}

// save writes the state before the version, so that a crash between the two does not make the folder look older.
func (w *managedWorktree) save(ctx context.Context) (err error) {
	if w.Head, err = w.commitOf(ctx, "HEAD"); err != nil {
		return err
	}
	w.Version, w.DotGit = max(w.Version+1, time.Now().UnixNano()), dotGitStat(w.dir)
	if err := save(w.dir+stateSuffix, w.worktreeState); err != nil {
		return err
	}
	return atomicfile.Replace(filepath.Join(w.gitDir, versionFile), []byte(strconv.FormatInt(w.Version, 10)), atomicfile.Private)
}

func (w *managedWorktree) notify(format string, args ...any) {
	w.notices = append(w.notices, fmt.Sprintf(format, args...))
}

// repairLinks makes a worktree and its git directory point to each other again. It does not use "git worktree repair", which
// would follow a .git file that an agent wrote, and would touch the person's other worktrees. If git has no record of the
// worktree, it is registered again at head, and the result is true.
func repairLinks(ctx context.Context, project git, path, head string) (registered bool, err error) {
	shared, err := sharedDirOf(ctx, project)
	if err != nil {
		return false, err
	}
	dotGit := filepath.Join(path, ".git")
	if dotGitStat(path).Mode.IsDir() {
		return false, nil
	}
	gitDir := gitDirOf(shared, path)
	if gitDir == "" {
		if head == "" || !project.hasCommit(ctx, head) {
			return false, nil
		}
		if gitDir, err = register(ctx, project, path, head); err != nil {
			return false, err
		}
		registered = true
	}
	if back := filepath.Join(gitDir, "gitdir"); readPointer(back, "") != dotGit {
		err = atomicfile.Replace(back, []byte(filepath.ToSlash(dotGit)+"\n"), 0o644)
	}
	if err == nil && readPointer(dotGit, "gitdir:") != gitDir {
		err = linkTo(gitDir, path)
	}
	return registered, err
}

func linkTo(gitDir, path string) error {
	return atomicfile.Replace(filepath.Join(path, ".git"), []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o644)
}

// register has git make a git directory that is named after path, with no files checked out.
func register(ctx context.Context, project git, path, head string) (gitDir string, err error) {
	scratch, err := scratchBeside(path)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	stub := filepath.Join(scratch, filepath.Base(path))
	_, err = project.text(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", stub, head)
	return readPointer(filepath.Join(stub, ".git"), "gitdir:"), err
}

// updateOlderCopy updates the files of an older copy to HEAD, and keeps the copy's uncommitted changes. If those conflict,
// the copy is moved aside and the worktree is checked out again.
func (w *managedWorktree) updateOlderCopy(ctx context.Context) error {
	if w.Head != "" {
		_, err := w.text(ctx, "read-tree", "--reset", "--no-recurse-submodules", w.Head)
		if err == nil {
			err = w.switchFiles(ctx, w.Head, "HEAD")
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
	}
	aside, err := moveAside(w.dir)
	if err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(w.dir, 0o750), linkTo(w.gitDir, w.dir)); err != nil {
		return err
	}
	w.NeedsSetup = true
	w.notify("The worktree was an older copy, so it was checked out again. The old folder is kept in %s, and may be the only copy of its uncommitted changes.", aside)
	_, err = w.text(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	return err
}

// staleLockAge is the age at which a worktree's index.lock is assumed to be left by a git process that was killed.
const staleLockAge = 3 * time.Second

// removeStaleLock waits for a git that is writing the index, and removes the lock of one that has gone.
func (w checkout) removeStaleLock(ctx context.Context) error {
	lock := filepath.Join(w.gitDir, "index.lock")
	for ctx.Err() == nil {
		info, err := os.Lstat(lock)
		if err != nil {
			break
		}
		if time.Since(info.ModTime()).Abs() > staleLockAge {
			_ = os.Remove(lock) // If it stays, git reports it.
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return ctx.Err()
}

func (g git) hasCommit(ctx context.Context, id string) bool {
	found, err := g.commitOf(ctx, id+"^{commit}")
	return err == nil && found != ""
}

func (g git) isAncestor(ctx context.Context, ancestor, commit string) bool {
	_, err := g.text(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// currentBranch returns "" for a detached HEAD.
func (g git) currentBranch(ctx context.Context) (string, error) {
	ref, err := g.text(ctx, "symbolic-ref", "--quiet", "HEAD")
	if isExitOne(err) {
		return "", nil
	}
	return strings.TrimPrefix(ref, branchPrefix), err
}
