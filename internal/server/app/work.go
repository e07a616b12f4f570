package app

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/worker"
)

// chore is work that comes round by itself. It is a job, so that one worker does it for all.
type chore struct {
	kind  job.Kind
	every time.Duration
	do    func(context.Context) error
}

func (a *App) chores() []chore {
	return []chore{
		{"tidy", time.Hour, a.tidy},
		{"compact", time.Minute, a.tasks.Compact},
	}
}

// Work runs jobs until ctx ends, and then waits for those under way.
func (a *App) Work(ctx context.Context) error {
	if err := a.requireServices(); err != nil {
		return err
	}
	handlers := a.tasks.Handlers()
	for _, c := range a.chores() {
		// Soon, not in an hour, or a server that restarts often would never do it.
		if err := a.setChore(ctx, c.kind, time.Minute); err != nil && ctx.Err() == nil {
			return err
		}
		handlers[c.kind] = a.handlerOf(c)
	}
	outgoing := a.calls.Handlers()
	maps.Copy(outgoing, a.webhooks.Handlers())
	return worker.Run(ctx, worker.Config{
		Outbox: a.jobs, Handlers: handlers, Outgoing: outgoing, Redis: new(*a.redis), Queue: a.name, Bus: a.bus,
		Log: a.config.Log, Observe: a.metrics.Job,
	})
}

// handlerOf sets the chore's next run first, so that a long one is not handed over again meanwhile.
func (a *App) handlerOf(c chore) job.Handler {
	return func(ctx context.Context, _ id.ID) error {
		if err := a.setChore(ctx, c.kind, c.every); err != nil {
			return err
		}
		return c.do(ctx)
	}
}

func (a *App) setChore(ctx context.Context, kind job.Kind, wait time.Duration) error {
	return a.db.Transact(ctx, func(tx *db.Tx) error {
		a.jobs.Set(tx, job.Job{Kind: kind, DueAt: tx.Now.Add(wait)})
		return nil
	})
}

// tidy deletes what is past its life.
func (a *App) tidy(ctx context.Context) error {
	return errors.Join(
		a.events.Prune(ctx, a.db.Now().Add(-a.config.EventRetention)),
		a.tasks.ForgetOldKeys(ctx),
		a.Accounts.ForgetExpired(ctx))
}
