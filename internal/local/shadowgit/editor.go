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

// tempName is the name under which a file is written in its own folder, before it is renamed atomically.
const tempName = ".errand-undo.tmp"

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

// has reports whether a path is at that version now. For an absent version, nothing may block creating the path.
func (ed editor) has(name string, v version) bool {
	for folder := range pathAndParents(path.Dir(name)) {
		if info, err := ed.root.Lstat(folder); err == nil && !info.IsDir() {
			return false
		}
	}
	content, mode, err := readFile(ed.repo.abs(name), max(ed.repo.maxFileSize, DefaultMaxFileSize))
	if v.absent() {
		return errors.Is(err, fs.ErrNotExist) || ed.isEmptyTree(name)
	}
	return err == nil && v == version{mode, blobID(content)}
}

// blobID returns git's object ID for a file's content.
func blobID(content []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))) //nolint:gosec // Git's object IDs are SHA-1.
}

// isEmptyTree reports whether a path is a folder that contains only folders. A snapshot does not record those.
func (ed editor) isEmptyTree(name string) bool {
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

// set writes or deletes a path, so that it is at a version.
func (ed editor) set(ctx context.Context, name string, v version) error {
	if v.absent() {
		err := ed.root.Remove(name)
		ed.prune(path.Dir(name))
		return err
	}
	if ed.isEmptyTree(name) {
		if err := ed.root.RemoveAll(name); err != nil {
			return err
		}
	}
	if err := ed.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), tempName)
	if err := ed.write(ctx, temp, v, ed.perms[name]); err != nil {
		return err
	}
	return ed.root.Rename(temp, name)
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
	perm |= 0o700 // The owner must be able to create files in it.
	if err := ed.root.Mkdir(name, perm); err != nil {
		return err
	}
	return ed.root.Chmod(name, perm) // whatever the umask
}

// write creates a file with the version's executable bit. Its other permissions are keep, or the default if keep is 0.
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

// removeTemp deletes the temporary file that an interrupted write to that path may have left.
func (ed editor) removeTemp(name string) {
	if ed.root.Remove(path.Join(path.Dir(name), tempName)) == nil {
		ed.prune(path.Dir(name))
	}
}

// prune removes a folder and those above it for as long as they are empty.
func (ed editor) prune(folder string) {
	for name := range pathAndParents(folder) {
		if info, err := ed.root.Lstat(name); err != nil || !info.IsDir() || name == "." || ed.root.Remove(name) != nil {
			return
		}
	}
}
