package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/shadowgit/gitpatch"
)

// A file of secrets counts as tracked if the project's HEAD had it when the patch's first snapshot was taken.
// So nothing that an agent stages or commits after that gets the file into the patch.

func (r *Repo) headPath(ref string) string { return filepath.Join(r.gitDir, "errand-heads", ref) }

// recordHead saves the project's HEAD, if any, the first time that a snapshot is taken.
func (r *Repo) recordHead(ctx context.Context, ref string) (err error) {
	path := r.headPath(ref)
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	var head string
	if project := r.ignores[""]; project.indexFile != "" {
		if head, err = project.git.commitOf(ctx, "HEAD"); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(head), 0o600)
}

// trackedAt returns the files that the project's repository tracked at a snapshot. For one without a record, that is
// what it tracks now. If git cannot tell, none counts as tracked.
func (r *Repo) trackedAt(ctx context.Context, ref string) map[string]bool {
	head, err := os.ReadFile(r.headPath(ref))
	if errors.Is(err, fs.ErrNotExist) {
		head = []byte("HEAD")
	}
	tracked, _ := filesOf(ctx, readingGit(r.workDir), string(head))
	return tracked
}

// filesOf returns the files that some commits have under g's directory, by path from there. It skips empty commit names.
func filesOf(ctx context.Context, g git, commits ...string) (map[string]bool, error) {
	files := map[string]bool{}
	for _, commit := range slices.DeleteFunc(commits, func(name string) bool { return name == "" }) {
		paths, err := g.list(ctx, "ls-tree", "-r", "-z", "--name-only", commit)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			files[path] = true
		}
	}
	return files, nil
}

// leaveOutSecrets takes the untracked files of secrets out of a comparison that starts at the snapshot from.
func (r *Repo) leaveOutSecrets(ctx context.Context, c *comparison, from string) error {
	if len(c.changes) == 0 {
		return nil
	}
	paths, err := gitpatch.FindSecrets(c.files(), func(in string, out io.Writer, args ...string) error {
		return r.git.run(ctx, strings.NewReader(in), out, args...)
	})
	if err != nil || len(paths) == 0 {
		return err
	}
	tracked, untracked := r.trackedAt(ctx, from), map[string]bool{}
	for _, path := range paths {
		untracked[path] = !tracked[path]
	}
	var rest []change
	for _, changed := range c.changes {
		if untracked[changed.Path] {
			c.secrets, c.omitted = append(c.secrets, changed), append(c.omitted, Omission{changed.Path, Secrets})
		} else {
			rest = append(rest, changed)
		}
	}
	c.changes = rest
	slices.SortFunc(c.omitted, func(a, b Omission) int { return cmp.Compare(a.Path, b.Path) })
	return ctx.Err()
}
