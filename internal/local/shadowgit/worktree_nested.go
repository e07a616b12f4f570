package shadowgit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitlinks returns the commit that the index has for each submodule.
func (g git) gitlinks(ctx context.Context) (map[string]string, error) {
	entries, err := g.list(ctx, "ls-files", "-z", "--stage")
	links := map[string]string{}
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(about, modeGitlink) && filepath.IsLocal(path) && filepath.Clean(path) != "." { // An agent may have written the index.
			links[path] = strings.Fields(about)[1]
		}
	}
	return links, err
}

// nestedGit reads the repository whose top is dir, and never one around it.
func nestedGit(dir string) git {
	g := readingGit(dir)
	g.env = append(g.env, "GIT_DIR="+filepath.Join(dir, ".git"))
	return g
}

// submoduleInProject returns the folder in which the project's own checkout has a submodule.
func (w *managedWorktree) submoduleInProject(ctx context.Context, path string) string {
	up, _ := w.project.text(ctx, "rev-parse", "--show-cdup")
	return filepath.Join(w.project.dir, up, path)
}

// checkOutSubmodules clones each empty submodule from the project's own copy. It moves each submodule that is unchanged
// since Errand checked it out to the commit in the index. parent is the path of g's directory within the worktree.
func (w *managedWorktree) checkOutSubmodules(ctx context.Context, g git, parent string) error {
	links, err := g.gitlinks(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		path, commit := parent+name, links[name]
		dir, from := filepath.Join(w.dir, path), w.Submodules[path]
		if _, err := os.Lstat(dir); err != nil || resolve(dir) != dir {
			continue // outside a sparse checkout, deleted, or behind a link
		}
		if isMissingOrEmpty(dir) {
			from = ""
		} else if from == "" || from == commit || !w.isUntouched(ctx, path) {
			continue
		}
		source := w.submoduleInProject(ctx, path)
		if !nestedGit(source).hasCommit(ctx, commit) {
			if _, told := w.Submodules[path]; !told || from != "" {
				w.notify("The submodule %q is not checked out at %.12s, because the project's own copy lacks that commit. Run git submodule update --init in the project.", path, commit)
			}
			w.Submodules[path] = from
			continue
		}
		if err := w.cloneSubmodule(ctx, source, dir, from, commit); err != nil {
			return fmt.Errorf("check out the submodule %q: %w", path, err)
		}
		w.Submodules[path] = commit
		if err := w.checkOutSubmodules(ctx, nestedGit(dir), path+"/"); err != nil {
			return err
		}
	}
	return nil
}

// cloneSubmodule replaces dir's repository with a new clone, which has no settings that an agent wrote, and updates its
// files from one commit to another. It copies the objects, since a write through a hard link would damage the person's.
func (w *managedWorktree) cloneSubmodule(ctx context.Context, source, dir, from, to string) error {
	scratch, err := scratchBeside(w.dir)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	g, dotGit := userGit(dir), filepath.Join(dir, ".git")
	g.env = append(g.env, "GIT_ALLOW_PROTOCOL=file", "GIT_NO_LAZY_FETCH=1")
	if _, err := g.text(ctx, "clone", "--quiet", "--no-checkout", "--no-hardlinks", "--template=", "--", source, scratch); err != nil {
		return err
	}
	if err := os.RemoveAll(dotGit); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(scratch, ".git"), dotGit); err != nil {
		return err
	}
	if from != "" {
		if _, err := g.text(ctx, "read-tree", "--no-recurse-submodules", from); err != nil {
			return err
		}
	}
	if _, err := g.text(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", to); err != nil {
		return err
	}
	_, err = g.text(ctx, "update-ref", "--no-deref", "HEAD", to)
	return err
}

// isUntouched reports whether a submodule is as Errand checked it out.
func (w *managedWorktree) isUntouched(ctx context.Context, path string) bool {
	head, _ := nestedGit(filepath.Join(w.dir, path)).commitOf(ctx, "HEAD")
	return head == w.Submodules[path] && len(w.workInSubmodule(ctx, path)) == 0
}

// workInSubmodule returns the files in a submodule that no commit outside it holds. It returns the submodule itself
// if that has commits of its own, or cannot be read.
func (w *managedWorktree) workInSubmodule(ctx context.Context, path string) []string {
	dir := filepath.Join(w.dir, path)
	if isMissingOrEmpty(dir) {
		return nil
	}
	nested := nestedGit(dir)
	own, err := nested.text(ctx, "rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--")
	if err != nil || resolve(dir) != dir {
		return []string{path}
	}
	var work []string
	if own != "" && !w.projectHasCommitsOf(ctx, path) {
		work = append(work, path)
	}
	changed, err := w.changedInNested(ctx, nested)
	links, linksErr := nested.gitlinks(ctx)
	if err != nil || linksErr != nil {
		return []string{path}
	}
	for _, name := range changed {
		work = append(work, path+"/"+strings.TrimSuffix(name, "/"))
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		work = append(work, w.workInSubmodule(ctx, path+"/"+name)...)
	}
	return work
}

