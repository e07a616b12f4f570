package shadowgit

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// staleLockAge is how long a worktree's index may be locked before the lock is taken for that of a killed git.
const staleLockAge = time.Minute

// Commit makes one commit of every change in the project's worktree at path, and returns its id, or "" if nothing
// changed. It leaves out the untracked files of secrets, and returns their paths. The author is the person whom git is
// configured for, or else Errand. It runs no hook, signs nothing, and refuses a repository's main checkout.
func Commit(ctx context.Context, projectDir, path, message string) (id string, leftOut []string, err error) {
	w, err := openCheckout(ctx, userGit(projectDir), resolve(path))
	if err != nil {
		return "", nil, err
	}
	lock := filepath.Join(w.gitDir, "index.lock")
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleLockAge {
		_ = os.Remove(lock) // if it stays, git names it below
	}

	changes, err := w.unstaged(ctx)
	if err == nil {
		err = w.stage(ctx, changes)
	}
	if err == nil {
		id, err = commitIndex(ctx, w.git, message)
	}
	return id, changes.secrets, err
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
