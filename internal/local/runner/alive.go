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
	aliveInterval = 50 * time.Millisecond
	// aliveMargin is how long after the last touch an agent may still have written.
	aliveMargin = 300 * time.Millisecond
	// fileClockLag is how far the clock that stamps files may be behind the one that stamps the touch.
	fileClockLag = 20 * time.Millisecond
)

func (c *claim) aliveFile() string { return filepath.Join(c.path, "alive") }

// keepAliveFile touches the file until ctx ends.
func (c *claim) keepAliveFile(ctx context.Context) error {
	if err := os.WriteFile(c.aliveFile(), nil, atomicfile.Private); err != nil {
		return err
	}
	for ctx.Err() == nil {
		wait.Sleep(ctx, aliveInterval)
		_ = os.Chtimes(c.aliveFile(), time.Time{}, time.Now())
	}
	return nil
}

// timeOfDeath returns the times between which a dead runner's agent ended. ok is false if no agent was started.
func (c *claim) timeOfDeath() (earliest, latest time.Time, ok bool) {
	info, err := os.Stat(c.aliveFile())
	if err != nil {
		return earliest, latest, false
	}
	return info.ModTime().Add(-fileClockLag), info.ModTime().Add(aliveMargin), true
}
