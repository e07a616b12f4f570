// Package botcall calls webhook bots.
//
// A call is a row, written in the same transaction as the change that it reports. One execution's calls are made one at
// a time and in order, so a stop cannot overtake the start that it is meant to undo. Nor can a session's next start
// overtake a stop.
package botcall

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// callJob makes an execution's next call. It is stored, so the name never changes.
const callJob job.Kind = "call-bot"

// Call is a request to a bot that has not been delivered yet.
type Call struct {
	bun.BaseModel `bun:"table:bot_calls"`

	WorkspaceID, BotID, TaskID, SessionID id.ID
	ExecutionID                           id.ID `bun:",pk"`
	Position                              int64 `bun:",pk,nullzero"`
	Verb                                  engine.Verb
	// AboutID is the message or the question that the call is about.
	AboutID id.ID `bun:",nullzero"`
	safehttp.Attempts
}

// Add appends a call to its execution's queue of calls. The call is made if and only if tx commits.
func Add(tx *db.Tx, jobs *job.Outbox, call engine.Call) {
	e := call.Execution
	lock(tx, e.ID)
	tx.Queue(db.Insert(&Call{
		WorkspaceID: e.WorkspaceID, BotID: e.BotID, TaskID: e.TaskID, SessionID: e.SessionID, ExecutionID: e.ID, Verb: call.Verb, AboutID: call.AboutID,
	}))
	scheduleNow(tx, jobs, e.ID)
}

// Recheck makes a worker look at an execution's calls again, because the first may no longer be needed.
func Recheck(tx *db.Tx, jobs *job.Outbox, executionID id.ID) {
	lock(tx, executionID)
	scheduleNow(tx, jobs, executionID)
}

// RetryAllNow ends the backoff of a bot's failed calls. It waits for no lock, so its caller may hold the bot's lock.
func RetryAllNow(ctx context.Context, tx *db.Tx, jobs *job.Outbox, botID id.ID) error {
	var executionIDs []id.ID
	err := tx.NewRaw(`
		UPDATE bot_calls SET not_before = NULL WHERE (execution_id, position) IN (
			SELECT execution_id, position FROM bot_calls WHERE bot_id = ? AND NOT posting AND not_before > ? FOR UPDATE SKIP LOCKED)
		RETURNING execution_id`, botID, tx.Now).Scan(ctx, &executionIDs)
	if err != nil {
		return err
	}
	scheduleNow(tx, jobs, executionIDs...)
	return nil
}

// lock locks an execution's calls, so that a worker that has not seen the transaction's change cannot postpone the job
// that the transaction sets.
func lock(tx *db.Tx, executionID id.ID) {
	tx.Queue(db.SQL("SELECT FROM bot_calls WHERE execution_id = $1 ORDER BY position FOR UPDATE", executionID))
}

func scheduleNow(tx *db.Tx, jobs *job.Outbox, executionIDs ...id.ID) {
	for _, executionID := range slices.Sorted(slices.Values(executionIDs)) { // a fixed order, so that two transactions cannot deadlock
		jobs.Set(tx, job.Job{Kind: callJob, Subject: executionID, DueAt: tx.Now})
	}
}

// RetryNow ends the backoff of an execution's failed call.
func RetryNow(ctx context.Context, tx *db.Tx, jobs *job.Outbox, executionID id.ID) error {
	if _, err := tx.ExecContext(ctx, "UPDATE bot_calls SET not_before = NULL WHERE execution_id = ? AND tries > 0 AND NOT posting", executionID); err != nil {
		return err
	}
	scheduleNow(tx, jobs, executionID)
	return nil
}

// Drop deletes a call that will not be tried again, and schedules the execution's next call.
func Drop(ctx context.Context, tx *db.Tx, jobs *job.Outbox, call Call) error {
	if _, err := tx.NewDelete().Model(&call).WherePK().Exec(ctx); err != nil {
		return err
	}
	scheduleNow(tx, jobs, call.ExecutionID)
	return nil
}

func callsOf(conn bun.IDB, executionID id.ID) *bun.SelectQuery {
	return conn.NewSelect().Model((*Call)(nil)).Where("execution_id = ?", executionID).Order("position")
}
