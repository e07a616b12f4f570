package task

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/job"
)

// change is one transaction on one task, which it has locked. A rule edits
// task and run in place; save works out what follows, and writes it all.
type change struct {
	*db.Tx
	s      *Service
	caller auth.Caller // zero when the server acts

	task *Task
	// run is the execution that the change is about: the task's latest, unless the call named another.
	run *Execution

	// These are task and run as the database has them.
	storedTask Task
	storedRun  Execution

	events              []event.Record
	setJobs, cancelJobs []job.Job
}

// transact runs a rule and saves its change. The rule starts by locking or creating its task.
func (s *Service) transact(ctx context.Context, caller auth.Caller, rule func(*change) error) (*change, error) {
	c := &change{s: s, caller: caller}
	err := s.db.Transact(ctx, func(tx *db.Tx) error {
		c.Tx = tx
		if err := rule(c); err != nil {
			return err
		}
		return c.save(ctx)
	})
	if err != nil {
		return &change{}, err
	}
	return c, nil
}

// act runs a person's rule.
func (s *Service) act(ctx context.Context, rule func(*change) error) (*change, error) {
	caller, err := auth.Person(ctx, controller)
	if err != nil {
		return &change{}, err
	}
	return s.transact(ctx, caller, rule)
}

// control runs a person's rule on a task, if the action table allows it.
func (s *Service) control(ctx context.Context, taskID id.ID, action Action, rule func(*change) error) (*Task, error) {
	c, err := s.act(ctx, func(c *change) error {
		if err := c.lockTask(ctx, taskID); err != nil {
			return err
		}
		if err := c.task.allow(action); err != nil {
			return err
		}
		return rule(c)
	})
	return c.task, err
}

// lockTask locks a task in the caller's workspace, and loads it with its latest execution.
func (c *change) lockTask(ctx context.Context, taskID id.ID) error {
	found, err := c.lock(ctx, db.Select[Task](c, c.caller.WorkspaceID).Where("id = ?", taskID), "")
	if !found && err == nil {
		err = fault.NotFound("id", id.Task, taskID)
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
	c.storedTask = *c.task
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

// reread returns a record of the locked task as it is now.
func reread[T any](ctx context.Context, c *change, key id.ID) (*T, error) {
	record := new(T)
	return record, c.NewSelect().Model(record).Where("id = ?", key).Scan(ctx)
}

// save works out the change's consequences and writes what differs from what is stored.
func (c *change) save(ctx context.Context) error {
	if err := c.saveRun(ctx); err != nil {
		return err
	}
	if err := c.saveTask(ctx); err != nil {
		return err
	}
	if err := c.s.jobs.Cancel(ctx, c.Tx, c.cancelJobs...); err != nil {
		return err
	}
	if err := c.s.jobs.Set(ctx, c.Tx, c.setJobs...); err != nil {
		return err
	}
	return c.s.events.Append(ctx, c.Tx, c.events...)
}

// saveRun derives the execution's status, clock and timers from its new state.
// A change that goes on to another execution calls it before it lets go of this one.
func (c *change) saveRun(ctx context.Context) error {
	run := c.run
	if run == nil {
		return nil
	}
	if !run.finished() && run.Status != Paused {
		run.Status = InProgress
		if c.task.OpenQuestions > 0 {
			run.Status = PendingAction
		}
	}
	run.setClock(c.Now)
	if *run == c.storedRun {
		return nil
	}
	c.resetTimers()
	c.storedRun = *run
	_, err := c.NewUpdate().Model(run).Column(executionState...).WherePK().Returning("NULL").Exec(ctx)
	return err
}

// saveTask gives the task the status of its latest execution. It runs once, so it reports the net change.
func (c *change) saveTask(ctx context.Context) error {
	t, run := c.task, c.run
	if run != nil && run.ID == t.CurrentExecutionID && run.Status != t.Status {
		c.emit(TaskStatusChanged, Facts{Status: run.Status, PreviousStatus: t.Status})
		t.Status, t.UpdatedAt = run.Status, c.Now
		if run.Error != nil {
			c.emit(TaskFailed, Facts{Error: run.Error})
		}
	}
	if t == nil || *t == c.storedTask {
		return nil
	}
	_, err := c.NewUpdate().Model(t).Column(taskState...).WherePK().Returning("NULL").Exec(ctx)
	return err
}
