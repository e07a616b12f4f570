// Package job is the outbox of work that must happen later.
//
// A job is a row, written in the transaction that calls for it. The relay hands due
// rows to Asynq, and a worker clears a row when its handler has succeeded. A row that
// stays is handed over again, so losing Redis or a worker only delays it. For the same
// reason, marking and clearing a row do not wait for the disk.
package job

import (
	"context"
	"slices"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
)

// added is sent when a job is written that is due before the relay would next look.
const added wake.Topic = "jobs"

// Kind names a job's handler.
type Kind string

// Handler does a job. It may run late, twice, or twice at once, so it acts on the state that it reads.
type Handler func(ctx context.Context, subject id.ID) error

// Job is one thing to do to one subject. A subject has at most one job of each kind.
type Job struct {
	Kind    Kind
	Subject id.ID
	DueAt   time.Time
	// Generation is new each time the job is set, so that finishing an old one cannot clear its successor.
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

// Set writes jobs, each in place of any that has its kind and subject.
func (o *Outbox) Set(ctx context.Context, tx *db.Tx, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	var (
		rows []Job
		soon bool
		seen = map[Job]bool{}
	)
	for _, j := range slices.Backward(jobs) { // one statement cannot write a row twice
		if key := (Job{Kind: j.Kind, Subject: j.Subject}); !seen[key] {
			seen[key] = true
			rows = append(rows, Job{Kind: j.Kind, Subject: j.Subject, DueAt: j.DueAt, HandOverAt: j.DueAt})
			soon = soon || j.DueAt.Before(tx.Now.Add(2*lookEvery))
		}
	}
	slices.Reverse(rows)
	if soon {
		tx.AfterCommit(func() { o.bus.Notify(added, "") })
	}
	_, err := tx.NewInsert().Model(&rows).Returning("NULL").On("CONFLICT (subject, kind) DO UPDATE").
		Set("due_at = EXCLUDED.due_at, hand_over_at = EXCLUDED.hand_over_at, generation = EXCLUDED.generation").Exec(db.Later(ctx))
	return err
}

// Cancel removes the jobs with these kinds and subjects, where they exist.
func (o *Outbox) Cancel(ctx context.Context, tx *db.Tx, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	keys := make([]any, len(jobs))
	for i, j := range jobs {
		keys[i] = bun.SafeQuery("(?, ?)", j.Subject, j.Kind)
	}
	_, err := tx.ExecContext(db.Later(ctx), "DELETE FROM jobs WHERE (subject, kind) IN (?)", bun.List(keys))
	return err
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
	_, err := o.db.ExecContext(db.Often(ctx), "DELETE FROM jobs WHERE subject = ? AND kind = ? AND generation = ? AND "+db.Unflushed,
		j.Subject, j.Kind, j.Generation)
	return err
}

// Postpone puts off a job's next hand-over, unless the job has been set again since.
func (o *Outbox) Postpone(ctx context.Context, j Job, wait time.Duration) error {
	_, err := o.db.ExecContext(ctx, "UPDATE jobs SET hand_over_at = ? WHERE subject = ? AND kind = ? AND generation = ?",
		o.db.Now().Add(wait), j.Subject, j.Kind, j.Generation)
	return err
}
