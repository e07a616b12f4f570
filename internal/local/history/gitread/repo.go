// Package gitread reads commits and diffs from a git directory that belongs to someone else.
//
// Git is never run in that directory. It runs in an empty scratch repository that borrows the directory's objects, so
// no setting, attribute, hook or remote of the directory can start a program or fetch anything, nothing in it is
// written, and neither its owner nor its work tree matters.
package gitread

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// ErrNoGit means that git is not installed.
	ErrNoGit = errors.New("git is needed to read checkpoints: install it and put it on the PATH")
	// ErrNoRepository means that there is no git directory at a path.
	ErrNoRepository = errors.New("no git repository")
)

var sha256Setting = regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*"?sha256`)

// Repo is an open git directory. It is safe for concurrent use.
type Repo struct {
	dir     string // holds HEAD
	common  string // holds objects and refs; it differs from dir in a linked work tree
	scratch string
}

// Open opens a git directory, such as a project's .git. It starts no process. The caller must call [Repo.Close].
func Open(gitDir string) (*Repo, error) {
	dir, err := filepath.Abs(gitDir)
	if err != nil {
		return nil, err
	}
	r := &Repo{dir: follow(dir, dir, "gitdir:")}
	r.common = follow(r.dir, filepath.Join(r.dir, "commondir"), "")
	switch info, err := os.Stat(filepath.Join(r.common, "objects")); {
	case errors.Is(err, os.ErrPermission):
		return nil, err
	case err != nil || !info.IsDir():
		return nil, fmt.Errorf("%w at %s", ErrNoRepository, gitDir)
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil, ErrNoGit
	}
	if r.scratch, err = os.MkdirTemp("", "errand-gitread-"); err != nil {
		return nil, err
	}
	if err := r.initScratch(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Locate returns the git directory of the work tree that holds a folder, which itself may be gone.
func Locate(folder string) (string, error) {
	start := filepath.Clean(folder)
	if resolved, err := filepath.EvalSymlinks(start); err == nil && filepath.IsAbs(start) {
		start = resolved
	}
	for dir := start; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		entries, notFolder := os.ReadDir(gitDir)
		if _, err := os.Stat(gitDir); err == nil && (notFolder != nil || len(entries) > 0) { // Git also ignores an empty .git folder.
			return gitDir, nil
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", fmt.Errorf("%w at %s", ErrNoRepository, folder)
}

// Close removes the scratch repository.
func (r *Repo) Close() error { return os.RemoveAll(r.scratch) }

// follow returns the path that a pointer file names after its prefix, or fallback if there is no such file.
func follow(fallback, pointer, prefix string) string {
	target, ok := strings.CutPrefix(readFile(pointer), prefix)
	if target = strings.TrimSpace(target); !ok || target == "" {
		return fallback
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(pointer), target)
}

// readFile returns the text of one of git's optional files, or "" if it is not a readable, regular file.
func readFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

// initScratch makes the scratch directory a bare repository with the same object format and depth as the source.
func (r *Repo) initScratch() error {
	config := "[core]\nbare = true\nattributesFile =\n"
	if sha256Setting.MatchString(readFile(filepath.Join(r.common, "config"))) {
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	// Unpacking an object that the source already has would touch the source's file, so fast-import keeps its packs.
	config += "[fastimport]\nunpackLimit = 0\n"
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/none\n",
		"config":                  config,
		"objects/info/alternates": `"` + quote.Replace(filepath.ToSlash(filepath.Join(r.common, "objects"))) + "\"\n",
	}
	if shallow := readFile(filepath.Join(r.common, "shallow")); shallow != "" {
		files["shallow"] = shallow
	}
	err := errors.Join(os.Mkdir(filepath.Join(r.scratch, "refs"), 0o700),
		os.MkdirAll(filepath.Join(r.scratch, "objects", "info"), 0o700))
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.scratch, name), []byte(text), 0o600))
	}
	return err
}

func (r *Repo) run(ctx context.Context, stdin string, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.scratch, strings.NewReader(stdin), stdout, &stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "GIT_") }),
		"GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C", "GIT_FLUSH=0",
		// Every version of git looks for the user's settings below these.
		"HOME="+r.scratch, "XDG_CONFIG_HOME="+r.scratch)
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case stderr.Len() == 0:
		return fmt.Errorf("git %s: %w", args[0], err)
	default:
		return fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
}

func (r *Repo) output(ctx context.Context, stdin string, args ...string) (string, error) {
	var out strings.Builder
	err := r.run(ctx, stdin, &out, args...)
	return out.String(), err
}
