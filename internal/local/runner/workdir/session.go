package workdir

import (
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
)

// SessionDir is the runner's private folder for one session. Only the holder of the session's lock may use it.
type SessionDir string

// SessionRecord is what the runner remembers of a session between its executions.
type SessionRecord struct {
	// Project is the project's own directory, and Dir the one of which snapshots are taken.
	Project string `json:"project"`
	Dir     string `json:"dir"`
	// Branch is the worktree's branch, and is empty without a worktree.
	Branch string `json:"branch,omitempty"`
	// Base is the commit at which a worktree session's diff starts.
	Base string `json:"base,omitempty"`
	// Start is the commit at which the branch began.
	Start string `json:"start,omitempty"`
	// Checked is the branch's commit on which the checks last ran.
	Checked string `json:"checked,omitempty"`
	// BaseSubmodules has each submodule's commit at the start of that diff, by path.
	BaseSubmodules map[string]string `json:"baseSubmodules,omitempty"`
	// SetUp is whether the setup command has succeeded in the worktree.
	SetUp bool `json:"setUp,omitempty"`
}

// RecordFile holds the SessionRecord. Each prompt writes it.
func (s SessionDir) RecordFile() string { return filepath.Join(string(s), "session.json") }

// UnreportedUsageFile holds the tokens that the session's last execution could no longer report.
func (s SessionDir) UnreportedUsageFile() string { return filepath.Join(string(s), "owed.json") }

// StateDir belongs to the agent's driver.
func (s SessionDir) StateDir() string { return filepath.Join(string(s), "state") }

// AttachmentsDir holds the files that came with the session's prompts.
func (s SessionDir) AttachmentsDir() string { return filepath.Join(string(s), "attachments") }

// Read returns an empty record for a session that is new to this runner.
func (s SessionDir) Read() (record SessionRecord, err error) {
	err = statefile.Read(s.RecordFile(), &record)
	return record, statefile.FolderError(err)
}

// Write saves the record, and creates the folder if necessary.
func (s SessionDir) Write(record SessionRecord) error {
	err := os.MkdirAll(s.StateDir(), 0o700)
	if err == nil {
		err = statefile.Write(s.RecordFile(), record)
	}
	return statefile.FolderError(err)
}
