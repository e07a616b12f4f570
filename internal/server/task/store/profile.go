package store

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Profile lists parts to load in the same round trip as a lock. It changes no result, since a part that it lacks is loaded when a rule reads it.
// A profile with PinnedBots also takes that part's lock early, and so waits while the bot is being archived.
type Profile []preload

// The profiles for LockExecution.
var (
	ForSteps     = Profile{with(engine.Steps, theExecution)}
	ForBudget    = Profile{with(engine.Sessions, itsSessionIfBudgeted), with(engine.SessionSpend, itsSessionIfBudgeted), with(engine.BotCaps, itsBot)}
	ForUsage     = slices.Concat(ForBudget, Profile{with(engine.Subtasks, itsSubtask)})
	ForSession   = Profile{with(engine.Sessions, itsSession)}
	ForDiffs     = Profile{with(engine.Sessions, itsSession), with(engine.Subtasks, itsSubtask)}
	ForDispatch  = Profile{with(engine.Bots, itsBot), with(engine.BotCaps, itsBot)}
	ForChecks    = Profile{with(engine.Checks, theExecution)}
	ForHeartbeat = Profile{with(engine.UnreadMessages, theExecution)}
	ForClaim     = Profile{with(engine.Sessions, itsSession), with(engine.ExecutionPrompts, theExecution)}
	ForFinish    = Profile{
		with(engine.Steps, theExecution), with(engine.UnreadMessages, theExecution), with(engine.Sessions, itsSession), with(engine.Queues, itsSession),
		with(engine.PretaskContents, itsPretask), with(engine.SessionSpend, itsSessionIfBudgeted), with(engine.BlockedSessions, itsTask),
		with(engine.Checks, theExecution),
	}
	// ForFailure adds what a retry needs, and what queuing the failed prompt needs.
	ForFailure = slices.Concat(ForFinish, Profile{
		with(engine.ExecutionPrompts, theExecution), with(engine.Attachments, theExecution), with(engine.Executions, itsFirstAttempt),
		with(engine.Pretasks, itsPretask), with(engine.NextOrderIndexes, itsSession), with(engine.PinnedBots, itsBot),
	})
)

// ForStart is a profile for LockTask.
var ForStart = Profile{
	with(engine.TaskInstructions, theTask), with(engine.InitialPretasks, theTask),
	with(engine.PinnedBots, theTasksBot), with(engine.BotInstructions, theTasksBot), with(engine.BotRunners, theTasksBot),
}

// owner says whose part to load, both in SQL, where $1 is the id that is being locked, and in Go, from the rows that were loaded.
// The SQL is NULL exactly where the id is empty.
type owner struct {
	sql string
	id  func(t *engine.Task, e *engine.Execution) id.ID
}

var (
	theTask     = owner{"$1", func(t *engine.Task, _ *engine.Execution) id.ID { return t.ID }}
	theTasksBot = owner{"(SELECT bot_id FROM tasks WHERE id = $1)", func(t *engine.Task, _ *engine.Execution) id.ID { return t.BotID }}

	theExecution         = owner{"$1", func(_ *engine.Task, e *engine.Execution) id.ID { return e.ID }}
	itsTask              = executionColumn("task_id", func(e *engine.Execution) id.ID { return e.TaskID })
	itsSession           = executionColumn("session_id", func(e *engine.Execution) id.ID { return e.SessionID })
	itsBot               = executionColumn("bot_id", func(e *engine.Execution) id.ID { return e.BotID })
	itsPretask           = executionColumn("pretask_id", func(e *engine.Execution) id.ID { return e.PretaskID })
	itsSubtask           = executionColumn("subtask_id", func(e *engine.Execution) id.ID { return e.SubtaskID })
	itsFirstAttempt      = executionColumn("first_attempt_id", func(e *engine.Execution) id.ID { return e.FirstAttemptID })
	itsSessionIfBudgeted = executionColumn("CASE WHEN token_budget IS NOT NULL OR max_cost_usd IS NOT NULL THEN session_id END", func(e *engine.Execution) id.ID {
		if e.TokenBudget == 0 && e.MaxCostUSD == 0 {
			return ""
		}
		return e.SessionID
	})
)

func executionColumn(expression string, of func(*engine.Execution) id.ID) owner {
	return owner{"(SELECT " + expression + " FROM executions WHERE id = $1)", func(_ *engine.Task, e *engine.Execution) id.ID { return of(e) }}
}

// preload is a loader whose key is found by a subquery.
type preload struct {
	loader
	owner owner
}

func with[T any](part engine.Part[id.ID, T], of owner) preload {
	l := loaders[string(part)]
	l.sql = strings.ReplaceAll(l.sql, "$1", of.sql)
	return preload{loader: l, owner: of}
}
