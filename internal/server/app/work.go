package app

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/worker"
)

// periodicJob is maintenance that repeats at an interval. It goes through the outbox, so that one worker runs it for
// the whole installation.
type periodicJob struct {
	kind  job.Kind
	every time.Duration
	do    func(context.Context) error
}

func (a *App) periodicJobs() []periodicJob {
	return []periodicJob{
		{"tidy", time.Hour, a.deleteExpired},
		{"compact", time.Minute, a.tasks.Compact},
	}
}

// Work runs jobs until ctx ends, and then waits for those in progress.
func (a *App) Work(ctx context.Context) error {
	if err := a.requireServices(); err != nil {
		return err
	}
	handlers := a.tasks.Handlers()
	for _, c := range a.periodicJobs() {
		// Run it soon, not after its interval, or a server that restarts often would never run it.
		if err := a.schedulePeriodicJob(ctx, c.kind, time.Minute); err != nil && ctx.Err() == nil {
			return err
		}
		handlers[c.kind] = a.handlerOf(c)
	}
	var listening sync.WaitGroup
	defer listening.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	listening.Go(func() { a.webhooks.ListenForAnswers(ctx) })

	outgoing := a.calls.Handlers()
	maps.Copy(outgoing, a.webhooks.Handlers())
	return worker.Run(ctx, worker.Config{
		Outbox: a.jobs, Handlers: handlers, Outgoing: outgoing, Redis: new(*a.redis), Queue: a.name, Bus: a.bus,
		Log: a.config.Log, Observe: a.metrics.Job,
	})
}

// handlerOf returns a periodic job's handler. It schedules the next run first, so that a long run is not enqueued again
// meanwhile.
func (a *App) handlerOf(c periodicJob) job.Handler {
	return func(ctx context.Context, _ id.ID) error {
		if err := a.schedulePeriodicJob(ctx, c.kind, c.every); err != nil {
			return err
		}
		return c.do(ctx)
	}
}

func (a *App) schedulePeriodicJob(ctx context.Context, kind job.Kind, wait time.Duration) error {
	return a.db.Transact(ctx, func(tx *db.Tx) error {
		a.jobs.Set(tx, job.Job{Kind: kind, DueAt: tx.Now.Add(wait)})
		return nil
	})
}

// deleteExpired deletes old events and idempotency keys, and expired sign-ins and links.
func (a *App) deleteExpired(ctx context.Context) error {
	return errors.Join(
		a.events.Prune(ctx, a.db.Now().Add(-a.config.EventRetention)),
		a.tasks.ForgetOldUsage(ctx),
		a.tasks.ForgetOldKeys(ctx),
		a.tasks.ForgetFileRequests(ctx),
		a.Accounts.ForgetExpired(ctx))
}
