//go:build linux || darwin

package gitguard

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/base/atomicfile"
)

// The folders of a store. Its records are gob, because paths and ref names need not be UTF-8.
const (
	guardsFolder  = "guards"  // the state of each guard that has begun and not ended
	backupsFolder = "backups" // the copy of each git directory
	locksFolder   = "locks"   // one lock for each copy
	scansFolder   = "scans"   // the folders under each root, as last seen
	scriptsFolder = "scripts" // restoring commands that are too long to show
)

// key turns any text into a file name.
func key(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:12])
}

func load(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(into); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func encode(value any) ([]byte, error) {
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(value)
	return buf.Bytes(), err
}

// saveCache writes a record that can be rebuilt, so it skips fsync.
func saveCache(path string, value any) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return writeFile(path, data, 0o600)
}

func (g *Guard) statePath() string { return filepath.Join(g.store, guardsFolder, key(g.state.Name)) }

func (g *Guard) save() error {
	data, err := encode(g.state)
	if err != nil {
		return err
	}
	g.unsaved = false
	return atomicfile.Write(g.statePath(), data, atomicfile.Private)
}

// activeGuards returns the state of every guard that has not ended: its agent may be running, or its work has not been
// checked yet.
func activeGuards(store string) ([]*state, error) {
	entries, err := readDir(filepath.Join(store, guardsFolder))
	var all []*state
	for _, e := range entries {
		if filepath.Ext(e.Name()) != "" {
			continue // being written
		}
		s := new(state)
		if err := load(filepath.Join(store, guardsFolder, e.Name()), s); err == nil {
			all = append(all, s)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return all, err
}

func backupLock(store, name string) (*flock.Flock, error) {
	dir := filepath.Join(store, locksFolder)
	return flock.New(filepath.Join(dir, name)), os.MkdirAll(dir, 0o700)
}

// Prune frees the copies of repositories that no longer exist, and other records that have expired.
func Prune(store string) error {
	store, err := realPath(store)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	backups, err := readDir(filepath.Join(store, backupsFolder))
	for _, e := range backups {
		err = errors.Join(err, pruneBackup(store, e.Name()))
	}
	for folder, life := range map[string]time.Duration{scansFolder: 7 * 24 * time.Hour, scriptsFolder: keepSaved} {
		files, listErr := statDir(filepath.Join(store, folder))
		err = errors.Join(err, listErr)
		for name, s := range files {
			if time.Since(time.Unix(0, s.Changed)) > life {
				err = errors.Join(err, remove(filepath.Join(store, folder, name)))
			}
		}
	}
	return err
}

func pruneBackup(store, name string) error {
	lock, err := backupLock(store, name)
	if err != nil {
		return err
	}
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	dir := filepath.Join(store, backupsFolder, name)
	var m manifest
	if load(filepath.Join(dir, manifestFile), &m) == nil && stat(m.GitDir).isDir() {
		return nil
	}
	guards, err := activeGuards(store)
	if err != nil || usesBackup(guards, name) {
		return err
	}
	return remove(dir)
}

func usesBackup(guards []*state, name string) bool {
	for _, s := range guards {
		for _, r := range s.Repos {
			if r.Backup == name {
				return true
			}
		}
	}
	return false
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
