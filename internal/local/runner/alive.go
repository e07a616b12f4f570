package runner

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/agent"
)

// An agent's processes end with their runner. So that the next runner knows when that was, the runner keeps touching
// a file while an agent runs. A change made later than aliveMargin after the last touch is not the agent's, and the
// author of one within that margin is unknown.
const (
	aliveInterval = 50 * time.Millisecond
	aliveMargin   = 300 * time.Millisecond
	// fileClockLag is how far the clock that stamps files may be behind the one that stamps the touch.
	fileClockLag = 20 * time.Millisecond
)

func (c *claim) aliveFile() string { return filepath.Join(c.path, "alive") }

// stayAlive touches the file until ctx ends.
func (e *execution) stayAlive(ctx context.Context) {
	if err := os.WriteFile(e.aliveFile(), nil, atomicfile.Private); err != nil {
		e.log.Warn("cannot note that the runner is alive", "reason", err)
		return
	}
	for ctx.Err() == nil {
		await(ctx, nil, aliveInterval)
		_ = os.Chtimes(e.aliveFile(), time.Time{}, time.Now())
	}
}

// excludeDowntime keeps what was written after the last runner died out of the prompt that it left open.
func (r *recorder) excludeDowntime() {
	_, outlivesRunner := r.cfg.Driver.(agent.Remote)
	if info, err := os.Stat(r.aliveFile()); err == nil && !outlivesRunner {
		r.excludeAfter(info.ModTime())
	}
}
