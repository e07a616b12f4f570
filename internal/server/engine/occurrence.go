package engine

import (
	"time"

	"github.com/errand/errand/internal/server/schedule"
)

// An occurrence is one of the times at which a schedule says to run.

// missedAfter is the age at which an occurrence counts as missed, and no longer as merely late.
const missedAfter = 5 * time.Minute

// The reasons for a RunSkipped.
const (
	skippedOverlap   = "OVERLAP"
	skippedCancelled = "CANCELLED"
	skippedMissed    = "MISSED"
)

// RunDueOccurrence runs, queues or skips the task's latest occurrence that has come. Each is handled once, whichever worker gets to it.
func (c *Change) RunDueOccurrence() error {
	t := c.task
	first := t.nextOccurrence()
	if !c.isDue(first) {
		return nil
	}
	due := t.Schedule.Last(first, c.Now)
	t.LastOccurrence, t.NextRunAt = &due, timeOrNil(t.Schedule.Next(due))
	if tooOld := c.Now.Add(-missedAfter - time.Microsecond); t.Schedule.Missed == schedule.SkipMissed && !first.After(tooOld) {
		missed := t.Schedule.Last(first, tooOld)
		t.SkippedRunAt = &missed
		if c.emitForTask(RunSkipped, Facts{ScheduledFor: missed, Reason: skippedMissed}); missed.Equal(due) {
			return nil
		}
	}
	switch {
	case c.unfinished() == nil:
		return c.startOccurrence(due)
	case t.Schedule.Overlap == schedule.QueueOverlap && t.QueuedRunAt == nil:
		t.QueuedRunAt = &due
		c.emitForTask(TaskUpdated, Facts{})
	default:
		t.SkippedRunAt = &due
		c.emitForTask(RunSkipped, Facts{ScheduledFor: due, Reason: skippedOverlap})
	}
	return nil
}

// startQueuedOccurrence starts the occurrence that waited for the task to be free, if there is one. It starts paused if the task was.
func (c *Change) startQueuedOccurrence(wasPaused bool) error {
	queued := c.task.QueuedRunAt
	if c.task.QueuedRunAt = nil; queued == nil {
		return nil
	}
	err := c.startOccurrence(*queued)
	if started := c.unfinished(); wasPaused && started != nil {
		started.Status = Paused
	}
	return err
}

func (c *Change) startOccurrence(at time.Time) error {
	if !c.isBotActive(c.task.BotID) {
		c.switchSchedule(false)
		return nil
	}
	if timeOrZero(c.task.SkippedRunAt).Before(at) { // A queued occurrence can be older than a skipped one.
		c.task.SkippedRunAt = nil
	}
	return c.startSession(&Execution{Trigger: TriggerSchedule, ScheduledFor: &at}, nil)
}

// cancelOccurrences skips those that have come and not run, as the schedule is turned off or replaced.
func (c *Change) cancelOccurrences() {
	t := c.task
	if t.QueuedRunAt != nil {
		c.emitForTask(RunSkipped, Facts{ScheduledFor: *t.QueuedRunAt, Reason: skippedCancelled})
	}
	if c.isDue(t.nextOccurrence()) {
		c.emitForTask(RunSkipped, Facts{ScheduledFor: t.nextOccurrence(), Reason: skippedCancelled})
	}
	t.QueuedRunAt, t.NextRunAt = nil, nil
}
