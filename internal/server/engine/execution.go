package engine

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

// Trigger is what created an execution.
type Trigger string

// The triggers.
const (
	TriggerManual   Trigger = "MANUAL"
	TriggerSchedule Trigger = "SCHEDULE"
	TriggerDelivery Trigger = "DELIVERY"
	TriggerRetry    Trigger = "RETRY"
	TriggerRestart  Trigger = "RESTART"
	TriggerPrompt   Trigger = "PROMPT"
	TriggerPretask  Trigger = "PRETASK"
	TriggerFix      Trigger = "FIX"
	TriggerCheck    Trigger = "CHECK"
	TriggerRevert   Trigger = "REVERT"
	TriggerLand     Trigger = "LAND"
	// TriggerChildren waits for child tasks, and gives the agent their results.
	TriggerChildren Trigger = "CHILDREN"
	// TriggerReview waits for a second opinion, and TriggerReviewComments gives the agent its comments.
	TriggerReview         Trigger = "REVIEW"
	TriggerReviewComments Trigger = "REVIEW_COMMENTS"
)

// Execution is one attempt at one prompt.
type Execution struct {
	record.Row
	record.Listed
	TaskID            id.ID
	SessionID         id.ID
	BotID             id.ID
	DocumentVersionID id.ID
	// Version numbers the task's executions from 1.
	Version   int
	Trigger   Trigger
	Attempt   int
	RetryOfID id.ID `bun:",nullzero"`
	// FirstAttemptID is the same for all the attempts at one prompt.
	FirstAttemptID id.ID
	PretaskID      id.ID `bun:",nullzero"`
	// RevertsID is the subtask that it undoes.
	RevertsID id.ID `bun:",nullzero"`
	// CheckedID is set for a fix, a recheck or a rollback. It is the execution of the prompt whose checks did not pass.
	// For a landing's fix, or a landing that follows one, it is the first landing.
	CheckedID id.ID `bun:",nullzero"`
	// FixAttempt numbers a prompt's fixes from 1, and is 0 for any other execution.
	FixAttempt int
	// ChecksOnly is whether the agent's work is already done, and only the checks are left to run.
	ChecksOnly bool
	// Landing is set for a landing, and for a fix that leads to another try at it.
	Landing *Landing
	// MergesBase is whether its runner merges the base into the session's branch before the agent starts.
	MergesBase bool
	Worktree   bool
	// KeepsFolder is whether it directly follows its session's last prompt. No other session may then use the folder in between.
	KeepsFolder bool
	// IsWebhook is whether its bot is a webhook bot.
	IsWebhook      bool `bun:"pushed"`
	TimeoutSeconds int
	TokenBudget    int64   `bun:",nullzero"`
	MaxCostUSD     float64 `bun:"max_cost_usd,nullzero"`
	ScheduledFor   *time.Time
	CreatedAt      time.Time

	Status  Status
	Project string `bun:",nullzero"`
	Binding
	// RunnerID has claimed it or, before the claim, is the only runner that may.
	RunnerID id.ID `bun:",nullzero"`
	// SubtaskID is the prompt that its agent got last.
	SubtaskID id.ID `bun:",nullzero"`
	// WorkedMicros is the time worked before WorkingSince, which is set while the timeout clock runs.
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
	// BlockedHosts are the hosts that the sandbox refused, oldest first.
	BlockedHosts []string   `bun:",nullzero"`
	CheckStage   CheckStage `bun:",nullzero"`
	// CheckVerdict is what its checks, and any fixes, made of its work. See Result.
	CheckVerdict PromptResult `bun:",nullzero"`
	// ChangedNothing is whether its bot said that it changed no file, and ChangedTests are the tests that a fix edited or deleted.
	ChangedNothing bool
	ChangedTests   []string `bun:",nullzero"`
	// HaltQuestionID is set while a question of the server's own is pending, which halts the agent.
	HaltQuestionID id.ID      `bun:"budget_question_id,nullzero"`
	HaltReason     HaltReason `bun:",nullzero"`
	// CannotHalt is whether its agent has said that it keeps working while that question is pending.
	CannotHalt bool
	// Condition is set for a session's first prompt, if its task has one. SkippedBefore are the runs that were skipped since the execution before.
	Condition     *Condition
	SkippedBefore *SkippedRuns
	// Model is the one that its bot says the agent used.
	Model string `bun:",nullzero"`

	// Awaited are the tasks that it still waits for.
	Awaited []AwaitedTask `bun:",nullzero"`
	// NotBefore is the end of a retry's backoff, until it is dispatched.
	NotBefore    *time.Time
	DispatchedAt *time.Time
	// OfferedAt is when the server began to post it to its webhook bot, which may have it from then on.
	OfferedAt *time.Time
	// AbsentSince is since when it has waited with nobody there to claim it.
	AbsentSince *time.Time
	// ReportedWait is the last reason that an ExecutionStalled gave for why it cannot start.
	ReportedWait WaitReason `bun:",nullzero"`
	// SilentSince is when its bot reported a long silence, until the agent says or does something.
	SilentSince *time.Time
	StartedAt   *time.Time
	CompletedAt *time.Time

	// NewPrompt is set by the change that writes the prompt. Otherwise that is read from the part ExecutionPrompts.
	NewPrompt *Prompt `bun:"-"`
}

// Claimed reports whether a bot has taken the execution.
func (e *Execution) Claimed() bool { return e.StartedAt != nil }

// Finished reports whether the execution has its final status.
func (e *Execution) Finished() bool { return e.CompletedAt != nil }

// Claimable reports whether the execution waits for an agent.
func (e *Execution) Claimable() bool { return e.IsWaiting() && !e.AwaitsTasks() }

// IsHalted reports whether the execution's agent must stop working until it is told to continue.
func (e *Execution) IsHalted() bool { return e.Status == Paused || e.HaltQuestionID != "" }

// HasActiveRunner reports whether a runner is working on the execution. The runner then delivers its messages and finishes it.
func (e *Execution) HasActiveRunner() bool { return e.RunnerID != "" && e.Claimed() && !e.Finished() }

// RequireUnfinished refuses a report on a finished execution. This is how a stale agent learns to stop.
func (e *Execution) RequireUnfinished() error {
	if e.Finished() {
		return fault.Conflict("this execution is %s already; stop working on it", e.Status)
	}
	return nil
}

// ranToEnd reports whether the agent did all the work of a finished execution, whose prompt therefore must not run again.
func (e *Execution) ranToEnd() bool { return e.Status == Completed || e.Error.isRepositoryState() }

// isFirstOfTask reports whether the execution is its task's first. A typed or queued prompt has then become the task's instructions.
func (e *Execution) isFirstOfTask() bool { return e.Version == 1 }
