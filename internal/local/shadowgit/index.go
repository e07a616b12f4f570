package shadowgit

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// index has the files' metadata at one snapshot, so that the next reads only those that changed. It is a cache: a stale one
// costs a little time, and without one every file is read.
type index struct {
	Ref, Tree   string
	MaxFileSize int64
	Folders     map[string]folder // by path with a final slash; "" is the directory itself
}

type folder struct {
	Rules   [32]byte // a digest of the ignore rules that applied here
	Entries map[string]entry
}

type entry struct {
	Stat    stat
	Matched bool // by an ignore rule
	Held    bool // the snapshot has this file
	Settled bool // the file was old enough that any later write must change Stat
}

// stat is what can be known about a file without reading it.
type stat struct {
	Mode              fs.FileMode
	Size              int64
	Modified, Changed int64 // in nanoseconds since 1970
	Inode             uint64
}

func statOf(info fs.FileInfo) stat {
	s := stat{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	s.Changed, s.Inode = changeTimeAndInode(info)
	return s
}

// isStableAt reports whether the file's change time is older than the coarsest resolution of any file system's clock. A
// newer file could be written again with the same time, and look unchanged.
func (s stat) isStableAt(now time.Time) bool {
	return s.Changed < now.Add(-2*time.Second).UnixNano()
}

// saveIndexAfter is how many files may be read before saving the index is cheaper than reading them again.
const saveIndexAfter = 200

func (r *Repo) indexPath() string { return filepath.Join(r.gitDir, "errand-index") }

// loadIndex uses the saved index if it is intact and still valid.
func (r *Repo) loadIndex(ctx context.Context) {
	var saved index
	if load(r.indexPath(), &saved) != nil || saved.MaxFileSize != r.maxFileSize {
		return
	}
	if _, err := r.read(ctx, saved.Ref); err == nil {
		r.index = saved
	}
}

// save replaces a file with a value, atomically and durably. gzip's checksum lets load detect damage.
func save(path string, value any) error {
	f, err := os.Create(path + ".lock")
	if err != nil {
		return err
	}
	zip, _ := gzip.NewWriterLevel(f, gzip.BestSpeed) // fails only for an unknown level
	if err := errors.Join(gob.NewEncoder(zip).Encode(value), zip.Close(), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func load(path string, value any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	zip, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(zip)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
