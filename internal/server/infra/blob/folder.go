package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

const partialSuffix = ".partial"

// folder stores each blob as a file, which gets its final name only when it is complete.
type folder string

// Open returns the store in dir, which it creates if need be. It must be writable, but its disk may be full for now.
func Open(dir string) (*Store, error) {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		if err = ProbeFolder(dir); isFull(err) {
			err = nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the folder for files (%w); choose one that this user can write to", err)
	}
	return &Store{folder(dir)}, nil
}

// ProbeFolder creates a file in dir and deletes it. Unlike Store.Check it leaves no subfolder behind, which the servers
// could not write to if root had created it.
func ProbeFolder(dir string) error {
	probe, err := os.CreateTemp(dir, ".probe-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (f folder) String() string { return string(f) }

func (f folder) path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

func (f folder) put(_ context.Context, key string, content io.Reader) (int64, error) {
	path := f.path(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, diskFailure(err)
	}
	size, err := write(path+partialSuffix, content)
	if err != nil {
		return 0, err
	}
	if err := os.Rename(path+partialSuffix, path); err != nil {
		return 0, diskFailure(err)
	}
	return size, diskFailure(cmp.Or(syncDir(filepath.Dir(path)), syncDir(string(f))))
}

func (f folder) get(_ context.Context, key string) (io.ReadSeekCloser, error) {
	file, err := os.Open(f.path(key))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err != nil:
		return nil, diskFailure(err)
	}
	return file, nil
}

func (f folder) fetch(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	return f.get(ctx, key)
}

func (f folder) remove(_ context.Context, key string) error {
	for _, path := range []string{f.path(key) + partialSuffix, f.path(key)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return diskFailure(err)
		}
	}
	return nil
}

func write(path string, content io.Reader) (int64, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, diskFailure(err)
	}
	size, err := io.Copy(disk{f}, content)
	if err == nil {
		err = diskFailure(f.Sync())
	}
	return size, cmp.Or(err, diskFailure(f.Close()))
}

// syncDir makes a folder's entries durable, where the system allows it.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// disk marks errors from writing a file as the store's, to distinguish them from errors of the content being copied.
type disk struct{ file *os.File }

func (d disk) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	return n, diskFailure(err)
}

// diskFailure explains an error from the file system, and returns nil for nil. The caller is told the reason, but no
// path.
func diskFailure(err error) error {
	if err == nil {
		return nil
	}
	if isFull(err) {
		reason, _ := errors.AsType[syscall.Errno](err)
		return &failure{
			public: fmt.Sprintf("the file store's disk is full (%v), and nothing was kept; try again once its operator has made room", reason),
			detail: fmt.Sprintf("the file store's disk is full (%v); make room on it", err),
		}
	}
	return &failure{
		public: "the file store's disk cannot be used; its operator can see why with errand doctor",
		detail: fmt.Sprintf("the file store's disk cannot be used (%v); check that it is mounted, and that this user can write there", err),
	}
}

func isFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
