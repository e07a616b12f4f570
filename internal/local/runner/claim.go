package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/workdir"
)

// claim is the saved record of one request for work. It has all that the next runner needs to finish the execution.
// Its fields are empty until the server has answered with an execution. From then on the agent may have started.
type claim struct {
	path string // of the claim's folder

	// ExecutionID is the execution that the claim got. It also names the agent's process tree.
	ExecutionID string `json:"executionId"`
	RunnerID    string `json:"runnerId"`

	mu sync.Mutex // guards changes to the fields below, and the file
	workdir.State
	// Attempts has that execution, and then each retry that its work was transferred to.
	Attempts []client.Attempt `json:"attempts"`
	// Sandbox is the level at which the work runs, once it has begun.
	Sandbox client.SandboxLevel `json:"sandbox,omitempty"`
	// Awaited has a digest of each question whose outcome the runner passes on itself. See questions.markAwaited.
	Awaited []string `json:"followed,omitempty"`
	// DiffQuestion is the open question whether to continue without a diff that the server cannot store.
	DiffQuestion *outbox.Withdrawal `json:"diffQuestion,omitempty"`
	// ProjectName selects the permission rules.
	ProjectName string `json:"projectName,omitempty"`
	// Variables are the names of the offered variables that its programs get.
	Variables []string `json:"variables,omitempty"`
	// Checks is nil if no check judges the execution.
	Checks *checkPlan `json:"checks,omitempty"`
	// checkKeys has each attempt's key for reporting checks, by execution. Agents can read the claim's folder, so the keys
	// are saved beside it.
	checkKeys map[string]string
}

// newClaim creates the folder of a claim, whose name is a new idempotency key.
func (f *folder) newClaim() (*claim, error) {
	c := &claim{path: filepath.Join(f.dir, "claims", client.NewKey())}
	if err := os.Mkdir(c.path, 0o700); err != nil {
		return nil, statefile.FolderError(err)
	}
	atomicfile.SyncDir(filepath.Dir(c.path))
	return c, nil
}

// claims reads all saved claims.
func (f *folder) claims() ([]*claim, error) {
	entries, err := os.ReadDir(filepath.Join(f.dir, "claims"))
	if err != nil {
		return nil, statefile.FolderError(err)
	}
	var claims []*claim
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		c := &claim{path: filepath.Join(f.dir, "claims", entry.Name())}
		if err := errors.Join(statefile.Read(c.file(), c), statefile.Read(c.checkKeysFile(), &c.checkKeys)); err != nil {
			return nil, fmt.Errorf("cannot read %q: %w; remove its folder to give that execution up", c.file(), err)
		}
		claims = append(claims, c)
	}
	return claims, nil
}

func (c *claim) key() string              { return filepath.Base(c.path) }
func (c *claim) file() string             { return filepath.Join(c.path, "execution.json") }
func (c *claim) outboxDir() string        { return filepath.Join(c.path, "outbox") }
func (c *claim) attemptsFile() string     { return filepath.Join(c.path, "attempts.json") }
func (c *claim) adoptedUsageFile() string { return filepath.Join(c.path, "owed.json") }
func (c *claim) checkKeysFile() string    { return c.path + ".keys" }
func (c *claim) patchDir() string         { return filepath.Join(c.path, "patches") }

// Update makes a change under the claim's lock, and saves the claim.
func (c *claim) Update(change func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	return statefile.FolderError(statefile.Write(c.file(), c))
}

// saveCheckKey must come before the attempt is added to the claim.
func (c *claim) saveCheckKey(executionID, key string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.checkKeys == nil {
		c.checkKeys = map[string]string{}
	}
	c.checkKeys[executionID] = key
	return statefile.FolderError(statefile.Write(c.checkKeysFile(), c.checkKeys))
}

// WithLock runs a function under the claim's lock, and saves nothing.
func (c *claim) WithLock(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// remove renames the folder before it deletes it. A claim that had lost only its execution.json would look unanswered.
func (c *claim) remove() error {
	trash := filepath.Join(c.path, "..", "..", "trash-"+c.key())
	if err := os.Rename(c.path, trash); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(c.checkKeysFile()), os.RemoveAll(trash))
}
