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

// checkout runs git in a session's worktree, where an agent may have written anything. It takes its settings only from the
// project's repository. It must not run a command that starts git in a nested repository, as add and status do.
type checkout struct {
	git
	gitDir string
}

// openCheckout finds a worktree's git directory through the project's repository, and checks that the agent has not
// redirected it with a link or a setting.
func openCheckout(ctx context.Context, project git, path string) (checkout, error) {
	shared, err := sharedDirOf(ctx, project)
	if err != nil {
		return checkout{}, err
	}
	w := checkout{git: userGit(path), gitDir: gitDirOf(shared, path)}
	if w.gitDir == "" || readPointer(filepath.Join(w.gitDir, "commondir"), "") != shared {
		return checkout{}, fmt.Errorf("%s is not a worktree of %s; move it out of the way", path, project.dir)
	}
	w.env = append(w.env, "GIT_DIR="+w.gitDir, "GIT_COMMON_DIR="+shared, "GIT_WORK_TREE="+path)
	return w, errors.Join(
		checkNoLinks(w.gitDir), checkNoLinks(filepath.Join(shared, "logs", "refs", "heads")), checkOwnSettings(ctx, project, shared, w.gitDir))
}

// sharedDirOf returns the project's common git directory, which has its settings. It fails if a planted commondir file
// points to another repository.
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

// gitDirOf returns a worktree's own git directory, or "". Git names that after the worktree. The worktree's .git file, which
// an agent can write, chooses among the candidates only if none points back at path, as after a move.
func gitDirOf(shared, path string) (gitDir string) {
	dotGit := filepath.Join(path, ".git")
	entries, _ := os.ReadDir(filepath.Join(shared, "worktrees"))
	for _, entry := range entries {
		switch candidate := filepath.Join(shared, "worktrees", entry.Name()); {
		case !entry.IsDir() || !strings.HasPrefix(entry.Name(), filepath.Base(path)):
		case readPointer(filepath.Join(candidate, "gitdir"), "") == dotGit:
			return candidate
		case strings.HasSuffix(readPointer(dotGit, "gitdir:"), filepath.Join("worktrees", entry.Name())) && dotGitStat(path).Size > 0:
			gitDir = candidate
		}
	}
	return gitDir
}

// readPointer returns the path in one of git's pointer files, such as .git or commondir, after an optional prefix.
func readPointer(pointer, prefix string) string {
	const longestPath = 4096
	content, _, _ := readFile(pointer, longestPath)
	target := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(pointer), target)
	}
	return resolve(target)
}

// checkNoLinks fails if a git directory contains a symbolic link, through which git would write a message or a log.
func checkNoLinks(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // Git itself reports what it cannot read.
		case entry.Type() == fs.ModeSymlink:
			return fmt.Errorf("%s is a symbolic link, which git does not make there; delete it", path)
		case path == filepath.Join(dir, "modules"):
			return fs.SkipDir
		}
		return nil
	})
}

// safeSetting matches the settings that start no program and name no file.
var safeSetting = regexp.MustCompile(`^(core\.(sparsecheckout(cone)?|bare)|index\.sparse|user\.(name|email))(\n|$)`)

// checkOwnSettings fails if a worktree has its own settings, unless they are safe or git copied them from the project.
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
		if name, _, _ := strings.Cut(setting, "\n"); !safeSetting.MatchString(setting) && !slices.Contains(copied, setting) {
			return fmt.Errorf("%s sets %q, which Errand does not obey; move that to the repository's own settings", filepath.Join(gitDir, "config.worktree"), name)
		}
	}
	return errors.Join(ownErr, err)
}
