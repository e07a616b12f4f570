package engine

import (
	"reflect"
	"time"

	"github.com/errand/errand/internal/base/id"
)

// derive runs after every rule, and works out all that follows from the records as the rule left them.
func (c *Change) derive() {
	versions(c, c.deriveExecution)
	c.announceSessions()
	versions(c, func(before, after *Session) {
		if after.IsWatched = after.needsWatching(); !reflect.DeepEqual(before, after) {
			after.UpdatedAt = c.Now
		}
	})
	versions(c, c.deriveTask)
	c.effects.Events = append(c.effects.Events, c.lateEvents...)
}

// timers says when each of an execution's jobs is due. A zero time means that it has no such job.
var timers = []struct {
	kind  JobKind
	dueAt func(*Execution) time.Time
}{
	{TimeoutJob, (*Execution).deadline},
	{LeaseJob, (*Execution).leaseEnd},
	{UnclaimedJob, (*Execution).firstAbsenceCheck},
}

func (c *Change) deriveExecution(before, e *Execution) {
	if !e.Finished() && e.Status != Paused {
		e.Status = InProgress
		if c.task.OpenQuestions > 0 {
			e.Status = PendingAction
		}
	}
	if c.task != nil && e.ID == c.task.CurrentExecutionID {
		c.task.AwaitsTasks = e.AwaitsTasks()
	}
	if c.releaseChildren(e); e.Status != InProgress {
		e.SilentSince = nil // The agent has a reason for its silence.
	}
	if e.spend() != before.spend() {
		c.effects.Usage = append(c.effects.Usage, UsageEntry{Execution: e, Spend: e.spend().minus(before.spend())})
	}
	e.updateClock(c.Now)
	e.updateAbsence(c.Now)
	for _, timer := range timers {
		c.resetTimer(timer.kind, e.ID, timer.dueAt(before), timer.dueAt(e))
	}
	if e.IsWebhook {
		c.deriveCalls(before, e)
	}
}

// announceSessions emits SessionUpdated for each session whose facts have changed. A rule calls
// it before it moves on to another session, so that the events keep the order of their causes.
func (c *Change) announceSessions() {
	versions(c, func(before, session *Session) {
		announced, ok := c.announced[session.ID]
		if !ok {
			announced = before.SessionFacts
		}
		if session.SessionFacts != announced {
			c.announced[session.ID] = session.SessionFacts
			c.emitForSession(session, SessionUpdated, Facts{})
		}
	})
}

// deriveTask gives the task the status of its latest execution, and the job for its next occurrence.
func (c *Change) deriveTask(before, t *Task) {
	if c.hasNewStatus(t.CurrentExecutionID) || t.CurrentExecutionID != before.CurrentExecutionID {
		latest := c.latest()
		if facts := (Facts{Status: c.statusAfter(latest), PreviousStatus: t.Status}); facts.Status != t.Status {
			if t.Status, t.UpdatedAt = facts.Status, c.Now; latest == nil {
				c.emitForTask(TaskStatusChanged, facts)
			} else {
				c.emit(latest, TaskStatusChanged, facts)
			}
		}
	}
	c.resetTimer(OccurrenceJob, t.ID, before.nextOccurrence(), t.nextOccurrence())
	c.deriveStanding(before, t)
}

// statusAfter returns the status of a task with a given latest execution, which is nil if it has none.
func (c *Change) statusAfter(latest *Execution) Status {
	if latest == nil {
		return Upcoming
	}
	for latest.failedHarmlessly() {
		latest = read(c, PreviousExecutions, latest.ID)
	}
	return c.taskStatusAfter(latest)
}

// hasNewStatus reports whether this change has created an execution or changed its status.
func (c *Change) hasNewStatus(executionID id.ID) bool {
	row := c.rowsByID[executionID]
	if row == nil {
		return false
	}
	before, isStored := row.Before.(*Execution)
	return !isStored || before.Status != c.Execution(executionID).Status
}

// resetTimer sets or cancels a job whose due time has changed.
func (c *Change) resetTimer(kind JobKind, subject id.ID, was, due time.Time) {
	switch {
	case due.Equal(was):
	case due.IsZero():
		c.cancelJob(kind, subject)
	default:
		c.setJob(kind, subject, due)
	}
}
