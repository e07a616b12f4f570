package job

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"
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

// nextHandOver returns when a job that is handed over now is assumed to be lost.
func nextHandOver(now time.Time) time.Time { return now.Add(HandOverAgainAfter) }

// Enqueue passes jobs to the workers, and returns once they have room for more.
type Enqueue func(context.Context, []Job) error

// Relay passes each job to enqueue or enqueueBacklog when it is due, and again for as long as its row remains, until ctx ends.
// Any number of processes may relay at once. While a queue is full, its other jobs wait in PostgreSQL, where waiting costs nothing.
func (o *Outbox) Relay(ctx context.Context, enqueue, enqueueBacklog Enqueue, log *slog.Logger) {
	r := relay{Outbox: o, enqueue: enqueue, enqueueBacklog: enqueueBacklog, hasBacklog: wake.NewSignal(), log: log}
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { r.relayDirect(ctx) })
	loops.Go(func() { r.relayBacklog(ctx) })
	r.relayDue(ctx)
}

// relay is one process's loops, one for each way in which a job reaches Asynq.
type relay struct {
	*Outbox
	enqueue, enqueueBacklog Enqueue
	hasBacklog              wake.Signal
	log                     *slog.Logger
}

func (r relay) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.log.WarnContext(ctx, "cannot hand jobs to the workers; they wait in PostgreSQL", "error", err)
	}
}

func (r relay) relayDirect(ctx context.Context) {
	r.isRelaying.Store(true)
	defer r.isRelaying.Store(false)
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-r.direct:
			jobs := []Job{*first}
			for range min(len(r.direct), relayBatch-1) {
				jobs = append(jobs, *<-r.direct)
			}
			r.warn(ctx, r.enqueue(ctx, jobs))
		}
	}
}

func (r relay) relayDue(ctx context.Context) {
	woken := wake.NewSignal()
	r.bus.Listen(added, func(string) { woken.Send() })
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()

	for expected := true; ctx.Err() == nil; {
		wait, err := r.poll(ctx, expected)
		r.warn(ctx, err)
		due := r.db.Clock.NewTimer(wait)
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
func (r relay) poll(ctx context.Context, expected bool) (time.Duration, error) {
	var (
		jobs       []Job
		next       sql.NullTime
		hasBacklog bool
		now        = r.db.Now()
		err        error
	)
	if expected {
		if jobs, err = r.take(ctx, takeDueSQL, now); len(jobs) > 0 {
			err = r.enqueue(ctx, jobs)
		}
	}
	if err == nil {
		err = r.db.Send(ctx, db.SQL(`SELECT (SELECT min(hand_over_at) FROM jobs WHERE turn IS NULL),
			(SELECT min(turn) FROM jobs) IS NOT NULL`).Scan(&next, &hasBacklog))
	}
	if hasBacklog {
		r.hasBacklog.Send()
	}
	switch {
	case err != nil || !next.Valid:
		return pollInterval, err
	case expected && len(jobs) == 0 && !next.Time.After(now):
		return 10 * time.Millisecond, nil // another transaction holds them
	case len(jobs) == relayBatch:
		return 0, r.fillBacklog(ctx, now)
	}
	return next.Time.Sub(r.db.Now()), nil
}

var takeDueSQL = takeSQL("turn IS NULL", "hand_over_at")

// takeSQL marks the first jobs that are due at $2 and meet a condition as handed over until $1.
func takeSQL(condition, order string) string {
	return fmt.Sprintf(`UPDATE jobs SET hand_over_at = $1, turn = NULL
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM jobs WHERE %s AND hand_over_at <= $2 ORDER BY %s LIMIT %d FOR UPDATE SKIP LOCKED))
		AND %s RETURNING kind, subject, due_at, generation, hand_over_at`, condition, order, relayBatch, db.Unflushed)
}

// take marks a batch of jobs as handed over.
func (o *Outbox) take(ctx context.Context, statement string, now time.Time) (jobs []Job, err error) {
	rows, err := db.Query[Job](ctx, o.db, db.SQL(statement, nextHandOver(now), now))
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
	err = o.db.NewRaw("SELECT count(*), min(due_at) FROM jobs WHERE (turn IS NULL AND hand_over_at <= ? OR turn IS NOT NULL) AND due_at <= ?",
		nextHandOver(now), now).Scan(ctx, &due, &since)
	if since.Valid {
		oldest = now.Sub(since.Time)
	}
	return due, oldest, err
}
