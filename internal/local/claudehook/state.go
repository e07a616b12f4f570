package claudehook

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/base/atomicfile"
)

// folder is the hook's part of the data folder.
const folder = "hook"

// state is what the hook remembers of one conversation between events.
type state struct {
	SessionID string
	// First is the session's earliest snapshot.
	First snapshot
	// Turn is the current or latest turn. It is nil if the server did not record that turn.
	Turn *turn
	// Behind is an earlier turn that could not be reported because the server was unreachable.
	Behind *turn
	// Ending is an end call that the server has not confirmed. Until it has, no prompt is recorded and the session is
	// not released, since either would put a finished pretask back in the queue.
	Ending *ending
	// Blocks is how many times in a row a Stop hook has made the agent continue. LastStop is when the agent last stopped.
	Blocks   int
	LastStop time.Time

	path string
	lock *flock.Flock
}

// turn is one prompt: typed by the person, or a pretask that a Stop hook handed over.
type turn struct {
	SubtaskID string
	Index     int
	Prompt    string
	// Handover is set from the Stop that gives the agent this prompt until the Stop that ends it.
	Handover *handover
	// Began is before all of the turn's transcript rows. Ended is after them, or zero.
	Began, Ended time.Time
	From         snapshot
	Reported     bool
}

// handover is the Stop that gave the agent a pretask.
type handover struct {
	// LastText is the agent's reply in that Stop event.
	LastText string
}

// ending is the call that ends a turn on the server.
type ending struct {
	SubtaskID, Key string
	OfPretask      bool
}

// openState locks and reads a conversation's state. It waits for any other hook of the same conversation.
func openState(ctx context.Context, cfg Config, conversation string) (*state, error) {
	s := &state{path: filepath.Join(cfg.DataDir, folder, "sessions", digest(cfg.Server+" "+conversation)+".json")}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	var err error
	if s.lock, err = lock(ctx, s.path+".lock"); err != nil {
		return nil, err
	}
	// If the state is lost, the next prompt starts with an empty one. The only effect is a shorter full diff.
	if data, err := os.ReadFile(s.path); err == nil && json.Unmarshal(data, s) != nil {
		s = &state{path: s.path, lock: s.lock}
	}
	return s, nil
}

func (s *state) save() error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return atomicfile.Write(s.path, data, atomicfile.Private)
}

func (s *state) close() { _ = s.lock.Close() }

func lock(ctx context.Context, path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	l := flock.New(path)
	if _, err := l.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another terminal's hook: %w", err)
	}
	return l, nil
}

// digest turns any text into a file name.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}
