package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// change is one transaction on one task, which it has locked, or on a session that has no task yet.
// A rule edits task, run and session in place; save works out what follows, and writes it all.
type change struct {
	*db.Tx
	s      *Service
	caller auth.Caller // zero when the server acts

	task *Task
	// run is the execution that the change is about: the task's latest, unless the call named another.
	run *Execution
	// session is nil until the rule asks for one. It need not be run's.
	session *Session

	// These are task, run and session as the database has them.
	storedTask    Task
	storedRun     Execution
	storedSession Session
	// storedSlot is when the task's slot job is due, or zero if it has none.
	storedSlot time.Time

	events []eventlog.Record
	// outcome are the events that follow the task's change of status.
	outcome             []eventlog.Record
	setJobs, cancelJobs []job.Job
	calls               []botcall.Call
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
		if err := c.lockTask(ctx, "id", taskID); err != nil {
			return err
		}
		if err := c.task.allow(action); err != nil {
			return err
		}
		return rule(c)
	})
	return c.task, err
}

// save works out the change's consequences and writes what differs from what is stored.
func (c *change) save(ctx context.Context) error {
	for _, save := range []func(context.Context) error{c.saveRun, c.saveSession, c.saveTask} {
		if err := save(ctx); err != nil {
			return err
		}
	}
	if err := botcall.Add(ctx, c.Tx, c.s.jobs, c.calls...); err != nil {
		return err
	}
	if err := c.s.jobs.Cancel(ctx, c.Tx, c.cancelJobs...); err != nil {
		return err
	}
	if err := c.s.jobs.Set(ctx, c.Tx, c.setJobs...); err != nil {
		return err
	}
	return c.s.events.Append(ctx, c.Tx, append(c.events, c.outcome...)...)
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
	run.setAbsence(c.Now)
	if *run == c.storedRun {
		return nil
	}
	c.resetTimers()
	c.pushChange()
	c.storedRun = *run
	_, err := c.NewUpdate().Model(run).Column(executionState...).WherePK().Returning("NULL").Exec(db.Later(ctx))
	return err
}

// saveSession announces the session's change, unless that has an event of its own.
func (c *change) saveSession(ctx context.Context) error {
	session := c.session
	if session == nil || *session == c.storedSession {
		return nil
	}
	if session.SessionFacts != c.storedSession.SessionFacts {
		c.emitForSession(SessionUpdated, session, Facts{})
	}
	session.UpdatedAt = c.Now
	c.storedSession = *session
	_, err := c.NewUpdate().Model(session).ExcludeColumn("position").Value("search_text", "?", text.Fold(session.Title)).
		WherePK().Returning("NULL").Exec(db.Later(ctx))
	return err
}

// saveTask gives the task the status of its latest execution, and the timer of its next slot.
// It runs once, so it reports the net change.
func (c *change) saveTask(ctx context.Context) error {
	t := c.task
	if t == nil {
		return nil
	}
	status, err := c.taskStatus(ctx)
	if err != nil {
		return err
	}
	if status != t.Status {
		c.emit(TaskStatusChanged, Facts{Status: status, PreviousStatus: t.Status})
		t.Status, t.UpdatedAt = status, c.Now
	}
	c.resetTimer(slotJob, t.ID, c.storedSlot, t.nextSlot())
	if *t == c.storedTask {
		return nil
	}
	_, err = c.NewUpdate().Model(t).Column(taskState...).WherePK().Returning("NULL").Exec(db.Later(ctx))
	return err
}

// taskStatus returns the status of the task's latest execution that is not a failed undo.
func (c *change) taskStatus(ctx context.Context) (Status, error) {
	if c.run == nil || c.run.ID != c.task.CurrentExecutionID {
		return c.task.Status, nil
	}
	run := c.run
	for run.isFailedUndo() {
		before := &Execution{} // there is one: the prompt that was to be undone
		if err := c.NewSelect().Model(before).Where("task_id = ? AND version = ?", run.TaskID, run.Version-1).Scan(ctx); err != nil {
			return "", err
		}
		run = before
	}
	return run.Status, nil
}
