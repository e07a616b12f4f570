package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
)

// CommitResult is the result of Commit. Branch and Base may be set even if it failed.
type CommitResult struct {
	ID     string // "" if nothing changed
	Branch string // the session's, which may have been renamed
	Base   string // the latest commit that the branch shares with the one it started from
	// Secrets are the untracked files of secrets, and Hidden the changed files that have skip-worktree or assume-unchanged
	// set. Neither are committed.
	Secrets, Hidden []string
	// Nested is the work in submodules and other nested repositories, which is only on disk. NestedChanged is whether that
	// work has changed since the previous Commit.
	Nested        []string
	NestedChanged bool
	Notices       []string
	// BaseSubmodules are the submodules that are checked out exactly as Base has them: their commits, by path from the
	// worktree's top. Their files are not the session's work.
	BaseSubmodules map[string]string
}

// Commit makes one commit of every change in the project's worktree at path. It refuses if a git operation is in progress,
// other than StartMerge's, if a conflict is unresolved, or if the worktree is not on the session's branch, whose original name is branch. conflicted
// has the absolute paths of further files to check for conflict markers. The author is git's configured user, or else
// Errand. It runs no hook and signs nothing.
func Commit(ctx context.Context, projectDir, path, branch, message string, conflicted ...string) (CommitResult, error) {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), branch)
	if err != nil {
		return CommitResult{}, err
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

func (w *managedWorktree) commit(ctx context.Context, message string) (c CommitResult, err error) {
	isMerging := w.isMerging(ctx)
	if isMerging {
		if err := w.stageResolved(ctx); err != nil {
			return c, err
		}
	}
	if err := w.requireOwnBranch(ctx, isMerging); err != nil {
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
	if c.ID, err = commitIndex(ctx, w.git, message, isMerging); err != nil {
		return c, err
	}
	if w.Merging != nil && w.isAncestor(ctx, w.Merging.From, "HEAD") { // The agent may have committed the merge itself.
		w.MergedBase = w.Merging.From
	}
	w.Merging = nil
	digest := w.digestOf(ctx, nested)
	c.Secrets, c.Nested, c.NestedChanged = changes.secrets, nested, len(nested) > 0 && digest != w.NestedWork
	w.Tip, w.NestedWork = cmp.Or(c.ID, w.Tip), digest
	w.advanceBase(ctx)
	c.BaseSubmodules = w.submodulesAtBase(ctx, nested)
	c.Hidden, err = w.hiddenChanges(ctx)
	return c, err
}

// requireOwnBranch fails unless a commit would be on the session's branch, and be an ordinary one or, with endsMerge, a merge without conflicts.
func (w *managedWorktree) requireOwnBranch(ctx context.Context, endsMerge bool) error {
	current, err := w.followRename(ctx)
	if err != nil {
		return err
	}
	switch obstacle, err := w.unfinishedWork(ctx); {
	case err != nil:
		return err
	case obstacle != "" && (!endsMerge || len(w.Conflicts) > 0):
		return errors.New(obstacle)
	case current == "":
		return fmt.Errorf("HEAD is detached from the session's branch; bring the work to %s", w.Branch)
	case current != w.Branch:
		return fmt.Errorf("the branch %s is checked out, which is not the session's; switch back to %s", current, w.Branch)
	}
	return nil
}

// SubjectLength is the most characters that a commit's subject has.
const SubjectLength = 72

// CommitMessage returns a short subject made from a prompt and, unless that is all of it, the prompt as the body.
func CommitMessage(prompt string) string {
	subject := text.Headline(prompt, SubjectLength)
	if subject == strings.TrimSpace(prompt) {
		return subject
	}
	return subject + "\n\n" + prompt
}

func (g git) withIdentity(ctx context.Context) git {
	for key, fallback := range map[string]string{"user.name": "Errand", "user.email": "errand@localhost"} {
		if value, _ := g.text(ctx, "config", key); value == "" {
			g.config = append(slices.Clip(g.config), key+"="+fallback)
		}
	}
	return g
}

func commitIndex(ctx context.Context, g git, message string, isMerge bool) (string, error) {
	if _, err := g.text(ctx, "diff-index", "--cached", "--quiet", "--ignore-submodules=dirty", "HEAD", "--"); !isExitOne(err) && (err != nil || !isMerge) {
		return "", err
	}
	g = g.withIdentity(ctx)
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "\uFFFD"), "\uFFFD")
	// Without --allow-empty, git could find nothing to commit and show the status, which runs git in nested repositories.
	if _, err := g.pipe(ctx, message, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace",
		"--allow-empty-message", "--file=-"); err != nil {
		return "", err
	}
	return g.text(ctx, "rev-parse", "HEAD")
}
