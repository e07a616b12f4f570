package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// Committed is what came of a Commit. Branch and Base may be set even if it failed.
type Committed struct {
	ID     string // "" if nothing changed
	Branch string // the session's, which may have been renamed
	Base   string // the latest commit that the branch shares with the one it started from
	// Secrets are the untracked files of secrets, and Hidden the changed files that git was told to overlook.
	Secrets, Hidden []string
	// Nested is the work in submodules and other nested repositories, which stays on disk alone.
	// NestedChanged is whether it differs from that at the Commit before.
	Nested        []string
	NestedChanged bool
	Notices       []string
	// BaseSubmodules are the submodules that are checked out exactly as Base has them: their commits, by path from the
	// worktree's top. Their files are not the session's work.
	BaseSubmodules map[string]string
}

// Commit makes one commit of every change in the project's worktree at path. It refuses if a git operation is under
// way, if a conflict is unresolved, or if the worktree is not on the session's branch, which began as branch.
// The author is the person whom git is configured for, or else Errand. It runs no hook and signs nothing.
// conflicted has the absolute paths of further files to check for conflict markers.
func Commit(ctx context.Context, projectDir, path, branch, message string, conflicted ...string) (Committed, error) {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), branch)
	if err != nil {
		return Committed{}, err
	}
	for _, file := range conflicted {
		if name, err := filepath.Rel(w.dir, file); err == nil {
			w.Conflicts = append(w.Conflicts, filepath.ToSlash(name))
		}
	}
	c, err := w.commit(ctx, message)
	w.PromptEnd = time.Now()
	c.Branch, c.Base, c.Notices = w.Branch, w.Base, w.notices
	return c, errors.Join(err, w.save(ctx))
}

func (w *managedWorktree) commit(ctx context.Context, message string) (c Committed, err error) {
	if err := w.requireOwnBranch(ctx); err != nil {
		return c, err
	}
	changes, err := w.unstaged(ctx)
	if err != nil {
		return c, err
	}
	nested, moved, err := w.nestedWork(ctx, changes)
	if err != nil {
		return c, err
	}
	changes.written = append(changes.written, moved...)
	if err := w.stage(ctx, changes); err != nil {
		return c, err
	}
	if c.ID, err = commitIndex(ctx, w.git, message); err != nil {
		return c, err
	}
	digest := w.digestOf(ctx, nested)
	c.Secrets, c.Nested, c.NestedChanged = changes.secrets, nested, len(nested) > 0 && digest != w.NestedWork
	w.Tip, w.NestedWork = cmp.Or(c.ID, w.Tip), digest
	w.advanceBase(ctx)
	c.BaseSubmodules = w.submodulesAtBase(ctx, nested)
	c.Hidden, err = w.hiddenChanges(ctx)
	return c, err
}

// requireOwnBranch fails unless a commit would be an ordinary one on the session's branch.
func (w *managedWorktree) requireOwnBranch(ctx context.Context) error {
	current, err := w.followBranch(ctx)
	if err != nil {
		return err
	}
	switch obstacle, err := w.unfinishedWork(ctx); {
	case err != nil:
		return err
	case obstacle != "":
		return errors.New(obstacle)
	case current == "":
		return fmt.Errorf("HEAD is detached from the session's branch; bring the work to %s", w.Branch)
	case current != w.Branch:
		return fmt.Errorf("the branch %s is checked out, which is not the session's; switch back to %s", current, w.Branch)
	}
	return nil
}

func commitIndex(ctx context.Context, g git, message string) (string, error) {
	if _, err := g.text(ctx, "diff-index", "--cached", "--quiet", "--ignore-submodules=dirty", "HEAD", "--"); !saidNo(err) {
		return "", err
	}
	for key, fallback := range map[string]string{"user.name": "Errand", "user.email": "errand@localhost"} {
		if value, _ := g.text(ctx, "config", key); value == "" {
			g.config = append(g.config, key+"="+fallback)
		}
	}
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "\uFFFD"), "\uFFFD")
	// If git found nothing to commit, it would show the status, and run git in nested repositories for that.
	if _, err := g.pipe(ctx, message, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace",
		"--allow-empty-message", "--file=-"); err != nil {
		return "", err
	}
	return g.text(ctx, "rev-parse", "HEAD")
}
