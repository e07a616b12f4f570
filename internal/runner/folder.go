package runner

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/client"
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
		err = writeDurably(path, key)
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

// claim is the record of one claim. Its fields are empty until the claim has got an execution.
type claim struct {
	dir         string
	ExecutionID string `json:"executionId"`
	Secret      string `json:"secret"`
}

// newClaim records a new idempotency key.
func (f *folder) newClaim() (*claim, error) {
	c := &claim{dir: filepath.Join(f.dir, "claims", client.NewKey())}
	if err := os.Mkdir(c.dir, 0o700); err != nil {
		return nil, unusableFolder(err)
	}
	syncDir(filepath.Dir(c.dir))
	return c, nil
}

// claims returns the claims on record.
func (f *folder) claims() ([]*claim, error) {
	entries, err := os.ReadDir(filepath.Join(f.dir, "claims"))
	if err != nil {
		return nil, unusableFolder(err)
	}
	var claims []*claim
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		c := &claim{dir: filepath.Join(f.dir, "claims", entry.Name())}
		data, err := os.ReadFile(c.file())
		if err == nil {
			err = json.Unmarshal(data, c)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read %q: %w; remove its folder to give that execution up", c.file(), err)
		}
		claims = append(claims, c)
	}
	return claims, nil
}

func (c *claim) key() string       { return filepath.Base(c.dir) }
func (c *claim) file() string      { return filepath.Join(c.dir, "execution.json") }
func (c *claim) outboxDir() string { return filepath.Join(c.dir, "outbox") }

// record notes what the claim got. From here on its agent may have started, so it is never started again.
func (c *claim) record(executionID, secret string) error {
	c.ExecutionID, c.Secret = executionID, secret
	data, err := json.Marshal(c) //nolint:gosec // Reports after a crash need the secret, and the file is private.
	if err == nil {
		err = writeDurably(c.file(), data)
	}
	if err != nil {
		return unusableFolder(err)
	}
	return nil
}

// remove renames before it deletes, since a claim that had lost only its execution.json would pass for unanswered.
func (c *claim) remove() error {
	trash := filepath.Join(c.dir, "..", "..", "trash-"+c.key())
	if err := os.Rename(c.dir, trash); err != nil {
		return err
	}
	return os.RemoveAll(trash)
}
