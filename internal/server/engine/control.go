package engine

import (
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// Pause halts the task's agent and its timeout clock. With an executionID, it is refused unless that is the latest.
func (c *Change) Pause(executionID id.ID) error {
	if err := c.allowOnLatest(ActionPause, executionID); err != nil {
		return err
	}
	c.latest().Status = Paused
	return nil
}

// Resume lets a paused task continue, or wait for the answers that it still lacks.
func (c *Change) Resume() error {
	if err := c.task.Allow(ActionResume); err != nil {
		return err
	}
	c.latest().Status = InProgress
	return nil
}

// DeclinePause resumes an execution whose agent cannot halt, and says so in its messages. A pending budget
// question stays, but the time counts as worked. The key keeps a late repeat from undoing the next pause.
func (c *Change) DeclinePause(e *Execution, reason, key string) error {
	_, err := c.once(c.executionKey(e, "decline", key), func() (id.ID, error) {
		if err := e.RequireUnfinished(); err != nil {
			return "", err
		}
		c.declinePause(e, reason)
		return e.ID, nil
	})
	return err
}

func (c *Change) declinePause(e *Execution, reason string) {
	if !e.IsHalted() || e.Status != Paused && e.CannotHalt {
		return
	}
	e.Status, e.CannotHalt = InProgress, e.HaltQuestionID != ""
	c.addNote(e, "Cannot pause: "+reason)
}

// Stop ends the task's execution and, unless told to keep the schedule, turns that off.
// With an executionID, it is refused unless that is the latest.
func (c *Change) Stop(executionID id.ID, keepSchedule bool) error {
	if err := c.allowOnLatest(ActionStop, executionID); err != nil {
		return err
	}
	if !keepSchedule && c.task.ScheduleEnabled {
		c.switchSchedule(false)
		c.task.ScheduleStopped = true
	}
	return c.finish(c.latest(), Stopped, nil)
}

// StopForArchivedBot ends an unfinished execution whose bot has been archived.
func (c *Change) StopForArchivedBot(e *Execution) error { return c.finish(e, Stopped, nil) }

// allowOnLatest is Task.Allow for an action that may name the execution which the person saw. That keeps a late click from hitting the next one.
func (c *Change) allowOnLatest(action Action, expected id.ID) error {
	if err := c.task.Allow(action); err != nil {
		return err
	}
	if latest := c.task.CurrentExecutionID; expected != "" && expected != latest {
		return fault.New(fault.CodeConflict, "executionId", "is not the task's latest execution, which is %s; look at that one first", latest)
	}
	return nil
}

// allowOnExecution is Task.Allow for an action on a given execution, which may be an earlier one.
func (c *Change) allowOnExecution(e *Execution, action Action) error {
	if e.ID != c.task.CurrentExecutionID {
		return fault.Conflict("this execution is %s, and its task has moved on to %s", e.Status, c.task.CurrentExecutionID)
	}
	return c.task.Allow(action)
}
