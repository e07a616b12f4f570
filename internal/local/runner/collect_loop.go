package runner

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
)

const (
	collectInterval = time.Hour
	// requestInterval is how often the runner looks for a request from "errand gc".
	requestInterval = time.Second
)

// collectInBackground frees disk space: after the runner's first announcement, when a task or a session is deleted or a review ends, every hour,
// and when "errand gc" asks. announced gives the runner's id.
func (r *Runner) collectInBackground(ctx context.Context, announced <-chan string) {
	requests := time.NewTicker(requestInterval)
	defer requests.Stop()

	var runnerID string
	var due time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-requests.C:
			r.folder.answerRequests(func(keep Retention) []string { return r.newCollector(runnerID, keep).collectAll(ctx) })
			continue
		case <-r.wakeUps.deleted:
			due = time.Time{}
		case id := <-announced:
			if id != runnerID {
				runnerID = id
				if err := atomicfile.Replace(r.folder.idFile(), []byte(id), atomicfile.Private); err != nil {
					r.cfg.Log.Warn("cannot save the runner's id", "reason", err)
				}
			}
		}
		if runnerID == "" || time.Now().Before(due) {
			continue
		}
		c := r.newCollector(runnerID, DefaultRetention)
		c.collect(ctx)
		for _, note := range c.notes {
			if ctx.Err() == nil && !c.postponed {
				r.cfg.Log.Warn("some disk space is not freed", "reason", note)
			}
		}
		if !c.postponed { // Otherwise it runs again after the next heartbeat.
			due = time.Now().Add(collectInterval)
		}
	}
}

func (r *Runner) newCollector(runnerID string, keep Retention) *collector {
	c := &collector{folder: r.folder, shadows: r.shadows, sessionLocks: r.sessionLocks, keep: keep}
	if runnerID != "" {
		c.api, c.runnerID = r.bot.WithRetry(0, nil), runnerID
	}
	for _, project := range r.cfg.Projects {
		if dir, err := realDir(project.Dir); err == nil {
			c.projects = append(c.projects, dir)
		}
	}
	return c
}
