// Package push calls webhook bots.
//
// A call is a row, written with the change that it tells of. One execution's calls are made one at a time and in
// order, so a stop cannot overtake the start that it is meant to undo.
package push

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/outbound"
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
	outbound.Attempts
}

// Add puts calls behind those that their executions have. They are made if and only if tx commits.
func Add(ctx context.Context, tx *db.Tx, jobs *job.Outbox, calls ...Call) error {
	if len(calls) == 0 {
		return nil
	}
	due, executionIDs := make([]job.Job, len(calls)), make([]id.ID, len(calls))
	for i, call := range calls {
		due[i], executionIDs[i] = job.Job{Kind: callJob, Subject: call.ExecutionID, DueAt: tx.Now}, call.ExecutionID
	}
	// Without the lock, a worker that had not seen these calls could put their job off.
	if _, err := tx.ExecContext(ctx, "SELECT FROM bot_calls WHERE execution_id IN (?) ORDER BY position FOR UPDATE", bun.List(executionIDs)); err != nil {
		return err
	}
	if _, err := tx.NewInsert().Model(&calls).Returning("NULL").Exec(ctx); err != nil {
		return err
	}
	return jobs.Set(ctx, tx, due...)
}

// UnderWay reports whether a call with a verb has been sent to an execution's bot, and its answer is not yet recorded.
func UnderWay(ctx context.Context, tx *db.Tx, executionID id.ID, verb Verb) (bool, error) {
	call, err := db.One[Call](ctx, callsOf(tx, executionID))
	return call != nil && call.Verb == verb && call.UnderWay(tx.Now), err
}

func callsOf(conn bun.IDB, executionID id.ID) *bun.SelectQuery {
	return conn.NewSelect().Model((*Call)(nil)).Where("execution_id = ?", executionID).Order("position")
}
