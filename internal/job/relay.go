package job

import (
	"context"
	"database/sql"
	"log/slog"
	"slices"
	"time"

	"github.com/errand/errand/internal/wake"
)

const (
	// HandOverAgainAfter is how long a job may stay uncleared before it is taken for lost.
	HandOverAgainAfter = 5 * time.Second

	lookEvery  = time.Second // bounds what a lost wake can cost
	relayBatch = 50
)

// Relay passes each job to enqueue when it is due, and again for as long as
// its row stays, until ctx ends. Any number of relays may run at once.
// While enqueue blocks, the other due jobs wait in PostgreSQL, where waiting costs nothing.
func (o *Outbox) Relay(ctx context.Context, enqueue func(context.Context, []Job) error, log *slog.Logger) {
	woken := wake.NewSignal()
	o.bus.Listen(added, func(string) { woken.Send() })
	look := time.NewTicker(lookEvery)
	defer look.Stop()

	for ctx.Err() == nil {
		wait, err := o.handOver(ctx, enqueue)
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "cannot hand jobs to the workers; they wait in PostgreSQL", "error", err)
		}
		due := o.db.Clock.NewTimer(wait)
		select {
		case <-ctx.Done():
		case <-woken:
		case <-look.C:
		case <-due.Chan():
		}
		due.Stop()
	}
}

// handOver enqueues a batch of due jobs, and returns how long the next one can wait.
func (o *Outbox) handOver(ctx context.Context, enqueue func(context.Context, []Job) error) (time.Duration, error) {
	var next sql.NullTime
	if err := o.db.NewRaw("SELECT min(hand_over_at) FROM jobs").Scan(ctx, &next); err != nil || !next.Valid {
		return lookEvery, err
	}
	now := o.db.Now()
	if next.Time.After(now) {
		return next.Time.Sub(now), nil
	}

	var jobs []Job
	err := o.db.NewRaw(`
		UPDATE jobs SET hand_over_at = ?
		WHERE (subject, kind) IN (
			SELECT subject, kind FROM jobs WHERE hand_over_at <= ? ORDER BY hand_over_at LIMIT ? FOR UPDATE SKIP LOCKED)
		RETURNING *`, now.Add(HandOverAgainAfter), now, relayBatch).Scan(ctx, &jobs)
	if err != nil {
		return lookEvery, err
	}
	if len(jobs) == 0 {
		return 10 * time.Millisecond, nil // another transaction holds them
	}
	slices.SortFunc(jobs, func(a, b Job) int { return a.DueAt.Compare(b.DueAt) })
	if err := enqueue(ctx, jobs); err != nil {
		return lookEvery, err
	}
	return 0, nil
}

// Backlog counts the jobs that are due and not done, and says how long ago the oldest of them fell due. Those under
// way count. One that is waiting out a failure counts only in the last HandOverAgainAfter of its wait, when its row
// looks like that of a job which has been handed over.
func (o *Outbox) Backlog(ctx context.Context) (due int64, oldest time.Duration, err error) {
	var since sql.NullTime
	now := o.db.Now()
	err = o.db.NewRaw("SELECT count(*), min(due_at) FROM jobs WHERE hand_over_at <= ? AND due_at <= ?",
		now.Add(HandOverAgainAfter), now).Scan(ctx, &due, &since)
	if since.Valid {
		oldest = now.Sub(since.Time)
	}
	return due, oldest, err
}
