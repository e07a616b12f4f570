// Package job is a transactional outbox for work that must happen later.
//
// A job is a row, written in the transaction that requires it. The relay hands due rows over to Asynq, and a worker
// deletes a row when its handler has succeeded. A row that remains is handed over again, so losing Redis or a worker
// only delays the job. For the same reason, marking and deleting a row commit asynchronously.
//
// A job reaches Asynq in one of three ways. One that is due when it is written goes straight to this process's relay.
// Others are found by polling. If more are due than one poll takes, most move to the backlog, which has workers of its own.
package job

import (
	"context"
	"sync/atomic"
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
	// WorkspaceID is whose turn the job takes in the backlog. Jobs without one share a turn for each kind.
	WorkspaceID id.ID `json:"-"`
	// Generation changes each time the job is set, so that finishing an earlier run cannot clear the new job.
	Generation int64 `bun:",nullzero"`
	HandOverAt time.Time
}

// Outbox writes and clears jobs.
type Outbox struct {
	db  *db.DB
	bus *wake.Bus
	// direct carries committed jobs that are already marked as handed over to this process's relay, if isRelaying.
	direct     chan *Job
	isRelaying atomic.Bool
}

// NewOutbox returns the outbox in a database.
func NewOutbox(database *db.DB, bus *wake.Bus) *Outbox {
	return &Outbox{db: database, bus: bus, direct: make(chan *Job, 8*relayBatch)}
}

// Set writes jobs. Each replaces any job with the same kind and subject.
func (o *Outbox) Set(tx *db.Tx, jobs ...Job) {
	hasRoom := o.isRelaying.Load() && len(jobs) <= fairShare && len(o.direct) < relayBatch
	soon := false
	for _, j := range jobs {
		if j.HandOverAt = j.DueAt; hasRoom && !j.DueAt.After(tx.Now) {
			j.HandOverAt = nextHandOver(tx.Now)
			tx.AfterCommit(func() { o.passToRelay(&j) })
		}
		tx.Queue(db.SQL(`INSERT INTO jobs (subject, kind, due_at, hand_over_at, workspace_id) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (subject, kind)
			DO UPDATE SET due_at = EXCLUDED.due_at, hand_over_at = EXCLUDED.hand_over_at, generation = EXCLUDED.generation,
				workspace_id = EXCLUDED.workspace_id, turn = NULL
			RETURNING generation`, j.Subject, string(j.Kind), j.DueAt, j.HandOverAt, j.WorkspaceID).Scan(&j.Generation))
		soon = soon || j.HandOverAt.Before(tx.Now.Add(2*pollInterval))
	}
	if soon {
		tx.AfterCommit(func() { o.bus.Notify(added, "") })
	}
}

func (o *Outbox) passToRelay(j *Job) {
	select {
	case o.direct <- j:
	default: // It is handed over again, like any job that was lost.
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
	_, err := o.db.ExecContext(ctx, "UPDATE jobs SET hand_over_at = ?, turn = NULL WHERE subject = ? AND kind = ? AND generation = ?",
		o.db.Now().Add(wait), j.Subject, j.Kind, j.Generation)
	return err
}
