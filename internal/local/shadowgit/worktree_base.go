package shadowgit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WithCommits returns a snapshot that is like start, but has the changes between two commits of the worktree at path. A
// session's diff starts there once its branch has merged those commits.
func (r *Repo) WithCommits(ctx context.Context, start, projectDir, path, oldBase, newBase string) (string, error) {
	snapshots, err := r.read(ctx, start)
	if err != nil {
		return "", err
	}
	object, err := r.git.pipe(ctx, "", "cat-file", "commit", start)
	if err != nil {
		return "", err
	}
	_, message, _ := strings.Cut(object, "\n\n")
	w, err := openCheckout(ctx, userGit(projectDir), resolve(path))
	if err != nil {
		return "", err
	}
	g, scratch, err := w.withScratchIndex()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	subfolder, err := filepath.Rel(w.dir, r.workDir)
	if err != nil {
		return "", err
	}
	prefix := strings.TrimPrefix(filepath.ToSlash(subfolder)+"/", "./")
	changes, err := g.list(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=all", oldBase, newBase)
	if err != nil {
		return "", err
	}
	var changed, written []string
	for i := 0; i+1 < len(changes); i += 2 {
		if name, inside := strings.CutPrefix(changes[i+1], prefix); inside {
			if changed = append(changed, name); changes[i] != "D" {
				written = append(written, name)
			}
		}
	}
	// A snapshot holds files as a checkout writes them, with their line endings and filters.
	var list strings.Builder
	for _, name := range written {
		list.WriteString(prefix + name + "\x00")
	}
	files := filepath.Join(scratch, "files")
	if _, err := g.text(ctx, "read-tree", "--no-recurse-submodules", newBase); err != nil {
		return "", err
	}
	if _, err := g.pipe(ctx, list.String(), "checkout-index", "--prefix="+filepath.ToSlash(files)+"/", "-z", "--stdin"); err != nil {
		return "", err
	}
	ids, err := r.write(ctx, func(im *importer) {
		type file struct{ path, mode, blob string }
		var held []file
		for _, name := range written {
			if content, mode, err := readFile(filepath.Join(files, prefix, name), r.maxFileSize); err == nil && !reserved.MatchString(name) {
				held = append(held, file{name, mode, im.blob(content)})
			}
		}
		im.commit(message, snapshots[0].tree, "")
		for _, name := range changed {
			im.remove(name)
		}
		for _, f := range held {
			im.put(f.path, f.mode, f.blob)
		}
	})
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(r.headPath(ids[0])), 0o700); err != nil {
		return "", err
	}
	return ids[0], os.WriteFile(r.headPath(ids[0]), []byte(newBase), 0o600)
}

// WithFolders returns a snapshot that is like start, but has some folders as they are on disk now. Their paths are absolute.
func (r *Repo) WithFolders(ctx context.Context, start string, folders []string) (string, error) {
	now, err := r.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	pair, err := r.read(ctx, start, now)
	if err != nil {
		return "", err
	}
	changes, err := r.changes(ctx, start, now)
	if err != nil {
		return "", err
	}
	d := derive(pair[0])
	for _, c := range changes {
		if slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(r.abs(c.Path), folder+string(filepath.Separator)) }) {
			d.set(c.Path, c.New, pair[1])
		}
	}
	return r.storeDerived(ctx, d, start)
}
