package store

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// Under READ COMMITTED, only a statement that starts after a lock was granted sees what its last holder
// wrote. So each function here locks in one statement and reads in the following ones, all in one batch.

// In these, $1 is an id, and $2 is the caller's workspace, or empty for the server.
var (
	lockTaskSQL = selectTask + " WHERE id = $1 AND $2 IN (workspace_id, '') FOR NO KEY UPDATE"
	// $3 is the calling bot, and $4 the execution whose secret it showed. Either may be empty. These are the rights of query.ExecutionsOf.
	lockTaskOfExecutionSQL = selectTask + ` WHERE id = (SELECT task_id FROM executions
		WHERE id = $1 AND $2 IN (workspace_id, '') AND $3 IN (bot_id, '') AND $4 IN (id, '')) FOR NO KEY UPDATE`
	lockTaskOfSessionSQL = selectTask + " WHERE id = (SELECT task_id FROM sessions WHERE id = $1 AND workspace_id = $2) FOR NO KEY UPDATE"
	// A row lock would not do for a session with no task: if it got one meanwhile, its lock would be held before the task's.
	lockLoneSessionSQL = "SELECT pg_advisory_xact_lock(hashtextextended(id, 0)) FROM sessions WHERE id = $1 AND workspace_id = $2 AND task_id IS NULL"

	latestOfTaskSQL    = selectExecution + " WHERE id = (SELECT current_execution_id FROM tasks WHERE id = $1)"
	latestOfSessionSQL = selectExecution + " WHERE id = (SELECT current_execution_id FROM tasks WHERE id = (SELECT task_id FROM sessions WHERE id = $1))"
)

// LockTask locks a task in the caller's workspace, and loads it with its latest execution. It reports false if there is no such task.
func (tx *Tx) LockTask(ctx context.Context, taskID id.ID, profile Profile) (found bool, err error) {
	return tx.lock(ctx, db.SQL(lockTaskSQL, taskID, tx.caller.WorkspaceID), db.SQL(latestOfTaskSQL, taskID), taskID, profile)
}

// LockExecution locks the task of an execution that the caller may see, and loads both. It reports false if there is no such execution.
func (tx *Tx) LockExecution(ctx context.Context, executionID id.ID, profile Profile) (found bool, err error) {
	var botID id.ID
	if tx.caller.IsBot() {
		botID = tx.caller.ActorID
	}
	lock := db.SQL(lockTaskOfExecutionSQL, executionID, tx.caller.WorkspaceID, botID, tx.caller.ExecutionID)
	return tx.lock(ctx, lock, db.SQL(loaders[string(engine.Executions)].sql, executionID), executionID, profile)
}

func (tx *Tx) lock(ctx context.Context, lockTask, selectExecution db.Statement, key id.ID, profile Profile) (found bool, err error) {
	lockTask, task := record[engine.Task](lockTask)
	selectExecution, execution := record[engine.Execution](selectExecution)
	statements, saves := []db.Statement{lockTask, selectExecution}, make([]saveFunc, len(profile))
	for i, p := range profile {
		var s db.Statement
		s, saves[i] = p.scan(db.SQL(p.sql, key))
		statements = append(statements, s)
	}
	if err := tx.Send(ctx, statements...); err != nil || task() == nil || !task().IsIn(tx.caller.Scope) {
		return false, err
	}
	tx.setLocked(task(), execution())
	for i, p := range profile {
		if ownerID := p.owner.id(task(), execution()); ownerID != "" {
			saves[i](&tx.state, ownerID)
		}
	}
	return true, nil
}

// setLocked records the locked task and one of its executions. Either may be nil.
func (tx *Tx) setLocked(t *engine.Task, e *engine.Execution) {
	tx.Now = tx.store.DB.Now() // The wait for the lock may have been long, and a task's history must not run backwards.
	if tx.state.TaskID = ""; t != nil {
		tx.state.TaskID, tx.lockedWorkspaceID = t.ID, t.WorkspaceID
		engine.Tasks.Set(&tx.state, t.ID, t)
	}
	if e != nil {
		engine.Executions.Set(&tx.state, e.ID, e)
	}
}

