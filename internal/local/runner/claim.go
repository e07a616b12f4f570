package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/client"
)

// claim is the record of one claim: all that the next runner needs to wind its execution up.
// Its fields are empty until the claim has got an execution. From then on its agent may have started.
type claim struct {
	path string // of the claim's folder

	// ExecutionID is the execution that the claim got. It names the agent's process tree.
	ExecutionID string `json:"executionId"`
	RunnerID    string `json:"runnerId"`
	SessionID   string `json:"sessionId"`
	// PromptID is the subtask of its own prompt, which all the attempts at that prompt share.
	PromptID string `json:"promptId"`
	// Project is the project's own directory, and Dir the one to work in: the same, or with Worktree the session's own.
	Project  string `json:"project"`
	Dir      string `json:"dir"`
	Worktree bool   `json:"worktree"`

	mu sync.Mutex // guards changes to the rest, and the file
	// IsUndo is whether the execution takes a prompt back, without an agent.
	IsUndo bool `json:"isUndo,omitempty"`
	// DiffQuestion is the open question whether to go on without a diff that the server cannot store.
	DiffQuestion *withdrawal `json:"diffQuestion,omitempty"`
	// Attempts are that execution, and then each retry that its work was carried over to.
	Attempts []client.Attempt `json:"attempts"`
	// Closing is the latest checkpoint that ended a subtask.
	Closing *checkpoint `json:"closing,omitempty"`
	// Open is the subtask whose changes are being made, and Waiting those that the agent has yet to turn to.
	Open    *subtask  `json:"open,omitempty"`
	Waiting []subtask `json:"waiting,omitempty"`
	// Sandbox is the level at which the work runs, once it has begun.
	Sandbox client.SandboxLevel `json:"sandbox,omitempty"`
	// Hold is why the queue must not go on after this work, if it must not.
	Hold string `json:"hold,omitempty"`
	// Followed has the digests of the questions whose end the driver hears of, and so need not be asked again for it.
	Followed []string `json:"followed,omitempty"`
}

// newClaim records a new idempotency key.
func (f *folder) newClaim() (*claim, error) {
	c := &claim{path: filepath.Join(f.dir, "claims", client.NewKey())}
	if err := os.Mkdir(c.path, 0o700); err != nil {
		return nil, unusableFolder(err)
	}
	atomicfile.SyncDir(filepath.Dir(c.path))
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
		c := &claim{path: filepath.Join(f.dir, "claims", entry.Name())}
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

func (c *claim) key() string          { return filepath.Base(c.path) }
func (c *claim) file() string         { return filepath.Join(c.path, "execution.json") }
func (c *claim) outboxDir() string    { return filepath.Join(c.path, "outbox") }
func (c *claim) attemptsFile() string { return filepath.Join(c.path, "attempts.json") }
func (c *claim) owedFile() string     { return filepath.Join(c.path, "owed.json") }
func (c *claim) patchDir() string     { return filepath.Join(c.path, "patches") }

// update makes a change to the claim, and writes it down.
func (c *claim) update(change func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	data, err := json.Marshal(c)
	if err == nil {
		err = atomicfile.Replace(c.file(), data, atomicfile.Private)
	}
	if err != nil {
		return unusableFolder(err)
	}
	return nil
}

// remove renames before it deletes, since a claim that had lost only its execution.json would pass for unanswered.
func (c *claim) remove() error {
	trash := filepath.Join(c.path, "..", "..", "trash-"+c.key())
	if err := os.Rename(c.path, trash); err != nil {
		return err
	}
	return os.RemoveAll(trash)
}
