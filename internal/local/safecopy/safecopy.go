// Package safecopy copies a project's files before a prompt, and afterwards keeps the earlier version of each one that was
// changed or deleted. It is for files that no snapshot holds. It never writes to a project.
//
// A store's folder has:
//
//	projects/HASH/   one project's files, as they were before its latest prompt
//	  index          their names and attributes
//	  copies/SHA256  their content
//	  pending        the id of the prompt, until the project has been compared with the copies
//	kept/TIME-N.tar  the earlier versions of what one prompt changed or deleted
package safecopy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
)

// keepDays is how long earlier versions are kept, and the copies of a project that has no more prompts.
const keepDays = 30

type limits struct {
	fileSize, totalSize int64 // of one project's copies
	files               int
	// The walk looks at no more names than these, in all and in one folder.
	names, namesPerFolder int
	keptSize              int64 // of all earlier versions together
}

var defaultLimits = limits{
	fileSize: 100 << 20, totalSize: 500 << 20, files: 5000, names: 20000, namesPerFolder: 5000, keptSize: 2 << 30,
}

// pruning keeps Prune from deleting a project's old copies just as a prompt starts to use them.
var pruning sync.RWMutex

// Store holds the copies of all projects. It is safe for concurrent use, with one prompt at a time in each project.
type Store struct {
	dir    string
	limits limits
	now    func() time.Time
}

// New returns the store in dir, an absolute path that no agent can reach. The folder is made when it is first needed.
func New(dir string) *Store { return &Store{dir: dir, limits: defaultLimits, now: time.Now} }

// index maps the slash-separated paths in a project to their entries. It also contains every folder above each path.
type index map[string]entry

// projectStore is the folder of one project's copies.
type projectStore string

func (s *Store) storeFor(project string) projectStore {
	hash := sha256.Sum256([]byte(project))
	return projectStore(filepath.Join(s.dir, "projects", hex.EncodeToString(hash[:10])))
}

func (p projectStore) indexFile() string   { return filepath.Join(string(p), "index") }
func (p projectStore) pendingFile() string { return filepath.Join(string(p), "pending") }
func (p projectStore) copiesDir() string   { return filepath.Join(string(p), "copies") }

// readIndex returns an empty index for one that is missing or damaged, so that all is copied again.
func (p projectStore) readIndex() (files index) {
	data, err := os.ReadFile(p.indexFile())
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&files) != nil {
		return nil
	}
	return files
}

// writeIndex uses gob because JSON would alter a name that is not UTF-8.
func (p projectStore) writeIndex(files index) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(files); err != nil {
		return err
	}
	atomicfile.SyncDir(p.copiesDir())
	return atomicfile.Replace(p.indexFile(), data.Bytes(), atomicfile.Private)
}

// Save copies the named files and folders of a project before a prompt, except the paths that skip accepts.
// Paths are slash-separated and relative to the project. After an error, the files that were copied are still protected.
//
// If an earlier prompt's [Store.Compare] failed or never ran, Save does that first, and returns its notice.
func (s *Store) Save(ctx context.Context, project, promptID string, names []string, skip func(string) bool) (notice string, err error) {
	pruning.RLock()
	defer pruning.RUnlock()
	store := s.storeFor(project)
	if _, err := os.Stat(store.pendingFile()); err == nil {
		if notice, err = s.compare(ctx, project); err != nil {
			return notice, err
		}
	}
	root, err := os.OpenRoot(project)
	if err != nil {
		return notice, err
	}
	defer root.Close()
	files := s.walk(root, names, skip)
	if len(files) == 0 {
		return notice, os.RemoveAll(string(store))
	}
	if err := os.MkdirAll(store.copiesDir(), 0o700); err != nil {
		return notice, err
	}
	before := store.readIndex()
	copyErr := s.updateCopies(ctx, project, before, files)
	if !maps.Equal(before, files) {
		if err := store.writeIndex(files); err != nil {
			return notice, err
		}
	}
	return notice, errors.Join(copyErr, os.WriteFile(store.pendingFile(), []byte(promptID), atomicfile.Private))
}

// Compare keeps the earlier version of each file that was changed or deleted since the prompt's [Store.Save], which may
// have been another process's. It returns a notice for the person, or "" if there is nothing to tell.
func (s *Store) Compare(ctx context.Context, project, promptID string) (notice string, err error) {
	pruning.RLock()
	defer pruning.RUnlock()
	switch pending, err := os.ReadFile(s.storeFor(project).pendingFile()); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil || string(pending) != promptID:
		return "", err
	}
	return s.compare(ctx, project)
}

// Prune deletes the earlier versions and the projects' copies that have expired.
func (s *Store) Prune() (err error) {
	pruning.Lock()
	defer pruning.Unlock()
	for _, dir := range []string{s.keptDir(), filepath.Join(s.dir, "projects")} {
		for _, info := range list(dir) {
			if s.now().Sub(info.ModTime()) > keepDays*24*time.Hour {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, info.Name())))
			}
		}
	}
	return err
}

// list returns what is in one of the store's own folders, which may not exist yet.
func list(dir string) (infos []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}
