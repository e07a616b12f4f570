package shadowgit

import (
	"context"
	"io"
	"slices"
)

// UserGit runs git on a person's repository, with their settings and none of their hooks.
type UserGit struct{ git git }

// NewUserGit returns the git for the repository that contains a folder.
func NewUserGit(dir string) UserGit { return UserGit{userGit(dir)} }

// WithEnv adds variables, each as NAME=VALUE.
func (u UserGit) WithEnv(env ...string) UserGit {
	u.git.env = slices.Concat(u.git.env, env)
	return u
}

// WithConfig adds settings, each as KEY=VALUE. They show in the list of processes.
func (u UserGit) WithConfig(settings ...string) UserGit {
	u.git.config = slices.Concat(u.git.config, settings)
	return u
}

// Detached keeps the terminal's Ctrl-C from git, for a command that must not stop halfway.
func (u UserGit) Detached() UserGit {
	u.git.isDetached = true
	return u
}

// WithIdentity makes Errand the author of commits where git has no user.
func (u UserGit) WithIdentity(ctx context.Context) UserGit { return UserGit{u.git.withIdentity(ctx)} }

// Text returns git's output without its final newline, also if it fails.
func (u UserGit) Text(ctx context.Context, args ...string) (string, error) {
	return u.git.text(ctx, args...)
}

// Run runs git with an input and an output, either of which may be nil.
func (u UserGit) Run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	return u.git.run(ctx, stdin, stdout, args...)
}

// CommitOf returns the commit that a name stands for, or "" if there is none.
func (u UserGit) CommitOf(ctx context.Context, name string) (string, error) {
	return u.git.commitOf(ctx, name+"^{commit}")
}

// IsAncestor reports whether a commit has another in its history, or is that one.
func (u UserGit) IsAncestor(ctx context.Context, ancestor, commit string) bool {
	return u.git.isAncestor(ctx, ancestor, commit)
}

// SharedDir returns the git directory that all the repository's worktrees share.
func (u UserGit) SharedDir(ctx context.Context) (string, error) { return sharedDirOf(ctx, u.git) }

// IsExitOne reports git's exit status 1, which often means "none" or "different".
func IsExitOne(err error) bool { return isExitOne(err) }
