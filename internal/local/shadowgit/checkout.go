package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// checkout is git in an added worktree, where an agent may have written anything. It takes its settings from the
// project's repository alone, and is never used for a command that runs git in a nested repository, as add and status do.
type checkout struct {
	git
	gitDir string
}

// openCheckout finds a worktree's git directory from the project's side, and checks that it leads nowhere else.
func openCheckout(ctx context.Context, project git, path string) (checkout, error) {
	shared, err := sharedDirOf(ctx, project)
	if err != nil {
		return checkout{}, err
	}
	w := checkout{git: userGit(path), gitDir: gitDirOf(shared, path)}
	if w.gitDir == "" || follow(filepath.Join(w.gitDir, "commondir"), "") != shared {
		return checkout{}, fmt.Errorf("%s is not a worktree of %s; move it out of the way", path, project.dir)
	}
	w.env = append(w.env, "GIT_DIR="+w.gitDir, "GIT_COMMON_DIR="+shared, "GIT_WORK_TREE="+path)
	return w, errors.Join(
		checkNoLinks(w.gitDir), checkNoLinks(filepath.Join(shared, "logs", "refs", "heads")), checkOwnSettings(ctx, project, shared, w.gitDir))
}

// sharedDirOf returns the git directory that has the project's settings. It refuses one that a stray commondir file names.
func sharedDirOf(ctx context.Context, project git) (string, error) {
	own, ownErr := project.text(ctx, "rev-parse", "--absolute-git-dir")
	shared, err := project.text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err := cmp.Or(ownErr, err); err != nil {
		return "", err
	}
	if own, shared = resolve(own), resolve(shared); own != shared && filepath.Dir(own) != filepath.Join(shared, "worktrees") {
		return "", fmt.Errorf("%s leads to another repository; delete it", filepath.Join(own, "commondir"))
	}
	return shared, nil
}

// gitDirOf returns the folder in which a repository keeps a worktree's state, or "". Git names that after the worktree.
// Only if none points at path, as after a move, does the name in the worktree's .git file choose among them.
func gitDirOf(shared, path string) (gitDir string) {
	dotGit := filepath.Join(path, ".git")
	entries, _ := os.ReadDir(filepath.Join(shared, "worktrees"))
	for _, entry := range entries {
		switch candidate := filepath.Join(shared, "worktrees", entry.Name()); {
		case !entry.IsDir() || !strings.HasPrefix(entry.Name(), filepath.Base(path)):
		case follow(filepath.Join(candidate, "gitdir"), "") == dotGit:
			return candidate
		case strings.HasSuffix(follow(dotGit, "gitdir:"), filepath.Join("worktrees", entry.Name())) && dotGitStat(path).Size > 0:
			gitDir = candidate
		}
	}
	return gitDir
}

// follow returns the path that one of git's pointer files names after a prefix.
func follow(pointer, prefix string) string {
	const longestPath = 4096
	content, _, _ := readFile(pointer, longestPath)
	target := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(pointer), target)
	}
	return resolve(target)
}

// checkNoLinks refuses a folder of git's with a symbolic link in it. Git would write a message or a log through one.
func checkNoLinks(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // Git names what it cannot read.
		case entry.Type() == fs.ModeSymlink:
			return fmt.Errorf("%s is a symbolic link, which git does not make there; delete it", path)
		case path == filepath.Join(dir, "modules"):
			return fs.SkipDir
		}
		return nil
	})
}

// passiveSetting matches the settings that start no program and name no file.
var passiveSetting = regexp.MustCompile(`^(core\.(sparsecheckout(cone)?|bare)|index\.sparse|user\.(name|email))(\n|$)`)

// checkOwnSettings refuses a worktree's own settings, unless they are passive or git copied them from the project.
func checkOwnSettings(ctx context.Context, project git, shared, gitDir string) error {
	read := func(dir string) ([]string, error) {
		file := filepath.Join(dir, "config.worktree")
		if _, err := os.Lstat(file); err != nil {
			return nil, nil
		}
		return project.list(ctx, "config", "--file", file, "--list", "-z")
	}
	own, ownErr := read(gitDir)
	copied, err := read(shared)
	for _, setting := range own {
		if name, _, _ := strings.Cut(setting, "\n"); !passiveSetting.MatchString(setting) && !slices.Contains(copied, setting) {
			return fmt.Errorf("%s sets %q, which Errand does not obey; move that to the repository's own settings", filepath.Join(gitDir, "config.worktree"), name)
		}
	}
	return errors.Join(ownErr, err)
}
