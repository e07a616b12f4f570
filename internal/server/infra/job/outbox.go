// Package job is a transactional outbox for work that must happen later.
//
// A job is a row, written in the transaction that requires it. The relay hands due rows over to Asynq, and a worker
// deletes a row when its handler has succeeded. A row that remains is handed over again, so losing Redis or a worker
// only delays the job. For the same reason, marking and deleting a row commit asynchronously.
package job

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
)

// added is the topic that is notified when a job is written that is due before the relay's next poll.
const added wake.Topic = "jobs"

// Kind names a job's handler.
type Kind string

// Handler does a job. It may run late, twice, or twice concurrently, so it must act on the state that it reads.
type Handler func(ctx context.Context, subject id.ID) error

// Job is one thing to do to one subject. A subject has at most one job of each kind.
type Job struct {
	Kind    Kind
	Subject id.ID
	DueAt   time.Time
	// Generation changes each time the job is set, so that finishing an earlier run cannot clear the new job.
	Generation int64 `bun:",nullzero"`
	HandOverAt time.Time
}

// Outbox writes and clears jobs.
type Outbox struct {
	db  *db.DB
	bus *wake.Bus
}

// NewOutbox returns the outbox in a database.
func NewOutbox(database *db.DB, bus *wake.Bus) *Outbox {
	return &Outbox{db: database, bus: bus}
}

// Set writes jobs. Each replaces any job with the same kind and subject.
func (o *Outbox) Set(tx *db.Tx, jobs ...Job) {
	soon := false
	for _, j := range jobs {
		tx.Queue(db.SQL(`INSERT INTO jobs (subject, kind, due_at, hand_over_at) VALUES ($1, $2, $3, $3) ON CONFLICT (subject, kind)
			DO UPDATE SET due_at = EXCLUDED.due_at, hand_over_at = EXCLUDED.hand_over_at, generation = EXCLUDED.generation`,
			j.Subject, string(j.Kind), j.DueAt))
		soon = soon || j.DueAt.Before(tx.Now.Add(2*pollInterval))
	}
	if soon {
		tx.AfterCommit(func() { o.bus.Notify(added, "") })
	}
}

// Cancel removes the jobs with these kinds and subjects, where they exist.
func (o *Outbox) Cancel(tx *db.Tx, jobs ...Job) {
	for _, j := range jobs {
		tx.Queue(db.SQL("DELETE FROM jobs WHERE kind = $1 AND subject = $2", string(j.Kind), j.Subject))
	}
}

// IsDue reports whether a job is due by this process's clock, which may be behind that of the relay that handed it over.
func (o *Outbox) IsDue(j Job) bool { return !o.db.Now().Before(j.DueAt) }

// Do runs a job that the relay handed over, and clears its row if that succeeds.
func (o *Outbox) Do(ctx context.Context, j Job, handle Handler) error {
	if !o.IsDue(j) {
		return nil // the handler would find nothing due, and clearing the row would lose the job
	}
	if err := handle(ctx, j.Subject); err != nil {
		return err
	}
	return o.db.Send(ctx, db.SQL("DELETE FROM jobs WHERE subject = $1 AND kind = $2 AND generation = $3 AND "+db.Unflushed,
		j.Subject, string(j.Kind), j.Generation))
}

// Postpone delays a job's next hand-over, unless the job has been set again since.
func (o *Outbox) Postpone(ctx context.Context, j Job, wait time.Duration) error {
	_, err := o.db.ExecContext(ctx, "UPDATE jobs SET hand_over_at = ? WHERE subject = ? AND kind = ? AND generation = ?",
		o.db.Now().Add(wait), j.Subject, j.Kind, j.Generation)
	return err
}
