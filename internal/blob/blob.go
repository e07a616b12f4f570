// Package blob stores the bytes of files in a folder.
package blob

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/errand/errand/internal/id"
)

const partialSuffix = ".partial"

// Store holds blobs, each written once under a new id.
type Store struct {
	dir string
}

// Open returns the store in dir, which it creates if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the folder for files (%w); choose one that this user can write to", err)
	}
	return &Store{dir: dir}, nil
}

// path spreads blobs over subfolders by the random end of their ids.
func (s *Store) path(blobID id.ID) string {
	return filepath.Join(s.dir, string(blobID[len(blobID)-2:]), string(blobID))
}

// Put streams content into a blob and returns its size. On success the
// blob is whole and on disk, and on failure nothing is left of it.
func (s *Store) Put(blobID id.ID, content io.Reader) (size int64, err error) {
	path := s.path(blobID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	defer func() {
		if err != nil {
			_ = s.Delete(blobID)
		}
	}()
	if size, err = write(path+partialSuffix, content); err != nil {
		return 0, err
	}
	if err := os.Rename(path+partialSuffix, path); err != nil {
		return 0, err
	}
	return size, errors.Join(syncDir(filepath.Dir(path)), syncDir(s.dir))
}

// Get opens a blob for reading.
func (s *Store) Get(blobID id.ID) (io.ReadSeekCloser, error) {
	return os.Open(s.path(blobID))
}

// Delete removes a blob, or what a crash left of it. A missing one is no error.
func (s *Store) Delete(blobID id.ID) error {
	for _, path := range []string{s.path(blobID), s.path(blobID) + partialSuffix} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func write(path string, content io.Reader) (int64, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(f, content)
	if err == nil {
		err = f.Sync()
	}
	return size, errors.Join(err, f.Close())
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
