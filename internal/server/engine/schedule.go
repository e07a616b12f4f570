package engine

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/schedule"
)

// ScheduleType is whether a task runs again by itself.
type ScheduleType string

// The types of schedule.
const (
	Once      ScheduleType = "ONCE"
	Recurring ScheduleType = "RECURRING"
)

// ScheduleState is a task's schedule, and how far that has come.
type ScheduleState struct {
	Schedule        *schedule.Schedule
	ScheduleType    ScheduleType
	ScheduleEnabled bool
	// ScheduleStopped is whether it is off because the task was stopped. Only then does a restart turn it on.
	ScheduleStopped bool
	NextRunAt       *time.Time
	// QueuedRunAt is an occurrence that waits for the task to be free.
	QueuedRunAt *time.Time
	// SkippedRunAt is its latest occurrence that was skipped, until a later one runs.
	SkippedRunAt *time.Time
	// LastOccurrence is the latest one that has been handled. It never runs again, however far behind a server's clock is.
	LastOccurrence *time.Time `bun:"last_slot"`
}

func (s *ScheduleState) nextOccurrence() time.Time { return timeOrZero(s.NextRunAt) }

func (s *ScheduleState) turnOn(now time.Time) {
	s.ScheduleEnabled, s.NextRunAt = true, timeOrNil(s.Schedule.Next(later(now, timeOrZero(s.LastOccurrence))))
}

// replaceSchedule gives the task a schedule, or with nil removes it. New times turn it on; new policies alone leave it on or off.
func (c *Change) replaceSchedule(in *schedule.Input) (replaced bool, err error) {
	t := c.task
	if in == nil {
		replaced = t.Schedule != nil
		c.cancelOccurrences()
		t.ScheduleState = ScheduleState{ScheduleType: Once, LastOccurrence: t.LastOccurrence}
		return replaced, nil
	}
	wanted, err := schedule.New(*in)
	if err != nil || t.Schedule != nil && t.Schedule.Equal(wanted) {
		return false, err
	}
	if t.Schedule != nil && haveSameTimes(*t.Schedule, wanted) {
		t.Schedule = wanted
		return true, nil
	}
	if _, err := wanted.First(c.Now); err != nil {
		return false, err
	}
	c.cancelOccurrences()
	t.ScheduleState = ScheduleState{Schedule: wanted, ScheduleType: Once, LastOccurrence: t.LastOccurrence}
	if wanted.Recurs() {
		t.ScheduleType = Recurring
	}
	t.turnOn(c.Now)
	return true, nil
}

func haveSameTimes(a schedule.Schedule, b *schedule.Schedule) bool {
	a.Overlap, a.Missed = b.Overlap, b.Missed
	return a.Equal(b)
}

// SetScheduleEnabled turns the task's schedule on or off, whatever the task's status.
func (c *Change) SetScheduleEnabled(enabled bool) error {
	t := c.task
	if t.Schedule == nil {
		return fault.Conflict("this task has no schedule; edit it to give it one")
	}
	if enabled && !t.ScheduleEnabled {
		if t.Schedule.Next(c.Now).IsZero() {
			return fault.Conflict("this schedule's time has passed; edit the task to give it a new one")
		}
		if _, err := c.activeBot(t.WorkspaceID, "", t.BotID); err != nil {
			return err
		}
	}
	c.switchSchedule(enabled)
	return nil
}

// DisableScheduleOf turns the task's schedule off if the task still belongs to a bot that has been archived.
func (c *Change) DisableScheduleOf(botID id.ID) {
	if c.task.BotID == botID {
		c.switchSchedule(false)
	}
}

// switchSchedule turns the task's schedule on or off, if it has one.
func (c *Change) switchSchedule(on bool) {
	t := c.task
	if t.ScheduleStopped = false; t.Schedule == nil || t.ScheduleEnabled == on {
		return
	}
	c.cancelOccurrences()
	if t.ScheduleEnabled = false; on {
		t.turnOn(c.Now)
	}
	t.UpdatedAt = c.Now
	c.emitForTask(TaskUpdated, Facts{})
}
