package runner

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// An agent's processes end with their runner. The runner keeps touching a file while an agent runs, so that after a kill
// the next runner knows roughly when that was.
const (
	heartbeatInterval = 50 * time.Millisecond
	// heartbeatMargin is how long after the last touch an agent may still have written.
	heartbeatMargin = 300 * time.Millisecond
	// fileClockLag is how far the clock that stamps files may be behind the one that stamps the touch.
	fileClockLag = 20 * time.Millisecond
)

func (c *claim) heartbeatFile() string { return filepath.Join(c.path, "alive") }

// heartbeat touches the file until ctx ends.
func (c *claim) heartbeat(ctx context.Context) error {
	if err := os.WriteFile(c.heartbeatFile(), nil, atomicfile.Private); err != nil {
		return err
	}
	for ctx.Err() == nil {
		wait.Sleep(ctx, heartbeatInterval)
		_ = os.Chtimes(c.heartbeatFile(), time.Time{}, time.Now())
	}
	return nil
}

// timeOfDeath returns the times between which a dead runner's agent ended. ok is false if no agent was started.
func (c *claim) timeOfDeath() (earliest, latest time.Time, ok bool) {
	info, err := os.Stat(c.heartbeatFile())
	if err != nil {
		return earliest, latest, false
	}
	return info.ModTime().Add(-fileClockLag), info.ModTime().Add(heartbeatMargin), true
}
