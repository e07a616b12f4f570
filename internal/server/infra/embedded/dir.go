package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// DefaultDir returns the default data folder, without creating it. Root's lies
// outside its home, which PostgreSQL's user cannot enter.
func DefaultDir() (string, error) {
	dir, err := defaultDir(runtime.GOOS, isRoot(), os.Getenv)
	if err != nil {
		return "", fmt.Errorf("there is no default data folder: %w; set it, or pass --data-dir", err)
	}
	return dir, nil
}

func defaultDir(goos string, root bool, getenv func(string) string) (string, error) {
	under := func(variable, path string) (string, error) {
		if getenv(variable) == "" {
			return "", fmt.Errorf("%s is not set", variable)
		}
		return filepath.Join(getenv(variable), path), nil
	}
	switch {
	case goos == "windows":
		return under("LOCALAPPDATA", "errand")
	case goos == "darwin" && root:
		return "/Library/Application Support/errand", nil
	case goos == "darwin":
		return under("HOME", "Library/Application Support/errand")
	case root:
		return "/var/lib/errand", nil
	case filepath.IsAbs(getenv("XDG_DATA_HOME")):
		return under("XDG_DATA_HOME", "errand")
	default:
		return under("HOME", ".local/share/errand")
	}
}

// ScratchDir creates a temporary data folder in which StartPostgres works, for
// root too. The caller removes it.
func ScratchDir() (string, error) {
	dir, err := os.MkdirTemp(scratchParent(), "errand-")
	if err == nil {
		err = os.Chmod(dir, dirMode())
	}
	if err != nil {
		return "", fmt.Errorf("cannot create a temporary data folder: %w; set TMPDIR to a folder that you can write to", err)
	}
	return dir, nil
}

// Lock creates the data folder if needed and reserves it until unlock is
// called or the process ends. It does not wait for another holder.
func Lock(dir string) (unlock func(), err error) {
	if dir, err = openDataDir(dir); err != nil {
		return nil, err
	}
	return lockDir(dir)
}

func lockDir(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, unusableDir(err)
	}
	if !locked {
		return nil, fmt.Errorf("%q is in use by another Errand process; stop that one, or pass another --data-dir", dir)
	}
	// Closing the file releases the lock even when unlocking reports an error.
	return func() { _ = lock.Close() }, nil
}

// openDataDir creates the data folder if needed and returns its real path.
func openDataDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("the data folder's name is empty; pass one with --data-dir")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = makeDir(dir, dirMode())
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", unusableDir(err)
	}
	if isEmptyAndPrivate(dir) {
		_ = os.Chmod(dir, dirMode()) // If this fails, checkDirAccess reports the problem and its fix.
	}
	return dir, nil
}

// isEmptyAndPrivate reports whether dir is like one from mktemp -d. Widening its mode exposes nothing.
func isEmptyAndPrivate(dir string) bool {
	entries, readErr := os.ReadDir(dir)
	info, err := os.Stat(dir)
	return readErr == nil && len(entries) == 0 && err == nil && info.Mode().Perm() == 0o700
}

func unusableDir(err error) error {
	return fmt.Errorf("cannot use the data folder: %w; pass a --data-dir that you can write to", err)
}

// makeDir is os.MkdirAll, except that the umask does not narrow the mode.
func makeDir(dir string, mode fs.FileMode) error {
	info, err := os.Stat(dir)
	switch parent := filepath.Dir(dir); {
	case err == nil && info.IsDir():
		return nil
	case errors.Is(err, fs.ErrNotExist) && parent != dir:
		if err := makeDir(parent, mode); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}

// dirMode returns the mode of the folders above the cluster. For root, it lets PostgreSQL's user enter them, but
// neither list nor change them.
func dirMode() fs.FileMode {
	if isRoot() {
		return 0o711
	}
	return 0o700
}

func isRoot() bool { return os.Geteuid() == 0 }
