package query

import (
	"context"
	"encoding/json"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// UnclaimedSQL is the SQL condition for an execution that waits for an agent and not for a backoff or another task.
const UnclaimedSQL = "started_at IS NULL AND completed_at IS NULL AND not_before IS NULL AND awaited IS NULL AND status = 'IN_PROGRESS'"

// Executions returns executions by id.
func (s *Reader) Executions(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Execution, error) {
	return byID[engine.Execution](ctx, s, executionsOf, ids)
}

// ExecutionFilter selects executions. An empty field matches all.
type ExecutionFilter struct {
	BotID, TaskID, SessionID   id.ID
	Project                    string
	Status                     []engine.Status
	CreatedSince, CreatedUntil *time.Time
}

// ListExecutions returns a page of executions, newest first.
func (s *Reader) ListExecutions(ctx context.Context, f ExecutionFilter, r keyset.Request) (*keyset.Page[engine.Execution], error) {
	if err := text.CheckLine("filter.project", f.Project); err != nil {
		return nil, err
	}
	of := where(executionsOf, "bot_id", f.BotID)
	of = where(of, "task_id", f.TaskID)
	of = where(of, "session_id", f.SessionID)
	of = where(of, "project", f.Project)
	of = whereIn(of, "status", f.Status)
	return list[engine.Execution](ctx, s, during(of, "created_at", f.CreatedSince, f.CreatedUntil), keyset.NewestFirst, r)
}

// LatestOfTasks returns each task's latest execution. It does not rely on a task that was read earlier, whose execution
// may have ended since: a poller would then wrongly conclude that the queue is done.
func (s *Reader) LatestOfTasks(ctx context.Context, taskIDs []id.ID) (map[id.ID]*engine.Execution, error) {
	return oneEach(ctx, s, latestOf("tasks", taskIDs), func(e *engine.Execution) id.ID { return e.TaskID })
}

// LatestOfSessions is LatestOfTasks for sessions.
func (s *Reader) LatestOfSessions(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*engine.Execution, error) {
	return oneEach(ctx, s, latestOf("sessions", sessionIDs), func(e *engine.Execution) id.ID { return e.SessionID })
}

func latestOf(table string, ids []id.ID) scope {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		return executionsOf(conn, caller).Where("id IN (SELECT current_execution_id FROM ? WHERE id IN (?))", bun.Ident(table), bun.List(ids))
	}
}

// ExecutionsOfTasks returns a page of each task's executions, newest first.
func (s *Reader) ExecutionsOfTasks(ctx context.Context, taskIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Execution], error) {
	parent := keyset.Parent[engine.Execution]{Column: "task_id", Of: func(e *engine.Execution) id.ID { return e.TaskID }}
	return listEach(ctx, s, executionsOf, parent, taskIDs, keyset.NewestFirst, r)
}

// Prompts returns exactly what each execution's agent is given.
func (s *Reader) Prompts(ctx context.Context, executionIDs []id.ID) (map[id.ID]string, error) {
	return textsOf(ctx, s, executionsOf, "prompt", executionIDs)
}

// RetriesOf returns the attempt after each execution that has one.
func (s *Reader) RetriesOf(ctx context.Context, executionIDs []id.ID) (map[id.ID]*engine.Execution, error) {
	return oneEach(ctx, s, whereIn(executionsOf, "retry_of_id", executionIDs), func(e *engine.Execution) id.ID { return e.RetryOfID })
}

// RevertsOf returns the latest execution that undid each subtask.
func (s *Reader) RevertsOf(ctx context.Context, subtaskIDs []id.ID) (map[id.ID]*engine.Execution, error) {
	return oneEach(ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		return where(whereIn(executionsOf, "reverts_id", subtaskIDs), "status", engine.Completed)(conn, caller).Order("position")
	}, func(e *engine.Execution) id.ID { return e.RevertsID })
}

// Pending returns the executions that are dispatched to the calling bot and wait for a claim, oldest first.
func (s *Reader) Pending(ctx context.Context, limit int) ([]*engine.Execution, error) {
	caller, err := auth.Bot(ctx)
	if err = fault.First(err, keyset.Request{Size: limit}.Check()); err != nil || limit == 0 {
		return nil, err
	}
	caps, err := s.capStatuses(ctx, caller.WorkspaceID, []id.ID{caller.WorkspaceID, caller.ActorID})
	if err != nil || !cappedUntil(caps, caller.WorkspaceID, caller.ActorID).IsZero() {
		return nil, err
	}
	return db.All[engine.Execution](ctx, executionsOf(s.db, caller).Where(UnclaimedSQL).Where("dispatched_at IS NOT NULL AND NOT pushed").
		Where("NOT EXISTS (SELECT FROM bots WHERE id = ? AND held_until > ?)", caller.ActorID, s.db.Now()).Order("position").Limit(int64(limit)))
}

// Underway returns the calling bot's executions that are claimed and unfinished, oldest first.
func (s *Reader) Underway(ctx context.Context) ([]*engine.Execution, error) {
	q, err := s.visible(ctx, executionsOf)
	if err != nil {
		return nil, err
	}
	return db.All[engine.Execution](ctx, q.Where("started_at IS NOT NULL AND completed_at IS NULL").Order("position"))
}

// Steps returns steps by id.
func (s *Reader) Steps(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Step, error) {
	return byID[engine.Step](ctx, s, partsOf[engine.Step], ids)
}

// StepsOf returns each execution's steps, in order.
func (s *Reader) StepsOf(ctx context.Context, executionIDs []id.ID) (map[id.ID][]*engine.Step, error) {
	q, err := s.visible(ctx, partsOf[engine.Step])
	if err != nil {
		return nil, err
	}
	q.Where("execution_id IN (?)", bun.List(executionIDs)).Order("order_index")
	return db.Grouped(ctx, q, func(step *engine.Step) id.ID { return step.ExecutionID })
}

// SecondsWorked returns how long an agent has worked on an execution, or nil if none has claimed it.
func (s *Reader) SecondsWorked(e *engine.Execution) *int {
	if !e.Claimed() {
		return nil
	}
	return new(int(e.TimeWorked(s.db.Now()) / time.Second))
}

// FactsOf reads an event's facts.
func FactsOf(e *eventlog.Event) (facts engine.Facts, err error) {
	err = json.Unmarshal([]byte(e.Data), &facts)
	return facts, err
}

// HasAgentSQL is true of an execution whose prompt goes to an agent, as the engine's kinds have it.
const HasAgentSQL = "reverts_id IS NULL AND NOT checks_only AND trigger <> 'REVIEW' AND (landing IS NULL OR fix_attempt > 0)"
