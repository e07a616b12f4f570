package shadowgit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ErrNoGit means that git is not installed, or is too old for what was asked.
var ErrNoGit = errors.New("git is needed")

// The oldest supported minor versions of git 2, and the features that need them.
const (
	oldestGit        = 32 // GIT_CONFIG_GLOBAL
	OldestGitForUndo = 38 // merge-tree --write-tree
)

// git runs the git program in one directory.
type git struct {
	dir    string
	env    []string
	config []string // key=value pairs that override every file
	// isDetached is whether git is kept from the terminal's Ctrl-C.
	isDetached bool
}

// userGit works on a person's repository with their settings. It runs none of their hooks, and ignores the environment
// variables that point at another repository.
func userGit(dir string) git {
	env := environ("GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_CEILING_DIRECTORIES=",
		"GIT_AUTHOR_NAME=", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=", "GIT_COMMITTER_EMAIL=", "GIT_LFS_", "GIT_SSH")
	return git{
		dir:    dir,
		env:    append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"),
		config: []string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false"},
	}
}

// readingGit only reads a repository, which may be an agent's or another user's. The only way in which such a command could
// start a program that the repository names is by fetching a missing object, so all protocols are disabled.
func readingGit(dir string) git {
	g := userGit(dir)
	g.env, g.config = append(g.env, "GIT_ALLOW_PROTOCOL="), append(g.config, "safe.directory=*")
	return g
}

// shadowGit works on a shadow repository. It has no work tree and reads none of the person's settings, so no attribute,
// filter or diff driver can make a patch differ from the bytes on disk.
func shadowGit(gitDir string) git {
	return git{
		dir: gitDir,
		env: append(environ(), "GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_ATTR_NOSYSTEM=1"),
		config: []string{
			"core.attributesFile=" + os.DevNull, "core.ignoreCase=false", "core.compression=1",
			"core.fsync=committed,reference", "core.fsyncMethod=batch", "merge.directoryRenames=false",
		},
	}
}

// environ is this process's environment without git's variables, other than those with the given prefixes.
func environ(keep ...string) []string {
	keep = append(keep, "GIT_EXEC_PATH=")
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return (strings.HasPrefix(v, "GIT_") || strings.HasPrefix(v, "ERRAND_")) && // a repository's filters must not get our tokens
			!slices.ContainsFunc(keep, func(prefix string) bool { return strings.HasPrefix(v, prefix) })
	})
	return append(env, "LC_ALL=C", "GIT_FLUSH=0")
}

func (g git) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var all []string
	for _, setting := range g.config {
		all = append(all, "-c", setting)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append(all, args...)...)
	cmd.Dir, cmd.Env = g.dir, g.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	if g.isDetached {
		cmd.SysProcAttr = newProcessGroup()
	}
	// An interrupted git removes its lock files; a killed one does not.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second

	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%w: install version 2.%d or later and put it on the PATH", ErrNoGit, OldestGitForUndo)
	case stderr.Len() == 0:
		return fmt.Errorf("git %s: %w", args[0], err)
	default:
		return fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
}

// pipe runs git with an input, and returns its output even if it fails.
func (g git) pipe(ctx context.Context, stdin string, args ...string) (string, error) {
	var out strings.Builder
	err := g.run(ctx, strings.NewReader(stdin), &out, args...)
	return out.String(), err
}

// text returns git's output without its final newline.
func (g git) text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.run(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// require checks that git is version 2.minor or later.
func (g git) require(ctx context.Context, minor int) error {
	version, err := g.text(ctx, "version")
	if err != nil {
		return err
	}
	if !isAtLeast(version, minor) {
		return fmt.Errorf("%w: found %q; install version 2.%d or later", ErrNoGit, version, minor)
	}
	return nil
}

// CanDiff reports whether a git that gives this answer to "git version" can take snapshots and compare them.
func CanDiff(version string) bool { return isAtLeast(version, oldestGit) }

// CanUndo is CanDiff for undo.
func CanUndo(version string) bool { return isAtLeast(version, OldestGitForUndo) }

func isAtLeast(version string, minor int) bool {
	have := make([]int, 2)
	_, err := fmt.Sscanf(version, "git version %d.%d", &have[0], &have[1])
	return err == nil && slices.Compare(have, []int{2, minor}) >= 0
}

// isExitOne reports exit status 1, with which many git commands answer "none" or "different" without having failed.
func isExitOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// foundNoRepository reports whether git failed because there is no repository, and not because it refused to use one.
func foundNoRepository(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "not a git repository") || strings.Contains(err.Error(), "invalid gitfile format"))
}

// list returns the fields of a command that was given -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	return fields(out), err
}

// commitOf returns the commit that a name such as HEAD stands for, or "" if there is none.
func (g git) commitOf(ctx context.Context, name string) (string, error) {
	id, err := g.text(ctx, "rev-parse", "--quiet", "--verify", name)
	if isExitOne(err) {
		return "", nil
	}
	return id, err
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
