// Package accepted keeps the version of a project's errand.yaml that a person last wrote, so that an agent cannot change the
// checks that judge it.
//
// Nothing records who wrote a file, so the time of a change decides. One that appears while an agent, or code that an agent
// may have written, could write to the project is ignored, now and whenever the same content comes back. Any other is a
// person's, and is accepted.
package accepted

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
)

// maxIgnored is how many of the latest ignored versions are remembered.
const maxIgnored = 1000

// version is one state of an errand.yaml.
type version struct {
	Exists  bool   `json:"exists"`
	Content []byte `json:"content,omitempty"`
	// ReadError is why a file that exists has no Content.
	ReadError string `json:"readError,omitempty"`
}

func readVersion(dir string) version {
	content, err := checks.Read(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{}
	case err != nil:
		return version{Exists: true, ReadError: err.Error()}
	}
	return version{Exists: true, Content: content}
}

// digest is the same for both kinds of line ending, which git may convert at a checkout.
func (v version) digest() string {
	content := bytes.ReplaceAll(v.Content, []byte("\r\n"), []byte("\n"))
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%t %t %s", v.Exists, v.ReadError != "", content)))
}

// record is what a File stores.
type record struct {
	Accepted version `json:"accepted"`
	// Ignored has the digests of the versions that agents have left since Accepted was written.
	Ignored []string `json:"ignored,omitempty"`
	// IsWatched is set while a program runs. If a runner finds it set, the one before was killed.
	IsWatched bool `json:"isWatched,omitempty"`
}

// File is one project's errand.yaml, with its accepted version. It is safe for concurrent use.
type File struct {
	dir, recordPath string

	mu     sync.Mutex // guards the rest
	record record
	// watches counts the programs that are running in the project, and writers those of them that are not idle.
	watches, writers int
	// isRecovering is set until the programs that a killed runner left are gone. They count as one writer.
	isRecovering bool
	isUnsaved    bool
}

// Open reads the record at recordPath. If there is none, the project is new to the runner, and its file is accepted as it is.
func Open(dir, recordPath string) (*File, error) {
	f := &File{dir: dir, recordPath: recordPath}
	if err := os.MkdirAll(filepath.Dir(recordPath), 0o700); err != nil {
		return nil, statefile.FolderError(err)
	}
	if err := statefile.Read(recordPath, &f.record); err != nil {
		return nil, fmt.Errorf("cannot read %q: %w; review %s, then remove that record to accept the file as it is",
			recordPath, err, filepath.Join(dir, checks.FileName))
	}
	if f.record.IsWatched {
		f.isRecovering, f.watches, f.writers = true, 1, 1
	}
	return f, nil
}

// EndRecovery is called once the processes that a killed runner left are gone. A change since then cannot be dated reliably,
// so it is ignored.
func (f *File) EndRecovery() error {
	return f.update(func() {
		if f.isRecovering {
			f.ignore(readVersion(f.dir))
			f.isRecovering, f.watches, f.writers = false, f.watches-1, f.writers-1
		}
	})
}

// Definition is the accepted version of a file.
type Definition struct {
	checks.File
	// Err is why that version is not valid.
	Err error
	// Differs is whether the project now has another version, and IsIgnored whether that is known to be an agent's.
	Differs, IsIgnored bool
}

// Current returns the accepted version, which is the file itself if a person has changed that.
func (f *File) Current() (d Definition) {
	var accepted version
	// A record that cannot be saved is tried again with the next call, and keeps any program from starting.
	_ = f.update(func() {
		now := readVersion(f.dir)
		if f.watches == 0 {
			f.accept(now)
		}
		accepted = f.record.Accepted
		d.Differs, d.IsIgnored = now.digest() != accepted.digest(), slices.Contains(f.record.Ignored, now.digest())
	})
	if accepted.ReadError != "" {
		d.Err = errors.New(accepted.ReadError)
	} else {
		d.File, d.Err = checks.Parse(accepted.Content)
	}
	return d
}

func (f *File) isKnown(v version) bool {
	return v.digest() == f.record.Accepted.digest() || slices.Contains(f.record.Ignored, v.digest())
}

func (f *File) accept(v version) {
	if !f.isKnown(v) {
		f.record.Accepted, f.record.Ignored, f.isUnsaved = v, nil, true
	}
}

func (f *File) ignore(v version) {
	if !f.isKnown(v) {
		f.record.Ignored, f.isUnsaved = append(f.record.Ignored[max(0, len(f.record.Ignored)+1-maxIgnored):], v.digest()), true
	}
}

// update makes a change under the lock, and saves the record if that has changed.
func (f *File) update(change func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	if isWatched := f.watches > 0; isWatched != f.record.IsWatched {
		f.record.IsWatched, f.isUnsaved = isWatched, true
	}
	if !f.isUnsaved {
		return nil
	}
	err := statefile.Write(f.recordPath, f.record)
	f.isUnsaved = err != nil
	return statefile.FolderError(err)
}
