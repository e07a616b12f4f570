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

	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/safecopy"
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
		dir, err = filepath.EvalSymlinks(dir) // Projects' paths are resolved too, and this may be inside one.
	}
	if err != nil {
		return nil, statefile.FolderError(err)
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, statefile.FolderError(err)
	} else if !locked {
		return nil, fmt.Errorf("%q is in use by another runner; stop that one, or pass another --data-dir", dir)
	}
	if f.key, err = loadKey(filepath.Join(dir, "key")); err != nil {
		f.close()
		return nil, statefile.FolderError(err)
	}
	f.bin = linkErrand(filepath.Join(dir, "bin"), errand)
	return f, nil
}

func (f *folder) sessionsDir() string  { return filepath.Join(f.dir, "sessions") }
func (f *folder) worktreesDir() string { return filepath.Join(f.dir, "worktrees") }
func (f *folder) shadowsDir() string   { return filepath.Join(f.dir, "shadows") }
func (f *folder) sandboxDir() string   { return filepath.Join(f.dir, "sandbox") }

func (f *folder) session(id string) workdir.SessionDir {
	return workdir.SessionDir(filepath.Join(f.sessionsDir(), statefile.SafeName(id)))
}

func (f *folder) worktreeDir(sessionID string) string {
	return filepath.Join(f.worktreesDir(), statefile.SafeName(sessionID))
}

// safeCopies holds the backups of files that no snapshot has.
func (f *folder) safeCopies() *safecopy.Store { return safecopy.New(filepath.Join(f.dir, "safecopy")) }

func (f *folder) close() { _ = f.lock.Close() }

func loadKey(path string) (string, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(key) == 0) {
		key = []byte(rand.Text())
		err = atomicfile.Replace(path, key, atomicfile.Private)
	}
	return string(key), err
}

// linkErrand returns a directory that has the program under the name errand. Where symlinks work that is bin, so that the
// other programs in errand's own directory do not come first on an agent's PATH.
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
