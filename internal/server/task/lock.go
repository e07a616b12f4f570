package task

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/db"
)

// lockTask locks a task in the caller's workspace, and loads it with its latest execution.
func (c *change) lockTask(ctx context.Context, field string, taskID id.ID) error {
	found, err := c.lock(ctx, db.Select[Task](c, c.caller.WorkspaceID).Where("id = ?", taskID), "")
	if !found && err == nil {
		err = fault.NotFound(field, id.Task, taskID)
	}
	return err
}

// lockExecution loads an execution that the caller may see, and locks and loads its task.
func (c *change) lockExecution(ctx context.Context, field string, executionID id.ID) error {
	owner := executionsOf(c, c.caller).Column("task_id").Where("id = ?", executionID)
	found, err := c.lock(ctx, c.NewSelect().Model((*Task)(nil)).Where("id = (?)", owner), executionID)
	if !found && err == nil {
		err = fault.NotFound(field, id.Execution, executionID)
	}
	return err
}

// lock locks the task that q selects, and then loads the named execution, or else its latest.
func (c *change) lock(ctx context.Context, q *bun.SelectQuery, executionID id.ID) (found bool, err error) {
	if c.task, err = db.One[Task](ctx, q.For("NO KEY UPDATE")); c.task == nil {
		return false, err
	}
	// The wait for the lock may have been long, and a task's history must not run backwards.
	c.Now = c.s.db.Now()
	c.storedTask, c.storedSlot = *c.task, c.task.nextSlot()
	if executionID == "" {
		executionID = c.task.CurrentExecutionID
	}
	if executionID != "" {
		c.run = &Execution{}
		err = c.NewSelect().Model(c.run).Where("id = ?", executionID).Scan(ctx)
		c.storedRun = *c.run
	}
	return true, err
}

// lockSession loads a session that the caller may see, and locks and loads its task, if it has one.
func (c *change) lockSession(ctx context.Context, field string, sessionID id.ID) error {
	read := func() (*Session, error) {
		session, err := db.One[Session](ctx, sessionsOf(c, c.caller).Where("id = ?", sessionID))
		if session == nil && err == nil {
			err = fault.NotFound(field, id.Session, sessionID)
		}
		return session, err
	}
	session, err := read()
	if err == nil && session.TaskID == "" {
		// Its row's lock would not do: if it gets a task meanwhile, that would be held before the task's.
		if err = c.Lock(ctx, string(sessionID)); err == nil {
			session, err = read()
		}
		c.Now = c.s.db.Now()
	}
	if err == nil && session.TaskID != "" {
		if _, err = c.lock(ctx, db.Select[Task](c, session.WorkspaceID).Where("id = ?", session.TaskID), ""); err == nil {
			session, err = read()
		}
	}
	if err == nil {
		c.session, c.storedSession = session, *session
	}
	return err
}

// useSession makes one of the locked task's sessions the change's.
func (c *change) useSession(ctx context.Context, sessionID id.ID) (err error) {
	if c.session != nil && c.session.ID == sessionID {
		return nil
	}
	if err := c.saveSession(ctx); err != nil {
		return err
	}
	c.session, err = reread[Session](ctx, c, sessionID)
	c.storedSession = *c.session
	return err
}

// useLatestRun makes the locked task's latest execution the change's.
func (c *change) useLatestRun(ctx context.Context) (err error) {
	if c.run.ID == c.task.CurrentExecutionID {
		return nil
	}
	if err := c.saveRun(ctx); err != nil {
		return err
	}
	c.run, err = reread[Execution](ctx, c, c.task.CurrentExecutionID)
	c.storedRun = *c.run
	return err
}

// botIsActive reports whether a bot is not archived, and keeps it so. What follows from the end
// of an execution asks first, since that end must not fail because its bot has just been archived.
func (c *change) botIsActive(ctx context.Context, botID id.ID) (bool, error) {
	_, err := account.KeepBot(ctx, c.Tx, c.task.WorkspaceID, "", botID)
	if fault.Is(err, fault.CodeConflict) {
		return false, nil
	}
	return err == nil, err
}

// reread returns a record of the locked task as it is now.
func reread[T any](ctx context.Context, c *change, key id.ID) (*T, error) {
	record := new(T)
	return record, c.NewSelect().Model(record).Where("id = ?", key).Scan(ctx)
}
