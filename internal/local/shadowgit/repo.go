// Package shadowgit records a directory's files in a git repository of its own, and gives patches and undo between
// those snapshots. It also manages the git worktrees in which sessions run side by side.
//
// The package walks the directory itself and hands changed files to git fast-import, where "git add" would convert
// line endings, run filters, skip nested repositories and stop at the first file that it cannot read. Git still
// decides what is ignored, and stores, compares and merges. Snapshots need git 2.32 and undo needs 2.38.
package shadowgit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// DefaultMaxFileSize is the size in bytes above which a file is left out of snapshots.
const DefaultMaxFileSize = 32 << 20

// Options adjusts what snapshots hold. The zero value is ready to use.
type Options struct {
	// Exclude names files and folders to treat as ignored, such as the runner's data folder. Those outside the
	// directory have no effect. The shadow repository itself is always excluded.
	Exclude []string
	// MaxFileSize replaces DefaultMaxFileSize.
	MaxFileSize int64
}

// Repo is the shadow repository of one directory. It is safe for concurrent use, and holds nothing that needs closing.
// It never deletes a snapshot, marked or not.
type Repo struct {
	git         git
	gitDir      string
	workDir     string
	maxFileSize int64
	excluded    map[string]bool // by path from workDir

	mu      sync.Mutex // guards the fields below, and lets one Snapshot or Revert run at a time
	index   index
	unsaved int                     // files read since the index was last saved
	ignores map[string]*ignoreRules // by the folder in which they start
}

// Open opens the shadow repository at gitDir for the files in workDir, and creates it if necessary. It cleans up after a
// crash, which includes rolling back an unfinished Revert, so only one Repo may be in use for a gitDir at a time.
func Open(ctx context.Context, gitDir, workDir string, opts Options) (*Repo, error) {
	if info, err := os.Stat(workDir); err != nil {
		return nil, fmt.Errorf("open the directory to snapshot: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("open the directory to snapshot: %s is not a directory", workDir)
	}
	if err := os.MkdirAll(gitDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the shadow repository: %w", err)
	}
	r := &Repo{
		gitDir:      resolve(gitDir),
		workDir:     resolve(workDir),
		maxFileSize: cmp.Or(opts.MaxFileSize, DefaultMaxFileSize),
		excluded:    map[string]bool{},
		ignores:     map[string]*ignoreRules{},
	}
	r.git = shadowGit(r.gitDir)
	for _, path := range append([]string{gitDir}, opts.Exclude...) {
		if rel, err := filepath.Rel(r.workDir, resolve(path)); err == nil {
			r.excluded[filepath.ToSlash(rel)] = true
		}
	}

	if err := r.git.require(ctx, oldestGit); err != nil {
		return nil, err
	}
	if err := r.removeLeftovers(); err != nil {
		return nil, fmt.Errorf("clean the shadow repository: %w", err)
	}
	// The patch of a binary file names its content by SHA-1, whatever a later git prefers.
	if _, err := r.git.text(ctx, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return nil, err
	}
	r.loadIndex(ctx)
	if err := r.rollBack(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// removeLeftovers deletes the locks and half-written packs of a git that was killed.
func (r *Repo) removeLeftovers() error {
	return filepath.WalkDir(r.gitDir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := d.Name()
		switch {
		case d.IsDir() && len(name) == 2 && filepath.Dir(path) == filepath.Join(r.gitDir, "objects"):
			return fs.SkipDir
		case !d.IsDir() && (strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "tmp_pack_") ||
			strings.HasPrefix(name, "fast_import_crash_")):
			return os.Remove(path) //nolint:gosec // only the runner writes in this folder
		}
		return nil
	})
}

// abs turns a slash-separated path from the directory into one for the operating system.
func (r *Repo) abs(path string) string {
	return filepath.Join(r.workDir, filepath.FromSlash(path))
}

// resolve makes a path absolute, and follows the symlinks in as much of it as exists.
func resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
