package shadowgit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// staleLockAge is how long a worktree's index may be locked before the lock is taken for that of a killed git.
const staleLockAge = time.Minute

// Commit makes one commit of every change in the worktree that holds dir, and returns its id, or "" if nothing
// changed. The author is the person whom git is configured for, or else Errand. It runs no hook, signs nothing, and
// refuses a repository's main checkout.
func Commit(ctx context.Context, dir, message string) (string, error) {
	g := userGit(dir)
	gitDir, err := g.text(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(gitDir, "commondir")); err != nil {
		return "", fmt.Errorf("%s is not in an added worktree, and Errand commits nowhere else", dir)
	}
	lock := filepath.Join(gitDir, "index.lock")
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleLockAge {
		_ = os.Remove(lock) // if it stays, git names it below
	}

	if _, err := g.text(ctx, "add", "--all"); err != nil {
		return "", err
	}
	if _, err := g.text(ctx, "diff-index", "--cached", "--quiet", "HEAD", "--"); !saidNo(err) {
		return "", err
	}
	for key, fallback := range map[string]string{"user.name": "Errand", "user.email": "errand@localhost"} {
		if value, _ := g.text(ctx, "config", key); value == "" {
			g.config = append(g.config, key+"="+fallback)
		}
	}
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "\uFFFD"), "\uFFFD")
	if _, err := g.pipe(ctx, message, "commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace",
		"--allow-empty-message", "--file=-"); err != nil {
		return "", err
	}
	return g.text(ctx, "rev-parse", "HEAD")
}
