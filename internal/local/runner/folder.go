package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/base/atomicfile"
)

// folder is the runner's locked folder. The package's comment has its layout.
type folder struct {
	dir  string
	lock *flock.Flock
	key  string
	bin  string // the directory in which agents find errand
}

func openFolder(dir, errand string) (*folder, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, "claims"), 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // Projects are real paths too, and this may lie inside one.
	}
	if err != nil {
		return nil, unusableFolder(err)
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, unusableFolder(err)
	} else if !locked {
		return nil, fmt.Errorf("%q is in use by another runner; stop that one, or pass another --data-dir", dir)
	}
	if f.key, err = loadKey(filepath.Join(dir, "key")); err != nil {
		f.close()
		return nil, unusableFolder(err)
	}
	f.bin = linkErrand(filepath.Join(dir, "bin"), errand)
	return f, nil
}

func (f *folder) close() { _ = f.lock.Close() }

func unusableFolder(err error) error {
	return fmt.Errorf("cannot use the runner's folder: %w; pass a --data-dir that you can write to", err)
}

func loadKey(path string) (string, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(key) == 0) {
		key = []byte(rand.Text())
		err = atomicfile.Replace(path, key, atomicfile.Private)
	}
	return string(key), err
}

// linkErrand returns a directory with the program in it under the name errand. That is bin where links can be made,
// so that the program's neighbours do not come first on an agent's PATH as well.
func linkErrand(bin, errand string) string {
	link := filepath.Join(bin, "errand")
	if runtime.GOOS == "windows" {
		link += ".exe"
	}
	_ = os.Remove(link)
	if os.MkdirAll(bin, 0o700) != nil || os.Symlink(errand, link) != nil {
		return filepath.Dir(errand)
	}
	return bin
}
