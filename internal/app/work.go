package app

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/worker"
)

// tidyJob deletes what is past its life. It is a job, so that one worker does it for all.
const (
	tidyJob   job.Kind = "tidy"
	tidyEvery          = time.Hour
)

// Work runs jobs until ctx ends, and then waits for those under way.
func (a *App) Work(ctx context.Context) error {
	if err := a.requireServices(); err != nil {
		return err
	}
	// Soon, not in an hour, or a server that restarts often would never tidy.
	if err := a.tidyAfter(ctx, time.Minute); err != nil && ctx.Err() == nil {
		return err
	}
	handlers := a.tasks.Handlers()
	handlers[tidyJob] = a.tidy
	outgoing := a.calls.Handlers()
	maps.Copy(outgoing, a.webhooks.Handlers())
	return worker.Run(ctx, worker.Config{
		Outbox: a.jobs, Handlers: handlers, Outgoing: outgoing, Redis: new(*a.redis), Queue: a.name, Bus: a.bus,
		Log: a.config.Log, Observe: a.metrics.Job,
	})
}

// tidy sets its next run first, so that a long one is not handed over again meanwhile.
func (a *App) tidy(ctx context.Context, _ id.ID) error {
	if err := a.tidyAfter(ctx, tidyEvery); err != nil {
		return err
	}
	return errors.Join(
		a.events.Prune(ctx, a.db.Now().Add(-a.config.EventRetention)),
		a.tasks.ForgetOldKeys(ctx),
		a.Accounts.ForgetExpired(ctx))
}

func (a *App) tidyAfter(ctx context.Context, wait time.Duration) error {
	return a.db.Transact(ctx, func(tx *db.Tx) error {
		return a.jobs.Set(ctx, tx, job.Job{Kind: tidyJob, DueAt: tx.Now.Add(wait)})
	})
}