// LockSession locks a session in a person's workspace, through its task if it has one. It loads
// the session with its queue, its task and the task's latest execution, and reports false if there is no such session.
func (tx *Tx) LockSession(ctx context.Context, sessionID id.ID) (found bool, err error) {
	workspace := tx.caller.WorkspaceID
	lockTask, task := record[engine.Task](db.SQL(lockTaskOfSessionSQL, sessionID, workspace))
	selectLatest, latest := record[engine.Execution](db.SQL(latestOfSessionSQL, sessionID))
	selectOwn, session := record[engine.Session](db.SQL(selectSession+" WHERE id = $1 AND workspace_id = $2", sessionID, workspace))
	selectQueue, queue := records[engine.Pretask](db.SQL(loaders[string(engine.Queues)].sql, sessionID))
	if err := tx.Send(ctx, db.SQL(lockLoneSessionSQL, sessionID, workspace), lockTask, selectLatest, selectOwn, selectQueue); err != nil || session() == nil {
		return false, err
	}
	if !tx.caller.Scope.Covers(session().BotID, session().Project) {
		return false, nil
	}
	tx.setLocked(task(), latest())
	engine.Sessions.Set(&tx.state, sessionID, session())
	engine.Queues.Set(&tx.state, sessionID, queue())
	return true, nil
}

// LockConversation locks the session of a conversation that ran outside Errand, and returns its id.
// If there is none, it returns "" and locks the external id instead, so that the caller can create one.
func (tx *Tx) LockConversation(ctx context.Context, externalID string) (sessionID id.ID, err error) {
	// This also finds an imported session whose agent has since given it another id.
	find := db.SQL("SELECT id FROM sessions WHERE workspace_id = $1 AND (external_id = $2 OR imported_id = $2) ORDER BY position + 0 LIMIT 1",
		tx.caller.WorkspaceID, externalID).Scan(&sessionID)
	// The holder of an external id's lock may be waiting for the session's task, so that lock is taken only if there seems to be no session.
	if err = tx.Send(ctx, find); err == nil && sessionID == "" {
		err = tx.Send(ctx, lockConversation(engine.Conversation{WorkspaceID: tx.caller.WorkspaceID, ExternalID: externalID}), find)
	}
	if err != nil || sessionID == "" {
		return "", err
	}
	if found, err := tx.LockSession(ctx, sessionID); err != nil || found {
		return sessionID, err
	}
	return tx.LockConversation(ctx, externalID) // it was deleted meanwhile
}

func lockConversation(k engine.Conversation) db.Statement {
	return db.Lock("conversation " + string(k.WorkspaceID) + " " + k.ExternalID)
}

// LockBot makes the calling bot's claims take turns, so that each can count the slots in use. Call it before locking a task.
func (tx *Tx) LockBot() {
	tx.Queue(db.SQL("SELECT FROM bots WHERE id = $1 FOR NO KEY UPDATE", tx.caller.ActorID))
}

// LockBotIfUnclaimed is LockBot for a report, which claims its execution if nobody has. A claim is never undone, so it is safe to look first.
func (tx *Tx) LockBotIfUnclaimed(executionID id.ID) {
	tx.Queue(db.SQL("SELECT FROM bots WHERE id = $1 AND EXISTS (SELECT FROM executions WHERE id = $2 AND started_at IS NULL) FOR NO KEY UPDATE",
		tx.caller.ActorID, executionID))
}

// LockKey makes the users of one idempotency key take turns. It is for an operation that has no row to lock.
func (tx *Tx) LockKey(key engine.IdempotencyKey) {
	tx.Queue(db.Lock(key.Scope + " " + key.Key))
}
