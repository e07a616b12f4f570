package shadowgit

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names content by SHA-1
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// draftName is where a file is written, in its own folder, before it takes its real name in one step.
const draftName = ".errand-undo.tmp"

// editor changes files in the directory. Every write goes through root, which no symlink can lead out of.
type editor struct {
	repo  *Repo
	root  *os.Root
	perms map[string]fs.FileMode // by path; a folder's has a final slash
}

func (r *Repo) editor(perms map[string]fs.FileMode) (editor, error) {
	root, err := os.OpenRoot(r.workDir)
	return editor{r, root, perms}, err
}

// has reports whether a path is at that version now. An absent one must also be free to create.
func (ed editor) has(name string, v version) bool {
	for folder := range lineage(path.Dir(name)) {
		if info, err := ed.root.Lstat(folder); err == nil && !info.IsDir() {
			return false
		}
	}
	content, mode, err := readFile(ed.repo.abs(name), max(ed.repo.maxFileSize, DefaultMaxFileSize))
	if v.absent() {
		return errors.Is(err, fs.ErrNotExist) || ed.hollow(name)
	}
	sum := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)) //nolint:gosec // as above
	return err == nil && v == version{mode, fmt.Sprintf("%x", sum)}
}

// hollow reports whether a path is a folder with nothing but folders in it, which to a snapshot is nothing.
func (ed editor) hollow(name string) bool {
	if info, err := ed.root.Lstat(name); err != nil || !info.IsDir() {
		return false
	}
	return filepath.WalkDir(ed.repo.abs(name), func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// set puts a path at a version.
func (ed editor) set(ctx context.Context, name string, v version) error {
	if v.absent() {
		err := ed.root.Remove(name)
		ed.prune(path.Dir(name))
		return err
	}
	if ed.hollow(name) {
		if err := ed.root.RemoveAll(name); err != nil {
			return err
		}
	}
	if err := ed.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	draft := path.Join(path.Dir(name), draftName)
	if err := ed.write(ctx, draft, v, ed.perms[name]); err != nil {
		return err
	}
	return ed.root.Rename(draft, name)
}

// makeFolder creates a folder and those above it, where they are missing.
func (ed editor) makeFolder(name string) error {
	if _, err := ed.root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := ed.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	perm := ed.perms[name+"/"]
	if perm == 0 {
		return ed.root.Mkdir(name, 0o777)
	}
	perm |= 0o700 // It has files to take.
	if err := ed.root.Mkdir(name, perm); err != nil {
		return err
	}
	return ed.root.Chmod(name, perm) // whatever the umask
}

// write creates a file with the given permissions, or the usual ones for 0, and the version's executable bit.
func (ed editor) write(ctx context.Context, name string, v version, keep fs.FileMode) error {
	if v.Mode == modeSymlink {
		target, err := ed.repo.git.pipe(ctx, "", "cat-file", "blob", v.Blob)
		if err != nil {
			return err
		}
		return ed.root.Symlink(target, name)
	}
	perm := keep
	if keep == 0 {
		perm = 0o666
	}
	switch executable := v.Mode == modeExecutable; {
	case executable && perm&0o100 == 0:
		perm |= 0o100 | perm&0o044>>2
	case !executable && perm&0o100 != 0:
		perm &^= 0o111
	}
	f, err := ed.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if keep != 0 {
		err = f.Chmod(perm) // whatever the umask
	}
	return errors.Join(err, ed.repo.git.run(ctx, nil, f, "cat-file", "blob", v.Blob), f.Sync(), f.Close())
}

// removeDraft clears away what a write to that path may have left.
func (ed editor) removeDraft(name string) {
	if ed.root.Remove(path.Join(path.Dir(name), draftName)) == nil {
		ed.prune(path.Dir(name))
	}
}

// prune removes a folder and those above it for as long as they are empty.
func (ed editor) prune(folder string) {
	for name := range lineage(folder) {
		if info, err := ed.root.Lstat(name); err != nil || !info.IsDir() || name == "." || ed.root.Remove(name) != nil {
			return
		}
	}
}
