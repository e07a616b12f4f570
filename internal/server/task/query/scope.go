package query

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// A scope selects all the records of one type that a caller may see. A person sees their workspace's records, a bot
// those of its own work, a limited token those of its bots and projects, and an execution's secret those of that execution.
// Every read starts from a scope, even one
// that follows a reference, so no path through the API leads outside it.
type scope func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery

// workOf is the scope of a record type that belongs to a bot. An execution's secret sees only the record whose id is
// opened. project is the SQL for a record's project.
func workOf[T any](conn bun.IDB, caller auth.Caller, opened id.ID, project bun.Safe) *bun.SelectQuery {
	q := db.Select[T](conn, caller.WorkspaceID)
	if botIDs := caller.Scope.BotIDs(); botIDs != nil {
		q.Where("?TableAlias.bot_id IN (?)", bun.List(botIDs))
	}
	if projects := caller.Scope.Projects(); projects != nil {
		q.Where("? IN (?)", project, bun.List(projects))
	}
	if caller.IsBot() {
		q.Where("?TableAlias.bot_id = ?", caller.ActorID)
	}
	if caller.ExecutionID != "" {
		q.Where("?TableAlias.id = ?", opened)
	}
	return q
}

func executionsOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return underVisibleTask(conn, caller, "execution.task_id", workOf[engine.Execution](conn, caller, caller.ExecutionID, "execution.project"))
}

func sessionsOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return underVisibleTask(conn, caller, "session.task_id", workOf[engine.Session](conn, caller, caller.SessionID, "session.project"))
}

// underVisibleTask hides from a limited token the earlier work of a task that has been moved out of its scope.
func underVisibleTask(conn bun.IDB, caller auth.Caller, taskID bun.Safe, q *bun.SelectQuery) *bun.SelectQuery {
	if caller.Scope.IsLimited() {
		q.Where("?0 IS NULL OR ?0 IN (?1)", taskID, tasksOf(conn, caller).Column("id"))
	}
	return q
}

func tasksOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return workOf[engine.Task](conn, caller, caller.TaskID, taskProjectSQL)
}

// taskProjectSQL is engine.Task.WorkProject in SQL.
const taskProjectSQL bun.Safe = "coalesce(task.project, task.bound_project)"

// knownTasksOf adds to tasksOf the tasks that a bot ran before they were reassigned, which its executions still refer
// to.
func knownTasksOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	if !caller.IsBot() {
		return tasksOf(conn, caller)
	}
	known := tasksOf(conn, caller).Column("id").UnionAll(executionsOf(conn, caller).Column("task_id"))
	return conn.NewSelect().Model((*engine.Task)(nil)).Where("?", db.Among(known, "task.id"))
}

// partsOf is the scope of what an execution holds: its steps, questions, messages or files.
func partsOf[T any](conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	q := db.Select[T](conn, caller.WorkspaceID)
	if caller.IsConfined() {
		q.Where("execution_id IN (?)", executionsOf(conn, caller).Column("id"))
	}
	return q
}

// sessionPartsOf is the scope of what a session holds, before an execution's secret narrows it.
func sessionPartsOf[T any](conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	q := db.Select[T](conn, caller.WorkspaceID)
	if caller.IsConfined() {
		q.Where("session_id IN (?)", sessionsOf(conn, caller).Column("id"))
	}
	return q
}

func pretasksOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return where(sessionPartsOf[engine.Pretask], "execution_id", caller.ExecutionID)(conn, caller)
}

// subtasksOf is the scope of subtasks. An execution's secret sees those that it shares with its other attempts, and the
// one that it undoes.
func subtasksOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	q := sessionPartsOf[engine.Subtask](conn, caller)
	if caller.ExecutionID != "" {
		q.Where("EXISTS (SELECT FROM executions e WHERE e.id = ? AND (e.first_attempt_id = subtask.first_attempt_id OR e.reverts_id = subtask.id))", caller.ExecutionID)
	}
	return q
}

func checkpointsOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	q := db.Select[engine.Checkpoint](conn, caller.WorkspaceID)
	if caller.IsConfined() {
		q.Where("subtask_id IN (?)", subtasksOf(conn, caller).Column("id"))
	}
	return q
}

func documentOwnersOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	bots := db.Select[engine.Bot](conn, caller.WorkspaceID).Column("id")
	if botIDs := caller.Scope.BotIDs(); botIDs != nil {
		bots.Where("id IN (?)", bun.List(botIDs))
	} else if caller.IsBot() {
		bots.Where("id = ?", caller.ActorID)
	}
	return tasksOf(conn, caller).Column("id").UnionAll(bots)
}

func versionsGivenTo(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return executionsOf(conn, caller).ColumnExpr("document_version_id AS id")
}

// CheckTaskAccess fails if the caller asks for the instructions of a task that has been moved out of its reach.
func CheckTaskAccess(ctx context.Context, t *engine.Task) error {
	switch caller, err := auth.From(ctx); {
	case err != nil:
		return err
	case caller.IsBot() && caller.ActorID != t.BotID:
		return fault.Forbidden("this task is now another bot's; read your execution's prompt instead")
	}
	return nil
}

// SessionDiffID returns the id of a session's diff. It returns "" for an execution's secret, which may not see other
// prompts' work.
func SessionDiffID(ctx context.Context, s *engine.Session) id.ID {
	if caller, err := auth.From(ctx); err != nil || caller.ExecutionID != "" {
		return ""
	}
	return s.DiffID
}

// MaySeeTemplate reports whether the caller may see the values of a task's or a session's parameters, given that one's bot.
// They belong to all its prompts, so an execution's secret may not.
func MaySeeTemplate(ctx context.Context, botID id.ID) bool {
	caller, err := auth.From(ctx)
	return err == nil && caller.ExecutionID == "" && (!caller.IsBot() || caller.ActorID == botID)
}
