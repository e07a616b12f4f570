// Package botcall calls webhook bots.
//
// A call is a row, written with the change that it tells of. One execution's calls are made one at a time and in
// order, so a stop cannot overtake the start that it is meant to undo. Nor can a session's next start overtake a stop.
package botcall

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// callJob makes an execution's next call. It is stored, so the name never changes.
const callJob job.Kind = "call-bot"

// Verb is what a call asks of a bot, and the last part of its URL.
type Verb string

// The verbs.
const (
	Execute Verb = "execute"
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Message Verb = "message"
	Answer  Verb = "answer"
	Stop    Verb = "stop"
)

// Call is one thing that a bot is yet to be told.
type Call struct {
	bun.BaseModel `bun:"table:bot_calls"`

	WorkspaceID, BotID, TaskID, SessionID id.ID
	ExecutionID                           id.ID `bun:",pk"`
	Position                              int64 `bun:",pk,nullzero"`
	Verb                                  Verb
	// AboutID is the message or the question.
	AboutID id.ID `bun:",nullzero"`
	safehttp.Attempts
}

// Add puts calls behind those that their executions have. They are made if and only if tx commits.
func Add(ctx context.Context, tx *db.Tx, jobs *job.Outbox, calls ...Call) error {
	if len(calls) == 0 {
		return nil
	}
	executionIDs := make([]id.ID, len(calls))
	for i, call := range calls {
		executionIDs[i] = call.ExecutionID
	}
	if err := lock(ctx, tx, executionIDs...); err != nil {
		return err
	}
	if _, err := tx.NewInsert().Model(&calls).Returning("NULL").Exec(ctx); err != nil {
		return err
	}
	return lookNow(ctx, tx, jobs, executionIDs...)
}

// Wake has an execution's calls looked at again, since the first may have become needless.
func Wake(ctx context.Context, tx *db.Tx, jobs *job.Outbox, executionID id.ID) error {
	if err := lock(ctx, tx, executionID); err != nil {
		return err
	}
	return lookNow(ctx, tx, jobs, executionID)
}

// Hasten ends the waits of a bot's calls that have failed. It waits for no lock, so its caller may hold the bot's.
func Hasten(ctx context.Context, tx *db.Tx, jobs *job.Outbox, botID id.ID) error {
	var executionIDs []id.ID
	err := tx.NewRaw(`
		UPDATE bot_calls SET not_before = NULL WHERE (execution_id, position) IN (
			SELECT execution_id, position FROM bot_calls WHERE bot_id = ? AND NOT posting AND not_before > ? FOR UPDATE SKIP LOCKED)
		RETURNING execution_id`, botID, tx.Now).Scan(ctx, &executionIDs)
	if err != nil {
		return err
	}
	return lookNow(ctx, tx, jobs, executionIDs...)
}

// lock keeps a worker that has not seen the transaction's change from putting off the job that it sets.
func lock(ctx context.Context, tx *db.Tx, executionIDs ...id.ID) error {
	_, err := tx.ExecContext(ctx, "SELECT FROM bot_calls WHERE execution_id IN (?) ORDER BY position FOR UPDATE", bun.List(executionIDs))
	return err
}

func lookNow(ctx context.Context, tx *db.Tx, jobs *job.Outbox, executionIDs ...id.ID) error {
	var due []job.Job
	for _, executionID := range slices.Sorted(slices.Values(executionIDs)) { // the order of their locks
		due = append(due, job.Job{Kind: callJob, Subject: executionID, DueAt: tx.Now})
	}
	return jobs.Set(ctx, tx, due...)
}

// Unanswered returns what a call with a verb is about, if that has been sent to an execution's bot and has no final answer yet.
// If there is none, none is sent before tx has ended.
func Unanswered(ctx context.Context, tx *db.Tx, executionID id.ID, verb Verb) (aboutID id.ID, err error) {
	call, err := db.One[Call](ctx, callsOf(tx, executionID).For("UPDATE"))
	if call == nil || call.Verb != verb || call.Tries == 0 {
		return "", err
	}
	return call.AboutID, nil
}

// RetryNow ends the wait of an execution's call that has failed.
func RetryNow(ctx context.Context, tx *db.Tx, jobs *job.Outbox, executionID id.ID) error {
	if _, err := tx.ExecContext(ctx, "UPDATE bot_calls SET not_before = NULL WHERE execution_id = ? AND tries > 0 AND NOT posting", executionID); err != nil {
		return err
	}
	return lookNow(ctx, tx, jobs, executionID)
}

// Drop removes a call that has had its final answer, and has the execution's next call made.
func Drop(ctx context.Context, tx *db.Tx, jobs *job.Outbox, call Call) error {
	if _, err := tx.NewDelete().Model(&call).WherePK().Exec(ctx); err != nil {
		return err
	}
	return lookNow(ctx, tx, jobs, call.ExecutionID)
}

func callsOf(conn bun.IDB, executionID id.ID) *bun.SelectQuery {
	return conn.NewSelect().Model((*Call)(nil)).Where("execution_id = ?", executionID).Order("position")
}