// projectHasCommitsOf reports whether the project's copy of a submodule has the HEAD, branches and stash of the worktree's
// copy.
func (w *managedWorktree) projectHasCommitsOf(ctx context.Context, path string) bool {
	tips, err := nestedGit(filepath.Join(w.dir, path)).text(ctx, "rev-parse", "HEAD", "--branches", "--glob=refs/stas[h]")
	source := nestedGit(w.submoduleInProject(ctx, path))
	return err == nil && !slices.ContainsFunc(strings.Fields(tips), func(tip string) bool { return !source.hasCommit(ctx, tip) })
}

// changedInNested compares a nested repository's files with its HEAD. It uses that repository's index and objects but the
// project's settings, since the nested repository's settings may name a program to run.
func (w checkout) changedInNested(ctx context.Context, nested git) ([]string, error) {
	out, err := nested.text(ctx, "rev-parse", "--absolute-git-dir", "HEAD")
	if err != nil {
		return nil, err
	}
	gitDir, head, _ := strings.Cut(out, "\n")
	const largestIndex = 1 << 30
	index, _, err := readFile(filepath.Join(gitDir, "index"), largestIndex)
	if err != nil {
		return nil, err
	}
	info, err := os.Lstat(filepath.Join(gitDir, "index"))
	if err != nil {
		return nil, err
	}
	g, scratch, err := w.withScratchIndex()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	indexCopy := filepath.Join(scratch, "index")
	if err := os.WriteFile(indexCopy, index, 0o600); err != nil {
		return nil, err
	}
	// Git uses the index's modification time to find the files that may have changed again in the same second.
	if err := os.Chtimes(indexCopy, info.ModTime(), info.ModTime()); err != nil {
		return nil, err
	}
	g.dir = nested.dir
	g.env = append(g.env, "GIT_WORK_TREE="+nested.dir, "GIT_OBJECT_DIRECTORY="+filepath.Join(gitDir, "objects"), "GIT_ALLOW_PROTOCOL=")
	if _, err := g.text(ctx, "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"); err != nil && !isExitOne(err) {
		return nil, err
	}
	changed, err := g.list(ctx, "diff-index", "-z", "--name-only", "--ignore-submodules=all", head, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := g.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return append(changed, untracked...), err
}

// withScratchIndex returns a git whose index is the file "index" in a new folder, which the caller removes.
func (w checkout) withScratchIndex() (g git, scratch string, err error) {
	scratch, err = scratchBeside(w.dir)
	return git{
		dir:    w.dir,
		env:    append(slices.Clone(w.env), "GIT_INDEX_FILE="+filepath.Join(scratch, "index")),
		config: append(slices.Clone(w.config), "core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false"),
	}, scratch, err
}

// nestedWork returns what no commit of the project can hold: repositories that are not submodules, and work in submodules.
// It also returns the submodules that were moved to another commit which exists outside the worktree.
func (w *managedWorktree) nestedWork(ctx context.Context, u unstaged) (work, moved []string, err error) {
	links, err := w.gitlinks(ctx)
	for _, path := range u.nested {
		if links[path] == "" {
			work = append(work, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(links)) {
		inside := w.workInSubmodule(ctx, path)
		work = append(work, inside...)
		head, _ := nestedGit(filepath.Join(w.dir, path)).commitOf(ctx, "HEAD")
		// A submodule that is still where Errand put it is behind a merge, and staging it would revert that merge's change.
		if head != "" && head != links[path] && head != w.Submodules[path] && !slices.Contains(inside, path) {
			moved = append(moved, path)
		}
		if head != "" && (head == links[path] || slices.Contains(moved, path)) {
			w.Submodules[path] = head
		}
	}
	return work, moved, err
}

// digestOf returns a digest that changes whenever one of the files or nested repositories does.
func (w *managedWorktree) digestOf(ctx context.Context, paths []string) string {
	sum := sha256.New()
	for _, path := range paths {
		top := filepath.Join(w.dir, path)
		head, _ := nestedGit(top).commitOf(ctx, "HEAD")
		fmt.Fprintln(sum, path, head)
		_ = filepath.Walk(top, func(file string, info os.FileInfo, err error) error {
			switch {
			case err != nil:
			case !info.IsDir():
				fmt.Fprintln(sum, strings.TrimPrefix(file, top), info.Size(), info.ModTime().UnixNano())
			case info.Name() == ".git":
				return filepath.SkipDir
			}
			return nil
		})
	}
	return string(sum.Sum(nil))
}

// submodulesAtBase returns the commit of each submodule that is checked out as Base has it, and contains none of the paths
// in work.
func (w *managedWorktree) submodulesAtBase(ctx context.Context, work []string) map[string]string {
	found := map[string]string{}
	for path, commit := range w.Submodules {
		hasWork := slices.ContainsFunc(work, func(name string) bool { return strings.HasPrefix(name+"/", path+"/") })
		if inBase, _ := w.commitOf(ctx, w.Base+":"+path); commit != "" && commit == inBase && !hasWork {
			if head, _ := nestedGit(filepath.Join(w.dir, path)).commitOf(ctx, "HEAD"); head == commit {
				found[path] = commit
			}
		}
	}
	return found
}
