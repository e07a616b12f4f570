package job

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
)

const (
	// HandOverAgainAfter is how long a job may stay uncleared before it is assumed to be lost.
	HandOverAgainAfter = 5 * time.Second

	pollInterval = time.Second // limits the delay that a lost wake-up causes
	relayBatch   = 50
)

// Relay passes each job to enqueue when it is due, and again for as long as its row remains, until ctx ends. Any number
// of relays may run at once. While enqueue blocks, the other due jobs wait in PostgreSQL, where waiting costs nothing.
func (o *Outbox) Relay(ctx context.Context, enqueue func(context.Context, []Job) error, log *slog.Logger) {
	woken := wake.NewSignal()
	o.bus.Listen(added, func(string) { woken.Send() })
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()

	for expected := true; ctx.Err() == nil; {
		wait, err := o.poll(ctx, expected, enqueue)
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "cannot hand jobs to the workers; they wait in PostgreSQL", "error", err)
		}
		due := o.db.Clock.NewTimer(wait)
		select {
		case <-ctx.Done():
		case <-woken:
			expected = true
		case <-due.Chan():
			expected = true
		case <-poll.C:
			expected = false
		}
		due.Stop()
	}
}

// poll hands over jobs if some are expected to be due, and returns how long to wait before the next poll.
func (o *Outbox) poll(ctx context.Context, expected bool, enqueue func(context.Context, []Job) error) (time.Duration, error) {
	var (
		jobs []Job
		next sql.NullTime
		now  = o.db.Now()
		err  error
	)
	if expected {
		if jobs, err = o.takeDue(ctx, now); len(jobs) > 0 {
			err = enqueue(ctx, jobs)
		}
	}
	if err == nil {
		err = o.db.Send(ctx, db.SQL("SELECT min(hand_over_at) FROM jobs").Scan(&next))
	}
	switch {
	case err != nil || !next.Valid:
		return pollInterval, err
	case expected && len(jobs) == 0 && !next.Time.After(now):
		return 10 * time.Millisecond, nil // another transaction holds them
	}
	return next.Time.Sub(o.db.Now()), nil
}

var takeDueSQL = fmt.Sprintf(`UPDATE jobs SET hand_over_at = $1
	WHERE ctid = ANY (ARRAY(SELECT ctid FROM jobs WHERE hand_over_at <= $2 ORDER BY hand_over_at LIMIT %d FOR UPDATE SKIP LOCKED))
	AND %s RETURNING kind, subject, due_at, generation, hand_over_at`, relayBatch, db.Unflushed)

// takeDue marks a batch of jobs as handed over.
func (o *Outbox) takeDue(ctx context.Context, now time.Time) (jobs []Job, err error) {
	rows, err := db.Query[Job](ctx, o.db, db.SQL(takeDueSQL, now.Add(HandOverAgainAfter), now))
	if err != nil {
		return nil, err
	}
	for _, j := range rows {
		jobs = append(jobs, *j)
	}
	slices.SortFunc(jobs, func(a, b Job) int { return a.DueAt.Compare(b.DueAt) })
	return jobs, nil
}

// Backlog counts the jobs that are due and not done, including running ones, and returns how long ago the oldest became
// due. A job that is backing off after a failure counts only during the last HandOverAgainAfter of its wait, when its
// row looks like that of a job which has been handed over.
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
