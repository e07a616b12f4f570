package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// Trigger is what created an execution.
type Trigger string

// The triggers.
const (
	Manual    Trigger = "MANUAL"
	Scheduled Trigger = "SCHEDULE"
	Retried   Trigger = "RETRY"
	Restarted Trigger = "RESTART"
	Typed     Trigger = "PROMPT"
	Queued    Trigger = "PRETASK"
	Reverting Trigger = "REVERT"
)

// Execution is one prompt, worked on by an agent. The prompt
// itself can be megabytes, so it is read apart, with Prompts.
type Execution struct {
	db.Row
	keyset.Listed
	TaskID            id.ID
	SessionID         id.ID
	BotID             id.ID
	DocumentVersionID id.ID
	Version           int
	Trigger           Trigger
	Attempt           int
	RetryOfID         id.ID `bun:",nullzero"`
	// FirstAttemptID is the same for all the attempts at one prompt.
	FirstAttemptID id.ID
	PretaskID      id.ID `bun:",nullzero"`
	RevertsID      id.ID `bun:",nullzero"`
	Worktree       bool
	// KeepsFolder is whether it follows its session's last prompt at once. No other session's work then comes between.
	KeepsFolder bool
	// Pushed is whether its bot is a webhook bot.
	Pushed         bool
	TimeoutSeconds int
	TokenBudget    int64 `bun:",nullzero"`
	ScheduledFor   *time.Time
	CreatedAt      time.Time

	Status  Status
	Project string `bun:",nullzero"`
	Binding
	// RunnerID has claimed it or, before that, is the only one that may.
	RunnerID id.ID `bun:",nullzero"`
	// SubtaskID is the prompt that its agent got last.
	SubtaskID      id.ID `bun:",nullzero"`
	WorkedMicros   int64
	WorkingSince   *time.Time
	LeaseSeconds   int `bun:",nullzero"`
	LeaseExpiresAt *time.Time
	Usage
	StepTokens int64
	Summary    string `bun:",nullzero"`
	Error      *Failure
	// Sandbox is nil until a runner reports it.
	Sandbox *SandboxLevel
	// Blocked is read with BlockedHosts. It is a pointer so that executions can be compared.
	Blocked *Hosts `bun:"blocked_hosts"`
	// BudgetQuestionID is set while that question is pending.
	BudgetQuestionID id.ID `bun:",nullzero"`
	// CannotHalt is whether its agent has said that it works on meanwhile.
	CannotHalt bool
	// NotBefore is the end of a retry's backoff, until it is dispatched.
	NotBefore    *time.Time
	DispatchedAt *time.Time
	// OfferedAt is from when its webhook bot may have it, answered or not.
	OfferedAt   *time.Time
	AbsentSince *time.Time
	StartedAt   *time.Time
	CompletedAt *time.Time
}

// executionState are the columns that change after an execution is created.
var executionState = []string{
	"status", "project", "runner_id", "subtask_id", "worked_micros", "working_since", "lease_seconds", "lease_expires_at",
	"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd", "step_tokens",
	"summary", "error", "budget_question_id", "cannot_halt", "not_before", "dispatched_at", "offered_at",
	"absent_since", "started_at", "completed_at", "sandbox", "blocked_hosts", "folder_key", "folder_runner_id", "folder_repository",
}

func (e *Execution) claimed() bool  { return e.StartedAt != nil }
func (e *Execution) finished() bool { return e.CompletedAt != nil }

// ranToEnd reports whether the agent did all the work of a finished execution, whose prompt therefore must not run again.
func (e *Execution) ranToEnd() bool { return e.Status == Completed || e.Error.isRepositoryState() }

// isFailedUndo reports whether the execution is an undo that changed nothing, and so says nothing about how its task went.
func (e *Execution) isFailedUndo() bool {
	return e.RevertsID != "" && (e.Status == Failed || e.Status == TimedOut) && !e.ranToEnd()
}

// claimable reports whether the execution waits for an agent.
func (e *Execution) claimable() bool { return !e.claimed() && e.Status == InProgress }

// Executions returns executions by id.
func (s *Service) Executions(ctx context.Context, ids []id.ID) (map[id.ID]*Execution, error) {
	return byID[Execution](ctx, s, executionsOf, ids)
}

// LatestOfTasks returns each task's latest execution. It does not go by a task that was read
// a moment ago, whose execution may have ended since: a poller would take its queue for done.
func (s *Service) LatestOfTasks(ctx context.Context, taskIDs []id.ID) (map[id.ID]*Execution, error) {
	return oneEach(ctx, s, latestOf("tasks", taskIDs), func(e *Execution) id.ID { return e.TaskID })
}

// LatestOfSessions is LatestOfTasks for sessions.
func (s *Service) LatestOfSessions(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*Execution, error) {
	return oneEach(ctx, s, latestOf("sessions", sessionIDs), func(e *Execution) id.ID { return e.SessionID })
}

func latestOf(table string, ids []id.ID) scope {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		return executionsOf(conn, caller).Where("id IN (SELECT current_execution_id FROM ? WHERE id IN (?))", bun.Ident(table), bun.List(ids))
	}
}

// ExecutionsOfTasks returns a page of each task's executions, newest first.
func (s *Service) ExecutionsOfTasks(ctx context.Context, taskIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Execution], error) {
	parent := keyset.Parent[Execution]{Column: "task_id", Of: func(e *Execution) id.ID { return e.TaskID }}
	return listEach(ctx, s, executionsOf, parent, taskIDs, keyset.NewestFirst, r)
}

// Prompts returns exactly what each execution's agent is given.
func (s *Service) Prompts(ctx context.Context, executionIDs []id.ID) (map[id.ID]string, error) {
	return textsOf(ctx, s, executionsOf, "prompt", executionIDs)
}
