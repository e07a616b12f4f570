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
