package sandbox

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/local/untrusted"
)

// maxSettingsFile is the size above which a settings file or a login is not read.
const maxSettingsFile = 64 << 20

// The functions here work in folders that a program in the sandbox can write to. They run outside it, so they must
// follow no symbolic link out of the folder.

// makeDirs makes name a real folder under root, in place of any link or file that is in its way.
func makeDirs(root *os.Root, name string) error {
	var path string
	for part := range strings.SplitSeq(name, string(filepath.Separator)) {
		path = filepath.Join(path, part)
		if info, err := root.Lstat(path); err == nil && info.IsDir() {
			continue
		}
		_ = root.Remove(path)
		if err := root.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// makeMountPoint makes name under dir a real folder or a regular file.
func makeMountPoint(dir, name string, isDir bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if isDir {
		return makeDirs(root, name)
	}
	if err := makeDirs(root, filepath.Dir(name)); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
		return nil
	}
	return replaceFile(root, name, nil, 0o600)
}

// writeIn makes name under dir a regular file with this content.
func writeIn(dir, name string, content []byte, mode fs.FileMode) error {
	if old, err := untrusted.ReadFile(dir, name, maxSettingsFile); err == nil && bytes.Equal(old, content) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := makeDirs(root, filepath.Dir(name)); err != nil {
		return err
	}
	return replaceFile(root, name, content, mode)
}

func replaceFile(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = root.RemoveAll(name)
	}
	draft := name + "." + rand.Text()
	if err := root.WriteFile(draft, content, mode); err != nil {
		return err
	}
	return root.Rename(draft, name)
}

// removeIn removes name under dir, if it is there.
func removeIn(dir, name string) {
	if root, err := os.OpenRoot(dir); err == nil {
		_ = root.RemoveAll(name)
		_ = root.Close()
	}
}

// removeAll also removes folders that were made read-only, as Go's module cache is.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	if root, err := os.OpenRoot(dir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700)
			}
			return nil
		})
		_ = root.Close()
	}
	return os.RemoveAll(dir)
}

// digest names a path or some content by a short hash.
func digest[T string | []byte](content T) string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(content)))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
