package runner

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/base/atomicfile"
)

// sessionFolder holds what is private to one session. Only the holder of the session's turn uses it.
type sessionFolder string

// sessionRecord is what the runner remembers of a session between its executions.
type sessionRecord struct {
	// Project is the project's own directory, and Dir the one of which snapshots are taken.
	Project string `json:"project"`
	Dir     string `json:"dir"`
	// Branch is that of its worktree, and empty without one.
	Branch string `json:"branch,omitempty"`
	// Base is the commit at which a worktree session's diff starts.
	Base string `json:"base,omitempty"`
	// BaseSubmodules has the commit of each submodule as the start of that diff has it, by path.
	BaseSubmodules map[string]string `json:"baseSubmodules,omitempty"`
	// SetUp is whether the setup command has succeeded in the worktree.
	SetUp bool `json:"setUp,omitempty"`
}

func (f *folder) sessionsDir() string { return filepath.Join(f.dir, "sessions") }

func (f *folder) session(id string) sessionFolder {
	return sessionFolder(filepath.Join(f.sessionsDir(), plainName(id)))
}

func (f *folder) worktreesDir() string { return filepath.Join(f.dir, "worktrees") }

func (f *folder) worktreeDir(sessionID string) string {
	return filepath.Join(f.worktreesDir(), plainName(sessionID))
}

func (s sessionFolder) file() string           { return filepath.Join(string(s), "session.json") }
func (s sessionFolder) owedFile() string       { return filepath.Join(string(s), "owed.json") }
func (s sessionFolder) stateDir() string       { return filepath.Join(string(s), "state") }
func (s sessionFolder) attachmentsDir() string { return filepath.Join(string(s), "attachments") }

// read returns an empty record for a session that is new here.
func (s sessionFolder) read() (record sessionRecord, err error) {
	data, err := os.ReadFile(s.file())
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record, unusableFolder(err)
	}
	return record, nil
}

// write also makes the folder.
func (s sessionFolder) write(record sessionRecord) error {
	data, err := json.Marshal(record)
	if err == nil {
		err = os.MkdirAll(s.stateDir(), 0o700)
	}
	if err == nil {
		err = atomicfile.Replace(s.file(), data, atomicfile.Private)
	}
	if err != nil {
		return unusableFolder(err)
	}
	return nil
}
